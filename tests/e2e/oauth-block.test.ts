/** An entry's own `oauth` block, as each host writes it, and `--redirect-uri`. */
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import path from 'node:path';
import { createInterface } from 'node:readline';
import { describe, it, type TestContext } from 'node:test';
import { binary, readTree, succeed, tempDir, writeFile } from '../support/index.js';
import { advisedCommand, OWN_CLIENT } from '../support/oauth.js';
import { assertFails, stage } from './oauth-stage.js';

const { id, secret } = OWN_CLIENT;
/** The provider takes an id like this without a secret. */
const PUBLIC = 'client-public';

async function freePort(): Promise<number> {
  const server = net.createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as net.AddressInfo;
  await once(server.close(), 'close');
  return port;
}

/** A stage whose user has a home folder of their own, with a config file in it. */
async function withConfig(t: TestContext) {
  const staged = await stage(t);
  const home = tempDir();
  const env = { HOME: home, USERPROFILE: home, OWN: secret };
  const cli = (args: string[]) => staged.cli(args, { env });
  const write = (name: string, config: object | string) =>
    writeFile(home, name, typeof config === 'string' ? config : JSON.stringify(config));
  const withBlock = (oauth: unknown, name = '.mcp.json') =>
    write(name, { mcpServers: { notes: { url: staged.provider.url, oauth } } });
  /** What the last link asked for. */
  const asked = (...keys: string[]) => keys.map((key) => staged.provider.seen.links.at(-1).get(key));
  const logIn = (file: string, ...flags: string[]) => cli(['login', 'notes', '--config', file, ...flags]);
  return { ...staged, home, homeEnv: env, cli, write, withBlock, asked, logIn };
}

/** The file, its contents, and the client, redirect and scope that follow from it. */
type HostCase = (url: string, port: number) => [file: string, config: object | string, asked: (string | RegExp)[]];

const HOSTS: Record<string, HostCase> = {
  'Claude Code': (url, port) => [
    '.mcp.json',
    { mcpServers: { notes: { type: 'http', url, oauth: { clientId: PUBLIC, callbackPort: port, scopes: 'a b' } } } },
    [PUBLIC, `http://localhost:${port}/callback`, 'a b'],
  ],
  'Gemini CLI': (url, port) => {
    const redirectUri = `http://localhost:${port}/oauth/callback`;
    const oauth = { enabled: true, clientId: id, clientSecret: '$OWN', scopes: ['a', 'b'], redirectUri };
    return ['.gemini/settings.json', { mcpServers: { notes: { httpUrl: url, oauth } } }, [id, redirectUri, 'a b']];
  },
  opencode: (url, port) => {
    const oauth = { clientId: id, clientSecret: '{env:OWN}', scope: 'a b', callbackPort: port };
    const redirect = `http://127.0.0.1:${port}/mcp/oauth/callback`;
    return ['opencode.json', { mcp: { notes: { type: 'remote', url, oauth } } }, [id, redirect, 'a b']];
  },
  'opencode 2': (url, port) => {
    const oauth = { client_id: id, client_secret: secret, scope: 'a', redirect_uri: `http://127.0.0.1:${port}` };
    return [
      'opencode.json',
      { mcp: { servers: { notes: { type: 'remote', url, oauth } } } },
      [id, oauth.redirect_uri, 'a'],
    ];
  },
  Cursor: (url, port) => {
    const auth = { CLIENT_ID: id, CLIENT_SECRET: '${env:OWN}', scopes: ['a'], callbackPort: port };
    return [
      '.cursor/mcp.json',
      { mcpServers: { notes: { url, auth } } },
      [id, `http://localhost:${port}/callback`, 'a'],
    ];
  },
  'VS Code': (url, port) => [
    '.vscode/mcp.json',
    { servers: { notes: { type: 'http', url, oauth: { clientId: PUBLIC, callbackPort: port } } } },
    [PUBLIC, `http://127.0.0.1:${port}/`, 'notes:read'],
  ],
  Codex: (url, port) => [
    '.codex/config.toml',
    `mcp_oauth_callback_port = ${port}\n[mcp_servers.notes]\nurl = "${url}"\nscopes = ["a"]\noauth.client_id = "${PUBLIC}"\n`,
    [PUBLIC, `http://127.0.0.1:${port}/callback`, 'a'],
  ],
  Zed: (url) => [
    '.zed/settings.json',
    { context_servers: { notes: { url, oauth: { client_id: id, client_secret: secret } } } },
    [id, /^http:\/\/127\.0\.0\.1:\d+\/callback$/, 'notes:read'],
  ],
  'toolbind.json': (url, port) => [
    'toolbind.json',
    { format: 1, mcpServers: { notes: { url, oauth: { clientId: id, clientSecret: '${OWN}', callbackPort: port } } } },
    [id, `http://localhost:${port}/callback`, 'notes:read'],
  ],
};

describe('the command that a 401 names logs in with the block of', { concurrency: 2 }, () => {
  for (const [host, hostCase] of Object.entries(HOSTS)) {
    it(host, async (t) => {
      const { provider, cli, write, asked, follow, homeEnv } = await withConfig(t);
      provider.metadata = { registration_endpoint: undefined };
      const [name, config, expected] = hostCase(provider.url, await freePort());
      const call = ['call', 'notes.read', '--config', write(name, config)];
      const refused = await cli(call);
      assert.match(advisedCommand(refused.stderr), /^toolbind login notes --config /);
      await follow(refused, { env: homeEnv });
      for (const [index, value] of asked('client_id', 'redirect_uri', 'scope').entries()) {
        const wanted = expected[index];
        if (typeof wanted === 'string') assert.equal(value, wanted);
        else assert.match(value, wanted);
      }
      await succeed(cli(call));
    });
  }
});

// A login would listen on these ports, which any other test may hold. So they are read from what `setup` writes.
it("a block with a client and no port gets its host's port", async (t) => {
  const { provider, env, cli, write } = await withConfig(t);
  // A server that refuses `setup` would stay in its host.
  provider.listsOpenly = true;
  const { url } = provider;
  const oauth = { clientId: PUBLIC };
  const cases: [file: string, config: object, redirectUri: string, callbackPort?: number][] = [
    [
      '.cursor/mcp.json',
      { mcpServers: { a: { url, auth: { CLIENT_ID: PUBLIC } } } },
      'http://localhost/callback',
      8787,
    ],
    ['.vscode/mcp.json', { servers: { b: { type: 'http', url, oauth } } }, 'http://127.0.0.1/', 33418],
    ['opencode.json', { mcp: { c: { type: 'remote', url, oauth } } }, 'http://127.0.0.1/mcp/oauth/callback', 19876],
    ['.gemini/settings.json', { mcpServers: { d: { httpUrl: url, oauth } } }, 'http://localhost/oauth/callback'],
  ];
  const setups = path.join(env.TOOLBIND_HOME, 'setup');
  for (const [name, config, redirectUri, callbackPort] of cases) {
    await succeed(cli(['setup', '--yes', '--config', write(name, config)]));
    const [, moved] = Object.entries(readTree(setups)).find(([file]) => file.endsWith('servers.json'));
    const [server] = Object.values<{ oauth: Record<string, unknown> }>(
      JSON.parse(moved.replace(/^\s*\/\/.*/gm, '')).mcpServers,
    );
    assert.deepEqual([server.oauth.redirectUri, server.oauth.callbackPort], [redirectUri, callbackPort], name);
    fs.rmSync(setups, { recursive: true });
  }
});

describe('a block', { concurrency: 2 }, () => {
  it('gives way to flags', async (t) => {
    const { withBlock, asked, logIn } = await withConfig(t);
    const port = await freePort();
    const file = withBlock({ clientId: id, clientSecret: '${NOT_SET}', scopes: ['a'], callbackPort: port });
    assertFails(await logIn(file), 2, /NOT_SET is not set, and `oauth.clientSecret`/);
    await succeed(logIn(file, '--client-secret-env', 'OWN', '--scope', 'b', '--port', `${port}`));
    assert.deepEqual(asked('client_id', 'scope', 'redirect_uri'), [id, 'b', `http://127.0.0.1:${port}/callback`]);
    await succeed(logIn(file, '--client-id', PUBLIC));
    assert.deepEqual(asked('client_id'), [PUBLIC]);
  });

  it('with only an id needs the secret once', async (t) => {
    const { withBlock, logIn } = await withConfig(t);
    const file = withBlock({ clientId: id });
    assertFails(await logIn(file), 1, /--client-secret-env/);
    await succeed(logIn(file, '--client-secret-env', 'OWN'));
    await succeed(logIn(file));
  });

  it('names a provider that discovery does not find', async (t) => {
    const { provider, withBlock, asked, logIn } = await withConfig(t);
    provider.intercept = ({ url }) => (url.pathname === '/about' ? [503] : undefined);
    assertFails(await logIn(withBlock({})), 1, /HTTP 503/);
    const { issuer } = provider;
    await succeed(logIn(withBlock({ authServerMetadataUrl: `${issuer}/.well-known/oauth-authorization-server` })));
    const endpoints = { authorizationUrl: `${issuer}/authorize?a=1`, tokenUrl: `${issuer}/token`, clientId: PUBLIC };
    assertFails(await logIn(withBlock(endpoints)), 1, /--issuer/);
    await succeed(logIn(withBlock({ ...endpoints, issuer, audiences: ['notes'] })));
    assert.deepEqual(asked('a', 'audience', 'scope'), ['1', 'notes', 'notes:read']);
  });

  it('is reported where it is of no use, and stops no call', async (t) => {
    const { provider, cli, write, withBlock, logIn } = await withConfig(t);
    const warned = await logIn(withBlock({ tokenParamName: secret }));
    assertFails(warned, 0, /`oauth.tokenParamName` that toolbind can't use/);
    for (const [block, message] of [
      [false, /`oauth` is false.*--url/s],
      ['yes', /neither an object nor false/],
      [{ callbackPort: 70000 }, /`oauth.callbackPort` is not a port/],
      [{ clientSecret: [secret] }, /`oauth.clientSecret` is not a string/],
      [{ clientSecret: secret }, /without its id/],
    ]) {
      assertFails(await logIn(withBlock(block)), 2, message);
      await succeed(cli(['call', 'notes.read', '--config', withBlock(block)]));
    }
    const notes = { httpUrl: provider.url, authProviderType: 'google_credentials' };
    assertFails(await logIn(write('.gemini/settings.json', { mcpServers: { notes } })), 2, /only its host has/);
  });

  it("leaves its secret out of an SDK, and works in the SDK's own toolbind.json", async (t) => {
    const { provider, cli, home, withBlock, asked, logIn } = await withConfig(t);
    const file = withBlock({ clientId: id, clientSecret: secret });
    await succeed(logIn(file));
    const sdk = path.join(home, 'sdk');
    await succeed(cli(['--config', file, '--out', sdk, '--lang', 'ts']));
    assert.ok(!Object.values(readTree(sdk)).join().includes(secret));
    const notes = { url: provider.url, oauth: { clientId: PUBLIC } };
    writeFile(sdk, 'toolbind.json', JSON.stringify({ format: 1, mcpServers: { notes } }));
    await succeed(cli(['login', 'notes', '--sdk', sdk]));
    assert.deepEqual(asked('client_id'), [PUBLIC]);
  });
});

describe('--redirect-uri', { concurrency: 2 }, () => {
  it('is listened at, with a free port if it has none', async (t) => {
    const { login, asked } = await withConfig(t);
    const uri = `http://localhost:${await freePort()}/a/:b`;
    await succeed(login('--redirect-uri', uri));
    assert.deepEqual(asked('redirect_uri'), [uri]);
    for (const portless of ['http://localhost/back', 'http://localhost:0/back']) {
      await succeed(login('--redirect-uri', portless));
      assert.match(asked('redirect_uri')[0], /^http:\/\/localhost:[1-9]\d+\/back$/);
    }
  });

  it('is pasted back if it is not on this machine', async (t) => {
    const { provider, env, call } = await stage(t);
    const words = ['login', '--url', provider.url, '--no-browser', '--redirect-uri', 'editor://app/back'];
    const child = spawn(binary, words, { env });
    t.after(() => child.kill());
    const exited = once(child, 'exit');
    for await (const line of createInterface(child.stderr)) {
      if (!line.startsWith('  http')) continue;
      const approved = await fetch(line.trim(), { redirect: 'manual' });
      child.stdin.end(`${approved.headers.get('location')}\n`);
    }
    assert.deepEqual(await exited, [0, null]);
    await succeed(call());
  });

  it('is refused if it is no URI, or is not safe', async (t) => {
    const { provider, login } = await stage(t);
    for (const uri of ['callback', 'localhost:8080', 'http://localhost/a#b', 'http://other.example/callback']) {
      assertFails(await login('--redirect-uri', uri), 2, /the redirect .*help: /s);
    }
    assertFails(await login('--no-browser', '--redirect-uri', 'editor://app/back'), 1, /no address was pasted/);
    assert.deepEqual(provider.seen.links, []);
  });
});
