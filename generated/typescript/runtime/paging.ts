import { McpError, type Target } from './error.js';
import { describeType, isObject, type JsonObject } from './json.js';
import type { Paging } from './manifest.js';

export interface Page {
  value: unknown;
  items: unknown[];
}

/** Follows a tool's cursor from the caller's own, fetching a page only when it is asked for. */
export async function* walkPages(
  target: Target,
  paging: Paging | undefined,
  input: JsonObject,
  fetchPage: (input: JsonObject) => Promise<unknown>,
): AsyncGenerator<Page, void, undefined> {
  if (paging?.next === undefined || paging.items === undefined || (paging.style ?? 'cursor') !== 'cursor') {
    throw pagingError(target, 'no cursor is declared for this tool');
  }
  const seen = new Set([input[paging.argument]]);
  for (let request = input; ; ) {
    const value = await fetchPage(request);
    const items = lookUp(target, value, paging.items) ?? [];
    if (!Array.isArray(items)) {
      throw pagingError(target, `expected an array at \`${paging.items}\`, found ${describeType(items)}`);
    }
    // Read before the caller gets the page, and can change it.
    const cursor = lookUp(target, value, paging.next) ?? '';
    yield { value, items };
    if (cursor === '') return;
    if (typeof cursor !== 'string' && typeof cursor !== 'number') {
      throw pagingError(target, `expected a cursor at \`${paging.next}\`, found ${describeType(cursor)}`);
    }
    if (seen.has(cursor)) throw pagingError(target, 'the server repeated a cursor, so the pages would never end');
    seen.add(cursor);
    request = { ...input, [paging.argument]: cursor };
  }
}

/** The value at a JSON pointer. A field may be absent, but what should hold it must be an object. */
function lookUp(target: Target, page: unknown, pointer: string): unknown {
  let value = page;
  for (const [depth, token] of pointer.split('/').slice(1).entries()) {
    if (value == null && depth > 0) return undefined;
    const key = token.replaceAll('~1', '/').replaceAll('~0', '~');
    if (!isObject(value) && !(Array.isArray(value) && /^\d+$/.test(key))) {
      throw pagingError(target, `can't read \`${pointer}\` from a reply that has ${describeType(value)} there`);
    }
    value = Object.hasOwn(value, key) ? (value as JsonObject)[key] : undefined;
  }
  return value;
}

function pagingError(target: Target, text: string): McpError {
  const help = `set \`settings.${target.server}.tools.${target.tool}.paging\` in toolbind.json, and regenerate`;
  return new McpError('paging', target, text, { help });
}
