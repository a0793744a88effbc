/** What a run's report says of its writes, and of a session that was renewed under it. */
import assert from 'node:assert/strict';
import { text } from 'node:stream/consumers';
import { test } from 'node:test';
import { connectHost, runInSandbox, serveHttp } from '../support/index.js';

/** `forget` ends the session, `half` answers `isError`, `refuse` a JSON-RPC error, and `hang` nothing. */
async function serve(t) {
  let session = 0;
  const inputSchema = { type: 'object', properties: { n: { type: 'integer' } } };
  const tools = ['first', 'write', 'forget', 'half', 'refuse', 'hang'].map((name) => ({ name, inputSchema }));
  const url = await serveHttp(t, async (request, response) => {
    if (request.method !== 'POST') return void response.writeHead(405).end();
    const { id, method, params } = JSON.parse(await text(request));
    const send = (reply) =>
      response
        .writeHead(200, { 'content-type': 'application/json', 'mcp-session-id': String(session) })
        .end(JSON.stringify({ jsonrpc: '2.0', id, ...reply }));
    if (method === 'initialize') {
      const serverInfo = { name: 'shop', version: '1' };
      return send({ result: { protocolVersion: '2025-11-25', capabilities: { tools: {} }, serverInfo } });
    }
    if (id === undefined) return void response.writeHead(202).end();
    if (!method.startsWith('tools/')) return send({ error: { code: -32601, message: 'Method not found' } });
    if (request.headers['mcp-session-id'] !== String(session)) return void response.writeHead(404).end();
    if (method === 'tools/list') return send({ result: { tools } });
    if (params.name === 'refuse') return send({ error: { code: -32602, message: 'the result is invalid' } });
    if (params.name !== 'hang') send({ result: { content: [], isError: params.name === 'half' } });
    if (params.name === 'forget') session++;
  });
  return ['--name', 'shop', '--url', url];
}

test('a failed script names each write that reached the server, however it was answered', async (t) => {
  const script = `await Promise.allSettled([shop.half(), shop.refuse(), shop.write({ n: 'unsent' })]); throw 1`;
  const { stderr } = await runInSandbox(script, await serve(t));
  assert.match(
    stderr,
    /calls ran.*\n.*shop\.half\(\{\}\): tool\n.*may have run.*\n.*shop\.refuse\(\{\}\): invalid_arg/,
  );
  assert.doesNotMatch(stderr, /shop\.write\(\{"n"/);
});

test('writes past those that are listed are still named', async (t) => {
  const script = 'await shop.first(); for (let n = 0; n < 22; n++) await shop.write({ n }); throw 1';
  const { stderr } = await runInSandbox(script, await serve(t));
  assert.match(stderr, /earlier calls were 1 of shop\.first: ok, 2 of shop\.write: ok/);
});

test('a script that succeeds names a write whose outcome is unknown', async (t) => {
  const script = 'await shop.write(); await shop.hang({}, { timeoutMs: 200 }).catch(() => {})';
  const { stderr, status } = await runInSandbox(script, await serve(t));
  assert.deepEqual([stderr, status], ['note: these calls may have run:\n  shop.hang({}): timeout\n', 0]);
});

test('only the script whose session was renewed is told so', async (t) => {
  const host = await connectHost(t, await serve(t));
  const renewed = /shop: its session was lost, and renewed/;
  assert.doesNotMatch((await host.execute('await shop.write()')).text, renewed);
  assert.match((await host.execute('await shop.forget(); await shop.write()')).text, renewed);
  assert.doesNotMatch((await host.execute('await shop.write()')).text, renewed);
});
