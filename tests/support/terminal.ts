/** A user at a terminal. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import path from 'node:path';
import type { TestContext } from 'node:test';
import { root } from './folders.js';
import { until } from './process.js';
import { PATH } from './toolbind.js';

/** Starts a command on a real pseudo-terminal. It is hung up when the test ends. */
export function openTerminal(t: TestContext, command: string[]) {
  const bridge = path.join(root, 'tests/support/terminal.py');
  const child = spawn('python3', [bridge, ...command], { env: { ...process.env, PATH } });
  t.after(() => child.kill());
  const closed = once(child, 'close');
  let screen = '';
  let read = 0;
  child.stdout.setEncoding('utf8').on('data', (text: string) => {
    screen = (screen + text).replaceAll('\r\n', '\n');
  });

  /** Waits until `text` appears, and gives all that has appeared since the last wait, up to its end. */
  async function see(text: string): Promise<string> {
    await until(`${text} on the terminal`, () => screen.includes(text, read)).catch((error) => {
      throw new Error(`${error.message}, which shows:\n${screen}`);
    });
    const start = read;
    read = screen.indexOf(text, read) + text.length;
    return screen.slice(start, read);
  }

  return {
    see,
    type: (keys: string) => void child.stdin.write(keys),
    /** Waits for `prompt`, and types a line. Gives what `see` does. */
    async answer(prompt: string, line: string): Promise<string> {
      const seen = await see(prompt);
      child.stdin.write(`${line}\n`);
      return seen;
    },
    /** Waits for the command's end. `rest` is what appeared after the last wait. */
    async end(): Promise<{ status: number; rest: string }> {
      const [status] = await closed;
      return { status, rest: screen.slice(read) };
    },
  };
}
