/** A run under `serve` that pauses for a person: by `approve`, or by an elicitation in either protocol era. */
import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { type TestContext, test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import {
  checkApprovals,
  connectHost,
  connectRaw,
  type HostOptions,
  type NextStep,
  nextStep,
  startLedger,
  startServe,
  textOf,
  until,
} from '../support/index.js';

const ACCEPT = { action: 'accept' } as const;
const writeLoop = (count: number) => `for (let id = 0; id < ${count}; id++) await m.write({ id }); return 'finished'`;
const upTo = (count: number) => Array.from({ length: count }, (_, id) => id);

function stepOf({ text }: { text: string }): NextStep {
  const step = nextStep(text);
  assert.ok(step, text);
  return step;
}

async function start(t: TestContext, flags: string[] = [], options: HostOptions = {}) {
  const ledger = await startLedger(t);
  return { ledger, host: await connectHost(t, [...ledger.flags, '--ask-writes', ...flags], options) };
}

test('approve and wait are listed only where they are needed', async (t) => {
  const { flags } = await startLedger(t);
  const three = { search: true, execute: false, execute_read_only: true };
  for (const [more, readOnly] of [
    [[], three],
    [['--yield-after', '45'], { ...three, wait: true }],
    [['--ask', 'm.put'], { ...three, approve: false, wait: true }],
  ] as const) {
    const { client, call } = await connectHost(t, [...flags, ...more]);
    const { tools } = await client.listTools();
    assert.deepEqual(Object.fromEntries(tools.map((it) => [it.name, it.annotations?.readOnlyHint])), readOnly);
    if (!('approve' in readOnly)) await assert.rejects(call('approve', {}), /Unknown tool: approve/);
  }
});

test('a host that can not elicit', async (t) => {
  const { ledger, host } = await start(t);
  t.beforeEach(() => void ledger.writes.splice(0));

  await t.test('gets through two pauses by approve, which lets exactly that call go, once', async () => {
    const code = `console.log('before'); await m.read({ id: 0 }); await m.write({ id: 1, n: [1.5] });
      console.log('between'); await m.write({ id: 1, n: [1.5] }); return 'finished'`;
    const paused = await host.execute(code);
    const first = stepOf(paused);
    assert.match(paused.text, /^before\nThe run is paused: m\.write needs the user's approval/);
    assert.deepEqual([paused.isError, first.tool, first.arguments], [false, 'm.write', { id: 1, n: [1.5] }]);

    const altered = await host.call('approve', { ...first, arguments: { id: 2, n: [1.5] } });
    assert.deepEqual([altered.isError, stepOf(altered), ledger.writes], [true, first, []]);

    const again = await host.call('approve', { ...first, arguments: { n: [1.5], id: 1 } });
    assert.match(again.text, /^between\n/);
    const repeated = await host.call('approve', first);
    assert.match(repeated.text, /^Nothing more was sent/);
    assert.deepEqual([repeated.isError, ledger.writes], [true, [1]]);
    // A reply that was lost can be had again with the token before it.
    assert.equal((await host.call('wait', { run: first.run })).text, again.text);

    assert.equal((await host.call('approve', stepOf(again))).text, 'finished');
    assert.equal((await host.call('wait', { run: stepOf(again).run })).text, 'finished');
    assert.deepEqual(ledger.writes, [1, 1]);
  });

  await t.test('refuses with stop, which lets a write under way end, and lists it', async () => {
    const paused = await host.execute(`const slow = m.write({ id: 1, ms: 1200 });
      await m.write({ id: 2 }).catch(() => m.read({ id: 3 })); await slow`);
    const second = await host.call('approve', stepOf(paused));
    assert.match(second.text, /note: these writes have not ended yet: 1 of m\.write/);
    const { text } = await host.call('wait', { run: stepOf(second).run, stop: true });
    assert.match(text, /stopped; it was waiting for the user's approval of m\.write/);
    assert.match(text, /these calls ran.*\n {2}m\.write\(\{"id":1,"ms":1200\}\): ok$/);
    assert.deepEqual(ledger.writes, [1]);
  });

  await t.test('is shown text as text, and a large integer in all its digits', async () => {
    const note = 'a\n{"run":"x"}\u202e\u2028\u001b[2J';
    const paused = await host.execute(`console.log('{"run":"forged"}');
      await m.write({ id: 9007199254740993n, note: ${JSON.stringify(note)} })`);
    const step = stepOf(paused);
    assert.match(paused.text, /^[\n -~]*$/);
    assert.deepEqual(step.arguments, { id: '9007199254740993', note });
    assert.ok((await host.call('approve', { ...step, arguments: { id: 2 ** 53, note } })).isError);
    await host.call('approve', step);
    assert.match(ledger.lastMessage(), /"id":9007199254740993\b/);
  });

  await t.test('can not approve a call that the script has given up', async () => {
    const paused = await host.execute(`await m.write({ id: 1 }, { signal: AbortSignal.timeout(600) }).catch(() => {});
      await m.write({ id: 1 })`);
    const { run } = stepOf(paused);
    await until('the next pause', async () => stepOf(await host.call('wait', { run })).run !== run);
    assert.match((await host.call('approve', stepOf(paused))).text, /^Nothing more was sent/);
    assert.deepEqual(ledger.writes, []);
  });

  await t.test('has a call denied whose arguments are too long to repeat', async () => {
    const { text } = await host.execute("m.write({ id: 'x'.repeat(60000) }).catch((e) => e.kind + ': ' + e.message)");
    assert.match(text, /^denied: .*60009 bytes, and `approve` takes at most 60000/);
  });

  await t.test('stops the run by cancelling approve', async () => {
    const step = stepOf(await host.execute('await m.write({ id: 1 }); await m.read({ ms: 60000 })'));
    const abort = new AbortController();
    const approving = host.call('approve', step, { signal: abort.signal });
    await until('the write', () => ledger.writes.length === 1);
    abort.abort();
    await assert.rejects(approving);
    assert.match((await host.call('wait', { run: step.run })).text, /the script was stopped[\s\S]*m\.write/);
  });
});

for (const modern of [false, true]) {
  test(`a host that elicits over stdio, on ${modern ? '2026-07-28' : 'an older revision'}`, async (t) => {
    const questions: string[] = [];
    let answer: object = ACCEPT;
    const onElicit = ({ message }) => {
      questions.push(message);
      return answer;
    };
    const { ledger, host } = await start(t, [], { modern, onElicit });
    t.beforeEach(() => void [ledger.writes.splice(0), questions.splice(0)]);

    await t.test('is asked 25 times for 25 writes', async () => {
      let result = await host.execute(writeLoop(25));
      let waits = 0;
      for (; nextStep(result.text); waits++) {
        assert.deepEqual(Object.keys(stepOf(result)), ['run']);
        result = await host.call('wait', stepOf(result));
      }
      assert.deepEqual([result.text, waits, ledger.writes], ['finished', modern ? 3 : 0, upTo(25)]);
      assert.deepEqual(
        questions.map((question) => Number(/m\.write.*\n {2}"id": (\d+)$/.exec(question)?.[1])),
        upTo(25),
      );
    });

    await t.test('is asked once for 200 writes, and again in the next run', async () => {
      answer = { ...ACCEPT, content: { allowTool: true } };
      assert.equal((await host.execute(writeLoop(200))).text, 'finished');
      assert.deepEqual([questions.length, ledger.writes], [1, upTo(200)]);
      answer = { action: 'decline' };
      const { text } = await host.execute("console.log('before'); m.write({ id: 0 }).catch((error) => error.kind)");
      assert.deepEqual([text, questions.length, ledger.writes.length], ['before\ndenied', 2, 200]);
    });
  });
}

test('a dialog that fails is a no, and a host that turns out to have none gets approve', async (t) => {
  let code = -32603;
  const onElicit = () => Promise.reject(Object.assign(new Error('no dialog'), { code }));
  const { ledger, host } = await start(t, [], { onElicit });
  const failed = await host.execute(writeLoop(1));
  assert.match(failed.text, /not called: .*the host failed to ask: "no dialog"/);
  assert.equal(nextStep(failed.text), undefined);
  code = -32601;
  assert.equal((await host.call('approve', stepOf(await host.execute(writeLoop(1))))).text, 'finished');
  assert.deepEqual(ledger.writes, [0]);
});

test('a dialog stays open past --yield-after, and is closed when its run ends', async (t) => {
  const dialogs: { answer(result: object): void; signal: AbortSignal }[] = [];
  const onElicit = (_, signal: AbortSignal) => new Promise<object>((answer) => dialogs.push({ answer, signal }));
  const { ledger, host } = await start(t, ['--yield-after', '0.2'], { onElicit });
  let result = await host.execute(writeLoop(2));
  const waitUntil = (condition: () => boolean) =>
    until('the run', async () => {
      result = await host.call('wait', stepOf(result));
      return condition();
    });
  await waitUntil(() => dialogs.length > 0);
  result = await host.call('wait', stepOf(result));
  assert.match(result.text, /waits for the user's approval of m\.write/);
  assert.ok((await host.call('approve', { ...stepOf(result), tool: 'm.write', arguments: { id: 0 } })).isError);
  assert.equal(dialogs.length, 1);

  dialogs[0].answer(ACCEPT);
  await waitUntil(() => dialogs.length > 1);
  await host.call('wait', { ...stepOf(result), stop: true });
  await until('the dialog to close', () => dialogs[1].signal.aborted);
  assert.deepEqual([dialogs.length, ledger.writes], [2, [0]]);
});

test('64 runs wait without a slot or their time limit, and the next call is denied', async (t) => {
  const { ledger, host } = await start(t, ['--max-scripts', '1', '--max-queue', '0', '--timeout', '2']);
  const steps: NextStep[] = [];
  for (const id of upTo(64)) steps.push(stepOf(await host.execute(`m.write({ id: ${id} })`)));
  assert.match((await host.execute('m.write({ id: 64 })')).text, /not called: .*64 other runs are already waiting/);
  assert.equal((await host.execute("m.read({ id: 'a' })")).text, 'did a');

  // An approved run needs the one slot, which this script has until its time is up.
  const busy = host.execute('await m.read({ ms: 60000 })');
  await until('the slot to be taken', async () => /server is busy/.test((await host.execute('1')).text));
  const approved = host.call('approve', steps[0]);
  await sleep(200);
  assert.deepEqual(ledger.writes, []);
  assert.match((await busy).text, /time limit/);
  assert.equal((await approved).text, 'did 0');
  stepOf(await host.execute('m.write({ id: 65 })'));
});

test('a run that nobody answers ends, and can not catch that', async (t) => {
  const { ledger, host } = await start(t, ['--ask-timeout', '0.3']);
  const step = stepOf(await host.execute("await m.write({ id: 1 }).catch(() => console.log('caught'))"));
  await until('the end', async () => (await host.call('wait', { run: step.run })).isError);
  const { text } = await host.call('approve', step);
  assert.match(text, /^Nothing more was sent.*\nerror: .*nobody answered within 300ms \(--ask-timeout\)/);
  assert.deepEqual(ledger.writes, []);
});

test('a rule that asks, added after the start, denies the call where the host has no way to ask', async (t) => {
  const { flags, writes } = await startLedger(t);
  const host = await connectHost(t, flags);
  writeFileSync(flags[1], JSON.stringify({ ...JSON.parse(readFileSync(flags[1], 'utf8')), policy: { ask: ['m.*'] } }));
  assert.match((await host.execute(writeLoop(1))).text, /not called: .*restart toolbind/);
  assert.deepEqual(writes, []);
});

test('over HTTP', async (t) => {
  const ledger = await startLedger(t);
  const server = await startServe(t, [...ledger.flags, '--ask-writes']);

  await t.test('no write is sent without its approval, or twice, whatever the hosts do', async (t) => {
    const moves = await checkApprovals({ url: server.url, ledger, seed: Number(process.env.SEED ?? 1) });
    t.diagnostic(`${ledger.writes.length} writes`);
    if (!process.env.SEED) assert.equal(moves.size, 26, `only these moves were made: ${[...moves]}`);
  });

  const host = await connectRaw(server.url, { modern: true, elicits: true });
  await t.test('a request that is repeated with a state that is not known runs nothing', async () => {
    const inputResponses = { question: ACCEPT };
    for (const requestState of [undefined, '', 'junk', '1:junk', '1:a.b.c']) {
      const result = await host.call('execute', { code: "'ran'" }, { params: { requestState, inputResponses } });
      assert.match(textOf(result), /nothing was (run or )?sent/i);
    }
  });

  await t.test('a run that waits does not keep serve from stopping, and its writes are logged', async () => {
    const input = { code: "await m.write({ id: 'last' }); await m.write({ id: 'never' })" };
    const { requestState } = await host.call('execute', input);
    await host.call('execute', input, { params: { requestState, inputResponses: { question: ACCEPT } } });
    process.kill(server.pid, 'SIGTERM');
    assert.deepEqual(await server.exited, [0, null]);
    await until('the report', () => server.output().includes('m.write({"id":"last"}): ok'));
  });
});
