/**
 * Guesses the page numbers or offsets that follow the next one, for the option `ahead`. A wrong guess costs a call and
 * nothing else, since only the pager decides which page is read.
 */
import type { PagingProgress } from './decide.js';
import type { Evidence } from './evidence.js';

export class Forecast {
  #pagesRead = 0;
  /** The first position past the list, by the latest reply that told. */
  #end: bigint | undefined;
  /** The next position, and the distance to each later one. Undefined while there is no ground for a guess. */
  #course: { next: bigint; step: bigint } | undefined;

  /** Takes in a page. `next` is undefined if the pager goes on by cursor, or only to confirm the end. */
  note(evidence: Evidence, progress: PagingProgress, next: bigint | undefined): void {
    const { style, current, length, longest } = progress;
    this.#pagesRead++;
    this.#end = knownEnd(evidence, progress) ?? this.#end;
    this.#course = undefined;
    if (next === undefined || current === undefined || length === 0n) return;
    // The step comes from the replies and not from the size that was asked for, which the server may have capped.
    const step = next - current;
    const isRegular = style === 'page' ? step === 1n : step === longest || step === evidence.size;
    if (isRegular) this.#course = { next, step };
  }

  /** Up to `most` positions after the next one. */
  positions(most: number): bigint[] {
    if (!this.#course) return [];
    const [{ next, step }, end] = [this.#course, this.#end];
    // Most lists are short. So while the end is unknown, we risk no more calls than the list has had pages.
    const length = end === undefined ? Math.min(most, this.#pagesRead) : most;
    const positions = Array.from({ length }, (_, index) => next + BigInt(index + 1) * step);
    return positions.filter((position) => end === undefined || position < end);
  }
}

/** Where a reply can be read in two ways, this takes the earlier end, so that no guess lies past the true one. */
function knownEnd(
  { total, pageCount, lastNumber, size = 0n }: Evidence,
  { style, first = 0n, length, longest }: PagingProgress,
): bigint | undefined {
  if (lastNumber !== undefined) return lastNumber + 1n;
  // `page_count` may count this page's items.
  const countsPages = pageCount?.isNear && !(pageCount.name === 'pagecount' && pageCount.value === length);
  const width = size > longest ? size : longest;
  if (style !== 'page') {
    if (total?.isNear) return first + total.value;
    return countsPages ? first + pageCount.value * width : undefined;
  }
  if (countsPages) return first + pageCount.value;
  return total?.isNear && width > 0n ? first + (total.value + width - 1n) / width : undefined;
}
