/** Following a declared cursor. */
import assert from 'node:assert/strict';
import { type Case, EVERY, type Request, STDIO_OLDER } from '../case.js';

const ALL = Array.from({ length: 23 }, (_, index) => `n${index}`);
const input = { prefix: 'n' };
const given = (pages: object, outcome: Partial<Request>): Request => ({
  op: 'items',
  tool: 'given_pages',
  input: { pages },
  ...outcome,
});

export const cases: Case[] = [
  {
    name: 'the server dies in the middle of paging, and each item comes once',
    on: EVERY,
    script: { calls: [null, { do: 'die-during' }, { do: 'die-after' }] },
    steps: [{ op: 'items', tool: 'list', input, value: ALL }],
    check: (ledger) =>
      assert.deepEqual(
        ledger.entries('ran').map((entry) => entry.input),
        [input, { ...input, cursor: '10' }, { ...input, cursor: '10' }, { ...input, cursor: '20' }],
      ),
  },
  {
    name: 'a page is fetched only when it is needed',
    on: [STDIO_OLDER],
    steps: [
      { op: 'items', tool: 'list', input, take: 10, value: ALL.slice(0, 10) },
      { op: 'pages', tool: 'list', input, take: 1, value: [{ hits: ALL.slice(0, 10), next_cursor: '10' }] },
      { op: 'call', tool: 'read' },
    ],
    ledger: { ran: 3 },
  },
  {
    name: "paging starts at the caller's cursor",
    on: [STDIO_OLDER],
    steps: [{ op: 'items', tool: 'list', input: { ...input, cursor: '15' }, value: ALL.slice(15) }],
  },
  {
    name: 'where paging ends, and where it goes on',
    on: [STDIO_OLDER],
    steps: [
      given({ first: { hits: [1] } }, { value: [1] }),
      given({ first: { hits: [1], next_cursor: '' } }, { value: [1] }),
      given(
        {
          first: { hits: [], next_cursor: 'absent' },
          absent: { next_cursor: 'null' },
          null: { hits: null, next_cursor: 'last' },
          last: { hits: [1, 2], next_cursor: null },
        },
        { value: [1, 2] },
      ),
    ],
  },
  {
    name: 'a cursor that repeats, or a page with no array, is an error and not a short list',
    on: [STDIO_OLDER],
    steps: [
      given(
        {
          first: { hits: [1], next_cursor: 'a' },
          a: { hits: [2], next_cursor: 'b' },
          b: { hits: [], next_cursor: 'a' },
        },
        { error: 'paging', value: [1, 2] },
      ),
      given({ first: { hits: [1], next_cursor: 'a' }, a: { hits: 'none' } }, { error: 'paging', value: [1] }),
      given({ first: { hits: [1], next_cursor: 'a' }, a: 'Slow down' }, { error: 'paging', value: [1] }),
    ],
  },
  {
    name: 'pointers reach into a page',
    on: [STDIO_OLDER],
    manifest: {
      tools: [
        {
          name: 'given_pages:deep',
          paging: { argument: 'cursor', style: 'cursor', next: '/a~1b/to', items: '/in/all' },
        },
      ],
    },
    steps: [
      given(
        { first: { in: { all: [1] }, 'a/b': { to: 'last' } }, last: { in: { all: [2] } } },
        { tool: 'given_pages:deep', value: [1, 2] },
      ),
    ],
  },
];
