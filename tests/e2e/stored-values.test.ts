/** `toolbind.store` and `toolbind.load`, and results past the output limit, under `serve` and `run`. */
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import {
  codeBlocks,
  configFlags,
  connectHost,
  DEMOS,
  runInSandbox,
  serveMcp,
  succeed,
  tempDir,
  toolList,
  writeFile,
} from '../support/index.js';

const HANDLE = /val_[0-9a-f]{44}/;
const HOUR_MS = 3_600_000;

/** A handle that expires at this time. `fill` tells it from others. */
const handleUntil = (time: number, fill = 'a') => `val_${time.toString(16).padStart(12, '0')}${fill.repeat(32)}`;
const handleIn = (text: string) => HANDLE.exec(text)?.[0] ?? assert.fail(`no handle in ${text}`);
/** A script that gives the kind and message of the error that `call` throws. */
const failureOf = (call: string) => `await ${call}.then(() => 'no error', (e) => e.kind + ': ' + e.message)`;

/** Declares `same`, a deep comparison that also looks at prototypes and at the order of keys. */
const SAME = `function same(a, b) {
  if (Object(a) !== a || Object(b) !== b) return Object.is(a, b);
  const parts = (it) => it instanceof Date ? [it.getTime()]
    : it instanceof Map ? [...it].flat() : it instanceof Set ? [...it] : Object.entries(it).flat();
  const [own, other] = [parts(a), parts(b)];
  return Object.getPrototypeOf(a) === Object.getPrototypeOf(b) && own.length === other.length
    && own.every((part, at) => same(part, other[at]));
}`;

/** Declares `values`: each kind of leaf, and seeded random nests of them. */
const VALUES = `const leaves = [undefined, null, true, 0, -0, 1.5, 1e300, NaN, Infinity, -Infinity, 0n, -(2n ** 200n), '',
    'a\\n"$"\\0\\ud800😀', '9007199254740993', new Date(86_400_001), new Date(NaN), new Uint8Array([0, 255, 7]),
    { $: 'BigInt', v: '1' }, Object.groupBy([1, 2, 3], (n) => n % 2)];
  let state = 15;
  const pick = (below) => (state = (state * 48_271) % 2_147_483_647) % below;
  const keys = ['a', '$', 'v', '__proto__', 'toJSON', 'constructor', '404', '', '\\udc00'];
  function random(depth) {
    const some = (make) => Array.from({ length: pick(4) }, make);
    const next = () => random(depth - 1);
    return [
      () => leaves[pick(leaves.length)],
      () => some(next),
      () => new Set(some(next)),
      () => new Map(some(() => [next(), next()])),
      () => Object.fromEntries(some(() => [keys[pick(keys.length)], next()])),
    ][depth > 0 ? pick(5) : 0]();
  }
  const values = [...leaves, ...Array.from({ length: 200 }, () => random(4))];`;

test('under serve', async (t) => {
  const sent: string[] = [];
  const url = await serveMcp(t, {
    'tools/list': () => toolList('row'),
    'tools/call': (_params, _request, json) => {
      sent.push(json);
      return { content: [{ type: 'text', text: '{"id": 9007199254740993}' }] };
    },
  });
  const host = await connectHost(t, [...configFlags({ db: { url } }), '--max-output', '20000']);
  const text = async (script: string) => (await host.execute(script)).text;

  await t.test('a value comes back in a later script as it went in', async () => {
    const handles = await text(`${VALUES} await Promise.all(values.map((value) => toolbind.store(value)))`);
    assert.equal(new Set(JSON.parse(handles)).size, 220);
    const changed = await text(`${SAME} ${VALUES} const loaded = await Promise.all(${handles}.map(toolbind.load));
      [loaded.length, [...values.keys()].filter((at) => !same(values[at], loaded[at]))]`);
    assert.equal(changed, '[220,[]]');
  });

  await t.test('what could not come back is refused, with its place', async () => {
    const cases: [string, string][] = [
      ['{ rows: [1, { run() {} }] }', '`value.rows[1].run` is a function'],
      ['Symbol()', 'the value is a symbol'],
      [`'rows', [1]`, 'it takes only the value, with no name'],
      ['{ [Symbol()]: 1 }', 'the value has a symbol as a key'],
      ['((a) => (a.self = [a], a))({})', '`value.self[0]` contains itself'],
      ['[new (class Row {})()]', '`value[0]` is of the class Row'],
      ['new (class Rows extends Map {})()', 'the value is of the class Rows'],
      [`{ 'a\\nb': /x/ }`, '`value["a\\nb"]` is of the class RegExp'],
      ['Object.create({ a: 1 })', 'the value has a prototype of its own'],
      ['[Promise.resolve()]', '`value[0]` is a promise'],
      ['new Error()', 'the value is an error'],
      ['[1, , 3]', 'the value is an array with holes or named fields'],
      [`'ab'.match(/a/)`, 'the value is an array with holes or named fields'],
      ['Object.assign(new Set(), { a: 1 })', 'the value is a Set with fields of its own'],
      ['Array(1001).fill().reduce((inner) => [inner], 0)', 'is nested more than 1000 levels deep'],
      [`Array(40).fill().reduce((half) => [half, half], 'x'.repeat(1e6))`, 'past the limit of 16000000 bytes of JSON'],
    ];
    const messages = JSON.parse(await text(`[${cases.map(([value]) => failureOf(`toolbind.store(${value})`))}]`));
    for (const [at, [value, ending]] of cases.entries()) {
      assert.ok(messages[at].startsWith('invalid_arguments: toolbind.store: not stored: '), messages[at]);
      assert.ok(messages[at].endsWith(ending), `${value}: ${messages[at]}`);
    }
  });

  await t.test('an unknown handle and an expired one are told apart, at their line', async () => {
    const unknown = await text(`1;\nawait toolbind.load('${handleUntil(Date.now() + HOUR_MS)}')`);
    assert.match(unknown, /unknown handle: it may be mistyped.*\n {2}at line 2,/);
    const expired = await text(`await toolbind.load('${handleUntil(Date.now() - 1)}')`);
    assert.match(expired, /the handle has expired: a value is kept for 24 hours/);
    assert.match(await text('await toolbind.load(toolbind.store(1))'), /the handle is not a string/);
  });

  await t.test('an id that was rounded is still not sent after it was stored', async () => {
    const stored = await text('toolbind.store(await db.row({}))');
    const long = await text(`({ ...(await db.row({})), rest: 'x'.repeat(30_000) })`);
    sent.length = 0;
    for (const handle of [stored, long].map(handleIn)) {
      assert.match(await text(`await db.row({ id: (await toolbind.load('${handle}')).id })`), /not sent.*round/s);
    }
    assert.deepEqual(sent, []);
  });

  await t.test('a result past the output limit gives its start, its shape and its handle', async () => {
    const reply = await host.execute(`console.log('first');
      ({ total: 2n ** 60n + 1n, 'a\\nb': null, rows: Array.from({ length: 5000 }, (_, id) =>
        ({ id, tags: ['t'], ...(id % 2 && { owner: id % 3 ? 'me' : null }) })) })`);
    const [log, start, error, shape] = reply.text.split('\n');
    assert.deepEqual([reply.isError, log, start.length], [true, 'first', 2000]);
    assert.ok(start.startsWith('{"total":1152921504606846977,"a\\nb":null,"rows":[{"id":0,'), start);
    assert.match(error, /^error: the script met its output limit of 20000 bytes: \d+ bytes of its result were dropped/);
    const row = '{ id: number, tags: Array of string, owner?: null | string }';
    assert.equal(shape, `  shape: { total: number, "a\\nb": null, rows: Array(5000) of ${row} }`);
    const later = `const { total, rows } = await toolbind.load('${handleIn(reply.text)}'); [total, rows.at(-1).id]`;
    assert.equal((await host.call('execute_read_only', { code: later })).text, '[1152921504606846977,4999]');
  });

  await t.test('so does a string that only the logs leave no room for', async () => {
    const reply = await text(`console.log('x'.repeat(19_994)); 'é\\n'.repeat(10)`);
    assert.match(reply, /x\né\né\nerror: .* 25 bytes of its result were dropped.*\n {2}shape: string of 10 lines\n/);
    assert.equal(await text(`await toolbind.load('${handleIn(reply)}') === 'é\\n'.repeat(10)`), 'true');
  });

  await t.test('the reply stays short, however wide or deep the result', async () => {
    const wide = `Object.fromEntries(Array.from({ length: 500 }, (_, n) => ['\\u202e'.repeat(30) + n, { n }]))`;
    const deep = `Array(500).fill().reduce((inner) => [inner], 'x'.repeat(30_000))`;
    for (const result of [wide, deep]) {
      const error = (await text(result)).split('\nerror: ')[1];
      assert.ok(error.length < 1200 && HANDLE.test(error) && !error.includes('\u202e'), error);
    }
  });

  await t.test('a result that is too large to store fails, and says so', async () => {
    const reply = await host.execute(`'x'.repeat(16_000_001)`);
    assert.ok(reply.isError);
    assert.match(reply.text, /of its result were dropped, and it was not stored: .* limit of 16000000 bytes/);
  });
});

test('under run', async (t) => {
  const home = tempDir();
  const folder = path.join(home, 'values');
  const run = (script: string, flags: string[] = []) => runInSandbox(script, flags, { env: { TOOLBIND_HOME: home } });

  await t.test('nothing is written for a script that stores nothing, and a long result fails', async () => {
    const { status, stderr } = await run(`'x'.repeat(2000)`, ['--max-output', '1000']);
    assert.deepEqual([status, HANDLE.test(stderr), fs.readdirSync(home)], [1, false, []]);
  });

  await t.test("the manual's scripts pass the type check, and share a private file", async () => {
    const [storing, loading] = codeBlocks('docs/stored-values.md', 'ts');
    const flags = ['--typecheck', ...configFlags({ docs: DEMOS.docs })];
    const handle = handleIn(await succeed(run(storing, flags)));
    assert.equal(await succeed(run(loading.replace('HANDLE', handle), flags)), '15 hits\n');
    const file = path.join(folder, `${handle}.json`);
    assert.deepEqual([fs.statSync(folder).mode & 0o777, fs.statSync(file).mode & 0o777], [0o700, 0o600]);
    assert.equal(JSON.parse(fs.readFileSync(file, 'utf8')).format, 1);
  });

  await t.test('a handle is never a path, and a record is never guessed at', async () => {
    const later = Date.now() + HOUR_MS;
    const record = (format: number, value = '7') => `{"format":${format},"encoding":"tagged","value":${value}}`;
    const outside = writeFile(home, 'outside.json', record(1));
    const saved = (handle: string, text: string) => path.basename(writeFile(folder, `${handle}.json`, text), '.json');
    const cases: [string, RegExp][] = [
      [saved(handleUntil(later, '1'), record(1, '[\n7\n]')), /^no error$/],
      ['../outside', /^invalid_arguments: .*not a handle/],
      [outside.replace('.json', ''), /^invalid_arguments: .*not a handle/],
      [`${handleUntil(later, '1')}/../../outside`, /^invalid_arguments: .*not a handle/],
      [saved(handleUntil(Date.now() - 1), record(1)), /^invalid_arguments: .*has expired/],
      [saved(handleUntil(later, '2'), '{"format":2,"other":7}'), /^decode: .*newer version/],
      [saved(handleUntil(later, '3'), record(1).slice(0, -1)), /^decode: .*damaged/],
      [saved(handleUntil(later, '4'), record(1, '{"$":"Other"}')), /^decode: .*damaged/],
    ];
    const loads = cases.map(([handle]) => failureOf(`toolbind.load(${JSON.stringify(handle)})`));
    const messages = JSON.parse(await succeed(run(`[${loads}]`)));
    for (const [at, [handle, expected]] of cases.entries()) assert.match(messages[at], expected, handle);
  });

  await t.test('storing removes what has expired, and the oldest past the total', async () => {
    fs.rmSync(folder, { recursive: true });
    const [, , newer] = [-1, HOUR_MS, 2 * HOUR_MS].map((left) => {
      const file = writeFile(folder, `${handleUntil(Date.now() + left)}.json`, '');
      if (left > 0) fs.truncateSync(file, 70_000_000);
      return path.basename(file);
    });
    fs.utimesSync(writeFile(folder, 'draft-killed', '{'), 0, 0);
    const handles = await Promise.all([1, 2, 3].map((value) => succeed(run(`toolbind.store(${value})`))));
    const stored = handles.map((handle) => `${handleIn(handle)}.json`);
    assert.deepEqual(fs.readdirSync(folder).sort(), [newer, ...stored].sort());
  });

  await t.test('a store that fails is unavailable, and the script goes on', async () => {
    fs.rmSync(folder, { recursive: true });
    fs.writeFileSync(folder, '');
    const calls = ['toolbind.store(1)', `toolbind.load('${handleUntil(Date.now() + HOUR_MS)}')`];
    const messages = JSON.parse(await succeed(run(`[${calls.map(failureOf)}]`)));
    for (const at of calls.keys())
      assert.match(messages[at], /^unreachable: .*store of values is unavailable: .*values/);
  });
});
