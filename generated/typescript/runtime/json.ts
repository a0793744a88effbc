/** Reads and writes JSON. The sandbox runs this file too. */
import { hasBigInteger, parseExactly } from './big-integers.js';

export type JsonObject = Record<string, unknown>;

const HUGE_EXPONENT = /\d[eE]\+?\d{3,}\s*[,\]}]/;
const SURROGATE = /\\u[dD][89a-fA-F]/;
/** An escaped backslash, a whole pair of escaped surrogates, or else half of a pair, which is captured. */
const ESCAPES = /\\(?:\\|u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w|(u[dD][89a-fA-F][\da-fA-F]{2}))/g;

/** The JSON text of the reply that a result came in. */
export interface ReplyText {
  json: string;
  /** The reply's index, if the text is a batch of messages. */
  index: number;
}

const replyTexts = new WeakMap<object, ReplyText>();

export function isObject(value: unknown): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/**
 * Parses JSON, and gives undefined if it is invalid. A lone surrogate (half an emoji) becomes U+FFFD. If a JSON-RPC
 * reply has an integer past 2^53, its text is kept for `takeReplyText`, since only the call knows whether to round it.
 */
export function parseJson(text: string): unknown {
  const json = wellFormed(text);
  const value = parseOrNothing(json);
  for (const [index, message] of (Array.isArray(value) ? value : [value]).entries()) {
    if (!isObject(message) || !isObject(message.result)) continue;
    if (!hasBigInteger(json)) break;
    replyTexts.set(message.result, { json, index });
  }
  return value;
}

/** The text that `parseJson` kept for a result with an integer past 2^53. It can be taken only once. */
export function takeReplyText(result: JsonObject): ReplyText | undefined {
  const replyText = replyTexts.get(result);
  replyTexts.delete(result);
  return replyText;
}

function wellFormed(json: string): string {
  return SURROGATE.test(json) ? json.replace(ESCAPES, (whole, half) => (half ? '\\ufffd' : whole)) : json;
}

function parseOrNothing(json: string): unknown {
  try {
    return HUGE_EXPONENT.test(json) ? JSON.parse(json, refuseInfinity) : JSON.parse(json);
  } catch {
    return undefined;
  }
}

/** Refuses a number such as 1e999, which would become Infinity. The Rust runtime refuses it too. */
function refuseInfinity(_key: string, value: unknown): unknown {
  if (typeof value === 'number' && !Number.isFinite(value)) throw new RangeError('a number is out of range');
  return value;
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

/**
 * A JSON writer of our own, since `JSON.stringify` can't write a BigInt as a number without `JSON.rawJSON`, which Node
 * 20 lacks.
 */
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
export function parseContainer(text: string, bigInts = false): unknown {
  if (!/^\s*[[{]/.test(text)) return text;
  const json = wellFormed(text);
  const value = parseOrNothing(json);
  if (value === undefined) return text;
  return bigInts && hasBigInteger(json) ? parseExactly(json) : value;
}

/** The keys that a JSON pointer leads through. */
export function pointerKeys(pointer: string): string[] {
  const keys = pointer.split('/').slice(1);
  return pointer.includes('~') ? keys.map((key) => key.replaceAll('~1', '/').replaceAll('~0', '~')) : keys;
}

/** A place in a value, such as `hits[0].id`. */
export function describePath(steps: readonly (string | number)[]): string {
  return steps.map((step, at) => (typeof step === 'number' ? `[${step}]` : at ? `.${step}` : step)).join('');
}

/** A value's JSON type, as a message words it. */
export function describeType(value: unknown): string {
  if (value === undefined) return 'nothing';
  if (value === null) return 'null';
  if (Array.isArray(value)) return 'an array';
  if (typeof value === 'bigint') return 'a number';
  return typeof value === 'object' ? 'an object' : `a ${typeof value}`;
}
