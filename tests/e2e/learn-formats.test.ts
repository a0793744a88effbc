/** Learning from replies that are not JSON: the type goes on `.data()`, and the plain call keeps its value. */
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { type TestContext, test } from 'node:test';
import {
  connectHost,
  editConfig,
  generateSdk,
  readTree,
  runInSandbox,
  run as runProgram,
  runRust,
  runScript,
  serveMcp,
  succeed,
  tempDir,
  toolbind,
  tsc,
  typecheck,
  writeFile,
} from '../support/index.js';

const STRING = { type: 'string' };
const object = (properties = {}, required = Object.keys(properties)) => ({ type: 'object', properties, required });
const read = (name: string, more = {}) => ({
  name,
  inputSchema: object(),
  annotations: { readOnlyHint: true },
  ...more,
});
const says = (...texts: string[]) => ({ content: texts.map((text) => ({ type: 'text', text })) });
const inField = (field: string, text: string) => ({ ...says(text), structuredContent: { [field]: text } });
const inBlocks = (text: string) => ({ ...says(text), structuredContent: { result: says(text).content } });
const declaresString = { outputSchema: object({ result: STRING }) };
const declaresBlocks = {
  outputSchema: object({ result: { type: 'array', items: object({ type: { const: 'text' }, text: STRING }) } }),
};

const TOOLS = [
  read('list_orders'),
  read('list_users', declaresString),
  read('list_tables', declaresBlocks),
  read('get_tree', { outputSchema: object({ content: STRING }) }),
  read('list_services'),
  read('list_notes'),
  read('list_events', { inputSchema: object({ cursor: STRING }, []) }),
  read('export_credits'),
  read('export_pods'),
  read('get_card'),
  read('get_note', { inputSchema: object({ body: STRING }), ...declaresString }),
  read('read_query', { inputSchema: object({ query: STRING }) }),
  read('read_file', { inputSchema: object({ path: STRING }) }),
];

/** Each value, and each key that is data, has `zq` or 48151623 in it. */
const ORDERS = "[{'id': 48151623, 'status': 'zq', 'due': datetime.date(2026, 3, 1), 'note': None}]";
const USERS = "[{'login': 'zq', 'admin': True, 'visits': {'zq@example.com': 48151623}}]";
const REPLIES = {
  list_orders: () => says(ORDERS),
  list_users: () => inField('result', USERS),
  list_tables: () => inBlocks("[{'table': 'zq'}]"),
  get_tree: () => inField('content', '[{"name": "zq"}]'),
  list_services: () => says('One service:\n\n| service | owner |\n|---|---|\n| zq | zq team |\n'),
  list_notes: () => says('{"title": "zq1"}', '{"title": "zq2"}'),
  list_events: ({ cursor }) =>
    says(
      cursor
        ? "{'events': [{'kind': 'zq2', 'at': 2}], 'next_cursor': None}"
        : "{'events': [{'kind': 'zq1', 'at': 1}], 'next_cursor': 'zq'}",
    ),
  export_credits: () => says('customer,amount\r\nzq,48151623\r\n'),
  export_pods: () => says('pods:\n  - pod: zq\n    ready: true\n'),
  get_card: () => says('| name | Zqada |\n|---|---|\n| city | Zqville |\n'),
  get_note: ({ body }) => inField('result', body),
  read_query: ({ query }) => says(query),
  read_file: () => says("{'zqada': 3, 'zqbob': 'zq'}"),
};

async function setUp(t: TestContext, flags = ['--lang', 'ts']) {
  const url = await serveMcp(t, {
    'tools/list': () => ({ tools: TOOLS }),
    'tools/call': ({ name, arguments: input }) => REPLIES[name](input),
  });
  const sdk = await generateSdk([...flags, '--name', 'db', '--url', url]);
  const file = path.join(sdk, 'learned/db.json');
  return {
    sdk,
    url,
    learn: (...args: string[]) => toolbind(['learn', '--sdk', sdk, ...args]),
    run: async (script: string, ...more: string[]) =>
      JSON.parse(await succeed(runInSandbox(`return [${script}]`, ['--sdk', sdk, ...more])))[0],
    stored: () => JSON.parse(fs.readFileSync(file, 'utf8')),
    forget: () => fs.rmSync(file),
    source: (name: string) => fs.readFileSync(path.join(sdk, `typescript/servers/db/${name}.ts`), 'utf8'),
  };
}

const SCRIPT = `import type { BigIntTool } from './client.js';
import * as db from './servers/db/index.js';
const plain: string[] = [await db.listOrders(), await db.listUsers(), (await db.getTree()).content];
const orders: db.ListOrdersData = await db.listOrders.data();
const found: unknown[] = [
  orders[0]?.status,
  (await db.listUsers.data())[0]?.admin,
  (await db.listTables.data())[0]?.table,
  (await db.getTree.data())[0]?.name,
  (await db.listServices.data())[0]?.owner,
  (await db.listNotes.data({}, { format: 'blocks' }))[1]?.title,
  (await db.exportCredits.data())[0]?.amount,
  (await db.exportPods.data({}, { format: 'yaml' })).pods[0]?.ready,
  (await (db.listOrders as BigIntTool<typeof db.listOrders>).data({}, { bigInts: true }))[0]?.due,
];
for await (const event of db.listEvents.items()) found.push(event.kind);
for await (const page of db.listEvents.pages()) found.push(page.next_cursor);
// Without the format, a reply with one block would not be a list, so this call has no type.
(await db.listNotes.data()).anything;
console.log(JSON.stringify([plain, found]));`;
const FIELDS = /\.(status|admin|table|name|owner|title|amount|ready|due|kind|next_cursor)\b/g;

const PROGRAM = `
  use db_mcp::{runtime::Format, *};
  use futures::TryStreamExt;

  #[tokio::main]
  async fn main() -> Result<(), Error> {
      let db = Client::new()?;
      let plain: String = db.list_orders(ListOrdersInput::new()).await?;
      let orders = db.list_orders(ListOrdersInput::new()).data::<ListOrdersData>().await?;
      let pods = db.export_pods(ExportPodsInput::new()).format(Format::Yaml).data::<ExportPodsData>().await?;
      let events: Vec<Event> = db.list_events(ListEventsInput::new()).items().try_collect().await?;
      let pages: Vec<ListEventsData> = db.list_events(ListEventsInput::new()).pages().try_collect().await?;
      let ready = pods.pods.unwrap()[0].ready;
      println!("{}", json!([plain, orders[0].due, ready, events[1].kind, pages[0].next_cursor]));
      Ok(())
  }`;

test('the data of each format gets a type, and the plain call stays as it was', async (t) => {
  const { sdk, learn, run, stored, source } = await setUp(t, []);
  editConfig(sdk, { settings: { db: { tools: { export_credits: { format: 'csv' } } } } });
  await succeed(learn());
  await succeed(learn('db.read_file', '{"path": "counts.py"}'));
  const pages = 'await Array.fromAsync(db.listEvents.items())';
  await run(`await db.exportPods.data({}, { format: 'yaml' }), ${pages}`, '--learn');

  await t.test('the format is stored with the shape, and no value is', async () => {
    const { format, dataFormat, data } = stored();
    assert.deepEqual([format, dataFormat], [1, 1]);
    assert.deepEqual(Object.fromEntries(Object.keys(data).map((tool) => [tool, Object.keys(data[tool].formats)])), {
      export_credits: ['csv'],
      export_pods: ['prose', 'yaml'],
      get_card: ['markdown'],
      get_tree: ['json'],
      list_events: ['python'],
      list_notes: ['blocks'],
      list_orders: ['python'],
      list_services: ['markdown'],
      list_tables: ['python'],
      list_users: ['python'],
    });
    const files = readTree(sdk);
    for (const [file, content] of Object.entries(files)) assert.doesNotMatch(content, /zq|48151623/i, file);
    assert.doesNotMatch(source('readFile'), /ReadFileData/);
    await succeed(learn());
    assert.deepEqual(readTree(sdk), files);
  });

  const found = ['zq', true, 'zq', 'zq', 'zq team', 'zq2', '48151623', true, '2026-03-01', 'zq1', 'zq2', 'zq', null];
  const expected = [[ORDERS, USERS, '[{"name": "zq"}]'], found];
  const misspelt = SCRIPT.replace(FIELDS, '.misspelt');
  const refusals = (output: string) => output.match(/'misspelt' does not exist/g)?.length;
  await t.test('on Node', async () => {
    assert.deepEqual(JSON.parse(await succeed(runScript(sdk, SCRIPT))), expected);
    const inServers = (script: string) => script.replace('./client', '../client').replace('./servers/', './');
    writeFile(sdk, 'typescript/servers/right.ts', inServers(SCRIPT));
    writeFile(sdk, 'typescript/servers/wrong.ts', inServers(misspelt));
    const { stdout } = await typecheck(sdk);
    assert.deepEqual([refusals(stdout), stdout.match(/error TS/g)?.length], [11, 11], stdout);
  });
  await t.test('in the sandbox, with its type check', async () => {
    assert.deepEqual(JSON.parse(await succeed(runInSandbox(SCRIPT, ['--sdk', sdk, '--tsc', tsc]))), expected);
    const { status, stderr } = await runInSandbox(misspelt, ['--sdk', sdk, '--tsc', tsc]);
    assert.deepEqual([status, Boolean(refusals(stderr))], [1, true], stderr);
  });
  await t.test('in Rust', async () => {
    const printed = JSON.parse(await succeed(runRust(sdk, ['db'], PROGRAM)));
    assert.deepEqual(printed, [ORDERS, '2026-03-01', true, 'zq2', 'zq']);
    const client = readTree(sdk)['rust/db/src/lib.rs'];
    assert.ok(client.includes('`.format(runtime::Format::Yaml).data::<ExportPodsData>()`'));
  });
  await t.test('in a search, whose declarations compile', async () => {
    const host = await connectHost(t, ['--sdk', sdk]);
    const brief = await host.search({ query: 'list events' });
    assert.equal(brief.match(/kind: string/g)?.length, 1, brief);
    const full = await host.search({ query: 'db.exportPods' });
    const onCommandLine = await succeed(toolbind(['search', 'notes', '--sdk', sdk, '--detail', 'types', '--json']));
    const uses = [
      [brief, 'db.listEvents.data().then((page) => page.events[0].kind)'],
      [brief, 'async () => { for await (const page of db.listEvents.pages()) page.next_cursor }'],
      [full, `db.exportPods.data({}, { format: 'yaml' }).then((data) => data.pods[0].ready)`],
      [
        JSON.parse(onCommandLine).find((hit) => hit.tool === 'list_notes').types,
        `db.listNotes.data({}, { format: 'blocks' }).then((notes) => notes[0].title)`,
      ],
    ];
    const files = uses.map(([shown, use]) =>
      writeFile(
        tempDir(),
        'script.ts',
        `export {}\n${shown}\n${use};\n// @ts-expect-error\n${use.replace(FIELDS, '.misspelt')}`,
      ),
    );
    await succeed(runProgram(tsc, ['--noEmit', '--strict', '--ignoreConfig', ...files]));
  });
});

test('a declared string that has been both prose and JSON stays a string', async (t) => {
  const { sdk, learn, run, forget, source } = await setUp(t);
  const note = (body: string, form = '') => `await db.getNote${form}({ body: ${JSON.stringify(body)} })`;
  const [JSON_TEXT, json, prose] = ['{"a": 1}', note('{"a": 1}'), note('prose')];
  const cases: [runs: string[], value: unknown][] = [
    [[json], { a: 1 }],
    [[`${prose}, ${json}`], JSON_TEXT],
    [[prose, json], JSON_TEXT],
    [[json, prose, json], JSON_TEXT],
    // Neither shows that the plain call's text is always JSON.
    [[`${note(JSON_TEXT, '.data')}, ${note(JSON_TEXT, '.text')}`], JSON_TEXT],
    [[note('[]')], JSON_TEXT],
  ];
  for (const [runs, value] of cases) {
    for (const script of runs) await run(script, '--learn');
    assert.deepEqual(await run(json), value, runs.join(' THEN '));
    assert.equal(/GetNoteOutput = string$/m.test(source('getNote')), value === JSON_TEXT, runs.join(' THEN '));
    forget();
  }

  await succeed(learn('db.get_note', ...['prose', JSON_TEXT].map((body) => JSON.stringify({ body }))));
  assert.match(source('getNote'), /\.text\(\).*\n.*GetNoteData = \{ a: number \}/);
  const onNode = `import * as db from './servers/db/index.js';\nconsole.log(${json});`;
  assert.equal(await succeed(runScript(sdk, onNode)), `${JSON_TEXT}\n`);
});

test('a type of data keeps its name when the plain call comes to give the same', async (t) => {
  const { run, source } = await setUp(t);
  for (const form of ['.data', '']) {
    await run(`await db.getNote${form}({ body: '{"a": 1}' })`, '--learn');
    assert.match(source('getNote'), /GetNoteData = \{ a: number \}/);
  }
  assert.match(source('getNote'), /GetNoteOutput = \{ a: number \}/);
});

test('text that reads as an error is never learned from', async (t) => {
  const { sdk, learn, run, stored } = await setUp(t);
  const errors = ['Database error: no such table', '{"error": "no such table"}'];
  for (const query of errors) {
    const { status, stderr } = await learn('db.read_query', JSON.stringify({ query }));
    assert.deepEqual([status, /db\.read_query: .*no such table/.test(stderr)], [5, true], stderr);
  }
  await run(errors.map((query) => `await db.readQuery(${JSON.stringify({ query })})`).join(), '--learn');
  assert.equal(fs.existsSync(path.join(sdk, 'learned')), false);

  // An error is no prose, so it does not stop JSON in a string from being parsed.
  await run(`await db.getNote({ body: 'Error: busy' }), await db.getNote({ body: '{"a": 1}' })`, '--learn');
  assert.deepEqual(stored().tools.get_note.types, ['object']);
});

test('serve shows what it has learned, allows other columns, and changes no value', async (t) => {
  const { url } = await setUp(t);
  const host = await connectHost(t, ['--name', 'db', '--url', url, '--tsc', tsc]);
  const execute = async (code: string) => {
    const { text, isError } = await host.execute(code);
    assert.equal(isError, false, text);
    return text;
  };
  await execute(`await db.readQuery({ query: '[]' }); await db.readQuery({ query: "[{'total': 1}]" })`);
  await execute(`await db.getNote({ body: '{"a": 1}' })`);

  const shown = await host.search({ query: 'read query' });
  assert.match(shown, /function readQuery\(.*string>+$/m);
  assert.match(shown, /function data\(.*Other arguments give other fields.*total: number; \[key: string\]: any/s);
  assert.equal(await execute(`return (await db.readQuery.data({ query: "[{'other': 2}]" }))[0].other`), '2');
  assert.equal(await execute(`return typeof (await db.getNote({ body: '{"a": 1}' }))`), 'string');
  assert.match((await host.execute(`(await db.getNote.data({ body: '{"a": 1}' })).b`)).text, /'b' does not exist/);
});

/** As the first release wrote it. `get_note` had been both prose and JSON, and that release parsed such a string. */
const RELEASED = {
  format: 1,
  tools: {
    get_note: { types: ['object', 'string'], fields: { a: { types: ['number'] } } },
    list_orders: { types: ['string'] },
    read_query: {
      types: ['array'],
      items: {
        types: ['object'],
        fields: { id: { types: ['any'] }, tags: { types: ['object', 'null'], values: { types: ['boolean'] } } },
        optional: ['tags'],
        open: true,
      },
    },
  },
};

test('a file of the first release opens whole, and one with newer data is refused', async (t) => {
  const { sdk, learn, run, stored, source } = await setUp(t);
  writeFile(sdk, 'learned/db.json', JSON.stringify(RELEASED));
  await succeed(learn('db.list_orders'));
  assert.deepEqual(stored().tools, RELEASED.tools);
  assert.match(source('listOrders'), /ListOrdersOutput = string\n.*ListOrdersData = /s);
  assert.match(source('readQuery'), /id: any; tags\?: \{ \[key: string\]: boolean \} \| null; \[key: string\]: any/);
  assert.match(source('getNote'), /GetNoteOutput = string \| \{ a: number \}/);
  assert.deepEqual(await run(`await db.getNote({ body: '{"a": 1}' })`), { a: 1 });

  writeFile(sdk, 'learned/db.json', JSON.stringify({ ...RELEASED, dataFormat: 2, data: [] }));
  const { status, stderr } = await learn('db.list_orders');
  assert.deepEqual([status, /has data of format 2.*upgrade toolbind/s.test(stderr)], [2, true], stderr);
});
