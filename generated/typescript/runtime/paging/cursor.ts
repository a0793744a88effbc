/** Finds the next cursor among a reply's fields. */
import { isObject } from '../json.js';
import { looksLikeUrl, parameter } from './link.js';
import { at, ELSEWHERE, holderName, nearest, type Page, type PlacedField, parentOf } from './page.js';
import type { Position } from './position.js';
import { flag, integer, isScalar, meansNoNextPage } from './values.js';

export const NO_NEXT_POSITION = 'the reply shows that there is more, but not how to get it';

export type NextPosition =
  | { kind: 'found'; value: unknown; pointer: string; distance: number; isFromLink: boolean }
  | { kind: 'unclear'; cause: string; pointer?: string }
  /** The field for the next position is there, and empty. */
  | { kind: 'end' }
  | { kind: 'absent' };

export interface CursorSearch {
  position: Position;
  /** The cursor that this page was asked for with. */
  sent: unknown;
  /** The pointer at which the previous page had its cursor. */
  source: string | undefined;
}

/** The fields that have a name for the next cursor, or for a link to the next page. */
export function cursorFields(page: Page, fields: readonly PlacedField[], { name }: Position): PlacedField[] {
  const { next = [], link = [], maybeNext = [] } = page.conventions;
  const names = [`next${name}`, name, ...next, ...link, ...maybeNext];
  return fields.filter(
    (field) => names.includes(field.name) && isScalar(field.value) && typeof field.value !== 'boolean',
  );
}

export function findCursor(page: Page, fields: readonly PlacedField[], search: CursorSearch): NextPosition {
  const { position, sent, source } = search;
  const { next = [], link = [], maybeNext = [], cursorParameters = [] } = page.conventions;
  const sure = [[`next${position.name}`], next];
  const ranks = [...sure, [position.name], link, maybeNext];
  const best = (among: PlacedField[], names: (readonly string[])[]): PlacedField[] =>
    names.map((rank) => nearest(among, rank)).find((found) => found.length > 0) ?? [];
  const isSure = (field: PlacedField): boolean => [...sure, link].some((names) => names.includes(field.name));

  const all = cursorFields(page, fields, position);
  const near = all.filter((field) => field.distance < ELSEWHERE);
  const far = all.filter(
    (field) => field.distance === ELSEWHERE && (source === undefined || field.parent === parentOf(source)),
  );
  let found = best(near, ranks);
  // A field such as `cursor` may just repeat the cursor that we sent. Then look for a field that clearly names the next
  // one.
  const isEcho = (field: PlacedField): boolean =>
    !isSure(field) && field.pointer !== source && (meansNoNextPage(field.value) || field.value === sent);
  if (found.length === 0) found = best(far, ranks);
  else if (found.every(isEcho)) {
    const better = best([...near, ...far], [...sure, link]);
    if (better.length > 0 || source !== undefined) found = better;
  }

  const [first, ...others] = found.filter((field) => !meansNoNextPage(field.value));
  if (!first) {
    const isExplicit = found.some((field) => field.pointer === source || (isSure(field) && field.distance < ELSEWHERE));
    return { kind: isExplicit ? 'end' : 'absent' };
  }
  const { name, value, pointer, distance } = first;
  if (others.some((other) => other.value !== value)) {
    return { kind: 'unclear', cause: 'the reply has several cursors', pointer };
  }
  const takesLink = name === position.name || (link.includes(position.name) && /link|url/.test(position.name));
  const isFromLink =
    typeof value === 'string' && !takesLink && link.includes(name) && (first.isLinkObject || looksLikeUrl(value));
  const cursor = isFromLink ? parameter(value, [...position.queryNames, ...cursorParameters]) : value;
  if (meansNoNextPage(cursor)) return { kind: 'unclear', cause: NO_NEXT_POSITION };
  return { kind: 'found', value: cursor, pointer, distance, isFromLink };
}

/** A Relay reply may lack `endCursor`. The `cursor` of its last edge is the same value. */
export function lastEdgeCursor(page: Page, list: string): NextPosition {
  const pointer = `${parentOf(list)}/edges/-/cursor`;
  const value = at(page.value, pointer);
  return meansNoNextPage(value)
    ? { kind: 'absent' }
    : { kind: 'found', value, pointer, distance: 0, isFromLink: false };
}

/**
 * The pointer of a field that looks like a cursor or a sign of more pages, but matches no convention. With such a
 * field, we must not assume that the list has ended.
 */
export function unexplained(page: Page, fields: readonly PlacedField[], position: Position): string | undefined {
  const { cursorWords = [], notForwardWords = [], nextEndings = [], moreWords = [] } = page.conventions;
  const { more = [], link = [], cursorNames = [], notNextWords = [] } = page.conventions;
  const known = cursorFields(page, fields, position);
  const isSuspect = (field: PlacedField): boolean => {
    const { name, pointer, value, distance } = field;
    const has = (words: readonly string[]): boolean => words.some((word) => name.includes(word));
    if (meansNoNextPage(value) || known.some((other) => `${other.pointer}/`.startsWith(`${pointer}/`))) return false;
    const isNear = distance < ELSEWHERE;
    if (more.includes(name)) return isNear && flag(value) === undefined;
    if (value === true) return isNear && has(moreWords) && !has(notForwardWords);
    if (Array.isArray(value) && value.length === 0) return false;
    if (name.startsWith('next') && has(notNextWords)) return false;
    // Outside an object such as `pagination`, a `token` is more often a coin or a credential.
    const isCursorName = cursorNames.includes(name) || (name === 'token' && page.isEnvelope(holderName(field)));
    if (isNear && isCursorName && typeof value === 'string' && integer(value) === undefined) return true;
    const isNext = link.includes(name) || (name.startsWith('next') && nextEndings.some((end) => name.endsWith(end)));
    if (isNear && isNext) return !isObject(value) || Object.values(value).some((part) => !meansNoNextPage(part));
    return has(cursorWords) && !has(notForwardWords) && (isNear || typeof value === 'string' || isObject(value));
  };
  return fields.find(isSuspect)?.pointer;
}
