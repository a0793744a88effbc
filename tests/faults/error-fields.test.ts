/** Errors' fields on the paths that only one runtime has. `cases/error-fields.ts` holds what all share. */
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { pathToFileURL } from 'node:url';
import { createClient } from '../../runtime/typescript/src/index.js';
import { root } from '../support/folders.js';
import { runInSandbox, succeed } from '../support/index.js';
import { OLDER, TOOLS } from './case.js';
import { createStage } from './stage.js';

async function serve(t, script) {
  const stage = await createStage('http', { revision: OLDER, ...script });
  t.after(() => stage.stop());
  await stage.up();
  return stage;
}

function client(t, endpoint, options) {
  const mcp = createClient([{ format: 1, name: 'demo', tools: TOOLS, endpoint, maxTries: 4 }], pathToFileURL(root));
  t.after(() => mcp.closeMcp());
  mcp.configureMcp('demo', options);
  return mcp;
}

for (const streams of [false, true]) {
  test(`node: an auth provider's token is hidden in an error's message and data [streams: ${streams}]`, async (t) => {
    const token = 'tok-0123456789abcdef';
    const calls = [{ do: 'error', code: -32001, message: `${token} is over its quota`, data: { token } }];
    const { endpoint } = await serve(t, { calls, streams });
    const mcp = client(t, endpoint, { authProvider: { token: async () => token } });
    const expected = { message: /: \[hidden\] is over its quota/, code: -32001, data: { token: '[hidden]' } };
    await assert.rejects(mcp.callMcpTool('demo', 'write'), expected);
  });
}

test('node: maxTries in configureMcp wins over the generated setting', async (t) => {
  const { endpoint, ledger } = await serve(t, { laterCalls: { do: 'status', status: 503 } });
  await assert.rejects(client(t, endpoint, { maxTries: 2 }).callMcpTool('demo', 'read'), { status: 503 });
  assert.equal(ledger.entries('received').length, 2);
});

test('sandbox: a server whose tools could not be listed gives its fields, and a header is refused', async (t) => {
  const { endpoint } = await serve(t, { everyRequest: { status: 429, headers: { 'retry-after': '3600' } } });
  const script = `
    const failure = (options) => callMcpTool('busy', 'write', {}, options).catch((error) => error);
    const { kind, status, retryAfterMs, retryable } = await failure();
    console.log(kind, status, retryAfterMs, retryable);
    console.log((await failure({ headers: { authorization: 'mine' } })).message);`;
  const printed = await succeed(runInSandbox(script, ['--name', 'busy', '--url', endpoint.url]));
  assert.match(printed, /^unreachable 429 3600000 true\n.*not sent: the call option `headers`/);
});
