import { type ChildProcess, type ChildProcessWithoutNullStreams, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import type { Socket } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { within } from '../deadline.js';
import type { StdioEndpoint } from '../endpoint.js';
import { Fault, notSent } from '../fault.js';
import { type Launch, windowsLaunch } from './windows.js';

const WINDOWS = process.platform === 'win32';
const TASKKILL = `${process.env.SYSTEMROOT ?? 'C:\\Windows'}\\System32\\taskkill.exe`;
const QUIETLY = { stdio: 'ignore', windowsHide: true } as const;
const GRACE_MS = 1000;
const POLL_MS = 20;
const STDERR_KEPT = 2048;

/**
 * A shell script that stops the server's process group if our process dies without cleaning up. It waits for its input
 * to close, which happens however we exit, and then sends the same signals as `stop`.
 */
const WATCHDOG = `
read -r _
for signal in TERM KILL; do
  for _ in 1 2 3 4 5 6 7 8 9 10; do kill -s 0 -- "-$1" || exit 0; sleep 0.1; done
  kill -s "$signal" -- "-$1"
done`;

/** A server's process and all that it starts. It never keeps our process alive, and never outlives it. */
export class ServerProcess {
  readonly child: ChildProcessWithoutNullStreams;
  readonly #pid: number;
  readonly #watchdog: ChildProcess | undefined;
  readonly #exited: Promise<unknown>;
  #stderr = Buffer.alloc(0);
  #stopped: Promise<void> | undefined;

  static async start(endpoint: StdioEndpoint): Promise<ServerProcess> {
    const { command, args, env, cwd } = endpoint;
    const launch: Launch = WINDOWS ? windowsLaunch(endpoint) : { file: command, args, isVerbatim: false };
    try {
      const child = spawn(launch.file, launch.args, {
        cwd,
        env,
        windowsVerbatimArguments: launch.isVerbatim,
        detached: !WINDOWS,
        windowsHide: true,
      });
      if (child.pid === undefined) throw (await once(child, 'error'))[0];
      return new ServerProcess(child, child.pid);
    } catch (error) {
      throw startFault((error as NodeJS.ErrnoException).code, cwd);
    }
  }

  private constructor(child: ChildProcessWithoutNullStreams, pid: number) {
    this.child = child;
    this.#pid = pid;
    this.#exited = new Promise((resolve) => child.once('exit', resolve));
    this.#watchdog = WINDOWS ? undefined : watch(pid);
    if (WINDOWS) endWithUs(child, pid);
    child.stderr.on('data', (chunk: Buffer) => {
      this.#stderr = Buffer.concat([this.#stderr, chunk.subarray(-STDERR_KEPT)]).subarray(-STDERR_KEPT);
    });
    child.unref();
    for (const pipe of [child.stdin, child.stdout, child.stderr]) {
      // Pipe errors can be ignored here, since a write's callback or the end of the output reports them too.
      (pipe as Socket).unref().on('error', () => {});
    }
  }

  /** Says how the process ended, and quotes the end of its stderr. */
  get exitReport(): string {
    const { exitCode, signalCode } = this.child;
    const tail = this.#stderr.toString();
    // If the start was cut off, drop the first word: it could be the end of a secret, which would not be recognised and
    // hidden.
    const whole = this.#stderr.length === STDERR_KEPT ? tail.replace(/^\S*/, '') : tail;
    const stderr = whole.replace(/[^\P{Cc}\n\t]/gu, '').trim();
    const how = signalCode ?? (exitCode === null ? 'no status' : `status ${exitCode}`);
    return `the server exited (${how})${stderr && `\n  stderr: ${stderr.replaceAll('\n', '\n    ')}`}`;
  }

  /** Closes the server's input so that it can exit, and then signals any process left in its group. */
  stop(): Promise<void> {
    this.#stopped ??= this.#stop();
    return this.#stopped;
  }

  async #stop(): Promise<void> {
    this.child.stdin.end();
    await within(GRACE_MS, this.#exited);
    if (WINDOWS) {
      if (this.child.exitCode !== null) return;
      await within(GRACE_MS, once(spawn(TASKKILL, treesOf([this.#pid]), QUIETLY), 'exit'));
      return;
    }
    if (this.#signal('SIGTERM')) {
      for (let waited = 0; waited < GRACE_MS && this.#signal(0); waited += POLL_MS) await sleep(POLL_MS);
      if (this.#signal('SIGKILL')) await within(GRACE_MS, this.#exited);
    }
    this.#watchdog?.kill('SIGKILL');
  }

  /** Signals the whole process group. Returns false if the group no longer exists. */
  #signal(signal: NodeJS.Signals | 0): boolean {
    try {
      return process.kill(-this.#pid, signal);
    } catch {
      return false;
    }
  }
}

function watch(group: number): ChildProcess {
  const watchdog = spawn('/bin/sh', ['-c', WATCHDOG, 'toolbind-watchdog', String(group)], {
    cwd: '/',
    env: { PATH: process.env.PATH },
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  // Without `/bin/sh` there is no watchdog, but the server still sees its own input close when we exit.
  watchdog.on('error', () => {}).unref();
  (watchdog.stdin as Socket | undefined)?.unref();
  return watchdog;
}

/** The servers that are running on Windows, where Node has neither process groups nor job objects of our own. */
const running = new Set<number>();

function endWithUs(child: ChildProcess, pid: number): void {
  if (running.size === 0) process.once('exit', endRunning);
  running.add(pid);
  child.once('exit', () => {
    running.delete(pid);
    if (running.size === 0) process.off('exit', endRunning);
  });
}

function endRunning(): void {
  spawnSync(TASKKILL, treesOf([...running]), QUIETLY);
}

/** The arguments with which `taskkill` ends these processes and their descendants. */
function treesOf(pids: number[]): string[] {
  return ['/T', '/F', ...pids.flatMap((pid) => ['/PID', String(pid)])];
}

function startFault(code: string | undefined, cwd: string | undefined): Fault {
  if (code === 'EAGAIN' || code === 'EMFILE' || code === 'ENOMEM') return notSent(`can't start the server (${code})`);
  if (cwd !== undefined && !existsSync(cwd)) {
    return new Fault('unreachable', "the server's working directory does not exist", {
      help: 'check `cwd`; in a bundle or an installed package, give configureMcp an absolute one',
    });
  }
  return new Fault('unreachable', code === 'ENOENT' ? 'the command was not found' : `can't run the command (${code})`, {
    help: 'install it, or check `command` and PATH',
  });
}
