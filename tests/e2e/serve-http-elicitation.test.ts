/** What goes over the wire when `toolbind serve --http` asks a client on a revision before 2026-07-28. */
import assert from 'node:assert/strict';
import readline from 'node:readline';
import { Readable } from 'node:stream';
import { type TestContext, test } from 'node:test';
import { type HttpServer, serveMcp, startServe, toolList, until } from '../support/index.js';

const TOKEN = 'open-sesame';
const ACCEPT = { result: { action: 'accept' } };
const WRITE = 'return await scripted.write()';

/** A gateway to a server whose tool `write` needs approval, and whose tool `hold` answers when the test lets it. */
async function start(t: TestContext, more: string[] = []) {
  const writes = [];
  let release: () => void;
  const released = new Promise<void>((resolve) => (release = resolve));
  const upstream = await serveMcp(t, {
    'tools/list': () => toolList('write', 'hold'),
    async 'tools/call'({ name, arguments: input }) {
      if (name === 'write') writes.push(input);
      else await released;
      return { content: [{ type: 'text', text: 'done' }] };
    },
  });
  const flags = ['--url', upstream, '--ask', 'scripted.write', ...more];
  const replica = () => startServe(t, flags, { TOOLBIND_TOKEN: TOKEN });
  return { gateway: await replica(), replica, writes, release };
}

async function connect(gateway: HttpServer, capabilities: object = { elicitation: {} }) {
  const headers = {
    'content-type': 'application/json',
    accept: 'application/json, text/event-stream',
    authorization: `Bearer ${TOKEN}`,
  };
  function post(message: object, { url = gateway.url, signal = null, ...more } = {}): Promise<Response> {
    const body = JSON.stringify({ jsonrpc: '2.0', ...message });
    return fetch(url, { method: 'POST', headers: { ...headers, ...more }, body, signal });
  }
  const params = { protocolVersion: '2025-11-25', capabilities, clientInfo: { name: 'raw', version: '1' } };
  const session = (await post({ id: 0, method: 'initialize', params })).headers.get('mcp-session-id');
  Object.assign(headers, { 'mcp-session-id': session, 'mcp-protocol-version': '2025-11-25' });
  const execute = (code: string, { _meta = {}, ...options } = {}) =>
    post({ id: 1, method: 'tools/call', params: { name: 'execute', arguments: { code }, _meta } }, options);
  return { session, post, execute };
}

/** Gives a function that reads the next message of an event stream, or `undefined` at its end. */
function messagesOf(response: Response) {
  assert.equal(response.headers.get('content-type'), 'text/event-stream');
  const input = Readable.fromWeb(response.body);
  const lines = readline
    .createInterface({ input })
    .on('error', () => {})
    [Symbol.asyncIterator]();
  return async function next() {
    const { value, done } = await lines.next();
    if (done) return undefined;
    if (value === '' || value.startsWith(':')) return next();
    assert.match(value, /^data: /);
    return JSON.parse(value.slice('data: '.length));
  };
}

test('only a client that can show a form gets a stream, and only when there is a question', async (t) => {
  const { gateway, writes } = await start(t);
  const plain = await connect(gateway, {});
  assert.match(plain.session, /^[0-9a-f-]{36}$/);
  assert.equal((await plain.post({ id: 'any', ...ACCEPT })).status, 400);

  const [forms, linksOnly] = [await connect(gateway), await connect(gateway, { elicitation: { url: {} } })];
  assert.equal((await (await forms.execute('return 1 + 1')).json()).result.content[0].text, '2');
  for (const response of [
    await plain.execute(WRITE),
    await linksOnly.execute(WRITE),
    await forms.execute(WRITE, { 'mcp-session-id': `${forms.session}.unknown` }),
  ]) {
    const { text } = (await response.json()).result.content[0];
    assert.equal(JSON.parse(text.split('\n').at(-1)).tool, 'scripted.write');
  }
  assert.deepEqual(writes, []);
});

test('an answer counts once, and only if it passes the guards and reaches the run', async (t) => {
  const { gateway, replica, writes } = await start(t);
  const client = await connect(gateway);
  const next = messagesOf(await client.execute('await scripted.write({ n: 1 }); await scripted.write({ n: 2 })'));
  const { id, method } = await next();
  assert.equal(method, 'elicitation/create');

  const decline = { id, result: { action: 'decline' } };
  assert.equal((await client.post(decline, { authorization: 'Bearer other' })).status, 401);
  assert.equal((await client.post(decline, { origin: 'https://other.example.com' })).status, 403);
  const astray = await client.post(decline, { url: (await replica()).url });
  assert.equal(astray.status, 503);
  assert.match(await astray.text(), /--store/);
  for (const unknown of [7, 'nonsense', `${id}0`]) {
    assert.equal((await client.post({ ...decline, id: unknown })).status, 202);
  }

  assert.equal((await client.post({ id, ...ACCEPT })).status, 202);
  const second = await next();
  assert.equal(second.method, 'elicitation/create');
  assert.equal((await client.post({ id, ...ACCEPT })).status, 202);
  await client.post({ ...decline, id: second.id });
  assert.equal((await next()).result.isError, true);
  assert.equal(await next(), undefined);
  assert.deepEqual(writes, [{ n: 1 }]);
});

test('a question joins a stream that began with progress, and progress goes on after it', async (t) => {
  const { gateway, release } = await start(t);
  const client = await connect(gateway);
  const next = messagesOf(await client.execute(`await scripted.hold(); ${WRITE}`, { _meta: { progressToken: 'p' } }));
  async function afterProgress() {
    const message = await next();
    return message.method === 'notifications/progress' ? afterProgress() : message;
  }
  assert.equal((await next()).method, 'notifications/progress');
  release();
  const { id } = await afterProgress();
  assert.equal((await next()).method, 'notifications/progress');
  await client.post({ id, ...ACCEPT });
  assert.equal((await afterProgress()).result.content[0].text, 'done');
});

test('an answer still counts after its stream has ended at --yield-after, and `wait` does not ask again', async (t) => {
  const { gateway, writes } = await start(t, ['--yield-after', '0.5']);
  const client = await connect(gateway);
  const isStream = (response: Response) => response.headers.get('content-type') === 'text/event-stream';
  function waitAfter({ result }) {
    const input = JSON.parse(result.content[0].text.split('\n').at(-1));
    return client.post({ id: 2, method: 'tools/call', params: { name: 'wait', arguments: input } });
  }
  // On a busy machine, the script may need several requests to get to its call, and again to end.
  let response = await client.execute(WRITE);
  while (!isStream(response)) response = await waitAfter(await response.json());
  const next = messagesOf(response);
  const { id } = await next();
  let reply = await (await waitAfter(await next())).json();
  assert.deepEqual(writes, []);

  assert.equal((await client.post({ id, ...ACCEPT })).status, 202);
  while (reply.result.content[0].text !== 'done') reply = await (await waitAfter(reply)).json();
  assert.deepEqual(writes, [{}]);
});

test('a client that cancels or hangs up ends its own run, and no other', async (t) => {
  const { gateway, writes, release } = await start(t);
  release();
  const leaving = new AbortController();
  async function ask(who: string, options = {}) {
    const client = await connect(gateway);
    const code = `await scripted.hold(); await scripted.write({ who: '${who}' })`;
    const next = messagesOf(await client.execute(code, options));
    return { ...client, next, id: (await next()).id };
  }
  const [cancels, leaves, stays] = [
    await ask('cancels'),
    await ask('leaves', { signal: leaving.signal }),
    await ask('stays'),
  ];

  await cancels.post({ method: 'notifications/cancelled', params: { requestId: 1 } });
  const withdrawal = await cancels.next();
  assert.deepEqual([withdrawal.method, withdrawal.params.requestId], ['notifications/cancelled', cancels.id]);
  leaving.abort();
  // For each run that is cut short, the gateway lists the calls that it made.
  await until('both runs to end', () => gateway.output().match(/scripted\.hold/g)?.length === 2);

  for (const { post, id } of [cancels, leaves, stays]) assert.equal((await post({ id, ...ACCEPT })).status, 202);
  assert.equal((await stays.next()).result.isError, false);
  assert.deepEqual(writes, [{ who: 'stays' }]);
});

test('on SIGTERM it withdraws an open question, answers the request, and exits', async (t) => {
  const { gateway, writes } = await start(t);
  const next = messagesOf(await (await connect(gateway)).execute(WRITE));
  const { id } = await next();
  process.kill(gateway.pid, 'SIGTERM');
  assert.equal((await next()).params.requestId, id);
  assert.equal((await next()).result.isError, true);
  assert.deepEqual(await gateway.exited, [0, null]);
  assert.deepEqual(writes, []);
});
