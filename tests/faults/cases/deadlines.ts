/** Timeouts, progress and cancelling. A first call makes the connection, so that a short timeout covers only the call. */
import { type Case, EVERY, HTTP_OLDER, read, reconnects, STDIO_OLDER, write } from '../case.js';

const cancelled = { op: 'await', event: 'cancelled', count: 1 } as const;

export const cases: Case[] = [
  {
    name: 'a reply that never comes times out, and is cancelled',
    on: EVERY,
    script: { calls: [null, { do: 'hang' }] },
    steps: [read(), read({ timeoutMs: 2000, error: 'timeout' }), cancelled, read(), reconnects(0)],
    ledger: { ran: 3 },
  },
  {
    name: "the manifest's timeout is the default",
    on: [STDIO_OLDER],
    script: { calls: [null, { do: 'hang' }] },
    manifest: { timeoutMs: 2000 },
    steps: [read({ timeoutMs: 60_000 }), write({ error: 'timeout', withinMs: 30_000 }), cancelled],
  },
  {
    name: 'an aborted call is cancelled',
    on: EVERY,
    script: { calls: [{ do: 'hang' }] },
    steps: [
      write({ background: true, aborted: true }),
      { op: 'await', event: 'ran', count: 1 },
      { op: 'abort' },
      cancelled,
      read(),
    ],
    ledger: { start: 1, ran: 2 },
  },
  {
    name: 'progress keeps a long call alive',
    on: EVERY,
    script: { calls: [null, { do: 'progress', forMs: 3500 }] },
    steps: [read(), write({ timeoutMs: 3000, progress: [30, 35] })],
    ledger: { cancelled: 0 },
  },
  {
    name: 'endless progress meets the hard limit',
    on: [STDIO_OLDER],
    script: { calls: [null, { do: 'progress' }] },
    steps: [read(), write({ timeoutMs: 600, error: 'timeout' }), cancelled],
  },
  {
    name: 'a greeting that is never answered',
    on: [STDIO_OLDER, HTTP_OLDER],
    script: { onInitialize: 'silent' },
    steps: [write({ timeoutMs: 1000, error: 'unreachable' })],
    ledger: { received: 0 },
  },
];
