/** The guards of `toolbind serve --http`, and how it stops. */
import assert from 'node:assert/strict';
import { once } from 'node:events';
import http from 'node:http';
import { test } from 'node:test';
import { configFlags, connectHost, DEMOS, serveMcp, startServe, toolbind, toolList, until } from '../support/index.js';

const LIST = JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'tools/list' });

async function status(url, headers = {}, body = LIST) {
  const usual = { 'content-type': 'application/json', accept: 'application/json, text/event-stream' };
  const [response] = await once(
    http.request(url, { method: 'POST', headers: { ...usual, ...headers } }).end(body),
    'response',
  );
  return response.resume().statusCode;
}

test('it checks the token, Host, Origin and the size of a request', async (t) => {
  const flags = [...configFlags(DEMOS), '--allow-host', 'mcp.example.com', '--max-script-size', '1000'];
  const { url } = await startServe(t, flags, { TOOLBIND_TOKEN: 'open-sesame' });
  const authorization = 'Bearer open-sesame';
  for (const [headers, expected] of [
    [{}, 401],
    [{ authorization: 'Bearer open-sesam' }, 401],
    [{ authorization }, 200],
    [{ authorization, host: 'other.example.com' }, 403],
    [{ authorization, origin: 'https://other.example.com' }, 403],
    [{ authorization, host: 'mcp.example.com', origin: 'https://mcp.example.com' }, 200],
  ]) {
    assert.equal(await status(url, headers), expected, JSON.stringify(headers));
  }
  assert.equal(await status(url, { authorization }, LIST + ' '.repeat(70_000)), 413);
  assert.equal((await fetch(new URL('/health', url))).status, 200);
});

test('an address other than loopback is refused without a token', async () => {
  const { status, stderr } = await toolbind(['serve', '--http', '0.0.0.0:0', ...configFlags(DEMOS)], {
    env: { TOOLBIND_TOKEN: ' ' },
  });
  assert.equal(status, 2);
  assert.match(stderr, /needs a bearer token, and TOOLBIND_TOKEN is not set/);
});

test('on SIGTERM it takes no new connection, and finishes the script under way', async (t) => {
  let answer;
  const url = await serveMcp(t, {
    'tools/list': () => toolList('wait'),
    'tools/call': () => new Promise((resolve) => (answer = resolve)),
  });
  const server = await startServe(t, ['--url', url]);
  const running = (await connectHost(t, server.url)).execute('scripted.wait()');
  await until('the call', () => answer !== undefined);
  process.kill(server.pid, 'SIGTERM');
  await until('the port to close', () =>
    fetch(new URL('/health', server.url)).then(
      () => false,
      () => true,
    ),
  );
  answer({ content: [{ type: 'text', text: 'late' }] });
  assert.equal((await running).text, 'late');
  assert.deepEqual(await server.exited, [0, null]);
});
