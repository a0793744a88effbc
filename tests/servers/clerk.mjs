/** A stdio server that writes each call in a ledger, and asks whatever it is told to: `node clerk.mjs DIR`. */
import fs from 'node:fs';
import path from 'node:path';
import readline from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { Ledger } from './faulty/ledger.mjs';

const [dir] = process.argv.slice(2);
const ledger = new Ledger(dir);
const answers = new Map();
const send = (message) => process.stdout.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`);

const tools = {
  /** With `waits`, it answers only once there is a file `DIR/go`. */
  async read({ bytes = 1, waits = false }) {
    while (waits && !fs.existsSync(path.join(dir, 'go'))) await sleep(20);
    return { text: 'x'.repeat(bytes) };
  },
  set_price: ({ dies }) => (dies ? process.exit(1) : { done: true }),
  delete_item: () => ({ done: true }),
  list: ({ cursor }) => (cursor ? { items: [2], next_cursor: null } : { items: [1], next_cursor: 'second' }),
  /** The caller supplies the question, and gets the client's reply. */
  ask: (params, id) =>
    new Promise((resolve) => {
      answers.set(`question-${id}`, resolve);
      send({ id: `question-${id}`, method: 'elicitation/create', params });
    }),
};

/** With a file `DIR/changed`, the server no longer calls any tool read-only. */
function definition(name) {
  const readOnlyHint = ['read', 'list', 'ask'].includes(name) && !fs.existsSync(path.join(dir, 'changed'));
  const properties = { list: { cursor: { type: 'string' } }, set_price: { price: { type: 'number' } } }[name];
  return {
    name,
    annotations: { readOnlyHint, idempotentHint: true },
    inputSchema: { type: 'object', properties, additionalProperties: true },
  };
}

const methods = {
  initialize: () => ({
    protocolVersion: '2025-11-25',
    capabilities: { tools: {}, resources: {} },
    serverInfo: { name: 'clerk', version: '1' },
  }),
  'tools/list': () => ({ tools: Object.keys(tools).map(definition) }),
  async 'tools/call'({ name, arguments: input }, id) {
    ledger.record('ran', { tool: name, input });
    return { content: [{ type: 'text', text: JSON.stringify(await tools[name](input, id)) }] };
  },
  'resources/read'({ uri }) {
    ledger.record('ran', { tool: 'resources/read', input: { uri } });
    return { contents: [{ uri, text: 'text' }] };
  },
};

readline
  .createInterface({ input: process.stdin })
  .on('close', () => process.exit(0))
  .on('line', async (line) => {
    const { id, method, params, result, error } = JSON.parse(line);
    if (method === undefined) return answers.get(id)(result ?? error);
    if (id === undefined) return;
    if (!methods[method]) return send({ id, error: { code: -32601, message: 'Method not found' } });
    send({ id, result: await methods[method](params, id) });
  });
