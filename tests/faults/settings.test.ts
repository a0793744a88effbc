/** `repeatable`, `reconnect` and `maxTries` in toolbind.json reach generated code, and win over the server's annotations. */
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { before, test } from 'node:test';
import { buildRust, editConfig, generateSdk, run, runInSandbox, runScript, succeed } from '../support/index.js';
import { OLDER } from './case.js';
import { createStage } from './stage.js';

const DIE = { do: 'die-during' };
/** Each server is sent `write`, then `read`, which it marks read-only. It dies in the first try of each that it gets. */
const SERVERS = {
  plain: { calls: [DIE, DIE], outcomes: 'outcome_unknown ok', ran: ['write', 'read', 'read'] },
  marked: {
    settings: { tools: { write: { repeatable: true }, read: { repeatable: false } } },
    calls: [DIE, null, DIE],
    outcomes: 'ok outcome_unknown',
    ran: ['write', 'write', 'read'],
  },
  stateful: { settings: { reconnect: false }, calls: [DIE], outcomes: 'outcome_unknown unreachable', ran: ['write'] },
  hasty: {
    settings: { maxTries: 1 },
    calls: [DIE, DIE],
    outcomes: 'outcome_unknown outcome_unknown',
    ran: ['write', 'read'],
  },
};
const NAMES = Object.keys(SERVERS);

const SCRIPT = `
  ${NAMES.map((name) => `import * as ${name} from './servers/${name}/index.js';`).join('\n')}

  const outcome = (call: Promise<unknown>) => call.then(() => 'ok', (error) => error.kind);
  for (const server of [${NAMES}]) console.log(await outcome(server.write()), await outcome(server.read()));`;

const PROGRAM = `
  macro_rules! report {
      ($server:ident) => {
          let client = $server::Client::new()?;
          let write = client.write($server::WriteInput::new()).await.map_or_else(|error| error.kind().as_str(), |_| "ok");
          let read = client.read($server::ReadInput::new()).await.map_or_else(|error| error.kind().as_str(), |_| "ok");
          println!("{write} {read}");
      };
  }

  #[tokio::main]
  async fn main() -> Result<(), Box<dyn std::error::Error>> {
      ${NAMES.map((name) => `report!(${name}_mcp);`).join('\n')}
      Ok(())
  }`;

let sdk;
const ledgers = {};

before(async () => {
  for (const [name, { calls }] of Object.entries(SERVERS)) {
    const { ledger, endpoint } = await createStage('stdio', { revision: OLDER, calls });
    ledgers[name] = ledger;
    sdk = await generateSdk(['--name', name, '--', endpoint.command, ...endpoint.args], sdk);
  }
  editConfig(sdk, { settings: Object.fromEntries(NAMES.map((name) => [name, SERVERS[name].settings])) });
  await generateSdk([], sdk);
});

const RUNTIMES = {
  node: () => runScript(sdk, SCRIPT),
  sandbox: () => runInSandbox(SCRIPT, ['--sdk', sdk]),
  rust: async () => run(await buildRust(sdk, NAMES, PROGRAM), []),
};

for (const [runtime, start] of Object.entries(RUNTIMES)) {
  test(runtime, async () => {
    for (const name of NAMES) fs.rmSync(ledgers[name].file, { force: true });
    assert.equal(await succeed(start()), NAMES.map((name) => `${SERVERS[name].outcomes}\n`).join(''));
    for (const name of NAMES) {
      assert.deepEqual(
        ledgers[name].entries('ran').map(({ tool }) => tool),
        SERVERS[name].ran,
        name,
      );
    }
  });
}
