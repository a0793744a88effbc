/** Several entries on one URL, each as its own account. */
import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { configFlags, PATH, succeed, tempDir, toolbind } from '../support/index.js';
import { advisedCommand, BROWSER, Provider } from '../support/oauth.js';

/** An account is told by its scope, which the server's tool gives back. */
async function stage(t, clubQuery = '') {
  const provider = await Provider.start(t);
  const { url } = provider;
  const folder = path.join(tempDir(), 'tokens');
  const env = { TOOLBIND_HOME: path.dirname(folder), BROWSER, PATH };
  const cli = (args, input?) => toolbind(args, { env, input });
  const config = configFlags({ work: { url }, home: { url }, club: { url: url + clubQuery } });
  const account = (scope) => scope?.split(' ').at(-1) ?? 'nobody';
  return {
    provider,
    cli,
    config,
    folder,
    sharedFile: path.join(folder, `${createHash('sha256').update(url).digest('hex')}.json`),
    login: (name, as) => succeed(cli(['login', name, '--scope', as, ...config])),
    logout: (name) => succeed(cli(['logout', name, '--server', name, ...config])),
    /** Who `work`, `home` and `club` are. */
    async accounts(source = config) {
      const script = 'return Promise.all([work, home, club].map((it) => it.read().then((r) => r.scope, () => null)))';
      return JSON.parse(await succeed(cli(['run', '-', ...source], script)))
        .map(account)
        .join(' ');
    },
    async accountOfUrl() {
      return account(JSON.parse((await cli(['call', 'read', '--url', url])).stdout || '{}').scope);
    },
  };
}

test('each entry keeps its own login', async (t) => {
  const { provider, cli, config, login, logout, accounts, accountOfUrl } = await stage(t);
  await login('work', 'ann');
  assert.equal(await accounts(), 'ann nobody nobody');
  assert.equal(await accountOfUrl(), 'ann');
  await login('home', 'bob');
  const advised = advisedCommand((await cli(['call', 'club.read', ...config])).stderr);
  await succeed(cli([...advised.split(' ').slice(1), '--scope', 'cy']));
  const sdk = path.join(tempDir(), 'sdk');
  await succeed(cli(['--out', sdk, '--lang', 'ts', ...config]));
  provider.accessTokens.clear();
  assert.equal(await accounts(['--sdk', sdk]), 'ann bob cy');
  assert.equal(await accounts(), 'ann bob cy');

  await logout('home');
  assert.equal(await accounts(), 'ann nobody cy');
  await succeed(cli(['login', '--url', provider.url, '--scope', 'dee']));
  assert.equal(await accounts(), 'ann dee cy');
  await logout('work');
  assert.equal(await accounts(), 'nobody dee cy');
  assert.equal(provider.refreshTokens.size, 2);
});

test('a token file of the first release serves each entry until that logs in or out', async (t) => {
  const { provider, folder, sharedFile, login, logout, accounts, accountOfUrl } = await stage(t, '?project=club');
  const { url, issuer } = provider;
  provider.refreshTokens.set('old-refresh-token', 'old');
  const released = {
    url,
    resource: url,
    challenge: `Bearer resource_metadata="${new URL('/about', url)}", scope="notes:read"`,
    authority: { authorization_endpoint: `${issuer}/authorize`, token_endpoint: `${issuer}/token`, issuer },
    client: { id: 'client-0', secret: null, redirect_uri: 'http://127.0.0.1:1/callback', is_given: false },
    scopes: ['old'],
    tokens: { access_token: 'old-access-token', refresh_token: 'old-refresh-token', expires_in: 3600, received_at: 1 },
    format: 1,
  };
  fs.mkdirSync(folder);
  fs.writeFileSync(sharedFile, JSON.stringify(released));
  assert.equal(await accounts(), 'old old old');
  const renewed = JSON.parse(fs.readFileSync(sharedFile, 'utf8'));
  assert.deepEqual([Object.keys(renewed), renewed.format, provider.seen.refreshes], [Object.keys(released), 1, 1]);

  await login('work', 'ann');
  assert.equal(await accounts(), 'ann old old');
  await logout('home');
  assert.equal(await logout('home'), 'There was no login to home.\n');
  assert.equal(await accounts(), 'ann nobody old');
  await logout('work');
  assert.deepEqual([await accounts(), await accountOfUrl()], ['nobody nobody old', 'old']);
  await logout('club');
  assert.deepEqual(
    fs.readdirSync(folder).filter((name) => name.endsWith('.json')),
    [],
  );
});
