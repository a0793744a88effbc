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
const toolError = (message: string) => ({ do: 'tool-error', message });
const rateLimited = toolError('GitLab API error: 429');
const saying = (text: string, isError = false) => ({ content: [{ type: 'text', text }], isError });
/** Gives `result` to each call beyond `atOnce`. With 0, that is every call. */
const overload = (atOnce: number, result: object) => ({ do: 'overload', atOnce, result });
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
  ...[
    { tool: 'numbered:page', tells: 'links', argument: 'page', positions: [1, 2, 3, 4, 5, 6, 7, 8] },
    { tool: 'numbered:offset', tells: 'links', argument: 'offset', positions: [0, 10, 20, 30, 40, 50, 60, 70] },
    { tool: 'numbered:offset', tells: 'total_pages', argument: 'offset', positions: [0, 10, 20, 30, 40, 50, 60, 70] },
  ].map(({ tool, tells, argument, positions }) => ({
    name: `by ${argument}, only the empty page that a lazy loop asks for lies past the end in \`${tells}\``,
    on: [STDIO_OLDER],
    script: { calls: [null, afterCalls(5)] },
    steps: [loop({ length: 70, tells }, { tool })],
    check: asksFor(argument, positions),
  })),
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
    name: 'so is the next page, if a guess was under way beside it',
    on: [STDIO_OLDER],
    script: { calls: [null, toolError('Busy')] },
    steps: [loop({ length: 30, tells: 'total' })],
    ledger: { received: 5, cancelled: 0 },
  },
  {
    name: 'a page that fails alone as well costs one more ask, with no guess beside it',
    on: [STDIO_OLDER],
    steps: [
      loop({ length: 500, tells: 'total', failsFrom: 2 }, { value: upTo(10), error: 'tool', hides: ['lower `ahead`'] }),
    ],
    check: asksFor('page', [1, 2, 2, 3, 4, 5]),
  },
  ...Object.entries({
    'a tool error': saying('Busy', true),
    'text that reads as an error': saying('Error: busy'),
    'an error in place of items': saying('{"error": "busy"}'),
    'an empty list': saying('{"hits": []}'),
    'an empty list and a total of 0': saying('{"hits": [], "total": 0, "has_more": false}'),
    'an empty list that has more': saying('{"hits": [], "has_more": true}'),
    'an empty list short of its pages': saying('{"hits": [], "total_pages": 7}'),
    'two blocks of JSON': { content: ['{"error": "busy"}', '{"wait": 1}'].map((text) => ({ type: 'text', text })) },
    'an empty list short of its total': saying('{"hits": [], "total": 65}'),
  }).map(([answer, result]) => ({
    name: `a server that takes one call at a time, and answers others with ${answer}, loses no item`,
    on: [STDIO_OLDER],
    script: { laterCalls: overload(1, result) },
    steps: [loop({ length: 65 }, { ahead: 8 })],
  })),
  {
    name: 'an empty page is believed once it has come alone',
    on: [STDIO_OLDER],
    steps: [loop({ length: 10 })],
    check: asksFor('page', [1, 2, 2, 3]),
  },
  {
    name: 'an empty page is believed at once if a flag confirms the end',
    on: [STDIO_OLDER],
    script: { calls: [null, overload(0, saying('{"hits": [], "has_more": false}'))] },
    steps: [loop({ length: 10 })],
    ledger: { received: [2, 3] },
  },
  {
    name: 'an empty page is not believed if the client is closed before it can be asked for again',
    on: [STDIO_OLDER],
    script: { calls: [null, null, hang] },
    steps: [
      { op: 'items', tool: 'numbered:page', input: { length: 10 }, ahead: 4, background: true, error: 'unreachable' },
      { op: 'await', event: 'ran', count: 3 },
      { op: 'sleep', ms: 150 },
      { op: 'close' },
    ],
    ledger: { start: 1, ran: 3 },
  },
  ...Object.entries({
    'a tool error': rateLimited,
    'a JSON-RPC error': { do: 'error', code: -32603, message: 'Too Many Requests' },
    'a successful reply': overload(0, saying('{"error": "rate_limited"}')),
  }).map(([form, fault]) => ({
    name: `a rate limit in ${form} is waited out`,
    on: [STDIO_OLDER],
    script: { calls: [null, null, fault, fault] },
    steps: [loop({ length: 30, tells: 'total' })],
    ledger: { received: 5 },
  })),
  {
    name: 'after a rate limit the loop stays slowed',
    on: [STDIO_OLDER],
    script: { calls: [null, rateLimited, null, null, null, null], laterCalls: hang },
    steps: stallsAt(7, 4, 'total'),
    ledger: { ran: 7 },
  },
  {
    name: 'a rate limit that lasts ends the loop, and the help says to lower `ahead`',
    on: [STDIO_OLDER],
    script: { calls: [null, null], laterCalls: rateLimited },
    steps: [loop({ length: 30, tells: 'total' }, { value: upTo(20), error: 'tool', says: ['429', 'lower `ahead`'] })],
    ledger: { received: 6 },
  },
  ...[0, 4].map((ahead) => ({
    name: `a rate limit is final if no pages were fetched side by side, with ${ahead} ahead`,
    on: [STDIO_OLDER],
    script: { calls: [null, rateLimited] },
    steps: [loop({ length: 20, tells: 'total' }, { ahead, value: upTo(10), error: 'tool', hides: ['lower `ahead`'] })],
    ledger: { received: 2 },
  })),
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
    name: 'a page that was under way alone fails at once',
    on: [STDIO_OLDER],
    steps: [loop({ length: 20, tells: 'total', failsFrom: 2 }, { value: upTo(10), error: 'tool' })],
    check: asksFor('page', [1, 2]),
  },
  {
    name: 'a page is not asked for again before its Retry-After',
    on: [HTTP_OLDER],
    script: { calls: [null, null], laterCalls: { ...tooMany, headers: { 'retry-after': '3600' } } },
    steps: [
      {
        op: 'items',
        tool: 'numbered:page',
        input: { length: 30, tells: 'total' },
        ahead: 4,
        error: 'unreachable',
        says: ['lower `ahead`'],
      },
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
