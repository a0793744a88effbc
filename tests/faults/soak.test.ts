/** Mixed calls, 32 at a time, while the server is killed at random. `tests/soak` runs it at full length. */

import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { isRunning, until } from '../support/process.js';
import { seeded } from '../support/random.js';
import { HTTP_OLDER, HTTP_STATELESS, STDIO_OLDER, STDIO_STATELESS, TOOLS } from './case.js';
import { startDriver } from './driver.js';
import { DRIVERS } from './runtimes.js';
import { createStage } from './stage.js';

const CALLS = process.env.FULL_SOAK ? 10_000 : 1000;
const AT_ONCE = 32;
const FEWEST_KILLS = CALLS / 100;
/** Over the last 70% of the calls, so at full length a leak of 600 bytes a call shows. */
const MOST_GROWTH = 4_000_000;

async function soak(t, commandLine, { transport, revision }) {
  const stage = await createStage(transport, { revision, restarts: true });
  const driver = startDriver(commandLine);
  t.after(() => Promise.all([driver.end('SIGKILL'), stage.stop?.()]));
  const send = (request) => driver.send({ client: 'soak', ...request }).reply;
  const manifest = { format: 1, name: 'faulty', endpoint: stage.endpoint, protocolVersion: revision, tools: TOOLS };
  await stage.up?.();
  await send({ op: 'open', manifest, sdkDir: stage.dir });

  const [mix, gaps] = [seeded(20_261), seeded(7)];
  const killed = new Set();
  const writes = new Map();
  let [started, untilKill, warmMemory] = [0, 50, 0];
  let firstWrite: number | undefined;

  function countDownToKill() {
    if (--untilKill > 0) return;
    untilKill = 35 + gaps(50);
    const { pid } = stage.ledger.entries('start').at(-1);
    if (!killed.has(pid)) process.kill(pid, 'SIGKILL');
    killed.add(pid);
  }

  async function call(number) {
    const kind = mix(10);
    const isWrite = kind > 0 && kind < 5;
    if (isWrite) firstWrite ??= number;
    // A fast server may be idle at every random kill, so one write is sure to be under way when it dies.
    const input = { number, prefix: `${number}-`, killsServer: number === firstWrite };
    const reply = await send(
      kind === 0 ? { op: 'items', tool: 'list', input } : { op: 'call', tool: kind < 5 ? 'write' : 'read', input },
    );
    if (isWrite) writes.set(number, reply.error?.kind ?? 'ok');
    if (isWrite && reply.error) return assert.equal(reply.error.kind, 'outcome_unknown', reply.error.message);
    assert.equal(reply.error, undefined);
    assert.deepEqual(reply.value, kind === 0 ? Array.from({ length: 23 }, (_, index) => input.prefix + index) : input);
    countDownToKill();
  }

  const lane = async () => {
    while (started < CALLS) {
      if (++started === CALLS * 0.3) send({ op: 'memory' }).then(({ value }) => (warmMemory = value));
      const number = started;
      // On a busy machine, kills would outrun the spares, and the server would stay down for longer than a call tries.
      await stage.nextIsLoaded?.();
      await call(number);
    }
  };
  await Promise.all(Array.from({ length: AT_ONCE }, lane));
  const growth = (await send({ op: 'memory' })).value - warmMemory;

  const ran = stage.ledger.entries('ran').flatMap(({ tool, input }) => (tool === 'write' ? [input.number] : []));
  const distinct = new Set(ran);
  const unknown = [...writes.values()].filter((outcome) => outcome !== 'ok').length;
  t.diagnostic(`${killed.size} kills, ${writes.size} writes, ${unknown} of unknown outcome, ${growth} bytes of growth`);
  assert.equal(distinct.size, ran.length, 'a write ran twice');
  for (const [number, outcome] of writes)
    assert.ok(outcome !== 'ok' || distinct.has(number), `write ${number} is lost`);
  assert.ok(killed.size >= FEWEST_KILLS);
  assert.equal(writes.get(firstWrite), 'outcome_unknown');
  assert.ok(warmMemory > 0 && growth < MOST_GROWTH);

  assert.equal(await driver.end('eof'), 0);
  await stage.stop?.();
  for (const { pid } of stage.ledger.entries('start'))
    await until(`${pid} to end`, async () => !(await isRunning(pid)));
}

describe('soak', { concurrency: 2 }, () => {
  const runs = [
    ['rust', STDIO_OLDER],
    ['node', STDIO_STATELESS],
    ['rust', HTTP_STATELESS],
    ['node', HTTP_OLDER],
    ['sandbox', STDIO_STATELESS],
  ] as const;
  for (const [runtime, setting] of runs) {
    it(`${runtime} [${setting.transport} ${setting.revision}]`, { timeout: 900_000 }, (t) =>
      soak(t, DRIVERS[runtime], setting),
    );
  }
});
