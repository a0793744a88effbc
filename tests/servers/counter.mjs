// A stdio server that keeps a count in memory. Its arguments are a file to which it adds its process id when it starts,
// and `marked` if it is to say which tools are read-only. It also lists the tool named in that file plus `.tool`.
import fs from 'node:fs';
import readline from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';

const [log, marks] = process.argv.slice(2);
const extra = fs.existsSync(`${log}.tool`) ? [fs.readFileSync(`${log}.tool`, 'utf8')] : [];
fs.appendFileSync(log, `${process.pid}\n`);
let count = 0;

const methods = {
  initialize: () => ({
    protocolVersion: '2025-11-25',
    capabilities: { tools: {} },
    serverInfo: { name: 'counter', version: '1' },
  }),
  'tools/list': () => ({
    tools: ['get', 'add', ...extra].map((name) => ({
      name,
      inputSchema: { type: 'object' },
      ...(marks === 'marked' && { annotations: { readOnlyHint: name !== 'add' } }),
    })),
  }),
  'tools/call': async ({ name, arguments: { ms = 0 } = {} }) => {
    await sleep(ms);
    if (name === 'add') count++;
    return { content: [{ type: 'text', text: String(count) }] };
  },
};

readline.createInterface({ input: process.stdin }).on('line', async (line) => {
  const { id, method, params } = JSON.parse(line);
  if (id === undefined) return;
  const reply = methods[method]
    ? { result: await methods[method](params) }
    : { error: { code: -32601, message: 'Method not found' } };
  console.log(JSON.stringify({ jsonrpc: '2.0', id, ...reply }));
});
