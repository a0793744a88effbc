// The questions of hotel.py on the official TypeScript SDK: over stdio, and on a revision before 2026-07-28.
import { McpServer } from '@modelcontextprotocol/server';
import { StdioServerTransport } from '@modelcontextprotocol/server/stdio';

const QUESTIONS = {
  ask_nights: {
    message: 'How many nights?',
    requestedSchema: { type: 'object', properties: { nights: { type: 'integer', minimum: 1 } }, required: ['nights'] },
  },
  ask_payment: {
    mode: 'url',
    message: 'Pay for your stay.',
    url: 'https://hotel.example/pay?stay=1',
    elicitationId: 'payment',
  },
};

const server = new McpServer({ name: 'inn', version: '1' });
for (const [name, question] of Object.entries(QUESTIONS)) {
  server.registerTool(name, { annotations: { readOnlyHint: true } }, async (context) => {
    const { action, content } = await context.mcpReq.elicitInput(question);
    return { content: [{ type: 'text', text: JSON.stringify({ action, content }) }] };
  });
}
await server.connect(new StdioServerTransport());
