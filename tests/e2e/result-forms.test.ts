/** `.data()`, `.text()` and `toolbind.parse` as users meet them: in generated code, scripts and `toolbind call`. */
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import {
  codeBlocks,
  connectHost,
  editConfig,
  generateSdk,
  runInSandbox,
  runScript,
  serveMcp,
  succeed,
  tempDir,
  toolbind,
  toolList,
  tsc,
  typecheck,
  writeFile,
} from '../support/index.js';

const says = (text) => ({ content: [{ type: 'text', text }] });
const ID = '725653563933458433';
const REPLIES = {
  python: says("[{'id': 1, 'name': None}]"),
  table: says('a,b\r\n1,2'),
  insert: says('Error: no such table'),
  logs: says('Error: one line of a log'),
  big: says(`{'id': ${ID}}`),
  write: says('done'),
};

const SCRIPT = `import { toolbind } from './client.js';
import * as db from './servers/db/index.js';
const kind = async (call: () => unknown) => { try { return await call(); } catch (error) { return (error as { kind: string }).kind; } };
const rows = await db.python.data<{ id: number }[]>();
const text: string = await db.table.text();
const { id } = await db.big.data();
const parsed = toolbind.parse("{'id': 9007199254740993}");
console.log(JSON.stringify([
  rows[0]?.id, text, await db.table.data(), await kind(() => db.insert()), await db.logs(),
  toolbind.parse(text, 'csv'), await kind(() => toolbind.parse('just prose')),
  await kind(() => toolbind.parse(rows as never)), await kind(() => toolbind.parse('[]', 'xml' as never)),
  await kind(() => db.write({ id: String(id) })), await kind(() => db.write({ id: parsed.id })),
  String((await db.big.data({}, { bigInts: true })).id), String(toolbind.parse('[${ID}]', { bigInts: true })[0]),
]));`;

test('the forms and their settings, from toolbind.json', async (t) => {
  const url = await serveMcp(t, {
    'tools/list': () => toolList(...Object.keys(REPLIES)),
    'tools/call': ({ name }) => REPLIES[name],
  });
  const sdk = await generateSdk(['--lang', 'ts', '--name', 'db', '--url', url]);
  const settings = { db: { errorText: true, tools: { table: { format: 'csv' }, logs: { errorText: false } } } };
  editConfig(sdk, { settings });
  await generateSdk([], sdk);

  const table = [{ a: '1', b: '2' }];
  const refused = Array(4).fill('invalid_arguments');
  const expected = [1, 'a,b\r\n1,2', table, 'tool', 'Error: one line of a log', table, 'decode', ...refused, ID, ID];
  await t.test('on Node', async () => assert.deepEqual(JSON.parse(await succeed(runScript(sdk, SCRIPT))), expected));
  await t.test('in the sandbox, with its type check', async () => {
    assert.deepEqual(JSON.parse(await succeed(runInSandbox(SCRIPT, ['--sdk', sdk, '--tsc', tsc]))), expected);
  });

  await t.test('the types hold, also for a mock that has neither form', async () => {
    writeFile(
      sdk,
      'typescript/types.ts',
      `import type { BigIntTool, PagedToolFunction, ToolFunction } from './client.js';
      import * as db from './servers/db/index.js';
      const raw = async () => ({ content: [] });
      async function* none() {}
      export const mock: ToolFunction<{ id: number }, string> = Object.assign(async () => 'a', { raw });
      export const paged: PagedToolFunction<object, null, number> = Object.assign(async () => null, { raw, pages: none, items: none });
      export const real: ToolFunction<db.WriteInput, unknown> = db.write;
      await (mock as BigIntTool<typeof mock>)({ id: 1n });
      await (db.big as BigIntTool<typeof db.big>).data({}, { bigInts: true });
      // @ts-expect-error
      await db.table.data({}, { format: 'xml' });
      // @ts-expect-error
      export const wrong: number = await db.table.text();`,
    );
    await succeed(typecheck(sdk));
  });

  await t.test('toolbind call', async () => {
    const call = (...args) => toolbind(['call', ...args, '--sdk', sdk]);
    assert.equal(await succeed(call('table', '--text')), 'a,b\r\n1,2\n');
    assert.deepEqual(JSON.parse(await succeed(call('table', '--data'))), table);
    assert.deepEqual(JSON.parse(await succeed(call('big', '--format', 'blocks'))).length, 1);
    const prose = await call('write', '--data');
    assert.deepEqual([prose.status, prose.stdout], [1, '']);
    assert.match(prose.stderr, /holds no data: done/);
    assert.match(await succeed(call('big', '--data')), new RegExp(ID));
    assert.equal((await call('insert')).status, 5);
    assert.match((await call('write', '--format', 'xml')).stderr, /csv, yaml/);
  });

  await t.test('a setting that is misplaced or unknown is reported', async () => {
    editConfig(sdk, ({ mcpServers }) => ({ mcpServers: { db: { ...mcpServers.db, errorText: true } } }));
    assert.match((await toolbind(['call', 'write', '--sdk', sdk])).stderr, /`errorText` that has no effect there/);
    editConfig(sdk, { settings: { db: { tools: { table: { format: 'xml' } } } } });
    const { status, stderr } = await toolbind(['call', 'write', '--sdk', sdk]);
    assert.notEqual(status, 0);
    assert.match(stderr, /`xml`.*`csv`/);
  });
});

test('a list that ends at an empty page with error text gets a warning', async (t) => {
  const inputSchema = { type: 'object', properties: { page: { type: 'integer', default: 1 } } };
  const url = await serveMcp(t, {
    'tools/list': () => ({ tools: [{ name: 'list_rows', inputSchema }] }),
    'tools/call': ({ arguments: { page } }) => ({
      ...says(page === 1 ? 'One row.' : 'Error: rate limited'),
      structuredContent: { rows: page === 1 ? [7] : [] },
    }),
  });
  const sdk = await generateSdk(['--lang', 'ts', '--name', 'db', '--url', url]);
  const script = `import * as db from './servers/db/index.js';
    for await (const row of db.listRows.items()) console.log(String(row));`;
  for (const { stdout, stderr } of await Promise.all([runScript(sdk, script), runInSandbox(script, ['--sdk', sdk])])) {
    assert.equal(stdout, '7\n');
    assert.match(stderr, /ended at an empty page whose text reads as an error: Error: rate limited/);
  }
});

test("a server or a script's variable named toolbind wins over the global", async (t) => {
  const url = await serveMcp(t, { 'tools/list': () => toolList('parse'), 'tools/call': () => says('from the server') });
  const source = ['--name', 'toolbind', '--url', url, '--tsc', tsc];
  assert.equal(await succeed(runInSandbox('return await toolbind.parse({})', source)), 'from the server\n');
  const hiding = ['--name', 'toolbind', '--url', await serveMcp(t, { 'tools/list': () => toolList('other') })];
  const [, wayOn] = /write `(import .*)`/.exec((await runInSandbox("toolbind.parse('[7]')", hiding)).stderr) ?? [];
  assert.equal(await succeed(runInSandbox(`${wayOn}; return reader.parse('[7]')`, hiding)), '[7]\n');
  for (const declaration of ['const toolbind', 'var toolbind', 'globalThis.toolbind']) {
    const script = `${declaration} = { read: () => 7 }; return toolbind.read()`;
    const flags = declaration.includes('.') ? [] : ['--tsc', tsc];
    assert.equal(await succeed(runInSandbox(script, flags)), '7\n');
  }
  assert.match((await runInSandbox('toolbind.data("[]")')).stderr, /`toolbind` has no `data`/);
});

test('a setting for a tool that the server lacks gets a warning', async (t) => {
  const url = await serveMcp(t, { 'tools/list': () => toolList('add_row', 'drop'), 'tools/call': () => says('done') });
  const tools = { addRow: { errorText: true }, add_row: { format: 'csv' }, drop: { errorText: true } };
  const config = { mcpServers: { db: { url } }, settings: { db: { filter: ['!drop'], tools } } };
  const source = ['--config', writeFile(tempDir(), 'toolbind.json', JSON.stringify(config))];
  const { stderr } = await runInSandbox('await db.addRow({})', source);
  assert.match(stderr, /^warning: server `db` lists no tool "addRow", so its settings have no effect;.*\n$/);
});

test('toolbind.parse keeps to the memory limit', async () => {
  const { stderr } = await runInSandbox("toolbind.parse('[' + '0,'.repeat(2e6) + '0]').length", [
    '--max-memory',
    '64MB',
  ]);
  assert.match(stderr, /memory limit/);
});

test("the manual's first example gives its result", async () => {
  const [script] = codeBlocks('docs/results.md', 'ts');
  assert.equal(await succeed(runInSandbox(script, ['--typecheck'])), codeBlocks('docs/results.md', 'text')[0]);
});

test('large JSON costs the host at most 8 times its size as data', {
  skip: process.platform !== 'linux',
}, async (t) => {
  const rows = Array.from({ length: 100_000 }, (_, id) => ({ id, name: 'Ada', tags: ['a', 'b'] }));
  const json = JSON.stringify({ rows });
  const replies = {
    text: says(json),
    structured: { content: [], structuredContent: { rows } },
    wrapped: { content: [], structuredContent: { result: json } },
    blocks: { content: [], structuredContent: { result: says(json).content } },
  };
  const url = await serveMcp(t, {
    'tools/list': () => toolList('small', ...Object.keys(replies)),
    'tools/call': ({ name }) => replies[name] ?? says('[]'),
  });
  // On a busy machine, a debug build can outlast the default limits of the call, the script and the host.
  const timeoutMs = 600_000;
  const host = await connectHost(t, ['--url', url, '--timeout', String(timeoutMs / 1000)]);
  const peak = () =>
    Number(/VmHWM:\s*(\d+)/.exec(fs.readFileSync(`/proc/${host.client.transport.pid}/status`, 'utf8'))[1]) * 1024;
  await host.execute('await scripted.small.data()');
  const before = peak();
  for (const name of Object.keys(replies)) {
    const script = `(await scripted.${name}.data({}, { timeoutMs: ${timeoutMs} })).rows.length`;
    assert.equal((await host.execute(script, { timeout: timeoutMs })).text, '100000');
    assert.ok(peak() - before < 8 * JSON.stringify(replies.text).length, `${name}: ${peak() - before} bytes`);
  }
});
