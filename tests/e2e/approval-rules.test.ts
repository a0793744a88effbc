/** Which calls need approval, by flags and files. With nobody to ask, exactly those are denied. */
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { clerkConfig } from '../support/clerk.js';
import { connectHost, editConfig, generateSdk, runInSandbox, succeed, toolbind, writeFile } from '../support/index.js';

const TOOLS = ['read', 'set_price', 'delete_item'];
const tryEach = (server: string) => `
  const asked = [];
  for (const [name, tool] of Object.entries({ read: ${server}.read, set_price: ${server}.setPrice, delete_item: ${server}.deleteItem })) {
    await tool().catch((error) => asked.push(error.kind === 'denied' && /approval/.test(error.message) ? name : error.message));
  }
  return asked;`;

async function askedUnder(args: string[], server = 'shop'): Promise<string[]> {
  return JSON.parse(await succeed(runInSandbox(tryEach(server), args)));
}

const cases: [policy: object, flags: string[], asked: string[]][] = [
  [{}, ['--ask', 'Shop.Delete-*, read'], ['read', 'delete_item']],
  [{}, ['--ask-writes', '--approved', 'shop.setPrice,Shop.Delete-Item'], ['delete_item']],
  [{ ask: ['mcp__shop__read'], askWrites: true, approved: ['shop.*'] }, ['--ask', 'set_*'], ['read', 'set_price']],
  [{ approved: ['shop.set_price'] }, ['--ask-writes'], ['delete_item']],
  [{ askWrites: true }, ['--ask-writes', '--approved', 'shop.*'], ['set_price', 'delete_item']],
];
for (const [policy, flags, asked] of cases) {
  test(`${JSON.stringify(policy)} with ${flags.join(' ')} asks about ${asked.join(', ')}`, async () => {
    const clerk = clerkConfig({ policy });
    assert.deepEqual(await askedUnder([...flags, ...clerk.source]), asked);
    assert.deepEqual(
      clerk.called(),
      TOOLS.filter((tool) => !asked.includes(tool)),
    );
  });
}

test('deny wins over ask, and a glob that matches nothing gets a warning', async () => {
  const clerk = clerkConfig({ policy: { ask: ['shop.*', 'shop.delte_item'], approved: ['shop.sets_price'] } });
  const { status, stderr } = await runInSandbox('await shop.deleteItem()', ['--deny', '*.delete_*', ...clerk.source]);
  assert.match(stderr, /denied by the rule/);
  assert.match(stderr, /the ask glob `shop\.delte_item` matches no tool; the nearest is `shop\.delete_item`/);
  assert.match(stderr, /the approved glob `shop\.sets_price` matches no tool/);
  assert.deepEqual([status, clerk.called()], [1, []]);
});

test('an SDK keeps the rules of its config, and goes by what is read-only now', async () => {
  const clerk = clerkConfig({ policy: { askWrites: true, approved: ['shop.set_price'] } });
  const sdk = await generateSdk(['--lang', 'ts', ...clerk.source]);
  await generateSdk([], sdk);
  assert.deepEqual(await askedUnder(['--sdk', sdk]), ['delete_item']);
  writeFile(clerk.dir, 'changed', '');
  assert.deepEqual(await askedUnder(['--sdk', sdk]), ['read', 'delete_item']);

  clerk.write({ policy: { ask: ['shop.read'] } });
  assert.match((await toolbind(['generate', '--out', sdk, ...clerk.source])).stderr, /keeps its own policy/);

  // A toolbind.json may have keys of the user's own, so it still opens.
  editConfig(sdk, { askWrites: true });
  const { status, stderr } = await runInSandbox('', ['--sdk', sdk]);
  assert.match(stderr, /^warning: .*`askWrites` that looks like a rule for approval/);
  assert.equal(status, 0);
});

test("a rule may name a server by its key in a host's file, though toolbind gave it another name", async () => {
  const clerk = clerkConfig();
  const servers = { shop: clerk.entry, Shop: clerk.entry };
  const file = writeFile(clerk.dir, 'settings.json', JSON.stringify({ servers, policy: { ask: ['Shop.read'] } }));
  assert.deepEqual(await askedUnder(['--config', file, '--ask', 'Shop.set_price'], 'shop2'), ['read', 'set_price']);
});

test("a misspelt or misplaced rule is never dropped in silence, and a host's own keys are left alone", async () => {
  const clerk = clerkConfig();
  const inEntry = (keys: object) => ({ mcpServers: { shop: { ...clerk.entry, ...keys } } });
  const slips: [keys: object, status: number, said: RegExp][] = [
    [{ policy: { askwrites: true } }, 2, /`askwrites`/],
    [{ policy: { ask: 'shop.read' } }, 2, /not valid/],
    [{ polcy: { ask: ['read'] } }, 2, /`polcy`/],
    [{ 'ask-write': true }, 2, /`ask-write`/],
    [{ ask: ['shop.read'] }, 2, /`ask`/],
    [{ serve: { askWrites: true } }, 2, /`askWrites`/],
    [{ permissions: { ask: ['*.delete_*'] } }, 2, /`ask`/],
    [inEntry({ askWrites: true }), 2, /`askWrites`/],
    [inEntry({ ask: ['delete_item'] }), 0, /^warning: .*`ask`/],
    [{ policies: { ask: ['delete_item'] } }, 0, /^warning: .*`ask`/],
    [{ 'policy.askWrites': true }, 2, /`policy\.askWrites`/],
    [{ 'toolbind.policy.ask': ['shop.read'] }, 2, /`toolbind\.policy\.ask`/],
    [{ 'policy.ask': ['delete_item'] }, 0, /^warning: .*`policy\.ask`/],
    [{ 'policy.deny': ['shop.read'], 'serve.history': true }, 0, /^warning: .*`policy\.deny`.*\n.*`serve\.history`/],
    [{ toolbind: { ask: ['delete_item'] } }, 0, /^warning: .*`ask`/],
    [{ approvals: { ask: ['*'] } }, 0, /^warning: .*`ask`/],
    [{ rules: [{ ask: ['shop.read'] }] }, 2, /`ask`/],
    [{ 'chat.ask': true, 'editor.readOnly': true }, 0, /^$/],
    [{ yieldAfter: 45, serve: { histroy: true } }, 0, /^warning: .*`yieldAfter`.*\nwarning: .*`serve\.histroy`/],
    [{ permissions: { ask: ['Bash(git push.*)'] }, history: { persistence: 'none' }, store: 'main' }, 0, /^$/],
  ];
  for (const [keys, expected, said] of slips) {
    clerk.write(keys);
    const { status, stderr } = await runInSandbox('', clerk.source);
    assert.match(stderr, said, JSON.stringify(keys));
    assert.equal(status, expected, JSON.stringify(keys));
  }
});

test('serve reads the rules again for each script, and they bind execute_read_only too', async (t) => {
  const clerk = clerkConfig({ policy: { ask: ['shop.delete_item'] } });
  const host = await connectHost(t, clerk.source);
  const read = async () => (await host.call('execute_read_only', { code: 'return await shop.read()' })).text;
  assert.equal(await read(), '{"text":"x"}');
  clerk.write({ policy: { ask: ['shop.read'] } });
  assert.equal(JSON.parse((await read()).split('\n').at(-1) as string).tool, 'shop.read');
  assert.deepEqual(clerk.called(), ['read']);
});

test('a flag wins over its setting, and a bad setting names its file', async () => {
  const clerk = clerkConfig({ serve: { maxOutput: '1KB' } });
  const print = (...flags: string[]) => runInSandbox(`console.log('x'.repeat(2000))`, [...flags, ...clerk.source]);
  assert.match((await print()).stderr, /output limit of 1000 bytes/);
  assert.equal((await print('--max-output', '100KB')).status, 0);
  for (const [key, value] of Object.entries({ maxOutput: 0, askTimeout: 'soon', yieldAfter: -1, history: 'yes' })) {
    clerk.write({ serve: { [key]: value } });
    const { status, stderr } = await toolbind(['serve', ...clerk.source]);
    assert.match(stderr, new RegExp(`\`serve\\.${key}\` in .*mcp\\.json: expected`));
    assert.equal(status, 2);
  }
});
