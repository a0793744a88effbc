/** The option `ahead`. Where a case needs calls to arrive in the order in which they were sent, it runs over stdio. */
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { root } from '../../support/folders.js';
import { type Case, EVERY, HTTP_OLDER, type Request, STDIO_OLDER, type Step } from '../case.js';

const CONVENTIONS = path.join(root, 'generator/codegen/src/model/paging/conventions.json');
const BY_PAGE = { argument: 'page', style: 'page', first: 1 };
const manifest = {
  conventions: JSON.parse(fs.readFileSync(CONVENTIONS, 'utf8')).replies,
  tools: [
    { name: 'numbered:page', repeatable: true, paging: BY_PAGE },
    { name: 'numbered:offset', repeatable: true, paging: { argument: 'offset', style: 'offset' } },
    { name: 'numbered:once', readOnly: true, paging: BY_PAGE },
  ],
};

const upTo = (length: number): number[] => Array.from({ length }, (_, index) => index);
const hang = { do: 'hang' };
const tooMany = { do: 'status', status: 429 };
/** Holds a reply until so many calls have run, which a lazy loop would never bring about. */
const afterCalls = (count: number) => ({ do: 'wait', event: 'ran', count });

/** A loop over a list whose pages have ten items. Unless `outcome` says otherwise, it gives them all. */
function loop(input: { length: number; [other: string]: unknown }, outcome: Partial<Request> = {}): Request {
  const value = outcome.aborted ? {} : { value: upTo(input.length) };
  return { op: 'items', tool: 'numbered:page', input, ahead: 4, ...value, ...outcome };
}

/** Starts a long loop, waits until so many calls have run, leaves time for one too many, and aborts it. */
const stallsAt = (count: number, ahead: number, tells?: string): Step[] => [
  loop({ length: 500, tells }, { ahead, background: true, aborted: true }),
  { op: 'await', event: 'ran', count },
  { op: 'sleep', ms: 150 },
  { op: 'abort' },
];

/** Checks that each of these positions was asked for once, and no other. */
const asksFor = (argument: string, positions: number[]) => (ledger) => {
  const asked = ledger.entries('ran').map(({ input }) => input[argument]);
  assert.deepEqual(
    asked.sort((a, b) => a - b),
    positions,
  );
};

const TABLE: Case[] = [
  ...['total', 'total_pages'].map((tells) => ({
    name: `numbered pages are fetched side by side, and none past the \`${tells}\``,
    on: [STDIO_OLDER, HTTP_OLDER],
    script: { calls: [null, afterCalls(5)] },
    steps: [loop({ length: 65, tells })],
    check: asksFor('page', [1, 2, 3, 4, 5, 6, 7]),
  })),
  {
    name: 'offsets are guessed from the page size that the server keeps to, not the one asked for',
    on: [STDIO_OLDER],
    script: { calls: [null, afterCalls(5)] },
    steps: [loop({ length: 65, limit: 100, tells: 'total' }, { tool: 'numbered:offset' })],
    check: asksFor('offset', [0, 10, 20, 30, 40, 50, 60]),
  },
  {
    name: "`pages` goes on from the caller's own position",
    on: [STDIO_OLDER],
    script: { calls: [null, afterCalls(3)] },
    steps: [
      loop(
        { length: 41, page: 3, tells: 'total_pages' },
        { op: 'pages', value: [20, 30, 40].map((from) => ({ hits: upTo(41).slice(from, from + 10), total_pages: 5 })) },
      ),
    ],
    check: asksFor('page', [3, 4, 5]),
  },
  {
    name: 'a list of one page costs one call',
    on: [STDIO_OLDER],
    steps: [loop({ length: 10, tells: 'has_more' }, { ahead: 64 })],
    ledger: { ran: 1 },
  },
  {
    name: 'with no end in sight, there are no more guesses than pages that were read',
    on: [STDIO_OLDER],
    script: { calls: [null], laterCalls: hang },
    steps: stallsAt(3, 64),
    ledger: { ran: 3 },
  },
  {
    name: 'no more pages than asked for are under way, and an abort cancels them all',
    on: EVERY,
    script: { calls: [null], laterCalls: hang },
    steps: [...stallsAt(5, 4, 'total'), { op: 'await', event: 'cancelled', count: 4 }],
    ledger: { ran: 5 },
  },
  {
    name: 'pages that wait behind a slow one count towards the limit',
    on: [STDIO_OLDER],
    script: { calls: [null, hang] },
    steps: stallsAt(5, 4, 'total'),
    ledger: { ran: 5 },
  },
  {
    name: 'leaving the loop cancels the rest',
    on: [STDIO_OLDER],
    script: { calls: [null, afterCalls(5)], laterCalls: hang },
    steps: [
      loop({ length: 500, tells: 'total' }, { take: 11, value: upTo(11) }),
      { op: 'await', event: 'cancelled', count: 3 },
    ],
    ledger: { ran: [5, 6] },
  },
  {
    name: 'the end of the list cancels the guesses past it',
    on: [STDIO_OLDER],
    script: { calls: [null, afterCalls(3), hang] },
    steps: [loop({ length: 20, tells: 'has_more' }), { op: 'await', event: 'cancelled', count: 1 }],
    ledger: { ran: 3 },
  },
  {
    name: "an error comes at its page's turn, after the items before it",
    on: [STDIO_OLDER],
    script: { calls: [null, afterCalls(5)] },
    steps: [
      loop({ length: 65, tells: 'total', failsFrom: 4 }, { value: upTo(30), error: 'tool', says: ['no such page'] }),
    ],
  },
  {
    name: 'an error past the end never shows',
    on: [STDIO_OLDER],
    script: { calls: [null, afterCalls(3)] },
    steps: [loop({ length: 20, tells: 'has_more', failsFrom: 3 })],
    check: asksFor('page', [1, 2, 3]),
  },
  {
    name: 'a guess that failed is asked for again at its turn',
    on: [STDIO_OLDER],
    script: { calls: [null, null, { do: 'tool-error', message: 'Too many calls at once' }] },
    steps: [loop({ length: 30, tells: 'total' })],
    ledger: { received: 4, ran: 3 },
  },
  {
    name: 'a guess that closing the client cut off is not asked for again',
    on: [STDIO_OLDER],
    script: { calls: [null, null], laterCalls: hang },
    steps: [
      {
        op: 'items',
        tool: 'numbered:page',
        input: { length: 30, tells: 'total' },
        ahead: 4,
        background: true,
        error: 'outcome_unknown',
      },
      { op: 'await', event: 'ran', count: 3 },
      { op: 'sleep', ms: 150 },
      { op: 'close' },
    ],
    ledger: { start: 1, ran: 3 },
  },
  {
    name: 'a page that was no guess fails at once',
    on: [STDIO_OLDER],
    steps: [loop({ length: 20, tells: 'total', failsFrom: 2 }, { value: upTo(10), error: 'tool' })],
    check: asksFor('page', [1, 2]),
  },
  {
    name: 'a page is not asked for again before its Retry-After',
    on: [HTTP_OLDER],
    script: { calls: [null, null], laterCalls: { ...tooMany, headers: { 'retry-after': '3600' } } },
    steps: [
      { op: 'items', tool: 'numbered:page', input: { length: 30, tells: 'total' }, ahead: 4, error: 'unreachable' },
    ],
    ledger: { received: 3 },
  },
  {
    name: 'a 429 halves the number of pages under way',
    on: [HTTP_OLDER],
    script: { calls: [tooMany, null], laterCalls: hang },
    steps: stallsAt(5, 8, 'total'),
    ledger: { ran: 5 },
  },
  {
    name: 'a run of 429s loses no item',
    on: [HTTP_OLDER],
    script: { calls: [null, { ...tooMany, holdsMs: 150 }] },
    steps: [loop({ length: 95, tells: 'total' }, { ahead: 8 })],
    check: asksFor('page', [1, 2, 3, 4, 5, 6, 7, 8, 9, 10]),
  },
  {
    name: 'the server dies with several pages under way, and each item comes once',
    on: [STDIO_OLDER, HTTP_OLDER],
    script: { calls: [null, null, { do: 'die-during' }] },
    steps: [loop({ length: 65, tells: 'total' })],
  },
  {
    name: 'it is refused for a tool that is not safe to repeat, and past its limit',
    on: [STDIO_OLDER],
    steps: [
      loop(
        { length: 5 },
        { tool: 'numbered:once', value: [], error: 'invalid_arguments', says: ['safe to repeat', '`repeatable`'] },
      ),
      loop({ length: 5 }, { ahead: 65, value: [], error: 'invalid_arguments', says: ['from 0 to 64'] }),
      loop({ length: 5, tells: 'has_more' }, { tool: 'numbered:once', ahead: 0 }),
    ],
    ledger: { received: 1 },
  },
  {
    name: 'it must be a whole number',
    on: [STDIO_OLDER],
    only: ['node', 'sandbox'],
    steps: [-1, 1.5].map((ahead) =>
      loop({ length: 5 }, { ahead, value: [], error: 'invalid_arguments', says: ['from 0 to 64'] }),
    ),
    ledger: { received: 0 },
  },
];

export const cases: Case[] = TABLE.map((each) => ({ ...each, name: `ahead: ${each.name}`, manifest }));
