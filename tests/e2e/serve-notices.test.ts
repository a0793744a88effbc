/** What the script or search gets that comes right after a server has said that its tools have changed. */
import assert from 'node:assert/strict';
import { describe, it, type TestContext } from 'node:test';
import { configFlags, connectHost } from '../support/index.js';

/**
 * `enable` adds a tool, `listings` counts the listings, and after `hang` no listing is answered. All three send a notice
 * before their reply. Listings take a while, so a script that does not wait gets the old tools.
 */
const PROGRAM = `
  const isModern = process.argv[1] === 'true';
  const capabilities = { tools: { listChanged: true } };
  const names = ['enable', 'listings', 'hang'];
  let [listings, hangs, _meta] = [0, false, undefined];
  const send = (message) => console.log(JSON.stringify({ jsonrpc: '2.0', ...message }));
  require('readline').createInterface(process.stdin).on('line', (line) => {
    const { id, method, params } = JSON.parse(line);
    const reply = (result) => send({ id, result: { resultType: 'complete', cacheScope: 'private', ttlMs: 0, ...result } });
    if (method === 'server/discover' && isModern) reply({ supportedVersions: ['2026-07-28'], capabilities });
    else if (method === 'initialize') reply({ protocolVersion: '2025-11-25', capabilities, serverInfo: { name: 'm', version: '1' } });
    else if (method === 'subscriptions/listen') {
      _meta = { 'io.modelcontextprotocol/subscriptionId': id };
      send({ method: 'notifications/subscriptions/acknowledged', params: { notifications: params.notifications, _meta } });
    } else if (method === 'tools/list') {
      listings++;
      if (!hangs) setTimeout(reply, 30, { tools: names.map((name) => ({ name, inputSchema: { type: 'object' } })) });
    } else if (method === 'tools/call') {
      if (params.name === 'enable') names.push('tool' + (names.length - 2));
      hangs ||= params.name === 'hang';
      if (!params.name.startsWith('tool')) send({ method: 'notifications/tools/list_changed', params: { _meta } });
      reply({ content: [{ type: 'text', text: params.name === 'listings' ? String(listings) : params.name }] });
    } else if (id !== undefined) send({ id, error: { code: -32601, message: 'Method not found' } });
  });`;

async function stage(t: TestContext, modern = false) {
  const host = await connectHost(
    t,
    configFlags({ m: { command: process.execPath, args: ['-e', PROGRAM, String(modern)] } }),
  );
  assert.match(await host.search({ server: 'm' }), /enable/);
  return host;
}

describe('after a notice', { concurrency: 2 }, () => {
  for (const modern of [false, true]) {
    it(`the next script and the next search have the new tool [${modern ? 2026 : 2025}]`, async (t) => {
      const { execute, search } = await stage(t, modern);
      for (const tool of ['tool1', 'tool2', 'tool3', 'tool4', 'tool5']) {
        await execute('m.enable()');
        if (tool === 'tool3') assert.match(await search({ query: tool }), /function tool3/);
        assert.equal((await execute(`m.${tool}()`)).text, tool);
      }
    });
  }

  it('a server that sends one with every reply is not listed for every script', async (t) => {
    const { execute } = await stage(t);
    for (let count = 0; count < 40; count++) await execute('m.listings()');
    const listings = Number((await execute('m.listings()')).text);
    assert.ok(listings < 30, `${listings} listings`);
  });

  it('scripts go on with the old tools if the listing hangs', async (t) => {
    const { execute } = await stage(t);
    await execute('m.hang()');
    for (let count = 0; count < 3; count++)
      assert.equal((await execute('m.enable()', { timeout: 30_000 })).text, 'enable');
  });
});
