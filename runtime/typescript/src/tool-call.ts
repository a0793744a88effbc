/** Sends a tool call, as a task if that is needed or wanted. `connection/tasks.rs` of the Rust runtime has the same rules. */
import type { RequestOptions } from '@modelcontextprotocol/client';
import { type Connection, TASKS_EXTENSION, type ToolParams } from './connection.js';
import { Fault } from './fault.js';
import { isObject, type JsonObject } from './json.js';
import type { ToolManifest } from './manifest.js';
import { Task, type TaskHandle } from './task.js';
import { TaskProgress } from './task-progress.js';

const INVALID_REQUEST = -32600;
const METHOD_NOT_FOUND = -32601;
const MISSING_CAPABILITY = -32021;

/** One tool call, over all its tries. Once it has started a task, later tries follow that task. */
export class ToolCall {
  task: Task | undefined;
  readonly #tool: ToolManifest;
  readonly #timeoutMs: number;
  #asksForTask: boolean;
  #isTaskOffered = false;

  constructor(tool: ToolManifest, timeoutMs: number) {
    this.#tool = tool;
    this.#timeoutMs = timeoutMs;
    this.#asksForTask = Boolean(tool.requiresTask || tool.wantsTask);
  }

  /** Whether it went as a plain call, though the server would have taken it as a task. */
  get couldBeTask(): boolean {
    return this.#isTaskOffered && !this.#asksForTask && !this.task;
  }

  /** Sends the call. If the result is the handle of a task, `task` is set. */
  async send(connection: Connection, params: ToolParams, options: RequestOptions): Promise<JsonObject> {
    const { headerParams = false, requiresTask, allowsTask, wantsTask } = this.#tool;
    this.#isTaskOffered = connection.offersTask(Boolean(requiresTask || allowsTask));
    if (wantsTask && !this.#isTaskOffered) {
      throw new Fault('invalid_arguments', 'the tool has the setting `task`, but the server offers no task for it', {
        help: "take `task` out of the tool's settings in toolbind.json, or generate again if the server has changed",
      });
    }
    if (this.#asksForTask) return this.#askForTask(connection, params, options);
    let result: JsonObject;
    try {
      result = await connection.callTool(params, headerParams, options);
    } catch (error) {
      if (!(await needsTask(connection, params.name, connection.fault(error), options))) throw error;
      return this.#askForTask(connection, params, options);
    }
    if (result.isError === true && (await needsTask(connection, params.name, result, options))) {
      return this.#askForTask(connection, params, options);
    }
    const handle = taskHandle(result, false);
    if (handle) this.task = new Task(handle, params, options, new TaskProgress(options), this.#timeoutMs);
    return result;
  }

  async #askForTask(connection: Connection, params: ToolParams, options: RequestOptions): Promise<JsonObject> {
    this.#asksForTask = true;
    const { headerParams = false } = this.#tool;
    const progress = new TaskProgress(options);
    // The official client forgets its own progress token at the first reply, but a task goes on using it.
    const { onprogress: _, ...withoutToken } = options;
    const withToken = { ...params, _meta: { ...params._meta, progressToken: progress.token } };
    const asking = connection.declaresTaskCalls ? { ...withToken, task: {} } : connection.withTaskExtension(withToken);
    connection.progressListeners.set(progress.token, progress.report);
    try {
      const result = await connection.callTool(asking, headerParams, withoutToken);
      const handle = taskHandle(result, true);
      if (handle) this.task = new Task(handle, params, options, progress, this.#timeoutMs);
      return result;
    } finally {
      if (!this.task) connection.progressListeners.delete(progress.token);
    }
  }
}

/** The handle in the result of a tool call, if there is one. `wasAskedFor` says that the call asked for a task. */
function taskHandle(result: JsonObject, wasAskedFor: boolean): TaskHandle | undefined {
  const found = (dialect: TaskHandle['dialect'], state: JsonObject): TaskHandle => {
    if (typeof state.taskId !== 'string')
      throw new Fault('protocol', 'the server started a task, but gave no `taskId`');
    return { id: state.taskId, dialect, state };
  };
  if (result.resultType === 'task') return found('extension', result);
  if (!isObject(result.task)) return undefined;
  const hasOutput = result.content != null || result.structuredContent != null;
  return wasAskedFor || (!hasOutput && typeof result.task.taskId === 'string') ? found('core', result.task) : undefined;
}

/** Whether a plain call was refused, and so did not run, because its tool runs only as a task. */
async function needsTask(
  connection: Connection,
  tool: string,
  failure: Fault | JsonObject,
  options: RequestOptions,
): Promise<boolean> {
  const { code, data } = (failure instanceof Fault && failure.details.refusal) || {};
  if (connection.isStateless) {
    return (
      code === MISSING_CAPABILITY && isObject(fieldAt(data, 'requiredCapabilities', 'extensions', TASKS_EXTENSION))
    );
  }
  // The official TypeScript server puts its refusal into a tool's result.
  const isRefusal =
    code === METHOD_NOT_FOUND ||
    code === INVALID_REQUEST ||
    String(fieldAt(failure, 'content', '0', 'text')).startsWith('MCP error -32601');
  if (!isRefusal || !connection.declaresTaskCalls) return false;
  // A tool that has run can fail in the same ways. Only the list proves that the server must have refused.
  const listed = await connection.listTools(options).catch(() => undefined);
  options.signal?.throwIfAborted();
  return fieldAt(listed?.get(tool), 'execution', 'taskSupport') === 'required';
}

function fieldAt(value: unknown, ...keys: string[]): unknown {
  return keys.reduce((outer, key) => (outer as JsonObject | null | undefined)?.[key], value);
}
