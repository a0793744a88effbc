/** Paging goes on from the same cursor when the server is killed and restarted half-way. */
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { before, test } from 'node:test';
import { binary, buildRust, generateSdk, run, runScript, startDemo, succeed, tempDir } from '../support/index.js';

const pidFile = path.join(tempDir(), 'pid');
let sdk;
let everyRoom;
const languages = {};

// Each program prints every room, and kills the server whose id is in the file once it has twelve.
before(async () => {
  sdk = await generateSdk(['--', 'sh', '-c', 'echo $$ > "$1"; exec "$0" demo rooms', binary, pidFile]);
  const script = `
    import fs from 'node:fs';
    import * as rooms from './servers/rooms/index.js';

    let seen = 0;
    for await (const room of rooms.listRooms.items()) {
      console.log(room);
      if (++seen === Number(process.env.KILL_AT)) process.kill(Number(fs.readFileSync(process.env.PID_FILE!, 'utf8')), 'SIGKILL');
    }`;
  const program = await buildRust(
    sdk,
    ['rooms'],
    `use futures::TryStreamExt;

    #[tokio::main]
    async fn main() -> Result<(), Box<dyn std::error::Error>> {
        let mut rooms = rooms_mcp::Client::new()?.list_rooms(rooms_mcp::ListRoomsInput::new()).items();
        let mut seen = 0;
        while let Some(room) = rooms.try_next().await? {
            println!("{room}");
            seen += 1;
            if seen.to_string() == std::env::var("KILL_AT")? {
                let pid = std::fs::read_to_string(std::env::var("PID_FILE")?)?;
                assert!(std::process::Command::new("sh").args(["-c", "kill -9 $0", pid.trim()]).status()?.success());
            }
        }
        Ok(())
    }`,
  );
  languages.TypeScript = (env) => succeed(runScript(sdk, script, { env: { PID_FILE: pidFile, ...env } }));
  languages.Rust = (env) => succeed(run(program, [], { env: { PID_FILE: pidFile, ...env } }));
  everyRoom = await languages.Rust({ KILL_AT: '0' });
  assert.equal(new Set(everyRoom.trim().split('\n')).size, 23);
});

for (const language of ['TypeScript', 'Rust']) {
  test(`${language} over stdio`, async () => {
    assert.equal(await languages[language]({ KILL_AT: '12' }), everyRoom);
  });

  test(`${language} over HTTP`, async (t) => {
    const first = await startDemo('rooms');
    fs.writeFileSync(pidFile, String(first.pid));
    const second = first.exited.then(() => startDemo('rooms', first.port));
    t.after(async () => {
      await first.stop();
      await (await second).stop();
    });
    assert.equal(await languages[language]({ KILL_AT: '12', ROOMS_MCP_URL: first.url }), everyRoom);
    assert.notEqual((await second).pid, first.pid);
  });
}
