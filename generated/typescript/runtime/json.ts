export type JsonObject = Record<string, unknown>;

export function isObject(value: unknown): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** The value of a JSON text, or undefined if it isn't JSON. */
export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** A value as JSON text, with each BigInt as a bare number. */
export function stringifyJson(value: unknown): string {
  // Some programs give BigInts a `toJSON`, with which they would be written as strings.
  if ('toJSON' in BigInt.prototype) return writeWithBigInts(value) ?? 'null';
  try {
    return JSON.stringify(value);
  } catch {
    return writeWithBigInts(value) ?? 'null';
  }
}

/** Written out, since Node 20 has no `JSON.rawJSON`. */
function writeWithBigInts(value: unknown): string | undefined {
  if (typeof value === 'bigint') return String(value);
  if (Array.isArray(value)) return `[${Array.from(value, (item) => writeWithBigInts(item) ?? 'null').join(',')}]`;
  if (!isObject(value) || typeof value.toJSON === 'function') return JSON.stringify(value);
  const members = Object.entries(value).flatMap(([key, member]) => {
    const json = writeWithBigInts(member);
    return json === undefined ? [] : `${JSON.stringify(key)}:${json}`;
  });
  return `{${members.join(',')}}`;
}

/** The JSON object or array that a text holds, or else the text. */
export function parseContainer(text: string): unknown {
  return /^\s*[[{]/.test(text) ? (parseJson(text) ?? text) : text;
}

/** The keys that a JSON pointer leads through. */
export function pointerKeys(pointer: string): string[] {
  const keys = pointer.split('/').slice(1);
  return pointer.includes('~') ? keys.map((key) => key.replaceAll('~1', '/').replaceAll('~0', '~')) : keys;
}

/** A value's JSON type, as a message words it. */
export function describeType(value: unknown): string {
  if (value === undefined) return 'nothing';
  if (value === null) return 'null';
  if (Array.isArray(value)) return 'an array';
  return typeof value === 'object' ? 'an object' : `a ${typeof value}`;
}
