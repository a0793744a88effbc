/** No server or task outlives a command of toolbind that is stopped in the middle of a call. */
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { describe, it } from 'node:test';
import { binary, isRunning, tempDir, until, writeFile } from '../support/index.js';
import { OLDER, STATELESS } from './case.js';
import { createStage } from './stage.js';

const COMMANDS = { call: 'write', run: writeFile(tempDir(), 'script.ts', 'await faulty.write();') };

describe('toolbind', { concurrency: true }, () => {
  for (const [command, argument] of Object.entries(COMMANDS)) {
    for (const signal of ['SIGINT', 'SIGTERM'] as const) {
      it(`${command} gets ${signal}, fails, and leaves no process`, { timeout: 90_000 }, async (test) => {
        const script = { revision: OLDER, stubborn: true, calls: [{ do: 'hang' }] };
        const { dir, ledger, endpoint } = await createStage('stdio', script);
        const args = [command, argument, '--', endpoint.command, ...endpoint.args];
        const child = spawn(binary, args, { cwd: dir, stdio: 'ignore' });
        const exited = once(child, 'exit');
        test.after(() => child.kill('SIGKILL'));
        await until('the call to run', () => ledger.entries('ran').length > 0);
        child.kill(signal);
        assert.notEqual((await exited)[0], 0);

        assert.notEqual(ledger.entries('grandchild').length, 0);
        for (const { pid } of [...ledger.entries('start'), ...ledger.entries('grandchild')]) {
          await until(`process ${pid} to end`, async () => !(await isRunning(pid)));
        }
        assert.equal(ledger.entries('received').length, 1);
      });
    }

    it(`${command} cancels its task at SIGINT`, { timeout: 90_000 }, async (test) => {
      const stage = await createStage('http', { revision: STATELESS, tasks: true });
      test.after(stage.stop);
      await stage.up();
      const input = '{"polls": [{}]}';
      const words =
        command === 'call' ? ['task', input] : [writeFile(stage.dir, 'task.ts', `await faulty.task(${input});`)];
      const child = spawn(binary, [command, ...words, '--name', 'faulty', '--url', stage.endpoint.url], {
        cwd: stage.dir,
        stdio: 'ignore',
      });
      const exited = once(child, 'exit');
      test.after(() => child.kill('SIGKILL'));
      await until('a poll', () => stage.ledger.entries('task-polled').length > 0);
      child.kill('SIGINT');
      assert.deepEqual(await exited, command === 'call' ? [null, 'SIGINT'] : [1, null]);
      assert.equal(stage.ledger.entries('task-cancelled').length, 1);
    });
  }
});
