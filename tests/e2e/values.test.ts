/** A value reaches a server as it was meant or not at all, from Node and from the sandbox alike. */
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { text as readText } from 'node:stream/consumers';
import { test } from 'node:test';
import { pathToFileURL } from 'node:url';
import { createClient } from '../../runtime/typescript/src/index.js';
import { RoundedIntegers } from '../../runtime/typescript/src/rounded.js';
import {
  generateSdk,
  loadManifests,
  runInSandbox,
  serveHttp,
  succeed,
  tempDir,
  tsc,
  typecheck,
  writeFile,
} from '../support/index.js';
import { randomArguments } from './values/random-arguments.mjs';

const ID = '725653563933458433';
const ROUNDED = '725653563933458400';
const anyObject = { type: 'object' };
const withId = { type: 'object', properties: { id: { type: 'integer' } }, required: ['id'] };
const TOOLS = [
  { name: 'reply', inputSchema: anyObject },
  {
    name: 'typed',
    inputSchema: anyObject,
    outputSchema: { ...withId, properties: { ...withId.properties, name: { type: 'string' } } },
  },
  { name: 'list', inputSchema: { type: 'object', properties: { cursor: { type: 'integer' } } } },
  { name: 'write', inputSchema: anyObject },
  { name: 'remove', inputSchema: withId },
];
const asText = (text) => `{"content":[{"type":"text","text":${JSON.stringify(text)}}]}`;
const structured = (json) => `{"content":[],"structuredContent":${json}}`;

/** Works on text, since this process would round too. `reply` gives the result that it is handed. */
function answer(body, written) {
  const { method, params } = JSON.parse(body);
  if (method === 'initialize') {
    return '{"protocolVersion":"2025-11-25","capabilities":{"tools":{}},"serverInfo":{"name":"ids","version":"1"}}';
  }
  if (method === 'tools/list') return JSON.stringify({ tools: TOOLS });
  if (method !== 'tools/call') return undefined;
  if (params.name === 'reply') return params.arguments.result;
  if (params.name === 'typed') return structured(`{"id":${ID},"name":"a"}`);
  if (params.name === 'list') {
    if (!body.includes('"cursor"')) return asText(`{"items":[{"id":${ID}}],"next_cursor":9007199254740993}`);
    return structured(`{"items":[{"id":${/"cursor":(\d+)/.exec(body)[1]}}],"next_cursor":null}`);
  }
  written.push(body);
  return asText('done');
}

test('values', async (t) => {
  const written = [];
  const url = await serveHttp(t, async (request, response) => {
    if (request.method !== 'POST') return void response.writeHead(405).end();
    const body = await readText(request);
    const { id } = JSON.parse(body);
    if (id === undefined) return void response.writeHead(202).end();
    const result = answer(body, written);
    const outcome = result ? `"result":${result}` : '"error":{"code":-32601,"message":"Method not found"}';
    response.writeHead(200, { 'content-type': 'application/json' });
    response.end(`{"jsonrpc":"2.0","id":${JSON.stringify(id)},${outcome}}`);
  });
  const config = writeFile(tempDir(), 'mcp.json', JSON.stringify({ mcpServers: { one: { url }, two: { url } } }));
  const sdk = await generateSdk(['--lang', 'ts', '--config', config]);
  const manifests = await loadManifests(sdk);

  async function onNode(script) {
    const mcp = createClient(manifests, pathToFileURL(sdk));
    const server = (name) => Object.fromEntries(TOOLS.map((tool) => [tool.name, mcp.pagedTool(name, tool.name)]));
    const AsyncFunction = onNode.constructor;
    return AsyncFunction('one', 'two', script)(server('one'), server('two')).finally(mcp.closeMcp);
  }

  /** Runs a script in both places, which must agree on its result and on what the server got. */
  async function inBoth(body) {
    const script = `const asText = ${asText}, structured = ${structured};
      const outcome = (call) => call.then(() => 'sent', (error) => [error.kind, error.message, error.help].join(' | '));
      ${body}`;
    const result = await onNode(script);
    const bodies = written.splice(0);
    const run = await runInSandbox(script, ['--config', config, '--max-output', '1000000']);
    assert.deepEqual(JSON.parse(await succeed(Promise.resolve(run))), result);
    const parsed = (each) => each.map((json) => JSON.parse(json).params.arguments);
    const sandboxBodies = written.splice(0);
    assert.deepEqual(parsed(sandboxBodies), parsed(bodies));
    const longDigits = (each) => each.flatMap((json) => json.match(/-?\d{16,}/g) ?? []);
    assert.deepEqual(longDigits(sandboxBodies), longDigits(bodies));
    return { result, received: parsed(bodies), digits: longDigits(bodies), notes: run.stderr };
  }

  await t.test('seeded arguments arrive as meant, or are refused with their path', async () => {
    const source = fs.readFileSync(new URL('values/random-arguments.mjs', import.meta.url), 'utf8');
    const { result, received } = await inBoth(`${source.replace('export ', '')}
      const outcomes = [];
      for (const { input } of randomArguments(11, 300)) outcomes.push(await outcome(one.write(input)));
      return outcomes`);
    const cases = randomArguments(11, 300);
    const sendable = cases.filter(({ fault }) => fault === undefined);
    assert.ok(sendable.length > 100 && cases.length - sendable.length > 60);
    assert.deepEqual(
      received,
      sendable.map(({ meant }) => meant),
    );
    for (const [n, { fault }] of cases.entries()) {
      const start = fault ? `invalid_arguments | one.write: invalid arguments, not sent: \`${fault}\` ` : 'sent';
      assert.equal(result[n].slice(0, start.length), start);
    }
  });

  await t.test('the input as a whole, and an absent timeout', async () => {
    const { result, received } = await inBoth(`return [
      await outcome(one.write(Promise.resolve({ a: 1 }))),
      await outcome(one.write(new Set([1]))),
      await outcome(one.write({ get a() { throw new Error('broken') } })),
      await outcome(one.write(new Map([['a', 1]]), { timeoutMs: null })),
      await outcome(one.write({ b: 2 }, null)),
    ]`);
    assert.match(result[0], /the input is a promise \| await it/);
    assert.match(result[1], /must be an object, not an array/);
    assert.match(result[2], /^invalid_arguments .* broken/);
    assert.deepEqual(received, [{ a: 1 }, { b: 2 }]);
  });

  await t.test('with bigInts, an integer goes there and back whole', async () => {
    const { result, digits, notes } = await inBoth(`const exact = { bigInts: true };
      const json = '{"deep":[{"a":-9007199254740993}],"max":18446744073709551615,"safe":9007199254740991,"s":"\\\\"[${ID}","f":0.5}';
      const found = [
        await one.reply({ result: structured(json) }, exact),
        await one.reply({ result: asText(json) }, exact),
        (await one.reply.raw({ result: structured(json) }, exact)).structuredContent,
      ].map(({ deep, max, safe, s, f }) => [deep[0].a, max, safe, s, f]);
      const ids = [(await one.typed({}, exact)).id];
      await two.write({ ids, before: ids[0] - 1n, low: found[0][0], high: found[0][1] });
      return [found.map((each) => each.map((value) => typeof value + ' ' + value)), await outcome(one.write({ id: Number(ids[0]) }))]`);
    const types = [
      'bigint -9007199254740993',
      'bigint 18446744073709551615',
      'number 9007199254740991',
      `string "[${ID}`,
      'number 0.5',
    ];
    assert.deepEqual(result[0], [types, types, types]);
    assert.match(result[1], /`id` holds \d+, which JavaScript rounded/);
    assert.deepEqual(digits, [ID, '725653563933458432', '-9007199254740993', '18446744073709551615']);
    assert.doesNotMatch(notes, /2\^53/);
  });

  await t.test('without it, a rounded integer is refused in any form, and by any server', async () => {
    const { result, digits, notes } = await inBoth(`const { id } = await one.typed();
      const raw = await one.reply.raw({ result: asText('{"ids": [\\n  9007199254740995]}') });
      const [parsed] = JSON.parse(raw.content[0].text).ids;
      const { text } = await one.reply({ result: asText('{"text":"9007199254741001","round":1000000000000000000}') });
      const outcomes = [];
      for (const value of [id, [{ id }], String(id), '/posts/' + id + '/likes', BigInt(id), id.toFixed(0), { [id]: 1 }, parsed, String(parsed), Number(text)]) {
        outcomes.push(await outcome(two.write({ value })));
      }
      await two.write({ own: [1e18, 2 ** 60, ${ID}n, '${ID}', text] });
      const ids = [];
      for await (const item of one.list.items()) ids.push(item.id);
      return { type: typeof id, outcomes, ids }`);
    assert.equal(result.type, 'number');
    assert.equal(result.outcomes.length, 10);
    for (const outcome of result.outcomes)
      assert.match(outcome, /^invalid_arguments .*`value.* rounded .*bigInts: true/);
    assert.deepEqual(digits, ['1000000000000000000', '1152921504606847000', ID, ID, '9007199254741001']);
    assert.deepEqual(result.ids, [Number(ID), 2 ** 53]);
    assert.match(notes, new RegExp(`one\\.typed: the integer ${ID} .* ${ROUNDED}; .*bigInts`));
  });

  await t.test('a cursor is exact without bigInts', async () => {
    const { result } = await inBoth(`for await (const page of one.list.pages()) {}
      return [await outcome(one.write({ id: 2 ** 53 })), await outcome(one.write({ id: '9007199254740992' }))]`);
    // Had the server been sent 9007199254740992, it would have echoed that as an id, which could then be sent.
    for (const outcome of result) assert.match(outcome, /rounded/);
  });

  await t.test('with bigInts, pages and items have BigInts', async () => {
    const { digits } = await inBoth(`const ids = [];
      for await (const item of one.list.items({}, { bigInts: true })) ids.push(item.id);
      for await (const page of one.list.pages({}, { bigInts: true })) ids.push(page.items[0].id);
      return [await two.write({ ids })]`);
    assert.deepEqual(digits, [ID, '9007199254740993', ID, '9007199254740993']);
  });

  await t.test('bigInts does not make a result that is not understood pass for an empty one', async () => {
    const script = `return one.reply({ result: '{"id":${ID}}' }, { bigInts: true })`;
    await assert.rejects(onNode(script), { kind: 'protocol' });
  });

  await t.test('half an emoji in a reply is U+FFFD', async () => {
    const { result } = await inBoth(String.raw`const json = '{"a":"x\\ud83d","b":"\\ud83d\\ude00 \\\\ud83d"}';
      return [await one.reply({ result: structured(json) }), await one.reply({ result: asText(json) })]`);
    assert.deepEqual(result, Array(2).fill({ a: 'x\ufffd', b: '😀 \\ud83d' }));
  });

  await t.test('past 64 bits, Node is exact and the sandbox refuses', async () => {
    const huge = '123456789012345678901234567890';
    const script = `const { id } = await one.reply({ result: '${structured(`{"id":${huge}}`)}' }, { bigInts: true });
      await one.write({ id, own: ${huge}n })`;
    await onNode(script);
    assert.match(written.pop(), new RegExp(`"id":${huge},"own":${huge}`));
    const { status, stderr } = await runInSandbox(script, ['--config', config]);
    assert.deepEqual([status, written], [1, []]);
    assert.match(stderr, /longer than 64 bits/);
  });

  await t.test('BigInts type-check', async () => {
    const script = `const { id } = await one.typed({}, { bigInts: true }); await one.remove({ id }); await one.remove({ id: ${ID}n })`;
    await succeed(runInSandbox(script, ['--config', config, '--tsc', tsc]));
    assert.equal(written.splice(0).filter((body) => body.includes(ID)).length, 2);
    writeFile(
      sdk,
      'typescript/big.ts',
      `import type { BigIntTool } from './client.js';
      import * as one from './servers/one/index.js';
      const typed = one.typed as BigIntTool<typeof one.typed>;
      const remove = one.remove as BigIntTool<typeof one.remove>;
      const list = one.list as BigIntTool<typeof one.list>;
      const { id } = await typed({}, { bigInts: true });
      await remove({ id: typeof id === 'bigint' ? id - 1n : id });
      list.items({ cursor: 1n });
      await one.remove({ id: (await one.typed({}, { bigInts: true })).id });
      // @ts-expect-error
      await remove({ id: 'text' });`,
    );
    await succeed(typecheck(sdk));
  });
});

test('a rounded integer is still refused after more have come than are kept', () => {
  const rounded = new RoundedIntegers();
  const ids = Array.from({ length: 160_000 }, (_, n) => BigInt(ID) + BigInt(n) * 12_800n);
  rounded.noteReply(`[${ids}]`, false);
  assert.ok(ids.every((id) => rounded.foundIn(Number(id)) !== undefined));
  assert.equal(rounded.foundIn(1e18), undefined);
  assert.equal(rounded.foundIn(ROUNDED), undefined, 'the oldest are no longer kept one by one');
});
