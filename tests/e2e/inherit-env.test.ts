/** `inheritEnv`, from toolbind.json to the server. tests/faults/cases/variables.ts has the runtimes' rules. */
import assert from 'node:assert/strict';
import path from 'node:path';
import { test } from 'node:test';
import { root, startServe, succeed, tempDir, toolbind, writeFile } from '../support/index.js';

const OURS = { SERVE_SECRET: 'the-bearer-token', STORE_PASSWORD: 'the-store-password' };
const THEIRS = { EVERYDAY: 'plain', SERVICE_TOKEN: 'for-the-server' };
const env = { ...OURS, ...THEIRS };
const asking = (names: string[]) => `return (await s.surroundings({ names: ${JSON.stringify(names)} })).env`;

function config(serve: object): string[] {
  const dir = tempDir();
  writeFile(dir, 'script.json', '{"revision": "2025-11-25"}');
  const s = { command: process.execPath, args: [path.join(root, 'tests/servers/faulty/server.mjs'), dir] };
  const file = { format: 1, mcpServers: { s }, settings: { s: { inheritEnv: true } }, serve };
  return ['--config', writeFile(dir, 'toolbind.json', JSON.stringify(file))];
}

test('a server inherits nothing of the store, also under a command that does not use the store', async () => {
  const url = `redis://:${OURS.STORE_PASSWORD}@127.0.0.1:1`;
  const flags = config({ store: 'redis://:${STORE_PASSWORD}@127.0.0.1:1' });
  const script = writeFile(tempDir(), 'script.js', asking(['EVERYDAY', 'STORE_PASSWORD', 'SAME_URL']));
  const stdout = await succeed(toolbind(['run', script, ...flags], { env: { ...env, SAME_URL: url } }));
  assert.deepEqual(JSON.parse(stdout), ['plain', null, null]);
});

test('a server does not inherit the token of serve, and the history hides the secrets that it does inherit', async (t) => {
  const home = { TOOLBIND_HOME: tempDir() };
  const { url } = await startServe(t, ['--token-env', 'SERVE_SECRET', ...config({ history: true })], {
    ...env,
    ...home,
  });
  const { Client, StreamableHTTPClientTransport } = await import('@modelcontextprotocol/client');
  const client = new Client({ name: 'host', version: '1' });
  const requestInit = { headers: { authorization: `Bearer ${OURS.SERVE_SECRET}` } };
  await client.connect(new StreamableHTTPClientTransport(new URL(url), { requestInit }));
  t.after(() => client.close());

  const code = asking(['EVERYDAY', 'SERVICE_TOKEN', 'SERVE_SECRET']);
  const { content } = await client.callTool({ name: 'execute', arguments: { code } });
  assert.match(JSON.stringify(content), /plain.*for-the-server.*null/);

  const log = (...args: string[]) => succeed(toolbind(['log', ...args], { env: home }));
  const [{ id }] = JSON.parse(await log('--json'));
  const recorded = await log(id);
  assert.match(recorded, /plain.*\[hidden\]/s);
  assert.doesNotMatch(recorded, /for-the-server/);
});
