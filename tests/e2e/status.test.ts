/** `toolbind status`. */
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { archiveServer } from '../support/archive.js';
import {
  configFlags,
  connectHost,
  DEMOS,
  root,
  serveHttp,
  startServe,
  succeed,
  tempDir,
  toolbind,
  writeFile,
} from '../support/index.js';
import { configOf, newUser } from '../support/setup.js';

const SECRET = 'hunter2-0123456789abcdef';

test('it counts the tools under each rule, and names the globs that match none', async () => {
  const config = {
    mcpServers: DEMOS,
    settings: {
      docs: { filter: ['!get_page'], tools: { serch_docs: { readOnly: true } }, inheritEnv: ['AWS_*', 'TZ'] },
    },
    policy: { deny: ['rooms.reboot_*', 'rooms.delete_*'], askWrites: true },
  };
  const flags = ['--config', writeFile(tempDir(), 'mcp.json', JSON.stringify(config))];
  const { servers, warnings } = JSON.parse(await succeed(toolbind(['status', '--json', ...flags])));
  const up = { source: flags[1], state: 'up', login: null, error: null };
  assert.deepEqual(servers, [
    { ...up, name: 'docs', tools: 2, rules: { denied: 1, asked: 0, allowed: 1 } },
    { ...up, name: 'rooms', tools: 5, rules: { denied: 1, asked: 1, allowed: 3 } },
  ]);
  assert.equal(warnings.length, 3);
  assert.match(
    warnings.join('\n'),
    /lists no tool "serch_docs".*\n.*`AWS_\*`.*no globs.*\n.*`rooms\.delete_\*` matches no tool/,
  );
  assert.match(await succeed(toolbind(['status', ...flags])), /rooms +up, 5 tools \(3 allowed, 1 asked, 1 denied\)/);
});

test('it says why each server is down and what to do, shows no secret, and exits 3', async (t) => {
  const refusing = await serveHttp(t, (request, response) =>
    response.writeHead(401).end(request.headers.authorization),
  );
  const flags = configFlags({
    docs: DEMOS.docs,
    missing: { command: 'no-such-program-anywhere' },
    crashing: { command: 'sh', args: ['-c', 'echo "bad key $API_KEY" >&2; exit 1'], env: { API_KEY: SECRET } },
    anonymous: { url: refusing },
    refused: { url: refusing, headers: { Authorization: `Bearer ${SECRET}` } },
    retired: { type: 'sse', url: refusing },
  });
  const [json, text] = await Promise.all([toolbind(['status', '--json', ...flags]), toolbind(['status', ...flags])]);
  const servers = Object.fromEntries(JSON.parse(json.stdout).servers.map((it: { name: string }) => [it.name, it]));
  assert.equal(servers.docs.state, 'up');
  for (const [name, state, login, why] of [
    ['missing', 'down', null, /not found/],
    ['crashing', 'down', null, /bad key/],
    ['anonymous', 'needs_login', 'none', /toolbind login anonymous/],
    ['refused', 'needs_login', 'header', /valid token/],
    ['retired', 'down', null, /HTTP\+SSE/],
  ] as const) {
    assert.deepEqual([servers[name].state, servers[name].login], [state, login], name);
    assert.match(JSON.stringify(servers[name].error), why);
    assert.ok(text.stdout.includes(servers[name].error.help), text.stdout);
  }
  for (const { status, stdout, stderr } of [json, text]) {
    assert.equal(status, 3);
    assert.ok(!(stdout + stderr).includes(SECRET));
  }
});

test('it gives up on a server that never answers', async (t) => {
  const { status, stdout } = await toolbind(['status', '--timeout', '0.2', '--url', await serveHttp(t, () => {})]);
  assert.equal(status, 3);
  assert.match(stdout, /down.*no answer within 200ms/s);
});

test('it refreshes the catalog that serve searches', async (t) => {
  const log = path.join(tempDir(), 'log');
  const args = [path.join(root, 'tests/servers/counter.mjs'), log];
  const flags = configFlags({ counter: { command: process.execPath, args } });
  await succeed(toolbind(['status', ...flags]));
  fs.writeFileSync(`${log}.tool`, 'peek');
  await succeed(toolbind(['status', ...flags]));
  const starts = fs.readFileSync(log, 'utf8');
  const host = await connectHost(t, flags, { env: { TOOLBIND_HOME: process.env.TOOLBIND_HOME as string } });
  assert.match(await host.search({ query: 'peek' }), /function peek/);
  assert.equal(fs.readFileSync(log, 'utf8'), starts);
});

test('it asks for no list that a filter excludes, and for none of another serve', async (t) => {
  const [filtered, inner] = [archiveServer({}), archiveServer({})];
  const { url } = await startServe(t, configFlags({ inner: inner.entry }));
  const config = {
    mcpServers: { filtered: filtered.entry, gateway: { url } },
    settings: { filtered: { filter: ['!resources/read'] } },
  };
  const flags = ['--config', writeFile(tempDir(), 'mcp.json', JSON.stringify(config))];
  const { servers } = JSON.parse((await toolbind(['status', '--json', '--timeout', '100', ...flags])).stdout);
  assert.deepEqual(
    servers.map(({ state }) => state),
    ['up', 'left_out'],
  );
  assert.deepEqual(['prompts/list', 'resources/list', 'resources/templates/list'].map(filtered.count), [1, 0, 0]);
  // `serve` fetches the other lists by itself, but templates only when it is asked for them.
  assert.equal(inner.count('resources/templates/list'), 0);
});

test('after a setup, it reports the servers behind the entry, and names those that stayed', async () => {
  const home = tempDir();
  const options = {
    cwd: home,
    env: { HOME: home, XDG_CONFIG_HOME: path.join(home, '.config'), TOOLBIND_HOME: tempDir() },
  };
  const mcpServers = { ...DEMOS, old: { type: 'sse', url: 'http://127.0.0.1:1/sse' } };
  const file = writeFile(home, '.mcp.json', JSON.stringify({ mcpServers }));
  await succeed(toolbind(['setup', '--yes', '--config', file], options));
  const names = (list: { name: string }[]) => list.map(({ name }) => name);
  const status = async (...flags: string[]) =>
    JSON.parse(await succeed(toolbind(['status', '--json', ...flags], options)));
  for (const { servers, stayed } of [await status(), await status('--config', file)]) {
    assert.deepEqual([names(servers), names(stayed)], [['docs', 'rooms'], ['old']]);
    assert.match(stayed[0].reason, /SSE/);
  }
  assert.deepEqual(names((await status('--server', 'rooms')).servers), ['rooms']);
  assert.equal((await toolbind(['status', '--server', 'nobody'], options)).status, 2);
});

test('a file that cannot be read is an error, and the servers of the others are still reported', async () => {
  const user = newUser();
  const broken = user.host('project/.mcp.json', { docs: DEMOS.docs });
  user.host('home/.cursor/mcp.json', { rooms: DEMOS.rooms });
  assert.match((await user.cli(['status'])).stderr, /no host is set up; `toolbind setup`/);
  await user.setup();
  const config = configOf(broken);
  const record = path.join(path.dirname(config), 'record.json');
  for (const [file, damage] of [
    [config, () => fs.writeFileSync(config, '{')],
    [config, () => fs.rmSync(config)],
    [record, () => fs.writeFileSync(record, '{')],
  ] as const) {
    damage();
    const { status, stdout, stderr } = await user.cli(['status', '--json']);
    const { servers, errors } = JSON.parse(stdout);
    assert.deepEqual([status, servers.length, servers[0].name, servers[0].state], [2, 1, 'rooms', 'up']);
    assert.deepEqual(errors, [stderr.trimEnd()]);
    assert.ok(stderr.includes(file), stderr);
  }
  // The server that is asked for may be in the file that can't be read, so that file must be named.
  const { status, stdout, stderr } = await user.cli(['status', '--server', 'docs']);
  assert.deepEqual([status, stdout], [2, '']);
  assert.ok(stderr.includes(record), stderr);
});

test('a setting with which serve would not start is an error', async () => {
  for (const key of ['idleStop', 'cache', 'roots', 'maxOutput', 'timeZone']) {
    const config = { mcpServers: { docs: DEMOS.docs }, serve: { [key]: 'soon' } };
    const flags = ['--config', writeFile(tempDir(), 'mcp.json', JSON.stringify(config))];
    const [status, serve] = await Promise.all([toolbind(['status', ...flags]), toolbind(['serve', ...flags])]);
    assert.deepEqual([status.status, serve.status, status.stderr], [2, 2, serve.stderr]);
    assert.ok(status.stderr.includes(`serve.${key}`), status.stderr);
    assert.match(status.stdout, /docs +up/);
  }
});
