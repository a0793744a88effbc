/** A stdio server's surroundings, its noise, and its end. */
import { root } from '../../support/folders.js';
import { type Case, HTTP, HTTP_OLDER, read, STDIO, STDIO_OLDER, type Step, write } from '../case.js';

/** Launchers that stay between the owner and the server. */
const WRAPPERS = {
  npx: ({ args }) => ({
    command: 'npx',
    args: ['--offline', '--no', '--', 'tsx', ...args],
    cwd: root,
    env: { npm_config_update_notifier: 'false' },
  }),
  'a launcher that passes on no signal': ({ command, args }) => ({
    command: 'sh',
    args: ['-c', 'trap : INT TERM; "$@"; exit $?', 'launcher', command, ...args],
  }),
};
const ENDINGS: Record<string, Step> = {
  closes: { op: 'close' },
  'drops the client': { op: 'drop' },
  returns: { op: 'end', how: 'eof' },
  'gets SIGINT': { op: 'end', how: 'SIGINT' },
  'gets SIGTERM': { op: 'end', how: 'SIGTERM' },
};
/** On Node, a client lives as long as its module. */
const CAN_DROP = ['rust', 'sandbox'];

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
  ...Object.entries(WRAPPERS).flatMap(([wrapper, endpoint]) =>
    Object.entries(ENDINGS).map(
      ([ending, step]): Case => ({
        name: `nothing is left under ${wrapper} when the owner ${ending}`,
        on: [STDIO_OLDER],
        only: step.op === 'drop' ? CAN_DROP : undefined,
        script: { stubborn: true, wrapped: true },
        endpoint,
        steps: [read(), step, { op: 'gone' }],
        ledger: { wrapper: 1, grandchild: 1 },
      }),
    ),
  ),
  {
    name: 'a stubborn server and its child end with a dropped client, whose owner lives on',
    on: STDIO,
    only: CAN_DROP,
    script: { stubborn: true },
    steps: [read(), { op: 'drop' }, { op: 'gone' }, { op: 'end', how: 'eof' }],
    ledger: { grandchild: 1 },
  },
  {
    name: 'dropping the client ends its session',
    on: [HTTP_OLDER],
    only: CAN_DROP,
    steps: [read(), { op: 'drop' }, { op: 'await', event: 'session-ended', count: 1 }],
  },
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
