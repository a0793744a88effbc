/** Pages through a tool, lazily. The Rust runtime follows the same steps, from the same table. */
import { type CallTarget, McpError } from '../error.js';
import { type JsonObject, parseContainer } from '../json.js';
import type { Conventions, Paging } from '../manifest.js';
import type { RawResult } from '../types.js';
import { at } from './page.js';
import { Pager, PagingProblem } from './pager.js';

export interface FetchedPage {
  value: unknown;
  items: unknown[];
}

export interface PagingRequest {
  target: CallTarget;
  paging: Paging | undefined;
  conventions: Conventions;
  /** True for `.items()`. For `.pages()`, a cursor is followed even if we can't tell which array holds the items. */
  wantsItems: boolean;
  /** `exact` is the value with its integers past 2^53 as BigInts, so that a cursor is never rounded. */
  fetchPage(input: JsonObject): Promise<{ value: unknown; exact?: unknown; raw: RawResult }>;
}

/** Starts at the caller's own position, and fetches a page only when it is asked for. */
export async function* walkPages(
  request: PagingRequest,
  input: JsonObject,
): AsyncGenerator<FetchedPage, void, undefined> {
  const { target, paging } = request;
  if (!paging)
    throw pagingError(target, new PagingProblem('this tool does not page', { argument: 'NAME', style: 'cursor' }));
  const warn = (doubt: string): void =>
    process.emitWarning(`${target.server}.${target.tool}: ${doubt}`, 'McpPagingWarning');
  const pager = new Pager(paging, input, request.wantsItems, request.conventions, warn);
  for (;;) {
    const { value, exact = value, raw } = await request.fetchPage(pager.input);
    // Work out the next position before yielding the page, since the caller may change the page.
    const page = withoutText(value);
    const outcome = pager.read(value === raw.content ? undefined : exact === value ? page : withoutText(exact));
    if (outcome instanceof PagingProblem) throw pagingError(target, outcome, raw);
    // If we can read this page but can't find the next one, yield the page first and throw afterwards.
    const items = outcome.items === undefined ? [] : (at(page, outcome.items) as unknown[]);
    yield { value, items: outcome.skip > 0 ? items.slice(outcome.skip) : items };
    if (outcome.goesOn instanceof PagingProblem) throw pagingError(target, outcome.goesOn);
    if (!outcome.goesOn) return;
  }
}

/** A result that is declared as a string may hold the page as JSON. */
function withoutText(value: unknown): unknown {
  return typeof value === 'string' ? parseContainer(value) : value;
}

function pagingError(target: CallTarget, { cause, entry }: PagingProblem, raw?: RawResult): McpError {
  const settings = JSON.stringify({ [target.server]: { tools: { [target.tool]: { paging: entry } } } });
  const text = `${cause}. State the tool's paging in toolbind.json, and regenerate: "settings": ${settings}`;
  return new McpError('paging', target, text, raw && { raw });
}
