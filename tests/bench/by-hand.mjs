// The paging job by hand on the official client: `node by-hand.mjs [SERVER]` prints its one line.
import { fileURLToPath } from 'node:url';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';

/** Starts the benchmark's server, and connects to it. */
export async function connect(server = fileURLToPath(new URL('server.mjs', import.meta.url)), ...args) {
  const client = new Client({ name: 'by-hand', version: '1' });
  await client.connect(new StdioClientTransport({ command: process.execPath, args: [server, ...args] }));
  return client;
}

/** Reduces every page to one line. */
export async function sum(client) {
  let [count, total] = [0, 0];
  let cursor;
  do {
    const { structuredContent: page } = await client.callTool({ name: 'list_records', arguments: { cursor } });
    for (const record of page.records) {
      count += 1;
      total += record.value;
    }
    cursor = page.nextCursor;
  } while (cursor);
  return `${count} records, total ${total}`;
}

/** The same, by page number. */
export async function sumNumbered(client) {
  let [count, total] = [0, 0];
  for (let page = 1, pages = 1; page <= pages; page++) {
    const { structuredContent: reply } = await client.callTool({ name: 'list_numbered', arguments: { page } });
    for (const record of reply.records) {
      count += 1;
      total += record.value;
    }
    pages = reply.totalPages;
  }
  return `${count} records, total ${total}`;
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  const client = await connect(process.argv[2]);
  console.log(await sum(client));
  await client.close();
}
