/** Paging by convention ends at the true end, or in an error, and the same way in every runtime. */
import { test } from 'node:test';
import { assertPaging } from '../support/index.js';
import { BUSY_LOOPS } from './paging/ahead.js';
import { fromOne, number, text, walk } from './paging/case.js';
import { EVIDENCE } from './paging/evidence.js';
import { GENERATED } from './paging/generated.js';

const firstPage = { results: [1], next_cursor: 'a' };
const refusal = { object: 'error', status: 429, code: 'rate_limited', message: 'Slow down.' };

const CASES = [
  walk('an error object in place of items', { cursor: text }, [{}, firstPage, { cursor: 'a' }, refusal], [1], {
    says: 'reports an error',
  }),
  walk('an error object in place of the first page', { cursor: text }, [{}, refusal], [], {
    byPages: true,
    says: 'reports an error',
  }),
  walk(
    'a later page with neither the list nor a cursor',
    { cursor: text },
    [{}, firstPage, { cursor: 'a' }, { message: 'Slow down.' }],
    [firstPage],
    { byPages: true, says: 'no array' },
  ),
  walk(
    'pages that never had a list end with their cursor',
    { cursor: text },
    [{}, { text: 'a', next_cursor: 'a' }, { cursor: 'a' }, { text: 'b' }],
    [{ text: 'a', next_cursor: 'a' }, { text: 'b' }],
    { byPages: true },
  ),
  walk(
    'other arguments are kept, around a nested cursor',
    { query: { type: 'object', properties: { q: text, page_token: text } } },
    [
      { query: { q: 'x' } },
      { data: { items: [1], has_more: true, page_token: 'a' } },
      { query: { q: 'x', page_token: 'a' } },
      { data: { items: [2], has_more: false } },
    ],
    [1, 2],
    { call: { query: { q: 'x' } } },
  ),
  walk(
    'a cursor three levels down',
    { after: text },
    [{}, { results: [1], paging: { next: { after: 'a', link: 'x' } } }, { after: 'a' }, { results: [2] }],
    [1, 2],
  ),
  walk(
    'a cursor inside a link',
    { cursor: text },
    [
      {},
      { rows: [1], links: { next: '/rows?size=1&cursor=a%2Bb' } },
      { cursor: 'a+b' },
      { rows: [2], links: { next: null } },
    ],
    [1, 2],
  ),
  walk('a link without our argument', { cursor: text }, [{}, { rows: [1], next: '/rows?since=4' }], [1], {
    says: 'not how to get it',
  }),
  walk(
    'lists of errors and warnings are not items',
    { cursor: text },
    [{}, { rows: [1], warnings: ['slow'], errors: [] }],
    [1],
  ),
  walk(
    'a last page that leaves out its list',
    { cursor: text },
    [{}, { rows: [1], nextCursor: 'a' }, { cursor: 'a' }, {}],
    [1],
  ),
  walk(
    'an error in place of a page',
    { cursor: text },
    [{}, { rows: [1], nextCursor: 'a' }, { cursor: 'a' }, { rows: [], error: 'rate limited' }],
    [1],
    { says: 'reports an error' },
  ),
  walk('a cursor by an unknown name', { cursor: text }, [{}, { rows: [1], resume_cursor: 'a' }], [1], {
    says: '"next":"/resume_cursor"',
  }),
  walk('a total that shows more, and no cursor', { cursor: text }, [{}, { rows: [1], total: 2 }], [1], {
    says: 'not how to get it',
  }),
  walk('a bare array has no cursor', { cursor: text }, [{}, [1]], [1], { says: 'bare array' }),
  walk(
    'JSON inside a declared string',
    { cursor: text },
    [{}, { result: '{"rows":[1],"nextCursor":"a"}' }, { cursor: 'a' }, { result: '{"rows":[2]}' }],
    [1, 2],
    { outputSchema: { type: 'object', properties: { result: text }, required: ['result'] } },
  ),
  walk('a first page number that is unknown', { page: number }, [{}, [1]], [1], { says: '"first":1' }),
  walk(
    'a first page number that the reply tells',
    { page: number },
    [
      {},
      { data: [1], meta: { current_page: 1, last_page: 2 } },
      { page: 2 },
      { data: [2], meta: { current_page: 2, last_page: 2 } },
    ],
    [1, 2],
  ),
  walk("the caller's page number", { page: number }, [{ page: 3 }, [1], { page: 4 }, []], [1], { call: { page: 3 } }),
  walk(
    'a next page number',
    { page: fromOne },
    [{ page: 1 }, { rows: [1], next_page: 3 }, { page: 3 }, { rows: [2], next_page: null }],
    [1, 2],
  ),
  walk(
    'a total that counts only the page',
    { offset: number, limit: number },
    [
      { limit: 2, offset: 0 },
      { rows: [1, 2], total: 2 },
      { limit: 2, offset: 2 },
      { rows: [3], total: 1 },
      { limit: 2, offset: 3 },
      { rows: [], total: 0 },
    ],
    [1, 2, 3],
    { call: { limit: 2 } },
  ),
  walk(
    'an empty page before the total is reached',
    { offset: number },
    [{ offset: 0 }, { rows: [1], total: 9 }, { offset: 1 }, { rows: [], total: 9 }],
    [1],
    { says: 'total shows' },
  ),
  walk(
    'a number and a cursor, and the reply has a cursor',
    { start_at: number, page_token: text },
    [
      { start_at: 0 },
      { issues: [1], total: -1, next_page_token: 'a' },
      { page_token: 'a' },
      { issues: [2], total: -1 },
    ],
    [1, 2],
  ),
  walk(
    'a number and a cursor, and the reply has none',
    { start_at: number, page_token: text },
    [{ start_at: 0 }, { issues: [1], total: 2 }, { start_at: 1 }, { issues: [2], total: 2 }],
    [1, 2],
  ),
  walk(
    'a number and a cursor, and the caller has a cursor',
    { page: fromOne, after: text },
    [{ after: 'a' }, { rows: [1] }],
    [1],
    { call: { after: 'a' } },
  ),
  walk('a setting that picks the list', { cursor: text }, [{}, { users: [1], groups: [2] }], [2], {
    setting: { argument: 'cursor', items: '/groups' },
  }),
  walk(
    "a setting that goes on from the last item's id",
    { since: text },
    [{}, [{ id: 4 }], { since: '4' }, []],
    [{ id: 4 }],
    { setting: { argument: 'since', next: '/-/id', asText: true } },
  ),
  walk(
    'a setting with a flag',
    { p: number },
    [{ p: 0 }, { rows: [], again: 1 }, { p: 1 }, { rows: [1], again: 0 }],
    [1],
    { setting: { argument: 'p', style: 'page', first: 0, more: '/again' } },
  ),
];

test('replies that only convention explains', (t) =>
  assertPaging(t, [...CASES, ...EVIDENCE], [...GENERATED, ...BUSY_LOOPS]));
