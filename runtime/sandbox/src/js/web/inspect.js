// Values as Node's console prints them, except that nothing is left out and errors have no stack.
import { kindOf, promiseState, proxyTarget } from 'toolbind:web';
import { classOf, errorHeading, functionHeading, objectHeading } from './heading.js';
import { INSPECT } from './interface.js';
import { arrangeInRows, fitOneLine, LINE_WIDTH } from './layout.js';
import { keyLiteral, literal } from './literal.js';

/** @typedef {{ showHidden?: boolean, oneLine?: boolean }} Options */
/**
 * How an object is drawn. A `summary` can stand alone, while a `heading` always has brackets after it.
 * @typedef {object} ObjectLayout
 * @property {string} [summary]
 * @property {string} [heading]
 * @property {boolean} [isList]
 * @property {() => string[]} [contents] what comes before the properties; absent if there is nothing
 * @property {(string | symbol)[]} keys
 */

/** As on Node, an object is printed with one entry a line if its last nested value is this many levels deep. */
const LEVELS_ON_ONE_LINE = 3;
/** @type {Record<string, { prototype: { valueOf(): unknown } }>} */
const BOXES = { Number, String, Boolean, Symbol, BigInt };

/** @param {string | symbol} key */
const isIndex = (key) => typeof key === 'string' && String(Number(key) >>> 0) === key;

/** @param {number} count */
const holes = (count) => `<${count} empty item${count === 1 ? '' : 's'}>`;

/** @param {string} text @param {number} depth */
const indentLines = (text, depth) => text.replaceAll('\n', `\n${'  '.repeat(depth)}`);

class Inspection {
  /** @type {Set<object>} */
  #ancestors = new Set();
  /** Numbers for the objects that contain themselves. @type {Map<object, number>} */
  #references = new Map();
  #depthLastOpened = 0;
  #options;

  /** @param {Options} options */
  constructor(options) {
    this.#options = options;
  }

  /** @param {any} value @param {number} depth @returns {string} */
  show(value, depth) {
    if (typeof value === 'string') return this.#showString(value, depth);
    if (Object(value) !== value) return literal(value);
    const target = proxyTarget(value);
    if (target) return this.show(target, depth);

    if (typeof value[INSPECT] === 'function' && value.constructor?.prototype !== value) {
      const options = { ...this.#options, stylize: String };
      const replacement = value[INSPECT](Infinity, options, inspect);
      if (typeof replacement === 'string') return indentLines(replacement, depth);
      if (replacement !== value) return this.show(replacement, depth);
    }
    if (this.#ancestors.has(value)) {
      if (!this.#references.has(value)) this.#references.set(value, this.#references.size + 1);
      return `[Circular *${this.#references.get(value)}]`;
    }
    return this.#showObject(value, depth);
  }

  /** @param {string} text @param {number} depth */
  #showString(text, depth) {
    const isShort = text.length <= Math.max(16, LINE_WIDTH - 4 - depth * 2);
    if (isShort || this.#options.oneLine || !text.includes('\n')) return literal(text);
    const lines = text.match(/[^\n]*\n|[^\n]+/g) ?? [];
    return indentLines(lines.map(literal).join(' +\n'), depth + 1);
  }

  /** @param {any} value @param {number} depth */
  #showObject(value, depth) {
    const { summary, heading, isList, contents, keys } = this.#layoutOf(value, depth);
    const open = `${heading ? `${heading} ` : ''}${isList ? '[' : '{'}`;
    const close = isList ? ']' : '}';
    if (!contents && keys.length === 0) return summary ?? open + close;

    this.#ancestors.add(value);
    this.#depthLastOpened = depth;
    const entries = contents?.() ?? [];
    for (const key of keys) {
      const label = keyLiteral(
        key,
        Object.prototype.propertyIsEnumerable.call(value, key) || !Object.hasOwn(value, key),
      );
      entries.push(`${label}: ${this.#showProperty(value, key, depth + 1)}`);
    }
    this.#ancestors.delete(value);

    const reference = this.#references.get(value);
    const lead = [reference && `<ref *${reference}>`, summary].filter(Boolean).join(' ');
    const start = lead ? `${lead} ${open}` : open;
    const oneLine = () => `${start} ${entries.join(', ')} ${close}`;
    if (this.#options.oneLine) return oneLine();

    const isNumeric = () => entries.every((_, index) => ['number', 'bigint'].includes(typeof value[index]));
    const rows = isList && arrangeInRows(entries, depth * 2, isNumeric());
    const isShallow = this.#depthLastOpened - depth < LEVELS_ON_ONE_LINE;
    const taken = depth * 2 + lead.length + open.length;
    if (!rows && isShallow && !lead.includes('\n') && fitOneLine(entries, taken)) return oneLine();
    const newLine = `\n${'  '.repeat(depth)}`;
    return `${start}${newLine}  ${(rows || entries).join(`,${newLine}  `)}${newLine}${close}`;
  }

  /** The object's own getters are named, not run. @param {any} owner @param {string | symbol} key @param {number} depth */
  #showProperty(owner, key, depth) {
    const { get, set } = Object.getOwnPropertyDescriptor(owner, key) ?? {};
    if (get) return set ? '[Getter/Setter]' : '[Getter]';
    return set ? '[Setter]' : this.show(owner[key], depth);
  }

  /** @param {unknown[]} array @param {string[]} indices @param {number} depth */
  #showItems(array, indices, depth) {
    const items = [];
    let next = 0;
    for (const key of indices) {
      if (Number(key) > next) items.push(holes(Number(key) - next));
      items.push(this.#showProperty(array, key, depth));
      next = Number(key) + 1;
    }
    if (array.length > next) items.push(holes(array.length - next));
    return items;
  }

  /** @param {any} value @param {number} depth @returns {ObjectLayout} */
  #layoutOf(value, depth) {
    const kind = kindOf(value);
    const name = classOf(value, inspect);
    const keys = Reflect.ownKeys(value).filter(
      (key) => this.#options.showHidden || Object.prototype.propertyIsEnumerable.call(value, key),
    );
    /** @param {number} [size] */
    const heading = (size) => objectHeading(value, name, kind, size);
    /** @param {unknown} inner */
    const show = (inner) => this.show(inner, depth + 1);

    if (typeof value === 'function') return { summary: functionHeading(value, name, kind), keys };
    if (kind.endsWith('Array')) {
      const indices = /** @type {string[]} */ (keys.filter(isIndex));
      return {
        heading: heading() === 'Array' ? '' : heading(value.length),
        isList: true,
        keys: keys.slice(indices.length),
        ...(value.length > 0 && { contents: () => this.#showItems(value, indices, depth + 1) }),
      };
    }
    const box = BOXES[kind];
    if (box) {
      const summary = `[${kind}: ${literal(box.prototype.valueOf.call(value))}]`;
      return { summary, keys: kind === 'String' ? keys.slice(value.length) : keys };
    }

    switch (kind) {
      case 'Map': {
        const pairs = [...Map.prototype.entries.call(value)];
        const contents = () => pairs.map(([key, item]) => `${show(key)} => ${show(item)}`);
        return { heading: heading(pairs.length), keys, ...(pairs.length > 0 && { contents }) };
      }
      case 'Set': {
        const items = [...Set.prototype.values.call(value)];
        return { heading: heading(items.length), keys, ...(items.length > 0 && { contents: () => items.map(show) }) };
      }
      case 'Date':
      case 'RegExp': {
        const text = kind === 'Date' ? dateText(value) : RegExp.prototype.toString.call(value);
        return { summary: heading() === kind ? text : `${heading()} ${text}`, keys };
      }
      case 'Error':
      case 'DOMException': {
        const summary = indentLines(errorHeading(value, name), depth);
        /** @param {string | symbol} key */
        const isInSummary = (key) => (key === 'name' || key === 'message') && typeof value[key] === 'string';
        const rest = keys.filter((key) => key !== 'stack' && !isInSummary(key));
        const linked = ['cause', 'errors'].filter((key) => Object.hasOwn(value, key) && !rest.includes(key));
        return { summary, keys: [...rest, ...linked] };
      }
      case 'Promise': {
        const [state, result] = promiseState(value);
        const contents = () => [
          state === 'pending' ? '<pending>' : `${state === 'rejected' ? '<rejected> ' : ''}${show(result)}`,
        ];
        return { heading: heading(), keys, contents };
      }
      case 'ArrayBuffer':
      case 'SharedArrayBuffer': {
        const contents = () => [value.detached ? '(detached)' : `[Uint8Contents]: <${hexBytes(value)}>`];
        return { heading: heading(), keys: ['byteLength', ...keys], contents };
      }
      case 'DataView':
        return { heading: heading(), keys: ['byteLength', 'byteOffset', 'buffer', ...keys] };
      case 'WeakMap':
      case 'WeakSet':
        return { heading: heading(), keys, contents: () => ['<items unknown>'] };
      // QuickJS can't look into an iterator without using it up.
      case 'Map Iterator':
      case 'Set Iterator':
        return { heading: `[${kind}]`, keys, contents: () => ['<items unknown>'] };
      case 'Arguments':
        return { heading: '[Arguments]', keys };
      default:
        return { heading: heading() === 'Object' ? '' : heading(), keys };
    }
  }
}

/** @param {Date} date */
function dateText(date) {
  return Number.isNaN(Date.prototype.getTime.call(date)) ? 'Invalid Date' : Date.prototype.toISOString.call(date);
}

/** @param {ArrayBuffer} buffer */
function hexBytes(buffer) {
  return Array.from(new Uint8Array(buffer), (byte) => byte.toString(16).padStart(2, '0')).join(' ');
}

/** @param {unknown} value @param {Options} [options] @returns {string} */
export function inspect(value, options = {}) {
  return new Inspection(options).show(value, 0);
}
