/** `--yield-after` and `wait`: a run that outlives the request that started it. */
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { connectHost, type NextStep, nextStep, startLedger, startServe, until } from '../support/index.js';

/** How many milliseconds stand for a second. With `REAL_TIME=1`, the job takes its three minutes. */
const SECOND = process.env.REAL_TIME ? 1000 : 25;

const runOf = ({ text }: { text: string }) => nextStep(text) as NextStep;

test('a job of three minutes finishes for a client that cuts each request off at 60 seconds', async (t) => {
  const ledger = await startLedger(t);
  // Scaled down, the usual 45 seconds would leave a busy machine too little room.
  const flags = [...ledger.flags, '--yield-after', process.env.REAL_TIME ? '45' : '0.4'];
  const { url } = await startServe(t, flags);
  const hosts = await Promise.all([connectHost(t, flags), connectHost(t, url), connectHost(t, url, { modern: true })]);
  const patience = { timeout: 60 * SECOND };
  const steps = Array.from({ length: 18 }, (_, step) => `step ${step}`);
  await Promise.all(
    hosts.map(async (host, n) => {
      const code = `for (const step of ${JSON.stringify(steps)}) {
        await m.write({ id: '${n} ' + step, ms: ${10 * SECOND} }); console.log(step) }
        return 'finished'`;
      const results = [await host.execute(code, patience)];
      for (let next = runOf(results[0]); next; next = runOf(results[results.length - 1])) {
        results.push(await host.call('wait', next, patience));
      }
      assert.ok(results.length >= 4 && results.every(({ isError }) => !isError));
      const lines = results.flatMap(({ text }) => text.split('\n'));
      assert.deepEqual(
        lines.filter((line) => /^(step|finished)/.test(line)),
        [...steps, 'finished'],
      );
    }),
  );
  assert.equal(new Set(ledger.writes).size, 3 * steps.length);
  assert.equal(ledger.writes.length, 3 * steps.length);
});

test('a run that has yielded', async (t) => {
  const ledger = await startLedger(t);
  const host = await connectHost(t, [...ledger.flags, '--yield-after', '0.2', '--max-scripts', '1']);
  /** Calls `wait` with the same token until the result matches. */
  async function waitFor(next: NextStep, wanted: RegExp) {
    let result = { text: '', isError: false };
    await until(`${wanted}`, async () => {
      result = await host.call('wait', next);
      return wanted.test(result.text);
    });
    return result;
  }
  const script = "await m.write({ id: 1 }); await m.read({ ms: 300 }); console.log('one'); await m.read({ ms: 60000 })";
  const first = runOf(await host.execute(script));

  await t.test('gives the same output for the same token, and none of it for the next', async () => {
    await waitFor(first, /^one\n/);
    const again = await host.call('wait', first);
    assert.match(again.text, /^one\nThe run is still going \(2 calls so far\)/);
    assert.notEqual(runOf(again).run, first.run);
    assert.match((await host.call('wait', runOf(again))).text, /^The run is still going/);
  });

  await t.test('is not stopped by a cancelled wait, or by a token that is not its own', async () => {
    await assert.rejects(host.call('wait', first, { timeout: 20 }));
    for (const run of ['', 'junk', first.run.slice(0, -1), first.run.replace(/\w+$/, 'a')]) {
      assert.match((await host.call('wait', { run, stop: true })).text, /^There is no such run/);
    }
    assert.match((await host.call('wait', first)).text, /still going/);
  });

  await t.test('keeps its slot until it is stopped, and then lists its writes', async () => {
    const [second, third] = [await host.execute('m.write({ id: 2 })'), await host.execute('m.write({ id: 3 })')];
    assert.match(second.text, /^The run waits for its turn/);
    assert.match((await host.call('wait', { ...runOf(third), stop: true })).text, /stopped before it ran/);
    const { text, isError } = await host.call('wait', { ...first, stop: true });
    assert.match(text, /^one\nerror: .*the script was stopped\n.*calls ran.*\n {2}m\.write\(\{"id":1\}\): ok$/);
    assert.ok(isError);
    await waitFor(runOf(second), /^did 2$/);
    assert.deepEqual(ledger.writes, [1, 2]);
  });
});

test('a run that nobody waits for still ends at its time limit', async (t) => {
  const { flags } = await startLedger(t);
  const host = await connectHost(t, [...flags, '--yield-after', '0.1', '--timeout', '0.6']);
  const next = runOf(await host.execute('for (;;);'));
  await until('the end', async () => /time limit of 600ms/.test((await host.call('wait', next)).text));
});
