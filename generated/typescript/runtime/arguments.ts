/** Turns a call's input into JSON data, and refuses what `JSON.stringify` would empty or change. The sandbox runs this file too. */
import { parseExactly } from './big-integers.js';
import { describePath, describeType, isObject, type JsonObject } from './json.js';
import type { RoundedIntegers } from './rounded.js';

const READ_EXACTLY = 'read it with the call option `{ bigInts: true }`, and pass on the BigInt that you get';
const BOXES = ['Number', 'String', 'Boolean', 'BigInt', 'Symbol'];

/** Why an input can't be sent. */
export class UnsendableInput extends Error {
  readonly help: string | undefined;

  constructor(text: string, help?: string) {
    super(text);
    this.help = help;
  }
}

/** A copy of the input as it is now, of nothing but JSON's values and BigInts. It throws only `Unsendable`. */
export function copyArguments(input: unknown, rounded: RoundedIntegers): JsonObject {
  let copy: unknown;
  try {
    copy = new Copier(rounded).copy(input ?? {});
  } catch (error) {
    if (error instanceof UnsendableInput) throw error;
    throw new UnsendableInput(`the input is not JSON: ${error instanceof Error ? error.message : String(error)}`);
  }
  if (isObject(copy)) return copy;
  throw new UnsendableInput(`the input must be an object, not ${describeType(copy)}`);
}

class Copier {
  readonly #rounded: RoundedIntegers;
  readonly #path: (string | number)[] = [];
  readonly #ancestors = new Set<object>();

  constructor(rounded: RoundedIntegers) {
    this.#rounded = rounded;
  }

  copy(given: unknown): unknown {
    const value = this.#afterToJson(given);
    if (value === undefined || value === null || typeof value === 'boolean') return value;
    if (typeof value === 'string') return this.#text(value);
    // A small BigInt becomes a number, which every transport can write, also in an `x-mcp-header` header.
    if (typeof value === 'bigint') return Number.isSafeInteger(Number(value)) ? Number(value) : this.#unrounded(value);
    if (typeof value === 'number') {
      if (Number.isFinite(value)) return this.#unrounded(value);
      throw this.#refusal(`is ${value}`, 'check how it was computed; to send no value, write null');
    }
    if (typeof value !== 'object') throw this.#refusal(`is a ${typeof value}`, 'pass data, or leave it out');
    if (this.#ancestors.has(value)) throw this.#refusal('is circular', 'pass only the fields that the tool needs');
    this.#ancestors.add(value);
    const copy = this.#object(value);
    this.#ancestors.delete(value);
    return copy;
  }

  #afterToJson(value: unknown): unknown {
    if (typeof value !== 'bigint' && Object(value) !== value) return value;
    const { toJSON } = value as { toJSON?: unknown };
    if (typeof toJSON !== 'function') return value;
    const json: unknown = toJSON.call(value, String(this.#path.at(-1) ?? ''));
    // An invalid Date gives null from `toJSON` and NaN from `valueOf`. So do those of libraries such as Day.js and
    // Luxon.
    if (json === null && Number.isNaN((value as object).valueOf?.())) {
      throw this.#refusal('is an invalid date', 'check the text that it was made from');
    }
    return json;
  }

  #object(value: object): unknown {
    if (Array.isArray(value)) return this.#items(value);
    // Unlike `instanceof`, this tag also recognises objects from another realm, such as a test runner's.
    const kind = Object.prototype.toString.call(value).slice('[object '.length, -1);
    if (kind === 'Map') return this.#members(value as Map<unknown, unknown>);
    if (kind === 'Set' || (ArrayBuffer.isView(value) && kind !== 'DataView')) return this.#items(value as Set<unknown>);
    if (BOXES.includes(kind) && value.valueOf() !== value) return this.copy(value.valueOf());
    if (isRawJson(value)) {
      const written = parseExactly(value.rawJSON);
      return typeof written === 'number' && Number.isFinite(written) ? written : this.copy(written);
    }
    const { then, next } = value as { then?: unknown; next?: unknown };
    if (typeof then === 'function') throw this.#refusal('is a promise', 'await it, or use Promise.all');
    if (Symbol.asyncIterator in value) throw this.#refusal('is lazy', 'collect its items first, with `for await`');
    if (Symbol.iterator in value && typeof next === 'function') {
      throw this.#refusal('is an iterator', 'make an array of it, with `[...iterator]`');
    }
    if (kind === 'Error' || value instanceof Error) throw this.#refusal('is an Error', 'pass its `message`');
    const entries = Object.entries(value);
    const isInstance = !isRoot(value) && !isRoot(Object.getPrototypeOf(value));
    // A function in a class instance is a method, and is skipped. In a plain object it is probably a forgotten call,
    // and is refused.
    const fields = isInstance ? entries.filter(([, field]) => typeof field !== 'function') : entries;
    if (fields.length === 0 && (kind !== 'Object' || Symbol.iterator in value || inheritsData(value))) {
      const type = kind === 'Object' ? (value.constructor?.name ?? kind) : kind;
      throw this.#refusal(`is of type ${type}, which JSON would write as {}`, 'make a string or a plain object of it');
    }
    return this.#members(fields);
  }

  #items(items: Iterable<unknown>): unknown[] {
    return Array.from(items, (item, index) => {
      this.#path.push(index);
      const copy = this.copy(item);
      if (copy === undefined) throw this.#refusal('is undefined', 'filter it out; to send no value, write null');
      this.#path.pop();
      return copy;
    });
  }

  #members(entries: Iterable<[unknown, unknown]>): JsonObject {
    const members = new Map<string, unknown>();
    for (const [key, member] of entries) {
      if (typeof key !== 'string' && typeof key !== 'bigint' && !Number.isFinite(key)) {
        throw this.#refusal('is a Map with a key that is not a string or a number', 'pass its entries, as `[...map]`');
      }
      const name = this.#text(String(key));
      if (members.has(name)) throw this.#refusal(`has the key ${JSON.stringify(name)} twice`, 'keep one of them');
      this.#path.push(name);
      const copy = this.copy(member);
      this.#path.pop();
      if (copy !== undefined) members.set(name, copy);
    }
    return Object.fromEntries(members);
  }

  /**
   * Replaces a lone surrogate (half an emoji) with U+FFFD. The cast is there because Node 20 has `toWellFormed`, but
   * the library types that an SDK compiles with don't.
   */
  #text(text: string): string {
    return (this.#unrounded(text) as string & { toWellFormed(): string }).toWellFormed();
  }

  #unrounded<Value extends number | bigint | string>(value: Value): Value {
    const found = this.#rounded.foundIn(value);
    if (found === undefined) return value;
    throw this.#refusal(`holds ${found}, which JavaScript rounded from an integer past 2^53 in a reply`, READ_EXACTLY);
  }

  #refusal(fault: string, help: string): UnsendableInput {
    const place = this.#path.length === 0 ? 'the input' : `\`${describePath(this.#path)}\``;
    return new UnsendableInput(`invalid arguments, not sent: ${place} ${fault}`, help);
  }
}

function isRawJson(value: object): value is { rawJSON: string } {
  return (JSON as { isRawJSON?(value: unknown): boolean }).isRawJSON?.(value) === true;
}

/** Whether an object inherits nothing, as `Object.prototype` does. */
function isRoot(value: object): boolean {
  return Object.getPrototypeOf(value) === null;
}

/** Whether an object has getters or fields that are not its own, which JSON leaves out. */
function inheritsData(value: object): boolean {
  const parent: object | null = Object.getPrototypeOf(value);
  if (parent === null) return false;
  const isData = ([name, { get, enumerable, value: field }]: [string, PropertyDescriptor]): boolean =>
    name !== '__proto__' && (get !== undefined || (enumerable === true && typeof field !== 'function'));
  return Object.entries(Object.getOwnPropertyDescriptors(parent)).some(isData) || inheritsData(parent);
}
