/** `idleStop`: which servers are stopped, and what their next script is told. */
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { type TestContext, test } from 'node:test';
import { connectHost, isRunning, nextStep, root, tempDir, until, writeFile } from '../support/index.js';

/** Serves a counter for each name, and the counter `witness`, whose stop shows that the others have had their time too. */
async function serveCounters(t: TestContext, counters: Record<string, 'marked' | 'unmarked'>, more: object = {}) {
  const dir = tempDir();
  const entries = Object.entries({ ...counters, witness: 'marked' }).map(([name, marks]) => [
    name,
    { command: process.execPath, args: [path.join(root, 'tests/servers/counter.mjs'), path.join(dir, name), marks] },
  ]);
  const config = { mcpServers: Object.fromEntries(entries), serve: { idleStop: 0.2 }, ...more };
  const host = await connectHost(t, ['--config', writeFile(dir, 'mcp.json', JSON.stringify(config))]);
  const starts = (name: string) => fs.readFileSync(path.join(dir, name), 'utf8').trim().split('\n').map(Number);
  const isUp = (name: string) => isRunning(starts(name).at(-1) as number);
  const stopped = (name: string) => until(`${name} is stopped`, async () => !(await isUp(name)));
  async function letIdle() {
    for (let round = 0; round < 2; round++) {
      assert.equal((await host.execute('return await witness.get()')).text, '0');
      await stopped('witness');
    }
  }
  return { dir, host, starts, isUp, stopped, letIdle };
}

test('a server that was only read is stopped, stays so, and starts at its next call with its list checked', async (t) => {
  const { dir, host, starts, stopped, letIdle } = await serveCounters(t, { counter: 'marked' });
  assert.equal((await host.execute('return await counter.get()')).text, '0');
  await stopped('counter');
  const before = starts('counter').length;
  assert.match(await host.search({ query: 'counter add' }), /add/);
  await letIdle();
  assert.equal(starts('counter').length, before);

  writeFile(dir, 'counter.tool', 'peek');
  assert.equal((await host.execute('return await counter.get()')).text, '0');
  assert.equal(starts('counter').length, before + 1);
  assert.equal((await host.execute('return await counter.peek()')).text, '0');
});

test('a server that keeps state is not stopped, and a script is told where that is not known', async (t) => {
  const counters = {
    written: 'marked',
    pinned: 'marked',
    told: 'unmarked',
    vague: 'unmarked',
    free: 'marked',
  } as const;
  const settings = {
    pinned: { reconnect: false },
    told: { tools: { add: { readOnly: false } } },
    free: { reconnect: true },
  };
  const { host, isUp, stopped, letIdle } = await serveCounters(t, counters, { settings });
  const first = await host.execute(
    'await Promise.all([written.add(), pinned.get(), told.add(), vague.add(), free.add()])',
  );
  assert.equal(first.isError, false, first.text);
  await letIdle();
  assert.ok(await isUp('pinned'));
  assert.equal((await host.execute('return [await written.get(), await told.get()].join()')).text, '1,1');

  for (const name of ['vague', 'free']) {
    await stopped(name);
    const { text } = await host.execute(`return await ${name}.get()`);
    assert.match(text, new RegExp(`^0\\n.*${name}: it was stopped after 200ms .* such as add .*reconnect: false`, 's'));
    assert.doesNotMatch(text, /session was lost/);
  }
  assert.equal((await host.execute('return await free.get()')).text, '0');
});

test('a server is not stopped during a call, nor while a script that has used it sleeps or is paused', async (t) => {
  const policy = { ask: ['other.get'] };
  const { host, stopped, letIdle } = await serveCounters(t, { counter: 'unmarked', other: 'marked' }, { policy });
  const paused = await host.execute(`await counter.add({ ms: 500 }); await new Promise((done) => setTimeout(done, 500));
    await counter.add(); await other.get(); return await counter.get()`);
  const step = nextStep(paused.text);
  assert.ok(step, paused.text);
  await letIdle();
  assert.equal((await host.call('approve', { ...step })).text, '2');
  await stopped('counter');
});
