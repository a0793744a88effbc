import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { runScript, succeed, tempDir, toolbind } from '../support/index.js';

test('demo generates a working SDK, runs a script on it, and counts the bytes', async () => {
  const [cwd, TMPDIR] = [tempDir(), tempDir()];
  const shown = await succeed(toolbind(['demo'], { cwd, env: { TMPDIR, PATH: '' } }));
  assert.match(shown, /2 servers, 7 tools, 0 warnings/);
  assert.deepEqual(fs.readdirSync(cwd), []);

  const sdk = path.join(TMPDIR, ...fs.readdirSync(TMPDIR));
  const again = ['run', '--sdk', sdk, path.join(sdk, 'script.ts')];
  assert.ok(shown.includes(`toolbind ${again.join(' ')}`));
  const { result, calls } = JSON.parse(await succeed(toolbind([...again, '--json'])));
  assert.equal(result, '15 pages mention "matrix"; 4 of 23 rooms are in a call: room-05, room-10, room-15, room-20');
  const bytes = calls.reduce((sum, call) => sum + call.bytes, 0);
  assert.ok(
    shown.includes(`${result}\n\nThat is ${result.length} bytes. The 30 calls behind it brought ${bytes} bytes`),
  );

  const script = `
    import { closeMcp } from './client.js';
    import { listRooms } from './servers/rooms/index.js';
    const rooms = [];
    for await (const id of listRooms.items()) rooms.push(id);
    console.log(String(rooms.length));
    await closeMcp();`;
  assert.equal(await succeed(runScript(sdk, script)), '23\n');
});
