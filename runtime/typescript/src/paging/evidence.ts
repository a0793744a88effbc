/** Gathers what a reply says about the list, from everywhere outside the items. It decides nothing. */
import { isObject } from '../json.js';
import type { Paging } from '../manifest.js';
import { type CursorSearch, findCursor, lastEdgeCursor, type NextPosition, unexplained } from './cursor.js';
import { address, parameter } from './link.js';
import { at, ELSEWHERE, holderName, nearest, type Page, type PlacedField, parentOf } from './page.js';
import { flag, integer, isScalar, meansNoNextPage, normalName } from './values.js';

export interface Claim<T> {
  value: T;
  /**
   * True if the field is beside the list or in an object such as `meta`, and not in one that may describe something
   * else.
   */
  isNear: boolean;
}

export interface Evidence {
  next: NextPosition;
  /** Whether there is more, by a flag or a link. */
  more: Claim<boolean> | undefined;
  total: Claim<bigint> | undefined;
  pageCount: (Claim<bigint> & { name: string }) | undefined;
  /** The reply's own page number or offset, whichever the tool takes. */
  here: Claim<bigint> | undefined;
  /** The number in the reply's link to itself. */
  selfNumber: bigint | undefined;
  hasSelfLink: boolean;
  /** The number in the link to the last page. */
  lastNumber: bigint | undefined;
  /** How many items the server says that a page can hold. */
  size: bigint | undefined;
  /** Whether the reply reports a failure. A `partial` one, such as a list of `errors`, can come with a usable page. */
  failure: 'whole' | 'partial' | undefined;
  unexplained: string | undefined;
  isBareArray: boolean;
  /** SCIM counts items from 1. */
  isScim: boolean;
  /** The reply has other text around the page, which may say more than the page does. */
  amidProse?: boolean;
}

export function gatherEvidence(page: Page, list: string | undefined, paging: Paging, search: CursorSearch): Evidence {
  const { conventions } = page;
  const fields = page.around(list);
  const isCursor = paging.style === 'cursor';
  const ownNames = (paging.style === 'page' ? conventions.page : conventions.offset) ?? [];
  const queryNames = [...search.position.queryNames, ...ownNames];

  const links = nextPageFields(page, fields, search);
  let next: NextPosition;
  if (paging.next !== undefined) next = statedNext(page, fields, paging.next);
  else next = isCursor ? findCursor(page, fields, search) : nextNumber(page, fields, links, paging, queryNames);

  const more =
    paging.more === undefined
      ? saysMore(page, fields, paging.next === undefined ? links : [], next, isCursor)
      : { value: !meansNoNextPage(at(page.value, paging.more)), isNear: true };
  if (isCursor && next.kind === 'absent' && more?.value && list !== undefined) next = lastEdgeCursor(page, list);

  const self = nearest(fields, ['self']).find((field) => field.distance < ELSEWHERE)?.value;
  const last = fields.find((field) => !isCursor && field.name === 'last' && field.distance < ELSEWHERE)?.value;
  const lastLink = address(last) ?? last;
  const size = largest(fields, conventions.size);
  const has = (name: string): boolean => fields.some((field) => field.name === name && field.distance === 0);
  return {
    next,
    more,
    total: total(page, fields),
    pageCount: largest(fields, conventions.pageCount),
    here: isCursor ? undefined : ownPosition(page, fields, paging.style === 'page', ownNames),
    selfNumber: typeof self === 'string' ? integer(parameter(self, queryNames)) : undefined,
    hasSelfLink: typeof self === 'string',
    lastNumber: typeof lastLink === 'string' ? integer(parameter(lastLink, queryNames)) : undefined,
    size: size?.isNear && size.value > 0n ? size.value : undefined,
    failure: failure(page, list),
    unexplained: isCursor ? unexplained(page, fields, search.position) : undefined,
    isBareArray: Array.isArray(page.value) && page.value.length > 0,
    isScim: has('startindex') && has('totalresults'),
  };
}

function statedNext(page: Page, fields: PlacedField[], pointer: string): NextPosition {
  const value = at(page.value, pointer);
  const distance = fields.find((field) => field.pointer === pointer)?.distance ?? ELSEWHERE;
  return meansNoNextPage(value) ? { kind: 'end' } : { kind: 'found', value, pointer, distance, isFromLink: false };
}

/** The nearest fields that name the next page, such as `next`, `next_offset` or `next: { offset }`. */
function nextPageFields(page: Page, fields: PlacedField[], { position }: CursorSearch): PlacedField[] {
  const { link = [] } = page.conventions;
  const own = `next${position.name}`;
  const renamed = fields.map((field) =>
    field.name === position.name && link.includes(holderName(field)) ? { ...field, name: own } : field,
  );
  const scalars = renamed.filter((field) => isScalar(field.value));
  return nearest(scalars, [own, ...link]);
}

function nextNumber(
  page: Page,
  fields: PlacedField[],
  links: PlacedField[],
  paging: Paging,
  queryNames: string[],
): NextPosition {
  const near = links.filter((field) => field.distance < ELSEWHERE);
  const open = near.filter((field) => !meansNoNextPage(field.value));
  if (open.length === 0) return { kind: near.length > 0 ? 'end' : 'absent' };
  // `next_page: 2` is no offset, and `next_offset: 20` is no page number.
  const isInOurUnit = (name: string): boolean => {
    if (name === `next${queryNames[0]}`) return true;
    if (/offset|start|skip/.test(name)) return paging.style === 'offset';
    return paging.style === 'page' || !(name.includes('page') || largest(fields, page.conventions.page));
  };
  for (const { name, value, pointer, distance } of open) {
    const inQuery = typeof value === 'string' ? integer(parameter(value, queryNames)) : undefined;
    const number = inQuery ?? (isInOurUnit(name) ? integer(value) : undefined);
    if (number !== undefined)
      return { kind: 'found', value: number, pointer, distance, isFromLink: inQuery !== undefined };
  }
  return { kind: 'absent' };
}

function saysMore(
  page: Page,
  fields: PlacedField[],
  links: PlacedField[],
  next: NextPosition,
  isCursor: boolean,
): Evidence['more'] {
  const { more = [], last = [] } = page.conventions;
  // `last_page: 1` is a page number, so only a boolean says that this is the last.
  const isFlag = ({ name, value }: PlacedField): boolean =>
    more.includes(name) ? flag(value) !== undefined : typeof value === 'boolean';
  const flags = nearest(fields.filter(isFlag), [...more, ...last]);
  const isMore = ({ name, value }: PlacedField): boolean => flag(value) === more.includes(name);
  // A flag can contradict the cursor only if it is in the same object as the cursor, or at least as near to the list.
  const cursor = isCursor && next.kind === 'found' ? next : undefined;
  const isWithList = ({ distance, parent }: PlacedField): boolean =>
    cursor === undefined
      ? distance < ELSEWHERE
      : parent === parentOf(cursor.pointer) || (distance < ELSEWHERE && distance <= cursor.distance);
  const near = flags.filter(isWithList);
  if (near.length > 0) return { value: near.some(isMore), isNear: true };

  // If the cursor is empty, ignore a number such as `next_page: 3`, which may just be this page plus one. A link still
  // counts.
  const isOpen = ({ value }: PlacedField): boolean =>
    !meansNoNextPage(value) && !(isCursor && next.kind === 'end' && integer(value) !== undefined);
  const isLinkNear = links.some((field) => field.distance < ELSEWHERE);
  if (isLinkNear && links.some(isOpen)) return { value: true, isNear: cursor === undefined };
  if (flags.length > 0) return { value: flags.some(isMore), isNear: false };
  return links.length > 0 ? { value: links.some(isOpen), isNear: false } : undefined;
}

function total(page: Page, fields: PlacedField[]): Evidence['total'] {
  const { total: names, estimateWords = [] } = page.conventions;
  const marks = fields.filter(({ name, value }) => value === true && estimateWords.some((word) => name.includes(word)));
  const exact = fields.filter((field) => !marks.some((mark) => mark.parent === field.parent));
  return largest(exact, names);
}

function ownPosition(page: Page, fields: PlacedField[], isPage: boolean, names: readonly string[]): Evidence['here'] {
  const { link = [], pageCount = [] } = page.conventions;
  const own = fields.filter((field) => !link.includes(holderName(field)));
  // Spring writes `number` beside `totalPages`.
  const counts = fields.filter((field) => isPage && pageCount.includes(field.name));
  const besideCount = own.filter((field) => counts.some((count) => count.parent === field.parent));
  return largest(own, names) ?? largest(besideCount, ['number']);
}

/** Looks for a reported failure, but only at the top level and in the objects that contain the list. */
export function failure(page: Page, list: string | undefined): Evidence['failure'] {
  const { failure: errors = [], outcome = [], success = [], failedOutcomes = [] } = page.conventions;
  let found: Evidence['failure'];
  for (const { name, parent, value } of page.fields) {
    if (parent !== '' && !list?.startsWith(`${parent}/`)) continue;
    if (success.includes(name) && flag(value) === false) return 'whole';
    if (errors.includes(name) && !saysNoError(page, value)) {
      if (!name.endsWith('s')) return 'whole';
      found = 'partial';
    }
    if (!outcome.includes(name)) continue;
    const [word, code] = [typeof value === 'string' ? normalName(value) : '', integer(value) ?? 0n];
    // Only `partial`, since `status: "failed"` may describe a job whose log is being listed, and not this reply.
    if (word === 'error' || failedOutcomes.includes(word) || (code >= 400n && code < 600n)) found = 'partial';
  }
  return found;
}

/** Some APIs always send `error`, and fill it with `"0"` or `{ code: "ok" }` when there is none. */
function saysNoError(page: Page, error: unknown): boolean {
  if (Array.isArray(error)) return error.length === 0;
  if (!isObject(error)) return meansNoNextPage(error) || flag(error) === false;
  const { outcome = [], success = [] } = page.conventions;
  const parts = Object.values(error);
  // A code of 0 means success only if there is no message: many clients report a failed connection as 0 with a message.
  const isGood = (code: unknown): boolean =>
    (typeof code === 'string' && success.includes(normalName(code))) || (code === 0 && parts.every(meansNoNextPage));
  return (
    parts.length === 0 || Object.entries(error).some(([key, code]) => outcome.includes(normalName(key)) && isGood(code))
  );
}

function largest(fields: PlacedField[], names?: readonly string[]): (Claim<bigint> & { name: string }) | undefined {
  const numbers = fields.filter((field) => names?.includes(field.name) && (integer(field.value) ?? -1n) >= 0n);
  let found: ReturnType<typeof largest>;
  for (const { name, value, distance } of nearest(numbers, names)) {
    const number = integer(value) ?? 0n;
    if (!found || number > found.value) found = { name, value: number, isNear: distance < ELSEWHERE };
  }
  return found;
}
