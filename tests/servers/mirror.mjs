// A stdio server with no dependencies, whose tools say how it was started. It logs each start to $STARTS.
import fs from 'node:fs';
import readline from 'node:readline';

if (process.env.STARTS) fs.appendFileSync(process.env.STARTS, `${process.argv[2]}\n`);

const results = {
  initialize: {
    protocolVersion: '2025-11-25',
    capabilities: { tools: {} },
    serverInfo: { name: 'mirror', version: '1' },
  },
  'tools/list': { tools: ['look', 'peek', 'wipe'].map((name) => ({ name, inputSchema: { type: 'object' } })) },
  'tools/call': {
    content: [],
    structuredContent: { args: process.argv.slice(2), env: process.env, cwd: process.cwd() },
  },
};

for await (const line of readline.createInterface({ input: process.stdin })) {
  const { id, method } = JSON.parse(line);
  const reply = results[method] ? { result: results[method] } : { error: { code: -32601, message: 'No such method' } };
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: '2.0', id, ...reply }));
}
