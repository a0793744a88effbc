/** What the tools do when nothing goes wrong. */
const ITEMS = 23;
const PAGE = 10;

const structured = (value) => ({ content: [{ type: 'text', text: JSON.stringify(value) }], structuredContent: value });

const tools = {
  read: structured,
  write: structured,
  regional: structured,
  /** Pages through the numbers from 0, each after the caller's prefix. */
  list({ prefix = '', cursor = '0' }) {
    const end = Math.min(Number(cursor) + PAGE, ITEMS);
    const hits = Array.from({ length: end - Number(cursor) }, (_, index) => `${prefix}${Number(cursor) + index}`);
    return structured({ hits, next_cursor: end < ITEMS ? String(end) : null });
  },
  /**
   * Pages through `length` numbers from 0, by `page` from 1 or by `offset`, and never gives more than `PAGE` at once.
   * `tells` says how a reply shows the end. From the page `failsFrom` on, the tool fails.
   */
  numbered({ length, page, offset = (page - 1) * PAGE, limit = PAGE, tells, failsFrom = Infinity }) {
    if (offset >= (failsFrom - 1) * PAGE) return { isError: true, content: [{ type: 'text', text: 'no such page' }] };
    const hits = Array.from({ length }, (_, index) => index).slice(offset, offset + Math.min(limit, PAGE));
    const facts = { total: length, total_pages: Math.ceil(length / PAGE), has_more: offset + hits.length < length };
    const pages = facts.total_pages;
    facts.links = { last: `/list?page=${pages}&offset=${(pages - 1) * PAGE}` };
    return structured({ hits, ...(tells && { [tells]: facts[tells] }) });
  },
  /** The caller supplies every page, by cursor. */
  given_pages: ({ pages, cursor = 'first' }) => structured(pages[cursor]),
  /** The caller supplies the whole result. */
  given: ({ result }) => result,
  /** The caller supplies the whole result of every page, by its number from 1 or by a cursor that holds that number. */
  given_results: ({ results, page = 1, cursor = `c${page}` }) => results[Number(cursor.slice(1)) - 1],
  large: ({ mebibytes }) => ({ content: [{ type: 'text', text: 'x'.repeat(mebibytes * 1024 * 1024) }] }),
  surroundings: ({ names }) =>
    structured({ env: names.map((name) => process.env[name] ?? null), folder: process.cwd().split(/[\\/]/).at(-1) }),
};

/** `given:anything` is `given` too, so that a manifest can declare several results for it. */
export const findTool = (name) => tools[name.split(':')[0]];

export const definitions = Object.keys(tools).map((name) => ({
  name,
  annotations: { readOnlyHint: name === 'read' },
  inputSchema: {
    type: 'object',
    properties: name === 'regional' ? { region: { type: 'string', 'x-mcp-header': 'Region' } } : {},
  },
}));
