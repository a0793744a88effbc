/** `serve` answers every request, also one that it can't read as it is. */
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { createInterface } from 'node:readline';
import { test } from 'node:test';
import { binary, configFlags, DEMOS, startServe } from '../support/index.js';

/** With its id last, as the official TypeScript client writes it. */
const request = (id, input) =>
  `{"method":"tools/call","params":{"name":"execute","arguments":${input}},"jsonrpc":"2.0","id":${id}}`;
const halfAnEmoji = request(1, JSON.stringify({ code: 'return "cut \ud83d, whole 😀"' }));
const mended = 'cut \ufffd, whole 😀';

/** A message, and the id and the code of the error that answers it. */
const unreadable = [
  [request(2, `{"code":${'['.repeat(500)}${']'.repeat(500)}}`), 2, -32700],
  [request(3, '{"code":1e999}'), 3, -32700],
  [Buffer.from(request(4, '{"code":"\xff"}'), 'latin1'), 4, -32700],
  ['{"jsonrpc":"2.0","id":"five","method":"ping","params":{', 'five', -32700],
  ['{"jsonrpc":"1.0","id":6,"method":"ping"}', 6, -32600],
  ['{"jsonrpc":"2.0","id":7}', 7, -32600],
  ['{"jsonrpc":"2.0","id":1.5,"method":"ping"}', undefined, -32600],
  ['[]', undefined, -32600],
  ['hello', undefined, -32700],
];

test('over stdio', async (t) => {
  const child = spawn(binary, ['serve', ...configFlags({ docs: DEMOS.docs })], { stdio: ['pipe', 'pipe', 'ignore'] });
  t.after(() => child.stdin.end());
  const replies = createInterface(child.stdout)[Symbol.asyncIterator]();
  const ask = async (...lines) => {
    for (const line of lines) child.stdin.write(Buffer.concat([Buffer.from(line), Buffer.from('\r\n')]));
    return JSON.parse((await replies.next()).value);
  };
  const params = { protocolVersion: '2025-11-25', capabilities: {}, clientInfo: { name: 'host', version: '1' } };
  await ask(JSON.stringify({ jsonrpc: '2.0', id: 0, method: 'initialize', params }));

  const tooLong = [request(8, `{"code":"${'x'.repeat(2 ** 24)}"}`), 8, -32600];
  for (const [line, id, code] of [...unreadable, tooLong]) {
    const reply = await ask(line);
    assert.deepEqual([reply.id, reply.error.code], [id, code], String(line).slice(0, 80));
  }
  const unanswered = ['', '{"jsonrpc":"2.0","method":"notifications/x","params":1e999}', '{"id":9,"error":1e999}'];
  assert.equal((await ask(...unanswered, halfAnEmoji)).result.content[0].text, mended);
});

test('over HTTP', async (t) => {
  const { url } = await startServe(t, configFlags({ docs: DEMOS.docs }));
  const headers = { 'content-type': 'application/json', accept: 'application/json, text/event-stream' };
  const post = async (body) => (await fetch(url, { method: 'POST', headers, body })).json();
  assert.equal((await post(halfAnEmoji)).result.content[0].text, mended);
  for (const [body, , code] of unreadable) assert.equal((await post(body)).error.code, code, String(body).slice(0, 80));
});
