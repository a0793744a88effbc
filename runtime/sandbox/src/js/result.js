/** Writes a script's result as JSON, keeping what `JSON.stringify` alone would lose. */
import { send } from 'toolbind:host';
import { note } from './main.js';

/** The keys of one part of a resource, as `readMcpResource` gives it. An object with others is the script's own data. */
const PART_KEYS = ['uri', 'mimeType', 'blob', '_meta'];

/** @param {unknown} resource */
function isBinary(resource) {
  const { uri, blob, text } = Object(resource);
  return typeof uri === 'string' && typeof blob === 'string' && typeof text !== 'string';
}

/** Whether a value goes to the host as a content block of its own. @param {unknown} value */
function isBlock(value) {
  const { type, data, mimeType, uri, resource } = Object(value);
  if (type === 'resource') return isBinary(resource);
  if (type === undefined) return isBinary(value) && Object.keys(Object(value)).every((key) => PART_KEYS.includes(key));
  if (type === 'resource_link') return typeof uri === 'string';
  return (type === 'image' || type === 'audio') && typeof data === 'string' && typeof mimeType === 'string';
}

/**
 * An object moves keys such as `404` to the front, in rising order. This prefix keeps a Map's order, and is removed
 * from the JSON afterwards.
 */
const KEEP_PLACE = `key${Math.random()}:`;
/** The kinds of object that JSON writes as `{}` or `[]`, whatever they hold. */
const OPAQUE = [RegExp, ArrayBuffer, DataView, WeakMap, WeakSet];

/**
 * Converts a Map to an object, or to `[key, value]` pairs if an object could not hold all its keys.
 * @param {Map<unknown, unknown>} map
 */
function fromMap(map) {
  const keys = [...map.keys()];
  const hasPlainKeys = keys.every((key) => typeof key === 'string' || typeof key === 'number');
  if (!hasPlainKeys || new Set(keys.map(String)).size < keys.length) return [...map];
  const object = Object.create(null);
  for (const [key, value] of map) {
    const isLeftOut = value === undefined || typeof value === 'function' || typeof value === 'symbol';
    object[/^\d+$/.test(String(key)) ? KEEP_PLACE + key : String(key)] = isLeftOut ? null : value;
  }
  return object;
}

/** @param {string} key */
const placeOf = (key) => (key === '' ? 'the result' : `\`${key.replace(KEEP_PLACE, '').slice(0, 100)}\` in the result`);

/**
 * Describes a value that JSON can't hold, such as NaN, for a note. Undefined for any other value.
 * @param {unknown} value After its `toJSON`, which gives null for an invalid date.
 * @param {object} holder @param {string} key
 */
function unwritable(value, holder, key) {
  if (typeof value === 'number') return Number.isFinite(value) ? undefined : String(value);
  if (typeof value !== 'object') return undefined;
  if (value === null) {
    return Object.getOwnPropertyDescriptor(holder, key)?.value instanceof Date ? 'an invalid Date' : undefined;
  }
  const kind = OPAQUE.find((each) => value instanceof each);
  return kind && `of the class ${kind.name}`;
}

/** @param {unknown} result @param {boolean} attaches @returns {string | undefined} */
export function toJson(result, attaches) {
  let attached = 0;
  /** The first value that JSON can't hold. */
  let firstLoss = '';
  let losses = 0;
  const json = JSON.stringify(result, function (key, value) {
    const lost = unwritable(value, this, key);
    if (lost && losses++ === 0) {
      firstLoss = `${placeOf(key)} is ${lost}, which JSON shows as ${Object(value) === value ? 'empty' : 'null'}`;
    }
    if (typeof value === 'bigint') return JSON.rawJSON(String(value));
    if (typeof value !== 'object' || value === null) return value;
    if (attaches && isBlock(value)) {
      const attachment = value.type === undefined ? { type: 'resource', resource: value } : value;
      send(JSON.stringify({ attachment }));
      return `[${attachment.type} ${++attached}]`;
    }
    if (value instanceof Set || ArrayBuffer.isView(value)) return Array.from(/** @type {Iterable<unknown>} */ (value));
    if (value instanceof Map) return fromMap(value);
    if (value instanceof Error) return { ...value, name: value.name, message: value.message };
    if (value instanceof Promise) throw new TypeError(`${placeOf(key)} is a promise: await it, or use Promise.all`);
    if (Symbol.asyncIterator in value) throw new TypeError(`${placeOf(key)} is lazy: read it with \`for await\``);
    return value instanceof Iterator ? [...value] : value;
  });
  if (losses > 0) note(losses === 1 ? firstLoss : `${firstLoss}; ${losses} values in all are lost in this way`);
  return attached > 0 && [result].flat().every(isBlock) ? undefined : json?.replaceAll(KEEP_PLACE, '');
}
