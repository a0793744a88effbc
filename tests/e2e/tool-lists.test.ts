/** How `serve` learns of a new tool, and which tools it keeps from the model. */
import assert from 'node:assert/strict';
import type http from 'node:http';
import { text } from 'node:stream/consumers';
import { describe, it, type TestContext } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import {
  connectHost,
  generateSdk,
  readTree,
  serveHttp,
  serveMcp,
  succeed,
  toolbind,
  toolList,
  until,
} from '../support/index.js';

const [OLDER, STATELESS] = ['2025-11-25', '2026-07-28'];

interface Behaviour {
  revision: string;
  ttlMs?: number;
  announces?: boolean;
  hasSession?: boolean;
  /** Which attempt to open the stream of notices gets a 502, counting from 1. */
  failsAttempt?: number;
}

/** Serves a server that has the tool `work`, and after `grow` also `later`. */
async function growingServer(t: TestContext, { revision, ttlMs, announces, hasSession, failsAttempt }: Behaviour) {
  const capabilities = { tools: { listChanged: announces } };
  const server = {
    names: ['work'],
    listings: 0,
    attempts: 0,
    stream: undefined as { notify(method: string, params?: object): void; end(): void } | undefined,
    grow() {
      server.names.push('later');
      server.stream?.notify('notifications/tools/list_changed');
    },
  };
  function openStream(response: http.ServerResponse, id?: unknown) {
    if (++server.attempts === failsAttempt) return void response.writeHead(502).end();
    response.writeHead(200, { 'content-type': 'text/event-stream' }).flushHeaders();
    const _meta = { 'io.modelcontextprotocol/subscriptionId': id };
    const notify = (method: string, params = {}) =>
      void response.write(`data: ${JSON.stringify({ jsonrpc: '2.0', method, params: { ...params, _meta } })}\n\n`);
    if (id !== undefined)
      notify('notifications/subscriptions/acknowledged', { notifications: { toolsListChanged: true } });
    server.stream = {
      notify,
      end() {
        server.stream = undefined;
        response.end();
      },
    };
  }
  const url = await serveHttp(t, async (request, response) => {
    if (request.method === 'GET' && announces) return openStream(response);
    if (request.method !== 'POST') return void response.writeHead(405).end();
    const { id, method } = JSON.parse(await text(request));
    if (id === undefined) return void response.writeHead(202).end();
    if (method === 'subscriptions/listen') return openStream(response, id);
    if (method === 'tools/list') server.listings++;
    const result = {
      'server/discover': revision === STATELESS && { supportedVersions: [revision], capabilities, ttlMs: 0 },
      initialize: { protocolVersion: revision, capabilities, serverInfo: { name: 'm', version: '1' } },
      'tools/list': { ...toolList(...server.names), ttlMs },
      'tools/call': { content: [{ type: 'text', text: 'done' }] },
    }[method];
    const reply = result
      ? { result: { resultType: 'complete', cacheScope: 'private', ...result } }
      : { error: { code: -32601, message: 'Method not found' } };
    response
      .writeHead(200, { 'content-type': 'application/json', ...(hasSession && { 'mcp-session-id': 's1' }) })
      .end(JSON.stringify({ jsonrpc: '2.0', id, ...reply }));
  });
  const host = await connectHost(t, ['--name', 'm', '--url', url]);
  const finds = async (tool: string) => (await host.search({ server: 'm', detail: 'names' })).includes(`m.${tool}`);
  await until('the first list', () => finds('work'));
  return { server, host, finds };
}

describe('a new tool', { concurrency: true }, () => {
  it('is there for the first script and search after the time to live, and nothing is polled', async (t) => {
    const { server, host, finds } = await growingServer(t, { revision: STATELESS, ttlMs: 100 });
    server.grow();
    const before = server.listings;
    await sleep(1500);
    assert.equal((await host.execute('1 + 1')).text, '2');
    assert.equal(server.listings, before);
    assert.equal((await host.execute('m.later()')).text, 'done');

    server.names.push('last');
    await sleep(1500);
    assert.ok(await finds('last'));
  });

  it('is not looked for while the list is fresh', async (t) => {
    const { server, host, finds } = await growingServer(t, { revision: STATELESS, ttlMs: Number.MAX_SAFE_INTEGER });
    server.grow();
    await sleep(1500);
    assert.equal((await host.execute('m.work()')).text, 'done');
    assert.equal(await finds('later'), false);
  });

  for (const [name, behaviour] of Object.entries({
    'on a GET stream without a session': { revision: OLDER },
    'on a subscription that was refused at first': { revision: STATELESS, ttlMs: 0, failsAttempt: 1 },
  })) {
    it(`is announced ${name}`, async (t) => {
      const { server, finds } = await growingServer(t, { ...behaviour, announces: true });
      await until('the stream', () => server.stream !== undefined);
      server.grow();
      await until('the new tool', () => finds('later'));
    });
  }

  for (const revision of [OLDER, STATELESS]) {
    it(`is found although it came while the stream of notices was down [${revision}]`, async (t) => {
      const behaviour = { revision, announces: true, hasSession: revision === OLDER, failsAttempt: 2 };
      const { server, finds } = await growingServer(t, behaviour);
      await until('the stream', () => server.stream !== undefined);
      server.stream?.end();
      server.grow();
      await until('the new tool', () => finds('later'));
    });
  }
});

it("a tool that is only for an app's interface is kept from the model, but not from programs", async (t) => {
  const marks = {
    plain: undefined,
    both: { ui: { visibility: ['model', 'app'] } },
    with_interface: { ui: { resourceUri: 'ui://cart' }, 'openai/visibility': 'public' },
    app_only: { ui: { visibility: ['app'] } },
    nobody: { ui: { visibility: [] } },
    odd: { ui: { visibility: 'app' } },
    widget_only: { 'openai/visibility': 'private' },
  };
  const tools = Object.entries(marks).map(([name, _meta]) => ({ name, inputSchema: { type: 'object' }, _meta }));
  // The mark holds even if only a second entry of that name has it.
  tools.push({ ...tools[0], name: 'twice' }, { ...tools[3], name: 'twice' });
  const called: unknown[] = [];
  const url = await serveMcp(t, {
    'tools/list': () => ({ tools }),
    'tools/call': ({ name }) => ({ content: [{ type: 'text', text: `call ${called.push(name)}` }] }),
  });
  const source = ['--name', 'm', '--url', url];
  const shown = ['m.both', 'm.plain', 'm.withInterface'];
  const namesIn = (reply: string) => reply.match(/\bm\.\w+/g)?.sort();

  const host = await connectHost(t, source);
  assert.deepEqual(namesIn(await host.search({ server: 'm', detail: 'names' })), shown);
  assert.deepEqual(namesIn(await succeed(toolbind(['search', '--detail', 'names', ...source]))), shown);
  const script = `
    for (const name of ['app_only', 'appOnly', 'nobody', 'odd', 'widget_only', 'twice', 'both']) {
      await callMcpTool('m', name).catch(() => {});
    }
    return Object.keys(m).map((name) => 'm.' + name).join()`;
  assert.deepEqual(namesIn((await host.execute(script)).text), shown);
  assert.deepEqual(namesIn(await succeed(toolbind(['run', '-', ...source], { input: script }))), shown);
  assert.deepEqual(called, ['both', 'both']);

  const { servers } = JSON.parse(await succeed(toolbind(['status', '--json', ...source])));
  assert.deepEqual(servers[0].rules, { allowed: 3, asked: 0, denied: 5 });
  assert.match(await succeed(toolbind(['call', 'app_only', ...source])), /call 3/);
  const sdk = readTree(await generateSdk(['--lang', 'ts', ...source]));
  assert.match(sdk['typescript/servers/m/index.ts'], /appOnly/);
});
