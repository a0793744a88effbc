/** One bad server or client can't take `toolbind serve` down, and a run that a signal ends still names its writes. */
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import net from 'node:net';
import { createInterface } from 'node:readline';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import {
  configFlags,
  connectHost,
  serveMcp,
  startServe,
  startServer,
  tempDir,
  toolList,
  until,
} from '../support/index.js';
import { binary } from '../support/toolbind.js';

const WRITES = 'await m.write({ id: 1 }); await m.hang({ id: 2 })';
const BOTH_WRITES = /calls ran[\s\S]*m\.write\(\{"id":1\}\)[\s\S]*may have run[\s\S]*m\.hang\(\{"id":2\}\)/;

/** A server `m` whose `write` answers, and whose `hang` never does. */
async function ledger(t) {
  const calls: unknown[] = [];
  const url = await serveMcp(t, {
    'tools/list': () => toolList('write', 'hang'),
    'tools/call': ({ name }) => {
      calls.push(name);
      return name === 'hang' ? new Promise(() => {}) : { content: [] };
    },
  });
  return { calls, flags: configFlags({ m: { url } }), hung: () => until('the call', () => calls.includes('hang')) };
}

/** Nothing reads its standard output. */
function start(t, args: string[]) {
  const child = spawn(binary, args, { env: { ...process.env, TOOLBIND_HOME: tempDir() } });
  t.after(() => child.kill('SIGKILL'));
  let log = '';
  child.stderr.on('data', (text) => (log += text));
  child.stdin.on('error', () => {});
  return { child, log: () => log, exited: once(child, 'exit') };
}

function startStdio(t, flags: string[]) {
  const started = start(t, ['serve', ...flags]);
  const send = (message) => started.child.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`);
  const params = { protocolVersion: '2025-11-25', capabilities: {}, clientInfo: { name: 'host', version: '1' } };
  send({ id: 0, method: 'initialize', params });
  send({ method: 'notifications/initialized' });
  const execute = (id, code) => send({ id, method: 'tools/call', params: { name: 'execute', arguments: { code } } });
  function read() {
    const answers = new Map();
    createInterface(started.child.stdout).on('line', (line) => {
      const { id, result } = JSON.parse(line);
      answers.set(id, result.content?.[0].text);
    });
    return answers;
  }
  return { ...started, send, execute, read };
}

for (const signal of ['SIGTERM', 'SIGINT', 'SIGHUP'] as const) {
  test(`on ${signal} over stdio, the answer and the log name the writes`, async (t) => {
    const { flags, hung } = await ledger(t);
    const serve = startStdio(t, flags);
    const answers = serve.read();
    serve.execute(1, WRITES);
    await hung();
    serve.child.kill(signal);
    assert.deepEqual(await once(serve.child, 'close'), [0, null]);
    assert.match(answers.get(1), BOTH_WRITES);
    assert.match(serve.log(), BOTH_WRITES);
  });
}

test('the log names the writes of a script that its host cancels', async (t) => {
  const { flags, hung } = await ledger(t);
  const serve = startStdio(t, flags);
  serve.execute(1, WRITES);
  await hung();
  serve.send({ method: 'notifications/cancelled', params: { requestId: 1 } });
  await until('the report', () => BOTH_WRITES.test(serve.log()));
});

test('a second signal over HTTP cancels the script, and names its writes', async (t) => {
  const { flags, hung } = await ledger(t);
  const server = await startServe(t, flags);
  (await connectHost(t, server.url)).execute(WRITES).catch(() => {});
  await hung();
  for (const signal of ['SIGTERM', 'SIGINT']) process.kill(server.pid, signal);
  assert.deepEqual(await server.exited, [1, null]);
  await until('the report', () => BOTH_WRITES.test(server.output()));
});

test('`run` names its writes on a signal, although nothing reads its output', async (t) => {
  const { flags, hung } = await ledger(t);
  const { child, log, exited } = start(t, ['run', '-', '--max-output', '9MB', ...flags]);
  child.stdin.end(`console.log('x'.repeat(2e6)); ${WRITES}`);
  await hung();
  child.kill('SIGTERM');
  assert.deepEqual(await exited, [1, null]);
  await until('the report', () => BOTH_WRITES.test(log()));
});

test('a host that reads nothing gets no more scripts run, until it reads', async (t) => {
  const { flags, calls } = await ledger(t);
  const serve = startStdio(t, [...flags, '--max-scripts', '2']);
  for (let id = 1; id <= 40; id++) serve.execute(id, "await m.write(); return 'x'.repeat(90000)");
  await until('the first scripts', () => calls.length >= 16);
  for (let before = 0; before < calls.length; await sleep(1000)) before = calls.length;
  assert.ok(calls.length < 30, `${calls.length} scripts ran`);
  const answers = serve.read();
  await until('every answer', () => answers.size === 41);
  assert.equal(calls.length, 40);
});

test('a script past the queue is refused, and so is one that has waited for --timeout', async (t) => {
  const { flags, calls } = await ledger(t);
  const serve = startStdio(t, [...flags, '--max-scripts', '1', '--max-queue', '2', '--timeout', '1']);
  const answers = serve.read();
  for (let id = 1; id <= 4; id++) serve.execute(id, 'await m.hang()');
  await until('every answer', () => answers.size === 5);
  assert.match(answers.get(1), /time limit/);
  assert.match(answers.get(2) + answers.get(3), /did not run: it had no turn within 1s/);
  assert.match(answers.get(4), /did not run: 1 scripts are running and 2 are waiting/);
  assert.ok(calls.length <= 2);
});

test('connections that stall give way to others, and to SIGTERM', { timeout: 25_000 }, async (t) => {
  const { flags } = await ledger(t);
  const withFewFiles = ['-c', 'ulimit -n 128 && exec "$@"', 'sh', binary];
  const server = await startServer('sh', [...withFewFiles, 'serve', '--http', '0', ...flags]);
  t.after(server.stop);
  const head = 'POST /mcp HTTP/1.1\r\nHost: localhost\r\n';
  const starts = ['', head, `${head}Content-Length: 9\r\n\r\n{`];
  for (let count = 0; count < 130; count++) {
    const socket = net.connect(server.port, '127.0.0.1').on('error', () => {});
    t.after(() => socket.destroy());
    await once(socket, 'connect');
    socket.write(starts[count % starts.length]);
  }
  assert.equal((await (await connectHost(t, server.url)).execute('return 1')).text, '1');
  process.kill(server.pid, 'SIGTERM');
  assert.deepEqual(await server.exited, [0, null]);
});

test('a server that reports a change after every listing is listed ever more rarely', async (t) => {
  const program = `let listings = 0;
    const send = (message) => console.log(JSON.stringify({ jsonrpc: '2.0', ...message }));
    require('readline').createInterface(process.stdin).on('line', (line) => {
      const { id, method } = JSON.parse(line);
      if (method === 'initialize') {
        const serverInfo = { name: 'm', version: '1' };
        send({ id, result: { protocolVersion: '2025-11-25', capabilities: { tools: {} }, serverInfo } });
      } else if (method === 'tools/list') {
        listings++;
        send({ id, result: ${JSON.stringify(toolList('listings'))} });
        send({ method: 'notifications/tools/list_changed' });
      } else if (method === 'tools/call') send({ id, result: { content: [{ type: 'text', text: String(listings) }] } });
      else if (id !== undefined) send({ id, error: { code: -32601, message: 'Method not found' } });
    });`;
  const host = await connectHost(t, configFlags({ m: { command: process.execPath, args: ['-e', program] } }));
  const listings = async () => Number((await host.execute('m.listings()')).text);
  await until('a few listings', async () => (await listings()) >= 3);
  await sleep(2000);
  // With pauses that double from 50 ms, the twelfth comes after a minute.
  assert.ok((await listings()) < 12);
});
