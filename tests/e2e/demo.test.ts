import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { runScript, succeed, tempDir, toolbind } from '../support/index.js';

test('demo generates a working SDK into a temporary folder, and says where', async () => {
  const [cwd, TMPDIR] = [tempDir(), tempDir()];
  const shown = await succeed(toolbind(['demo'], { cwd, env: { TMPDIR } }));
  assert.match(shown, /2 servers, 7 tools, 0 warnings/);
  assert.match(shown, /15 hits in 4 replies/);
  assert.deepEqual(fs.readdirSync(cwd), []);

  const sdk = path.join(TMPDIR, ...fs.readdirSync(TMPDIR));
  assert.ok(shown.includes(sdk));
  const script = `
    import { closeMcp } from './client.js';
    import { listRooms } from './servers/rooms/index.js';
    const rooms = [];
    for await (const id of listRooms.items()) rooms.push(id);
    console.log(String(rooms.length));
    await closeMcp();`;
  assert.equal(await succeed(runScript(sdk, script)), '23\n');
});
