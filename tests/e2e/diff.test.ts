/** `toolbind diff`, and the same summary from `generate`, against servers that change. */
import assert from 'node:assert/strict';
import { test } from 'node:test';
import {
  editConfig,
  generateSdk,
  readTree,
  serveMcp,
  startDemo,
  tempDir,
  toolbind,
  writeFile,
} from '../support/index.js';

const object = (properties) => ({ type: 'object', properties });
const orders = (maximum, order, description = 'Lists orders.') => ({
  name: 'list_orders',
  description,
  inputSchema: object({ limit: { type: 'integer', maximum } }),
  outputSchema: object({ orders: { type: 'array', items: object({ id: { type: 'string' }, ...order }) } }),
});
const wipe = { name: 'wipe', inputSchema: { type: 'object' } };
const note = { note: { type: 'string' } };

/** An SDK of the server `shop`, whose tools the test can then change. */
async function shop(t) {
  const state = { tools: [orders(100, {}), wipe] as object[] };
  const url = await serveMcp(t, { 'tools/list': () => state });
  const sdk = await generateSdk(['--name', 'shop', '--url', url, '--lang', 'ts']);
  return { state, url, sdk, diff: (...flags) => toolbind(['diff', '--sdk', sdk, ...flags]) };
}

test('no change and an addition exit 0, a breaking change 1, and regenerating says the same', async (t) => {
  const { state, sdk, diff } = await shop(t);
  const before = readTree(sdk);
  assert.deepEqual(await diff(), { status: 0, stdout: 'shop: no changes\n', stderr: '' });

  state.tools = [wipe, orders(100, note)];
  const added = await diff();
  assert.equal(added.status, 0);
  assert.match(added.stdout, /^shop: 1 change, 0 breaking\n/);

  state.tools = [orders(50, note, 'Lists open orders.')];
  const summary = `shop: 4 changes, 2 breaking
  tool list_orders
    breaking  input.limit: now max 50, was max 100
    ok        description changed
              - Lists orders.
              + Lists open orders.
    ok        output.orders[].note: added
  tool wipe
    breaking  tool removed
`;
  assert.deepEqual(await diff(), { status: 1, stdout: summary, stderr: '' });
  const json = await diff('--json');
  assert.equal(json.status, 1);
  const tool = 'list_orders';
  const reworded = { message: 'description changed', old: 'Lists orders.', new: 'Lists open orders.' };
  const changes = [
    { tool, path: 'input.limit', breaking: true, message: 'now max 50, was max 100' },
    { tool, path: '', breaking: false, ...reworded },
    { tool, path: 'output.orders[].note', breaking: false, message: 'added' },
    { tool: 'wipe', path: '', breaking: true, message: 'tool removed' },
  ];
  assert.deepEqual(JSON.parse(json.stdout), { breaking: true, servers: [{ server: 'shop', changes }] });
  assert.deepEqual(readTree(sdk), before);

  for (const [flags, status] of [[['--check'], 1] as const, [[], 0] as const]) {
    const generated = await toolbind(['--sdk', sdk, ...flags]);
    assert.deepEqual([generated.status, generated.stdout.slice(0, summary.length)], [status, summary]);
  }
  assert.equal((await diff()).stdout, 'shop: no changes\n');
});

test('a tool that the filter hides does not count', async (t) => {
  const { state, sdk, diff } = await shop(t);
  editConfig(sdk, { settings: { shop: { filter: ['!wipe*'] } } });
  state.tools = [orders(100, {}), { ...wipe, name: 'wipe_all' }];
  assert.deepEqual(await diff(), { status: 0, stdout: 'shop: no changes\n', stderr: '' });
});

test('a server that is down exits 3, and the others are still compared', async (t) => {
  const { state, sdk, diff } = await shop(t);
  const docs = await startDemo('docs');
  t.after(() => docs.stop());
  await generateSdk(['--name', 'docs', '--url', docs.url], sdk);
  await docs.stop();
  state.tools.pop();

  const { status, stdout, stderr } = await diff('--json');
  assert.equal(status, 3);
  assert.match(stderr, /^error: server `docs`/);
  const servers = Object.fromEntries(JSON.parse(stdout).servers.map((entry) => [entry.server, entry]));
  assert.match(servers.docs.error, /server `docs`/);
  assert.equal(servers.shop.changes[0].message, 'tool removed');
  assert.equal((await diff('--server', 'shop')).status, 1);
});

test('--out compares an SDK with another source', async (t) => {
  const { sdk } = await shop(t);
  const staging = await serveMcp(t, { 'tools/list': () => ({ tools: [wipe] }) });
  const catalog = writeFile(tempDir(), 'shop.json', JSON.stringify([wipe]));
  const other = await generateSdk(['--catalog', catalog, '--lang', 'ts']);
  for (const source of [
    ['--url', staging, '--name', 'shop'],
    ['--catalog', catalog],
    ['--sdk', other],
  ]) {
    const { status, stdout } = await toolbind(['diff', '--out', sdk, ...source]);
    assert.deepEqual(
      [status, stdout],
      [1, 'shop: 1 change, 1 breaking\n  tool list_orders\n    breaking  tool removed\n'],
    );
  }

  const mistakes: [string[], RegExp][] = [
    [['--out', sdk, '--url', staging], /no catalog of a server `scripted`\n.*--name.*: shop/],
    [
      ['--out', sdk, '--url', staging, '--name', 'shp'],
      /`shp` is not in the SDK.*\nerror: there is nothing to compare/,
    ],
    [['--sdk', other], /`shop` has no endpoint.*\nerror: there is nothing to compare/],
    [['--out', tempDir(), '--catalog', catalog], /is not an SDK folder/],
  ];
  for (const [flags, message] of mistakes) {
    const { status, stderr } = await toolbind(['diff', ...flags]);
    assert.equal(status, 2, stderr);
    assert.match(stderr, message);
  }
});

test("a server's words can't steer the terminal, hide, or pass for the report", async (t) => {
  const { sdk } = await shop(t);
  const instructions = 'Hi\u001b[2J\u202e\u200b\u{e0041}\nshop: no changes';
  const tools = [orders(100, {}), wipe, { name: 'a\nshop: no changes' }];
  const catalog = writeFile(tempDir(), 'shop.json', JSON.stringify({ instructions, tools }));
  const flags = ['diff', '--out', sdk, '--catalog', catalog];
  assert.equal(
    (await toolbind(flags)).stdout,
    String.raw`shop: 2 changes, 0 breaking
  server
    ok        instructions changed
              + Hi\u001b[2J\u202e\u200b\u{e0041}
              + shop: no changes
  tool a\u000ashop: no changes
    ok        tool added
`,
  );
  assert.equal(JSON.parse((await toolbind([...flags, '--json'])).stdout).servers[0].changes[0].new, instructions);
});
