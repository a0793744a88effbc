/** Plays the tenant cases on the TypeScript runtime. See ../tenants.test.ts. */
import readline from 'node:readline';
import { createClient } from '../../../runtime/typescript/src/index.js';
import { McpError } from '../../../runtime/typescript/src/public.js';

/** Each client's SDK, and what stands for it there: the server's module, or a tenant's handle. */
const clients = new Map();

function open({ client, manifest, maxSessions, idleSessionMs, clientInfo }) {
  const mcp = createClient([{ format: 1, ...manifest }], new URL('.', import.meta.url));
  mcp.configureMcp(manifest.name, { maxSessions, idleSessionMs, clientInfo });
  const tools = manifest.tools.map(({ name }) => [name, mcp.pagedTool(manifest.name, name)]);
  clients.set(client, { mcp, server: Object.fromEntries(tools) });
}

async function perform(request) {
  if (request.op === 'open') return open(request);
  const { op, tool, input, headers, meta } = request;
  const { mcp, server } = clients.get(request.from ?? request.client);
  switch (op) {
    case 'tenant':
      clients.set(request.client, { mcp, server: mcp.connect(server, { headers }) });
      return null;
    case 'call':
      return mcp.callMcpTool(server, tool, input, { headers, meta });
    case 'items': {
      const items = [];
      for await (const item of server[tool].items(input, { headers, meta })) items.push(item);
      return items;
    }
    case 'close':
      return mcp.closeMcp(server);
    default:
      throw new Error(`unknown op ${op}`);
  }
}

readline.createInterface({ input: process.stdin }).on('line', async (line) => {
  const request = JSON.parse(line);
  const reply: Record<string, unknown> = { id: request.id };
  try {
    reply.value = (await perform(request)) ?? null;
  } catch (error) {
    if (!(error instanceof McpError)) throw error;
    reply.error = { ...error, message: error.message, raw: error.raw };
  }
  console.log(JSON.stringify(reply));
});
