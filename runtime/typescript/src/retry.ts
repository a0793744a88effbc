import type { RequestOptions } from '@modelcontextprotocol/client';
import type { Connection } from './connection.js';
import { Deadline, MAX_TIMER_MS } from './deadline.js';
import { type CallTarget, type ErrorDetails, type ErrorKind, McpError, unknownToolHelp } from './error.js';
import { endsSession, type Fault, isRetryable, toFault } from './fault.js';
import type { JsonObject } from './json.js';
import { platform } from './platform.js';
import type { SharedConnection } from './shared-connection.js';
import type { Task } from './task.js';
import type { CallOptions, Progress } from './types.js';

/** The waits between a call's tries, which are five by default. Any further try waits as long as the last. */
const BACKOFF_MS = [100, 300, 900, 2000];
/**
 * If the server has answered other calls since our last try, it is alive and this call was unlucky. Up to this many
 * such tries don't count towards the five. A limit that the user has set is exact.
 */
const MAX_UNCOUNTED_TRIES = 10;
/** The wait after each `input_required` with no question, by which a server says that it is busy. */
const BUSY_PAUSES_MS = [50, 100, 200, 250];
const CHECK_FIRST = 'it may have run: check its effect before you call again';
const TASK_HINT = '; to run the tool as a task, give it the setting `"task": true`';

export interface RetryOptions extends CallOptions {
  /** Called as soon as a try gets HTTP 429, whether or not another try follows. */
  onRateLimit?: (() => void) | undefined;
}

export interface RetryableRequest {
  target: CallTarget;
  repeatable: boolean;
  timeoutMs: number;
  /** `requestState` is what a busy server has asked us to send back. */
  send(connection: Connection, options: RequestOptions, requestState: string | undefined): Promise<JsonObject>;
  /** Once `send` has started a task, later tries follow that, and the request is never sent again. */
  toolCall?: { readonly task: Task | undefined; readonly couldBeTask: boolean } | undefined;
}

/**
 * Sends a request until it succeeds or fails for good. It is sent again only if it provably did not run, or is
 * repeatable.
 */
export async function sendWithRetries(
  shared: SharedConnection,
  request: RetryableRequest,
  { signal, onProgress, maxTries, onRateLimit }: RetryOptions,
): Promise<JsonObject> {
  signal?.throwIfAborted();
  if (maxTries != null && !(Number.isInteger(maxTries) && maxTries >= 1)) {
    throw new McpError('invalid_arguments', request.target, '`maxTries` must be a whole number, 1 or more');
  }
  const { elicitor } = shared.dialer;
  const deadline = new Deadline(request.timeoutMs, signal, elicitor);
  // Progress and questions may arrive on a stream that all calls share, which is in no caller's context.
  const inCaller = platform.captureContext();
  elicitor.callers.add(inCaller);
  const onprogress = (progress: Progress): void => {
    deadline.restart();
    if (onProgress) inCaller(() => onProgress(progress));
  };
  const options = { signal: deadline.signal, timeout: MAX_TIMER_MS, onprogress };
  const pause = (ms: number): Promise<void> => shared.pause(ms, deadline);
  const startedTask = (): Task | undefined => request.toolCall?.task;
  let requestState: string | undefined;
  const tryOnce = async (connection: Connection): Promise<JsonObject> => {
    for (let busyRounds = 0; ; busyRounds++) {
      const task = startedTask();
      if (task) {
        shared.tasks.add(task);
        return task.follow(connection, pause);
      }
      const result = await request.send(connection, options, requestState);
      if (startedTask()) continue;
      if (result.resultType !== 'input_required') return result;
      requestState = String(result.requestState);
      await pause(BUSY_PAUSES_MS[Math.min(busyRounds, BUSY_PAUSES_MS.length - 1)] ?? 0);
    }
  };
  let mayHaveRun = false;
  let last: Fault | undefined;
  let [uncounted, answers] = [0, shared.answers];
  let connection: Connection | undefined;
  try {
    for (let tries = 0; ; tries++) {
      let fault: Fault;
      try {
        if (last) await pause(delay(last, tries - 1));
        connection ??= shared.take() ?? (await shared.connect(deadline));
        const result = await tryOnce(connection);
        shared.answers++;
        return result;
      } catch (error) {
        if (deadline.expired) {
          const outage = startedTask()?.takeHeadway() ? undefined : last;
          throw timedOut(shared, request, connection !== undefined || mayHaveRun, outage);
        }
        deadline.signal.throwIfAborted();
        fault = connection ? connection.fault(error) : toFault(error);
      }
      const task = startedTask();
      // Many servers tie a task to its session, so a task keeps its connection until that session is gone.
      if (connection && (!task || endsSession(fault))) {
        shared.release(connection, fault);
        connection = undefined;
      }
      if (fault.details.refusal?.status === 429) onRateLimit?.();
      if (task?.takeHeadway()) tries = 0;
      mayHaveRun ||= fault.kind === 'outcome_unknown' || task !== undefined;
      if (shared.answers !== answers && uncounted < MAX_UNCOUNTED_TRIES) uncounted++;
      answers = shared.answers;
      const defaultRetries = task?.outlastsOutages ? Number.POSITIVE_INFINITY : BACKOFF_MS.length + uncounted;
      const mostRetries = maxTries == null ? defaultRetries : maxTries - 1;
      // For a task, only a poll is sent again, which is always safe.
      const resends = task
        ? isRetryable(fault, true) && !shared.isClosed
        : fault.details.transient && (request.repeatable || !mayHaveRun);
      const allowed = resends && tries < mostRetries;
      if (!allowed || (fault.details.refusal?.retryAfterMs ?? 0) > Math.max(0, deadline.remainingMs)) {
        throw task ? taskFailed(request, task, fault) : failed(shared, request, fault, mayHaveRun);
      }
      last = fault;
    }
  } finally {
    const task = startedTask();
    if (task) shared.tasks.delete(task);
    // Releasing may close the connection, which then waits for this cancellation.
    void task?.cancel();
    if (connection) shared.release(connection, undefined);
    deadline.dispose();
    elicitor.callers.delete(inCaller);
  }
}

function delay(fault: Fault, retry: number): number {
  const backoff = (BACKOFF_MS[Math.min(retry, BACKOFF_MS.length - 1)] ?? 0) * fault.jitter;
  // Wait at least our own backoff: with `Retry-After: 0`, all tries would be used up at once.
  return Math.max(backoff, fault.details.refusal?.retryAfterMs ?? 0);
}

function failed(shared: SharedConnection, request: RetryableRequest, fault: Fault, mayHaveRun: boolean): McpError {
  // `unreachable` promises that the call did not run, on any try.
  const kind = mayHaveRun && fault.kind === 'unreachable' ? 'outcome_unknown' : fault.kind;
  const { code, help, refusal } = fault.details;
  const fields = { ...refusal, retryable: isRetryable(fault, request.repeatable) };
  if (code !== undefined) {
    const rpcHelp = help ?? unknownToolHelp(fault.message, request.target.tool);
    return new McpError(kind, request.target, fault.message, { ...fields, help: rpcHelp });
  }
  // That a write may have run matters more than the advice for its HTTP status.
  const mustCheck = kind === 'outcome_unknown' && !request.repeatable && (!help || refusal?.status !== undefined);
  return explain(shared, request, kind, fault.message, { ...fields, help: mustCheck ? CHECK_FIRST : help });
}

/** The tool has started, so the error must not say that it did not run, whatever the last poll met. */
function taskFailed({ target, repeatable }: RetryableRequest, task: Task, fault: Fault): McpError {
  const isLost = task.isLostBy(fault);
  return new McpError(isLost ? 'outcome_unknown' : fault.kind, target, `${fault.message}\n  task: ${task.id}`, {
    ...fault.details.refusal,
    help: isLost ? 'the task was started, and is not started again: check its effect' : fault.details.help,
    retryable: repeatable && isRetryable(fault, true),
  });
}

function timedOut(
  shared: SharedConnection,
  request: RetryableRequest,
  sent: boolean,
  last: Fault | undefined,
): McpError {
  const cause = last ? `; the last failure: ${last.message}` : '';
  if (sent) {
    const taskHint = request.toolCall?.couldBeTask ? TASK_HINT : '';
    const help = `raise \`timeoutMs\`${taskHint}${request.repeatable ? '' : `; ${CHECK_FIRST}`}`;
    const task = request.toolCall?.task;
    const text = `no reply within the timeout of ${request.timeoutMs} ms${cause}${task ? `\n  task: ${task.id}` : ''}`;
    return explain(shared, request, 'timeout', text, { help, retryable: request.repeatable });
  }
  const help = last?.details.help ?? 'check the server, or raise `timeoutMs` if it is slow to start';
  return explain(shared, request, 'unreachable', `no connection within ${request.timeoutMs} ms${cause}`, {
    ...last?.details.refusal,
    help,
    retryable: !last || isRetryable(last, request.repeatable),
  });
}

/** Makes an error whose last line is the server's URL or command. */
function explain(
  shared: SharedConnection,
  request: RetryableRequest,
  kind: ErrorKind,
  text: string,
  details: ErrorDetails,
): McpError {
  const lines = [text, shared.dialer.address?.label];
  return new McpError(kind, request.target, lines.filter(Boolean).join('\n  '), details);
}
