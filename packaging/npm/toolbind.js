#!/usr/bin/env node
/** Runs the toolbind binary with this process's arguments, streams and signals, and ends as the binary does. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import os from 'node:os';
import { fileURLToPath } from 'node:url';
import { findBinary, startFailure } from './binary.js';

const WINDOWS = process.platform === 'win32';
/** The signals that ask a program to stop. relay.sh has the same list. */
const SIGNALS = WINDOWS ? ['SIGINT', 'SIGBREAK'] : ['SIGINT', 'SIGTERM', 'SIGHUP', 'SIGQUIT'];

/**
 * Starts relay.sh, which says what it is for. Windows needs none: its console gives Ctrl-C to the binary too, and Node
 * puts its children in a job that ends with it.
 * @param {import('node:child_process').ChildProcess} child
 */
function startRelay(child) {
  if (WINDOWS) return { send() {}, stop() {} };
  const script = fileURLToPath(new URL('relay.sh', import.meta.url));
  const relay = spawn('/bin/sh', [script, String(child.pid)], { stdio: ['pipe', 'ignore', 'ignore'] });
  // Where there is no shell, or the relay has been killed, signals go straight to the binary.
  let running = relay.pid !== undefined;
  const ended = () => {
    running = false;
  };
  relay.on('error', ended).on('exit', ended).stdin?.on('error', ended);
  return {
    send: (signal) => (running ? relay.stdin.write(`${signal.slice('SIG'.length)}\n`) : child.kill(signal)),
    stop: () => running && relay.kill('SIGKILL'),
  };
}

async function main() {
  const binary = findBinary();
  // Listening comes first, so that no signal ends this process and leaves the binary running.
  let relay;
  for (const signal of SIGNALS) process.on(signal, () => relay?.send(signal));

  const child = spawn(binary, process.argv.slice(2), { stdio: 'inherit' });
  if (child.pid !== undefined) relay = startRelay(child);
  const [status, signal] = await once(child, 'exit').catch((error) => {
    throw startFailure(binary, error);
  });
  relay.stop();

  // The shell's status for a signal stands in where Node survives that signal, as it does SIGPIPE.
  process.exitCode = status ?? 128 + os.constants.signals[signal];
  // SIGUSR1 would open Node's debugger.
  if (signal && signal !== 'SIGUSR1') {
    process.removeAllListeners(signal);
    process.kill(process.pid, signal);
  }
}

main().catch((error) => {
  console.error(`error: ${error.message}`);
  process.exitCode = 1;
});
