/** The faulty server for one case: its folder, its ledger and, over HTTP, its process. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import net from 'node:net';
import path from 'node:path';
import { Ledger } from '../servers/faulty/ledger.mjs';
import { root, tempDir, writeFile } from '../support/folders.js';

const SERVER = path.join(root, 'tests/servers/faulty/server.mjs');

export async function createStage(transport: 'stdio' | 'http', script) {
  const dir = tempDir();
  writeFile(dir, 'script.json', JSON.stringify(script));
  const ledger = new Ledger(dir);
  if (transport === 'http') return { dir, ledger, ...(await superviseHttp(dir, script)) };
  return { dir, ledger, endpoint: { command: process.execPath, args: [SERVER, dir] } };
}

/** Runs the server on one port. Spare processes wait for the deaths that the script holds, or for any if it `restarts`. */
async function superviseHttp(dir, script) {
  const { port, release } = await reservePort();
  const deaths = script.restarts ? 2 : (script.calls ?? []).filter((fault) => fault?.do.startsWith('die-')).length;
  const [children, exits, loaded] = [[], [], []];
  let [stopped, serving] = [false, 0];

  function addSpare() {
    const child = spawn(process.execPath, [SERVER, dir, String(port)], { stdio: ['pipe', 'pipe', 'inherit'] });
    children.push(child);
    exits.push(once(child, 'exit'));
    loaded.push(once(child.stdout, 'data'));
  }
  while (children.length <= deaths) addSpare();
  await Promise.all(loaded);

  async function up(turn = 0) {
    const child = children[turn];
    await loaded[turn];
    if (stopped || !child) return;
    serving = turn;
    exits[turn].then(() => up(turn + 1));
    child.stdin.write('listen\n');
    await once(child.stdout, 'data');
    if (script.restarts && !stopped) addSpare();
  }

  async function stop() {
    stopped = true;
    for (const child of children) child.kill('SIGKILL');
    await Promise.all(exits);
    release();
  }

  return { endpoint: { url: `http://127.0.0.1:${port}/mcp` }, up, stop, nextIsLoaded: () => loaded[serving + 1] };
}

/**
 * A port that refuses connections, and that the system gives to nobody else while our server is down:
 * it is the local end of an open connection, which doesn't stop a server from listening on it.
 */
async function reservePort() {
  const anchor = net.createServer().listen(0, '127.0.0.1');
  await once(anchor, 'listening');
  const socket = net.connect({ host: '127.0.0.1', port: anchor.address().port, localAddress: '127.0.0.1' });
  const [[accepted]] = await Promise.all([once(anchor, 'connection'), once(socket, 'connect')]);
  anchor.close();
  const release = () => {
    socket.destroy();
    accepted.destroy();
  };
  return { port: socket.localPort, release };
}
