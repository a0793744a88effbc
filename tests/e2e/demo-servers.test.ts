// The example servers, as the official client sees them.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import http from 'node:http';
import { describe, type TestContext, test } from 'node:test';
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { binary, startDemo, toolbind, until } from '../support/index.js';

type Mode = 'legacy' | 'auto';
const revisions = { legacy: '2025-11-25', auto: '2026-07-28' };

async function connect(t: TestContext, to: string, mode: Mode = 'auto') {
  const client = new Client({ name: 'test', version: '1' }, { versionNegotiation: { mode } });
  t.after(() => client.close());
  await client.connect(
    to.startsWith('http')
      ? new StreamableHTTPClientTransport(new URL(to))
      : new StdioClientTransport({ command: binary, args: ['demo', to] }),
  );
  assert.equal(client.getNegotiatedProtocolVersion(), revisions[mode]);
  return client;
}

async function serve(t: TestContext, name: 'docs' | 'rooms', port?: number) {
  const server = await startDemo(name, port);
  t.after(server.stop);
  return server;
}

async function call(client: Client, name: string, input: Record<string, unknown>) {
  return JSON.parse(JSON.stringify(await client.callTool({ name, arguments: input })));
}

async function refusal(client: Client, name: string, input: Record<string, unknown>) {
  const result = await call(client, name, input);
  assert.equal(result.isError, true);
  return result.content[0].text;
}

for (const mode of ['legacy', 'auto'] as const) {
  for (const transport of ['stdio', 'http']) {
    describe(`${revisions[mode]} over ${transport}`, () => {
      const open = async (t: TestContext, name: 'docs' | 'rooms') =>
        connect(t, transport === 'http' ? (await serve(t, name)).url : name, mode);

      test('docs gives each hit once, over several pages', async (t) => {
        const docs = await open(t, 'docs');
        const pages: { id: string }[][] = [];
        let cursor: string | undefined;
        do {
          const page = (await call(docs, 'search_docs', { query: 'matrix', cursor })).structuredContent;
          pages.push(page.hits);
          cursor = page.next_cursor;
        } while (cursor);
        assert.deepEqual(
          pages.map((hits) => hits.length),
          [4, 4, 4, 3],
        );
        assert.equal(new Set(pages.flat().map((hit) => hit.id)).size, 15);
      });

      test('reboot_room leaves the list during a reboot, and says so', { timeout: 60_000 }, async (t) => {
        const rooms = await open(t, 'rooms');
        let changes = 0;
        rooms.setNotificationHandler('notifications/tools/list_changed', () => void changes++);
        if (mode === 'auto') await rooms.listen({ toolsListChanged: true });
        const listed = async () => (await rooms.listTools()).tools.some((tool) => tool.name === 'reboot_room');

        assert.equal(await listed(), true);
        // A reboot lasts two seconds, which a busy machine can miss.
        await until('a listing without the tool', async () => {
          changes = 0;
          await call(rooms, 'reboot_room', { roomId: 'room-01' });
          await until('word that it has gone', () => changes >= 1);
          const wasListed = await listed();
          await until('word that it is back', () => changes >= 2);
          return !wasListed;
        });
        assert.equal(await listed(), true);
      });
    });
  }
}

test('docs filters, gives detail, and explains its refusals', async (t) => {
  const docs = await connect(t, 'docs');
  const search = async (input: Record<string, unknown>) => (await call(docs, 'search_docs', input)).structuredContent;
  assert.deepEqual(await search({ query: 'Kelvin' }), {
    hits: [{ id: 'units/temperature', title: 'Temperature' }],
    next_cursor: null,
  });
  const { hits } = await search({ query: 'matrix', component: 'units', detail: 'full' });
  assert.equal(hits.length, 2);
  for (const hit of hits) assert.ok(hit.id.startsWith('units/') && hit.snippet.includes('matrix') && hit.score > 0);
  assert.match((await call(docs, 'get_page', { id: 'algebra/matrices' })).content[0].text, /^# Matrices\n/);

  const cursor = (await search({ query: 'matrix' })).next_cursor;
  assert.match(await refusal(docs, 'search_docs', { query: 'a', cursor }), /leave the cursor out/);
  assert.match(await refusal(docs, 'search_docs', { query: ' ' }), /Pass one or more words/);
  assert.match(await refusal(docs, 'get_page', { id: 'nope' }), /Call search_docs/);
});

test('rooms guards its volume, and links to its logs', async (t) => {
  const server = await serve(t, 'rooms');
  const rooms = await connect(t, server.url);
  const volume = async (roomId: string) =>
    JSON.parse((await call(rooms, 'get_room_status', { roomId })).content[0].text).volume;

  assert.match(await refusal(rooms, 'get_room_status', { roomId: 'attic' }), /room-01.*room-23/);
  assert.match(await refusal(rooms, 'set_volume', { roomId: 'room-01', level: 101 }), /0 to 100/);
  assert.match(await refusal(rooms, 'set_volume', { roomId: 'room-05', level: 9 }), /duringCall/);
  assert.equal(await volume('room-05'), 40);
  await call(rooms, 'set_volume', { roomId: 'room-05', level: 9, duringCall: true });
  assert.equal(await volume('room-05'), 9);

  const fault = await refusal(rooms, 'set_volume', { roomId: 'room-13', level: 9 });
  assert.match(fault, /INC-0001/);
  assert.doesNotMatch(fault, /amplifier/);

  const [tail, link] = (await call(rooms, 'get_room_logs', { roomId: 'room-02', lines: 3 })).content;
  const [log] = (await rooms.readResource({ uri: link.uri })).contents as { text: string }[];
  assert.equal(log?.text.split('\n').length, 5000);
  assert.deepEqual(log?.text.split('\n').slice(-3), tail.text.split('\n'));
  assert.match(server.output(), /INC-0001: .*amplifier/);
});

test('a cursor outlives a restart', async (t) => {
  const first = await serve(t, 'rooms');
  const { nextCursor } = (await call(await connect(t, first.url), 'list_rooms', {})).structuredContent;
  await first.stop();

  const rooms = await connect(t, (await serve(t, 'rooms')).url);
  const second = (await call(rooms, 'list_rooms', { cursor: nextCursor })).structuredContent;
  assert.equal(second.roomIds[0], 'room-11');
  const last = (await call(rooms, 'list_rooms', { cursor: second.nextCursor })).structuredContent;
  assert.deepEqual(last, { roomIds: ['room-21', 'room-22', 'room-23'] });
});

test('HTTP checks Host and Origin', async (t) => {
  const { url, port } = await serve(t, 'docs');
  assert.equal(url, `http://127.0.0.1:${port}/mcp`);
  const params = { protocolVersion: '2025-11-25', capabilities: {}, clientInfo: { name: 'test', version: '1' } };
  const status = async (extra: Record<string, string>) => {
    const headers = { 'content-type': 'application/json', accept: 'application/json, text/event-stream', ...extra };
    const request = http.request(url, { method: 'POST', headers, agent: false });
    const [response] = await once(
      request.end(JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'initialize', params })),
      'response',
    );
    response.destroy();
    return response.statusCode;
  };
  assert.equal(await status({}), 200);
  assert.equal(await status({ origin: 'http://localhost:6274' }), 200);
  assert.equal(await status({ origin: 'https://site.example' }), 403);
  assert.equal(await status({ host: 'site.example' }), 403);
});

test('a port that is taken is a usage error', async (t) => {
  const { port } = await serve(t, 'docs');
  const { status, stderr } = await toolbind(['demo', 'rooms', '--http', String(port)]);
  assert.equal(status, 2);
  assert.match(stderr, /^error: can't listen on 127\.0\.0\.1:\d+: .*\n {2}help: /);
});
