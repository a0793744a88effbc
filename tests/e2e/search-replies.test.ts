/** What a search of `toolbind serve` gives a model to read. */
import assert from 'node:assert/strict';
import { describe, it, type TestContext } from 'node:test';
import {
  codeBlocks,
  configFlags,
  connectHost,
  DEMOS,
  declaredTools,
  run,
  serveMcp,
  succeed,
  tempDir,
  toolbind,
  toolList,
  tsc,
  until,
  writeFile,
} from '../support/index.js';

const text = { type: 'string' };
const object = (properties: Record<string, unknown>) => ({
  type: 'object',
  properties,
  required: Object.keys(properties),
});
const list = (items: unknown) => ({ type: 'array', items });
const block = (type: string, fields: Record<string, unknown>) => object({ type: { const: type }, ...fields });
const tool = (name: string, description: string, more = {}) => ({
  name,
  description,
  inputSchema: object({ id: text }),
  ...more,
});

const address = object({ street: text, postcode: text });
const folder = { $ref: '#/$defs/Folder' };
const DEPOT = [
  tool('send_parcel', 'Sends a parcel.', { inputSchema: object({ from: address, to: address }) }),
  tool('track_parcel', 'Tracks a parcel.', { outputSchema: object({ at: address, late: { type: 'boolean' } }) }),
  tool('print_label', 'Prints a label. Perfect for tidy people. Only works in daylight.\n\nArgs:\n  id: As on the box'),
  tool('weigh', 'Gives the weight.', {
    outputSchema: object({
      result: list({ anyOf: [block('text', { text }), block('image', { data: text, mimeType: text })] }),
    }),
  }),
  tool('photograph', 'Takes a photo.', {
    outputSchema: object({ content: list(block('image', { data: text, mimeType: text })) }),
  }),
  tool('stamp', 'Gives a stamp.', { outputSchema: block('text', { text, ink: text }) }),
  tool('manifest', 'Gives the cargo.', { outputSchema: object({ content: text }) }),
  tool('archive', 'Files papers away.', {
    inputSchema: { ...object({ folder }), $defs: { Folder: object({ within: list(folder) }) } },
  }),
  ...Array.from({ length: 8 }, (_, n) => tool(`chore_${n}`, 'Sweeps the yard, so that no parcel gets dusty.')),
];
const LEDGER = [
  tool('old_balance', 'Gives the balance. DEPRECATED: use the other.'),
  tool('new_balance', 'Gives the balance, in the currency of the account.'),
  tool('remove_entry', 'Takes an entry out.'),
];

function catalogFlags(): string[] {
  const dir = tempDir();
  const catalogs = Object.entries({ depot: DEPOT, ledger: LEDGER });
  return ['--catalog', ...catalogs.map(([name, tools]) => writeFile(dir, `${name}.json`, JSON.stringify({ tools })))];
}

async function searcher(t: TestContext): Promise<(query: string) => Promise<string>> {
  const host = await connectHost(t, catalogFlags());
  return (query) => host.search({ query });
}

describe('a search', { concurrency: 3 }, () => {
  it("gives the manual's example", async (t) => {
    const host = await connectHost(t, configFlags(DEMOS));
    for (const server of Object.keys(DEMOS)) await host.search({ server });
    assert.equal(`${await host.search({ query: 'room status and volume' })}\n`, codeBlocks('docs/serving.md', 'ts')[0]);
  });

  it('declares a tool for each need of a query, and names the next best', async (t) => {
    const search = await searcher(t);
    const reply = await search('track parcel');
    assert.equal(declaredTools(reply)[0], 'depot.trackParcel');
    assert.doesNotMatch(reply, /function chore/);
    assert.match(reply, /Next best: .*depot\.chore0/);
    for (const [query, ...needs] of [
      [
        'send a parcel, print its label and delete an entry',
        'depot.sendParcel',
        'depot.printLabel',
        'ledger.removeEntry',
      ],
      ['depot weigh stamp photograph', 'depot.weigh', 'depot.stamp', 'depot.photograph'],
      ['balance', 'ledger.newBalance'],
    ]) {
      const declared = declaredTools(await search(query));
      for (const need of needs) assert.ok(declared.includes(need), `${query} gave ${declared}`);
    }
    assert.equal(declaredTools(await search('balance'))[0], 'ledger.newBalance');
    assert.match(declaredTools(await search('track parcel into ledger')).join(), /trackParcel.*ledger\./);
    assert.deepEqual(declaredTools(await search('depot.chore7, remove_entry')).sort(), [
      'depot.chore7',
      'ledger.removeEntry',
    ]);
  });

  it('gives each type once, and declarations that compile', async (t) => {
    const search = await searcher(t);
    const names = 'send_parcel track_parcel depot.weigh depot.manifest depot.archive remove_entry';
    const everyTool = await succeed(toolbind(['search', '--detail', 'types', ...catalogFlags()]));
    const script = `async () => {
      const { at } = await depot.trackParcel({ id: '1' });
      await depot.sendParcel({ from: at, to: at });
      await depot.archive({ folder: { within: [{ within: [] }] } });
      (await depot.manifest({ id: '1' })).content.trim();
      // @ts-expect-error
      await depot.sendParcel({ from: at, to: { street: 'High Street' } });
    }
    export {}`;
    const files = [await search(names), everyTool].map((reply) => {
      for (const once of [/postcode/g, /namespace depot/g, /type Unparsed/g, /type ContentBlock/g]) {
        assert.equal(reply.match(once)?.length, 1, `${once} in ${reply}`);
      }
      return writeFile(tempDir(), 'script.ts', `${reply}\n${script}`);
    });
    await succeed(run(tsc, ['--noEmit', '--strict', '--ignoreConfig', ...files]));
  });

  it('leads to `ahead` only where pages can be fetched side by side', async (t) => {
    const listing = (name: string, position: string, type: string, readOnlyHint: boolean) =>
      tool(name, 'Lists crates.', {
        inputSchema: { type: 'object', properties: { [position]: { type } } },
        annotations: { readOnlyHint },
      });
    const tools = [
      listing('list_by_page', 'page', 'integer', true),
      listing('list_by_cursor', 'cursor', 'string', true),
      listing('list_once', 'page', 'integer', false),
    ];
    const host = await connectHost(t, ['--catalog', writeFile(tempDir(), 'yard.json', JSON.stringify({ tools }))]);
    const reply = await host.search({ query: 'list_by_page list_by_cursor list_once' });
    assert.equal(reply.match(/function items/g)?.length, 3, reply);
    assert.deepEqual(reply.match(/(?<=namespace )\w+(?=.*ahead)/g), ['listByPage']);
  });

  it("only names MCP's content blocks, and leads to `data` where a result is text", async (t) => {
    const search = await searcher(t);
    for (const [query, result] of [
      ['weight', 'Unparsed<ContentBlock[]>'],
      ['cargo', 'Unparsed<{ content: string }>'],
      ['label', 'Unparsed'],
      ['photo', '{ content: ContentBlock[] }'],
    ]) {
      const reply = await search(query);
      assert.ok(reply.includes(`): Promise<${result}>\n`), reply);
      assert.equal(/\.data\(.*\.text\(/.test(reply), result.startsWith('Unparsed'), reply);
      assert.doesNotMatch(reply, /mimeType/);
    }
    assert.doesNotMatch(await search('depot.weigh'), /mimeType/);
    assert.match(await search('stamps'), /ink: string/);
  });

  it('keeps of a description what a caller needs, and all of it for an exact name', async (t) => {
    const search = await searcher(t);
    const short = await search('label');
    assert.match(short, /Prints a label\. Only works in daylight\. \*\/.*As on the box \*\/\s+id: string/s);
    assert.doesNotMatch(short, /tidy|Args/);
    assert.match(await search('print_label'), /type PrintLabelInput.*Perfect for tidy people.*Args: id: As on/s);
  });

  it('says which servers are still starting, and waits for one that the query names', async (t) => {
    let start: () => void;
    const started = new Promise<void>((resolve) => {
      start = resolve;
    });
    const slow = await serveMcp(t, { 'tools/list': () => started.then(() => toolList('brew')) });
    const host = await connectHost(t, configFlags({ kettle: { url: slow } }));
    assert.match(await host.search({ query: 'brew' }), /kettle is still starting/);
    const named = host.search({ query: 'kettle brew' });
    // This reply shows that the search before it has reached `serve`.
    await host.search({ query: 'brew' });
    start();
    assert.deepEqual(declaredTools(await named), ['kettle.brew']);
    assert.doesNotMatch(await host.search({ query: 'brew' }), /starting/);
  });

  it('mentions a server that is down only beside its tools', async (t) => {
    const host = await connectHost(t, catalogFlags());
    await until('both verdicts', async () => /depot is down.*ledger is down/s.test(await host.search()));
    assert.match(await host.search({ query: 'cargo' }), /\n\/\/ Down, with tools as last listed: depot\. .*$/);
  });
});

it('text that was only learned gets no comment, but the data in it does', async (t) => {
  const url = await serveMcp(t, {
    'tools/list': () => toolList('read_rows'),
    'tools/call': () => ({ content: [{ type: 'text', text: "[{'id': 1}]" }] }),
  });
  const { client, execute } = await connectHost(t, ['--name', 'db', '--url', url]);
  await execute('await db.readRows({})');
  const reply = JSON.stringify(await client.callTool({ name: 'search', arguments: { query: 'rows' } }));
  assert.match(reply, /Promise<Unparsed<string>>.*function data.*Learned from sample replies/);
});
