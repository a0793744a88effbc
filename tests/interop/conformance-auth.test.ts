/** The official conformance suite's authorisation-code scenarios, through `toolbind login` and the Rust runtime. */
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { describe, it } from 'node:test';
import { bundle, root, succeed } from '../support/index.js';
import { suite } from './conformance.js';

const listed = [...(await succeed(suite(['list']))).matchAll(/- (auth\/\S+) \[(.*)\]/g)];
const manual = fs.readFileSync(path.join(root, 'docs/oauth.md'), 'utf8');
const command = `${process.execPath} ${await bundle('tests/interop/oauth-user.ts')}`;

/** The suite accepts any failure in these, so the reason is checked here. */
const REFUSALS = {
  'auth/scope-retry-limit': /HTTP 4(03|10)/,
  'auth/resource-mismatch': /resource mismatch/,
  'auth/iss-supported-missing': /missing required issuer/,
  'auth/iss-wrong-issuer': /issuer mismatch/,
  'auth/iss-unexpected': /issuer mismatch/,
  'auth/iss-normalized': /issuer mismatch/,
  'auth/metadata-issuer-mismatch': /issuer mismatch/,
};

for (const revision of ['2025-11-25', '2026-07-28']) {
  const scenarios = listed.filter(([, , revisions]) => revisions.includes(revision)).map(([, name]) => name);
  describe(revision, { concurrency: 2 }, () => {
    it('has the score that the manual gives', () => {
      assert.ok(manual.includes(`| ${revision} | ${scenarios.length} of ${scenarios.length} |`));
    });
    for (const name of scenarios) {
      it(name, async () => {
        const choice = ['--scenario', name, '--spec-version', revision];
        const { status, stdout, stderr } = await suite(['client', '--command', command, ...choice]);
        assert.equal(status, 0, stdout + stderr);
        assert.match(stderr, /Passed: ([1-9]\d*)\/\1, 0 failed, 0 warnings/);
        if (name in REFUSALS) assert.match(stderr.split('Checks:')[0], REFUSALS[name]);
        else assert.doesNotMatch(stderr, /Client exited with code/);
      });
    }
  });
}
