/** Finds the page in each reply: its plain value if that is JSON, and otherwise its data. */
import { hasBigInteger } from '../big-integers.js';
import { type Data, NoData } from '../data.js';
import { type CallTarget, McpError } from '../error.js';
import { isObject, parseContainer, stringifyJson } from '../json.js';
import type { Conventions } from '../manifest.js';
import { errorText, findWrapper, quote } from '../result-text.js';
import type { Format, RawResult } from '../types.js';
import { hasId } from './history.js';
import { candidateLists } from './list.js';
import { ELSEWHERE, Page } from './page.js';
import { PagingProblem, pagingError } from './pager.js';

const NOT_A_PAGE =
  "if the reply is CSV or YAML, set the tool's `format` in toolbind.json; " +
  'if it is prose, call the tool page by page and set its `paging` to false';
const MAY_BE_RECORDS =
  'if the tool gives a block or a line for each item, set its `format` to `blocks` or `jsonl` in toolbind.json';

/** Each `exact` is the value beside it with its integers past 2^53 as BigInts, so that a cursor is never rounded. */
export interface PagedReply {
  raw: RawResult;
  /** Whether the caller wants BigInts too. */
  bigInts: boolean;
  /** What a plain call gives. */
  value: unknown;
  exact: unknown;
  readData(format: Format | undefined): (Data & { exact: unknown }) | NoData;
}

export interface FoundPage {
  value: unknown;
  exact: unknown;
  amidProse: boolean;
  /** False if it is the plain value. */
  isData: boolean;
}

/** Remembers how earlier replies were read, since a short last page may look like another format. */
export class PageReader {
  /** The data came out of a list of content blocks. */
  hasOpenedBlocks = false;
  readonly #target: CallTarget;
  readonly #conventions: Conventions;
  /** The stated format, or that of an earlier page which had a block or a line for each item. */
  #format: Format | undefined;
  /**
   * Whether JSON that only wraps text is opened. The first reply decides: if its text holds no list, the JSON itself is
   * the page, such as a list whose items are content blocks.
   */
  #opensWrappers: boolean | undefined;

  constructor(target: CallTarget, format: Format | undefined, conventions: Conventions) {
    this.#target = target;
    this.#format = format;
    this.#conventions = conventions;
  }

  /** For a reply that may be discarded, and so must not change how later ones are read. */
  copy(): PageReader {
    const copy = new PageReader(this.#target, this.#format, this.#conventions);
    copy.#opensWrappers = this.#opensWrappers;
    return copy;
  }

  read(reply: PagedReply): FoundPage {
    const [{ raw }, target, format] = [reply, this.#target, this.#format];
    // The result's own content blocks must not be taken for items.
    const plain = reply.value === raw.content ? undefined : plainPage(reply);
    const wrapper = findWrapper(plain?.value, raw);
    // Some servers write a page that has no records as `[]`.
    const isEmptyList = Array.isArray(plain?.value) && plain.value.length === 0;
    if (plain && !wrapper && (format === undefined || isEmptyList)) {
      this.#opensWrappers ??= false;
      return plain;
    }
    const data = reply.readData(format);
    const error = errorText(raw);
    if (plain && wrapper && format === undefined && typeof plain.value !== 'string') {
      this.#opensWrappers ??= !(data instanceof NoData) && data.format !== 'blocks' && this.#holdsList(data.value);
      if (!this.#opensWrappers && !(wrapper.texts.length === 1 && error !== undefined)) return plain;
    }
    this.hasOpenedBlocks = wrapper?.isBlockList ?? false;
    if (data instanceof NoData) {
      if (error !== undefined) throw errorPage(target, error, raw);
      throw pagingError(target, new PagingProblem(data.message, false), { raw, help: NOT_A_PAGE });
    }
    if (data.format === 'blocks' || data.format === 'jsonl') {
      this.#format ??= data.format;
      const records = Array.isArray(data.exact) ? data.exact : [];
      if (records.length === 1 && error !== undefined) throw errorPage(target, error, raw);
      this.#checkRecords(records, raw);
    }
    return { ...data, isData: true };
  }

  #holdsList(value: unknown): boolean {
    return typeof value === 'object' && value !== null && candidateLists(new Page(value, this.#conventions)).length > 0;
  }

  /** Refuses a record that seems to describe the list and not to be in it, such as a last line `{"has_more": true}`. */
  #checkRecords(records: unknown[], raw: RawResult): void {
    const { next = [], more = [] } = this.#conventions;
    const hasArray = records.some(Array.isArray);
    const stray = records.findIndex((record) => {
      if (hasArray) return !Array.isArray(record);
      if (!isObject(record) || hasId(record)) return false;
      const fields = new Page(record, this.#conventions).around('');
      return fields.some(({ name, distance }) => distance < ELSEWHERE && (next.includes(name) || more.includes(name)));
    });
    if (stray < 0) return;
    const quoted = quote(stringifyJson(records[stray]), this.#target);
    throw new McpError('paging', this.#target, `the reply has a block or a line that may not be an item: ${quoted}`, {
      raw,
      help: 'call the tool page by page, and read each reply with `.data()`',
    });
  }
}

/** A result that is declared as a string may hold the page as JSON. */
function plainPage({ value, exact, bigInts }: PagedReply): FoundPage {
  const page = { amidProse: false, isData: false };
  if (typeof value !== 'string') return { ...page, value, exact };
  const whole = parseContainer(value, true);
  return { ...page, value: bigInts || !hasBigInteger(value) ? whole : parseContainer(value), exact: whole };
}

function errorPage(target: CallTarget, text: string, raw: RawResult): McpError {
  return new McpError('paging', target, `the page reads as an error: ${quote(text, target)}`, { raw });
}

/** The error for a page that the pager refuses. It quotes an error, or gives advice if the page may be one item or none. */
export function refusedPage(target: CallTarget, problem: PagingProblem, page: unknown, raw: RawResult): McpError {
  const error = errorText(raw);
  if (error !== undefined) {
    return pagingError(target, new PagingProblem(`${problem.cause}: ${quote(error, target)}`, problem.entry), { raw });
  }
  const mayBeRecords = page === null || (isObject(page) && !Object.values(page).some(Array.isArray));
  return pagingError(target, problem, { raw, help: mayBeRecords ? MAY_BE_RECORDS : undefined });
}

/**
 * For an empty last page. Its text may be "Error: rate limited" or "Could not find any", and only the caller can tell
 * which of those is a failure.
 */
export function warnOfErrorText(target: CallTarget, raw: RawResult, warn: (doubt: string) => void): void {
  const error = errorText(raw);
  if (error !== undefined)
    warn(`the list ended at an empty page whose text reads as an error: ${quote(error, target)}`);
}
