/** Tools that run as tasks, and a server that says that it is busy. `servers/faulty/tasks.mjs` explains the input. */
import assert from 'node:assert/strict';
import {
  type Case,
  EVERY,
  HTTP,
  HTTP_OLDER,
  HTTP_STATELESS,
  type Request,
  read,
  reconnects,
  STDIO_OLDER,
  STDIO_STATELESS,
  type Step,
  write,
} from '../case.js';

const BOTH_ERAS = [STDIO_OLDER, HTTP_STATELESS];
const WORKING = { status: 'working' };
const COMPLETED = { status: 'completed' };
const FAILED = { status: 'failed', statusMessage: 'out of paper' };
const RAN_AS_TASK = { value: { ranAs: 'task' } };
const TEAL = { action: 'accept', content: { colour: 'teal' } };

const saying = (statusMessage: string) => ({ ...WORKING, statusMessage });
const task = (polls: object[], outcome: Partial<Request> = RAN_AS_TASK, more: object = {}): Request => ({
  op: 'call',
  tool: 'task',
  input: { polls, ...more },
  ...outcome,
});
const seen = (event: string, count = 1) => ({ op: 'await', event, count }) as const;
const gapsMs = (entries: { at: number }[]) => entries.slice(1).map(({ at }, index) => at - entries[index].at);

/** A case whose server has tasks, and whose manifest knows that the tool needs one. */
const withTasks = (scenario: Case): Case => ({
  manifest: { tools: [{ name: 'task', requiresTask: true }, { name: 'busy' }] },
  ...scenario,
  script: { tasks: true, ...scenario.script },
});

const TASKS: Case[] = [
  {
    name: 'a task is polled as the server asks, and each new status message is progress',
    on: EVERY,
    steps: [
      task(
        [saying('one'), saying('one'), saying('two'), COMPLETED],
        { ...RAN_AS_TASK, progress: 2 },
        { intervalMs: 150 },
      ),
      task([COMPLETED]),
      { op: 'close' },
    ],
    ledger: { 'task-refused': 0, 'task-started': 2, 'task-polled': 5, 'task-cancelled': 0 },
    // A timer never fires early, however busy the machine is.
    check: (ledger) => assert.ok(gapsMs(ledger.entries('task-polled').slice(0, 4)).every((gap) => gap >= 140)),
  },
  {
    name: "a task's progress comes under the token of the call that started it",
    on: [STDIO_OLDER, HTTP_OLDER],
    steps: [task([{ progress: 1 }, { progress: 2 }, WORKING, COMPLETED], { ...RAN_AS_TASK, progress: 2 })],
  },
  {
    name: "a task's question is asked once, and its status is followed meanwhile",
    on: EVERY,
    elicit: TEAL,
    steps: [
      task([{ asks: true }, { asks: true }, saying('mixing'), WORKING, COMPLETED], {
        value: { ...TEAL, content: { colour: 'teal', size: 3 } },
        progress: 1,
      }),
    ],
    ledger: { 'task-started': 1, 'task-answered': 1 },
  },
  {
    name: 'a task that does not complete with a result is an error',
    on: BOTH_ERAS,
    steps: [
      task(
        [FAILED],
        { error: 'protocol', says: ['jammed', 'out of paper'] },
        { error: { code: -32603, message: 'jammed' } },
      ),
      task(
        [FAILED],
        { error: 'invalid_arguments', says: ['no such'] },
        { error: { code: -32602, message: 'no such' } },
      ),
      task([FAILED], { error: 'protocol', says: ['the task failed: out of paper', 'task-3'] }),
      task([{ status: 'cancelled', statusMessage: 'by an admin' }], { error: 'protocol', says: ['by an admin'] }),
      task([COMPLETED], { error: 'protocol' }, { outcome: 'null' }),
      task(
        [COMPLETED],
        { error: 'tool', says: ['no'] },
        { outcome: '{"isError":true,"content":[{"type":"text","text":"no"}]}' },
      ),
      task([{ status: 'paused' }], { error: 'protocol', says: ['"paused"'] }),
      seen('task-cancelled'),
    ],
    ledger: { 'task-started': 7 },
    check: (ledger) => assert.equal(ledger.entries('task-cancelled').at(-1).taskId, 'task-7'),
  },
  {
    name: "a failed task gives the tool's own error",
    on: [STDIO_OLDER],
    steps: [
      task(
        [FAILED],
        { error: 'tool', says: ['no'] },
        { outcome: '{"isError":true,"content":[{"type":"text","text":"no"}]}' },
      ),
    ],
  },
  {
    name: "an integer that was rounded in a task's result is refused as an argument",
    on: BOTH_ERAS,
    steps: [
      task([COMPLETED], {}, { outcome: '{"content":[],"structuredContent":{"id":314159265358979323846264338327}}' }),
      { op: 'call', tool: 'write', input: { id: 3.1415926535897934e29 }, error: 'invalid_arguments' },
    ],
  },
  {
    name: 'a task is cancelled when its call is aborted, or its client is closed',
    on: EVERY,
    steps: [
      task([WORKING], { background: true, aborted: true }),
      seen('task-polled'),
      { op: 'abort' },
      seen('task-cancelled'),
      task(
        [WORKING],
        { background: true, error: 'outcome_unknown', says: ['closed', 'task-2'] },
        { intervalMs: 20_000 },
      ),
      seen('task-started', 2),
      read(),
      { op: 'close' },
      seen('task-cancelled', 2),
    ],
    ledger: { 'task-started': 2, 'task-cancelled': 2 },
  },
  {
    name: 'a task is cancelled when its client is closed between two tries of a poll',
    on: HTTP,
    steps: [
      task([{ do: 'status', httpStatus: 429, headers: { 'retry-after': '20' } }], {
        background: true,
        timeoutMs: 60_000,
        error: 'outcome_unknown',
        says: ['closed', 'task-1'],
      }),
      seen('task-polled'),
      // Once a later call has its reply, the client has read the poll's 429 too, however busy the machine is.
      read(),
      { op: 'sleep', ms: 150 },
      { op: 'close' },
      seen('task-cancelled'),
    ],
    ledger: { 'task-polled': 1, 'task-cancelled': 1 },
  },
  {
    name: 'a task is cancelled at the timeout, and is looked at before it however long the interval',
    on: BOTH_ERAS,
    steps: [
      read(),
      task([WORKING], { timeoutMs: 2000, error: 'timeout', fields: { retryable: false } }, { intervalMs: 600_000 }),
      seen('task-cancelled'),
    ],
    ledger: { 'task-started': 1, 'task-polled': [1, 2], 'task-cancelled': 1 },
  },
  {
    name: 'after the server has died, the same task is polled',
    on: EVERY,
    script: { restarts: true },
    steps: [task([WORKING, { do: 'die' }, WORKING, COMPLETED])],
    ledger: { start: 2, 'task-started': 1, 'task-cancelled': 0 },
  },
  {
    name: 'only polls that fail in a row count as tries',
    on: HTTP,
    steps: [
      task([503, 429, 503].flatMap((httpStatus) => [{ do: 'status', httpStatus }, WORKING]).concat(COMPLETED), {
        ...RAN_AS_TASK,
        maxTries: 2,
      }),
    ],
    ledger: { 'task-started': 1, 'task-cancelled': 0 },
  },
  {
    name: "a task that can't be followed has an unknown outcome, and is not started again, even if it is repeatable",
    on: HTTP,
    manifest: { tools: [{ name: 'task', requiresTask: true, repeatable: true }] },
    steps: [
      task([{ do: 'forget' }], {
        error: 'outcome_unknown',
        says: ['lost', 'Task not found', 'task-1', 'check its effect'],
      }),
      task([{ do: 'status', httpStatus: 403 }], {
        error: 'outcome_unknown',
        fields: { status: 403, retryable: false },
      }),
      task([{ do: 'status', httpStatus: 429 }], { error: 'outcome_unknown', maxTries: 2 }),
    ],
    ledger: { 'task-started': 3, 'task-polled': 4 },
  },
  ...[
    { how: 'an error', on: [STDIO_OLDER, STDIO_STATELESS, HTTP_STATELESS], script: {} },
    { how: 'a result', on: [HTTP_OLDER], script: { refusesInResult: true } },
  ].map(({ how, ...where }) => ({
    name: `a tool that is not known to need one runs as a task only if the server refuses a plain call, in ${how}`,
    ...where,
    manifest: { tools: [{ name: 'task' }, { name: 'task:optional' }] },
    steps: [task([COMPLETED]), task([COMPLETED], { tool: 'task:optional', value: { ranAs: 'call' } })],
    ledger: { 'task-refused': 1, 'task-started': 1 },
  })),
  {
    name: "a tool's own -32601 is no reason to call it again as a task",
    on: [STDIO_OLDER],
    script: {
      calls: [
        { do: 'error', code: -32601, message: 'upstream' },
        { do: 'tool-error', message: 'MCP error -32601: upstream' },
      ],
    },
    steps: ['protocol', 'tool'].map((error): Request => ({ op: 'call', tool: 'write', error, says: ['upstream'] })),
    ledger: { received: 2 },
  },
  {
    name: 'no task is asked of a server that has not declared tasks',
    on: [STDIO_OLDER],
    script: { tasks: 'undeclared' },
    steps: [task([COMPLETED], { value: { ranAs: 'call' } })],
  },
];

const AWAY = { do: 'away' };
const IN_BACKGROUND = { background: true, timeoutMs: 60_000 } as const;
/** A plain call meets the outage, so the next one opens a second session. */
const ANOTHER_CALL_RECONNECTS: Step[] = [
  seen('away'),
  read({ maxTries: 3, error: ['unreachable', 'outcome_unknown'] }),
  { op: 'up' },
  read(),
  seen('initialize', 2),
  // In Rust, the client lets go of a replaced connection only when it is next used.
  read(),
];

const OUTAGES: Case[] = [
  {
    name: 'a task keeps its session through an outage that outlasts the usual tries, and so do later calls',
    on: HTTP,
    steps: [
      task([AWAY, COMPLETED], { ...RAN_AS_TASK, ...IN_BACKGROUND }),
      seen('away'),
      { op: 'sleep', ms: 4500 },
      { op: 'up' },
      read(),
      reconnects(0),
    ],
    ledger: { 'task-started': 1, 'task-cancelled': 0, 'session-ended': 0 },
  },
  {
    name: 'a task goes on after an outage even if reconnecting is turned off',
    on: [HTTP_OLDER],
    manifest: { reconnect: false, tools: [{ name: 'task', requiresTask: true }] },
    steps: [
      task([AWAY, COMPLETED], { ...RAN_AS_TASK, ...IN_BACKGROUND }),
      seen('away'),
      { op: 'sleep', ms: 500 },
      { op: 'up' },
      read(),
    ],
    ledger: { initialize: 1 },
  },
  {
    name: "a task's session is ended only after the task, though another call has reconnected",
    on: [HTTP_OLDER],
    steps: [
      task([AWAY, WORKING, WORKING, COMPLETED], { ...RAN_AS_TASK, ...IN_BACKGROUND }),
      ...ANOTHER_CALL_RECONNECTS,
      seen('session-ended'),
    ],
    ledger: { initialize: 2, 'task-polled': 4, 'session-ended': 1 },
  },
  ...(
    [
      { op: 'abort', outcome: { aborted: true }, ended: 1 },
      { op: 'close', outcome: { error: 'outcome_unknown', says: ['closed'] }, ended: 2 },
    ] satisfies { op: 'abort' | 'close'; outcome: Partial<Request>; ended: number }[]
  ).map(({ op, outcome, ended }) => ({
    name: `a task is cancelled in its own session at \`${op}\`, though another call has reconnected`,
    on: [HTTP_OLDER],
    steps: [
      task([AWAY, WORKING], { ...outcome, ...IN_BACKGROUND }),
      ...ANOTHER_CALL_RECONNECTS,
      { op },
      seen('session-ended', ended),
    ],
    ledger: { 'task-cancelled': 1, 'session-ended': ended },
  })),
  {
    name: "a task keeps its session after a 408, and after a gateway's page that mentions a session",
    on: [HTTP_OLDER],
    steps: [task([...[408, 503].map((httpStatus) => ({ do: 'status', httpStatus, body: 'no session' })), COMPLETED])],
    ledger: { initialize: 1 },
  },
  {
    name: 'a task is looked for in a new session once the server says that its own is gone',
    on: [HTTP_OLDER],
    steps: [task([{ do: 'status', httpStatus: 404 }], { error: 'outcome_unknown', says: ['Task not found'] })],
    ledger: { initialize: 2, 'task-started': 1 },
  },
  {
    name: "a task's failing polls end at the timeout, or at once if the failure will not pass",
    on: HTTP,
    steps: [
      task([{ do: 'status', httpStatus: 501 }], { error: 'outcome_unknown' }),
      task([{ do: 'status', httpStatus: 503, headers: { 'retry-after': '3600' } }], { error: 'outcome_unknown' }),
      task([{ do: 'status', httpStatus: 503 }], { timeoutMs: 2500, error: 'timeout', says: ['503', 'task-3'] }),
    ],
    check: (ledger) => assert.equal(ledger.entries('task-polled').filter((it) => it.taskId !== 'task-3').length, 2),
  },
  {
    name: "a task's stdio server that keeps dying gets only the usual tries",
    on: [STDIO_OLDER],
    steps: [task([{ do: 'die' }], { error: 'outcome_unknown', says: ['task-1'] })],
    ledger: { start: 5 },
  },
].map((scenario: Case) => ({ ...scenario, script: { tasksPerSession: true } }));

const NO_TASK_OFFERED = { error: 'invalid_arguments', says: ['setting `task`', 'toolbind.json'] };

const SETTING: Case[] = [
  {
    name: 'the setting `task` makes a task of a call that could be plain',
    on: EVERY,
    manifest: { tools: [{ name: 'task:optional', allowsTask: true, wantsTask: true }] },
    steps: [task([saying('one'), COMPLETED], { ...RAN_AS_TASK, tool: 'task:optional', progress: 1 })],
  },
  {
    name: 'the setting `task` is an error for a tool that lists no task',
    on: [STDIO_OLDER],
    manifest: { tools: [{ name: 'write', wantsTask: true }] },
    steps: [write(NO_TASK_OFFERED)],
    ledger: { received: 0 },
  },
  {
    name: 'with the setting `task`, a newer server decides whether a call is a task',
    on: [HTTP_STATELESS],
    manifest: { tools: ['write', 'task:optional'].map((name) => ({ name, wantsTask: true })) },
    steps: [write(), task([COMPLETED], { ...RAN_AS_TASK, tool: 'task:optional' })],
  },
  {
    name: 'the setting `task` is an error on a server that has not declared tasks',
    on: BOTH_ERAS,
    script: { tasks: 'undeclared' },
    manifest: { tools: [{ name: 'write', allowsTask: true, wantsTask: true }] },
    steps: [write(NO_TASK_OFFERED)],
    ledger: { received: 0 },
  },
  {
    name: 'the help of a timeout names the setting `task` if the server offers a task',
    on: BOTH_ERAS,
    script: { calls: [null, { do: 'hang' }] },
    manifest: { tools: [{ name: 'write', allowsTask: true }] },
    steps: [read(), write({ timeoutMs: 500, error: 'timeout', says: ['"task": true'] })],
  },
  {
    name: 'the help of a timeout does not name the setting `task` for a tool that lists no task',
    on: [STDIO_OLDER],
    script: { calls: [null, { do: 'hang' }] },
    steps: [read(), write({ timeoutMs: 500, error: 'timeout', hides: ['as a task'] })],
  },
];

const BUSY: Case[] = [
  {
    name: 'a busy server is asked again, more and more slowly, and past the limit on rounds with questions',
    on: [HTTP_STATELESS],
    steps: [{ op: 'call', tool: 'busy', input: { rounds: 11 }, value: { rounds: 11 }, progress: 0 }],
    ledger: { busy: 12 },
    check(ledger) {
      const gaps = gapsMs(ledger.entries('busy'));
      assert.ok(gaps[0] >= 45 && gaps[10] >= 240, `${gaps}`);
    },
  },
  {
    name: 'a server that stays busy meets the timeout',
    on: [STDIO_STATELESS],
    steps: [read(), { op: 'call', tool: 'busy', timeoutMs: 1000, error: 'timeout' }],
    ledger: { busy: [1, 7] },
  },
  {
    name: "a repeatable call keeps a busy server's state over a reconnect",
    on: [STDIO_STATELESS],
    manifest: { tools: [{ name: 'busy', repeatable: true }] },
    steps: [{ op: 'call', tool: 'busy', input: { rounds: 2, diesAt: 1 }, value: { rounds: 2 } }],
    check: (ledger) =>
      assert.deepEqual(
        ledger.entries('busy').map(({ round }) => round),
        [0, 1, 1, 2],
      ),
  },
];

export const cases: Case[] = [...TASKS, ...OUTAGES, ...SETTING, ...BUSY].map(withTasks);
