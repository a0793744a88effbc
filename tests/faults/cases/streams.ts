/** What a server may do with its streams and batches, and how a session is lost or left behind. */
import assert from 'node:assert/strict';
import {
  type Case,
  HTTP,
  HTTP_OLDER,
  HTTP_STATELESS,
  type Request,
  read,
  reconnects,
  STDIO_OLDER,
  write,
} from '../case.js';

const saying = (text: string, id = '$ID') =>
  `{"jsonrpc":"2.0","id":${id},"result":{"content":[{"type":"text","text":"${text}"}]}}`;
const failing = (id: string, message: string) =>
  `{"jsonrpc":"2.0","id":${id},"error":{"code":-32000,"message":"${message}"}}`;
const FINE = saying('fine');
const NOTICE = '{"jsonrpc":"2.0","method":"notifications/message","params":{"level":"info","data":"a, \\"b\\" ]"}}';
const unreadable = (id: string) => `{"jsonrpc":"2.0","id":${id},"result":{"structuredContent":[NaN]}}`;
const unknown = { error: 'outcome_unknown' };

/** A call that the server answers with exactly this input. One that waits for more ends as a `timeout`. */
const verbatim = (input: object, outcome: Partial<Request> = { value: 'fine' }): Request => ({
  op: 'call',
  tool: 'verbatim',
  input,
  timeoutMs: 20_000,
  ...outcome,
});
const batch = (members: string[], outcome?: Partial<Request>) => verbatim({ texts: [`[${members}]`] }, outcome);

const BATCHES = [
  batch([NOTICE, FINE]),
  batch([FINE, NOTICE]),
  batch([saying('not this', '9999'), '7', FINE]),
  batch([failing('9999', 'not this'), FINE]),
  batch([NOTICE, failing('$ID', 'disk full')], { error: 'protocol', says: ['disk full'] }),
  batch([NOTICE, unreadable('9999'), FINE]),
  batch([NOTICE, unreadable('$ID')], { error: 'protocol', says: ["can't be read"] }),
  verbatim({ texts: [`[${NOTICE},${FINE.slice(0, -9)}`] }, { error: 'protocol', says: ["can't be read"] }),
  verbatim({ texts: ['[]', `[info] sending ${saying('not this')}`, `[${saying('not this')}] was sent`, FINE] }),
];

const SKIPPED_LINES = [
  ': a comment',
  ':',
  'keepalive: 1',
  'no colon',
  'data',
  'id',
  'id: a\0b',
  'event',
  'retry: 1.5',
  'retry: -1',
  'retry:',
  'retry: 99999999999999999999999',
  ` data: ${saying('not this')}`,
  `Data: ${saying('not this')}`,
  `\ufeffdata: ${saying('not this')}`,
];
const [HEAD, TAIL] = [FINE.slice(0, 17), FINE.slice(17)];
const inLatin1 = (text: string) => Buffer.from(text).toString('latin1');
const [BEFORE_CUT, AFTER_CUT] = inLatin1(`data: ${saying('é')}\n\n`).split(/(?<=Ã)/);

const EVENT_STREAMS = [
  ...[
    [`: first\n${SKIPPED_LINES.join('\n\n')}\n\ndata: ${FINE}\n\n`],
    [`data: ${HEAD}\n${SKIPPED_LINES.join('\n')}\ndata: ${TAIL}\n\n`],
    [`event: a\nevent: message\nid: 1\nid: 2\nretry: 1\nretry: 2\ndata:${FINE}\n\n`],
    [`\ufeffdata: ${FINE}\n\n`],
    [`data: ${HEAD}\rdata: ${TAIL}\r\r`],
    [`data: ${HEAD}\r`, `\ndata: ${TAIL}\r`, '\n', '\r', '\n'],
    ['da', `ta: ${HEAD}`, `${TAIL}\n`, '\n'],
  ].map((chunks) => verbatim({ chunks })),
  verbatim({ chunks: ['\xef', `\xbb\xbfdata: ${FINE}\n\n`], encoding: 'latin1' }),
  verbatim({ chunks: [BEFORE_CUT, AFTER_CUT], encoding: 'latin1' }, { value: 'é' }),
  // An event counts only once an empty line has ended it.
  verbatim({ chunks: [`data: ${FINE}\n`] }, unknown),
];

const poll = (fields: object) => ({ do: 'poll', ...fields });
const times = (count: number, each: unknown) => Array(count).fill(each);

/** Asserts that each poll came at least so long after the one before. A timer may fire a little early. */
function pausesOfAtLeast(ledger, pauses: number[]) {
  const moments = [...ledger.entries('closed-for-polling'), ...ledger.entries('polled')].map(({ at }) => at);
  for (const [index, least] of pauses.entries()) {
    assert.ok(moments[index + 1] - moments[index] >= least * 0.9, `polls at ${moments}`);
  }
}

const LOST_BEHIND_200 = { status: 200, message: 'Session not found' };

export const cases: Case[] = [
  ...[
    { how: '', on: [STDIO_OLDER, HTTP_OLDER], script: {} },
    { how: ', as an event', on: [HTTP_STATELESS], script: { streams: true } },
  ].map(({ how, ...where }) => ({
    name: `each member of a batch is read by itself${how}`,
    ...where,
    steps: BATCHES,
    ledger: { received: BATCHES.length },
  })),
  {
    name: "an error in a batch is the write's own, and one without an id beside a result fails no call",
    on: [HTTP_OLDER],
    script: {
      calls: [
        { do: 'wait', event: 'received', count: 4 },
        { do: 'status', status: 404, body: `[${failing('$ID', 'no such room')}]` },
      ],
    },
    steps: [
      write({ background: true }),
      { op: 'await', event: 'ran', count: 1 },
      write({ error: 'protocol', says: ['no such room'] }),
      batch([failing('null', 'not this'), FINE]),
      read(),
    ],
    ledger: { received: 4, initialize: 1 },
  },
  {
    name: 'every legal line of an event stream is read or skipped',
    on: HTTP,
    steps: EVENT_STREAMS,
    ledger: { received: EVENT_STREAMS.length },
  },

  {
    name: 'a stream is polled for as long as it is quiet, at the pace that the server sets',
    on: [HTTP_OLDER],
    script: { calls: [poll({ retryMs: 150, polls: times(7, 'quiet') })] },
    steps: [read(), reconnects(0)],
    ledger: { polled: 8, ran: 1 },
    check: (ledger) => pausesOfAtLeast(ledger, times(8, 150)),
  },
  {
    name: 'a stream without `retry` is polled with growing pauses',
    on: [HTTP_OLDER],
    script: { calls: [poll({ polls: times(2, 'quiet') })] },
    steps: [write()],
    ledger: { polled: 3, ran: 1 },
    check: (ledger) => pausesOfAtLeast(ledger, [100, 200, 400]),
  },
  {
    name: 'a poll that fails for a passing cause is made again, after any Retry-After',
    on: [HTTP_OLDER],
    script: {
      calls: [
        poll({
          retryMs: 0,
          polls: [
            { status: 503, headers: { 'retry-after': '1' } },
            { status: 409 },
            { status: 502 },
            'quiet',
            { status: 429 },
            'reset',
          ],
        }),
      ],
    },
    steps: [write()],
    ledger: { polled: 7, ran: 1 },
    check: (ledger) => pausesOfAtLeast(ledger, [25, 1000]),
  },
  {
    name: 'five failed polls in a row, or one that is refused, mean that the stream is cut',
    on: [HTTP_OLDER],
    script: { calls: [503, 404, 405, 501, 200].map((status) => poll({ laterPolls: { status } })) },
    steps: times(5, write(unknown)),
    ledger: { polled: 5 + 4, ran: 5 },
  },
  {
    name: 'a poll names the id of the last whole event',
    on: [HTTP_OLDER],
    script: {
      calls: [
        poll({ id: 'a', first: 'id: early\ndata: \n\nid: a\n\n' }),
        poll({ id: 'b', first: 'id: b\ndata: \n\nid:\n\nid: x\0\n\nid: cut\ndata: {' }),
        poll({ id: 'é☃' }),
      ],
    },
    steps: times(3, write()),
    ledger: { polled: 3, ran: 3 },
  },
  {
    name: 'polling ends with the call',
    on: [HTTP_OLDER],
    script: { calls: [poll({ retryMs: 500, laterPolls: 'quiet' })] },
    steps: [
      write({ background: true, aborted: true }),
      { op: 'await', event: 'polled', count: 1 },
      { op: 'abort' },
      { op: 'sleep', ms: 2000 },
    ],
    ledger: { polled: [1, 3] },
  },
  {
    name: 'the reply to `initialize` is polled for too',
    on: [HTTP_OLDER],
    script: { onInitialize: 'poll' },
    steps: [write()],
    ledger: { initialize: 1, polled: 1 },
  },
  {
    name: 'a stream of the stateless revision is not polled',
    on: [HTTP_STATELESS],
    script: { calls: [poll({})] },
    steps: [write(unknown)],
    check: (ledger) => assert.ok(ledger.entries('request').every(({ method }) => method === 'POST')),
  },
  {
    name: "the server's own stream is opened again, however often it fails or closes",
    on: [HTTP_OLDER],
    script: { listens: [{ status: 502 }, ...times(5, 'quiet'), 'reset'], calls: [{ do: 'accept' }] },
    steps: [write({ timeoutMs: 20_000 })],
    ledger: { listened: 8, ran: 1 },
  },

  ...[-32601, -32600].map(
    (code): Case => ({
      name: `an error in answer to a notification fails no call, and a later one without an id does (${code})`,
      on: [STDIO_OLDER],
      script: { onNotification: { code }, calls: [null, { do: 'hang' }] },
      steps: [
        write(),
        write({ background: true, aborted: true }),
        { op: 'await', event: 'ran', count: 2 },
        { op: 'abort' },
        { op: 'await', event: 'cancelled', count: 1 },
        write(),
        verbatim({ texts: [failing('null', 'too long')] }, { error: 'protocol', says: ['too long'] }),
      ],
      ledger: { start: 1, ran: 3 },
    }),
  ),
  {
    name: 'once a call is answered, an error without an id is no answer to `initialized`',
    on: [STDIO_OLDER],
    steps: [write(), verbatim({ texts: [failing('null', 'too long')] }, { error: 'protocol', says: ['too long'] })],
  },
  ...[
    { status: 200, code: -32601 },
    { status: 200, code: -32601, streams: true },
    { status: 400, code: -32600 },
    { status: 404, code: -32601 },
    { status: 500, code: -32601 },
  ].map(({ streams, ...onNotification }) => ({
    name: `an error in answer to \`initialized\` is ignored (HTTP ${onNotification.status}${streams ? ', as an event' : ''})`,
    on: [HTTP_OLDER],
    // The reply comes on the server's own stream, which must have been opened all the same.
    script: { streams, onNotification, calls: [{ do: 'accept' }] },
    steps: [write({ timeoutMs: 20_000 })],
    ledger: { initialize: 1, ran: 1 },
  })),
  {
    name: 'a 401 in answer to `initialized` is not ignored',
    on: [HTTP_OLDER],
    script: { onNotification: { status: 401, code: -32601 } },
    steps: [write({ error: 'auth' })],
    ledger: { received: 0 },
  },

  ...[false, true].map((streams) => ({
    name: `a session that is lost behind 200 is renewed, and only a read is sent again${streams ? ', as an event' : ''}`,
    on: [HTTP_OLDER],
    script: { streams, lostSession: LOST_BEHIND_200, calls: [{ do: 'lose-session' }, null, { do: 'lose-session' }] },
    steps: [
      write({ ...unknown, says: ['Session not found'], fields: { code: -32000, retryable: false } }),
      write(),
      read(),
      reconnects(2),
    ],
    ledger: { initialize: 3, ran: 4 },
  })),
  {
    name: "a tool's own error about a session, behind 200, leaves the session as it is",
    on: [HTTP_OLDER],
    script: { streams: true, laterCalls: { do: 'error', code: -32000, message: 'Session not found' } },
    steps: [read({ error: 'protocol', says: ['Session not found'], times: 3 })],
    ledger: { initialize: 1, received: 3 },
  },

  {
    name: 'a session is ended although its call was aborted and its client closed before the id came',
    on: [HTTP_OLDER],
    script: { initializeAfterMs: 2500 },
    steps: [
      write({ background: true, aborted: true }),
      { op: 'await', event: 'initialize', count: 1 },
      { op: 'abort' },
      { op: 'close' },
      { op: 'await', event: 'session-ended', count: 1 },
    ],
    ledger: { initialize: 1, received: 0 },
  },
];
