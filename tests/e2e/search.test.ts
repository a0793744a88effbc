/** `toolbind search` and `toolbind budget`. */
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { countTokens } from 'gpt-tokenizer/encoding/o200k_base';
import { configFlags, connectHost, DEMOS, succeed, tempDir, toolbind, writeFile } from '../support/index.js';

const TOOLS = [
  { name: 'listPullRequests', description: 'Shows what waits for review.' },
  { name: 'forecast', description: '查询城市的天气预报' },
  { name: 'send', inputSchema: { type: 'object', properties: { postal_code: { description: 'Of the recipient' } } } },
  { name: 'the', description: 'Has a stop word for a name. <|endoftext|>' },
];
const catalog = (name, more = {}) => writeFile(tempDir(), `${name}.json`, JSON.stringify({ tools: TOOLS, ...more }));
const json = async (...args) => JSON.parse(await succeed(toolbind([...args, '--json'])));

test('search finds split, stemmed, unspaced and exact words', async () => {
  const file = catalog('shop');
  for (const [words, tool] of [
    ['pull request', 'listPullRequests'],
    ['waiting reviews', 'listPullRequests'],
    ['明天天气怎么样', 'forecast'],
    ['postal', 'send'],
    ['forcast', 'forecast'],
    ['cast', 'forecast'],
    ['recipients', 'send'],
    ['the', 'the'],
    ['zebra', undefined],
  ]) {
    assert.equal((await json('search', words, '--catalog', file))[0]?.tool, tool, words);
  }
  assert.equal((await json('search', '--catalog', file)).length, 4);
  assert.equal((await json('search', '--limit', '1', '--catalog', file)).length, 1);
});

test("a server's own name and text tell its tools from another's", async () => {
  const files = [catalog('alpha'), catalog('beta', { instructions: 'For parcels.' })];
  for (const words of ['beta send', 'send parcel', 'beta.send']) {
    assert.equal((await json('search', words, '--catalog', ...files))[0].server, 'beta', words);
  }
});

test('a server that is down shows in the status, and the others are searched', async () => {
  const { status, stdout } = await toolbind([
    'search',
    'volume',
    '--detail',
    'names',
    '--limit',
    '1',
    ...configFlags({ ...DEMOS, dead: { command: 'no-such-program' } }),
  ]);
  assert.deepEqual([status, stdout], [3, 'rooms.setVolume\n']);
});

test('budget counts as another tokenizer does, largest first', async () => {
  const { tools, total, servers } = await json('budget', '--catalog', catalog('shop'));
  const tokens = ({ name, description }) =>
    countTokens(JSON.stringify({ name, description }), { disallowedSpecial: new Set() });
  assert.deepEqual(
    Object.fromEntries(tools.map((it) => [it.tool, it.description])),
    Object.fromEntries(TOOLS.map((it) => [it.name, tokens(it)])),
  );
  assert.deepEqual(
    tools,
    tools.toSorted((a, b) => b.tokens - a.tokens),
  );
  assert.equal(
    total.tokens,
    tools.reduce((sum, it) => sum + it.description + it.schemas, 0),
  );
  assert.equal(servers[0].tokens, total.tokens);
  assert.match(
    await succeed(toolbind(['budget', '--catalog', catalog('shop')])),
    /▒ +shop\.send\n.*through `toolbind serve`/s,
  );
});

test('serve costs at most 400 tokens, and grows only by names, up to a cap', async (t) => {
  async function cost(count) {
    const files = Array.from({ length: count }, (_, n) => catalog(`server-number-${n}`));
    const { client } = await connectHost(t, ['--catalog', ...files]);
    const tools = JSON.stringify((await client.listTools()).tools);
    const tokens = countTokens(tools) + countTokens(client.getInstructions());
    assert.ok(Math.abs(tokens - (await json('budget', '--catalog', ...files)).serve) <= 5);
    return { tools, tokens };
  }
  const [one, many, more] = [await cost(1), await cost(100), await cost(200)];
  t.diagnostic(`${one.tokens} tokens with one server, ${more.tokens} with 200`);
  assert.ok(one.tokens <= 400);
  assert.equal(one.tools, more.tools);
  assert.equal(many.tokens, more.tokens);

  const everyday = 'duckdb everything excel filesystem git memory playwright postgres sqlite time'.split(' ');
  const longZone = ['--time-zone', 'America/Argentina/ComodRivadavia'];
  const { client } = await connectHost(t, [...longZone, '--catalog', ...everyday.map((name) => catalog(name))]);
  const tokens = countTokens(JSON.stringify((await client.listTools()).tools)) + countTokens(client.getInstructions());
  assert.ok(tokens <= 400, `${tokens} tokens with ten servers and a long name of a zone`);
});
