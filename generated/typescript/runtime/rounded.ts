/** Remembers which numbers stand for another integer in a reply, so that none is sent back. The sandbox runs this file too. */
import { bigIntegers } from './big-integers.js';

const MOST_KEPT = 100_000;
/** Matches, without taking any text, where JSON that is inside a string has a value. */
const AT_A_NESTED_VALUE = /(?<=(?:\\":|[[,])(?: |\\[nrt]){0,200}-?)/y;
/** A number past 2^53, as JavaScript prints it. */
const PRINTED = /\d\.\d+e\+\d+|(?<![\d.])\d{16,}/g;

/** Signs are ignored throughout. */
export class RoundedIntegers {
  /**
   * True if the program got the number itself. False if it got the integer whole, as a BigInt or in a string: then
   * only the number is suspect, and text or a BigInt that is close to it may well be computed, as in `id - 1n`.
   */
  readonly #numbers = new Map<number, boolean>();
  /** Integers that a reply really had, though they look like what a rounded one becomes. */
  readonly #genuine = new Set<string>();
  /** The span of the numbers that there was no more room for. All of it is suspect. */
  #forgotten = { least: Number.POSITIVE_INFINITY, greatest: 0 };

  /** Takes note of a reply's integers. Gives the first that the program gets rounded. */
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

  /** The rounded integer that an argument is or, if it is text, holds. */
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

  /** `String` makes one integer of a rounded number, and `BigInt` or `toFixed` another. */
  #isRoundedText(text: string): boolean {
    const number = Number(text);
    if (this.#numbers.get(number) !== true || this.#genuine.has(text)) return false;
    return text === String(number) || text === String(BigInt(number));
  }

  #noteGenuine(digits: string): void {
    // A copy, since a slice would keep its whole reply in memory.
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

/** Makes room in a full collection, and gives what it dropped. */
function dropOldest<Key>(kept: Set<Key> | Map<Key, unknown>): Key[] {
  if (kept.size <= MOST_KEPT) return [];
  const oldest = [...kept.keys()].slice(0, MOST_KEPT / 2);
  for (const key of oldest) kept.delete(key);
  return oldest;
}
