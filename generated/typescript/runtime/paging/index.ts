/** Pages through a tool, lazily. The Rust runtime follows the same steps, from the same table. */
import { McpError, type Target } from '../error.js';
import { type JsonObject, parseContainer } from '../json.js';
import type { Conventions, Paging } from '../manifest.js';
import type { RawResult } from '../types.js';
import { at } from './page.js';
import { Pager, Stuck } from './pager.js';

export interface Page {
  value: unknown;
  items: unknown[];
}

export interface Walk {
  target: Target;
  paging: Paging | undefined;
  conventions: Conventions;
  /** Without, a cursor is followed even if the items can't be told. */
  wantsItems: boolean;
  /** `exact` is the value with its integers past 2^53 as BigInts, so that a cursor is never rounded. */
  fetchPage(input: JsonObject): Promise<{ value: unknown; exact?: unknown; raw: RawResult }>;
}

/** Starts at the caller's own position, and fetches a page only when it is asked for. */
export async function* walkPages(walk: Walk, input: JsonObject): AsyncGenerator<Page, void, undefined> {
  const { target, paging } = walk;
  if (!paging) throw pagingError(target, new Stuck('this tool does not page', { argument: 'NAME', style: 'cursor' }));
  const warn = (doubt: string): void =>
    process.emitWarning(`${target.server}.${target.tool}: ${doubt}`, 'McpPagingWarning');
  const pager = new Pager(paging, input, walk.wantsItems, walk.conventions, warn);
  for (;;) {
    const { value, exact = value, raw } = await walk.fetchPage(pager.input);
    // Read before the caller gets the page, and can change it.
    const page = withoutText(value);
    const step = pager.read(value === raw.content ? undefined : exact === value ? page : withoutText(exact));
    if (step instanceof Stuck) throw pagingError(target, step, raw);
    // A page that can be read is handed over even if the way on can't be found.
    const items = step.items === undefined ? [] : (at(page, step.items) as unknown[]);
    yield { value, items: step.skip > 0 ? items.slice(step.skip) : items };
    if (step.goesOn instanceof Stuck) throw pagingError(target, step.goesOn);
    if (!step.goesOn) return;
  }
}

/** A result that is declared as a string may hold the page as JSON. */
function withoutText(value: unknown): unknown {
  return typeof value === 'string' ? parseContainer(value) : value;
}

function pagingError(target: Target, { cause, entry }: Stuck, raw?: RawResult): McpError {
  const settings = JSON.stringify({ [target.server]: { tools: { [target.tool]: { paging: entry } } } });
  const text = `${cause}. State the tool's paging in toolbind.json, and regenerate: "settings": ${settings}`;
  return new McpError('paging', target, text, raw && { raw });
}
