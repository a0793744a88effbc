// A stdio server that takes one call at a time. Its tool `seen` gives the `n` of each call so far, in their order.
// `echo` gives its request as it was written, and `say` makes its `json` the structured result, digit for digit.
import readline from 'node:readline';

const tool = (name, readOnlyHint) => ({ name, inputSchema: { type: 'object' }, annotations: { readOnlyHint } });
const results = {
  initialize: {
    protocolVersion: '2025-11-25',
    capabilities: { tools: {} },
    serverInfo: { name: 'recorder', version: '1' },
  },
  'tools/list': { tools: [tool('write', false), ...['read', 'seen', 'echo', 'say'].map((name) => tool(name, true))] },
};
const seen = [];

function call({ name, arguments: { n, json } }, line) {
  if (name === 'say') return `{"content":[],"structuredContent":${json}}`;
  if (n !== undefined) seen.push(n);
  const text = { seen: `seen ${seen}`, echo: `got ${line}` }[name] ?? 'ok';
  return JSON.stringify({ content: [{ type: 'text', text }] });
}

for await (const line of readline.createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  if (id === undefined) continue;
  const result = method === 'tools/call' ? call(params, line) : JSON.stringify(results[method]);
  const outcome = result ? `"result":${result}` : '"error":{"code":-32601,"message":"No such method"}';
  console.log(`{"jsonrpc":"2.0","id":${JSON.stringify(id)},${outcome}}`);
}
