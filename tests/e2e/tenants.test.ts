/**
 * Plays the table of tenant cases in Rust and on Node. Each runtime has a driver in tenants/, which speaks the JSON
 * lines of the fault table's drivers, with the operations `open`, `tenant`, `call`, `items` and `close`.
 */
import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import path from 'node:path';
import { after, describe, test } from 'node:test';
import { startDriver } from '../faults/driver.js';
import { bundle, WITH_PACKAGES } from '../support/bundle.js';
import { targetDir, tempDir, writeFile } from '../support/folders.js';
import { startTenantServer, type TenantWorld } from '../support/tenants.js';
import { CASES, type Caller, type Client, RUST_CASES, type Settings } from './tenants/cases.js';

const DRIVERS = {
  rust: async () => [path.join(targetDir, 'debug/tenant-driver')],
  node: async () => [process.execPath, await bundle('tests/e2e/tenants/node.ts', WITH_PACKAGES)],
};
const TOOLS = [
  { name: 'list', paging: { argument: 'cursor', style: 'cursor', next: '/next_cursor', items: '/items' } },
];

type Driver = ReturnType<typeof startDriver>;

const server = await startTenantServer();
after(server.stop);
const home = tempDir();
let clients = 0;

async function ask<T>(driver: Driver, request: object): Promise<T> {
  const { value, error } = (await driver.send(request).reply) as { value: T; error?: { message: string } };
  if (error) throw Object.assign(new Error(error.message), error);
  return value;
}

async function newClient(driver: Driver, request: object): Promise<Client> {
  const client = `client-${++clients}`;
  await ask(driver, { ...request, client });
  return {
    tenant: (headers) => newClient(driver, { op: 'tenant', from: client, headers }),
    call: (tool, options) => ask<Caller>(driver, { op: 'call', client, tool, input: {}, ...options }),
    items: (options) => ask<Caller[]>(driver, { op: 'items', client, tool: 'list', input: {}, ...options }),
    close: () => ask(driver, { op: 'close', client }),
  };
}

/** Writes the file that `toolbind login` would. */
function storeLogin(url: string, token: string) {
  const grant = {
    format: 1,
    url,
    resource: url,
    authority: { authorization_endpoint: url, token_endpoint: url },
    client: { id: 'tests', redirect_uri: url, is_given: false },
    scopes: [],
    tokens: { access_token: token },
  };
  writeFile(home, `tokens/${createHash('sha256').update(url).digest('hex')}.json`, JSON.stringify(grant));
}

function open(driver: Driver, { url }: TenantWorld, { endpoint, reconnect, storedToken, ...settings }: Settings = {}) {
  if (storedToken) storeLogin(url, storedToken);
  const stored = endpoint?.command ? endpoint : { url, ...endpoint };
  const manifest = { name: 'tenants', endpoint: stored, reconnect, tools: TOOLS };
  return newClient(driver, { op: 'open', manifest, ...settings });
}

for (const [runtime, command] of Object.entries(DRIVERS)) {
  describe(runtime, () => {
    let starting: Promise<Driver> | undefined;
    after(async () => (await starting)?.end('eof'));

    for (const { name, stateless, play } of runtime === 'rust' ? [...CASES, ...RUST_CASES] : CASES) {
      for (const kind of stateless ? (['sessions', 'stateless'] as const) : (['sessions'] as const)) {
        test(`${runtime}: ${name}${kind === 'stateless' ? ' (no sessions)' : ''}`, async () => {
          starting ??= command().then((line) => startDriver(line, { TOOLBIND_HOME: home }));
          const [driver, world] = [await starting, server.newWorld(kind)];
          await play((settings) => open(driver, world, settings), world);
          assert.deepEqual((await world.report()).wrong, []);
        });
      }
    }
  });
}
