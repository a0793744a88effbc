/** Reads every page of a list of resources, resource templates or prompts. */
import { Fault } from './fault.js';
import { type JsonObject, stringifyJson } from './json.js';
import { platform } from './platform.js';

export const MAX_LIST_PAGES = 10_000;
export const MAX_LIST_ITEMS = 100_000;
/** Limits the total size of a list's items and cursors, as JSON. */
export const MAX_LIST_BYTES = 64_000_000;
const METHOD_NOT_FOUND = -32601;

/** For each method: the capability that offers it, the field with its items, and the strings that each item must have. */
export const LISTS = {
  'resources/list': { kind: 'resource', capability: 'resources', field: 'resources', keys: ['uri', 'name'] },
  'resources/templates/list': {
    kind: 'resource',
    capability: 'resources',
    field: 'resourceTemplates',
    keys: ['uriTemplate', 'name'],
  },
  'prompts/list': { kind: 'prompt', capability: 'prompts', field: 'prompts', keys: ['name'] },
} as const;

export type ListMethod = keyof typeof LISTS;

/** One result that holds the items of all pages, and the least `ttlMs` of any. `fetchPage` fails with a `Fault`. */
export async function readWholeList(
  method: ListMethod,
  fetchPage: (cursor: string | undefined) => Promise<JsonObject>,
): Promise<JsonObject> {
  const { field } = LISTS[method];
  const faulty = (text: string): Fault =>
    new Fault('protocol', text, { help: 'this is a fault of the server; report it to its authors' });
  const pages: unknown[][] = [];
  const seen = new Set<string>();
  let [cursor, firstText, lastText, ttlMs]: [string?, string?, string?, number?] = [];
  let [count, bytes, isAskingAgain] = [0, 0, false];
  for (;;) {
    if (pages.length === MAX_LIST_PAGES) throw faulty(`${method} has more than ${MAX_LIST_PAGES} pages`);
    let page: JsonObject;
    try {
      page = await fetchPage(cursor);
    } catch (error) {
      // Templates have no capability of their own, and many servers with resources lack the method.
      const isMissing = error instanceof Fault && error.details.code === METHOD_NOT_FOUND;
      if (isMissing && method === 'resources/templates/list' && pages.length === 0) break;
      throw error;
    }
    if (typeof page.ttlMs === 'number') ttlMs = Math.max(0, Math.min(page.ttlMs, ttlMs ?? page.ttlMs));
    const items = page[field];
    if (!Array.isArray(items)) throw faulty(`the reply to ${method} has no \`${field}\` array`);
    const next = page.nextCursor === false ? undefined : (page.nextCursor ?? undefined);
    if (next !== undefined && typeof next !== 'string') {
      throw faulty(`${method} gives the cursor ${stringifyJson(next)}, which is not a string`);
    }
    const text = stringifyJson(items);
    const isSamePage = text === lastText;
    // MCP allows an empty cursor, but some servers send one to mean "no more", and start again if it is sent back.
    if ((cursor === '' && text === firstText) || (isAskingAgain && isSamePage && next === cursor)) break;
    count += items.length;
    bytes += platform.byteLength(text) + platform.byteLength(next ?? '');
    if (count > MAX_LIST_ITEMS) throw faulty(`${method} has more than ${MAX_LIST_ITEMS} ${field}`);
    if (bytes > MAX_LIST_BYTES) throw faulty(`${method} has more than ${MAX_LIST_BYTES / 1_000_000} MB`);
    pages.push(items);
    [firstText, lastText] = [firstText ?? text, text];
    if (next === undefined) break;
    // If a page returns the cursor that fetched it, ask once more: getting the same page again means that it was the
    // last. But if it already repeats the page before, the server is ignoring the cursor and may have more, so fail.
    if (isAskingAgain || (seen.has(next) && (next !== cursor || isSamePage))) {
      throw faulty(`${method} repeats the cursor ${stringifyJson(next)}, so the list would never end`);
    }
    isAskingAgain = next === cursor;
    seen.add(next);
    cursor = next;
  }
  return { [field]: pages.flat(), ...(ttlMs !== undefined && { ttlMs }) };
}
