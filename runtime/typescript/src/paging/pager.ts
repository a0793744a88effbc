/** Decides, from each reply, where its items are and what to ask for next. It never guesses at an end. */
import { describeType, type JsonObject } from '../json.js';
import type { Conventions, Paging } from '../manifest.js';
import { Position } from './position.js';
import { integer, isEnd, Reply } from './reply.js';

/** No server cuts its pages shorter than this unless it is asked to. */
const SMALLEST_DEFAULT_PAGE = 5;
const POINTER_TO_FILL_IN = '/PATH/IN/THE/REPLY';
const FAILED = 'the reply reports an error in place of items';
const NO_WAY_ON = 'the reply shows that there is more, but not how to get it';

/** Why paging can't go on, and the `paging` setting that could help. */
export class Stuck {
  readonly cause: string;
  readonly entry: unknown;

  constructor(cause: string, entry: unknown) {
    this.cause = cause;
    this.entry = entry;
  }
}

export interface Step {
  items: unknown[];
  goesOn: boolean | Stuck;
}

export class Pager {
  /** The arguments for the next page. */
  input: JsonObject;
  #paging: Paging;
  #position: Position;
  readonly #wantsItems: boolean;
  readonly #conventions: Conventions;
  /** The items before the next page, if that is known. */
  #count: number | undefined;
  /** The last page reached the reply's total, and the next is asked for only to make sure. */
  #makingSure = false;
  #foundItems: string | undefined;
  readonly #seenCursors = new Set<string>();
  #lastItems: string | undefined;

  constructor(paging: Paging, input: JsonObject, wantsItems: boolean, conventions: Conventions) {
    const hasCursor = paging.orCursor !== undefined && new Position(paging.orCursor).in(input) !== undefined;
    this.input = input;
    this.#paging = hasCursor ? byCursor(paging) : { ...paging, style: paging.style ?? 'cursor' };
    this.#position = new Position(this.#paging.argument);
    this.#wantsItems = wantsItems;
    this.#conventions = conventions;

    const { style } = this.#paging;
    const first = this.#paging.first ?? (style === 'offset' ? 0 : undefined);
    const given = this.#position.in(input);
    const number = integer(given);
    if (given === undefined) {
      this.#count = 0;
      // Sent outright: without it, some servers give everything, and then page 2 all the same.
      if (style !== 'cursor' && first !== undefined) this.#setPosition(first);
    } else if (style === 'cursor') this.#seenCursors.add(JSON.stringify(given));
    else if (number !== undefined && first !== undefined && (style === 'offset' || number === first)) {
      this.#count = number - first;
    }
  }

  /** Takes in the reply to the current input; undefined stands for several content blocks. */
  read(value: unknown): Step | Stuck {
    if (typeof value !== 'object' || value === null) {
      const found =
        value === undefined ? 'several content blocks' : typeof value === 'string' ? 'plain text' : describeType(value);
      return new Stuck(
        `the reply is ${found}, not a JSON page, so call the tool page by page and turn its paging off`,
        false,
      );
    }
    const reply = new Reply(value, this.#conventions);
    this.#preferCursor(reply);
    const isCursor = this.#paging.style === 'cursor';
    let items = this.#findItems(reply);
    if (items instanceof Stuck) {
      if (this.#wantsItems || !isCursor || this.#isNoPage(reply)) return items;
      [items, this.#count] = [[], undefined];
    }
    if (!isCursor) {
      const previous = this.#lastItems;
      this.#lastItems = JSON.stringify(items);
      if (previous === this.#lastItems) {
        const cause = `the server gave the same page twice, so it seems to ignore \`${this.#paging.argument}\``;
        return this.#makingSure ? { items: [], goesOn: false } : this.#stuck(cause, 'argument', 'NAME');
      }
    }
    if (this.#count !== undefined) this.#count += items.length;
    const more = this.#paging.more === undefined ? reply.saysMore() : !isEnd(reply.at(this.#paging.more));
    if (more === false) return { items, goesOn: false };
    const goesOn = isCursor
      ? this.#nextCursor(reply, more === true)
      : this.#nextNumber(reply, items.length, more === true);
    return { items, goesOn };
  }

  /** Whether a reply without items is an error, or has neither the list of earlier pages nor a paging field. */
  #isNoPage(reply: Reply): boolean {
    const { next } = this.#paging;
    const hasCursor = next === undefined ? reply.cursors(this.#position.name).length > 0 : reply.at(next) !== undefined;
    const isBare = reply.arrays().length === 0 && !hasCursor && reply.saysMore() === undefined;
    return reply.reportsFailure() || (this.#foundItems !== undefined && isBare);
  }

  /** A tool that takes both a number and a cursor goes on by the cursor, if it gives one. */
  #preferCursor(reply: Reply): void {
    if (this.#paging.orCursor === undefined) return;
    const position = new Position(this.#paging.orCursor);
    const cursors = reply.cursors(position.name).map((field) => reply.cursorIn(field, position.name));
    if (!cursors.some((cursor) => typeof cursor === 'string' && cursor !== '' && integer(cursor) === undefined)) return;
    this.input = this.#position.setIn(this.input, undefined);
    [this.#paging, this.#position] = [byCursor(this.#paging), position];
  }

  #findItems(reply: Reply): unknown[] | Stuck {
    const arrays = reply.arrays();
    const found = this.#foundItems;
    const known =
      this.#paging.items ??
      (found !== undefined && (arrays.length === 0 || arrays.includes(found)) ? found : undefined);
    const stuck = (cause: string, pointer = POINTER_TO_FILL_IN): Stuck => this.#stuck(cause, 'items', pointer);
    if (known === undefined && arrays.length > 1) {
      return stuck(`the items could be at any of \`${arrays.join('`, `')}\``, arrays[0]);
    }
    const pointer = known ?? arrays[0];
    const there = pointer === undefined ? undefined : reply.at(pointer);
    if (arrays.length === 0 && there === undefined && reply.reportsFailure()) return stuck(FAILED);
    const mayBeLeftOut = this.#paging.items !== undefined || reply.isEmptyPage(this.#position.name);
    if (!Array.isArray(there) && !(there == null && !Array.isArray(reply.value) && mayBeLeftOut)) {
      return stuck(
        pointer === undefined ? 'the reply has no array of items' : `the reply has no array at \`${pointer}\``,
      );
    }
    const items = Array.isArray(there) ? there : [];
    if (items.length === 0 && reply.reportsFailure()) return stuck(FAILED);
    this.#foundItems = pointer ?? found;
    return items;
  }

  #nextCursor(reply: Reply, saysMore: boolean): boolean | Stuck {
    const cursor = this.#paging.next === undefined ? this.#findCursor(reply) : reply.at(this.#paging.next);
    if (cursor instanceof Stuck) return cursor;
    if (isEnd(cursor)) return saysMore && this.#stuck(NO_WAY_ON, 'next', reply.unknownCursor());
    const key = JSON.stringify(cursor);
    if (this.#seenCursors.has(key))
      return this.#stuck('the server repeated a cursor, so the pages would never end', 'next');
    this.#seenCursors.add(key);
    this.#setPosition(cursor);
    return true;
  }

  /** The next cursor, null at the end, or a `Stuck`. */
  #findCursor(reply: Reply): unknown {
    const { name } = this.#position;
    const fields = reply.cursors(name);
    const [first, ...others] = fields.filter((field) => !isEnd(field.value));
    if (first && others.some((other) => other.value !== first.value)) {
      return this.#stuck('the reply has several cursors', 'next', first.pointer);
    }
    if (first) return reply.cursorIn(first, name) ?? this.#stuck(NO_WAY_ON, 'next');
    if (fields.length > 0) return null;
    const unknown = reply.unknownCursor();
    if (unknown !== undefined) return this.#stuck(`the reply's \`${unknown}\` may be a cursor`, 'next', unknown);
    if ((this.#remaining(reply) ?? 0) > 0) return this.#stuck(NO_WAY_ON, 'next');
    if (!Array.isArray(reply.value) || reply.value.length === 0) return null;
    const cause = 'the reply is a bare array, which has no cursor and does not show whether there is more';
    return this.#stuck(cause, 'next', '/-/FIELD');
  }

  #nextNumber(reply: Reply, length: number, saysMore: boolean): boolean | Stuck {
    const paging = this.#paging;
    const isPage = paging.style === 'page';
    const link = paging.next === undefined ? reply.link() : (reply.at(paging.next) ?? null);
    if (link !== undefined && isEnd(link) && !saysMore) return false;
    const sent = integer(this.#position.in(this.input));
    const [pageNumber, pageCount] = [reply.number('page'), reply.number('pageCount')];
    if (sent === undefined) paging.first = pageNumber;
    const current = sent ?? paging.first;
    if (!saysMore && link === undefined) {
      const isCounted = isPage && pageCount !== undefined && current !== undefined && paging.first !== undefined;
      const isAtTheEnd = isCounted ? current - (paging.first ?? 0) >= pageCount - 1 : this.#isAtTheEnd(reply, length);
      if (isAtTheEnd !== false) return isAtTheEnd instanceof Stuck && isAtTheEnd;
    }
    const told = integer(link);
    const isToldInOurUnit = isPage || paging.next !== undefined || pageNumber === undefined;
    if (told !== undefined && isToldInOurUnit && (current === undefined || told > current)) this.#setPosition(told);
    else if (current !== undefined) this.#setPosition(current + (isPage ? 1 : length));
    else return this.#stuck('nothing says whether the first page is number 0 or 1', 'first', 1);
    return true;
  }

  /** Judges by the number of items alone. A short page is no sign, since a server may filter after it cuts. */
  #isAtTheEnd(reply: Reply, length: number): boolean | Stuck {
    const remaining = this.#remaining(reply);
    if (length === 0) {
      return (
        (remaining ?? 0) <= 0 ||
        this.#stuck("the page is empty, but the reply's total shows that there is more", 'more')
      );
    }
    // Some servers' `total` counts just this page, so a page that may be full proves nothing.
    const others = Object.entries(this.input).filter(([name]) => name !== this.#position.keys[0]);
    const mayBeFull = length >= SMALLEST_DEFAULT_PAGE || others.some(([, value]) => integer(value) === length);
    this.#makingSure = remaining === 0 && reply.number('total') === length && mayBeFull;
    return remaining === 0 && !this.#makingSure;
  }

  #remaining(reply: Reply): number | undefined {
    const total = reply.number('total');
    return total === undefined || this.#count === undefined ? undefined : total - this.#count;
  }

  #setPosition(position: unknown): void {
    const asText = this.#paging.asText && typeof position === 'number';
    this.input = this.#position.setIn(this.input, asText ? String(position) : position);
  }

  /** The tool's current setting, with the one field that would settle the matter. */
  #stuck(cause: string, field: string, value: unknown = POINTER_TO_FILL_IN): Stuck {
    return new Stuck(cause, { ...this.#paging, [field]: value });
  }
}

function byCursor({ argument, orCursor = argument, items, more }: Paging): Paging {
  return { argument: orCursor, style: 'cursor', items, more };
}
