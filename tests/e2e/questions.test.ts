/** A server's own questions reach the user whose call caused them, and nobody else. */
import assert from 'node:assert/strict';
import { describe, it, type TestContext } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { EVERY, HTTP_OLDER, STDIO, STDIO_OLDER, STDIO_STATELESS } from '../faults/case.js';
import { createStage } from '../faults/stage.js';
import { binary, connectHost, runInSandbox, startServe, toolbind, until } from '../support/index.js';
import type { HostOptions } from '../support/serve.js';
import { openTerminal } from '../support/terminal.js';

const LINK = `https://accounts.example/connect?state=${'x'.repeat(1500)}`;
const LINK_QUESTION = { mode: 'url', elicitationId: '1', message: 'Connect your account', url: LINK };
const TEAL = { action: 'accept', content: { colour: 'teal' } };
const ASKS_AFTER_TWO_CALLS = "{ after: { event: 'received', count: 2 } }";

/** The faulty server, with the flags that name it `paint`. */
async function startPaint(t: TestContext, { transport, revision }, script = {}) {
  const stage = await createStage(transport, { revision, listsQuestions: true, ...script });
  t.after(() => stage.stop?.());
  await stage.up?.();
  const { url, command, args } = stage.endpoint;
  const endpoint: string[] = url ? ['--url', url] : ['--', command, ...args];
  const count = (event: string): number => stage.ledger.entries(event).length;
  const awaitCalls = (calls: number) => until(`${calls} calls`, () => count('received') >= calls);
  return { ledger: stage.ledger, count, awaitCalls, endpoint, source: ['--name', 'paint', ...endpoint] };
}

/** A host at a URL, or one that starts `serve` with these flags. Without `elicitation`, it can't ask its user. */
async function connect(
  t: TestContext,
  where: string | string[],
  elicitation?: HostOptions['elicitation'],
  answer = async () => TEAL,
) {
  const asked = [];
  function onElicit(params) {
    asked.push(params);
    return params.mode === 'url' ? { action: 'accept' } : answer();
  }
  const host = await connectHost(t, where, elicitation && { elicitation, onElicit });
  const execute = async (code: string) => (await host.execute(code)).text;
  return { asked, execute, search: (query: string) => host.search({ query }) };
}

const label = ({ transport, revision }) => `[${transport} ${revision}]`;

describe('questions', { concurrency: 4 }, () => {
  for (const setting of EVERY) {
    it(`a form and a link reach the host, while the script's and the call's time stand still ${label(setting)}`, async (t) => {
      const paint = await startPaint(t, setting);
      // Longer than the script's limit, and than ten of the call's timeouts.
      const slowly = () => sleep(6500, TEAL);
      const host = await connect(t, ['--timeout', '6', ...paint.source], { form: {}, url: {} }, slowly);
      assert.equal(await host.execute('return await paint.offeredForms()'), '{"kinds":["form","url"]}');
      const answered = await host.execute('return await paint.ask({}, { timeoutMs: 600 })');
      assert.equal(answered, '{"action":"accept","colour":"teal"}');
      const visited = await host.execute(`return await paint.ask(${JSON.stringify({ question: LINK_QUESTION })})`);
      assert.equal(visited, '{"action":"accept"}');
      assert.match(host.asked[0].message, /^The server paint asks:.*Which colour\?/s);
      assert.equal(host.asked[1].url, LINK);
      assert.equal(paint.count('start'), 1);
    });
  }

  for (const setting of STDIO) {
    it(`without a terminal nothing is offered, and a question is cancelled with a note ${label(setting)}`, async (t) => {
      const { source } = await startPaint(t, setting);
      const input = JSON.stringify({ question: LINK_QUESTION });
      const ran = await runInSandbox(`return [await paint.offered(), await paint.ask(${input})]`, source);
      assert.deepEqual(JSON.parse(ran.stdout), [{ kinds: [] }, { action: 'cancel' }]);
      const called = await toolbind(['call', 'ask', input, ...source]);
      assert.deepEqual(JSON.parse(called.stdout), { action: 'cancel' });
      for (const { stderr } of [ran, called]) {
        assert.match(stderr, /^note: toolbind cancelled a question of paint, since nobody can be asked here/m);
        assert.ok(stderr.includes(LINK), stderr);
      }
      assert.deepEqual(JSON.parse((await toolbind(['call', 'offered', ...source])).stdout), { kinds: [] });
    });
  }

  it('`call` asks on a terminal', async (t) => {
    const paint = await startPaint(t, STDIO_OLDER);
    const user = openTerminal(t, [binary, 'call', 'ask', ...paint.source]);
    assert.match(await user.answer('[c]ancel: ', 'y'), /The server `paint` asks:.*Which colour\?/s);
    await user.answer('  > ', 'teal');
    await user.answer('[n]o: ', 'y');
    const { status, rest } = await user.end();
    assert.equal(status, 0);
    assert.match(rest, /"colour": "teal"/);
  });

  it('listing still offers forms, so that no tool is missing from an SDK', async (t) => {
    const { source } = await startPaint(t, STDIO_OLDER);
    assert.match((await toolbind(['search', 'offered forms', ...source])).stdout, /offeredForms/);
  });

  it('a link that the host cannot show, that is not awaited or whose error is caught is in a note', async (t) => {
    const needsLink = { do: 'error', code: -32042, message: 'More', data: { elicitations: [LINK_QUESTION] } };
    const paint = await startPaint(t, STDIO_OLDER, { calls: [needsLink] });
    const host = await connect(t, paint.source, {});
    const caught = await host.execute("return await paint.write().catch(() => 'failed')");
    assert.equal(caught, `failed\nnote: paint needs the user to open this link: ${LINK}`);
    const unshown = await host.execute(`return await paint.ask(${JSON.stringify({ question: LINK_QUESTION })})`);
    assert.match(unshown, /^{"action":"cancel"}\nnote: .*the host can't show a link/);
    const input = JSON.stringify({ question: LINK_QUESTION, awaitsAnswer: false });
    const unawaited = await host.execute(`return await paint.ask(${input})`);
    for (const text of [unshown, unawaited]) assert.ok(text.includes(LINK), text);
    assert.deepEqual(host.asked, []);
  });

  it('an unused older connection is opened again for the first client that can ask', async (t) => {
    const paint = await startPaint(t, STDIO_OLDER);
    const { url } = await startServe(t, paint.source);
    await until('the first start', () => paint.count('initialize') === 1);
    const host = await connect(t, url, {});
    assert.equal(await host.execute('return await paint.offered()'), '{"kinds":["form"]}');
    await until('the new tool', async () => !/error/.test(await host.execute('await paint.offeredForms()')));
    assert.equal(paint.count('start'), 2);
  });

  for (const [setting, kinds] of [
    [STDIO_OLDER, []],
    [STDIO_STATELESS, ['form']],
  ] as const) {
    it(`a connection that has carried a call is kept, and only a newer server is told with each call ${label(setting)}`, async (t) => {
      const paint = await startPaint(t, setting);
      const { url } = await startServe(t, paint.source);
      const [plain, able] = [await connect(t, url), await connect(t, url, {})];
      const offered = async (host) => JSON.parse(await host.execute('return await paint.offered()')).kinds;
      assert.deepEqual([await offered(plain), await offered(able), await offered(plain)], [[], kinds, []]);
      assert.equal(paint.count('start'), 1);
    });
  }

  /** Two clients of one `serve`. The second one's call lasts until the server has had an answer. */
  async function twoClients(t: TestContext, setting) {
    const paint = await startPaint(t, setting, { calls: [null, { do: 'wait', event: 'answered', count: 1 }] });
    const { url } = await startServe(t, paint.source);
    const [asker, bystander] = [await connect(t, url, {}), await connect(t, url, {})];
    await until('the offer of forms', async () => /offeredForms/.test(await asker.search('offered forms')));
    return { paint, asker, bystander };
  }

  for (const setting of [STDIO_OLDER, HTTP_OLDER, STDIO_STATELESS]) {
    it(`with two clients' calls under way, only the one that caused a question can get it ${label(setting)}`, async (t) => {
      const { paint, asker, bystander } = await twoClients(t, setting);
      const asking = asker.execute(`return await paint.ask(${ASKS_AFTER_TWO_CALLS})`);
      await paint.awaitCalls(1);
      assert.doesNotMatch(await bystander.execute('return await paint.write()'), /colour/);
      assert.deepEqual(bystander.asked, []);
      if (setting !== STDIO_OLDER) return assert.equal(await asking, '{"action":"accept","colour":"teal"}');
      assert.match(await asking, /^{"action":"cancel"}\nnote: .*may belong to another script's call/);
      assert.deepEqual(asker.asked, []);
    });
  }

  /** A script that gives up its call, which asks only after the next call has come. */
  const GIVES_UP = `return await paint.ask(${ASKS_AFTER_TWO_CALLS}, { timeoutMs: 500 }).catch((error) => error.kind)`;

  it('the late question of a call that was given up does not reach another client', async (t) => {
    const { paint, asker, bystander } = await twoClients(t, STDIO_OLDER);
    assert.match(await asker.execute(GIVES_UP), /^timeout/);
    assert.doesNotMatch(await bystander.execute('return await paint.write()'), /colour/);
    assert.deepEqual([asker.asked, bystander.asked], [[], []]);
    assert.equal(paint.ledger.entries('answered')[0].action, 'cancel');
    // The call has had its reply by now, so it is no longer in the way.
    assert.equal(await bystander.execute('return await paint.ask()'), '{"action":"accept","colour":"teal"}');
  });

  it("a call that was given up keeps no question from the same user's next script", async (t) => {
    const paint = await startPaint(t, STDIO_OLDER, { calls: [{ do: 'hang' }] });
    const host = await connect(t, paint.source, {});
    assert.match(await host.execute('await paint.write({}, { timeoutMs: 500 })'), /timeout/);
    assert.equal(await host.execute('return await paint.ask()'), '{"action":"accept","colour":"teal"}');
  });

  it("a call's time runs again after the answer", async (t) => {
    const paint = await startPaint(t, STDIO_OLDER, { calls: [{ do: 'hang' }] });
    const host = await connect(t, paint.source, {});
    const hanging = 'paint.write({}, { timeoutMs: 1000 }).catch((error) => error.kind)';
    const both = await host.execute(`return await Promise.all([${hanging}, paint.ask()])`);
    assert.match(both, /^\["timeout",{"action":"accept","colour":"teal"}\]/);
  });

  it('notes and rules know a server without a name by the name that it gives itself', async (t) => {
    const paint = await startPaint(t, STDIO_OLDER);
    const script = 'await faulty.ask(); await faulty.write()';
    const { stderr } = await runInSandbox(script, ['--deny', 'faulty.write', ...paint.endpoint]);
    assert.match(stderr, /a question of faulty/);
    assert.match(stderr, /denied by the rule `faulty.write`/);
    assert.equal(paint.count('ran'), 0);
  });
});
