// The benchmark's stdio server: `node server.mjs [PAGES] [PAGE_SIZE] [structured]`.
// It does little, so that the client's share shows.
import { Server } from '@modelcontextprotocol/server';
import { StdioServerTransport } from '@modelcontextprotocol/server/stdio';

const pages = Number(process.argv[2] ?? 50);
const pageSize = Number(process.argv[3] ?? 100);
const isOnlyStructured = process.argv[4] === 'structured';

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

function listRecords(page) {
  const records = Array.from({ length: pageSize }, (_, index) => {
    const id = page * pageSize + index;
    return { id, name: `record ${id}`, value: id % 100 };
  });
  const structuredContent = page + 1 < pages ? { records, nextCursor: String(page + 1) } : { records };
  if (isOnlyStructured) return { content: [], structuredContent };
  // The specification advises repeating structured content as text.
  return { content: [{ type: 'text', text: JSON.stringify(structuredContent) }], structuredContent };
}

const server = new Server({ name: 'records', version: '1' }, { capabilities: { tools: {} } });
server.setRequestHandler('tools/list', () => ({ tools }));
server.setRequestHandler('tools/call', ({ params }) =>
  params.name === 'empty' ? { content: [] } : listRecords(Number(params.arguments?.cursor ?? 0)),
);
await server.connect(new StdioServerTransport());
