/** What becomes of a script's calls: at once, left behind, cut short, or with a schema that is no use. */
import assert from 'node:assert/strict';
import { EventEmitter, once } from 'node:events';
import fs from 'node:fs';
import { describe, test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { configFlags, connectHost, runInSandbox, serveMcp, succeed, toolList } from '../support/index.js';
import { RECORDER, RECORDER_FLAGS } from '../support/recorder.js';

const text = (value) => ({ content: [{ type: 'text', text: String(value) }] });

async function serve(t, call, list = toolList('write', 'hang')) {
  const url = await serveMcp(t, { 'tools/list': () => list, 'tools/call': call });
  return (script, ...flags) => runInSandbox(script, ['--url', url, ...flags]);
}

test('Promise.all runs calls at once, up to the limit', async (t) => {
  let [running, most] = [0, 0];
  const run = await serve(t, async () => {
    most = Math.max(most, ++running);
    while (most < 5) await sleep(5);
    await sleep(20);
    return text(running--);
  });
  const script = '(await Promise.all(Array.from({ length: 20 }, () => scripted.write()))).length';
  assert.equal((await run(script, '--concurrency', '5')).stdout, '20\n');
  assert.equal(most, 5);
});

for (const concurrency of ['2', '16']) {
  test(`calls go out in the script's order, ${concurrency} at once`, async () => {
    // The names are computed, so each server is bound only at its first call.
    const script = `const servers = ['one', 'two'];
      const input = (n) => ({ n, rows: Array(n % 10 ? 0 : 5000).fill({ n }) });
      const send = (n) => callMcpTool(servers[n % 2], n % 3 ? 'write' : 'read', input(n));
      await Promise.all(Array.from({ length: 100 }, (_, n) => send(n)));
      for (const server of servers) console.log(await callMcpTool(server, 'seen'));`;
    const flags = ['--concurrency', concurrency, ...configFlags({ one: RECORDER, two: RECORDER })];
    const from = (first) => `seen ${Array.from({ length: 50 }, (_, n) => first + 2 * n)}\n`;
    assert.equal(await succeed(runInSandbox(script, flags)), from(0) + from(1));
  });
}

test('a call that is refused or aborted holds up none behind it', async () => {
  const script = `const stop = new AbortController();
    const calls = [recorder.write({ n: 1 }), callMcpTool('recorder', 'no' + 'ne'), recorder.write({ n: 2 }),
      recorder.write({ n: 3 }, { signal: stop.signal }), recorder.write({ n: 4 })];
    stop.abort();
    await Promise.allSettled(calls);
    return (await recorder.seen()).replace(',3', '')`;
  assert.equal(await succeed(runInSandbox(script, RECORDER_FLAGS)), 'seen 1,2,4\n');
});

test('a server that is slow to list its tools holds up no other', async (t) => {
  const quickServer = new EventEmitter();
  const quickWasCalled = once(quickServer, 'called');
  const list = () => toolList('write');
  const slow = await serveMcp(t, {
    'tools/list': () => quickWasCalled.then(list),
    'tools/call': () => text(1),
  });
  const quick = await serveMcp(t, { 'tools/list': list, 'tools/call': () => text(quickServer.emit('called')) });
  const script = `const servers = [...Array(20).fill('slow'), 'quick'];
    return (await Promise.all(servers.map((server) => callMcpTool(server, 'write')))).length`;
  const flags = ['--timeout', '30', ...configFlags({ slow: { url: slow }, quick: { url: quick } })];
  assert.equal(await succeed(runInSandbox(script, flags)), '21\n');
});

test("a script's own large numbers are sent", async () => {
  const got = await succeed(runInSandbox('recorder.echo({ ids: [2 ** 53, 2 ** 64, -1e20, 1e30] })', RECORDER_FLAGS));
  assert.deepEqual(JSON.parse(got.replace('got ', '')).params.arguments.ids, [2 ** 53, 2 ** 64, -1e20, 1e30]);
});

test('a loop over items asks for no page past the one that it leaves', async (t) => {
  const asked = [];
  const tools = [{ name: 'list', inputSchema: { type: 'object', properties: { cursor: { type: 'string' } } } }];
  const endless = ({ arguments: { cursor = '0' } }) => {
    asked.push(cursor);
    return text(JSON.stringify({ items: [`${cursor}a`, `${cursor}b`], nextCursor: String(Number(cursor) + 1) }));
  };
  const run = await serve(t, endless, { tools });
  for (const leave of ['break', 'return', 'throw item']) {
    for (const last of ['1a', '1b']) {
      const loop = `for await (const item of scripted.list.items()) if (item === '${last}') ${leave};`;
      const { stdout, stderr } = await run(`await (async () => { ${loop} })().catch(() => {}); return 'left'`);
      assert.deepEqual([stdout, stderr, asked.splice(0)], ['left\n', '', ['0', '1']], loop);
    }
  }
});

test('a call that is never awaited is finished and reported', async (t) => {
  const run = await serve(t, () => sleep(100, text('done')));
  const { stdout, stderr, status } = await run("scripted.write({ n: 1 }); return 'early'");
  assert.deepEqual([stdout, status], ['early\n', 0]);
  assert.match(stderr, /not awaited.*\n.*scripted\.write\(\{"n":1\}\): ok/);
});

test('a write under way is finished when the script throws', async (t) => {
  const run = await serve(t, () => sleep(100, text('done')));
  const { stderr, status } = await run("scripted.write(); throw new Error('oops')");
  assert.equal(status, 1);
  assert.match(stderr, /these calls ran.*\n.*scripted\.write\(\{\}\): ok/);
});

test('at a limit, the output so far comes back with what ran and what may have', async (t) => {
  const run = await serve(t, ({ name }) => (name === 'hang' ? new Promise(() => {}) : text('done')));
  const script = 'console.log(await scripted.write()); await Promise.all([scripted.hang(), scripted.write({ n: 2 })])';
  const { stdout, stderr, status } = await run(script, '--timeout', '6', '--concurrency', '1');
  assert.deepEqual([stdout, status], ['done\n', 1]);
  assert.match(stderr, /time limit.*calls ran.*write\(\{\}\): ok.*may have run.*hang\(\{\}\): cancelled/s);
  assert.doesNotMatch(stderr, /"n":2/);
});

test('a schema never blocks what the types allow', async (t) => {
  const schemas = {
    broken: { type: 'object', properties: { a: { type: 'strung' } } },
    remote: { type: 'object', properties: { a: { $ref: 'other.json' } } },
    nullable: { type: 'object', properties: { a: { type: 'string', nullable: true } } },
    overlapping: { type: 'object', properties: { a: { oneOf: [{ type: 'null' }, {}] } } },
  };
  const tools = Object.entries(schemas).map(([name, inputSchema]) => ({ name, inputSchema }));
  const run = await serve(t, ({ name }) => text(name), { tools });
  const { stdout, stderr } = await run('Promise.all(Object.values(scripted).map((tool) => tool({ a: null })))');
  assert.equal(stdout, '["broken","nullable","overlapping","remote"]\n', stderr);
});

test('a property that is named like a keyword may be nullable too', async (t) => {
  const nullable = { type: 'string', nullable: true };
  const properties = { enum: nullable, const: nullable, properties: { $ref: '#/$defs/enum' } };
  const tools = [{ name: 'set', inputSchema: { type: 'object', properties, $defs: { enum: nullable } } }];
  const run = await serve(t, () => text('set'), { tools });
  const { stdout, stderr } = await run('scripted.set({ enum: null, const: null, properties: null })');
  assert.equal(stdout, 'set\n', stderr);
  assert.match((await run('scripted.set({ enum: 1 })')).stderr, /at `enum`/);
});

test('a fault deep in the arguments gives its path and the keys that are valid there', async (t) => {
  const item = { type: 'object', properties: { name: {}, size: {} }, additionalProperties: false };
  const properties = { items: { anyOf: [{ type: 'null' }, { type: 'array', items: { $ref: '#/$defs/item' } }] } };
  const tools = [{ name: 'add', inputSchema: { type: 'object', properties, $defs: { item } } }];
  const run = await serve(t, () => assert.fail('it was sent'), { tools });
  const { stderr } = await run('scripted.add({ items: [{}, { nmae: 1 }] })');
  assert.match(stderr, /at `items\[1\]`: .*nmae.*the valid keys are name, size/);
});

describe('workers', { skip: process.platform !== 'linux' && 'it reads /proc' }, () => {
  const read = (pid, file) => fs.readFileSync(`/proc/${pid}/${file}`, 'utf8');
  const descendants = (pid) =>
    fs
      .readdirSync(`/proc/${pid}/task`)
      .flatMap((task) => read(pid, `task/${task}/children`).match(/\d+/g) ?? [])
      .flatMap((child) => [child, ...descendants(child)]);

  /** The environment and open files of each worker that is under a filter of its own. */
  function describeWorkers() {
    const filters = (pid) => Number(/^Seccomp_filters:\s+(\d+)/m.exec(read(pid, 'status'))[1]);
    const workers = descendants(process.pid).filter((pid) => filters(pid) > filters(process.pid));
    return text([...new Set(workers.map((pid) => `${read(pid, 'environ')}|${fs.readdirSync(`/proc/${pid}/fd`)}`))]);
  }

  test('a worker has no environment, no file but its channel, and a filter', async (t) => {
    const run = await serve(t, describeWorkers);
    assert.equal((await run('scripted.write()')).stdout, '|0,1\n');
  });

  test('so has one that `serve` keeps ready', async (t) => {
    const url = await serveMcp(t, { 'tools/list': () => toolList('write'), 'tools/call': describeWorkers });
    assert.equal((await (await connectHost(t, ['--url', url])).execute('scripted.write()')).text, '|0,1');
  });
});
