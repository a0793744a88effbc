// A stdio server whose tools a test changes between its starts: `node changing.mjs FOLDER`.
// It lists the tools of FOLDER/tools.json, and notes each start and call as a line of FOLDER/log.
import fs from 'node:fs';
import path from 'node:path';
import { createInterface } from 'node:readline';

const file = (name) => path.join(process.argv[2], name);
const note = (line) => fs.appendFileSync(file('log'), `${line}\n`);
note('start');
const listed = JSON.parse(fs.readFileSync(file('tools.json'), 'utf8'));
let canAsk = false;

const methods = {
  initialize({ capabilities }) {
    canAsk = 'elicitation' in capabilities;
    const instructions = `The token is ${process.env.CHANGING_TOKEN}.`;
    const serverInfo = { name: 'changing', version: '1' };
    return { protocolVersion: '2025-11-25', capabilities: { tools: {} }, serverInfo, instructions };
  },
  'tools/list': () => ({ tools: listed.filter(({ name }) => canAsk || !name.startsWith('ask_')) }),
  'tools/call'({ name, arguments: input }) {
    note(name);
    return { content: [], structuredContent: { tool: name, ...input } };
  },
};

for await (const line of createInterface(process.stdin)) {
  const { id, method, params } = JSON.parse(line);
  if (id === undefined) continue;
  const reply = methods[method] ? { result: methods[method](params) } : { error: { code: -32601, message: 'unknown' } };
  console.log(JSON.stringify({ jsonrpc: '2.0', id, ...reply }));
}
