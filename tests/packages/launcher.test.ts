/** The npm launcher behaves as the binary itself would, and explains why it can't start one. */
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { before, describe, it, type TestContext } from 'node:test';
import { writeFile } from '../support/folders.js';
import { isRunning, succeed, until } from '../support/process.js';
import { binaryPackage, launcherPackage, platform, User, WINDOWS } from './user.js';

const user = new User();
const modules = path.join(user.project, 'node_modules');
const manifest = (name: string) => JSON.parse(fs.readFileSync(path.join(modules, name, 'package.json'), 'utf8'));
const launch = (args: string[], input?: string) =>
  user.run(['node', path.join(modules, 'toolbind/toolbind.js'), ...args], input);

/** A copy of the launcher, beside a platform package with these files, or none. Gives the launcher's path. */
function launcherWith(files: Record<string, string>): string {
  const folder = path.join(fs.mkdtempSync(path.join(user.home, 'copy-')), 'node_modules');
  fs.cpSync(path.join(modules, 'toolbind'), path.join(folder, 'toolbind'), { recursive: true });
  for (const [name, text] of Object.entries(files)) {
    fs.chmodSync(writeFile(folder, `@toolbind/${platform}/${name}`, text), 0o755);
  }
  return path.join(folder, 'toolbind/toolbind.js');
}

const launcherOf = (binary: string) =>
  launcherWith({ 'package.json': JSON.stringify(manifest(`@toolbind/${platform}`)), 'bin/toolbind': binary });

/** What the launcher says when it fails. `pretence` is code that makes Node describe another machine. */
async function failure(launcher: string, pretence = ''): Promise<string> {
  const preload = writeFile(path.dirname(launcher), 'pretence.cjs', pretence);
  const { status, stdout, stderr } = await user.run(['node', '--require', preload, launcher, '--version']);
  assert.deepEqual({ status, stdout }, { status: 1, stdout: '' });
  assert.match(stderr, /^error: .*\n {2}help: .*\n$/);
  return stderr;
}

/** Prints the signals that it gets, so that a test can count them. SIGUSR2 ends it. */
const SIGNAL_PRINTER = `#!/usr/bin/env node
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP', 'SIGQUIT']) process.on(signal, () => console.log(signal));
console.log(process.pid);
setTimeout(() => {}, 60_000);`;

/** Starts the launcher as a shell starts a job, in a process group of its own. */
async function startPrinter(t: TestContext) {
  const launcher = spawn('node', [launcherOf(SIGNAL_PRINTER)], { env: user.env, detached: true });
  const pid = launcher.pid as number;
  const closed = once(launcher, 'close');
  t.after(() => launcher.kill('SIGKILL'));
  let output = '';
  launcher.stdout.on('data', (text) => {
    output += text;
  });
  const lines = () => output.split('\n').slice(0, -1);
  const printed = (count: number) => until(`signal ${count}`, () => lines().length > count);
  await printed(0);
  return { pid, binaryPid: Number(lines()[0]), closed, printed, signals: () => lines().slice(1) };
}

describe('the launcher', () => {
  before(async () => {
    writeFile(user.project, 'package.json', '{}');
    await succeed(user.run(['npm', 'install', launcherPackage, binaryPackage]));
  });

  it('has no install script, and asks for the binary of its own version', async () => {
    const [launcher, binary] = [manifest('toolbind'), manifest(`@toolbind/${platform}`)];
    assert.deepEqual([launcher.scripts, binary.scripts, launcher.dependencies], [undefined, undefined, undefined]);
    assert.equal(launcher.optionalDependencies[binary.name], binary.version);
    assert.deepEqual([binary.os, binary.cpu], [[process.platform], [process.arch]]);
    assert.equal(await succeed(launch(['--version'])), `toolbind ${launcher.version}\n`);
  });

  it('passes on arguments, streams and the exit status', async () => {
    const wrong = await launch(['--no such flag']);
    assert.deepEqual([wrong.status, wrong.stdout], [2, '']);
    assert.match(wrong.stderr, /'--no such flag'/);

    const params = { protocolVersion: '2025-11-25', capabilities: {}, clientInfo: { name: 'host', version: '1' } };
    const request = JSON.stringify({ jsonrpc: '2.0', id: 7, method: 'initialize', params });
    assert.equal(JSON.parse(await succeed(launch(['demo', 'docs'], `${request}\n`))).id, 7);
  });

  it('explains a package that is missing, of another version, or without its binary', async () => {
    assert.match(
      await failure(launcherWith({})),
      new RegExp(`@toolbind/${platform}.* is not installed.*omit=opt`, 's'),
    );
    assert.match(
      await failure(launcherWith({ 'package.json': '{"version": "0.0.1"}' })),
      /, but @toolbind.* is 0\.0\.1/,
    );
    const emptied = launcherWith({ 'package.json': JSON.stringify(manifest('toolbind')) });
    assert.match(await failure(emptied), /can't start .*ENOENT.*install toolbind again/s);
  });

  it('explains a platform that has no package', async () => {
    const said = await failure(launcherWith({}), "Object.defineProperty(process, 'arch', { value: 's390x' })");
    assert.match(said, /no binary for \w+-s390x, only for .*linux-x64.*cargo/s);
  });

  it('explains musl, with or without the package', { skip: process.platform !== 'linux' && 'not Linux' }, async () => {
    const musl = 'process.report.getReport = () => ({ header: {} })';
    // A script whose interpreter is missing fails to start just as a binary does whose loader is missing.
    for (const launcher of [launcherWith({}), launcherOf('#!/no/such/loader\n')]) {
      assert.match(await failure(launcher, musl), /needs glibc.*musl.*cargo/s);
    }
  });

  describe('with signals', { skip: WINDOWS && 'Windows has none' }, () => {
    it('passes each on once, whether it was sent to the launcher or, like Ctrl-C, to its group', async (t) => {
      const { pid, binaryPid, printed, signals, closed } = await startPrinter(t);
      const sent: string[] = [];
      for (const target of [pid, -pid, -pid, pid]) {
        for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP', 'SIGQUIT']) {
          process.kill(target, signal);
          await printed(sent.push(signal));
        }
      }
      process.kill(binaryPid, 'SIGUSR2');
      assert.deepEqual(await closed, [null, 'SIGUSR2']);
      assert.deepEqual(signals(), sent);
    });

    it('ends by the signal that ended the binary', async () => {
      const launcher = spawn('node', [launcherOf('#!/bin/sh\nkill -s TERM $$\n')], { env: user.env });
      assert.deepEqual(await once(launcher, 'close'), [null, 'SIGTERM']);
    });

    it('takes the binary with it when it is killed', async (t) => {
      const { pid, binaryPid } = await startPrinter(t);
      process.kill(pid, 'SIGKILL');
      await until('the binary to end', async () => !(await isRunning(binaryPid)));
    });
  });
});
