/** `writesAtOnce`, and the tool setting `readOnly`. */
import assert from 'node:assert/strict';
import path from 'node:path';
import { type TestContext, test } from 'node:test';
import {
  connectHost,
  editConfig,
  generateSdk,
  nextStep,
  runInSandbox,
  serveMcp,
  serveShop,
  startLedger,
  tempDir,
  toolbind,
  until,
  writeFile,
} from '../support/index.js';
import { referenceServer } from '../support/servers.js';

const flagsOf = (config: object) => ['--config', writeFile(tempDir(), 'mcp.json', JSON.stringify(config))];

/** Serves a server as `m`, with the limit, and as `other`. A call with `hold` is answered only on `release(id)`. */
async function serveHeld(t: TestContext, { writesAtOnce = 1, policy = {} } = {}) {
  const arrived: string[] = [];
  const held = new Map<string, () => void>();
  const tool = (name: string) => ({
    name,
    inputSchema: { type: 'object' },
    annotations: { readOnlyHint: name === 'read' },
  });
  const url = await serveMcp(t, {
    'tools/list': () => ({ tools: ['read', 'write', 'erase'].map(tool) }),
    'tools/call': async (params) => {
      const { id, hold } = params.arguments as { id: string; hold?: boolean };
      arrived.push(id);
      if (hold) await new Promise<void>((release) => held.set(id, release));
      return { content: [{ type: 'text', text: id }] };
    },
  });
  const config = { mcpServers: { m: { url }, other: { url } }, settings: { m: { writesAtOnce } }, policy };
  const host = await connectHost(t, flagsOf(config));
  const arrival = (id: string) => until(`${id} arrives`, () => arrived.includes(id));
  return { host, arrived, arrival, release: (id: string) => held.get(id)?.() };
}

test('the official memory server loses overlapping writes, and with the limit keeps those of all scripts', async (t) => {
  const [command, ...args] = referenceServer('memory');
  const entry = () => ({ command, args, env: { MEMORY_FILE_PATH: path.join(tempDir(), 'memory.jsonl') } });
  const config = { mcpServers: { plain: entry(), limited: entry() }, settings: { limited: { writesAtOnce: 1 } } };
  const host = await connectHost(t, flagsOf(config));
  const numbers = Array.from({ length: 10 }, (_, n) => n);
  async function namesKept(server: string): Promise<string[]> {
    const create = (script: string) => `await Promise.allSettled([${numbers}].map((n) =>
      ${server}.createEntities({ entities: [{ name: '${script}' + n, entityType: 'x', observations: [] }] })))`;
    await Promise.all(['a', 'b', 'c'].map((script) => host.execute(create(script))));
    const { text } = await host.execute(`return (await ${server}.readGraph()).entities.map((it) => it.name).join()`);
    return text.match(/\b[abc]\d\b/g) ?? [];
  }
  assert.ok((await namesKept('plain')).length < 30);
  const kept = await namesKept('limited');
  for (const script of ['a', 'b', 'c']) {
    assert.deepEqual(
      kept.filter((name) => name.startsWith(script)),
      numbers.map((n) => script + n),
    );
  }
});

test('writes past the limit wait, and reads of any script pass them', async (t) => {
  const { host, arrived, arrival, release } = await serveHeld(t, { writesAtOnce: 2 });
  const writing = host.execute(`await Promise.all([m.write({ id: 'w1', hold: true }), m.write({ id: 'w2', hold: true }),
    m.write({ id: 'w3' }), m.read({ id: 'r1' })])`);
  await Promise.all(['w1', 'w2', 'r1'].map(arrival));
  assert.equal((await host.execute(`return await m.read({ id: 'r2' })`)).text, 'r2');
  assert.ok(!arrived.includes('w3'));
  release('w2');
  await arrival('w3');
  release('w1');
  assert.equal((await writing).isError, false);
});

test('a waiter that is cancelled or denied is never sent, and frees its place', async (t) => {
  const { host, arrived, arrival, release } = await serveHeld(t, { policy: { deny: ['m.erase'] } });
  const first = host.execute(`await m.write({ id: 'first', hold: true })`);
  await arrival('first');
  const second = host.execute(`const stop = new AbortController();
    const calls = [m.write({ id: 'cancelled' }, { signal: stop.signal }), m.erase({ id: 'denied' }), m.write({ id: 'last' })];
    const settled = Promise.allSettled(calls);
    await m.read({ id: 'queued' }); stop.abort(); await m.read({ id: 'aborted' });
    return (await settled).map((it) => it.status).join()`);
  await arrival('aborted');
  release('first');
  await first;
  const { text } = await second;
  assert.match(text, /^rejected,rejected,fulfilled/);
  assert.doesNotMatch(text, /may still have been running/);
  assert.deepEqual(arrived, ['first', 'queued', 'aborted', 'last']);
});

test('a paused run holds no place, whichever of its calls waits for approval', async (t) => {
  const { host, arrived, arrival, release } = await serveHeld(t, { policy: { ask: ['*.erase'] } });
  const first = host.execute(`await m.write({ id: 'first', hold: true })`);
  await arrival('first');
  const asked = await host.execute(`await m.erase({ id: 'asked' })`);
  const bystander = await host.execute(`const waiting = m.write({ id: 'bystander' });
    await m.read({ id: 'queued' }); await other.erase({ id: 'elsewhere' }); await waiting`);
  release('first');
  await first;
  await host.execute(`await m.write({ id: 'free' })`);
  assert.deepEqual(arrived, ['first', 'queued', 'free']);
  for (const { text } of [asked, bystander]) {
    assert.equal((await host.call('approve', { ...nextStep(text) })).isError, false);
  }
  assert.deepEqual(arrived.slice(3).sort(), ['asked', 'bystander', 'elsewhere']);
});

test('after a write that timed out, the next one is sent with a note', async (t) => {
  const { host } = await serveHeld(t);
  const failed = await host.execute(
    `await m.read({ id: 'connect' }); await m.erase({ id: 'slow', hold: true }, { timeoutMs: 100 })`,
  );
  assert.match(failed.text, /no reply in time/);
  const next = await host.execute(`return await m.write({ id: 'next' })`);
  assert.match(next.text, /^next\n.*an earlier call to erase .* may still have been running when write was sent/s);
  assert.equal((await host.execute(`return await m.write({ id: 'later' })`)).text, 'later');
});

test('a limit of no writes is refused', async () => {
  const config = { mcpServers: { m: { command: 'none' } }, settings: { m: { writesAtOnce: 0 } } };
  const { status, stderr } = await runInSandbox('1', flagsOf(config));
  assert.equal(status, 2);
  assert.match(stderr, /nonzero/);
});

test('readOnly wins over the marks of a server, also when its tools are listed again', async (t) => {
  const { source, called } = await serveShop(t);
  const sdk = await generateSdk(source);
  const tools = { unmarked: { readOnly: true }, list_items: { readOnly: false }, unmarkd: { readOnly: true } };
  editConfig(sdk, { settings: { shop: { tools } } });
  const both = `for (const call of [shop.unmarked, shop.listItems]) await call().catch((error) => console.log(error.kind))`;
  for (const rule of ['--read-only', '--ask-writes']) {
    const { stdout, stderr } = await runInSandbox(both, ['--sdk', sdk, rule]);
    assert.deepEqual([stdout, called.splice(0)], ['denied\n', ['unmarked']], stderr);
    assert.match(stderr, /lists no tool "unmarkd"/);
    // The server does mark this tool, so the refusal must not blame the server.
    const refused = await runInSandbox('await shop.listItems()', ['--sdk', sdk, rule]);
    assert.match(refused.stderr, /it does not count as (one|read-only)/);
  }

  const { stderr } = await runInSandbox(`${both}; throw new Error('late')`, ['--sdk', sdk]);
  assert.match(stderr, /shop\.list_items/);
  assert.doesNotMatch(stderr, /shop\.unmarked\(/);

  for (const [name, isMarked] of [
    ['unmarked', true],
    ['listItems', false],
  ] as const) {
    const { stdout } = await toolbind(['search', `shop.${name}`, '--limit', '1', '--detail', 'types', '--sdk', sdk]);
    assert.equal(stdout.includes('read-only'), isMarked, stdout);
  }

  called.length = 0;
  await toolbind(['learn', '--sdk', sdk]);
  assert.deepEqual(called, ['unmarked']);
});

test('readOnly decides whether a call that may have run is sent again', async (t) => {
  const { url, writes } = await startLedger(t);
  const settings = { m: { timeoutMs: 1500, tools: { write: { readOnly: true } } } };
  const script = `await m.write({ id: 1, drop: true }).catch(() => {})`;
  await runInSandbox(script, flagsOf({ mcpServers: { m: { url } } }));
  assert.equal(writes.splice(0).length, 1);
  await runInSandbox(script, flagsOf({ mcpServers: { m: { url } }, settings }));
  assert.ok(writes.length > 1);
});
