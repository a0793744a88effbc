/** What `toolbind serve` remembers from one start to the next, and what it never takes on trust. */
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { describe, it, type TestContext } from 'node:test';
import {
  connectHost,
  generateSdk,
  type HostOptions,
  PATH,
  readTree,
  root,
  startServe,
  succeed,
  tempDir,
  toolbind,
  until,
  writeFile,
} from '../support/index.js';
import { BROWSER, Provider } from '../support/oauth.js';

const tool = (name: string, readOnlyHint = true, properties = {}) => ({
  name,
  inputSchema: { type: 'object', properties },
  annotations: { readOnlyHint },
});
const ASKING: HostOptions = { onElicit: () => ({ action: 'decline' }) };

function changingServer() {
  const dir = tempDir();
  const setTools = (...tools: object[]) => writeFile(dir, 'tools.json', JSON.stringify(tools));
  const log = writeFile(dir, 'log', '');
  setTools(tool('look'), tool('ask_user'));
  return {
    entry: { command: process.execPath, args: [path.join(root, 'tests/servers/changing.mjs'), dir] },
    setTools,
    breakDown: () => fs.rmSync(path.join(dir, 'tools.json')),
    /** Its starts and calls since this was last asked. */
    news() {
      const lines = fs.readFileSync(log, 'utf8').split('\n').filter(Boolean);
      fs.writeFileSync(log, '');
      return lines;
    },
  };
}

/** The servers `a` and `b`, in a config whose `serve`s share a home. */
function stage(t: TestContext) {
  const [a, b, home, dir] = [changingServer(), changingServer(), tempDir(), tempDir()];
  const configure = (more = {}) =>
    writeFile(dir, 'mcp.json', JSON.stringify({ format: 1, mcpServers: { a: a.entry, b: b.entry }, ...more }));
  const source = ['--config', configure()];
  const cache = path.join(home, 'cache');
  const connect = (flags = source, options: HostOptions = {}) =>
    connectHost(t, flags, { ...options, env: { TOOLBIND_HOME: home, ...options.env } });
  /** Starts `serve`, and gives the tools that it finds of `a` and `b`. */
  async function visit(flags = source, options: HostOptions = {}) {
    const host = await connect(flags, options);
    const found = [await namesOf(host, 'a'), await namesOf(host, 'b')].flat();
    await host.client.close();
    return found;
  }
  async function warmUp(flags = source, options: HostOptions = {}) {
    await visit(flags, options);
    assert.deepEqual([a.news(), b.news()], [['start'], ['start']]);
  }
  const files = () => fs.readdirSync(cache).flatMap((name) => (name.endsWith('.json') ? path.join(cache, name) : []));
  return { a, b, home, cache, source, configure, connect, visit, warmUp, files };
}

async function namesOf(host, server: string): Promise<string[]> {
  return (await host.search({ server })).match(new RegExp(`^${server}\\.\\w+`, 'gm')) ?? [];
}

describe('the cache of serve', { concurrency: 3 }, () => {
  it('a search starts no known server, and a script only those that it uses', async (t) => {
    const { a, b, connect, warmUp } = stage(t);
    await warmUp();
    const host = await connect();
    assert.match(await host.search({ query: 'look' }), /namespace a .*function look.*namespace b /s);
    assert.match(await host.search({ query: 'zebra' }), /No tool matches.*`Object\.keys\(a\)`/s);
    assert.equal((await host.execute('1 + 1')).text, '2');
    assert.deepEqual([a.news(), b.news()], [[], []]);
    assert.equal((await host.execute('(await a.look()).tool')).text, 'look');
    assert.deepEqual([a.news(), b.news()], [['start', 'look'], []]);

    b.setTools(tool('zebra'));
    await host.execute('Object.keys(b)');
    await until('the new tool', async () => (await host.search({ query: 'zebra' })).includes('function zebra'));
    assert.doesNotMatch(await host.search({ query: 'okapi' }), /Object\.keys/);
  });

  for (const kind of ['a config', 'an SDK folder']) {
    it(`the first script runs on the fresh list, and search follows [${kind}]`, async (t) => {
      const { a, b, source, connect, visit, files } = stage(t);
      a.setTools(tool('look'), tool('old'), tool('count', true, { n: { type: 'string' } }));
      const flags = kind === 'a config' ? source : ['--sdk', await generateSdk([...source, '--lang', 'ts'])];
      const first = await connect(flags);
      await until('both lists to be cached', () => files().filter((file) => file.includes('.tools')).length === 2);
      await first.client.close();
      for (const server of [a, b]) server.news();

      a.setTools(tool('look'), tool('fresh'), tool('count', true, { n: { type: 'number' } }));
      const host = await connect([...flags, '--typecheck']);
      assert.deepEqual(await namesOf(host, 'a'), ['a.count', 'a.look', 'a.old']);
      assert.equal((await host.execute('await a.count({ n: 1 }); (await a.fresh()).tool')).text, 'fresh');
      assert.match((await host.execute('await a.old()')).text, /server `a` has no tool `old`/);
      await until('search to follow', async () => (await namesOf(host, 'a')).includes('a.fresh'));
      await host.client.close();
      assert.deepEqual(await visit(flags), ['a.count', 'a.fresh', 'a.look', 'b.look']);
      assert.deepEqual([a.news(), b.news()], [['start', 'count', 'fresh'], []]);
    });
  }

  it('read-only, approval and a removed tool are decided on the fresh list', async (t) => {
    const { a, b, source, connect, warmUp } = stage(t);
    await warmUp();
    a.setTools(tool('look', false));
    b.setTools(tool('look', false));
    const host = await connect([...source, '--ask-writes']);
    assert.match((await host.call('execute_read_only', { code: 'await a.look()' })).text, /denied.*only read-only/);
    assert.match((await host.execute('await b.look()')).text, /approve/);
    await host.client.close();
    a.setTools(tool('other'));
    assert.match((await (await connect()).execute('await a.look()')).text, /server `a` has no tool `look`/);
    assert.deepEqual([a.news(), b.news()], [['start', 'start'], ['start']]);
  });

  it('a server that is down at its first call fails the script, and search then says so', async (t) => {
    const { a, connect, warmUp } = stage(t);
    await warmUp();
    a.breakDown();
    const host = await connect();
    assert.doesNotMatch(await host.search(), /down/);
    assert.equal((await host.execute('a.look().catch((error) => error.kind)')).text, 'unreachable');
    assert.match(await host.search({ query: 'look' }), /a is down, and its tools are as last listed/);
    a.setTools(tool('look'));
    assert.equal((await host.execute('(await a.look()).tool')).text, 'look');
  });

  it('a changed entry or variable drops the cache, a changed filter does not, and no secret is kept', async (t) => {
    const { a, b, cache, source, configure, visit, warmUp, files } = stage(t);
    const withToken = { ...a.entry, env: { CHANGING_TOKEN: '${TOKEN}' } };
    const starts = async (env: Record<string, string>) => {
      await visit(source, { env });
      return [a.news().length, b.news().length];
    };
    await warmUp();
    const [ann, bob] = [{ TOKEN: 'secret-of-ann-123456' }, { TOKEN: 'secret-of-bob-123456' }];
    const mcpServers = { a: withToken, b: b.entry };
    configure({ mcpServers, settings: { b: { filter: ['!look'] } } });
    assert.deepEqual(await starts(ann), [1, 0]);
    assert.deepEqual(await starts(bob), [1, 0]);
    configure({ mcpServers, settings: { b: { inheritEnv: true, filter: ['!look'] } } });
    assert.deepEqual(await starts({ ...bob, B_ACCOUNT: 'ann' }), [0, 1]);
    assert.deepEqual(await starts({ ...bob, B_ACCOUNT: 'bob' }), [0, 1]);
    configure({ mcpServers, settings: { b: { inheritEnv: true } } });
    assert.deepEqual(await visit(source, { env: { ...bob, B_ACCOUNT: 'bob', OTHER: '1' } }), ['a.look', 'b.look']);
    assert.deepEqual([a.news(), b.news()], [[], []]);

    assert.doesNotMatch(JSON.stringify(readTree(cache)), /secret-of/);
    const modes = new Set(files().map((file) => fs.statSync(file).mode & 0o777));
    assert.deepEqual([fs.statSync(cache).mode & 0o777, ...modes], [0o700, 0o600]);
  });

  it('a new login drops the cache, and a renewed token does not', async (t) => {
    const { home, source, configure, connect } = stage(t);
    const provider = await Provider.start(t);
    configure({ mcpServers: { notes: { url: provider.url } } });
    const cli = (...args: string[]) =>
      succeed(toolbind([...args, ...source], { env: { TOOLBIND_HOME: home, BROWSER, PATH } }));
    const search = async () => (await connect()).search({ server: 'notes' });
    await cli('login', 'notes');
    assert.match(await search(), /notes\.read/);
    provider.accessTokens.clear();
    await cli('call', 'notes.read');
    assert.ok(provider.seen.refreshes > 0);
    provider.mcpReply = [400];
    assert.match(await search(), /notes\.read/);
    provider.mcpReply = undefined;
    await cli('login', 'notes');
    provider.mcpReply = [400];
    assert.match(await search(), /^No tool matches.*notes is down: /s);
  });

  it('a host that can ask its user has a list of its own, also over HTTP', async (t) => {
    const { a, b, home, source, visit, warmUp } = stage(t);
    await warmUp(source, ASKING);
    const { url } = await startServe(t, source, { TOOLBIND_HOME: home });
    assert.deepEqual(await namesOf(await connectHost(t, url, ASKING), 'a'), ['a.askUser', 'a.look']);
    assert.deepEqual([a.news(), b.news()], [[], []]);
    assert.deepEqual(await visit(), ['a.look', 'b.look']);
    assert.deepEqual([a.news(), b.news()], [['start'], ['start']]);
    assert.deepEqual(await visit(source, ASKING), ['a.askUser', 'a.look', 'b.askUser', 'b.look']);
    assert.deepEqual([a.news(), b.news()], [[], []]);
  });

  it('status renews the lists of every kind of host', async (t) => {
    const { a, b, home, source, visit, warmUp } = stage(t);
    await warmUp(source, ASKING);
    a.setTools(tool('fresh'), tool('ask_more'));
    await succeed(toolbind(['status', ...source], { env: { TOOLBIND_HOME: home } }));
    for (const server of [a, b]) server.news();
    assert.deepEqual(await visit(), ['a.fresh', 'b.look']);
    assert.deepEqual(await visit(source, ASKING), ['a.askMore', 'a.fresh', 'b.askUser', 'b.look']);
    assert.deepEqual([a.news(), b.news()], [[], []]);
  });

  it('shapes from several processes add up, survive a kill, and refuse no script', async (t) => {
    const { a, home, cache, source, connect } = stage(t);
    const killed = await startServe(t, source, { TOOLBIND_HOME: home });
    const [one, other] = [await connectHost(t, killed.url), await connect()];
    await Promise.all([one.execute("await a.look({ colour: 'mauve' })"), other.execute('await a.look({ size: 1 })')]);
    await other.client.close();
    await until('the shape to be saved', () => JSON.stringify(readTree(cache)).includes('colour'));
    await killed.stop();
    assert.doesNotMatch(JSON.stringify(readTree(cache)), /mauve/);
    a.news();
    const host = await connect([...source, '--typecheck']);
    assert.match(await host.search({ query: 'a.look' }), /colour\?: string.*size\?: number/s);
    assert.deepEqual(a.news(), []);
    assert.equal((await host.execute('(await a.look()).sizes ?? 0')).text, '0');
  });

  it('a damaged file is rebuilt, a newer one is left alone, and an old one goes', async (t) => {
    const { a, b, cache, visit, warmUp, files } = stage(t);
    await warmUp();
    const good = readTree(cache);
    const damages = [(text: string) => text.slice(0, 99), (text: string) => text.replace('look', 'lock'), () => '\0[]'];
    const old = writeFile(cache, 'unused', '');
    fs.utimesSync(old, 0, new Date(Date.now() - 31 * 24 * 3600_000));
    for (const damage of damages) {
      for (const file of files()) fs.writeFileSync(file, damage(fs.readFileSync(file, 'utf8')));
      await warmUp();
      assert.deepEqual(readTree(cache), good);
    }
    for (const file of files()) fs.writeFileSync(file, '{"format":2}');
    assert.deepEqual(await visit(), ['a.look', 'b.look']);
    assert.deepEqual([a.news(), b.news()], [['start'], ['start']]);
    assert.deepEqual(Object.values(readTree(cache)), Array(4).fill('{"format":2}'));
  });

  it('it can be turned off, and a home that cannot be written gives one warning', async (t) => {
    const { a, cache, source, configure, warmUp } = stage(t);
    await warmUp([...source, '--no-cache']);
    assert.equal(fs.existsSync(cache), false);
    await warmUp();
    configure({ serve: { cache: false } });
    await warmUp();
    configure();
    const server = await startServe(t, source, { TOOLBIND_HOME: writeFile(tempDir(), 'a-file', '') });
    assert.equal((await (await connectHost(t, server.url)).execute('(await a.look()).tool')).text, 'look');
    assert.deepEqual(a.news(), ['start', 'look']);
    assert.equal(server.output().match(/warning: the cache can't be written/g)?.length, 1, server.output());
  });
});
