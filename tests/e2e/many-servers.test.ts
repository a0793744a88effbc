/** Fifty stdio servers under a low limit on open files. */
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { binary, configFlags, run, tempDir } from '../support/index.js';

const NAMES = Array.from({ length: 50 }, (_, n) => `s${n}`);

/** Calls every server at once. `limits` are the lines that each server wrote about its own soft limit. */
async function callAllUnder(ulimit: string) {
  const log = path.join(tempDir(), 'limits');
  const entry = { command: 'sh', args: ['-c', 'ulimit -Sn >> "$1"; exec "$0" demo docs', binary, log] };
  const flags = configFlags(Object.fromEntries(NAMES.map((name) => [name, entry])));
  const input = `return (await Promise.all([${NAMES}].map((it) => it.searchDocs({ query: 'matrix' })))).length`;
  const outcome = await run('sh', ['-c', `ulimit ${ulimit}; exec "$@"`, 'sh', binary, 'run', '-', ...flags], { input });
  return { ...outcome, limits: fs.readFileSync(log, 'utf8').trim().split('\n') };
}

test('a low soft limit is raised for toolbind, and not for its servers', async () => {
  const { stdout, stderr, limits } = await callAllUnder('-Sn 128');
  assert.equal(stdout.trim(), '50', stderr);
  assert.deepEqual(limits, Array(50).fill('128'));
});

test('a low hard limit gives an error that names it', async () => {
  const { status, stderr } = await callAllUnder('-n 64');
  assert.equal(status, 3, stderr);
  assert.match(stderr, /too many files are open.*may have 64 files open; raise that with `ulimit -n`/s);
});
