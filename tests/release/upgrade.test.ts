/** An SDK folder of the released commit, and the programs of its manual, work with this one. */
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import {
  codeBlocks,
  connectHost,
  PATH,
  readTree,
  runScript,
  startDemo,
  succeed,
  toolbind,
  typecheck,
} from '../support/index.js';
import { releasedProject } from './released.js';

/** Fails unless `now` has every value of `before`, at the same place. */
function assertKeeps(now: unknown, before: unknown, place: string): void {
  if (typeof before !== 'object' || before === null || Array.isArray(before)) {
    assert.deepEqual(now, before, place);
    return;
  }
  for (const [key, value] of Object.entries(before)) assertKeeps(now?.[key], value, `${place}.${key}`);
}

test('the commands use a released SDK folder as it is', async (t) => {
  const cwd = await releasedProject();
  const before = readTree(cwd);
  const cli = (args: string[], input?: string) => succeed(toolbind(args, { cwd, input }));
  const [script] = codeBlocks(path.join(cwd, 'README.md'), 'ts');
  const [line] = codeBlocks(path.join(cwd, 'README.md'), 'text');
  const [sandboxScript] = codeBlocks(path.join(cwd, 'docs/sandbox.md'), 'ts');

  assert.equal(await cli(['run', '-', '--read-only'], script), line);
  assert.equal(await cli(['run', '-', '--typecheck'], sandboxScript), '15 hits have a snippet\n');
  assert.equal(JSON.parse(await cli(['call', 'docs.search_docs', '{"query": "matrix"}'])).hits.length, 4);
  assert.match(await cli(['search', 'room', 'status']), /getRoomStatus/);
  assert.equal(JSON.parse(await cli(['diff', '--json'])).breaking, false);
  const host = await connectHost(t, ['--sdk', path.join(cwd, 'generated')]);
  assert.equal((await host.execute(script)).text.trim(), line.trim());
  assert.deepEqual(readTree(cwd), before);
});

test("regenerating keeps a released SDK's config and names, and leaves none of its old files", async () => {
  const cwd = await releasedProject();
  const sdk = path.join(cwd, 'generated');
  const before = readTree(sdk);
  await succeed(toolbind(['generate'], { cwd }));
  await succeed(toolbind(['generate', '--check'], { cwd }));
  const after = readTree(sdk);
  assert.equal(after['toolbind.json'], before['toolbind.json']);
  assertKeeps(JSON.parse(after['toolbind.lock']).servers, JSON.parse(before['toolbind.lock']).servers, 'servers');

  await succeed(toolbind(['generate', '--sdk', 'generated', '--out', 'fresh', '--runtime', 'runtime/rust'], { cwd }));
  assert.deepEqual(Object.keys(after).sort(), Object.keys(readTree(path.join(cwd, 'fresh'))).sort());
});

test('a released TypeScript program prints the same, and passes tsc, after regenerating', async (t) => {
  const docs = await startDemo('docs');
  t.after(docs.stop);
  const cwd = await releasedProject();
  const sdk = path.join(cwd, 'generated');
  const [first, errors, configuring] = codeBlocks(path.join(cwd, 'docs/typescript.md'), 'ts');
  const configured = `const token = 'abc';\n${configuring.replace('https://docs.example.com/mcp', docs.url)}`;
  const [fromSdkReadme] = codeBlocks(path.join(sdk, 'README.md'), 'ts');
  const outputs = async () => [
    await succeed(runScript(sdk, configured + first + errors)),
    await succeed(runScript(sdk, fromSdkReadme, { env: { PATH } })),
  ];

  const released = await outputs();
  assert.match(released[0], /^Matrices\n.*^docs\.get_page: /ms);
  assert.match(released[1], /^room-01\n.*^room-23\n$/ms);
  await succeed(toolbind(['generate'], { cwd }));
  assert.ok(fs.existsSync(path.join(sdk, 'typescript/fetch')), 'the runtime is still that of the release');
  assert.deepEqual(await outputs(), released);
  await succeed(typecheck(sdk));
});
