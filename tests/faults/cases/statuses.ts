/** What an HTTP failure proves, and what it keeps of the server's words. */
import { type Case, HTTP, HTTP_OLDER, reconnects, write } from '../case.js';

const SECRET = 'sk-0123456789abcdef';
const status = (code: number, body: string, more = {}) => ({ do: 'status', status: code, body, ...more });
const ownError = (status: number, code: number, message: string) => ({ do: 'error', status, code, message });

const KINDS = {
  400: 'protocol',
  401: 'auth',
  403: 'auth',
  422: 'protocol',
  500: 'outcome_unknown',
  503: 'outcome_unknown',
};
const BODIES = [
  `no such table, for ${SECRET}`,
  JSON.stringify({ detail: `no such table, for ${SECRET}` }),
  `{"jsonrpc":"2.0","id":$ID,"error":{"code":-32603,"message":"no such table, for ${SECRET}"}}`,
];
/** The limit of what is shown falls inside the secret. */
const LONG_BODY = `no such table ${'é'.repeat(475)}${SECRET} ${'and more '.repeat(1000)}the end`;
/** With that, a 429 is not waited for. */
const MUCH_LATER = { headers: { 'retry-after': '3600' } };
const FAILURES = [
  ...Object.entries(KINDS).flatMap(([code, error]) => BODIES.map((body) => ({ fault: status(+code, body), error }))),
  ...BODIES.map((body) => ({ fault: status(429, body, MUCH_LATER), error: 'unreachable' })),
  { fault: status(500, LONG_BODY), error: 'outcome_unknown' },
];

export const cases: Case[] = [
  {
    name: "an HTTP failure keeps the start of the server's message, without secrets",
    on: HTTP,
    endpoint: (real) => ({ ...real, headers: { 'x-api-key': SECRET } }),
    script: { calls: FAILURES.map(({ fault }) => fault) },
    steps: FAILURES.map(({ error }) => write({ error, says: ['no such table'], hides: ['sk-01', 'the end'] })),
    ledger: { received: FAILURES.length },
  },
  {
    name: "a write's own error is no lost session, whatever its words",
    on: [HTTP_OLDER],
    script: {
      calls: [
        ownError(400, -32602, 'argument session_id is missing'),
        ownError(400, -32000, 'Session not found'),
        ownError(404, -32000, 'no such room'),
        ownError(500, -32603, 'the database session has ended'),
        status(400, 'the checkout session has expired'),
      ],
    },
    steps: [
      write({ error: 'invalid_arguments', says: ['session_id'] }),
      write({ error: 'protocol', says: ['Session not found'] }),
      write({ error: 'protocol', says: ['no such room'] }),
      write({ error: 'outcome_unknown', says: ['database session'] }),
      write({ error: 'protocol', says: ['checkout session'] }),
      write(),
    ],
    ledger: { received: 6, initialize: 1 },
  },
  ...[400, 404].map((code) => ({
    name: `a ${code} that names the request is a lost session if a ping meets it too`,
    on: [HTTP_OLDER],
    script: {
      calls: [status(500, '', { endsSession: true })],
      lostSession: { status: code, message: 'We know of no such session' },
    },
    steps: [write({ error: 'outcome_unknown' }), write(), reconnects(1)],
    ledger: { initialize: 2, ran: 1 },
  })),
  {
    name: 'Retry-After: 0 does not use up all tries at once',
    on: [HTTP_OLDER],
    script: { calls: [status(429, '', { headers: { 'retry-after': '0' }, holdsMs: 600 })] },
    steps: [write()],
    ledger: { ran: 1 },
  },
];
