/**
 * Decides from a reply's evidence whether to fetch another page, end or fail. The list ends only if the reply says so,
 * or if nothing in it suggests more.
 */
import { NO_NEXT_POSITION } from './cursor.js';
import type { Evidence } from './evidence.js';
import { integer } from './values.js';

const TOTAL_NOT_REACHED = "the reply says that this is the last page, but the reply's total shows that there is more";
const EMPTY_TOO_SOON = "the page is empty, but the reply's total shows that there is more";
const PROSE_MAY_GO_ON =
  "the reply's data does not say that the list ends, and the prose around it may say how to go on";
/** After this many empty pages in a row, we assume that the server will claim to have more for ever. */
const MAX_EMPTY_PAGES = 100;

export type Decision =
  /**
   * `isConfirming` means that the list seems to have ended, and we fetch one more page to check. If that page repeats
   * an earlier one or is at the wrong position, the list ends without an error.
   */
  | { kind: 'go-on'; position: unknown; isConfirming: boolean }
  | { kind: 'end' }
  /** `setting` is the key of `paging` that would settle the matter. */
  | { kind: 'fail'; cause: string; setting: string; value?: unknown };

/** What has been counted so far, this page included. */
export interface PagingProgress {
  style: string | undefined;
  /** The tool has a `more` setting, which overrides all other evidence. */
  isMoreStated: boolean;
  length: bigint;
  /** The items up to the end of this page, if that is known. */
  count: bigint | undefined;
  /** This page's number or offset, and the first page's. */
  current: bigint | undefined;
  first: bigint | undefined;
  longest: bigint;
  mayBeFull: boolean;
  emptyPages: number;
  /** Pages have overlapped, which shows that the server removes items after it has cut a page. */
  serverFilters: boolean;
  /** The previous reply gave this page's position; we did not compute it. */
  wasLinked: boolean;
}

const END: Decision = { kind: 'end' };
const fail = (cause: string, setting: string, value?: unknown): Decision => ({ kind: 'fail', cause, setting, value });
const goOn = (position: unknown, isConfirming = false): Decision => ({ kind: 'go-on', position, isConfirming });

export function decide(evidence: Evidence, progress: PagingProgress): Decision {
  const isCursor = progress.style === 'cursor';
  const decision = isCursor ? byCursor(evidence, progress) : byNumber(evidence, progress);
  const { failure, total, more, next } = evidence;
  const isExplicit = (more?.isNear && !more.value) || next.kind === 'end';
  if (evidence.amidProse && decision.kind === 'end' && !isExplicit && !isCountedOut(evidence, progress)) {
    return fail(PROSE_MAY_GO_ON, 'next');
  }
  if (failure === undefined || decision.kind === 'fail') return decision;

  // A page that reports a failure may be incomplete. Accept it only if the reply itself shows how the list goes on or
  // ends.
  const isVouchedFor =
    decision.kind === 'go-on'
      ? isCursor || failure === 'partial'
      : (total?.isNear && total.value === progress.count) || (isExplicit && failure === 'partial');
  return isVouchedFor ? decision : fail('the reply reports an error, so its items may not be all', 'more');
}

/** Whether numbers show that the list has ended: its total or its last page is reached, or we have counted past its end. */
function isCountedOut(evidence: Evidence, progress: PagingProgress): boolean {
  const [{ total }, { count, style, length }] = [evidence, progress];
  const pagesLeft = hasPagesLeft(evidence, progress);
  return (
    (total?.isNear === true && count !== undefined && count >= total.value) ||
    (pagesLeft?.isSure === true && !pagesLeft.value) ||
    (style !== 'cursor' && length === 0n)
  );
}

function byCursor(evidence: Evidence, { count, length, isMoreStated }: PagingProgress): Decision {
  const { next, more, total, pageCount, unexplained } = evidence;
  const isShort = total !== undefined && count !== undefined && count < total.value;
  const saysNoMore = more?.isNear && !more.value;
  if (saysNoMore && (isMoreStated || !(isShort && total.isNear))) return END;
  if (next.kind === 'found' && !(saysNoMore && length === 0n)) return goOn(next.value);
  if (saysNoMore) return fail(TOTAL_NOT_REACHED, 'more');
  if (next.kind === 'unclear') return fail(next.cause, 'next', next.pointer);
  if (more?.isNear) return fail(NO_NEXT_POSITION, 'next', unexplained);
  if (next.kind === 'end') return isShort && total.isNear ? fail(TOTAL_NOT_REACHED, 'more') : END;

  if (unexplained !== undefined) {
    return fail(`the reply's \`${unexplained}\` may be a cursor, or a sign of more`, 'next', unexplained);
  }
  // `page_count` may count this page's items.
  const isFirstOfMany =
    count === length &&
    pageCount?.isNear &&
    pageCount.value > 1n &&
    !(pageCount.name === 'pagecount' && pageCount.value === length);
  if (isShort || more?.value || (isFirstOfMany && !total?.isNear)) return fail(NO_NEXT_POSITION, 'next');
  if (!evidence.isBareArray) return END;
  const cause = 'the reply is a bare array, which has no cursor and does not show whether there is more';
  return fail(cause, 'next', '/-/FIELD');
}

function byNumber(evidence: Evidence, progress: PagingProgress): Decision {
  const { next, more, total, size } = evidence;
  const { count, length, current, first } = progress;
  const pagesLeft = hasPagesLeft(evidence, progress);
  const isShort = total !== undefined && count !== undefined && count < total.value;
  let saysMore = pagesLeft?.isSure ? pagesLeft.value : undefined;
  if (next.kind !== 'absent') saysMore = next.kind === 'found';
  if (more?.isNear) saysMore = more.value;

  // Work out how far into the list the pages reach. If the server filters its pages, that is further than the items
  // received.
  const width = size ?? progress.longest;
  const index = current === undefined || first === undefined ? undefined : current - first;
  const start = index !== undefined && progress.style === 'page' ? index * width : index;
  const reaches = (ahead: bigint): boolean => start !== undefined && start + ahead >= (total?.value ?? 0n);

  let isConfirming = false;
  if (saysMore === false) {
    if (progress.isMoreStated || !(isShort && total.isNear) || reaches(length > 0n ? width : (size ?? 0n))) return END;
    if (length === 0n && !progress.serverFilters) return fail(EMPTY_TOO_SOON, 'more');
  } else if (saysMore === undefined && length === 0n) {
    const isClaimed = (more?.value || pagesLeft?.value) && !total?.isNear;
    if (!isClaimed && (!isShort || reaches(0n))) return END;
    if (!isClaimed && !progress.serverFilters) return fail(EMPTY_TOO_SOON, 'more');
  } else if (saysMore === undefined) {
    // If the server filters its pages, the total and the offsets may count different items, so they can't be compared.
    const isAtTotal = !progress.serverFilters && total !== undefined && total.value === count;
    // Some servers' `total` counts just this page, so a page that may be full proves nothing.
    if (isAtTotal && total.isNear && !(total.value === length && progress.mayBeFull)) return END;
    if (current === undefined && evidence.hasSelfLink && !isShort && !more?.value) return END;
    const seemsOver = more?.value === false || pagesLeft?.value === false || progress.wasLinked;
    isConfirming = isAtTotal || (seemsOver && !isShort && !progress.serverFilters);
  }

  if (progress.emptyPages >= MAX_EMPTY_PAGES) {
    return fail(`${MAX_EMPTY_PAGES} pages in a row were empty, although each showed that there is more`, 'more');
  }
  const told = next.kind === 'found' ? integer(next.value) : undefined;
  if (told !== undefined && (current === undefined || told > current)) return goOn(told);
  if (current === undefined) return fail('nothing says whether the first page is number 0 or 1', 'first', 1);
  // Advance by the number of items, not by the page size, which the server may have capped. Items that come twice as a
  // result are dropped later.
  const step = progress.style === 'page' ? 1n : length || width || 1n;
  return goOn(current + step, isConfirming);
}

function hasPagesLeft(
  { pageCount }: Evidence,
  progress: PagingProgress,
): { value: boolean; isSure: boolean } | undefined {
  const { style, current, first, length } = progress;
  if (style !== 'page' || !pageCount || current === undefined || first === undefined) return undefined;
  const value = current - first < pageCount.value - 1n;
  // `last_page` may count from 0, and `page_count` may count this page's items.
  const isAmbiguous =
    (pageCount.name === 'lastpage' && first === 0n && !value) ||
    (pageCount.name === 'pagecount' && pageCount.value === length);
  return { value, isSure: pageCount.isNear && !isAmbiguous };
}
