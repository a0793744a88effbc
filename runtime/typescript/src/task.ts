/**
 * Follows a task: a tool call that the server answers with an id, and finishes later. `task.rs` of the Rust runtime has
 * the same rules.
 */
import { ProtocolError, type RequestOptions } from '@modelcontextprotocol/client';
import { abortable } from './abort.js';
import type { Connection, ToolParams } from './connection.js';
import { MAX_TIMER_MS, within } from './deadline.js';
import { Fault, toFault } from './fault.js';
import { isObject, type JsonObject, parseJson, stringifyJson, takeReplyText } from './json.js';
import { toError } from './message.js';
import { parseExactResult } from './result.js';
import type { TaskProgress } from './task-progress.js';

const DEFAULT_POLL_INTERVAL_MS = 1000;
const SHORTEST_POLL_INTERVAL_MS = 50;
/** How long to wait for the server to accept `tasks/cancel`. */
const CANCEL_MS = 2000;
const INVALID_PARAMS = -32602;
const LOST_KINDS = ['unreachable', 'auth', 'outcome_unknown'];

/** Waits, and rejects if the call is stopped meanwhile. */
type Pause = (ms: number) => Promise<void>;

/** The reply with which a server says that it has started a task. */
export interface TaskHandle {
  id: string;
  /**
   * `core` is MCP 2025-11-25: `tasks/result` waits for the result, and questions come as requests of the server.
   * `extension` is the extension to MCP 2026-07-28: the task's state holds its result and its questions.
   */
  dialect: 'core' | 'extension';
  state: JsonObject;
}

/** A task that has been started. It outlives a try and its connection. */
export class Task {
  readonly id: string;
  readonly #isCore: boolean;
  readonly #meta: JsonObject | undefined;
  readonly #options: RequestOptions;
  readonly #progress: TaskProgress;
  readonly #timeoutMs: number;
  /** The answer to each of the task's questions, or undefined once the server has it. No question is asked twice. */
  readonly #answers = new Map<string, unknown>();
  /** The state that came with the handle, until it has been read. */
  #firstState: JsonObject | undefined;
  #lastConnection: Connection | undefined;
  #cancelled: Promise<void> | undefined;
  #hasEnded = false;
  #hasFailed = false;
  #madeHeadway = false;

  constructor(
    handle: TaskHandle,
    params: ToolParams,
    options: RequestOptions,
    progress: TaskProgress,
    timeoutMs: number,
  ) {
    const { onprogress: _, ...withoutToken } = options;
    this.id = handle.id;
    this.#isCore = handle.dialect === 'core';
    this.#firstState = handle.state;
    this.#meta = params._meta;
    this.#options = withoutToken;
    this.#progress = progress;
    this.#timeoutMs = timeoutMs;
  }

  /** Polls until the task ends, and gives the tool's result. After a fault, it can go on over another connection. */
  async follow(connection: Connection, pause: Pause): Promise<JsonObject> {
    this.#lastConnection = connection;
    connection.progressListeners.set(this.#progress.token, this.#progress.report);
    connection.openTasks.add(this);
    try {
      return await this.#pollToTheEnd(connection, pause);
    } finally {
      // A connection that has failed is closed next, and that must not cancel the task.
      if (!this.#cancelled) connection.openTasks.delete(this);
      connection.progressListeners.delete(this.#progress.token);
    }
  }

  /** Cancels the task on the server, unless it has ended. The connection does not close before that is done. */
  cancel(): Promise<void> {
    const connection = this.#lastConnection;
    if (this.#cancelled) return this.#cancelled;
    if (!connection || this.#hasEnded) return Promise.resolve();
    const { signal: _, ...options } = this.#options;
    const done = (): void => void connection.openTasks.delete(this);
    connection.openTasks.add(this);
    // Nobody is left to tell of a failure. The server then drops the task when its time to live ends.
    this.#cancelled = connection
      .request('tasks/cancel', this.#params(connection), { ...options, timeout: CANCEL_MS })
      .then(done, done);
    return this.#cancelled;
  }

  /** Whether the task may run on while its server can't be reached. A process that keeps dying is not waited for. */
  get outlastsOutages(): boolean {
    return this.#lastConnection?.isHttp === true;
  }

  /** Whether the server has reported on the running task since this was last asked. */
  takeHeadway(): boolean {
    const madeHeadway = this.#madeHeadway;
    this.#madeHeadway = false;
    return madeHeadway;
  }

  /** Whether a fault leaves the task's outcome unknown. The tool has started, whatever the fault's own kind says. */
  isLostBy({ kind }: Fault): boolean {
    // A server has one code for a task that it does not know, and for a task that refused its arguments.
    return LOST_KINDS.includes(kind) || (kind === 'invalid_arguments' && !this.#hasFailed);
  }

  async #pollToTheEnd(connection: Connection, pause: Pause): Promise<JsonObject> {
    const firstState = this.#firstState;
    this.#firstState = undefined;
    if (firstState?.status === 'working') await this.#wait(firstState, pause);
    for (;;) {
      const state = await this.#send(connection, 'tasks/get');
      switch (state.status) {
        case 'working':
          break;
        case 'input_required':
          if (this.#isCore) return this.#awaitResult(connection, state);
          await this.#answerQuestions(connection, state);
          break;
        case 'completed':
          this.#hasEnded = true;
          return finished(this.#isCore ? await this.#send(connection, 'tasks/result') : resultIn(state));
        case 'failed':
          this.#hasEnded = true;
          this.#hasFailed = true;
          return this.#failure(connection, state);
        case 'cancelled':
          this.#hasEnded = true;
          this.#checkOpen();
          throw new Fault('protocol', withReason('the server cancelled the task', state));
        default: {
          const status = stringifyJson(state.status ?? null);
          throw new Fault('protocol', `the task has the status ${status}, which this client does not know`);
        }
      }
      await this.#wait(state, pause);
    }
  }

  /**
   * In MCP 2025-11-25, the server holds its questions back until it is asked for the result. Polling goes on meanwhile,
   * only for the status messages.
   */
  async #awaitResult(connection: Connection, firstState: JsonObject): Promise<JsonObject> {
    const result = this.#send(connection, 'tasks/result');
    const polling = new AbortController();
    const keepReporting = async (): Promise<void> => {
      for (let state = firstState; state.status === 'working' || state.status === 'input_required'; ) {
        await this.#wait(state, (ms) => within(ms, result).then(() => polling.signal.throwIfAborted()));
        state = await this.#send(connection, 'tasks/get', {}, polling.signal).catch((error) => {
          const { transient, refusal } = connection.fault(error).details;
          if (!transient || refusal?.retryAfterMs !== undefined) throw error;
          return state;
        });
      }
    };
    const ending = result.finally(() => polling.abort());
    // The other request decides how the call ends.
    keepReporting().catch(() => {});
    const answer = await ending;
    this.#hasEnded = true;
    return finished(answer);
  }

  /** What a failed task gives: the tool's own error, and never a result that looks like success. */
  async #failure(connection: Connection, state: JsonObject): Promise<JsonObject> {
    let fault: Fault | undefined;
    if (this.#isCore) {
      try {
        const result = await this.#send(connection, 'tasks/result');
        if (result.isError === true) return result;
      } catch (error) {
        fault = connection.fault(error);
      }
    } else if (isObject(state.error)) {
      const { code, message, data } = toError(state.error);
      fault = toFault(new ProtocolError(code, message, data));
    }
    if (!fault) throw new Fault('protocol', withReason('the task failed', state));
    const reason = statusMessage(state);
    throw reason ? new Fault(fault.kind, `${fault.message}\n  reason: ${reason}`, fault.details) : fault;
  }

  async #answerQuestions(connection: Connection, { inputRequests }: JsonObject): Promise<void> {
    const unsent: [string, unknown][] = [];
    for (const [key, request] of Object.entries(isObject(inputRequests) ? inputRequests : {})) {
      if (!this.#answers.has(key)) {
        this.#answers.set(key, await abortable(connection.answer(key, request), this.#options.signal));
      }
      if (this.#answers.get(key) !== undefined) unsent.push([key, this.#answers.get(key)]);
    }
    if (unsent.length === 0) return;
    await this.#send(connection, 'tasks/update', { inputResponses: Object.fromEntries(unsent) });
    for (const [key] of unsent) this.#answers.set(key, undefined);
  }

  /** Passes on the status message, and waits for as long as the server asks. */
  async #wait(state: JsonObject, pause: Pause): Promise<void> {
    this.#progress.reportStatus(statusMessage(state));
    const asked = this.#isCore ? state.pollInterval : state.pollIntervalMs;
    const askedMs = typeof asked === 'number' && asked >= 0 ? asked : DEFAULT_POLL_INTERVAL_MS;
    // With an interval past its timeout, the call would fail without ever having looked.
    await pause(Math.max(Math.min(askedMs, this.#timeoutMs / 2, MAX_TIMER_MS), SHORTEST_POLL_INTERVAL_MS));
    this.#madeHeadway = true;
  }

  /** While the task is followed, only closing the client cancels it. */
  #checkOpen(): void {
    if (this.#cancelled) throw new Fault('outcome_unknown', 'the client was closed before the task ended');
  }

  #params(connection: Connection, more?: JsonObject): JsonObject {
    const params: JsonObject & { _meta?: JsonObject } = { taskId: this.id, ...more };
    return connection.withTaskExtension(this.#meta ? { ...params, _meta: this.#meta } : params);
  }

  /** A request about the task, with the call's own headers and `_meta`. */
  async #send(connection: Connection, method: string, more?: JsonObject, signal?: AbortSignal): Promise<JsonObject> {
    this.#checkOpen();
    const options = signal ? { ...this.#options, signal } : this.#options;
    try {
      return await connection.request(method, this.#params(connection, more), options);
    } catch (error) {
      const { kind, message, details } = connection.fault(error);
      if (this.#hasFailed || details.refusal?.code !== INVALID_PARAMS) throw error;
      throw new Fault(kind, `the server has lost or refused the task: ${message}`, details);
    }
  }
}

/** The tool's result in a task's state. If it has an integer past 2^53, it is parsed anew as a reply of its own. */
function resultIn(state: JsonObject): unknown {
  const replyText = takeReplyText(state);
  if (!replyText) return state.result;
  return (parseJson(stringifyJson({ result: parseExactResult(replyText).result })) as JsonObject).result;
}

function finished(result: unknown): JsonObject {
  if (isObject(result) && (result.resultType ?? 'complete') === 'complete') return result;
  throw new Fault('protocol', "the task ended without a tool's result");
}

function statusMessage(state: JsonObject): string {
  return typeof state.statusMessage === 'string' ? state.statusMessage : '';
}

function withReason(ending: string, state: JsonObject): string {
  return [ending, statusMessage(state)].filter(Boolean).join(': ');
}
