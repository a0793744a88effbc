/** `toolbind serve` under many clients, and behind a load balancer. */
import assert from 'node:assert/strict';
import http from 'node:http';
import { test } from 'node:test';
import { configFlags, connectHost, DEMOS, run, serveHttp, startServe, succeed } from '../support/index.js';

const CLIENTS = 32;
const SCRIPTS = 2000;
/** Over the last 1,500 scripts, so a leak of 4 kB a script shows. */
const MOST_GROWTH_KB = 6000;

const RUNAWAYS = [
  ['const kept = []; for (;;) kept.push(new ArrayBuffer(1e6))', /memory limit/],
  ["for (;;) console.log('x'.repeat(999))", /output limit/],
  ['await new Promise(() => {})', /never settles/],
  ['const again = () => again(); again()', /call stack/],
  ["for (;;) docs.searchDocs({ query: 'unit' })", /limit of 20 calls/],
];

function script(number) {
  if (number % 500 === 1) return ['for (;;);', /time limit/];
  if (number % 40 === 0) return RUNAWAYS[(number / 40) % RUNAWAYS.length];
  const room = `room-${String((number % 12) + 1).padStart(2, '0')}`;
  const code = `const { level } = await rooms.setVolume({ roomId: '${room}', level: ${number % 100}, duringCall: true });
    return [globalThis.seen, (globalThis.seen = ${number}), level]`;
  return [code, new RegExp(`^\\[null,${number},${number % 100}\\]$`)];
}

test('32 clients run 2,000 scripts, with runaways among them', { timeout: 600_000 }, async (t) => {
  const limits = ['--timeout', '8', '--max-memory', '32MB', '--max-calls', '20'];
  const server = await startServe(t, [...configFlags(DEMOS), ...limits]);
  const memoryKb = async () => Number(await succeed(run('ps', ['-o', 'rss=', '-p', String(server.pid)])));
  let [started, warm] = [0, 0];
  async function client(_, index) {
    const host = await connectHost(t, server.url, { modern: index % 2 === 0 });
    while (started < SCRIPTS) {
      const number = ++started;
      const [code, expected] = script(number);
      assert.match((await host.execute(code)).text, expected);
      if (number === SCRIPTS / 4) warm = await memoryKb();
    }
  }
  await Promise.all(Array.from({ length: CLIENTS }, client));
  const growth = (await memoryKb()) - warm;
  t.diagnostic(`${warm} kB when warm, then ${growth} kB more`);
  assert.ok(warm > 0 && growth < MOST_GROWTH_KB);
});

for (const modern of [false, true]) {
  test(`two replicas take one client's requests in turn [${modern ? '2026-07-28' : '2025-11-25'}]`, async (t) => {
    const flags = configFlags(DEMOS);
    const replicas = [await startServe(t, flags), await startServe(t, flags)];
    let requests = 0;
    const url = await serveHttp(t, (request, response) => {
      const { method, headers } = request;
      const forward = (answer) => answer.pipe(response.writeHead(answer.statusCode, answer.headers));
      request.pipe(http.request(replicas[requests++ % 2].url, { method, headers }, forward));
    });
    const host = await connectHost(t, url, { modern });
    for (let round = 0; round < 4; round++) {
      assert.equal((await host.execute(`(await rooms.listRooms()).roomIds[${round}]`)).text, `room-0${round + 1}`);
    }
    for (const _ of replicas) assert.match(await host.search({ query: 'volume' }), /function setVolume/);
  });
}
