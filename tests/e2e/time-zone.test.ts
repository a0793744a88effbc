/** `--time-zone` and `serve.timeZone` set a script's local zone. */
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import {
  connectHost,
  DEMOS,
  editConfig,
  generateSdk,
  runInSandbox,
  succeed,
  tempDir,
  toolbind,
  writeFile,
} from '../support/index.js';
import { assertSameAsNode } from './sandbox-intl/compare.js';
import { atAnyTime, atClockChanges, CLOCK_CHANGES } from './sandbox-intl/local-time.js';

const WHERE = '[Intl.DateTimeFormat().resolvedOptions().timeZone, new Date(0).getHours()].join()';
const config = (keys: object) => [
  '--config',
  writeFile(tempDir(), 'mcp.json', JSON.stringify({ mcpServers: { docs: DEMOS.docs }, ...keys })),
];

for (const zone of Object.keys(CLOCK_CHANGES)) {
  test(`local time in ${zone} is as on Node`, async () => {
    await assertSameAsNode([...atClockChanges(zone), ...atAnyTime(zone)], { zone });
  });
}

test("the zone is UTC unless it is set, and `local` is the machine's", async () => {
  const under = (TZ: string, ...flags: string[]) => succeed(runInSandbox(WHERE, flags, { env: { TZ } }));
  assert.equal(await under('Asia/Tokyo'), 'UTC,0\n');
  assert.equal(await under('Asia/Tokyo', '--time-zone', 'europe/berlin'), 'Europe/Berlin,1\n');
  assert.equal(await under('Asia/Tokyo', '--time-zone', 'local'), 'Asia/Tokyo,9\n');
  assert.equal(await under(':/usr/share/zoneinfo/Asia/Dubai', '--time-zone', 'local'), 'Asia/Dubai,4\n');
  assert.equal(await under('Etc/UTC', '--time-zone', 'local'), 'UTC,0\n');
});

test("an SDK folder's setting holds, outlasts generation, and gives way to the flag", async () => {
  const sdk = await generateSdk(['--lang', 'typescript', ...config({})]);
  editConfig(sdk, { serve: { timeZone: 'Asia/Tokyo' } });
  await generateSdk(['--name', 'rooms', '--', DEMOS.rooms.command, ...DEMOS.rooms.args], sdk);
  assert.equal(await succeed(runInSandbox(WHERE, ['--sdk', sdk])), 'Asia/Tokyo,9\n');
  assert.equal(await succeed(runInSandbox(WHERE, ['--sdk', sdk, '--time-zone', 'UTC'])), 'UTC,0\n');

  // A key of the user's own may have this name, and a bad zone stops only the commands that use it.
  for (const serve of ['npm start', { timeZone: 'Mars/Olympus' }]) {
    editConfig(sdk, { serve });
    await succeed(toolbind(['generate', '--out', sdk]));
    assert.deepEqual(JSON.parse(fs.readFileSync(path.join(sdk, 'toolbind.json'), 'utf8')).serve, serve);
    assert.equal((await runInSandbox(WHERE, ['--sdk', sdk])).stdout, serve === 'npm start' ? 'UTC,0\n' : '');
  }
});

test('serve runs scripts in the zone, and tells the model', async (t) => {
  const host = await connectHost(t, config({ serve: { timeZone: 'Asia/Tokyo' } }));
  assert.equal((await host.execute(WHERE)).text, 'Asia/Tokyo,9');
  const { tools } = await host.client.listTools();
  assert.match(tools.find(({ name }) => name === 'execute')?.description ?? '', /Local time is Asia\/Tokyo/);
});

test('a bad zone is refused before the script runs, with what to write instead', async () => {
  const cases: [string[], RegExp][] = [
    [['--time-zone', 'Europe/Berln'], /no time zone "Europe\/Berln"; did you mean Europe\/Berlin\?/],
    [['--time-zone', 'new york'], /did you mean America\/New_York\?/],
    [['--time-zone', '+02:00'], /no time zone "\+02:00"; use an IANA name/],
    [['--time-zone', 'local'], /can't tell this machine's time zone: "CET-1CEST" is not an IANA name/],
    [config({ serve: { timeZone: 2 } }), /`serve.timeZone` in .*mcp.json: there is no time zone "2"/],
  ];
  for (const [flags, message] of cases) {
    const { status, stdout, stderr } = await runInSandbox(WHERE, flags, { env: { TZ: 'CET-1CEST' } });
    assert.match(stderr, message);
    assert.deepEqual([status, stdout], [2, '']);
  }
});

test('a misspelt or misplaced setting gets a warning', async () => {
  const strays = { 'serve.timezone': { serve: { timezone: 'Asia/Tokyo' } }, timeZone: { timeZone: 'Asia/Tokyo' } };
  for (const [key, keys] of Object.entries(strays)) {
    const { stdout, stderr } = await runInSandbox(WHERE, config(keys));
    assert.equal(stdout, 'UTC,0\n');
    assert.ok(stderr.includes(`has a key \`${key}\` that has no effect`), stderr);
  }
});
