/**
 * JSON-RPC by hand, with the script's faults. A transport gives each message an exchange:
 * `requestText`, `send(message)`, `end(message, status?)` and `endVerbatim(buffers)`. Over HTTP it also has `headers`,
 * `onHangUp(f)`, and a function for each fault that only HTTP can have.
 */
import { setTimeout as sleep } from 'node:timers/promises';
import { definitions, findTool } from './tools.mjs';

export const STATELESS = '2026-07-28';
const SERVER_INFO = { name: 'faulty', version: '1.0.0' };
const CAPABILITIES = { tools: {}, resources: {} };
const UNCACHED = { ttlMs: 0, cacheScope: 'private' };
const QUESTION = {
  method: 'elicitation/create',
  params: {
    mode: 'form',
    message: 'Which colour?',
    requestedSchema: { type: 'object', properties: { colour: { type: 'string' } } },
  },
};
const NO_ARGUMENTS = { type: 'object' };

/** A request's id is unique only within its session. */
const keyOf = (exchange, id) => `${exchange.headers?.['mcp-session-id']} ${id}`;
const die = () => process.kill(process.pid, 'SIGKILL');

export function createProtocol(script, ledger) {
  const stateless = script.revision === STATELESS;
  const running = new Set();
  const questions = new Map();
  const owedErrors = [];
  let held;
  let atWork = 0;
  /** The client's capabilities, from the latest `initialize`. */
  let declared;
  let received = ledger.entries('received').length;

  const echo = (id) => (script.stringIds ? String(id) : id);
  const answer = (exchange, id, result) =>
    exchange.end({ jsonrpc: '2.0', id: echo(id), result: stateless ? { resultType: 'complete', ...result } : result });
  const reject = (exchange, id, code, message, status, data) =>
    exchange.end({ jsonrpc: '2.0', id: echo(id), error: { code, message, data } }, status);

  function cancel(exchange, id) {
    if (running.delete(keyOf(exchange, id))) ledger.record('cancelled');
  }

  function probe({ id }, exchange) {
    ledger.record('probe');
    if (script.onProbe === 'exit') process.exit(1);
    if (script.onProbe === 'silent') return;
    if (!stateless) return reject(exchange, id, -32601, 'Method not found', 400);
    const _meta = { 'io.modelcontextprotocol/serverInfo': SERVER_INFO };
    answer(exchange, id, { supportedVersions: [STATELESS], capabilities: CAPABILITIES, ...UNCACHED, _meta });
  }

  async function initialize({ id, params }, exchange) {
    ledger.record('initialize');
    declared = params.capabilities;
    if (script.onInitialize === 'silent') return;
    const versions = { supported: [STATELESS], requested: params.protocolVersion };
    if (stateless) return reject(exchange, id, -32022, 'Unsupported protocol version', 400, versions);
    const result = { protocolVersion: script.revision, capabilities: CAPABILITIES, serverInfo: SERVER_INFO };
    if (script.onInitialize === 'poll') return exchange.poll({}, (resumed) => answer(resumed, id, result));
    if (script.initializeAfterMs) await sleep(script.initializeAfterMs);
    answer(exchange, id, result);
  }

  /** The error waits for the next call if it can, since that is when it does harm. */
  function refuseNotification(exchange) {
    const { code, status } = script.onNotification;
    const send = () => reject(exchange, null, code, 'No such notification', status);
    if (exchange.headers) send();
    else owedErrors.push(send);
  }

  /** The kinds of question that the client of a request can be asked. */
  function offered(params) {
    const capabilities = stateless ? params._meta['io.modelcontextprotocol/clientCapabilities'] : declared;
    return Object.keys(capabilities.elicitation ?? {}).sort();
  }

  function listing(params) {
    if (!script.listsQuestions) return definitions;
    const names = ['ask', 'offered', ...(offered(params).includes('form') ? ['offered:forms'] : [])];
    return [...definitions, ...names.map((name) => ({ name, inputSchema: NO_ARGUMENTS }))];
  }

  async function elicit({ id, params }, exchange) {
    const { question = QUESTION.params, after, awaitsAnswer = true } = params.arguments ?? {};
    const request = { ...QUESTION, params: question };
    function report(reply) {
      ledger.record('answered', reply);
      return answer(exchange, id, findTool('read')({ action: reply.action, ...reply.content }));
    }
    while (after && ledger.entries(after.event).length < after.count) await sleep(20);
    if (stateless && params.requestState === 'asked') return report(params.inputResponses.colour);
    if (stateless) {
      const inputRequests = { colour: request };
      return answer(exchange, id, { resultType: 'input_required', inputRequests, requestState: 'asked' });
    }
    const reply = new Promise((resolve) => questions.set(`question-${id}`, resolve));
    exchange.send({ jsonrpc: '2.0', id: `question-${id}`, ...request });
    report(awaitsAnswer ? ((await reply) ?? { action: 'error' }) : { action: 'not awaited' });
  }

  /** The caller supplies the text of each message, or of each page by its cursor. */
  function verbatim({ id, params }, exchange) {
    const { texts, chunks, pages, cursor = 'first', encoding } = params.arguments;
    const toBytes = (text) => Buffer.from(text.replaceAll('$ID', id), encoding);
    if (chunks) return exchange.endWithChunks(chunks.map(toBytes));
    const chosen = texts ?? pages[cursor];
    if (!chosen) return reject(exchange, id, -32602, `No page at ${cursor}`);
    return exchange.endVerbatim(chosen.map(toBytes));
  }

  async function reportProgress({ id, params }, exchange, forMs = Number.POSITIVE_INFINITY) {
    const progressToken = params._meta?.progressToken;
    for (let progress = 1; progress * 100 <= forMs && running.has(keyOf(exchange, id)); progress++) {
      const note = { jsonrpc: '2.0', method: 'notifications/progress', params: { progressToken, progress } };
      if (progressToken !== undefined) exchange.send(note);
      await sleep(100);
    }
  }

  async function call(request, exchange) {
    const { id, params } = request;
    const scripted = script.calls ?? [];
    let fault = received < scripted.length ? scripted[received] : script.laterCalls;
    if (fault?.holdsMs) held = { fault, until: performance.now() + fault.holdsMs };
    else if (performance.now() < held?.until) fault = held.fault;
    received++;
    ledger.record('received', { tool: params.name });
    for (const send of owedErrors.splice(0)) send();
    if (fault?.do === 'die-before') return die();
    if (fault?.do === 'status') return exchange.refuse({ ...fault, body: fault.body?.replaceAll('$ID', id) });
    if (fault?.do === 'error') return reject(exchange, id, fault.code, fault.message, fault.status ?? 200, fault.data);
    if (fault?.do === 'tool-error') {
      return answer(exchange, id, { isError: true, content: [{ type: 'text', text: fault.message }] });
    }
    if (fault?.do === 'overload') {
      if (atWork >= fault.atOnce) return answer(exchange, id, fault.result);
      atWork++;
      await sleep(30);
      atWork--;
    }
    if (fault?.do === 'error-without-id') {
      if (fault.streamed) exchange.send({ jsonrpc: '2.0', method: 'notifications/tools/list_changed' });
      return reject(exchange, fault.id, -32700, 'Parse error');
    }
    if (params.name === 'ask') return elicit(request, exchange);
    if (params.name.startsWith('offered')) return answer(exchange, id, findTool('read')({ kinds: offered(params) }));
    if (params.name.startsWith('verbatim')) return verbatim(request, exchange);
    if (params.name === 'mirror') {
      const result = `{"content":[],"structuredContent":${exchange.requestText}}`;
      return exchange.endVerbatim([Buffer.from(`{"jsonrpc":"2.0","id":${id},"result":${result}}`)]);
    }
    const tool = findTool(params.name);
    if (!tool) return reject(exchange, id, -32602, `Unknown tool: ${params.name}`, stateless ? 400 : 200);
    const mirrored = stateless && exchange.headers && params.name === 'regional';
    if (mirrored && exchange.headers['mcp-param-region'] !== params.arguments.region) {
      return reject(exchange, id, -32020, 'Header mismatch', 400);
    }

    running.add(keyOf(exchange, id));
    if (stateless) exchange.onHangUp?.(() => cancel(exchange, id));
    ledger.record('ran', { tool: params.name, input: params.arguments });
    if (fault?.do === 'hang') return;
    if (fault?.do === 'progress') await reportProgress(request, exchange, fault.forMs);
    if (fault?.do === 'wait') while (ledger.entries(fault.event).length < fault.count) await sleep(20);
    if (!running.delete(keyOf(exchange, id))) return;
    if (fault?.do === 'die-during' || params.arguments?.killsServer) return die();
    if (fault?.do === 'cut') return exchange.cut();
    if (fault?.do === 'reset') return exchange.reset();
    if (fault?.do === 'suspend')
      return exchange.suspend(fault, (resumed) => answer(resumed, id, tool(params.arguments)));
    if (fault?.do === 'poll') return exchange.poll(fault, (resumed) => answer(resumed, id, tool(params.arguments)));
    if (fault?.do === 'accept') return answer({ end: exchange.endOnOwnStream }, id, tool(params.arguments));
    if (fault?.do === 'lose-session') {
      exchange.endSession();
      return reject(exchange, id, -32000, script.lostSession.message);
    }
    await answer(exchange, id, tool(params.arguments));
    if (fault?.do === 'die-after') die();
  }

  return function handle(message, exchange) {
    const { id, method, params } = message;
    if (method === undefined) return questions.get(id)?.(message.result);
    if (id === undefined && script.onNotification) refuseNotification(exchange);
    if (method === 'notifications/cancelled') return cancel(exchange, params.requestId);
    if (id === undefined) return;
    switch (method) {
      case 'server/discover':
        return probe(message, exchange);
      case 'initialize':
        return initialize(message, exchange);
      case 'tools/list':
        return answer(exchange, id, { tools: listing(params), ...UNCACHED });
      case 'tools/call':
        return call(message, exchange);
      case 'resources/read':
        if (params.uri === 'log://deferred') return answer(exchange, id, { resultType: 'deferred', contents: [] });
        if (params.uri === 'log://missing') return reject(exchange, id, stateless ? -32602 : -32002, 'No such log');
        return answer(exchange, id, { contents: [{ uri: params.uri, text: `text of ${params.uri}` }], ...UNCACHED });
      default:
        return reject(exchange, id, -32601, 'Method not found');
    }
  };
}
