// `setup` and `setup --undo` are killed or paused in the middle of their writes.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { describe, test } from 'node:test';
import { DEMOS, root, run, succeed, tempDir, until } from '../support/index.js';
import { addServer, configOf, edit, newUser, read, serversOf } from '../support/setup.js';

type User = ReturnType<typeof newUser>;

describe('a setup that is cut short', { skip: process.platform !== 'linux' && 'needs LD_PRELOAD' }, async () => {
  const preload = path.join(tempDir(), 'signal-at-step.so');
  await succeed(
    run('cc', ['-shared', '-fPIC', '-o', preload, path.join(root, 'tests/support/signal-at-step.c'), '-ldl']),
  );
  const at = (step, signal) => ({ LD_PRELOAD: preload, STEP: `${step}`, SIGNAL: `${os.constants.signals[signal]}` });
  const { docs, rooms } = DEMOS;

  /** The servers that the host reaches, by itself or through its entry. */
  const reached = (file: string) =>
    serversOf(file).flatMap((name) => (name === 'toolbind' ? serversOf(configOf(file)) : name));

  /** Kills the command at each of its steps. `check` gets a user who is in each of those states. */
  async function killAtEachStep(
    flags: string[],
    prepare: (user: User, file: string) => Promise<unknown>,
    check: (user: User, file: string, original: string) => Promise<void>,
  ) {
    for (let step = 1; ; step++) {
      const user = newUser();
      const file = user.host('project/.mcp.json', { docs });
      const original = read(file);
      await prepare(user, file);
      const before = new Set(reached(file));
      const { status, stderr } = await user.cli(['setup', '--yes', ...flags], { env: at(step, 'SIGKILL') });
      if (status === 0) return assert.ok(step > 8);
      assert.equal(status, null, stderr);
      assert.deepEqual(new Set(reached(file)), before, `step ${step}`);
      await check(user, file, original);
    }
  }
  const undoLeavesNoTrace = async (user: User, _: string, original: string) => {
    await user.undo();
    assert.deepEqual(user.files(), { 'project/.mcp.json': original });
  };
  const setUpAgain = async (user: User, file: string, original: string) => {
    await user.setup();
    assert.deepEqual([serversOf(file), reached(file)], [['toolbind'], ['docs']]);
    await undoLeavesNoTrace(user, file, original);
  };

  test('undo takes a killed setup back', () => killAtEachStep([], async () => {}, undoLeavesNoTrace));
  test('setup finishes a killed setup', () => killAtEachStep([], async () => {}, setUpAgain));
  test('undo finishes a killed undo', () => killAtEachStep(['--undo'], (user) => user.setup(), undoLeavesNoTrace));
  test('setup works after a killed undo', () => killAtEachStep(['--undo'], (user) => user.setup(), setUpAgain));

  test("a killed second setup loses neither file's edits", () =>
    killAtEachStep(
      [],
      async (user, file) => {
        await user.setup();
        edit(configOf(file), '"idleStop": 600', '"idleStop": 5');
        addServer(file, 'rooms', rooms);
      },
      async (user, file) => {
        // If the server is still the host's, its edited entry must win over the copy that the killed setup made.
        const isInHost = serversOf(file).includes('rooms');
        if (isInHost) edit(file, '"rooms":', '"halls":');
        await user.setup();
        assert.deepEqual(reached(file), ['docs', isInHost ? 'halls' : 'rooms']);
        assert.match(read(configOf(file)), /"idleStop": 5/);
      },
    ));

  test('a second setup waits for the first', async (t) => {
    const user = newUser();
    const file = user.host('project/.mcp.json', { docs });
    const start = (env = {}) => {
      const child = spawn('env', user.command(['setup', '--yes'], { env }), { cwd: user.project });
      t.after(() => child.kill('SIGKILL'));
      return { child, status: once(child, 'close').then(([status]) => status) };
    };
    const first = start(at('.mcp.json', 'SIGSTOP'));
    await until('the pause', () => /\) T /.test(fs.readFileSync(`/proc/${first.child.pid}/stat`, 'utf8')));
    const second = start();
    let stderr = '';
    second.child.stderr.on('data', (text) => {
      stderr += text;
    });
    await until('the note', () => stderr.includes('waiting for another toolbind setup'));
    first.child.kill('SIGCONT');
    assert.deepEqual([await first.status, await second.status], [0, 0]);
    assert.deepEqual([serversOf(file), reached(file)], [['toolbind'], ['docs']]);
  });
});
