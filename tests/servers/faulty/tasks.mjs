/**
 * Tasks, in both revisions, and a busy server. A task's whole state is in the ledger, so it outlives the process.
 *
 * The tool `task` runs only as a task, and `task:optional` as one whenever the client allows it. Their caller supplies
 * `polls`, which says how each `tasks/get` in turn is answered; the last one repeats. An entry holds fields of the
 * task's state, such as `status`, and may have:
 *
 * - `asks`: the task has a question, and ends only once that is answered.
 * - `progress`: a notification with this figure comes first, under the token of the call that started the task.
 * - `do`: `die`, `forget`, `away` (it stops listening), or `status` with `httpStatus` and perhaps `headers` and `body`.
 *
 * `outcome` is the JSON text of the task's result, and `error` is its JSON-RPC error.
 * The tool `busy` answers `input_required` with no question, for `rounds` rounds.
 */
import { setTimeout as sleep } from 'node:timers/promises';
import { STATELESS } from './protocol.mjs';
import { findTool } from './tools.mjs';

const EXTENSION = 'io.modelcontextprotocol/tasks';
const RELATED_TASK = 'io.modelcontextprotocol/related-task';
const QUESTION = {
  method: 'elicitation/create',
  params: {
    message: 'Which colour?',
    requestedSchema: {
      type: 'object',
      properties: { colour: { type: 'string' }, size: { type: 'integer', default: 3 } },
    },
  },
};
const TOOLS = [
  { name: 'task', inputSchema: { type: 'object', additionalProperties: true }, execution: { taskSupport: 'required' } },
  { name: 'task:optional', inputSchema: { type: 'object' }, execution: { taskSupport: 'optional' } },
];
const NOT_FOUND = { code: -32602, message: 'Task not found' };
const structured = findTool('read');
const sessionOf = (exchange) => exchange.headers?.['mcp-session-id'];

/** Adds tasks to `handle`, if the script has `tasks`. With `tasks: 'undeclared'`, the capability is left out. */
export function withTasks(handle, script, ledger) {
  if (!script.tasks) return handle;
  const stateless = script.revision === STATELESS;
  const capabilities = stateless
    ? { extensions: { [EXTENSION]: {} } }
    : { tasks: { cancel: {}, requests: { tools: { call: {} } } } };

  const entries = (event, taskId) => ledger.entries(event).filter((entry) => entry.taskId === taskId);
  const declaresTasks = ({ _meta }) => _meta?.['io.modelcontextprotocol/clientCapabilities']?.extensions?.[EXTENSION];
  const answer = (exchange, id, result) =>
    exchange.end({ jsonrpc: '2.0', id, result: stateless ? { resultType: 'complete', ...result } : result });
  const reject = (exchange, id, error, status) => exchange.end({ jsonrpc: '2.0', id, error }, status);

  function needsTask(exchange, id) {
    ledger.record('task-refused');
    if (stateless) {
      const data = { requiredCapabilities: { extensions: { [EXTENSION]: {} } } };
      return reject(exchange, id, { code: -32021, message: 'Missing required client capability', data }, 400);
    }
    if (!script.refusesInResult) return reject(exchange, id, { code: -32601, message: 'This tool needs a task' });
    const text = 'MCP error -32601: Tool task requires task augmentation';
    return answer(exchange, id, { isError: true, content: [{ type: 'text', text }] });
  }

  function stateOf(taskId, { intervalMs = 50 }, fields) {
    const now = new Date().toISOString();
    const timing = stateless ? { ttlMs: null, pollIntervalMs: intervalMs } : { ttl: null, pollInterval: intervalMs };
    return { taskId, status: 'working', createdAt: now, lastUpdatedAt: now, ...timing, ...fields };
  }

  function start({ id, params }, exchange) {
    const mayStart = stateless ? declaresTasks(params) : params.task;
    if (!mayStart && params.name === 'task' && script.tasks !== 'undeclared') return needsTask(exchange, id);
    if (!mayStart) return answer(exchange, id, structured({ ranAs: 'call' }));
    const taskId = `task-${ledger.entries('task-started').length + 1}`;
    const [progressToken, session] = [params._meta?.progressToken, sessionOf(exchange)];
    ledger.record('task-started', { taskId, input: params.arguments, progressToken, session });
    const state = stateOf(taskId, params.arguments);
    return answer(exchange, id, stateless ? { resultType: 'task', ...state } : { task: state });
  }

  function outcomeOf({ taskId, input }) {
    const [answered] = entries('task-answered', taskId);
    return input.outcome ?? JSON.stringify(structured(answered?.answer ?? { ranAs: 'task' }));
  }

  /** Writes the reply as text, so that the outcome keeps its large integers. */
  const answerWithText = (exchange, id, result) =>
    exchange.endVerbatim([Buffer.from(`{"jsonrpc":"2.0","id":${JSON.stringify(id)},"result":${result}}`)]);

  function poll({ id }, exchange, task) {
    const { taskId, input, progressToken } = task;
    const turn = Math.min(entries('task-polled', taskId).length, input.polls.length - 1);
    const { do: fault, httpStatus, headers, body, asks, progress, ...fields } = input.polls[turn];
    ledger.record('task-polled', { taskId, at: Date.now() });
    if (fault === 'die') return process.kill(process.pid, 'SIGKILL');
    if (fault === 'forget') return reject(exchange, id, NOT_FOUND);
    if (fault === 'away') return exchange.goAway();
    if (fault === 'status') return exchange.refuse({ status: httpStatus, headers, body });
    if (progress) {
      exchange.send({ jsonrpc: '2.0', method: 'notifications/progress', params: { progressToken, progress } });
    }
    const state = stateOf(taskId, input, asks ? { status: 'input_required', ...fields } : fields);
    if (!stateless) return answer(exchange, id, state);
    if (asks) return answer(exchange, id, { ...state, inputRequests: { colour: QUESTION } });
    if (state.status !== 'completed') return answer(exchange, id, { ...state, error: input.error });
    const start = JSON.stringify({ resultType: 'complete', ...state }).slice(0, -1);
    return answerWithText(exchange, id, `${start},"result":${outcomeOf(task)}}`);
  }

  /** `tasks/result`, which waits until every entry of `polls` has been seen. */
  async function sendResult({ id }, exchange, task) {
    const { taskId, input } = task;
    if (input.polls.some(({ asks }) => asks)) {
      const params = { ...QUESTION.params, _meta: { [RELATED_TASK]: { taskId } } };
      exchange.send({ jsonrpc: '2.0', id: taskId, ...QUESTION, params });
      while (entries('task-answered', taskId).length === 0) await sleep(20);
    }
    while (entries('task-polled', taskId).length < input.polls.length) await sleep(20);
    if (input.error) return reject(exchange, id, input.error);
    return input.outcome
      ? answerWithText(exchange, id, input.outcome)
      : answer(exchange, id, JSON.parse(outcomeOf(task)));
  }

  function aboutTask(message, exchange) {
    const { id, method, params } = message;
    const { taskId } = params;
    if (stateless && !declaresTasks(params)) return needsTask(exchange, id);
    if (stateless && exchange.headers && exchange.headers['mcp-name'] !== taskId) {
      return reject(exchange, id, { code: -32020, message: 'Header mismatch' }, 400);
    }
    const [task] = entries('task-started', taskId);
    if (script.tasksPerSession && task.session !== sessionOf(exchange)) return reject(exchange, id, NOT_FOUND);
    if (method === 'tasks/get') return poll(message, exchange, task);
    if (method === 'tasks/result' && !stateless) return sendResult(message, exchange, task);
    if (method === 'tasks/update' && stateless) {
      ledger.record('task-answered', { taskId, answer: params.inputResponses.colour });
      return answer(exchange, id, {});
    }
    if (method !== 'tasks/cancel') return handle(message, exchange);
    ledger.record('task-cancelled', { taskId });
    return answer(exchange, id, stateless ? {} : stateOf(taskId, task.input, { status: 'cancelled' }));
  }

  function busy({ id, params }, exchange) {
    const round = Number(params.requestState ?? 0);
    ledger.record('busy', { round, at: Date.now() });
    if (round === params.arguments.diesAt && ledger.entries('start').length === 1) {
      return process.kill(process.pid, 'SIGKILL');
    }
    if (round === params.arguments.rounds) return answer(exchange, id, structured({ rounds: round }));
    return answer(exchange, id, { resultType: 'input_required', requestState: String(round + 1) });
  }

  /** Adds the capability to a greeting, and the tools to a list. */
  function extended({ result, ...reply }) {
    if (result?.capabilities && script.tasks !== 'undeclared') {
      return { ...reply, result: { ...result, capabilities: { ...result.capabilities, ...capabilities } } };
    }
    return { ...reply, result: result?.tools ? { ...result, tools: [...result.tools, ...TOOLS] } : result };
  }

  return (message, exchange) => {
    const { id, method, params } = message;
    if (method === undefined && String(id).startsWith('task-')) {
      return ledger.record('task-answered', { taskId: id, answer: message.result });
    }
    if (method?.startsWith('tasks/')) return aboutTask(message, exchange);
    if (method === 'tools/call' && params.name.startsWith('task')) return start(message, exchange);
    if (method === 'tools/call' && params.name === 'busy') return busy(message, exchange);
    return handle(message, { ...exchange, end: (reply, status) => exchange.end(extended(reply), status) });
  };
}
