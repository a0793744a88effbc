/** A real Valkey or Redis server on loopback, which keeps nothing on disk. */
import assert from 'node:assert/strict';
import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import path from 'node:path';
import { text } from 'node:stream/consumers';
import type { TestContext } from 'node:test';
import { targetDir, tempDir, until } from '../support/index.js';

const program = path.join(targetDir, 'valkey/bin/valkey-server');

export const PASSWORD = 'open-sesame-7431';

export interface Store {
  port: number;
  /** With the password. */
  url: string;
  /** Starts it, empty. `flags` are the server's own. */
  start(flags?: string[]): Promise<void>;
  kill(): Promise<void>;
  /** Makes it hang, with its connections open. */
  freeze(): void;
  /** Gives the reply as the server wrote it. */
  command(...words: string[]): Promise<string>;
  /** Each key, with its seconds to live and, if it is a hash or a sorted set, its contents. */
  keys(): Promise<{ name: string; ttl: number; contents: string }[]>;
}

const LIST_KEYS = `
  local keys = {}
  for _, name in ipairs(redis.call('KEYS', '*')) do
    local type, contents = redis.call('TYPE', name).ok, {}
    if type == 'hash' then contents = redis.call('HGETALL', name) end
    if type == 'zset' then contents = redis.call('ZRANGE', name, 0, -1) end
    table.insert(keys, { name = name, ttl = redis.call('TTL', name), contents = table.concat(contents, ' ') })
  end
  return #keys == 0 and '[]' or cjson.encode(keys)`;

export async function freePort(): Promise<number> {
  const server = net.createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as net.AddressInfo;
  await once(server.close(), 'close');
  return port;
}

/** A store that is not started yet. It is killed when the test ends. */
export async function newStore(t: TestContext): Promise<Store> {
  assert.ok(fs.existsSync(program), `${program} is missing: run tests/tools/install`);
  const port = await freePort();
  let running: { child: ChildProcess; exited: Promise<unknown> } | undefined;

  async function kill() {
    running?.child.kill('SIGKILL');
    await running?.exited;
  }

  async function command(...words: string[]) {
    const encode = (parts: string[]) =>
      `*${parts.length}\r\n${parts.map((part) => `$${Buffer.byteLength(part)}\r\n${part}\r\n`).join('')}`;
    const socket = net.connect(port, '127.0.0.1');
    socket.write([['AUTH', PASSWORD], words, ['QUIT']].map(encode).join(''));
    const reply = /^\+OK\r\n([^-].*)\r\n\+OK\r\n$/s.exec(await text(socket))?.[1];
    assert.ok(reply, `the store refused ${words[0]}`);
    return reply;
  }

  t.after(kill);
  return {
    port,
    url: `redis://:${PASSWORD}@127.0.0.1:${port}`,
    async start(flags = []) {
      const place = ['--bind', '127.0.0.1', '--port', String(port), '--dir', tempDir()];
      const child = spawn(program, [...place, '--save', '', '--appendonly', 'no', '--requirepass', PASSWORD, ...flags]);
      running = { child, exited: once(child, 'exit') };
      let output = '';
      for (const stream of [child.stdout, child.stderr]) {
        stream.on('data', (chunk) => {
          output += chunk;
        });
      }
      await until('the store to start', () => {
        assert.equal(child.exitCode, null, output);
        return output.includes('Ready to accept connections');
      });
    },
    kill,
    freeze: () => void running?.child.kill('SIGSTOP'),
    command,
    keys: async () => JSON.parse((await command('EVAL', LIST_KEYS, '0')).replace(/^\$\d+\r\n/, '')),
  };
}
