import { kindOf, proxyTarget } from 'toolbind:web';

/** @typedef {Map<object, unknown>} Copies */

const ERRORS = [EvalError, RangeError, ReferenceError, SyntaxError, TypeError, URIError];

/** @param {string} what */
const refusal = (what) => new DOMException(`${what} could not be cloned.`, 'DataCloneError');

/** @param {object} target @param {string} key @param {unknown} value @param {boolean} enumerable */
function define(target, key, value, enumerable) {
  Object.defineProperty(target, key, { value, enumerable, writable: true, configurable: true });
}

/**
 * A new object of the same kind, still without its members. They are copied afterwards, since they may refer back to
 * it.
 * @param {any} value @param {string} kind @param {Copies} copies @returns {any}
 */
function emptyCopy(value, kind, copies) {
  switch (kind) {
    case 'Object':
      return {};
    case 'Array':
      return new Array(value.length);
    case 'Map':
      return new Map();
    case 'Set':
      return new Set();
    case 'Date':
      return new Date(value.getTime());
    case 'RegExp':
      return new RegExp(value.source, value.flags);
    case 'Boolean':
    case 'Number':
    case 'String':
    case 'BigInt':
      return Object(value.valueOf());
    case 'Error':
      return new (ERRORS.find(({ name }) => name === value.name) ?? Error)(value.message || undefined);
    case 'DOMException':
      return new DOMException(value.message, value.name);
    case 'ArrayBuffer':
      return value.slice(0);
    case 'SharedArrayBuffer':
      return value;
    case 'DataView':
      return new DataView(clone(value.buffer, copies), value.byteOffset, value.byteLength);
    default:
      if (!kind.endsWith('Array')) throw refusal(`#<${kind}>`);
      return new (Reflect.get(globalThis, kind))(clone(value.buffer, copies), value.byteOffset, value.length);
  }
}

/** @param {any} value @param {Copies} copies @returns {any} */
function clone(value, copies) {
  if (typeof value === 'function' || typeof value === 'symbol') throw refusal(String(value));
  if (typeof value !== 'object' || value === null) return value;
  if (copies.has(value)) return copies.get(value);
  if (proxyTarget(value)) throw refusal('#<Object>');

  const kind = kindOf(value);
  const copy = emptyCopy(value, kind, copies);
  copies.set(value, copy);
  if (kind === 'Object' || kind === 'Array') {
    // Assignment would take a key named `__proto__` for the prototype.
    for (const key of Object.keys(value)) define(copy, key, clone(value[key], copies), true);
  } else if (kind === 'Map') {
    for (const [key, item] of [...value]) copy.set(clone(key, copies), clone(item, copies));
  } else if (kind === 'Set') {
    for (const item of [...value]) copy.add(clone(item, copies));
  } else if (kind === 'Error') {
    define(copy, 'stack', value.stack, false);
    if (Object.hasOwn(value, 'cause')) define(copy, 'cause', clone(value.cause, copies), false);
  }
  return copy;
}

/** @param {unknown} value @param {{ transfer?: Iterable<ArrayBuffer> } | null} [options] */
export function structuredClone(value, options) {
  const transferred = [...(options?.transfer ?? [])];
  if (!transferred.every((buffer) => buffer instanceof ArrayBuffer)) {
    throw new TypeError('Only an ArrayBuffer can be transferred');
  }
  const copy = clone(value, new Map());
  for (const buffer of transferred) buffer.transfer(0);
  return copy;
}
