/** What `--read-only`, `--allow`, `--deny` and `policy` in toolbind.json let through to a server. */
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { editConfig, generateSdk, runInSandbox, serveShop, succeed } from '../support/index.js';

const TOOLS = ['list_items', 'delete_item', 'unmarked'];
const tryEverything = `
  import { callMcpTool } from './client.js';
  const outcomes = [];
  for (const [wire, tool] of [['list_items', shop.listItems], ['delete_item', shop.deleteItem], ['unmarked', shop.unmarked]]) {
    for (const call of [() => tool(), () => tool.raw().then(() => 'ran'), () => callMcpTool('shop', wire, {})]) {
      outcomes.push(await call().catch((error) => error.kind));
    }
  }
  return outcomes;`;

async function expectOnly(allowed: string[], args: string[], called: string[]) {
  const { stdout, stderr } = await runInSandbox(tryEverything, args);
  assert.equal(stderr, '');
  const thrice = (value: string) => [value, value, value];
  assert.deepEqual(
    JSON.parse(stdout),
    TOOLS.flatMap((tool) => thrice(allowed.includes(tool) ? 'ran' : 'denied')),
  );
  assert.deepEqual(called, allowed.flatMap(thrice));
}

async function sdkWith(source: string[], edit: (config) => object) {
  const sdk = await generateSdk(['--lang', 'ts', ...source]);
  editConfig(sdk, edit);
  return sdk;
}

const byFlags: [string[], string[]][] = [
  [[], TOOLS],
  [['--read-only'], ['list_items']],
  [
    ['--allow', 'shop.*_item*'],
    ['list_items', 'delete_item'],
  ],
  [
    ['--allow', 'shop.listItems, shop.unmarked'],
    ['list_items', 'unmarked'],
  ],
  [['--deny', '*.delete_*', '--deny', 'shop.unmarked'], ['list_items']],
  [['--allow', 'shop.delete_item', '--deny', 'shop.deleteItem'], []],
  [['--read-only', '--allow', 'shop.unmarked'], []],
];
for (const [flags, allowed] of byFlags) {
  test(`${flags.join(' ') || 'no flag'} allows ${allowed.join(', ') || 'nothing'}`, async (t) => {
    const { source, called } = await serveShop(t);
    await expectOnly(allowed, [...flags, ...source], called);
  });
}

const byFile: [object, string[], string[]][] = [
  [{ readOnly: true }, [], ['list_items']],
  [{ deny: ['shop.delete_item'] }, ['--allow', 'shop.*'], ['list_items', 'unmarked']],
  [{ allow: ['shop.list_items', 'shop.unmarked'] }, ['--allow', 'shop.unmarked,shop.delete_item'], ['unmarked']],
  [{ allow: [] }, [], []],
];
for (const [policy, flags, allowed] of byFile) {
  test(`the policy ${JSON.stringify(policy)} holds, with ${flags.join(' ') || 'no flag'}`, async (t) => {
    const { source, called } = await serveShop(t);
    const sdk = await generateSdk([], await sdkWith(source, () => ({ policy })));
    await expectOnly(allowed, ['--sdk', sdk, ...flags], called);
  });
}

const slips: [string, (config) => object][] = [
  ['readonly', () => ({ policy: { readonly: true } })],
  ['denied', () => ({ policy: { denied: ['*'] } })],
  ['polcy', () => ({ polcy: { redOnly: true } })],
  ['Policy', () => ({ Policy: { readOnly: true } })],
  ['permissions', () => ({ permissions: { deny: ['*'] } })],
  ['readOnly', () => ({ readOnly: true })],
  ['policy', () => ({ settings: { shop: { policy: { readOnly: true } } } })],
  ['deny', (config) => ({ mcpServers: { shop: { ...config.mcpServers.shop, deny: ['*'] } } })],
];
for (const [key, edit] of slips) {
  test(`a policy with a stray \`${key}\` is refused, not ignored`, async (t) => {
    const { source, called } = await serveShop(t);
    const { status, stderr } = await runInSandbox('await shop.deleteItem()', ['--sdk', await sdkWith(source, edit)]);
    assert.match(stderr, new RegExp(`toolbind.json .*\`${key}\``));
    assert.deepEqual([status, called], [2, []]);
  });
}

test('a glob that names no server gets a warning', async () => {
  for (const glob of ['room.*', 'rooms', 'rebot_*', 'mcp__room__reboot_room']) {
    const { status, stderr } = await runInSandbox('', ['--deny', glob]);
    assert.ok(stderr.startsWith(`warning: the deny glob \`${glob}\` matches no tool`), stderr);
    assert.equal(status, 0);
  }
  const fine = await runInSandbox('', ['--server', 'docs', '--deny', 'rooms.*,*reboot*,ro*,*.get_page,reboot_*']);
  assert.deepEqual([fine.status, fine.stderr], [0, '']);
});

test('an uncaught refusal exits 1, and a tool that the catalog lacks is never sent', async (t) => {
  const { source, called } = await serveShop(t);
  const { status, stderr } = await runInSandbox('await shop.unmarked()', ['--read-only', ...source]);
  assert.match(stderr, /shop\.unmarked.*read-only/);
  assert.equal(status, 1);
  const hidden = `import { callMcpTool } from './client.js'; callMcpTool('shop', 'hid' + 'den').catch(() => 'refused')`;
  assert.equal(await succeed(runInSandbox(hidden, source)), 'refused\n');
  assert.deepEqual(called, []);
});
