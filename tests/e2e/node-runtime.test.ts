/** What only the TypeScript runtime has. What all runtimes share is in tests/faults. */
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import path from 'node:path';
import { text } from 'node:stream/consumers';
import { describe, it } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { pathToFileURL } from 'node:url';
import { inspect } from 'node:util';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { createMcpHandler, InMemoryTransport, McpServer } from '@modelcontextprotocol/server';
import { createClient } from '../../runtime/typescript/src/index.js';
import { McpError } from '../../runtime/typescript/src/public.js';
import { OLDER, STATELESS, TOOLS } from '../faults/case.js';
import { createStage } from '../faults/stage.js';
import { root } from '../support/folders.js';
import { serveHttp } from '../support/scripted.js';

function client(test, manifest = {}) {
  const mcp = createClient([{ format: 1, name: 'demo', tools: TOOLS, ...manifest }], pathToFileURL(root));
  test.after(() => mcp.closeMcp());
  return mcp;
}

async function faulty(test, transport, script = {}) {
  const stage = await createStage(transport, { revision: OLDER, ...script });
  test.after(() => stage.stop?.());
  await stage.up?.();
  return stage;
}

function greeter() {
  const server = new McpServer({ name: 'greeter', version: '1.0.0' });
  server.registerTool('greet', {}, () => ({ content: [{ type: 'text', text: 'hello' }] }));
  return server;
}

async function inMemory() {
  const [near, far] = InMemoryTransport.createLinkedPair();
  await greeter().connect(far);
  return near;
}

/** Opens a session for each `initialize`, and answers each call with its token. The first calls get `refusals` as their status. */
async function tenants(test, refusals = []) {
  const sessions = { opened: 0, closed: 0 };
  const url = await serveHttp(test, async (request, response) => {
    if (request.method === 'DELETE') sessions.closed++;
    if (request.method !== 'POST') return void response.writeHead(405).end();
    const { id, method, params } = JSON.parse(await text(request));
    if (id === undefined) return void response.writeHead(202).end();
    const reply = (result, headers = {}) =>
      response
        .writeHead(200, { 'content-type': 'application/json', ...headers })
        .end(JSON.stringify({ jsonrpc: '2.0', id, result }));
    if (method === 'initialize') {
      const greeting = { protocolVersion: OLDER, capabilities: { tools: {} }, serverInfo: { name: 't', version: '1' } };
      return reply(greeting, { 'mcp-session-id': `session-${++sessions.opened}` });
    }
    if (refusals.length > 0) return void response.writeHead(refusals.shift()).end();
    const next = params.arguments.cursor ? null : 'second';
    reply({ content: [], structuredContent: { items: [request.headers.authorization], next } });
  });
  const paging = { argument: 'cursor', style: 'cursor', next: '/next', items: '/items' };
  const mcp = client(test, { endpoint: { url }, protocolVersion: OLDER, tools: [{ name: 'who', paging }] });
  const headers = {};
  const become = (token) => mcp.configureMcp('demo', { headers: Object.assign(headers, { Authorization: token }) });
  return { who: mcp.pagedTool('demo', 'who'), become, sessions };
}

describe('the TypeScript runtime', { concurrency: 4, timeout: 120_000 }, () => {
  it('calls a server that we did not write, and reads the resource behind a link', async (test) => {
    const script = path.join(root, 'node_modules/@modelcontextprotocol/server-everything/dist/index.js');
    const mcp = client(test, { endpoint: { command: process.execPath, args: [script] } });
    assert.equal(await mcp.callMcpTool('demo', 'echo', { message: 'hi' }), 'Echo: hi');
    const { content } = await mcp.tool('demo', 'get-resource-links').raw({ count: 2 });
    const link = content.find((block) => block.type === 'resource_link');
    const [contents] = await mcp.readMcpResource('demo', link);
    assert.equal(contents.uri, link.uri);
    assert.ok(contents.text ?? contents.blob);
    await assert.rejects(mcp.callMcpTool('demo', 'gone'), { help: /regenerate/ });
  });

  it("speaks the stateless revision to the official server, over a transport of the program's own", async (test) => {
    const handler = createMcpHandler(greeter);
    const revisions = new Set();
    const fetch = (url, init) => {
      revisions.add(new Headers(init.headers).get('mcp-protocol-version'));
      return handler.fetch(new Request(url, init));
    };
    const mcp = client(test);
    mcp.configureMcp('demo', { transport: new StreamableHTTPClientTransport(new URL('http://localhost/'), { fetch }) });
    assert.equal(await mcp.callMcpTool('demo', 'greet'), 'hello');
    assert.deepEqual([...revisions], [STATELESS]);
  });

  it('uses a transport once, and a function that makes one again', async (test) => {
    const mcp = client(test);
    mcp.configureMcp('demo', { transport: await inMemory() });
    assert.equal(await mcp.callMcpTool('demo', 'greet'), 'hello');
    await mcp.closeMcp('demo');
    await assert.rejects(mcp.callMcpTool('demo', 'greet'), { kind: 'unreachable', help: /function/ });

    let transport;
    const events = [];
    const remember = async () => {
      transport = await inMemory();
      return transport;
    };
    mcp.configureMcp('demo', { transport: remember, onReconnect: (event) => events.push(event) });
    assert.equal(await mcp.callMcpTool('demo', 'greet'), 'hello');
    await transport.close();
    assert.equal(await mcp.callMcpTool('demo', 'greet'), 'hello');
    assert.deepEqual(events, [{ server: 'demo', reason: 'the connection was lost' }]);
  });

  it('moves to a new endpoint, and lets a call under way finish on the old one', async (test) => {
    const first = await faulty(test, 'stdio', { calls: [null, { do: 'wait', event: 'moved', count: 1 }] });
    const second = await faulty(test, 'http', { authorization: 'mine' });
    const mcp = client(test, { endpoint: first.endpoint });
    await mcp.callMcpTool('demo', 'read');
    const slow = mcp.callMcpTool('demo', 'write', { to: 'first' });
    mcp.configureMcp('demo', { url: second.endpoint.url, headers: { Authorization: 'mine' } });
    await mcp.callMcpTool('demo', 'write', { to: 'second' });
    first.ledger.record('moved');
    assert.deepEqual(await slow, { to: 'first' });
    assert.deepEqual(second.ledger.entries('ran'), [{ event: 'ran', tool: 'write', input: { to: 'second' } }]);
  });

  it('keeps the token that a call began with while it connects and retries, and then closes its session', async (test) => {
    const { who, become, sessions } = await tenants(test, [429, 429, 429, 429]);
    const tokens = ['a', 'b', 'c', 'd', 'e', 'f'];
    const calls = tokens.map((token) => {
      become(token);
      return who();
    });
    assert.deepEqual(
      (await Promise.all(calls)).flatMap((page) => page.items),
      tokens,
    );
    while (sessions.closed < 5) await sleep(10, undefined, { signal: test.signal });
    await who();
    assert.deepEqual(sessions, { opened: 6, closed: 5 });
  });

  it('keeps the variables that a call began with when it connects again', async (test) => {
    const { who, become, sessions } = await tenants(test, [404, 404, 404]);
    test.after(() => delete process.env.TENANT_TOKEN);
    become('${TENANT_TOKEN}');
    const calls = ['a', 'b', 'c'].map((token) => {
      process.env.TENANT_TOKEN = token;
      return who();
    });
    assert.deepEqual(
      (await Promise.all(calls)).flatMap((page) => page.items),
      ['a', 'b', 'c'],
    );
    delete process.env.TENANT_TOKEN;
    assert.deepEqual((await who()).items, ['c'], 'a secret may be wiped while its connection is up');
    assert.equal(sessions.opened, 6);
  });

  it('keeps the token and the session that a walk began with', async (test) => {
    const { who, become, sessions } = await tenants(test);
    become('a');
    const [items, pages] = [who.items(), who.pages()];
    assert.equal((await items.next()).value, 'a');
    become('b');
    assert.deepEqual((await who()).items, ['b']);
    const seen = [];
    for await (const page of pages) seen.push(...page.items);
    for await (const item of items) seen.push(item);
    assert.deepEqual(seen, ['a', 'a', 'a']);
    while (sessions.closed < 1) await sleep(10, undefined, { signal: test.signal });
    assert.deepEqual(sessions, { opened: 2, closed: 1 });
  });

  it("refuses an integer that a transport of the program's own has rounded", async (test) => {
    const [near, far] = InMemoryTransport.createLinkedPair();
    const server = greeter();
    server.registerTool('latest', {}, () => ({ content: [], structuredContent: { id: 2 ** 60 } }));
    server.registerTool('as_text', {}, () => ({ content: [{ type: 'text', text: '{"id":9007199254740993}' }] }));
    await server.connect(far);
    const mcp = client(test);
    mcp.configureMcp('demo', { transport: near });
    const latest = await mcp.callMcpTool('demo', 'latest');
    await assert.rejects(mcp.callMcpTool('demo', 'greet', latest), { kind: 'invalid_arguments', message: /rounded/ });
    await assert.rejects(mcp.callMcpTool('demo', 'latest', {}, { bigInts: true }), { kind: 'decode' });
    assert.deepEqual(await mcp.callMcpTool('demo', 'as_text', {}, { bigInts: true }), { id: 9007199254740993n });
  });

  it("lets the program's header replace a generated one whose variable is unset", async (test) => {
    const { endpoint } = await faulty(test, 'http', { authorization: 'mine' });
    const mcp = client(test, { endpoint: { ...endpoint, headers: { Authorization: '${DEMO_UNSET}' } } });
    mcp.configureMcp('demo', { headers: { authorization: 'mine' } });
    assert.deepEqual(await mcp.callMcpTool('demo', 'write'), {});
  });

  it('asks an auth provider for a token, and again after a 401', async (test) => {
    const { endpoint, ledger } = await faulty(test, 'http', { authorization: 'Bearer fresh' });
    const mcp = client(test, { endpoint });
    let token = 'stale';
    const onUnauthorized = async () => {
      token = 'fresh';
    };
    mcp.configureMcp('demo', { authProvider: { token: async () => token, onUnauthorized } });
    assert.deepEqual(await mcp.callMcpTool('demo', 'write'), {});
    assert.equal(ledger.entries('request')[0].authorization, 'Bearer stale');
  });

  it('takes an auth provider that throws for an auth error, and not for a call that may have run', async (test) => {
    const { endpoint, ledger } = await faulty(test, 'http');
    const mcp = client(test, { endpoint });
    let locked = false;
    const token = async () => (locked ? Promise.reject(new Error('the vault is locked')) : 'token');
    mcp.configureMcp('demo', { authProvider: { token } });
    await mcp.callMcpTool('demo', 'read');
    locked = true;
    await assert.rejects(mcp.callMcpTool('demo', 'write'), { kind: 'auth', message: /the vault is locked/ });
    assert.equal(ledger.entries('received').length, 1);
  });

  for (const revision of [OLDER, STATELESS]) {
    it(`waits for a person who answers after the timeout (${revision})`, async (test) => {
      const mcp = client(test, { endpoint: (await faulty(test, 'stdio', { revision })).endpoint });
      mcp.configureMcp('demo', { onElicit: () => sleep(2500, { action: 'cancel' }) });
      await mcp.callMcpTool('demo', 'read');
      assert.deepEqual(await mcp.callMcpTool('demo', 'ask', {}, { timeoutMs: 2000 }), { action: 'cancel' });
    });
  }

  it('warns of a question that it declines, with its link', async (test) => {
    const mcp = client(test, { endpoint: (await faulty(test, 'stdio')).endpoint });
    const question = { mode: 'url', elicitationId: '1', message: 'Sign\nin', url: 'https://accounts.example/in' };
    const warnings = [];
    const gather = ({ name, message }) => name === 'McpQuestionWarning' && warnings.push(message);
    process.on('warning', gather);
    test.after(() => process.off('warning', gather));
    assert.deepEqual(await mcp.callMcpTool('demo', 'ask', { question }), { action: 'decline' });
    assert.deepEqual(warnings, [`demo: declined a question, for lack of \`onElicit\`: Sign in ${question.url}`]);
  });

  it('fails a call whose elicitation handler throws, and does not repeat it', async (test) => {
    const { endpoint, ledger } = await faulty(test, 'stdio', { revision: STATELESS });
    const mcp = client(test, { endpoint, tools: [{ name: 'ask', repeatable: true }] });
    mcp.configureMcp('demo', { onElicit: () => Promise.reject(new Error('no terminal')) });
    await assert.rejects(mcp.callMcpTool('demo', 'ask'), { kind: 'protocol', help: 'no terminal' });
    assert.equal(ledger.entries('received').length, 1);
  });

  it('sends a write after the server closed an idle socket while the program was busy', async (test) => {
    const { endpoint, ledger } = await faulty(test, 'http', {
      revision: STATELESS,
      calls: [null, null, { do: 'die-after' }],
    });
    const mcp = client(test, { endpoint });
    await mcp.callMcpTool('demo', 'read');
    // Blocks our event loop until the socket's other end is gone.
    const [{ pid }] = ledger.entries('start');
    process.kill(pid, 'SIGKILL');
    execFileSync('sh', ['-c', 'until ps -o stat= -p "$0" | grep -q "Z[^l]*$"; do sleep 0.05; done', String(pid)]);
    assert.deepEqual(await mcp.callMcpTool('demo', 'write'), {});
  });

  it('sends the input as it was when the call was made', async (test) => {
    const mcp = client(test, { endpoint: (await faulty(test, 'stdio')).endpoint });
    const input = { n: 0, absent: undefined };
    const calls = [1, 2].map((n) => mcp.callMcpTool('demo', 'write', Object.assign(input, { n })));
    assert.deepEqual(await Promise.all(calls), [{ n: 1 }, { n: 2 }]);
  });

  it('refuses what it cannot send, without connecting', async (test) => {
    const { endpoint, ledger } = await faulty(test, 'stdio');
    const mcp = client(test, { endpoint });
    const invalid = { name: 'McpError', kind: 'invalid_arguments', message: /^demo\.write: / };
    for (const input of [{ price: Number.NaN }, [1], 'text'])
      await assert.rejects(mcp.callMcpTool('demo', 'write', input), invalid);
    await assert.rejects(mcp.callMcpTool('demo', 'write', {}, { timeoutMs: Number.NaN }), invalid);
    await assert.rejects(mcp.callMcpTool('other', 'write'), { kind: 'unreachable', help: /demo/ });
    const reason = new Error('never mind');
    await assert.rejects(mcp.callMcpTool('demo', 'write', {}, { signal: AbortSignal.abort(reason) }), reason);
    assert.throws(() => mcp.configureMcp('demo', { url: 'http://localhost/', command: 'node' }), /only one of/);
    assert.deepEqual(ledger.entries('start'), []);
  });

  it('prints an error with its kind and help, and no credential', async (test) => {
    const { endpoint } = await faulty(test, 'http', { authorization: 'other' });
    const url = `${endpoint.url}?key=query-secret`;
    const mcp = client(test, { endpoint: { url, headers: { Authorization: 'Bearer header-secret' } } });
    const error = await mcp.callMcpTool('demo', 'read').catch((thrown) => thrown);
    assert.ok(error instanceof McpError);
    assert.match(inspect(error), /kind: 'auth'.*help: /s);
    assert.doesNotMatch(inspect(error, { showHidden: true, depth: null }), /-secret/);
  });
});
