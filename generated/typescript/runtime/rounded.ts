/**
 * Remembers the integers past 2^53 that JavaScript rounded in replies, so that a wrong id is never sent back as an
 * argument. The sandbox runs this file too.
 */
import { bigIntegers } from './big-integers.js';

const MOST_KEPT = 100_000;
/** Matches at a position where a value starts in JSON that is itself inside a string, as after `\"id\":`. */
const AT_A_NESTED_VALUE = /(?<=(?:\\":|[[,])(?: |\\[nrt]){0,200}-?)/y;
/** A number past 2^53, as JavaScript prints it. */
const PRINTED = /\d\.\d+e\+\d+|(?<![\d.])\d{16,}/g;

/** The rounded integers seen so far. A number and its negative count as the same. */
export class RoundedIntegers {
  /**
   * Each rounded number, with true if the program received it in that form. With false, the program received the exact
   * integer, as a BigInt or in a string. Then only the rounded number is refused: a nearby BigInt or string may be
   * computed on purpose, as in `id - 1n`.
   */
  readonly #numbers = new Map<number, boolean>();
  /** Integers that a reply really had, though they look like what a rounded one becomes. */
  readonly #genuine = new Set<string>();
  /** The range of the numbers that were dropped to bound memory. Every number in this range is refused. */
  #forgotten = { least: Number.POSITIVE_INFINITY, greatest: 0 };

  /** Records a reply's big integers, and returns the first one that reaches the program rounded. */
  noteReply(json: string, readExactly: boolean): string | undefined {
    let first: string | undefined;
    for (const { digits, start, inString } of bigIntegers(json)) {
      const number = Number(digits);
      if (!Number.isFinite(number)) continue;
      const survives = printsAs(number, digits);
      if (survives || BigInt(number) === BigInt(digits)) this.#noteGenuine(digits);
      if (survives) continue;
      AT_A_NESTED_VALUE.lastIndex = start;
      const isRounded = !readExactly && (!inString || AT_A_NESTED_VALUE.test(json));
      this.noteNumber(number, isRounded);
      if (isRounded) first ??= digits;
    }
    return first;
  }

  noteNumber(number: number, programHasIt = true): void {
    const size = Math.abs(number);
    this.#numbers.set(size, programHasIt || this.#numbers.get(size) === true);
    for (const old of dropOldest(this.#numbers)) {
      const { least, greatest } = this.#forgotten;
      this.#forgotten = { least: Math.min(least, old), greatest: Math.max(greatest, old) };
    }
  }

  /** Returns the rounded integer that an argument is, or that a string argument contains. */
  foundIn(value: number | bigint | string): string | undefined {
    if (this.#numbers.size === 0) return undefined;
    if (typeof value !== 'number')
      return String(value)
        .match(PRINTED)
        ?.find((text) => this.#isRoundedText(text));
    const size = Math.abs(value);
    const { least, greatest } = this.#forgotten;
    return this.#numbers.has(size) || (least <= size && size <= greatest) ? String(value) : undefined;
  }

  /** A rounded number has two spellings: `String` gives one run of digits, and `BigInt` or `toFixed` another. */
  #isRoundedText(text: string): boolean {
    const number = Number(text);
    if (this.#numbers.get(number) !== true || this.#genuine.has(text)) return false;
    return text === String(number) || text === String(BigInt(number));
  }

  #noteGenuine(digits: string): void {
    // Going through BigInt copies the digits. A slice of the reply would keep the whole reply in memory.
    this.#genuine.add(String(BigInt(digits)));
    dropOldest(this.#genuine);
  }
}

function printsAs(number: number, digits: string): boolean {
  return number < 1e21 ? String(number) === digits : significantDigits(number).padEnd(digits.length, '0') === digits;
}

/** The digits that JavaScript prints for a number, without sign, point, exponent or trailing zeros. */
function significantDigits(number: number): string {
  return number.toExponential().replace(/e.*|\D/g, '');
}

/** If a collection is over its limit, drops the older half and returns those keys. */
function dropOldest<Key>(kept: Set<Key> | Map<Key, unknown>): Key[] {
  if (kept.size <= MOST_KEPT) return [];
  const oldest = [...kept.keys()].slice(0, MOST_KEPT / 2);
  for (const key of oldest) kept.delete(key);
  return oldest;
}
