/** Writes a script's result as JSON, keeping what `JSON.stringify` alone would lose. */
import { send } from 'toolbind:host';

/** @param {unknown} value */
function isBlock(value) {
  const { type, data, mimeType, uri } = Object(value);
  if (type === 'resource_link') return typeof uri === 'string';
  return (type === 'image' || type === 'audio') && typeof data === 'string' && typeof mimeType === 'string';
}

/** @param {unknown} result @param {boolean} attaches @returns {string | undefined} */
export function toJson(result, attaches) {
  let attached = 0;
  const json = JSON.stringify(result, (key, value) => {
    if (typeof value === 'bigint') return JSON.rawJSON(String(value));
    if (typeof value !== 'object' || value === null) return value;
    if (attaches && isBlock(value)) {
      send(JSON.stringify({ attachment: value }));
      return `[${value.type} ${++attached}]`;
    }
    if (value instanceof Set || ArrayBuffer.isView(value)) return Array.from(/** @type {Iterable<unknown>} */ (value));
    if (value instanceof Map) {
      const hasPlainKeys = [...value.keys()].every((each) => typeof each === 'string' || typeof each === 'number');
      return hasPlainKeys ? Object.fromEntries(value) : [...value];
    }
    if (value instanceof Error) return { ...value, name: value.name, message: value.message };
    const place = key === '' ? 'the result' : `\`${key}\` in the result`;
    if (value instanceof Promise) throw new TypeError(`${place} is a promise: await it, or use Promise.all`);
    if (Symbol.asyncIterator in value) throw new TypeError(`${place} is lazy: read it with \`for await\``);
    return value instanceof Iterator ? [...value] : value;
  });
  return attached > 0 && [result].flat().every(isBlock) ? undefined : json;
}
