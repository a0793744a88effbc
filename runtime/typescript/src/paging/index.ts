/** Pages through a tool. The Rust runtime follows the same steps, from the same table. */

import { type CallTarget, McpError } from '../error.js';
import type { JsonObject } from '../json.js';
import type { Conventions, Paging } from '../manifest.js';
import { platform } from '../platform.js';
import type { Format } from '../types.js';
import { checkAhead, type FetchPage, PageQueue } from './ahead.js';
import { at } from './page.js';
import { Pager, PagingProblem, pagingError } from './pager.js';
import { type PagedReply, PageReader, refusedPage, warnOfErrorText } from './reader.js';

export type { PagedReply };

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
  /** The format that the call or the tool's setting states. */
  format: Format | undefined;
  /** Whether the tool has an output schema. */
  isDeclared: boolean;
  /** The call's option `ahead`, not yet checked. */
  ahead: number | undefined;
  repeatable: boolean;
  signal: AbortSignal | undefined;
  fetchPage: FetchPage;
  /** How many times the loop's session has been closed. */
  closes: () => number;
}

/** Starts at the caller's own position. Without `ahead`, it fetches a page only when it is asked for. */
export async function* walkPages(
  request: PagingRequest,
  input: JsonObject,
): AsyncGenerator<FetchedPage, void, undefined> {
  const { target, paging } = request;
  if (!paging)
    throw pagingError(target, new PagingProblem('this tool does not page', { argument: 'NAME', style: 'cursor' }));
  const warn = (doubt: string): void => platform.warn(`${target.server}.${target.tool}: ${doubt}`, 'McpPagingWarning');
  const pager = new Pager(paging, input, request.wantsItems, request.conventions, warn);
  const reader = new PageReader(target, request.format, request.conventions);
  const ahead = checkAhead(target, request.ahead, request.repeatable);
  const queue = ahead > 0 ? new PageQueue(target, request.fetchPage, ahead, request.signal, request.closes) : undefined;
  const lacksItems = (reply: PagedReply): boolean => {
    try {
      return pager.lacksItems(reader.copy().read(reply).exact);
    } catch (error) {
      if (error instanceof McpError) return true;
      throw error;
    }
  };
  try {
    for (;;) {
      const reply = await (queue ? queue.take(pager.input, lacksItems) : request.fetchPage(pager.input));
      const page = reader.read(reply);
      if (reader.hasOpenedBlocks) pager.forgetListOfBlocks(page.value);
      // Work out the next position before yielding the page, since the caller may change the page.
      const outcome = pager.read(page.exact, page.amidProse);
      if (outcome instanceof PagingProblem) throw refusedPage(target, outcome, page.value, reply.raw);
      if (outcome.goesOn === true) queue?.fill(pager.input, (most) => pager.guesses(most));
      else queue?.cancel();
      // If we can read this page but can't find the next one, yield the page first and throw afterwards.
      const items = outcome.items === undefined ? [] : (at(page.value, outcome.items) as unknown[]);
      if (outcome.goesOn === false && items.length === 0) warnOfErrorText(target, reply.raw, warn);
      // A page of a tool that declares its result keeps that type.
      const value = page.isData && !request.isDeclared ? page.value : reply.value;
      yield { value, items: outcome.skip > 0 ? items.slice(outcome.skip) : items };
      if (outcome.goesOn instanceof PagingProblem) throw pagingError(target, outcome.goesOn);
      if (!outcome.goesOn) return;
    }
  } catch (error) {
    queue?.explain(error);
    throw error;
  } finally {
    queue?.cancel();
  }
}
