/** The runner's end of a driver: a process that puts one runtime behind JSON lines. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import readline from 'node:readline';
import { root } from '../support/folders.js';

export function startDriver([command, ...args]: string[], env: Record<string, string> = {}) {
  const child = spawn(command, args, {
    cwd: root,
    env: { ...process.env, ...env },
    stdio: ['pipe', 'pipe', 'inherit'],
  });
  const exited = once(child, 'exit');
  const waiting = new Map();
  let lastId = 0;
  readline.createInterface({ input: child.stdout }).on('line', (line) => {
    const reply = JSON.parse(line);
    waiting.get(reply.id)(reply);
    waiting.delete(reply.id);
  });
  // A write to a driver that has died shows as its exit.
  child.stdin.on('error', () => {});

  return {
    /** Sends a request. Its reply rejects if the driver exits first. */
    send(request) {
      const id = ++lastId;
      child.stdin.write(`${JSON.stringify({ id, ...request })}\n`);
      const reply = new Promise((resolve, reject) => {
        waiting.set(id, resolve);
        exited.then((how) => reject(new Error(`the driver exited (${how}) before it answered ${request.op}`)));
      });
      reply.catch(() => {});
      return { id, reply };
    },
    /** Ends the driver by closing its input or with a signal, and gives its exit status. */
    async end(how: 'eof' | NodeJS.Signals) {
      if (how === 'eof') child.stdin.end();
      else child.kill(how);
      return (await exited)[0];
    },
  };
}
