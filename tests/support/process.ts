/** Runs programs to their end, keeps HTTP servers running, and waits for what they do. */
import { type ChildProcess, execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';

const PATIENCE_MS = 30_000;

export interface RunOptions {
  cwd?: string;
  /** Added to this process's environment. */
  env?: Record<string, string>;
  /** Written to standard input, which is then closed. */
  input?: string;
  /** After this long the program is killed, and its status is null. */
  timeoutMs?: number;
}

export interface Outcome {
  status: number | null;
  stdout: string;
  stderr: string;
}

/** Runs a program to its end. It does not block, so servers inside the test keep answering. */
export async function run(command: string, args: string[], options: RunOptions = {}): Promise<Outcome> {
  const child = spawn(command, args, {
    cwd: options.cwd,
    env: { ...process.env, ...options.env },
    timeout: options.timeoutMs ?? 120_000,
    killSignal: 'SIGKILL',
  });
  const output = { stdout: '', stderr: '' };
  for (const stream of ['stdout', 'stderr'] as const) {
    child[stream].setEncoding('utf8').on('data', (text: string) => {
      output[stream] += text;
    });
  }
  // A program may exit without reading its input.
  child.stdin.on('error', () => {}).end(options.input);
  const [status] = await once(child, 'close');
  return { status, ...output };
}

/** The standard output of a program that must succeed. */
export async function succeed(running: Promise<Outcome>): Promise<string> {
  const { status, stdout, stderr } = await running;
  if (status !== 0) throw new Error(`exit status ${status}\n${stdout}\n${stderr}`);
  return stdout;
}

export interface HttpServer {
  url: string;
  port: number;
  pid: number;
  /** All that the server has printed so far. */
  output(): string;
  /** Settles when the server is gone, however it ends. */
  exited: Promise<unknown>;
  /** Kills the server, and waits until it is gone. */
  stop(): Promise<void>;
}

const servers = new Set<ChildProcess>();
process.on('exit', () => {
  for (const server of servers) server.kill('SIGKILL');
});

/** Starts a server, and waits until it prints a line with its URL. Stop it when the test ends. */
export async function startServer(
  command: string,
  args: string[],
  options: Pick<RunOptions, 'cwd' | 'env'> = {},
): Promise<HttpServer> {
  const child = spawn(command, args, { cwd: options.cwd, env: { ...process.env, ...options.env } });
  servers.add(child);
  const exited = once(child, 'exit').finally(() => servers.delete(child));
  let output = '';
  const url = await new Promise<string>((resolve, reject) => {
    for (const stream of [child.stdout, child.stderr]) {
      stream.setEncoding('utf8').on('data', (text: string) => {
        output += text;
        const printed = /(http:\/\/\S+)\s/.exec(output)?.[1];
        if (printed) resolve(printed);
      });
    }
    exited.then(() => reject(new Error(`${command} exited before it printed a URL\n${output}`)), reject);
  });
  return {
    url,
    port: Number(new URL(url).port),
    pid: child.pid as number,
    output: () => output,
    exited,
    async stop() {
      child.kill('SIGKILL');
      await exited;
    },
  };
}

export async function until(what: string, condition: () => boolean | Promise<boolean>) {
  for (const end = Date.now() + PATIENCE_MS; !(await condition()); await sleep(50)) {
    if (Date.now() > end) throw new Error(`gave up waiting for ${what}`);
  }
}

/** A zombie counts only while it has threads left: a container may have nobody to reap it. */
export function isRunning(pid: number): Promise<boolean> {
  return new Promise((resolve, reject) => {
    execFile('ps', ['-o', 'stat=', '-p', String(pid)], (error, state) => {
      if (typeof error?.code === 'string') reject(error);
      else resolve(/^\s*([^Z\s]|Z.*l)/.test(state));
    });
  });
}
