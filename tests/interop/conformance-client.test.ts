/** The official conformance suite's client scenarios, through the Rust runtime and the TypeScript one. */
import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { DRIVERS } from '../faults/runtimes.js';
import { bundle, readTree, succeed, tempDir } from '../support/index.js';
import { suite } from './conformance.js';
import { SCENARIOS } from './conformance-client/scenarios.js';

const REVISIONS = ['2025-11-25', '2026-07-28'];
const LEFT_OUT = [
  { reason: 'it is about OAuth, which has its own test', covers: ({ name }) => name.startsWith('auth/') },
  {
    reason: 'it is about the skills extension, which toolbind does not offer',
    covers: ({ name, revisions }) => name.startsWith('sep-2640-') && revisions.join() === 'extension',
  },
];

// The suite gives this to a shell.
const command = `node ${await bundle('tests/interop/conformance-client/client.ts')}`;

const listing = await succeed(suite(['list', '--client']));
const listed = Array.from(listing.matchAll(/^ +- (\S+)(?: \[(.*)\])?/gm), ([, name, revisions = '']) => ({
  name,
  revisions: revisions.split(','),
}));
const toRun = listed.filter((scenario) => !LEFT_OUT.some(({ covers }) => covers(scenario)));

it('every scenario of the suite is run, or left out for a reason', () => {
  assert.deepEqual(toRun.map(({ name }) => name).sort(), Object.keys(SCENARIOS).sort());
  for (const { name, revisions } of toRun)
    assert.ok(
      REVISIONS.some((each) => revisions.includes(each)),
      name,
    );
  for (const { reason, covers } of LEFT_OUT) assert.ok(listed.some(covers), `none is left out because ${reason}`);
});

for (const runtime of ['rust', 'node']) {
  describe(runtime, { concurrency: 3 }, () => {
    for (const { name, revisions } of toRun) {
      for (const revision of REVISIONS.filter((each) => revisions.includes(each))) {
        it(`${runtime}: ${name} [${revision}]`, async (test) => {
          const out = tempDir();
          const env = { DRIVER: JSON.stringify(DRIVERS[runtime]) };
          const choice = ['--scenario', name, '--spec-version', revision];
          const outcome = await suite(
            ['client', '--command', command, ...choice, '--timeout', '90000', '-o', out],
            env,
          );
          assert.equal(outcome.status, 0, outcome.stderr);
          // Some scenarios forgive a client that fails or hangs.
          assert.doesNotMatch(outcome.stderr, /Client (exited with code|timed out)/);

          const [, saved] = Object.entries(readTree(out)).find(([file]) => file.endsWith('checks.json'));
          const checks = JSON.parse(saved);
          const named = (...statuses) =>
            checks.filter(({ status }) => statuses.includes(status)).map(({ name }) => name);
          assert.deepEqual(named('FAILURE', 'WARNING'), []);
          assert.deepEqual(named('SKIPPED').sort(), Object.keys(SCENARIOS[name].skips ?? {}).sort());
          assert.deepEqual(
            checks.filter(({ status, errorMessage }) => status === 'INFO' && errorMessage),
            [],
          );
          assert.notEqual(named('SUCCESS').length, 0);
          test.diagnostic(`checks: ${named('SUCCESS').length} passed, ${named('SKIPPED').length} skipped`);
        });
      }
    }
  });
}
