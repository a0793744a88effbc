/** Drives the TypeScript runtime over JSON lines. See ../README.md. */
import readline from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { pathToFileURL } from 'node:url';
import { inspect } from 'node:util';
import { createClient } from '../../../runtime/typescript/src/index.js';
import { McpError } from '../../../runtime/typescript/src/public.js';

const LISTS = {
  'resources/list': 'listMcpResources',
  'resources/templates/list': 'listMcpResourceTemplates',
  'prompts/list': 'listMcpPrompts',
};

const clients = new Map();
const running = new Map();

function makeLayer(spec) {
  return async (operation, next) => {
    const { kind, name, arguments: input, readOnly } = operation;
    if (spec.tag) return next({ arguments: { ...input, via: (input.via ?? '') + spec.tag } });
    if (spec.answer) return spec.answer;
    if (spec.fail) throw operation.error(spec.fail, 'stopped by a layer');
    if (spec.waitMs) await sleep(spec.waitMs);
    if (spec.twice) await next();
    if (!spec.report) return next();
    if (kind === 'resource') return { contents: [{ uri: name, text: kind }] };
    return { content: [], structuredContent: { kind, name, arguments: input, readOnly, result: await next() } };
  };
}

function open({ client, manifest, sdkDir, elicit, layers, roots }) {
  const state = { mcp: createClient([manifest], pathToFileURL(`${sdkDir}/`)), server: manifest.name, reconnects: 0 };
  state.mcp.configureMcp(manifest.name, {
    onReconnect: () => state.reconnects++,
    onElicit:
      elicit?.action === 'echo'
        ? ({ message, url }) => ({ action: 'accept', content: { message, url } })
        : elicit && (() => elicit),
    layers: layers?.map(makeLayer),
    ...(roots && { roots: roots.map((uri) => ({ uri })) }),
  });
  clients.set(client, state);
}

async function perform(request, reply, signal) {
  if (request.op === 'open') return open(request);
  if (request.op === 'abort') return running.get(request.target)?.abort();
  const { mcp, server, reconnects } = clients.get(request.client);
  const tool = mcp.pagedTool(server, request.tool);
  const layers = request.layers?.map(makeLayer);
  const { timeoutMs, maxTries, ahead, format } = request;
  const options = { signal, layers, timeoutMs, maxTries, ahead, format, onProgress: () => reply.progress++ };
  switch (request.op) {
    case 'call':
      return tool(request.input, options);
    case 'data':
    case 'text':
    case 'raw':
      return tool[request.op](request.input, options);
    case 'pages':
    case 'items':
      reply.value = [];
      for await (const each of tool[request.op](request.input, options)) {
        if (reply.value.push(each) === request.take) break;
      }
      return reply.value;
    case 'read':
      return mcp.readMcpResource(server, request.uri, options);
    case 'list':
      return mcp[LISTS[request.method]](server, options);
    case 'prompt':
      return mcp.getMcpPrompt(server, request.name, request.input, options);
    case 'reconnects':
      return reconnects;
    case 'memory':
      gc();
      return process.memoryUsage().heapUsed + process.memoryUsage().external;
    case 'inspect':
      return inspect([mcp, tool], { depth: null, showHidden: true });
    case 'close':
      return mcp.closeMcp(server);
    default:
      throw new Error(`unknown op ${request.op}`);
  }
}

readline.createInterface({ input: process.stdin }).on('line', async (line) => {
  const request = JSON.parse(line);
  const controller = new AbortController();
  const reply: Record<string, unknown> = { id: request.id, progress: 0 };
  running.set(request.id, controller);
  try {
    reply.value = (await perform(request, reply, controller.signal)) ?? null;
  } catch (error) {
    if (error instanceof McpError)
      reply.error = { ...error, message: error.message, raw: error.raw, retryable: error.retryable };
    else if (controller.signal.aborted && error === controller.signal.reason) reply.aborted = true;
    else throw error;
  }
  running.delete(request.id);
  console.log(JSON.stringify(reply));
});
