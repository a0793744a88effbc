/** Replies whose evidence is weak, misleading or at odds with itself. */
import { fromOne, number, text, walk } from './case.js';

const cursor = { cursor: text };
const [offset, page] = [{ offset: number }, { page: fromOne }];
const positive = { type: 'integer', exclusiveMinimum: 0 };
const ids = (...all: number[]) => all.map((id) => ({ id }));
const object = (properties: object) => ({ type: 'object', properties });
const relay = (connection: object) => ({ data: { team: { tags: ['x'], members: connection } } });
const RELAY_SCHEMA = object({
  data: object({
    team: object({
      tags: { type: 'array' },
      members: object({
        nodes: { type: 'array' },
        pageInfo: object({ hasNextPage: { type: 'boolean' }, endCursor: text }),
      }),
    }),
  }),
});
const scim = (startIndex: number, Resources: number[]) => ({ totalResults: 4, startIndex, Resources });

export const EVIDENCE = [
  walk(
    "another object's flag does not end the list",
    cursor,
    [{}, { rows: [1], next_cursor: 'a', author: { has_more: false } }, { cursor: 'a' }, { rows: [2] }],
    [1, 2],
  ),
  walk("another object's flag, and no cursor", cursor, [{}, { rows: [1], author: { has_more: true } }], [1], {
    says: 'not how to get it',
  }),
  walk('no more, before the total is reached', cursor, [{}, { rows: [1], has_more: false, total: 3 }], [1], {
    says: 'total shows',
  }),
  walk('a stated flag outranks the total', cursor, [{}, { rows: [1], has_more: false, total: 3 }], [1], {
    setting: { argument: 'cursor', more: '/has_more' },
  }),
  walk('a total that is an estimate', cursor, [{}, { rows: [1], total: 90, total_is_estimate: true }], [1]),
  walk('a flag by an unknown name', cursor, [{}, { rows: [1], more_to_come: true }], [1], { says: '`/more_to_come`' }),
  walk('a flag with an unknown value', cursor, [{}, { rows: [1], has_more: 'yes' }], [1], { says: '`/has_more`' }),
  walk('a cursor that is an object', cursor, [{}, { rows: [1], next: { id: 1 } }], [1], { says: '`/next`' }),
  walk('a cursor of 0.0 is the end', cursor, [{}, '{"rows":[1],"next_cursor":0.0}'], [1]),
  walk(
    'a whole float goes back as an integer',
    { cursor: number },
    [{}, '{"rows":[1],"next_cursor":5.0}', { cursor: 5 }, { rows: [2] }],
    [1, 2],
    { sends: '"cursor":5}' },
  ),
  walk(
    'a cursor past 2^53 is sent exactly',
    { cursor: number },
    [{}, '{"rows":[1],"next_cursor":9007199254740993}', { cursor: 2 ** 53 }, { rows: [2] }],
    [1, 2],
    { sends: '"cursor":9007199254740993}' },
  ),
  walk(
    'a declared connection, deep down and beside another array',
    { after: text },
    [
      {},
      relay({ nodes: [1], pageInfo: { hasNextPage: true, endCursor: 'a' } }),
      { after: 'a' },
      relay({ nodes: [2], pageInfo: { hasNextPage: false, endCursor: 'b' } }),
    ],
    [1, 2],
    { outputSchema: RELAY_SCHEMA },
  ),
  walk(
    "the last edge's cursor stands in for endCursor",
    { after: text },
    [
      {},
      { edges: [{ cursor: 'a' }], pageInfo: { hasNextPage: true } },
      { after: 'a' },
      { edges: [], pageInfo: { hasNextPage: false } },
    ],
    [{ cursor: 'a' }],
  ),
  walk(
    'a page that says it did not succeed',
    page,
    [{ page: 1 }, { success: true, rows: [1] }, { page: 2 }, { success: false, rows: [] }],
    [1],
    { says: 'reports an error' },
  ),
  walk('a last page with errors may be cut short', cursor, [{}, { rows: [1], errors: ['shard down'] }], [1], {
    says: 'may not be all',
  }),
  walk(
    "SCIM's error is no list of schemas",
    { startIndex: number },
    [{ startIndex: 0 }, { schemas: ['urn:ietf:params:scim:api:messages:2.0:Error'], status: '503' }],
    [],
    { says: 'reports an error' },
  ),
  walk(
    "SCIM from the caller's index",
    { startIndex: number },
    [{ startIndex: 2 }, scim(2, [2, 3]), { startIndex: 4 }, scim(4, [4]), { startIndex: 5 }, scim(5, [])],
    [2, 3, 4],
    { call: { startIndex: 2 } },
  ),
  walk(
    'a page other than the one asked for',
    page,
    [{ page: 1 }, { rows: [1], page: 1 }, { page: 2 }, { rows: [7], page: 5 }],
    [1],
    { says: 'is at 5, although `page` asked for 2' },
  ),
  walk(
    'a last page that counts from 0',
    { page: { type: 'integer', default: 0 } },
    [{ page: 0 }, { rows: [1], last_page: 1, total: 2 }, { page: 1 }, { rows: [2], last_page: 1, total: 2 }],
    [1, 2],
  ),
  walk(
    'a number to skip that must be positive',
    { skip: positive },
    [{}, [1, 2], { skip: 2 }, [3], { skip: 3 }, []],
    [1, 2, 3],
  ),
  walk(
    'a positive offset that counts from 1',
    { offset: positive },
    [{}, ids(1, 2, 3), { offset: 3 }, ids(3, 4), { offset: 5 }, []],
    ids(1, 2, 3, 4),
  ),
  walk(
    'an offset that counts pages',
    { offset: { type: 'integer', description: 'The page index, zero-based' } },
    [{ offset: 0 }, [1, 2], { offset: 1 }, [3], { offset: 2 }, []],
    [1, 2, 3],
  ),
  walk(
    'filtered items without ids come once, with a warning',
    offset,
    [{ offset: 0 }, [2, 3], { offset: 2 }, [3, 4, 5], { offset: 5 }, []],
    [2, 3, 4, 5],
    { warns: 'were dropped' },
  ),
  walk(
    'one equal value at the edge of two full pages',
    offset,
    [{ offset: 0 }, [1, 2], { offset: 2 }, [2, 3]],
    [1, 2],
    { says: 'may or may not be' },
  ),
  walk(
    'equal values are kept where the page was as long as asked',
    { offset: number, limit: number },
    [{ limit: 2, offset: 0 }, [1, 2], { limit: 2, offset: 2 }, [2], { limit: 2, offset: 3 }, []],
    [1, 2, 2],
    { call: { limit: 2 } },
  ),
  walk('page numbers that wrap around', page, [{ page: 1 }, [1, 2], { page: 2 }, [3], { page: 3 }, [1, 2]], [1, 2, 3], {
    says: 'started again',
  }),
  walk(
    'a circle that leaves out the first page',
    page,
    [{ page: 1 }, [1, 2], { page: 2 }, [3, 4], { page: 3 }, [5, 6], { page: 4 }, [3, 4]],
    [1, 2, 3, 4, 5, 6],
    { says: 'started again' },
  ),
  walk(
    'fresh cursors that wrap around',
    cursor,
    [{}, { rows: [1, 2], next_cursor: 'a' }, { cursor: 'a' }, { rows: [1, 2], next_cursor: 'b' }],
    [1, 2],
    { says: 'started again' },
  ),
  walk(
    'a total that shrinks under offsets',
    offset,
    [
      { offset: 0 },
      { rows: [1, 2], total: 9 },
      { offset: 2 },
      { rows: [5, 6], total: 7 },
      { offset: 4 },
      { rows: [9], total: 5 },
    ],
    [1, 2, 5, 6, 9],
    { warns: 'Collect all the items first' },
  ),
  walk(
    'a total that shrinks under page numbers',
    page,
    [{ page: 1 }, { rows: [1, 2], total: 4 }, { page: 2 }, { rows: [], total: 2 }],
    [1, 2],
    { warns: 'shrank' },
  ),
  walk(
    'a total that shrinks under a cursor skips nothing',
    cursor,
    [{}, { rows: [1, 2], total: 3, next_cursor: 'a' }, { cursor: 'a' }, { rows: [3], total: 1 }],
    [1, 2, 3],
  ),
  walk(
    'a token for the next sync is no cursor',
    cursor,
    [{}, { items: [1], defaultReminders: [], nextSyncToken: 's' }],
    [1],
  ),
  ...['0', 'false', { code: 0, message: '' }, { code: 'ok', message: '', log_id: 'l' }].map((error) =>
    walk(`an error of ${JSON.stringify(error)} is none`, cursor, [{}, { rows: [1], has_more: false, error }], [1]),
  ),
  walk('an error with code 0 and a message', cursor, [{}, { rows: [], error: { code: 0, message: 'Refused' } }], [], {
    says: 'reports an error',
  }),
  ...[
    { marker: 'a' },
    { continue: 'a' },
    { offset: 'a' },
    { next_after: 'a' },
    { pagination_token: 'a' },
    { pagination: { token: 'a' } },
  ].map((rest) =>
    walk(`${JSON.stringify(rest)} may be a cursor`, cursor, [{}, { rows: [1], ...rest }], [1], {
      says: 'may be a cursor',
    }),
  ),
  walk('a coin and a counted offset are no cursors', cursor, [{}, { rows: [1], token: 'USDC', offset: '0' }], [1]),
  walk('the first of several pages has no cursor', cursor, [{}, { rows: [1], total_pages: 3 }], [1], {
    says: 'not how to get it',
  }),
  walk('a page count that counts the items', cursor, [{}, { rows: [1, 2], page_count: 2 }], [1, 2]),
  walk('a count of shards is no total', offset, [{ offset: 0 }, { _shards: { total: 5 }, hits: { hits: [] } }], []),
  walk(
    'the sort order is not the items',
    page,
    [{ page: 1 }, { content: [1], sort: [], pageable: { sort: [] }, last: true }],
    [1],
  ),
  walk(
    'the end of a stream beats its cursor',
    cursor,
    [{}, { rows: [1], after_cursor: 'a', end_of_stream: true }],
    [1],
  ),
  ...[{ resultSizeEstimate: 0 }, { meta: { result_count: 0 } }].map((reply) =>
    walk(`${JSON.stringify(reply)} is an empty list`, cursor, [{}, reply], []),
  ),
];
