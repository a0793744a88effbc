/** A stdio server's surroundings, its noise, and its end. */
import { type Case, HTTP, HTTP_OLDER, read, STDIO, STDIO_OLDER, write } from '../case.js';

export const cases: Case[] = [
  {
    name: 'banners and CRLF on stdout',
    on: STDIO,
    script: { banner: 'Server running on stdio\n\n42\n{"level":"info"}\n', lineEnd: '\r\n' },
    steps: [write(), write()],
    ledger: { start: 1 },
  },
  { name: 'a flood on stderr', on: STDIO, script: { flood: true }, steps: [write(), write()], ledger: { start: 1 } },
  {
    name: "the server gets its own variables and a few of the host's, and starts in `cwd` from the SDK folder",
    on: [STDIO_OLDER],
    endpoint: (real) => ({
      ...real,
      cwd: '../work',
      env: { OWN: '${FAULTY_SHARED}', OTHER: '${FAULTY_UNSET:-spare}' },
    }),
    env: () => ({ FAULTY_SHARED: 'shared', FAULTY_SECRET: 'secret', LANG: 'C.UTF-8' }),
    steps: [
      {
        op: 'call',
        tool: 'surroundings',
        input: { names: ['OWN', 'OTHER', 'LANG', 'FAULTY_SECRET'] },
        value: { env: ['shared', 'spare', 'C.UTF-8', null], folder: 'work' },
      },
    ],
  },
  {
    name: 'closing ends a stubborn server and its child',
    on: [STDIO_OLDER],
    script: { stubborn: true },
    steps: [read(), { op: 'close' }, { op: 'gone' }],
    ledger: { grandchild: 1 },
  },
  {
    name: "a server dies while its child holds its output open, and the child doesn't survive",
    on: [STDIO_OLDER],
    script: { stubborn: true, calls: [{ do: 'die-during' }] },
    steps: [write({ error: 'outcome_unknown' }), { op: 'gone' }],
    ledger: { grandchild: 1 },
  },
  ...(['eof', 'SIGINT', 'SIGTERM', 'SIGKILL'] as const).map(
    (how): Case => ({
      name: `a stubborn server and its child end with an owner that never closed: ${how}`,
      on: [STDIO_OLDER],
      script: { stubborn: true },
      steps: [read(), { op: 'end', how }, { op: 'gone' }],
      ledger: { grandchild: 1 },
    }),
  ),
  {
    name: 'an open session does not keep its owner alive',
    on: [HTTP_OLDER],
    steps: [read(), { op: 'end', how: 'eof' }],
  },
  {
    name: 'a call that timed out does not keep its owner alive',
    on: HTTP,
    script: { calls: [null, { do: 'hang' }] },
    steps: [read(), read({ timeoutMs: 500, error: 'timeout' }), { op: 'end', how: 'eof' }],
  },
];
