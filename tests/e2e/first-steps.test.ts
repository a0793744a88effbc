/** The mistakes of a first day each get a message that says what to type. */
import assert from 'node:assert/strict';
import path from 'node:path';
import { before, test } from 'node:test';
import { configFlags, DEMOS, readTree, run, succeed, tempDir, toolbind } from '../support/index.js';

const cwd = tempDir();
before(() => succeed(toolbind(configFlags(DEMOS), { cwd })));

const url = 'http://127.0.0.1:1/mcp';
const MISTAKES: [string[], RegExp][] = [
  [[url], /put `--url` before/],
  [['generate', url], /put `--url` before/],
  [['login', url], /put `--url` before/],
  [['genrate'], /similar command exists: 'generate'/],
  [['tools'], /the commands are generate, run/],
  [['generate', 'node', 'server.js'], /put `--` before/],
  [['--', 'toolbind demo rooms'], /leave out the quotes/],
  [['script.ts'], /toolbind run SCRIPT/],
  [['--sdk', 'generated', 'run', 'script.ts'], /the command comes first/],
  [['run', 'script.ts', '--out', 'generated'], /`--sdk DIR`/],
  [['serve', 'servers.json'], /put `--config` before/],
  [['serve', 'generated'], /put `--sdk` before/],
  [['diff', 'docs'], /`--server NAME` picks/],
  [['call', 'docs', 'search_docs'], /write docs\.TOOL/],
  [['call', 'docs', 'search_docs', '{}'], /the tool is one word/],
  [['learn', 'rooms'], /write rooms\.TOOL/],
  [['search', '--sdk', 'generated/typescript'], /pass --sdk \S+generated\n/],
];

for (const [args, message] of MISTAKES) {
  test(`toolbind ${args.join(' ')}`, async () => {
    const { status, stderr } = await toolbind(args, { cwd });
    assert.match(stderr, message);
    assert.equal(status, 2);
  });
}

test('a copy of an SDK has its learned types', async () => {
  await succeed(toolbind(['learn', 'rooms.get_room_status', '{"roomId": "room-01"}'], { cwd }));
  const copy = ['generate', '--sdk', 'generated', '--out', 'copy'];
  await succeed(toolbind(copy, { cwd }));
  for (const part of ['learned', 'typescript/servers']) {
    assert.deepEqual(readTree(path.join(cwd, 'copy', part)), readTree(path.join(cwd, 'generated', part)));
  }
  await succeed(toolbind([...copy, '--check'], { cwd }));
});

test('bash completes a command and its flags', async () => {
  const script = await succeed(toolbind(['completions', 'bash']));
  const complete = (...words) => {
    const ask = `COMP_WORDS=(toolbind ${words.join(' ')}); COMP_CWORD=${words.length}`;
    const input = `${script}\n${ask}; _toolbind toolbind ${words.at(-1)} ${words.at(-2) ?? 'toolbind'}; echo \${COMPREPLY[@]}`;
    return succeed(run('bash', [], { input }));
  };
  assert.equal(await complete('gen'), 'generate\n');
  assert.equal(await complete('run', '--read'), '--read-only\n');
});
