// Server names that come near to something else: an address, a global, each other.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { readTree, serveMcp, succeed, tempDir, toolbind, toolList, writeFile } from '../support/index.js';

test('a server that gives no name is named after its host, in every place', async (t) => {
  const initialize = () => ({
    protocolVersion: '2025-11-25',
    capabilities: { tools: {} },
    serverInfo: { name: '', version: '1' },
  });
  let tools = toolList('ping');
  const url = await serveMcp(t, { initialize, 'tools/list': () => tools });
  const cwd = tempDir();
  await succeed(toolbind(['--url', url], { cwd }));
  assert.ok(readTree(cwd)['generated/catalogs/127-0-0-1.json']);
  tools = toolList('pong');
  assert.match(await succeed(toolbind(['--url', url], { cwd })), /ping/);
});

test("the SDK's README calls a server what the sandbox does", async () => {
  const cwd = tempDir();
  await succeed(toolbind(['--catalog', writeFile(cwd, 'console.json', JSON.stringify(toolList('ping')))], { cwd }));
  assert.match(readTree(cwd)['generated/README.md'], /console_\.ping\(/);
  assert.equal(await succeed(toolbind(['run', '-'], { cwd, input: 'return typeof console_.ping' })), 'function\n');
});

test('two servers that would share their variables are refused', async () => {
  const cwd = tempDir();
  const add = (name: string) => toolbind(['--name', name, '--', 'toolbind', 'demo', 'docs'], { cwd });
  await succeed(add('a-b'));
  const before = readTree(cwd);
  const { status, stderr } = await add('a_b');
  assert.match(stderr, /`a-b` and `a_b`/);
  assert.deepEqual([status, readTree(cwd)], [2, before]);
});
