/** Logging in, and living on the stored tokens. */
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { createInterface } from 'node:readline';
import { describe, it } from 'node:test';
import {
  binary,
  buildRust,
  codeBlocks,
  generateSdk,
  readTree,
  runScript,
  serveHttp,
  serveMcp,
  succeed,
  tempDir,
  toolList,
  writeFile,
} from '../support/index.js';
import { advisedCommand, OWN_CLIENT } from '../support/oauth.js';
import { assertFails, stage } from './oauth-stage.js';

describe('login', () => {
  it('is the command that a 401 names, and keeps tokens where only the user can read them', async (t) => {
    const { provider, call, follow, folder, file } = await stage(t);
    const refused = await call();
    assert.equal(refused.status, 3);
    assert.equal(advisedCommand(refused.stderr), `toolbind login --url ${provider.url}`);
    await follow(refused);
    assert.deepEqual(JSON.parse(await succeed(call())), { scope: 'notes:read' });
    assert.equal(fs.statSync(folder).mode & 0o777, 0o700);
    for (const name of fs.readdirSync(folder)) assert.equal(fs.statSync(path.join(folder, name)).mode & 0o777, 0o600);
    assert.equal(JSON.parse(fs.readFileSync(file(), 'utf8')).format, 1);
  });

  it('takes the redirect pasted back, and ignores a visit that is not its own', async (t) => {
    const { provider, env, call } = await stage(t);
    const child = spawn(binary, ['login', '--url', provider.url, '--no-browser'], { env });
    t.after(() => child.kill());
    const exited = once(child, 'exit');
    const link = await new Promise((resolve) => {
      createInterface(child.stderr).on('line', (line) => line.startsWith('  http') && resolve(line.trim()));
    });
    const stray = await fetch(`${new URL(link).searchParams.get('redirect_uri')}?code=other&state=other`);
    assert.equal(stray.status, 400);
    const approved = await fetch(link, { redirect: 'manual' });
    child.stdin.end(`\r\n "${approved.headers.get('location')}" \r\n`);
    assert.deepEqual(await exited, [0, null]);
    assert.equal(provider.seen.links.length, 1);
    await succeed(call());
  });

  it('uses a registered client on a fixed port, for refreshes and for the next login too', async (t) => {
    const { provider, cli, login, call } = await stage(t);
    provider.metadata = { registration_endpoint: undefined };
    assertFails(await login(), 1, /--client-id/);
    const flags = ['login', '--url', provider.url, '--client-id', OWN_CLIENT.id, '--client-secret-env', 'OWN'];
    assertFails(await cli(flags), 2, /is not set/);
    assertFails(await login('--port', new URL(provider.url).port), 2, /can't listen/);
    const env = { OWN: OWN_CLIENT.secret };
    await succeed(cli(flags, { env }));
    const redirect = provider.seen.links[0].get('redirect_uri');
    await succeed(login('--port', new URL(redirect).port));
    assert.equal(provider.seen.links[1].get('redirect_uri'), redirect);
    provider.accessTokens.clear();
    await succeed(call());
  });

  for (const scope of ['notes:write', "it's;$(false)"]) {
    it(`adds the scope that a 403 names: ${scope}`, async (t) => {
      const { provider, login, call, follow } = await stage(t);
      provider.writeScope = scope;
      await succeed(login());
      await follow(await call('write'));
      assert.deepEqual(JSON.parse(await succeed(call('write'))), { scope: `notes:read ${scope}` });
    });
  }

  it('is named with the variable that a URL has, not its value', async (t) => {
    const { provider, cli, follow } = await stage(t);
    const env = { NOTES_HOST: new URL(provider.url).host };
    const call = () =>
      cli(['call', 'read', '--name', 'notes', '--url', 'http://${NOTES_HOST}/mcp?key=private'], { env });
    const refused = await call();
    assert.equal(advisedCommand(refused.stderr), "toolbind login notes --url 'http://${NOTES_HOST}/mcp'");
    await follow(refused, { env });
    await succeed(call());
  });

  for (const [name, change, message] of [
    ['the user declines', { redirect: { error: 'access_denied' } }, /refused: access_denied/],
    ['another issuer answers', { redirect: { iss: 'other' } }, /issuer mismatch/],
    ['the link is not http', { metadata: { authorization_endpoint: 'mailto:someone' } }, /neither https/],
    ['there is no PKCE', { metadata: { code_challenge_methods_supported: ['plain'] } }, /PKCE/],
    ['the resource is another', { resource: 'urn:other' }, /resource mismatch/],
  ]) {
    it(`stores nothing if ${name}`, async (t) => {
      const { provider, login, files } = await stage(t);
      Object.assign(provider, change);
      const refused = await login();
      assertFails(refused, 1, message);
      assert.match(refused.stderr, /help: /);
      assert.deepEqual(files(), []);
    });
  }

  it('says why it would be of no use', async (t) => {
    const { provider, cli, login } = await stage(t);
    assertFails(await cli(['login', '--', 'toolbind', 'demo', 'docs']), 2, /stdio server has no login/);
    assertFails(await login('-H', 'Authorization: Bearer mine'), 1, /would win over a login/);
    const open = await serveMcp(t, { 'tools/list': () => toolList('read') });
    assertFails(await cli(['login', '--url', open]), 1, /asks for no login/);
    const pasted = await cli(['login', '--url', provider.url, '--no-browser'], { input: 'just-a-code\n' });
    assertFails(pasted, 1, /paste the whole address/);
  });
});

describe('stored tokens', () => {
  it('serve generate, call and the sandbox, stay out of the SDK, and end with logout', async (t) => {
    const { provider, cli, login, sdk: generate, files } = await stage(t);
    await succeed(login());
    const sdk = await generate();
    assert.doesNotMatch(Object.values(readTree(sdk)).join(), /secret-[0-9a-f]{8}/);
    provider.accessTokens.clear();
    const input = `import { read } from './servers/notes/index.js';
      console.log((await Promise.all(Array.from({ length: 20 }, () => read({})))).length);`;
    assert.equal(await succeed(cli(['run', '-', '--sdk', sdk], { input })), '20\n');
    assert.equal(provider.seen.refreshes, 1);

    assert.equal(await succeed(cli(['logout', 'notes', '--sdk', sdk])), 'Logged out of notes.\n');
    assert.deepEqual([files(), provider.refreshTokens.size], [[], 0]);
    assertFails(await cli(['call', 'notes.read', '--sdk', sdk]), 3, /toolbind login notes/);
    assert.equal(await succeed(cli(['logout', 'notes', '--sdk', sdk])), 'There was no login to notes.\n');
    await succeed(cli(['login', 'notes', '--sdk', sdk]));
    await succeed(cli(['call', 'notes.read', '--sdk', sdk]));
  });

  it('go to no other server, and give way to a header', async (t) => {
    const { provider, cli, login, call, sdk } = await stage(t);
    await succeed(login());
    const received = [];
    const other = await serveHttp(t, (request, response) => {
      received.push(request.headers.authorization);
      response.writeHead(401).end();
    });
    assertFails(await cli(['call', 'notes.read', '--sdk', await sdk()], { env: { NOTES_MCP_URL: other } }), 3, /401/);
    const withHeader = await cli(['call', 'read', '--url', provider.url, '-H', 'authorization: Bearer mine']);
    assertFails(withHeader, 3, /valid token in the `Authorization` header, or remove it/);
    provider.mcpReply = [307, undefined, { location: other }];
    assertFails(await call(), 3, /not followed/);
    assert.deepEqual(received, [undefined]);
  });

  it('are renewed before they expire, once for many processes', async (t) => {
    const { provider, login, call, age } = await stage(t);
    // A bare origin is a name that a URL parser would change.
    provider.resource = new URL(provider.url).origin;
    await succeed(login());
    provider.seen.refusals = 0;
    for (const refreshes of [1, 2]) {
      age(3590);
      await Promise.all(Array.from({ length: 6 }, () => succeed(call())));
      assert.deepEqual([provider.seen.refreshes, provider.seen.refusals], [refreshes, 0]);
    }
  });

  it('are renewed once after a 401, and no more', async (t) => {
    const { provider, login, call } = await stage(t);
    await succeed(login());
    provider.mcpReply = [401];
    assertFails(await call(), 3, /toolbind login/);
    assert.equal(provider.seen.refreshes, 1);
  });

  it('outlast an authorisation server that is down', async (t) => {
    const { provider, login, call, age } = await stage(t);
    await succeed(login());
    provider.tokenReply = [503];
    age(3575);
    await succeed(call());
    age(100);
    assertFails(await call(), 3, /can't be renewed/);
    provider.tokenReply = undefined;
    await succeed(call());
  });

  it('lead back to login once they are revoked, or their file is unusable', async (t) => {
    const { provider, login, call, follow, file } = await stage(t);
    await succeed(login());
    provider.accessTokens.clear();
    provider.refreshTokens.clear();
    await call();
    await follow(await call());
    assert.equal(provider.seen.refreshes, 1);
    for (const [text, message] of [
      ['{"tok', /is damaged/],
      ['{"format": 2}', /newer version/],
    ]) {
      fs.writeFileSync(file(), text);
      const refused = await call();
      assertFails(refused, 3, message);
      await follow(refused);
      await succeed(call());
    }
  });

  it('leave no trace for a server that needs none', async (t) => {
    const { cli, env } = await stage(t);
    const url = await serveMcp(t, { 'tools/list': () => toolList('read'), 'tools/call': () => ({ content: [] }) });
    await succeed(cli(['call', 'read', '--url', url]));
    assert.equal(fs.existsSync(env.TOOLBIND_HOME), false);
  });
});

it('a generated Rust client uses stored tokens, or its own', async (t) => {
  const { provider, env, program, login, sdk } = await stage(t);
  await succeed(login());
  const source = `use notes_mcp::{Client, runtime::{Error, call_mcp_tool, serde_json::{Value, json}}};
    async fn read(client: &Client) -> Result<Value, Error> { call_mcp_tool(client.mcp(), "read", json!({})).await }
    async fn vault_token(refused: Option<String>) -> Result<String, std::env::VarError> {
        std::env::var(if refused.as_deref() == Some("stale") { "FRESH" } else { "FIRST" })
    }
    #[tokio::main]
    async fn main() -> Result<(), Error> {
        let client = match std::env::args().nth(1).as_deref() {
            Some("off") => Client::builder().no_stored_tokens().build()?,
            Some("own") => { ${codeBlocks('docs/oauth.md', 'rust')[0]} client }
            _ => Client::new()?,
        };
        println!("{}", read(&client).await?);
        std::io::stdin().read_line(&mut String::new()).unwrap();
        futures::future::try_join_all((0..50).map(|_| read(&client))).await.map(drop)
    }`;
  const client = await buildRust(await sdk(), ['notes'], source);

  await t.test('one refresh serves all the calls that meet a 401', async () => {
    const child = spawn(client, [], { env });
    const exited = once(child, 'exit');
    await Promise.race([once(child.stdout, 'data'), exited]);
    provider.accessTokens.clear();
    child.stdin.end();
    assert.deepEqual(await exited, [0, null]);
    assert.equal(provider.seen.refreshes, 1);
  });
  await t.test('stored tokens can be turned off', async () => {
    assertFails(await program(client, ['off']), 1, /\[auth\].*stored tokens are turned off/s);
  });
  await t.test('a provider is told which token was refused', async () => {
    provider.accessTokens.set('fresh', 'service');
    const own = (env) => program(client, ['own'], { env });
    assert.equal(await succeed(own({ FIRST: 'stale', FRESH: 'fresh' })), '{"scope":"service"}\n');
    assertFails(await own({ FIRST: 'stale', FRESH: 'secret-0badbad0' }), 1, /\[hidden\].*`token_provider`/s);
    assertFails(await own({}), 1, /\[auth\].*the token provider failed/);
  });
});

it('on Node, a 401 advises what helps there', async (t) => {
  const { provider } = await stage(t);
  provider.accessTokens.set('service', 'service');
  const sdk = await generateSdk(['--catalog', writeFile(tempDir(), 'notes.json', JSON.stringify(toolList('read')))]);
  const script = `import { configureMcp } from './client.js';
    import { read } from './servers/notes/index.js';
    await read({}).catch((error) => console.log(error.kind, error.help));
    configureMcp('notes', { authProvider: { token: async () => 'service' } });
    console.log(JSON.stringify(await read({})));`;
  const output = await succeed(runScript(sdk, script, { env: { NOTES_MCP_URL: provider.url } }));
  assert.match(output, /^auth .*pass an `authProvider` to configureMcp\n\{"scope":"service"\}\n$/);
});
