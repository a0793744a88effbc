/** The fields that a program decides by, the advice for each status, and the number of tries. */
import { type Case, EVERY, HTTP, HTTP_OLDER, HTTP_STATELESS, read, STDIO_OLDER, write } from '../case.js';

const SECRET = 'sk-0123456789abcdef';
const PIN = '8675309123';
const DATA = { field: 'level', limits: [0, 100], retry: null };
const REVISIONS = { supported: ['2099-01-01'] };
const ONE_TRY = { maxTries: 1 };

const status = (code: number, more = {}) => ({ do: 'status', status: code, ...more });
const wait = (retryAfter: string) => ({ headers: { 'retry-after': retryAfter } });
const rpcBody = (id: string, data: unknown = DATA, code = -32001) =>
  `{"jsonrpc":"2.0","id":${id},"error":{"code":${code},"message":"refused","data":${JSON.stringify(data)}}}`;

/** For each status: the kind, which calls can be sent again, and words of the advice. */
const STATUSES = [
  [400, 'protocol', 'none', 'check the arguments'],
  [401, 'auth', 'none', 'header'],
  [402, 'protocol', 'none', 'payment'],
  [403, 'auth', 'none', 'permission'],
  [405, 'unreachable', 'none', 'check the URL'],
  [407, 'unreachable', 'none', 'proxy'],
  [408, 'protocol', 'reads', 'slow request'],
  [409, 'protocol', 'none', 'see its message'],
  [413, 'protocol', 'none', 'send less'],
  [415, 'protocol', 'none', 'Content-Type'],
  [429, 'unreachable', 'all', 'rate of calls'],
  [431, 'protocol', 'none', 'shorten'],
  [500, 'outcome_unknown', 'reads', 'see its log'],
  [501, 'outcome_unknown', 'none', 'check the URL'],
  [502, 'outcome_unknown', 'reads', 'gateway'],
  [503, 'outcome_unknown', 'reads', 'overloaded'],
] as const;

/** Values of `Retry-After`, and the wait that each means. */
const WAITS: [string, number | undefined][] = [
  ['7', 7000],
  ['0', 0],
  ['Sun, 06 Nov 1994 08:49:37 GMT', 0],
  ['Sun Nov  6 08:49:37 1994', 0],
  ['9'.repeat(30), (2 ** 32 - 1) * 1000],
  ['1.5', undefined],
  ['-5', undefined],
  ['soon', undefined],
];

const ECHOES = { seen: [`key ${SECRET}`], [SECRET]: { pin: Number(PIN) }, kept: 7 };
const WITHOUT_ECHOES = { seen: ['key [hidden]'], '[hidden]': { pin: '[hidden]' }, kept: 7 };

export const cases: Case[] = [
  {
    name: 'a JSON-RPC error has its code and data, and a tool error has neither',
    on: EVERY,
    script: {
      calls: [
        { do: 'error', code: -32602, message: 'level is too high', data: DATA },
        { do: 'error', code: 17, message: 'disk full', data: false },
        { do: 'error', code: -32603, message: 'disk full', data: null },
        { do: 'tool-error', message: 'no such room' },
        { do: 'error-without-id' },
      ],
    },
    steps: [
      write({ error: 'invalid_arguments', fields: { code: -32602, data: DATA, retryable: false } }),
      read({ error: 'protocol', fields: { code: 17, data: false, retryable: false } }),
      read({ error: 'protocol', fields: { code: -32603, retryable: false } }),
      read({ error: 'tool', fields: { retryable: false } }),
      read({ error: 'protocol', fields: { code: -32700, retryable: false } }),
    ],
  },
  {
    name: 'an error has no code that the server did not send',
    on: [STDIO_OLDER, HTTP_STATELESS],
    steps: [
      '{"jsonrpc":"2.0","id":$ID}',
      '{"jsonrpc":"2.0","id":$ID,"error":"no"}',
      '{"jsonrpc":"2.0","id":$ID,"result":{"content":NaN}}',
    ].map((text) => ({
      op: 'call',
      tool: 'verbatim',
      input: { texts: [text] },
      error: 'protocol',
      fields: { retryable: false },
      hides: ['2147483648'],
    })),
  },
  {
    name: 'each status has its own advice, and says which calls can be sent again',
    on: HTTP,
    manifest: ONE_TRY,
    script: { calls: STATUSES.flatMap(([code]) => [status(code), status(code)]) },
    steps: STATUSES.flatMap(([code, error, again, advice]) => [
      read({
        error,
        fields: { status: code, retryable: again !== 'none' },
        says: [advice],
        hides: advice === 'check the URL' ? [] : ['ends in /mcp'],
      }),
      write({
        error,
        fields: { status: code, retryable: again === 'all' },
        says: [error === 'outcome_unknown' ? 'check its effect' : advice],
      }),
    ]),
    ledger: { received: STATUSES.length * 2 },
  },
  {
    name: 'an HTTP failure keeps the JSON-RPC error in its body, and its Retry-After',
    on: HTTP,
    manifest: ONE_TRY,
    script: { calls: [400, 401, 403, 429, 503].map((code) => status(code, { body: rpcBody('$ID'), ...wait('30') })) },
    steps: (
      [
        [400, 'protocol', false],
        [401, 'auth', true],
        [403, 'auth', true],
        [429, 'unreachable', true],
        [503, 'outcome_unknown', false],
      ] as const
    ).map(([status, error, retryable]) =>
      write({ error, fields: { code: -32001, data: DATA, status, retryAfterMs: 30_000, retryable } }),
    ),
  },
  {
    name: 'Retry-After is whole seconds or a date',
    on: [HTTP_STATELESS],
    manifest: ONE_TRY,
    script: { calls: WAITS.map(([header]) => status(429, wait(header))) },
    steps: WAITS.map(([, retryAfterMs]) =>
      write({
        error: 'unreachable',
        fields: { status: 429, retryAfterMs, retryable: true },
        says: retryAfterMs ? [`a wait of ${retryAfterMs / 1000} s`] : [],
      }),
    ),
  },
  ...(
    [
      [400, 'protocol', false],
      [403, 'auth', false],
      [503, 'unreachable', true],
    ] as const
  ).map(([status, error, retryable]) => ({
    name: `a handshake that meets ${status} gives the call its fields`,
    on: HTTP,
    manifest: ONE_TRY,
    script: { everyRequest: { status, body: rpcBody('null') } },
    steps: [write({ error, fields: { code: -32001, data: DATA, status, retryable } })],
  })),
  {
    name: 'a server that refuses every revision gives the call its fields',
    only: ['rust', 'sandbox'],
    on: HTTP,
    manifest: ONE_TRY,
    script: { everyRequest: { status: 400, body: rpcBody('null', REVISIONS, -32022) } },
    steps: [write({ error: 'protocol', fields: { code: -32022, data: REVISIONS, status: 400, retryable: false } })],
  },
  {
    name: "an error's data has no secret, as a value, a key or a number",
    on: HTTP,
    endpoint: (real) => ({ ...real, headers: { 'x-api-key': SECRET, 'x-pin': PIN } }),
    script: {
      calls: [
        ...[200, 400].map((status) => ({ do: 'error', status, code: -32001, message: 'refused', data: ECHOES })),
        status(500, { body: rpcBody('$ID', ECHOES) }),
      ],
    },
    steps: [undefined, 400, 500].map((status) =>
      write({
        error: status === 500 ? 'outcome_unknown' : 'protocol',
        fields: { code: -32001, data: WITHOUT_ECHOES, status, retryable: false },
        hides: [SECRET, PIN],
      }),
    ),
  },
  {
    name: 'after a timeout or a death, only a repeatable call can be sent again',
    on: [STDIO_OLDER],
    manifest: ONE_TRY,
    script: { calls: [null, { do: 'hang' }, { do: 'hang' }, { do: 'die-during' }, { do: 'die-during' }] },
    steps: [
      read(),
      read({ timeoutMs: 300, error: 'timeout', fields: { retryable: true } }),
      write({ timeoutMs: 300, error: 'timeout', fields: { retryable: false } }),
      read({ error: 'outcome_unknown', fields: { retryable: true } }),
      write({ error: 'outcome_unknown', fields: { retryable: false } }),
    ],
  },
  {
    name: 'a write to a server that is down can be sent again',
    on: [HTTP_OLDER],
    down: true,
    manifest: ONE_TRY,
    steps: [write({ error: 'unreachable', fields: { retryable: true } }), { op: 'up' }, write()],
    ledger: { ran: 1 },
  },
  {
    name: 'a write to a server that never answers the handshake can be sent again',
    on: [STDIO_OLDER],
    manifest: { timeoutMs: 300 },
    script: { onInitialize: 'silent' },
    steps: [write({ error: 'unreachable', fields: { retryable: true } })],
  },
  {
    name: 'trying again does not help with a missing command',
    on: [STDIO_OLDER],
    endpoint: () => ({ command: 'toolbind-test-no-such-command' }),
    steps: [read({ error: 'unreachable', fields: { retryable: false } })],
  },
  {
    name: "maxTries limits the tries, and a call's own wins",
    on: [HTTP_OLDER],
    manifest: { maxTries: 2 },
    script: { laterCalls: status(503) },
    steps: [
      read({ error: 'outcome_unknown' }),
      read({ maxTries: 3, error: 'outcome_unknown' }),
      write({ maxTries: 3, error: 'outcome_unknown' }),
      read({ maxTries: 0, error: 'invalid_arguments', says: ['maxTries'] }),
    ],
    ledger: { received: 2 + 3 + 1 },
  },
  {
    name: 'maxTries can be more than the default',
    on: [HTTP_STATELESS],
    script: { calls: Array(5).fill(status(429)) },
    steps: [write({ maxTries: 6 })],
    ledger: { received: 6, ran: 1 },
  },
  {
    name: 'maxTries is exact, even while the server answers other calls',
    on: [HTTP_STATELESS],
    script: { calls: [null, status(429, wait('2')), null, status(429)] },
    steps: [
      read(),
      write({ maxTries: 2, background: true, error: 'unreachable' }),
      { op: 'await', event: 'received', count: 2 },
      read(),
    ],
    ledger: { received: 4 },
  },
];
