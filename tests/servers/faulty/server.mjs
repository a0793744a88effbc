/** A server that misbehaves as DIR/script.json says: `node server.mjs DIR [PORT]`. See tests/faults/README.md. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import readline from 'node:readline';
import { Ledger } from './ledger.mjs';
import { createProtocol } from './protocol.mjs';
import { withTasks } from './tasks.mjs';

/** Even a stubborn process ends, so that a failed test leaves nothing behind for long. */
const LONGEST_LIFE_MS = 120_000;

const [dir, port] = process.argv.slice(2);
const script = JSON.parse(fs.readFileSync(path.join(dir, 'script.json'), 'utf8'));
const ledger = new Ledger(dir);
const protocol = () => withTasks(createProtocol(script, ledger), script, ledger);
const input = readline.createInterface({ input: process.stdin });
if (!script.stubborn) input.on('close', () => process.exit(0));

/** Loads first and listens when told to, so that a restart is quick on a busy machine. */
async function http() {
  const { serveHttp } = await import('./http.mjs');
  console.log('loaded');
  await once(input, 'line');
  ledger.record('start', { pid: process.pid });
  const listen = serveHttp(Number(port), script, ledger, protocol());
  const announce = () => console.log('listening');
  input.on('line', () => listen().then(announce));
  await listen().then(announce);
}

function stdio() {
  ledger.record('start', { pid: process.pid, at: Date.now() });
  if (script.wrapped) ledger.record('wrapper', { pid: process.ppid });
  if (ledger.entries('start').length <= (script.crashingStarts ?? 0)) {
    fs.writeSync(2, script.lastWords ?? `cannot open the database ${process.env.FAULTY_KEY ?? ''}\n`);
    process.exit(1);
  }
  if (script.stubborn) {
    process.on('SIGTERM', () => {});
    setTimeout(() => process.exit(0), LONGEST_LIFE_MS);
    const child = spawn('sh', ['-c', `trap '' TERM; exec sleep ${LONGEST_LIFE_MS / 1000}`], { stdio: 'inherit' });
    ledger.record('grandchild', { pid: child.pid });
  }
  const handle = protocol();
  const write = (stream, text) => new Promise((written) => stream.write(text, written));
  async function send(message) {
    // The reply waits for the flood, so a client that doesn't drain stderr never gets it.
    if (script.flood) await write(process.stderr, 'warning: all is well\n'.repeat(100_000));
    await write(process.stdout, `${script.banner ?? ''}${JSON.stringify(message)}${script.lineEnd ?? '\n'}`);
  }
  const endVerbatim = (lines) =>
    write(process.stdout, Buffer.concat(lines.flatMap((line) => [line, Buffer.from('\n')])));
  input.on('line', (line) => handle(JSON.parse(line), { requestText: line, send, end: send, endVerbatim }));
}

if (port) await http();
else stdio();
