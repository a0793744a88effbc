// `generate` is killed, interrupted or paused in the middle of its write.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { describe, test } from 'node:test';
import { isDeepStrictEqual } from 'node:util';
import {
  binary,
  readTree,
  root,
  run,
  succeed,
  tempDir,
  toolbind,
  toolList,
  until,
  writeFile,
} from '../support/index.js';

describe('a write that is cut short', { skip: process.platform !== 'linux' && 'needs LD_PRELOAD' }, async () => {
  const cwd = tempDir();
  const preload = path.join(cwd, 'signal-at-step.so');
  await succeed(
    run('cc', ['-shared', '-fPIC', '-o', preload, path.join(root, 'tests/support/signal-at-step.c'), '-ldl']),
  );
  const at = (step, signal) => ({ LD_PRELOAD: preload, STEP: `${step}`, SIGNAL: `${os.constants.signals[signal]}` });
  const catalog = (name, ...tools) => writeFile(tempDir(), `${name}.json`, JSON.stringify(toolList(...tools)));
  const state = (sdk) => ({ files: readTree(sdk), entries: fs.readdirSync(sdk, { recursive: true }).sort() });

  // The write adds, updates and removes files, adds and removes a folder, and edits toolbind.json.
  const base = path.join(cwd, 'base');
  await succeed(toolbind(['--out', base, '--lang', 'ts', '--catalog', catalog('shop', 'buy'), catalog('gone', 'go')]));
  writeFile(base, 'toolbind.json', '{ "mcpServers": { "shop": {} }, "languages": ["ts"] } // mine\n');
  const change = ['--catalog', catalog('shop', 'rent'), catalog('bank', 'pay')];
  const generate = (sdk, env = {}) => toolbind(['--out', sdk, ...change], { env });
  const read = (sdk, env = {}) => toolbind(['search', '--sdk', sdk], { env });
  const copy = (from = base) => {
    const sdk = tempDir();
    fs.cpSync(from, sdk, { recursive: true });
    return sdk;
  };
  const done = copy();
  await succeed(generate(done));
  const [before, after] = [state(base), state(done)];

  /** By this step the generated files are new, and the lock and toolbind.json are still old. */
  const middle = 'toolbind.lock';
  test('after a kill at each step, the next command finds the old folder or the new', async () => {
    const outcomes: string[] = [];
    for (let step = 1; ; step++) {
      const sdk = copy();
      const { status, stderr } = await generate(sdk, at(step, 'SIGKILL'));
      if (status === 0) break;
      assert.equal(status, null, stderr);
      assert.match(readTree(sdk)['toolbind.json'], /mine/);
      await succeed(read(sdk));
      const isOld = isDeepStrictEqual(state(sdk), before);
      if (!isOld) assert.deepEqual(state(sdk), after, `step ${step}`);
      outcomes.push(isOld ? 'old' : 'new');
    }
    // Threads race to create the same folders, so a step's number moves a little from run to run.
    assert.match(outcomes.join(' '), /^(old ){30}.*( new){10}$/);
  });

  test('the command that mends the folder can be killed too', async () => {
    const killed = copy();
    await generate(killed, at(middle, 'SIGKILL'));
    for (let step = 1; ; step += 3) {
      const sdk = copy(killed);
      const { status } = await read(sdk, at(step, 'SIGKILL'));
      await succeed(read(sdk));
      assert.deepEqual(state(sdk), before, `step ${step}`);
      if (status === 0) return assert.ok(step > 1);
    }
  });

  test('a first generation that was killed does not stand in the way of the next', async () => {
    const whole = path.join(tempDir(), 'sdk');
    const first = (sdk, env = {}) => toolbind(['--out', sdk, '--lang', 'ts', '--catalog', change[1]], { env });
    await succeed(first(whole));
    for (let step = 1; ; step += 3) {
      const sdk = path.join(tempDir(), 'sdk');
      if ((await first(sdk, at(step, 'SIGKILL'))).status === 0) return assert.ok(step > 1);
      await succeed(first(sdk));
      assert.deepEqual(state(sdk), state(whole), `step ${step}`);
    }
  });

  test('what is edited after a kill stays, and a journal that is not understood is refused', async () => {
    const sdk = copy();
    await generate(sdk, at(middle, 'SIGKILL'));
    const journal = '.toolbind-writing/journal.json';
    const text = readTree(sdk)[journal];
    for (const [from, to, message] of [
      ['"format":1', '"format":2', /format 2/],
      ['"path":"', '"path":"../', /can't have written/],
    ] as const) {
      writeFile(sdk, journal, text.replace(from, to));
      assert.match((await read(sdk)).stderr, message);
    }
    writeFile(sdk, journal, text);
    const edits = { 'toolbind.json': `// later\n${before.files['toolbind.json']}`, 'catalogs/bank.json': 'mine' };
    for (const [file, text] of Object.entries(edits)) writeFile(sdk, file, text);
    await succeed(read(sdk));
    assert.deepEqual(readTree(sdk), { ...before.files, ...edits });
  });

  test('Ctrl-C and SIGTERM wait for the end of the write', async () => {
    for (const signal of ['SIGINT', 'SIGTERM']) {
      const sdk = copy();
      assert.equal((await generate(sdk, at(middle, signal))).status, null);
      assert.deepEqual(state(sdk), after);
    }
  });

  function start(t, args, env = {}) {
    const child = spawn(binary, args, { env: { ...process.env, ...env }, stdio: ['ignore', 'ignore', 'pipe'] });
    t.after(() => child.kill('SIGKILL'));
    let stderr = '';
    child.stderr.on('data', (text) => {
      stderr += text;
    });
    const says = (text) => until(text, () => stderr.includes(text));
    return { child, says, status: once(child, 'close').then(([status]) => status) };
  }
  async function pause(t, sdk) {
    const paused = start(t, ['--out', sdk, ...change], at(middle, 'SIGSTOP'));
    await until('the pause', () => /\) T /.test(fs.readFileSync(`/proc/${paused.child.pid}/stat`, 'utf8')));
    return paused;
  }

  test('a second writer waits, and both results are kept', async (t) => {
    const sdk = copy();
    const first = await pause(t, sdk);
    const second = start(t, ['--out', sdk, '--catalog', catalog('post', 'send')]);
    await second.says('waiting for another toolbind');
    first.child.kill('SIGCONT');
    assert.deepEqual([await first.status, await second.status], [0, 0]);
    assert.deepEqual(fs.readdirSync(path.join(sdk, 'catalogs')).sort(), ['bank.json', 'post.json', 'shop.json']);
    await succeed(toolbind(['--out', sdk, '--check']));
  });

  test('a toolbind.json that is saved during the write stays', async (t) => {
    const sdk = copy();
    const writer = await pause(t, sdk);
    const saved = `// later\n${before.files['toolbind.json']}`;
    writeFile(sdk, 'toolbind.json', saved);
    writer.child.kill('SIGCONT');
    await writer.says('changed while toolbind ran');
    assert.equal(await writer.status, 2);
    assert.deepEqual(readTree(sdk), { ...before.files, 'toolbind.json': saved });
  });
});
