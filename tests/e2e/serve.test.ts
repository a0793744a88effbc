/** What a host gets from `toolbind serve`. */
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { describe, it } from 'node:test';
import { OLDER, STATELESS } from '../faults/case.js';
import { createStage } from '../faults/stage.js';
import {
  binary,
  configFlags,
  connectHost,
  DEMOS,
  run,
  serveMcp,
  startDemo,
  startServe,
  succeed,
  tempDir,
  toolList,
  tsc,
  until,
  writeFile,
} from '../support/index.js';
import { referenceServer } from '../support/servers.js';

const COUNT_ROOMS = 'let n = 0; for await (const _ of rooms.listRooms.items({})) n++; return n';

describe('serve', { concurrency: 3 }, () => {
  it('search gives declarations that compile, and a script written from them runs', async (t) => {
    const host = await connectHost(t, configFlags(DEMOS));
    assert.match(host.client.getInstructions(), /Servers: docs, rooms$/);
    assert.match(await host.search({ server: 'rooms' }), /^rooms \(5 tools\): Controls.*\nrooms\.getRoomLogs: /);
    assert.match(await host.search(), /^docs \(2 tools\).*\nrooms \(5 tools\)/);
    const file = writeFile(
      tempDir(),
      'script.ts',
      `${await host.search({ query: 'list the rooms' })}\nasync () => { ${COUNT_ROOMS} }`,
    );
    await succeed(run(tsc, ['--noEmit', '--strict', '--ignoreConfig', file]));
    assert.equal((await host.execute(COUNT_ROOMS)).text, '23');
  });

  it('a long answer is capped, a cursor gives the rest, and an exact name gives all of a tool', async (t) => {
    const properties = { size: { type: 'integer', description: `${'Very long. '.repeat(1000)}The end.` } };
    const tools = Array.from({ length: 30 }, (_, n) => ({
      name: `bake_${n}`,
      inputSchema: { type: 'object', properties },
    }));
    const host = await connectHost(t, ['--url', await serveMcp(t, { 'tools/list': () => ({ tools }) })]);
    // A search of all servers waits only two seconds for one that is starting.
    await until('the tools', async () => (await host.search({ server: 'scripted' })).includes('bake'));
    const seen = [];
    for (let cursor = ''; cursor !== undefined; ) {
      const text = await host.search({ query: 'baking', cursor });
      assert.ok(text.length < 9000 && text.includes('size?: number'), text);
      seen.push(...text.match(/function \w+/g));
      cursor = /with cursor "(.+)"/.exec(text)?.[1];
    }
    assert.deepEqual([seen.length, new Set(seen).size], [30, 30]);
    const astray = await host.call('search', { cursor: '5' });
    assert.ok(astray.isError && astray.text.includes('with the `query`'), astray.text);
    assert.match(await host.search({ query: 'scripted.bake7' }), /The end\..*function bake7/s);
  });

  it('a failed script is an error result; connections last, and state does not', async (t) => {
    const { endpoint, ledger } = await createStage('stdio', { revision: OLDER });
    const host = await connectHost(t, configFlags({ faulty: endpoint }));
    const failed = await host.execute(
      "globalThis.kept = 1; console.log('so far'); await faulty.write({ n: 1 });\nnull.x",
    );
    assert.equal(failed.isError, true);
    assert.match(failed.text, /^so far\nerror: TypeError.*line 2.*faulty\.write\(\{"n":1\}\): ok/s);
    assert.equal((await host.execute('await faulty.read(); typeof kept')).text, 'undefined');
    assert.equal(ledger.entries('start').length, 1);
    assert.match((await host.call('execute', { script: '1' })).text, /missing field `code`/);
  });

  it('each script draws its own random numbers, and a runaway is killed', async (t) => {
    const server = await startServe(t, [...configFlags({ none: { command: 'no-such-program' } }), '--timeout', '4']);
    const host = await connectHost(t, server.url);
    const draws = [(await host.execute('Math.random()')).text, (await host.execute('Math.random()')).text];
    for (const draw of draws) assert.match(draw, /^\d\.\d+(e-\d+)?$/);
    assert.notEqual(draws[0], draws[1]);
    assert.match((await host.execute("/^(a+)+$/.test('a'.repeat(64) + '!')")).text, /time limit/);
    const children = async (pid) => (await run('pgrep', ['-P', String(pid), '-r', 'R,S,D'])).stdout.match(/\d+/g) ?? [];
    await until('only the spare to be left', async () => (await children(server.pid)).length === 1);
    const [spare] = await children(server.pid);
    process.kill(Number(spare), 'SIGKILL');
    await until('a script to run again', async () => (await host.execute('1 + 1')).text === '2');
  });

  it('execute_read_only refuses writes, and denied tools are hidden', async (t) => {
    const host = await connectHost(t, [...configFlags(DEMOS), '--deny', '*.reboot_*']);
    const code = "await rooms.setVolume({ roomId: 'room-01', level: 5 }); 'set'";
    assert.match((await host.call('execute_read_only', { code })).text, /denied.*only read-only/);
    assert.equal((await host.call('execute_read_only', { code: COUNT_ROOMS })).text, '23');
    assert.equal((await host.execute(code)).text, 'set');
    assert.doesNotMatch(await host.search({ query: 'reboot_room' }), /rebootRoom/);
    assert.match((await host.execute("rooms.rebootRoom({ roomId: 'room-01' })")).text, /denied/);
    const { tools } = await host.client.listTools();
    assert.deepEqual(
      tools.map((tool) => [tool.name, tool.annotations.readOnlyHint]),
      [
        ['search', true],
        ['execute', false],
        ['execute_read_only', true],
      ],
    );
  });

  it('images and links come back as blocks, outside the output limit', async (t) => {
    const [command, ...args] = referenceServer('everything');
    const host = await connectHost(t, [
      ...configFlags({ all: { command, args }, rooms: DEMOS.rooms }),
      '--max-output',
      '400',
    ]);
    const image = await host.execute("(await all.getTinyImage()).find((block) => block.type === 'image')");
    assert.deepEqual(
      image.content.map((block) => [block.type, block.data.length > 400]),
      [['image', true]],
    );
    const link = await host.execute(
      "({ log: (await rooms.getRoomLogs.raw({ roomId: 'room-01', lines: 1 })).content.at(-1) })",
    );
    assert.deepEqual([link.text, link.content[1].type], ['{"log":"[resource_link 1]"}', 'resource_link']);
  });

  it('a dead or silent server holds up no other, and is reported', async (t) => {
    const silent = { command: process.execPath, args: ['-e', 'process.stdin.resume()'] };
    const host = await connectHost(
      t,
      configFlags({ dead: { command: 'no-such-program' }, silent, rooms: DEMOS.rooms }),
    );
    assert.equal((await host.execute(COUNT_ROOMS)).text, '23');
    assert.match(
      await host.search({ query: 'volume' }),
      /function setVolume.*dead is down: .*no-such-program.*; help: .*silent is still starting/s,
    );
    assert.equal((await host.execute('dead.anything().catch((error) => error.kind)')).text, 'unreachable');
    assert.match((await host.execute('Object.keys(dead)')).text, /can't be listed/);
  });

  for (const transport of ['stdio', 'http']) {
    for (const protocolVersion of [OLDER, STATELESS]) {
      it(`it follows list_changed [${transport} ${protocolVersion}]`, async (t) => {
        const server = transport === 'http' && (await startDemo('rooms'));
        if (server) t.after(server.stop);
        const sdk = tempDir();
        writeFile(
          sdk,
          'toolbind.json',
          JSON.stringify({ mcpServers: { rooms: server ? { url: server.url } : DEMOS.rooms } }),
        );
        writeFile(sdk, 'catalogs/rooms.json', JSON.stringify({ protocolVersion, tools: [] }));
        const host = await connectHost(t, ['--sdk', sdk]);
        const isListed = async () => (await host.search({ server: 'rooms' })).includes('rebootRoom');
        await until('the live list', isListed);
        // A reboot lasts two seconds, which a busy machine can miss.
        let nextReboot = 0;
        await until('the tool to go', async () => {
          if (Date.now() > nextReboot) {
            await host.execute("rooms.rebootRoom({ roomId: 'room-01' })");
            nextReboot = Date.now() + 4000;
          }
          return !(await isListed());
        });
        await until('the tool to return', isListed);
      });
    }
  }

  it('it keeps the last good list when a listing fails', async (t) => {
    const sdk = tempDir();
    const url = await serveMcp(t, { 'tools/call': () => ({ content: [{ type: 'text', text: 'pong' }] }) });
    writeFile(sdk, 'toolbind.json', JSON.stringify({ mcpServers: { old: { url } } }));
    writeFile(sdk, 'catalogs/old.json', JSON.stringify(toolList('ping')));
    const host = await connectHost(t, ['--sdk', sdk]);
    await until('the failure', async () => /function ping.*as last listed/s.test(await host.search({ query: 'ping' })));
    assert.equal((await host.execute('old.ping()')).text, 'pong');
  });

  it('shapes seen while serving show in searches, and in type checks', async (t) => {
    const host = await connectHost(t, [...configFlags(DEMOS), '--typecheck']);
    const status = "(await rooms.getRoomStatus({ roomId: 'room-01' }))";
    assert.match(await host.search({ query: 'get_room_status' }), /GetRoomStatusOutput = any/);
    assert.equal((await host.execute(`${status}.volum`)).isError, false);
    assert.match(await host.search({ query: 'get_room_status' }), /volume: number/);
    assert.match((await host.execute(`${status}.volum`)).text, /Did you mean 'volume'/);
  });

  it('a config that lists toolbind does not start it again and again', async (t) => {
    const dir = tempDir();
    const [config, starts] = [path.join(dir, 'mcp.json'), path.join(dir, 'starts')];
    const plain = { command: binary, args: ['serve', '--config', config] };
    const wrapped = {
      command: 'sh',
      args: ['-c', 'echo >> "$2"; exec "$0" serve --config "$1"', binary, config, starts],
    };
    fs.writeFileSync(config, JSON.stringify({ mcpServers: { plain, wrapped, rooms: DEMOS.rooms } }));
    const host = await connectHost(t, ['--config', config]);
    await until('the verdict', async () => (await host.search()).includes('another `toolbind serve`'));
    assert.equal((await host.execute(`if (typeof plain !== 'undefined') throw 1; ${COUNT_ROOMS}`)).text, '23');
    assert.equal(fs.readFileSync(starts, 'utf8'), '\n');
  });

  for (const transport of ['stdio', 'http']) {
    for (const modern of [false, true]) {
      it(`progress is reported, and cancelling stops the calls [${transport}, ${modern ? STATELESS : OLDER}]`, async (t) => {
        const { endpoint, ledger } = await createStage('stdio', { revision: OLDER, calls: [{ do: 'hang' }] });
        const flags = [...configFlags({ faulty: endpoint }), '--max-scripts', '1'];
        const host = await connectHost(t, transport === 'http' ? (await startServe(t, flags)).url : flags, { modern });
        const controller = new AbortController();
        const onprogress = () => ledger.entries('ran').length > 0 && controller.abort();
        await assert.rejects(
          host.execute('await faulty.write().catch(() => {}); await faulty.write()', {
            signal: controller.signal,
            onprogress,
          }),
        );
        await until('the cancellation', () => ledger.entries('cancelled').length === 1);
        assert.equal((await host.execute('1 + 1')).text, '2');
        assert.equal(ledger.entries('ran').length, 1);
      });
    }
  }
});
