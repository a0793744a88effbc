/** Detects pages that repeat or overlap. It remembers only a few pages, however long the list is. */
import { isObject } from '../json.js';
import { fingerprint, normalName } from './values.js';

/** A list of equal values, such as all zeros, really has equal pages. After this many, we take them for a loop. */
const MAX_UNIFORM_PAGES = 100;

export interface Overlap {
  /** How many items at the start of this page were at the end of the last. */
  length: number;
  /** They have ids, so they are the same items and not merely equal. */
  haveIds: boolean;
}

export class PageHistory {
  /** How many pages in a row have been the same as the one before. */
  sameInARow = 0;
  readonly #cursors = new Set<string>();
  #first: string[] | undefined;
  /**
   * The latest of pages 2, 4, 8 and so on. If the server loops without returning to the first page, it repeats this
   * one.
   */
  #checkpoint: string[] | undefined;
  #pages = 0;
  #latest: string[] = [];
  #beforeLatest: string[] = [];
  #uniformPages = 0;

  /** Records a cursor, and returns whether it is a new one. */
  isNewCursor(cursor: unknown): boolean {
    const known = this.#cursors.size;
    return this.#cursors.add(fingerprint(cursor)).size > known;
  }

  /** When paging by cursor: whether this page repeats the first, which means that the server has started again. */
  restarts(items: unknown[]): boolean {
    if (items.length === 0) return false;
    if (this.#first === undefined) {
      this.#first = items.map(fingerprint);
      return false;
    }
    const first = this.#first;
    const isSame = items.length === first.length && items.every((item, at) => fingerprint(item) === first[at]);
    this.#uniformPages = isSame ? this.#uniformPages + 1 : MAX_UNIFORM_PAGES;
    return isSame && (new Set(first).size > 1 || this.#uniformPages > MAX_UNIFORM_PAGES);
  }

  /** When paging by number or offset: records a page, and returns which earlier page it equals, if any. */
  repeats(items: unknown[]): 'latest' | 'earlier' | undefined {
    const keys = items.map(fingerprint);
    [this.#beforeLatest, this.#latest] = [this.#latest, keys];
    if (keys.length === 0) return undefined;
    const isSame = (other?: string[]): boolean => other?.length === keys.length && startsWith(keys, other, 0);
    const isEarlier = isSame(this.#first) || (isSame(this.#checkpoint) && new Set(keys).size > 1);
    if (++this.#pages === 1) this.#first = keys;
    else if (Number.isInteger(Math.log2(this.#pages))) this.#checkpoint = keys;
    this.sameInARow = isSame(this.#beforeLatest) ? this.sameInARow + 1 : 0;
    return this.sameInARow > 0 ? 'latest' : isEarlier ? 'earlier' : undefined;
  }

  /**
   * How the page last given to `repeats` overlaps the one before. If either page has duplicates of its own, equal items
   * prove nothing, and no overlap is reported.
   */
  overlap(items: unknown[]): Overlap | undefined {
    const [before, keys] = [this.#beforeLatest, this.#latest];
    const from = before.indexOf(keys[0] as string);
    if (from < 0 || !startsWith(keys, before, from)) return undefined;
    if (new Set(before).size < before.length || new Set(keys).size < keys.length) return undefined;
    return { length: before.length - from, haveIds: hasId(items[0]) };
  }
}

export function hasId(item: unknown): boolean {
  return isObject(item) && Object.keys(item).some((key) => ['id', 'uuid', 'key'].includes(normalName(key)));
}

/** Whether `keys` starts with all that `other` has from `from` on. */
function startsWith(keys: string[], other: string[], from: number): boolean {
  return other.slice(from).every((key, at) => key === keys[at]);
}
