/** `toolbind diff`, and the same summary from `generate`, against servers that change. */
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { changesBetween } from '../support/drift.js';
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

const [string, integer] = [{ type: 'string' }, { type: 'integer' }];
const needing = (properties) => ({ ...object(properties), required: Object.keys(properties) });
const takes = (schema) => ({ inputSchema: schema });
const gives = (schema) => ({ outputSchema: schema });

test('a result is compared as callers get it: learned, stated or wrapped', async () => {
  const learnedText = { types: ['string'] };
  const learnedId = { types: ['object'], fields: { id: learnedText } };
  const [id, wrappedText] = [needing({ id: string }), needing({ result: string })];
  const stated = { outputSchema: id };
  const table: [{ learned?: object; setting?: object }, object, object, ...string[]][] = [
    [{ learned: learnedText }, {}, gives(id), '!output: now object, was string', 'output: now declared, was learned'],
    [{ learned: learnedId }, {}, gives(id), 'output: now declared, was learned'],
    [{ learned: learnedId }, gives(id), {}, 'output: now learned, was declared'],
    [{ learned: learnedText }, gives(id), {}, '!output: now string, was object', 'output: now learned, was declared'],
    [{ learned: learnedId }, {}, gives(wrappedText), '!output: now arrives inside `result`'],
    [{ learned: { types: ['array'] } }, {}, gives({ type: 'object' }), '!output: now object, was array'],
    [{}, {}, gives(wrappedText), '!output: now arrives inside `result`', 'output: now string, was any JSON'],
    [{}, gives(needing({ result: id })), gives(id), 'output: no longer arrives inside `result`'],
    [
      { setting: stated },
      gives(needing({ result: id })),
      gives(wrappedText),
      '!output: now arrives as JSON in a string',
    ],
    [{ setting: stated }, gives(id), gives(needing({ id: integer })), '!output.id: now integer, was string'],
    [
      { setting: stated },
      gives(id),
      gives(needing({ id: string, age: integer })),
      'output: the schema changed, but the `outputSchema` setting gives the type',
    ],
  ];
  const column = (key) => Object.fromEntries(table.flatMap(([it], at) => (it[key] ? [[at, it[key]]] : [])));
  const pairs = table.map(([, was, is]) => [was, is]);
  const found = await changesBetween(pairs, { learned: column('learned'), settings: column('setting') });
  assert.deepEqual(
    found,
    table.map((row) => row.slice(3)),
  );
});

test('a change in the way of paging is told', async () => {
  const list = { type: 'array', items: string };
  const cursor = (result) => ({ ...takes(object({ cursor: string })), ...gives(object(result)) });
  const page = (schema) => takes(object({ page: schema }));
  const skip = (schema) => takes(object({ skip: schema }));
  const table: [object, object, ...string[]][] = [
    [{}, takes(object({ cursor: string })), ': now pages'],
    [cursor({ a: list }), cursor({ a: string }), '!: no longer pages'],
    [page(integer), takes(object({ page: integer, cursor: string })), ': now also pages by "cursor"'],
    [takes(object({ offset: integer })), page(integer), ': now pages by "page"'],
    [page(integer), page({ ...integer, default: 0 }), '!: pages from 0, not from 1'],
    [skip(integer), skip({ ...integer, minimum: 1 }), '!: asks for the first page without a position'],
    [cursor({ a: list }), cursor({ b: list }), '!: paging takes its items from /b, not from /a'],
    [cursor({ a: list }), cursor({ a: list, b: list })],
  ];
  const found = await changesBetween(table.map(([was, is]) => [was, is]));
  const ofTool = found.map((lines) => lines.filter((line) => /^!?:/.test(line)));
  assert.deepEqual(
    ofTool,
    table.map((row) => row.slice(2)),
  );
});

test('a tool that comes to need a task refuses plain calls', async () => {
  const task = (taskSupport) => ({ execution: { taskSupport } });
  const found = await changesBetween([
    [{}, task('required')],
    [task('required'), task('optional')],
    [{}, task('forbidden')],
    [task('required'), {}],
  ]);
  assert.deepEqual(found, [
    ['!: now runs only as a task'],
    [': no longer runs only as a task'],
    [],
    ['!: no longer runs only as a task'],
  ]);
});

test('a tool that stops offering the task that its setting asks for is a breaking change', async (t) => {
  const { state, sdk, diff } = await shop(t);
  state.tools = [{ ...wipe, execution: { taskSupport: 'optional' } }];
  editConfig(sdk, { settings: { shop: { tools: { wipe: { task: true } } } } });
  await generateSdk([], sdk);
  state.tools = [wipe];
  assert.match((await diff()).stdout, /breaking +no longer lists a task/);
});

test('what stops a Rust program compiling is marked', async () => {
  const tagged = (kind) => needing({ kind: { const: kind } });
  const table: [object, object, ...string[]][] = [
    [
      gives(object({ a: string })),
      gives(needing({ a: string })),
      'output.a: now required [`Option<String>` becomes `String`]',
    ],
    [
      takes(needing({ a: string })),
      takes(object({ a: string })),
      'input.a: now optional [`String` becomes `Option<String>`]',
    ],
    [takes(object({})), takes(needing({ a: string })), '!input.a: added, required [`List2Input::new` needs `a`]'],
    [
      takes(needing({ a: { type: 'array', items: integer } })),
      takes(needing({ a: { type: 'array', items: { type: 'number' } } })),
      'input.a[]: now number, was integer [`Vec<i64>` becomes `Vec<f64>`]',
    ],
    [
      takes(object({ a: string })),
      takes(object({ a: { type: ['string', 'null'] } })),
      'input.a: now nullable [`Option<String>` becomes `Maybe<String>`]',
    ],
    [
      gives(object({ state: { enum: ['a', 'b', 'c'] } })),
      gives(object({ state: { enum: ['a', 'b'] } })),
      'output.state: values removed: "c" [`List5State::C` is gone]',
    ],
    [
      gives({ anyOf: ['x', 'y', 'z'].map(tagged) }),
      gives({ anyOf: ['x', 'y'].map(tagged) }),
      'output: alternative removed: object with "kind": "z" [`List6Output::Z` is gone]',
    ],
    [{}, gives(object({ a: string })), 'output: now object, was any JSON [`Value` becomes `List7Output`]'],
    [takes(needing({ a: string })), takes({ ...object({ a: string, b: string }), required: ['a'] }), 'input.b: added'],
  ];
  const found = await changesBetween(
    table.map(([was, is]) => [was, is]),
    { languages: ['rust'] },
  );
  assert.deepEqual(
    found,
    table.map((row) => row.slice(2)),
  );

  const catalog = (schema) => writeFile(tempDir(), 'shop.json', JSON.stringify([{ name: 'get', ...gives(schema) }]));
  const sdk = await generateSdk(['--catalog', catalog(object({ a: string })), '--lang', 'rust']);
  const stdout = `shop: 1 change, 0 breaking, 1 that may stop Rust compiling
  tool get
    rust      output.a: now required
              Rust: \`Option<String>\` becomes \`String\`
`;
  const outcome = await toolbind(['diff', '--out', sdk, '--catalog', catalog(needing({ a: string }))]);
  assert.deepEqual(outcome, { status: 0, stdout, stderr: '' });
});
