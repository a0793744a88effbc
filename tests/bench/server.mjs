// The benchmark's stdio server: `node server.mjs [PAGES] [PAGE_SIZE] [structured|slow]`.
// It does little, so that the client's share shows.
import { setTimeout as sleep } from 'node:timers/promises';
import { Server } from '@modelcontextprotocol/server';
import { StdioServerTransport } from '@modelcontextprotocol/server/stdio';

const pages = Number(process.argv[2] ?? 50);
const pageSize = Number(process.argv[3] ?? 100);
const isOnlyStructured = process.argv[4] === 'structured';
/** It then stands for a server in front of a distant API: its pages have numbers, and each takes `LATENCY_MS`. */
const isSlow = process.argv[4] === 'slow';
const LATENCY_MS = 50;

const record = {
  type: 'object',
  properties: { id: { type: 'integer' }, name: { type: 'string' }, value: { type: 'integer' } },
  required: ['id', 'name', 'value'],
};
const annotations = { readOnlyHint: true };
const tools = [
  { name: 'empty', description: 'Does nothing.', inputSchema: { type: 'object' }, annotations },
  {
    name: 'list_records',
    description: 'Lists the records, a page at a time.',
    inputSchema: { type: 'object', properties: { cursor: { type: 'string' } } },
    outputSchema: {
      type: 'object',
      properties: { records: { type: 'array', items: record }, nextCursor: { type: 'string' } },
      required: ['records'],
    },
    annotations,
  },
];
const numberedTool = {
  name: 'list_numbered',
  description: 'Lists the records, by page number.',
  inputSchema: { type: 'object', properties: { page: { type: 'integer', default: 1 } } },
  outputSchema: {
    type: 'object',
    properties: { records: { type: 'array', items: record }, totalPages: { type: 'integer' } },
    required: ['records', 'totalPages'],
  },
  annotations,
};

function recordsOf(page) {
  return Array.from({ length: pageSize }, (_, index) => {
    const id = page * pageSize + index;
    return { id, name: `record ${id}`, value: id % 100 };
  });
}

function listRecords(page) {
  const records = recordsOf(page);
  return result(page + 1 < pages ? { records, nextCursor: String(page + 1) } : { records });
}

async function listNumbered(page) {
  await sleep(LATENCY_MS);
  return result({ records: page <= pages ? recordsOf(page - 1) : [], totalPages: pages });
}

function result(structuredContent) {
  if (isOnlyStructured) return { content: [], structuredContent };
  // The specification advises repeating structured content as text.
  return { content: [{ type: 'text', text: JSON.stringify(structuredContent) }], structuredContent };
}

const server = new Server({ name: 'records', version: '1' }, { capabilities: { tools: {} } });
server.setRequestHandler('tools/list', () => ({ tools: isSlow ? [numberedTool] : tools }));
server.setRequestHandler('tools/call', ({ params }) => {
  if (params.name === numberedTool.name) return listNumbered(params.arguments?.page ?? 1);
  return params.name === 'empty' ? { content: [] } : listRecords(Number(params.arguments?.cursor ?? 0));
});
await server.connect(new StdioServerTransport());
