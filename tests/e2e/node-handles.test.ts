/** `connect` and `fake` on Node. What tenants have in common with Rust's is in tenants/cases.ts. */
import assert from 'node:assert/strict';
import { AsyncLocalStorage } from 'node:async_hooks';
import diagnostics from 'node:diagnostics_channel';
import { after, test } from 'node:test';
import { pathToFileURL } from 'node:url';
import { inspect } from 'node:util';
import { createClient } from '../../runtime/typescript/src/index.js';
import { OLDER, TOOLS } from '../faults/case.js';
import { createStage } from '../faults/stage.js';
import { isRunning, root, serveMcp, until } from '../support/index.js';
import { referenceServer } from '../support/servers.js';
import { startTenantServer } from '../support/tenants.js';

const tenants = await startTenantServer();
after(tenants.stop);

const LIST = { name: 'list', paging: { argument: 'cursor', style: 'cursor', next: '/next_cursor', items: '/items' } };
const SERVICE = { Authorization: 'Bearer service-token', 'X-Region': 'north' };
const bearer = (name: string) => ({ Authorization: `Bearer token-of-${name}` });

/** A client, and a module such as the generator writes for its server. */
function sdk(t, endpoint: object, tools: { name: string; [more: string]: unknown }[] = []) {
  const manifest = { format: 1, name: 'demo', endpoint, protocolVersion: OLDER, tools: [LIST, ...tools] };
  const mcp = createClient([manifest], pathToFileURL(root));
  t.after(() => mcp.closeMcp());
  const plain = ['whoami', 'leak', ...tools.map(({ name }) => name)].map((name) => [name, mcp.tool('demo', name)]);
  return { mcp, demo: { ...Object.fromEntries(plain), list: mcp.pagedTool('demo', 'list') } };
}

async function collect(items: AsyncIterable<unknown>) {
  const all = [];
  for await (const item of items) all.push(item);
  return all;
}

test('`await using` closes a handle, and leaves another with the same token open', async (t) => {
  const world = tenants.newWorld();
  const { mcp, demo } = sdk(t, { url: world.url });
  const other = mcp.connect(demo, { headers: bearer('a') });
  {
    await using mine = mcp.connect(demo, { headers: bearer('a') });
    assert.deepEqual([(await mine.whoami()).session, (await other.whoami()).session], [1, 2]);
  }
  assert.equal((await world.report()).closed, 1);
  assert.equal((await other.whoami()).session, 2);
  t.mock.method(other, 'leak');
  await mcp.closeMcp(other);
  assert.deepEqual((await world.report()).open, []);
});

test("handles that nobody closes are bounded, and the server's own session is not among them", async (t) => {
  const world = tenants.newWorld();
  const { mcp, demo } = sdk(t, { url: world.url, headers: SERVICE });
  await demo.whoami();
  for (const name of 'abcde') await mcp.connect(demo, { headers: bearer(name) }).whoami();
  const untilOpen = (expected: string[]) =>
    until(`${expected}`, async () => (await world.report()).open.join() === expected.join());
  mcp.configureMcp('demo', { maxSessions: 1 });
  await untilOpen([SERVICE.Authorization, bearer('e').Authorization]);
  mcp.configureMcp('demo', { idleSessionMs: 1 });
  await untilOpen([SERVICE.Authorization]);
});

test("a new endpoint closes the sessions of calls' tokens, and leaves a handle as it was", async (t) => {
  const [first, second] = [tenants.newWorld(), tenants.newWorld()];
  const { mcp, demo } = sdk(t, { url: first.url });
  const mine = mcp.connect(demo, { headers: bearer('a') });
  await demo.whoami({}, { headers: bearer('b') });
  mcp.configureMcp('demo', { url: second.url });
  await mine.whoami();
  await demo.whoami({}, { headers: bearer('b') });
  await until("b's old session to close", async () => (await first.report()).closed === 1);
  assert.deepEqual((await first.report()).open, [bearer('a').Authorization]);
  assert.deepEqual((await second.report()).open, [bearer('b').Authorization]);
});

test("a handle with its own URL gets none of the service's credentials, and its URL is not expanded", async (t) => {
  let seen;
  const url = await serveMcp(t, {
    'tools/call': (_, request) => {
      seen = request;
      return { content: [] };
    },
  });
  const { mcp, demo } = sdk(t, { url: tenants.newWorld().url, headers: SERVICE });
  mcp.configureMcp('demo', { headers: { Cookie: 'id=service' }, authProvider: { token: async () => 'provided' } });
  const parent = mcp.connect(demo, { headers: { 'X-Api-Key': 'parent' } });
  await mcp.connect(parent, { url: `${url}?home=\${PATH}` }).whoami();
  const sent = ['authorization', 'cookie', 'x-region', 'x-api-key'].filter((name) => name in seen.headers);
  assert.deepEqual([sent, seen.url], [[], '/mcp?home=${PATH}']);
});

test("a tenant's login and the service's never stand in for each other", async (t) => {
  const { mcp, demo } = sdk(t, { url: tenants.newWorld().url, headers: SERVICE });
  const loggedOut = mcp.connect(demo, { authProvider: { token: async () => undefined } });
  const { headers } = await loggedOut.whoami();
  assert.deepEqual([headers.authorization, headers['x-region']], [undefined, 'north']);

  const authProvider = { token: t.mock.fn(async () => 'provided'), onUnauthorized: t.mock.fn(async () => {}) };
  mcp.configureMcp('demo', { authProvider });
  const mine = mcp.connect(demo, { headers: bearer('a') });
  assert.equal((await mine.whoami()).headers.authorization, bearer('a').Authorization);
  await assert.rejects(demo.whoami({}, { headers: bearer('expired') }), { kind: 'auth' });
  assert.deepEqual([authProvider.token.mock.callCount(), authProvider.onUnauthorized.mock.callCount()], [0, 0]);
  assert.equal((await demo.whoami()).headers.authorization, 'Bearer provided');
});

test("a tenant's provider that has no token does not fall back to the login in the service's URL", async (t) => {
  const url = tenants.newWorld().url.replace('//', '//service:password@');
  const { mcp, demo } = sdk(t, { url });
  const authProvider = { token: async () => undefined };
  const loggedOut = mcp.connect(demo, { authProvider });
  const handles = [demo, loggedOut, mcp.connect(loggedOut), mcp.connect(demo, { url, authProvider })];
  const logins = await Promise.all(handles.map(async (each) => (await each.whoami()).headers.authorization));
  const basic = `Basic ${btoa('service:password')}`;
  assert.deepEqual(logins, [basic, undefined, undefined, basic]);
});

test("a handle's setting that its endpoint can't take fails the call, which would run as the service", async (t) => {
  const world = tenants.newWorld();
  const [ofProcess, ofUrl] = [[{ env: { A: 'a' } }, { args: ['a'] }, { cwd: 'a' }], [{ authProvider: { token() {} } }]];
  for (const [endpoint, unusable] of [
    [{ url: world.url, headers: SERVICE }, ofProcess],
    [{ command: 'never-started' }, ofUrl],
    [{ transport: () => assert.fail('it connected') }, [...ofProcess, ...ofUrl]],
  ]) {
    const { mcp, demo } = sdk(t, {});
    mcp.configureMcp('demo', endpoint);
    for (const options of unusable) {
      const mine = mcp.connect(demo, options);
      const refusal = { kind: 'invalid_arguments', message: new RegExp(`handle's .${Object.keys(options)}`) };
      for (const each of [mine, mcp.connect(mine)]) await assert.rejects(each.whoami(), refusal);
    }
  }
  assert.equal((await world.report()).opened, 0);
  const { mcp, demo } = sdk(t, {});
  for (const options of [...ofProcess, ...ofUrl]) {
    await assert.rejects(mcp.connect(demo, options).whoami(), { kind: 'unreachable', message: /has no endpoint/ });
  }
});

/** Each distinct thing that Node reports on a diagnostics channel, with the async context in which it happened. */
function watchContexts(t, channel: string, describe: (event) => string) {
  const [context, seen] = [new AsyncLocalStorage<string>(), new Set<string>()];
  const note = (event) => seen.add(`${describe(event)} in ${context.getStore() ?? 'none'}`);
  diagnostics.subscribe(channel, note);
  t.after(() => diagnostics.unsubscribe(channel, note));
  return { context, seen };
}

test("a session's own requests are in no call's async context, and an authProvider still has one", async (t) => {
  const { mcp, demo } = sdk(t, { url: tenants.newWorld().url });
  const describe = ({ request }) => request.getHeader('x-request-id') ?? request.method;
  const { context, seen } = watchContexts(t, 'http.client.request.start', describe);
  mcp.configureMcp('demo', { authProvider: { token: async () => context.getStore() && 'provided' } });
  for (const name of ['a', 'b']) await context.run(name, () => demo.whoami({}, { headers: { 'X-Request-Id': name } }));
  await until('the stream', async () => [...seen].some((each) => each.startsWith('GET')));
  await context.run('c', () => mcp.closeMcp());
  assert.deepEqual([...seen].sort(), ['DELETE in none', 'GET in none', 'POST in none', 'a in a', 'b in b']);
});

test("a process is in no call's async context, and progress and questions are in their own call's", async (t) => {
  const [command, ...args] = referenceServer('everything');
  const { mcp } = sdk(t, { command, args });
  const { context, seen } = watchContexts(t, 'child_process', () => 'start');
  const note = (what: string) => seen.add(`${what} in ${context.getStore() ?? 'none'}`);
  mcp.configureMcp('demo', { onElicit: () => note('question') && { action: 'decline' } });
  const work = (name: string) => {
    const options = { onProgress: () => note(`progress of ${name}`) };
    return mcp.callMcpTool('demo', 'trigger-long-running-operation', { duration: 0.2, steps: 4 }, options);
  };
  await Promise.all(['a', 'b'].map((name) => context.run(name, work, name)));
  await context.run('c', () => mcp.callMcpTool('demo', 'trigger-elicitation-request'));
  assert.deepEqual([...seen].sort(), ['progress of a in a', 'progress of b in b', 'question in c', 'start in none']);
});

test("headers that would be lost are read or refused, and never fall back to the service's", async (t) => {
  const { mcp, demo } = sdk(t, { url: tenants.newWorld().url, headers: SERVICE });
  for (const headers of [new Headers(bearer('a')), new Map(Object.entries(bearer('a')))]) {
    assert.equal((await demo.whoami({}, { headers })).headers.authorization, bearer('a').Authorization);
  }
  const twice = { authorization: 'a', Authorization: 'b' };
  for (const headers of [{ Authorization: undefined }, null, 'Bearer a', Promise.resolve(bearer('a')), twice, [7]]) {
    await assert.rejects(demo.whoami({}, { headers }), { kind: 'invalid_arguments' });
    assert.throws(() => mcp.connect(demo, { headers }), { kind: 'invalid_arguments' });
    await assert.rejects(collect(demo.list.items({}, { headers })), { kind: 'invalid_arguments' });
  }
});

test('headers and meta are taken when the call is made, even if their objects are used again', async (t) => {
  const { mcp, demo } = sdk(t, { url: tenants.newWorld().url });
  const options = { headers: bearer('a'), meta: { user: { name: 'a' } } };
  const [call, items] = [demo.whoami({}, options), demo.list.items({}, options)];
  const mine = mcp.connect(demo, { headers: options.headers });
  Object.assign(options.headers, bearer('b'));
  options.meta.user.name = 'b';
  for (const { headers, meta } of [await call, ...(await collect(items))]) {
    assert.deepEqual([headers.authorization, meta.user], [bearer('a').Authorization, { name: 'a' }]);
  }
  assert.equal((await mine.whoami()).headers.authorization, bearer('a').Authorization);
});

test("a layer can add a token and meta, sees a handle's headers, and prints none", async (t) => {
  const world = tenants.newWorld();
  const { mcp, demo } = sdk(t, { url: world.url });
  const seen = [];
  const watch = (operation, next) => {
    seen.push(operation);
    return next();
  };
  mcp.configureMcp('demo', { layers: [watch] });
  const logIn = (_, next) => next({ headers: bearer('a'), meta: { trace: 1 } });
  const mine = mcp.connect(demo, { headers: { 'X-Tenant-Id': 'acme' }, layers: [logIn] });
  const { headers, meta } = await mine.whoami({}, { meta: { job: 2 } });
  assert.deepEqual([headers.authorization, meta.trace, meta.job], [bearer('a').Authorization, 1, 2]);
  assert.deepEqual(seen[0].headers, { 'x-tenant-id': 'acme', authorization: bearer('a').Authorization });
  assert.doesNotMatch(inspect(seen[0]) + JSON.stringify(seen[0]), /token-of/);
  assert.equal(seen[0].hideSecrets('for token-of-a'), 'for [hidden]');
  await assert.rejects(mine.leak(), ({ message }) => /no access/.test(message) && !/token-of/.test(message));
  assert.equal((await world.report()).opened, 1);
});

test('a resource is read through a handle, with headers and meta', async (t) => {
  const url = await serveMcp(t, {
    'resources/read': ({ uri, _meta }, { headers }) => ({
      contents: [{ uri, text: [headers.authorization, headers.traceparent, _meta.job].join() }],
    }),
  });
  const { mcp, demo } = sdk(t, { url });
  const mine = mcp.connect(demo, { headers: bearer('a') });
  const [{ text }] = await mcp.readMcpResource(mine, 'a://b', { headers: { traceparent: 't' }, meta: { job: 7 } });
  assert.equal(text, 'Bearer token-of-a,t,7');
});

test('a handle on a command has its own process, which stays until it is closed', async (t) => {
  const { endpoint, ledger } = await createStage('stdio', { revision: OLDER });
  const { mcp, demo } = sdk(t, endpoint, TOOLS);
  mcp.configureMcp('demo', { maxSessions: 1, idleSessionMs: 1 });
  const [a, b] = [mcp.connect(demo), mcp.connect(demo)];
  for (const each of [a, b, a, b]) await each.write();
  const [first, second, ...more] = ledger.entries('start');
  await mcp.closeMcp(a);
  await until('the first process to end', async () => !(await isRunning(first.pid)));
  assert.deepEqual([await isRunning(second.pid), more], [true, []]);
});

test("a handle's command, arguments and environment are not expanded", async (t) => {
  const { mcp, demo } = sdk(t, { command: 'never-started', env: { INHERITED: 'yes' } });
  const check = `console.error(process.argv[1], process.env.A.length, process.env.INHERITED); process.exit(1)`;
  const mine = mcp.connect(demo, { command: process.execPath, args: ['-e', check, '${B}'], env: { A: '${C?}' } });
  await assert.rejects(mine.whoami({}, { maxTries: 1 }), { message: /\$\{B\} 5 undefined/ });
});

test('what is not a module, a setting or a tool is refused at once', (t) => {
  const { mcp, demo } = sdk(t, {});
  const other = sdk(t, {}).demo;
  for (const [misuse, message] of [
    [() => mcp.connect('demo'), /expected a server's module/],
    [() => mcp.connect(undefined), /expected a server's module/],
    [() => mcp.connect({ ...demo, more: other.whoami }), /several servers/],
    [() => mcp.connect({ ...demo, helper() {} }), /`helper` is not a tool's function/],
    [() => mcp.connect(demo, { url: 'http://127.0.0.1', command: 'a' }), /only one of/],
    [() => mcp.connect(demo, { env: { TOKEN: undefined } }), /`env.TOKEN` must be a string/],
    [() => mcp.connect(demo, { env: new Map([['TOKEN', 'a']]) }), /`env` must be a plain object/],
    [() => mcp.connect(demo, { maxSessions: 1 }), /pass it to configureMcp/],
    [() => mcp.configureMcp('demo', { maxSessions: 0 }), /`maxSessions`/],
    [() => mcp.configureMcp('demo', { idleSessionMs: Number.NaN }), /`idleSessionMs`/],
    [() => mcp.configureMcp('demo', { clientInfo: 'mine' }), /`clientInfo`/],
    [() => mcp.configureMcp(mcp.connect(demo), {}), /call `connect`/],
    [() => mcp.fake(demo, { who_am_i() {} }), /no function `who_am_i`, only: whoami/],
    [() => mcp.fake(demo, { whoami: {} }), /must be a function/],
  ]) {
    assert.throws(misuse, { name: 'TypeError', message });
  }
});

test("a fake's value comes back from the plain call, and its other forms agree", async (t) => {
  const { mcp, demo } = sdk(t, {}, [{ name: 'wrapped', wrapped: true }]);
  for (const value of [{ a: [1] }, { result: 1 }, { content: [] }, [], [1], 'words', '', 0, false, null]) {
    const mine = mcp.fake(demo, { whoami: () => value, wrapped: async () => value });
    assert.deepEqual([await mine.whoami(), await mine.wrapped()], [value, value]);
  }
  const mine = mcp.fake(demo, { whoami: ({ text }) => text ?? { id: 2n ** 60n } });
  assert.deepEqual(await mine.whoami({}, { bigInts: true }), { id: 2n ** 60n });
  assert.deepEqual(await mine.whoami.data({ text: "{'a': True}" }), { a: true });
  assert.equal(await mine.whoami.text({ text: 'words' }), 'words');
});

test('a fake pages, fails and is checked as a server is', async (t) => {
  const { mcp, demo } = sdk(t, {}, [{ name: 'count', output: 'integer' }]);
  const failure = { isError: true, content: [{ type: 'text', text: 'no' }] };
  const own = new Error("the test's own");
  const mine = mcp.fake(demo, {
    list({ cursor, fails }, { error }) {
      if (cursor && fails) throw error('protocol', 'gone', { code: -32000, data: { why: 1 } });
      return { items: [cursor ?? 'first'], next_cursor: cursor ? null : 'second' };
    },
    leak: (_, { result }) => result(failure),
    count: () => 'seven',
    whoami: () => Promise.reject(own),
  });
  assert.deepEqual(await collect(mine.list.items()), ['first', 'second']);
  await assert.rejects(collect(mine.list.items({ fails: true })), { kind: 'protocol', code: -32000, data: { why: 1 } });
  await assert.rejects(mine.leak(), { kind: 'tool', message: 'demo.leak: no' });
  assert.deepEqual(await mine.leak.raw(), failure);
  await assert.rejects(mine.count(), { kind: 'decode' });
  await assert.rejects(mine.whoami(), (error) => error === own);
});

test('nothing that is made from a fake reaches a server, and the module still does', async (t) => {
  const world = tenants.newWorld();
  const { mcp, demo } = sdk(t, { url: world.url });
  const faked = mcp.fake(demo, { whoami: (_, { headers }) => headers.authorization });
  const mine = mcp.connect(faked, { url: world.url, headers: bearer('a') });
  assert.equal(await mine.whoami(), bearer('a').Authorization);
  await assert.rejects(mine.leak(), { kind: 'denied', message: /no fake for the tool `leak`/, help: /add `leak`/ });
  await assert.rejects(mcp.callMcpTool(mine, 'later'), { message: /no fake for the tool `later`/ });
  await assert.rejects(mcp.readMcpResource(mine, 'a://b'), { message: /no fake for the resource/ });
  await mcp.closeMcp(faked);
  assert.equal((await demo.whoami()).session, 1);
});
