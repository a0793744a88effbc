/**
 * The state of one loop over pages. For each reply it finds the items, gathers the evidence, and acts on the decision.
 */
import { type CallTarget, type ErrorDetails, McpError } from '../error.js';
import { describeType, type JsonObject } from '../json.js';
import type { Conventions, Paging } from '../manifest.js';
import { cursorFields, findCursor } from './cursor.js';
import { decide, type PagingProgress } from './decide.js';
import { type Evidence, failure, gatherEvidence } from './evidence.js';
import { Forecast } from './forecast.js';
import { PageHistory } from './history.js';
import { candidateLists, isLeftOut } from './list.js';
import { at, Page } from './page.js';
import { Position } from './position.js';
import { integer, isScalar, normalName } from './values.js';

/** We assume that no server's default page size is smaller than this. */
const SMALLEST_DEFAULT_PAGE = 5n;
/** An error names no more arrays than this. */
const MAX_NAMED_ARRAYS = 10;
const RESTARTED = 'the server started again at an earlier page';
const POINTER_TO_FILL_IN = '/PATH/IN/THE/REPLY';

/** Why paging can't go on, and the `paging` setting that could help. */
export class PagingProblem {
  readonly cause: string;
  readonly entry: unknown;

  constructor(cause: string, entry: unknown) {
    this.cause = cause;
    this.entry = entry;
  }
}

export function pagingError(target: CallTarget, { cause, entry }: PagingProblem, details?: ErrorDetails): McpError {
  const settings = JSON.stringify({ [target.server]: { tools: { [target.tool]: { paging: entry } } } });
  const text = `${cause}. State the tool's paging in toolbind.json, and regenerate: "settings": ${settings}`;
  return new McpError('paging', target, text, details);
}

export interface PageOutcome {
  /** The pointer to the page's items, if it has any that were asked for. */
  items: string | undefined;
  /** How many of them an earlier page has given. */
  skip: number;
  goesOn: boolean | PagingProblem;
}

/** What is kept of the page before. */
interface PreviousPage {
  length: bigint;
  total: bigint | undefined;
  size: bigint | undefined;
  /** Its reply gave the next position; we did not compute it. */
  wasLinked: boolean;
  isConfirming: boolean;
}

export class Pager {
  /** The arguments for the next page. */
  input: JsonObject;
  #paging: Paging;
  #position: Position;
  readonly #wantsItems: boolean;
  readonly #conventions: Conventions;
  readonly #warn: (doubt: string) => void;
  readonly #warned = new Set<string>();
  readonly #history = new PageHistory();
  readonly #forecast = new Forecast();
  /** The items before the next page, if that is known. */
  #count: bigint | undefined;
  #list: string | undefined;
  #cursorSource: string | undefined;
  #previous: PreviousPage | undefined;
  #firstTotal: bigint | undefined;
  /**
   * The position that replies report, minus the one that we sent. Undefined if they report the next page's position
   * instead.
   */
  #shift: bigint | undefined = 0n;
  #longest = 0n;
  #emptyPages = 0;
  #serverFilters = false;

  constructor(
    paging: Paging,
    input: JsonObject,
    wantsItems: boolean,
    conventions: Conventions,
    warn: (doubt: string) => void,
  ) {
    const hasCursor = paging.orCursor !== undefined && new Position(paging.orCursor).in(input) !== undefined;
    this.input = input;
    this.#paging = hasCursor ? byCursor(paging) : { ...paging, style: paging.style ?? 'cursor' };
    this.#position = new Position(this.#paging.argument);
    this.#wantsItems = wantsItems;
    this.#conventions = conventions;
    this.#warn = warn;

    const [first, given] = [this.#first(), this.#position.in(input)];
    const isCursor = this.#paging.style === 'cursor';
    if (given === undefined) {
      this.#count = 0n;
      // Send the first position explicitly. Without one, some servers return the whole list, and page 2 would repeat
      // items.
      if (!isCursor && first !== undefined && !paging.omitFirst) this.#setPosition(first);
    } else if (isCursor) this.#history.isNewCursor(given);
    // Work out how many items precede the caller's position. With `omitFirst` we can't, since offsets may start at 0 or
    // 1.
    else if (first !== undefined && !paging.omitFirst) {
      const number = integer(given);
      if (number === first || (number !== undefined && paging.style === 'offset')) this.#count = number - first;
    }
  }

  /** A schema that declares a list of content blocks points to that list as the items. Look for them in the data. */
  forgetListOfBlocks(data: unknown): void {
    const { items, ...rest } = this.#paging;
    if ((items === '' || items === '/content') && !Array.isArray(at(data, items))) this.#paging = rest;
  }

  /**
   * Whether a page after the first has no items, and no flag, link or number that shows the end. An overloaded server
   * may answer so.
   */
  lacksItems(value: unknown): boolean {
    if (typeof value !== 'object' || value === null) return true;
    const items = this.#list === undefined ? undefined : at(value, this.#list);
    if (Array.isArray(items) && items.length > 0) return false;
    const search = { position: this.#position, sent: undefined, source: undefined };
    const evidence = gatherEvidence(new Page(value, this.#conventions), this.#list, this.#paging, search);
    const { more, next, pageCount } = evidence;
    const total = evidence.total?.isNear ? evidence.total.value : undefined;
    const count = this.#count ?? 0n;
    const isEnd =
      (more?.isNear && !more.value) ||
      next.kind === 'end' ||
      (pageCount?.isNear && pageCount.value > 0n && count > (pageCount.value - 1n) * this.#longest) ||
      (total !== undefined && count >= total);
    // A total of 0 explains nothing, since earlier pages had items.
    return !isEnd || evidence.failure !== undefined || total === 0n;
  }

  /** Reads the page that the current input gave. `amidProse` says that the reply had other text around it. */
  read(value: unknown, amidProse: boolean): PageOutcome | PagingProblem {
    if (typeof value !== 'object' || value === null) {
      const found = describeType(value);
      return new PagingProblem(
        `the reply is ${found}, not a JSON page, so call the tool page by page and turn its paging off`,
        false,
      );
    }
    const page = new Page(value, this.#conventions);
    let pointer = this.#findItems(page);
    this.#preferCursor(page);
    const isCursor = this.#paging.style === 'cursor';
    if (pointer instanceof PagingProblem) {
      if (this.#wantsItems || !isCursor || this.#isNoPage(page)) return pointer;
      [pointer, this.#count] = [undefined, undefined];
    }
    const items = pointer === undefined ? [] : (at(value, pointer) as unknown[]);
    const search = { position: this.#position, sent: this.#position.in(this.input), source: this.#cursorSource };
    const evidence = { ...gatherEvidence(page, this.#list, this.#paging, search), amidProse };

    const skip = isCursor ? this.#checkCursorPage(items) : this.#checkNumberedPage(evidence, items);
    if (skip instanceof PagingProblem)
      return this.#previous?.isConfirming ? { items: undefined, skip: 0, goesOn: false } : skip;
    return { items: pointer, skip, goesOn: this.#advance(evidence, BigInt(items.length)) };
  }

  /** The likely arguments of up to `most` pages after the next one. */
  guesses(most: number): JsonObject[] {
    return this.#forecast.positions(most).map((position) => this.#inputAt(position));
  }

  /** The pointer to the items; undefined for a page that leaves out its empty list. */
  #findItems(page: Page): string | undefined | PagingProblem {
    const problem = (cause: string, pointer?: string): PagingProblem => this.#problem(cause, 'items', pointer);
    const arrays = this.#paging.items === undefined ? candidateLists(page) : [];
    // Once a list has given items, no other array takes its place.
    const isSettled =
      this.#list !== undefined && (this.#longest > 0n || arrays.length === 0 || arrays.includes(this.#list));
    const known = this.#paging.items ?? (isSettled ? this.#list : undefined);
    if (known === undefined && arrays.length > 1) {
      return problem(`the items could be at any of \`${arrays.slice(0, MAX_NAMED_ARRAYS).join('`, `')}\``, arrays[0]);
    }
    const pointer = known ?? arrays[0];
    const there = pointer === undefined ? undefined : at(page.value, pointer);
    const hasItems = (list: unknown): boolean => Array.isArray(list) && list.length > 0;
    if (!hasItems(there) && failure(page, pointer)) return problem('the reply reports an error in place of items');
    this.#list = pointer;
    if (Array.isArray(there)) return pointer;

    const hasOtherItems = arrays.some((other) => hasItems(at(page.value, other)));
    const mayBeLeftOut =
      this.#paging.items !== undefined || (!hasOtherItems && isLeftOut(page, pointer, this.#hasPagingFields(page)));
    if (there == null && !Array.isArray(page.value) && mayBeLeftOut) return undefined;
    return problem(
      pointer === undefined ? 'the reply has no array of items' : `the reply has no array at \`${pointer}\``,
    );
  }

  #hasPagingFields(page: Page): boolean {
    const { more = [], last = [] } = this.#conventions;
    const fields = page.around(this.#list);
    const hasFlag = fields.some(({ name, value }) => [...more, ...last].includes(name) && typeof value === 'boolean');
    const hasStated = this.#paging.next !== undefined && at(page.value, this.#paging.next) !== undefined;
    return hasFlag || hasStated || cursorFields(page, fields, this.#position).length > 0;
  }

  /**
   * For a reply whose items were not found: whether it is no page at all. That is so if it reports an error, or if it
   * has neither the list that earlier pages had nor any paging field.
   */
  #isNoPage(page: Page): boolean {
    const isBare = candidateLists(page).length === 0 && !this.#hasPagingFields(page);
    return failure(page, this.#list) !== undefined || (this.#list !== undefined && isBare);
  }

  /** If a tool takes both a number and a cursor, it goes by number until a reply has a cursor. */
  #preferCursor(page: Page): void {
    if (this.#paging.orCursor === undefined) return;
    const position = new Position(this.#paging.orCursor);
    const next = findCursor(page, page.around(this.#list), { position, sent: undefined, source: undefined });
    if (next.kind !== 'found' || typeof next.value !== 'string') return;
    if (!next.isFromLink && integer(next.value) !== undefined) return;
    this.input = this.#position.setIn(this.input, undefined);
    [this.#paging, this.#position] = [byCursor(this.#paging), position];
  }

  #checkCursorPage(items: unknown[]): number | PagingProblem {
    return this.#history.restarts(items) ? this.#problem(RESTARTED, 'next') : 0;
  }

  /** Checks that this is the page that was asked for, and gives how many of its items have come before. */
  #checkNumberedPage(evidence: Evidence, items: unknown[]): number | PagingProblem {
    const { argument, style, omitFirst } = this.#paging;
    const length = BigInt(items.length);
    const misplaced = this.#checkPosition(evidence, length);
    const repeats = this.#history.repeats(items);
    const previous = this.#previous;
    if (!previous) return misplaced ?? 0;

    // If the server filtered the previous page, advancing by its number of items gives an offset that is still inside
    // that page. The same items may then come again without the server being at fault.
    const wasCounted = style === 'offset' && !previous.wasLinked;
    const size = previous.size ?? this.#askedSize();
    const room = [size ?? 0n, this.#longest].reduce((most, other) => (other > most ? other : most), length);
    // If the reply reports the offset that we sent, the server does use it, so its pages may be wider than any seen so
    // far.
    const isInPlace = (evidence.here?.isNear ? evidence.here.value : evidence.selfNumber) === this.#current();
    const reach = isInPlace && room < SMALLEST_DEFAULT_PAGE ? SMALLEST_DEFAULT_PAGE : room;
    const isStillInside =
      wasCounted && !previous.isConfirming && BigInt(this.#history.sameInARow + 1) * previous.length <= reach;
    if (repeats === 'earlier') return this.#problem(RESTARTED, 'more');
    if (repeats === 'latest' && !isStillInside) {
      const cause = `the server gave the same page twice, so it seems to ignore \`${argument}\``;
      return this.#problem(cause, 'argument', 'NAME');
    }
    if (misplaced) return misplaced;

    // If the schema forbids offset 0, offsets may start at 1. Then our second page starts with the last item of the
    // first.
    const mayCountFromOne = omitFirst && this.#current() === previous.length;
    const overlap = wasCounted ? this.#history.overlap(items) : undefined;
    if (!overlap || (!(overlap.haveIds || mayCountFromOne) && previous.length === size)) return 0;
    // This page has new items, so the error below must be reported, not taken as confirming the end.
    previous.isConfirming = false;
    const isExplained = this.#serverFilters || mayCountFromOne || previous.length < room || overlap.length > 1;
    if (!overlap.haveIds && !isExplained) {
      return this.#problem(
        'the page starts with what ended the last one, which may or may not be the same item',
        'next',
      );
    }
    this.#serverFilters = true;
    if (!this.#wantsItems) this.#warnOnce('its pages overlap, so some items come twice; `items` gives each once');
    else if (!overlap.haveIds) {
      this.#warnOnce('its pages overlap, so items that are equal to the ones just before them were dropped');
    }
    return overlap.length;
  }

  #checkPosition({ here, selfNumber, isScim, size }: Evidence, length: bigint): PagingProblem | undefined {
    const isOffset = this.#paging.style === 'offset';
    const sent = this.#current();
    if (sent === undefined) {
      const first = here?.value ?? selfNumber;
      if (first !== undefined) this.#paging.first = Number(first);
      return undefined;
    }
    if (!here?.isNear || length === 0n) return undefined;
    const shift = here.value - sent;
    if (this.#previous === undefined) {
      // SCIM counts from 1, but other APIs with the same fields count from 0. So we can't tell how many items the
      // caller skipped.
      if (isOffset && isScim && sent > 0n && this.#paging.first === undefined) this.#count = undefined;
      // We sent 0 and the reply is at 1, so this server counts from 1, as SCIM does.
      if (isOffset && sent === 0n && here.value === 1n && (isScim || (this.#paging.omitFirst && length > 1n))) {
        this.#paging = { ...this.#paging, first: 1, omitFirst: undefined };
        this.#setPosition(1n);
        return undefined;
      }
      // Some replies' `offset` is the next one, and some number their pages from 1 although the argument counts from 0.
      if (isOffset && (shift === length || shift === (size ?? this.#askedSize()))) this.#shift = undefined;
      else if (shift === 1n || shift === -1n) this.#shift = shift;
    }
    if (this.#shift === undefined || shift === this.#shift) return undefined;
    const cause = `the reply is at ${here.value}, although \`${this.#paging.argument}\` asked for ${sent}`;
    return this.#shift === 0n ? this.#problem(cause, 'argument', 'NAME') : this.#problem(cause, 'first', 1);
  }

  /** Decides, and sets the input for the next page. */
  #advance(evidence: Evidence, length: bigint): boolean | PagingProblem {
    const { next, more, size } = evidence;
    const isCursor = this.#paging.style === 'cursor';
    const total = evidence.total?.isNear ? evidence.total.value : undefined;
    if (!isCursor) this.#noticeShrinking(total, length);
    // Items added to pages that we have passed raise the total, but we have missed nothing. So compare with the first
    // total.
    this.#firstTotal ??= total;
    if (isCursor && total !== undefined && this.#firstTotal !== undefined && this.#firstTotal < total) {
      evidence.total = { value: this.#firstTotal, isNear: true };
    }

    const progress = this.#progress(length);
    const decision = decide(evidence, progress);
    if (decision.kind === 'end') return false;
    if (decision.kind === 'fail') return this.#problem(decision.cause, decision.setting, decision.value);
    const { position, isConfirming } = decision;
    if (isCursor) {
      if (typeof position === 'number' && Math.abs(position) > Number.MAX_SAFE_INTEGER) {
        return this.#problem('the cursor is a number too large to send back exactly', 'next');
      }
      if (!this.#history.isNewCursor(position)) {
        const isConfirmedEnd = length === 0n && more?.value === false;
        return !isConfirmedEnd && this.#problem('the server repeated a cursor, so the pages would never end', 'next');
      }
      if (next.kind === 'found') this.#cursorSource = next.pointer;
    }
    const wasLinked = next.kind === 'found' && integer(next.value) === position;
    this.#previous = { length, total, size, wasLinked, isConfirming };
    this.#forecast.note(evidence, progress, isCursor || isConfirming ? undefined : integer(position));
    this.#setPosition(position);
    return true;
  }

  #progress(length: bigint): PagingProgress {
    const { style, more } = this.#paging;
    const [current, first] = [this.#current(), this.#first()];
    if (style === 'offset' && this.#count !== undefined) this.#count = (current ?? 0n) - (first ?? 0n);
    if (this.#count !== undefined) this.#count += length;
    if (length > this.#longest) this.#longest = length;
    this.#emptyPages = length === 0n ? this.#emptyPages + 1 : 0;
    const others = Object.entries(this.input).filter(([name]) => name !== this.#position.keys[0]);
    const isAskedFor = this.#askedSize() === length || others.some(([, value]) => integer(value) === length);
    return {
      style,
      isMoreStated: more !== undefined,
      length,
      count: this.#count,
      current,
      first,
      longest: this.#longest,
      mayBeFull: length >= SMALLEST_DEFAULT_PAGE || isAskedFor,
      emptyPages: this.#emptyPages,
      serverFilters: this.#serverFilters,
      wasLinked: this.#previous?.wasLinked ?? false,
    };
  }

  #noticeShrinking(total: bigint | undefined, length: bigint): void {
    const before = this.#previous;
    if (total === undefined || before?.total === undefined || total >= before.total) return;
    // Some totals count only their own page, and some are 0 past the end.
    if (before.total === before.length || (total === 0n && length === 0n)) return;
    this.#warnOnce(
      'the list shrank while it was being paged, so items may have been skipped. Collect all the items first, and then change them',
    );
  }

  #warnOnce(doubt: string): void {
    if (this.#warned.has(doubt)) return;
    this.#warned.add(doubt);
    this.#warn(doubt);
  }

  /** The page size in the caller's arguments, beside the position. */
  #askedSize(): bigint | undefined {
    const isSize = ([name, value]: [string, unknown]): boolean =>
      isScalar(value) && this.#conventions.size?.includes(normalName(name)) === true;
    return integer(Object.entries(this.#position.holderIn(this.input)).find(isSize)?.[1]);
  }

  #first(): bigint | undefined {
    return integer(this.#paging.first) ?? (this.#paging.style === 'offset' ? 0n : undefined);
  }

  #current(): bigint | undefined {
    return integer(this.#position.in(this.input)) ?? this.#first();
  }

  #setPosition(position: unknown): void {
    this.input = this.#inputAt(position);
  }

  #inputAt(position: unknown): JsonObject {
    let value = position;
    if (this.#paging.asText && (typeof value === 'number' || typeof value === 'bigint')) value = String(value);
    else if (typeof value === 'bigint' && Number.isSafeInteger(Number(value))) value = Number(value);
    return this.#position.setIn(this.input, value);
  }

  /** Describes a problem, and suggests the tool's current `paging` setting plus the one field that would solve it. */
  #problem(cause: string, field: string, value: unknown = POINTER_TO_FILL_IN): PagingProblem {
    // The keys come in the order in which the Rust runtime writes them.
    const { argument, style, ...rest } = this.#paging;
    const known = rest.first === undefined ? {} : { first: rest.first };
    return new PagingProblem(cause, { argument, style, ...known, ...rest, [field]: value });
  }
}

function byCursor({ argument, orCursor = argument, items, more }: Paging): Paging {
  return { argument: orCursor, style: 'cursor', items, more };
}
