/** What large replies and many timers cost, and that a large reply reads as a small one does. */
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import { connectHost, runInSandbox, serveMcp, succeed, toolList } from '../support/index.js';

const text = (value) => ({ content: [{ type: 'text', text: value }] });
const structured = (structuredContent) => ({ content: [], structuredContent });
const inputSchema = { type: 'object' };
const row = { type: 'object', properties: { id: { type: 'integer' }, name: { type: 'string' } }, required: ['id'] };
const rowsOf = (count) => Array.from({ length: count }, (_, id) => ({ id, name: 'Ada', tags: ['a', 'b'] }));
const holding = (key) => ({ type: 'object', properties: { [key]: { type: 'array', items: row } }, required: [key] });

test('a large reply gives what a small one does', async (t) => {
  const tools = [
    ...toolList('plain', 'text', 'failing').tools,
    ...['typed', 'misfit'].map((name) => ({ name, inputSchema, outputSchema: holding('rows') })),
    { name: 'wrapped', inputSchema, outputSchema: holding('result') },
  ];
  const call = ({ name, arguments: { count } }) => {
    const rows = [...rowsOf(count), { id: name === 'misfit' ? 'x' : 7, name: null, cut: '\ud83d' }];
    if (name === 'text') return text(JSON.stringify({ rows }, null, 2));
    return { ...structured(name === 'wrapped' ? { result: rows } : { rows }), isError: name === 'failing' };
  };
  const url = await serveMcp(t, { 'tools/list': () => ({ tools }), 'tools/call': call });
  const script = `for (const count of [1, 8000]) {
    const got = [];
    for (const name of ['plain', 'text', 'typed']) got.push((await scripted[name]({ count })).rows[count]);
    got.push((await scripted.wrapped({ count }))[count]);
    got.push((await scripted.plain.raw({ count })).structuredContent.rows[count]);
    for (const name of ['failing', 'misfit']) {
      got.push(await scripted[name]({ count }).catch((error) =>
        [error.kind, error.path?.replace(count, 'N'), error.raw.structuredContent.rows[count].id]));
    }
    console.log(JSON.stringify(got));
  }`;
  const lines = (await succeed(runInSandbox(script, ['--url', url]))).trim().split('\n');
  const [bare, whole] = [{}, { name: null }].map((more) => ({ id: 7, ...more, cut: '\ufffd' }));
  const expected = [whole, whole, bare, bare, whole, ['tool', null, 7], ['decode', 'rows[N].id', 'x']];
  assert.deepEqual(
    lines.map((line) => JSON.parse(line)),
    [expected, expected],
  );
});

test('a credential that a large error repeats is hidden', async (t) => {
  const token = 'hunter2-4f9a8c71d3e0';
  const reply = { ...structured({ rows: [...rowsOf(8000), { token }], [token]: 1 }), isError: true };
  const url = await serveMcp(t, { 'tools/list': () => toolList('fail'), 'tools/call': () => reply });
  const script = `const { raw } = await scripted.fail().catch((error) => error);
    return [raw.structuredContent.rows.length, JSON.stringify(raw).includes('${token}')]`;
  const flags = ['--url', url, '--header', `Authorization: Bearer ${token}`];
  assert.equal(await succeed(runInSandbox(script, flags)), '[8001,false]\n');
});

test('a reply costs the host at most 8 times its size', { skip: process.platform !== 'linux' }, async (t) => {
  const value = { rows: rowsOf(100_000) };
  const tools = [{ name: 'typed', inputSchema, outputSchema: holding('rows') }, ...toolList('text', 'small').tools];
  const replies = { typed: structured(value), text: text(JSON.stringify(value)), small: text('') };
  const url = await serveMcp(t, { 'tools/list': () => ({ tools }), 'tools/call': ({ name }) => replies[name] });
  const host = await connectHost(t, ['--url', url]);
  const status = () => fs.readFileSync(`/proc/${host.client.transport.pid}/status`, 'utf8');
  const bytes = (name) => Number(new RegExp(`${name}:\\s*(\\d+)`).exec(status())[1]) * 1024;
  await host.execute('await scripted.small()');
  const [peak, idle, size] = [bytes('VmHWM'), bytes('RssAnon'), JSON.stringify(replies.text).length];
  for (const name of ['typed', 'text']) {
    assert.equal((await host.execute(`(await scripted.${name}()).rows.length`)).text, '100000');
  }
  assert.ok(bytes('VmHWM') - peak < 8 * size, status());
  assert.ok(bytes('RssAnon') - idle < size, status());
});

test('no further call starts while replies wait for a busy script', async (t) => {
  let calls = 0;
  const reply = text('x'.repeat(3 << 20));
  const url = await serveMcp(t, { 'tools/list': () => toolList('big'), 'tools/call': () => ++calls && reply });
  const start = 'const all = Array.from({ length: 6 }, () => scripted.big());';
  const flags = ['--url', url, '--concurrency', '1'];
  const { stderr } = await runInSandbox(`${start} for (;;);`, [...flags, '--timeout', '4']);
  assert.match(stderr, /time limit/);
  assert.ok(calls <= 3, `${calls} calls`);
  assert.equal(await succeed(runInSandbox(`${start} return (await Promise.all(all)).length`, flags)), '6\n');
});

test('among many timers, each fires in its turn unless it is cleared', async () => {
  const script = `const fired = [];
    const timers = Array.from({ length: 6000 }, (_, n) => setTimeout(() => fired.push(n), [300, 1, 100][n % 3]));
    for (let n = 0; n < timers.length; n += 5) clearTimeout(n % 2 ? timers[n] : +timers[n]);
    timers[0].unref().ref();
    setTimeout(() => {}, 1e9).unref().unref();
    await new Promise((resolve) => setTimeout(resolve, 300));
    return [0, 1, 2].map((rest) => fired.filter((n) => n % 3 === rest))`;
  const kept = Array.from({ length: 6000 }, (_, n) => n).filter((n) => n % 5);
  const expected = [0, 1, 2].map((rest) => kept.filter((n) => n % 3 === rest));
  assert.deepEqual(JSON.parse(await succeed(runInSandbox(script))), expected);
});
