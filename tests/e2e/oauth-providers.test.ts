/** Providers that differ from the tidy one: those that a login must work with, and those that it must refuse. */
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { join } from 'node:path';
import { describe, it } from 'node:test';
import { makeCertificates, startRelay } from '../faults/company-network.js';
import { succeed } from '../support/index.js';
import { OWN_CLIENT, type Provider, type Reply, type Request } from '../support/oauth.js';
import { assertFails, stage } from './oauth-stage.js';

const METADATA = '/.well-known/oauth-authorization-server';
const SECRET = 'secret-0123abcd+/=';

/** Has the provider change its usual reply at one path. */
function edit(provider: Provider, path: string, change: (body: object, request: Request) => Reply): void {
  const earlier = provider.intercept;
  provider.intercept = (request, usual) => {
    if (request.url.pathname !== path) return earlier(request, usual);
    return usual().then((reply) => (reply[0] < 300 ? change(reply[1] as object, request) : reply));
  };
}

const adding = (path: string, fields: object) => (provider: Provider) =>
  edit(provider, path, (body) => [200, { ...body, ...fields }]);

/** Registers each client with a secret, and takes that in one way only. */
const withSecret = (registered: object, knowsClient: Provider['knowsClient']) => (provider: Provider) => {
  provider.metadata = { token_endpoint_auth_methods_supported: ['client_secret_basic', 'client_secret_post', 'none'] };
  adding('/register', { client_secret: SECRET, ...registered })(provider);
  provider.knowsClient = knowsClient;
};

const inTheForm: Provider['knowsClient'] = (form, header) => !header && form.get('client_secret') === SECRET;

const PROVIDERS: Record<string, (provider: Provider) => void> = {
  'registers client_secret_post': withSecret({ token_endpoint_auth_method: 'client_secret_post' }, inTheForm),
  'registers none, with a secret': withSecret(
    { token_endpoint_auth_method: 'none' },
    (form, header) => !header && !form.has('client_secret'),
  ),
  'wants the secret in the form, and does not say so': withSecret({ token_endpoint_auth_method: undefined }, inTheForm),
  'does not decode Basic credentials': withSecret(
    { token_endpoint_auth_method: 'client_secret_basic' },
    (_, header) => header === `Basic ${btoa(`client-1:${SECRET}`)}`,
  ),
  'registers only clients with a secret': (provider) => {
    provider.metadata = { token_endpoint_auth_methods_supported: ['client_secret_post'] };
    provider.knowsClient = inTheForm;
    edit(provider, '/register', (body, request) =>
      request.body.includes('"none"')
        ? [400, { error: 'invalid_client_metadata' }]
        : [201, { ...body, client_secret: SECRET }],
    );
  },
  'answers a registration with the id alone': (provider) =>
    edit(provider, '/register', () => [201, { client_id: 'client-1', client_secret: null }]),
  'has its own word for a bearer token': adding('/token', { token_type: 'user' }),
  'lists scopes in an array, and has a null lifetime': adding('/token', { scope: ['a'], expires_in: null }),
  'answers with a form': (provider) =>
    edit(provider, '/token', (body) => [200, Buffer.from(`${new URLSearchParams({ ...body })}`)]),
  'redirects token requests within its origin': (provider) => {
    provider.intercept = ({ url }) =>
      url.pathname === '/token' && !url.search ? [307, undefined, { location: '/token?moved' }] : undefined;
  },
  'is named with a slash that its issuer lacks': (provider) =>
    adding('/about', { authorization_servers: [`${provider.issuer}/`] })(provider),
  'is named by its metadata document': (provider) =>
    adding('/about', { authorization_servers: [provider.issuer + METADATA] })(provider),
  'publishes no metadata': (provider) => {
    provider.intercept = ({ url }, usual) => {
      if (url.pathname === METADATA) return [404];
      if (url.pathname !== '/authorize') return undefined;
      return usual().then(([status, , { location }]) => [
        status,
        undefined,
        { location: `${location}`.replace(/&iss=.*/, '') },
      ]);
    };
  },
  'is behind a server that fails on every other GET': (provider) => {
    provider.intercept = ({ url, body, headers }) => {
      if (headers.host !== new URL(provider.url).host) return undefined;
      if (body)
        return headers.authorization
          ? undefined
          : [401, undefined, { 'www-authenticate': 'Bearer scope="notes:read"' }];
      const about = { resource: provider.resource, authorization_servers: [provider.issuer] };
      return url.pathname === '/.well-known/oauth-protected-resource' ? [200, about] : [500];
    };
  },
  'blocks requests without a User-Agent': (provider) => {
    provider.intercept = ({ headers }) => (headers['user-agent'] ? undefined : [403]);
  },
};

describe('login and refresh work at a provider that', { concurrency: 2 }, () => {
  for (const [name, prepare] of Object.entries(PROVIDERS)) {
    it(name, async (t) => {
      const { provider, login, call } = await stage(t);
      prepare(provider);
      await succeed(login());
      provider.accessTokens.clear();
      assert.deepEqual(JSON.parse(await succeed(call())), { scope: 'notes:read' });
      assert.equal(provider.seen.refreshes, 1);
    });
  }
});

it('a lifetime that is a string is honoured', async (t) => {
  const { provider, login, call, age } = await stage(t);
  adding('/token', { expires_in: '3600' })(provider);
  await succeed(login());
  provider.seen.refusals = 0;
  age(3590);
  await succeed(call());
  assert.deepEqual([provider.seen.refreshes, provider.seen.refusals], [1, 0]);
});

it('a server that wants a token only for calls is logged in to from the challenge of a call', async (t) => {
  const { provider, login, call, follow, folder } = await stage(t);
  provider.listsOpenly = true;
  assertFails(await login(), 1, /asks for no login.*call one of them first/s);
  await call();
  const noted = join(
    folder,
    fs.readdirSync(folder).find((name) => name.endsWith('.challenge')),
  );
  const challenge = JSON.parse(fs.readFileSync(noted, 'utf8'));
  assert.equal(challenge.format, 1);
  fs.writeFileSync(noted, JSON.stringify({ ...challenge, format: 2 }));
  assertFails(await login(), 1, /asks for no login/);
  await follow(await call());
  assert.deepEqual(JSON.parse(await succeed(call())), { scope: 'notes:read' });
});

describe("a token file of the first release is renewed with the client's secret sent as that release sent it", () => {
  const inTheHeader: Provider['knowsClient'] = (_, header) => header === `Basic ${btoa('client-0:old-secret')}`;
  const cases: [listed: string[] | undefined, Provider['knowsClient']][] = [
    [undefined, inTheHeader],
    [['none'], inTheHeader],
    [['none', 'client_secret_post'], (form, header) => !header && form.get('client_secret') === 'old-secret'],
  ];
  for (const [listed, knowsClient] of cases) {
    it(`where the provider lists ${listed ?? 'nothing'}`, async (t) => {
      const { provider, login, call, file } = await stage(t);
      provider.metadata = { token_endpoint_auth_methods_supported: listed };
      await succeed(login());
      const { format, url, resource, challenge, authority, scopes, tokens } = JSON.parse(
        fs.readFileSync(file(), 'utf8'),
      );
      const client = {
        id: 'client-0',
        secret: 'old-secret',
        redirect_uri: 'http://127.0.0.1:1/callback',
        is_given: true,
      };
      const kept = { format, url, resource, challenge, authority, client, scopes };
      fs.writeFileSync(file(), JSON.stringify({ ...kept, tokens }));
      provider.knowsClient = knowsClient;
      provider.accessTokens.clear();
      await succeed(call());
      const { tokens: renewed, ...rest } = JSON.parse(fs.readFileSync(file(), 'utf8'));
      assert.notEqual(renewed.access_token, tokens.access_token);
      assert.deepEqual(rest, kept);
    });
  }
});

it("requests to the provider trust the user's authority, and carry the entry's User-Agent", async (t) => {
  const { provider, cli } = await stage(t);
  const file = makeCertificates();
  const relay = await startRelay(Number(new URL(provider.issuer).port), {
    tls: { cert: file('good'), key: file('key') },
  });
  t.after(relay.stop);
  // The relay drops a query, so the browser does not go through it.
  provider.metadata = { authorization_endpoint: `${provider.issuer}/authorize` };
  provider.issuer = `https://127.0.0.1:${relay.port}`;
  const words = ['login', '--url', provider.url, '-H', 'User-Agent: mine/1'];
  assertFails(await cli(words), 1, /unknown issuer.*NODE_EXTRA_CA_CERTS/s);
  await succeed(cli(words, { env: { NODE_EXTRA_CA_CERTS: file('ca') } }));
  assert.deepEqual(
    relay.seen.map(({ url, headers }) => [url, headers['user-agent']]),
    [METADATA, '/register', '/token'].map((path) => [path, 'mine/1']),
  );
});

describe('a refusal gives a way on', { concurrency: 2 }, () => {
  it('for metadata with another issuer', async (t) => {
    const { provider, login, call, files } = await stage(t);
    const other = new URL('/tenant', provider.url).href;
    provider.metadata = { issuer: other };
    provider.redirect = { iss: other };
    const refused = await login();
    assertFails(refused, 1, /issuer mismatch/);
    assert.ok(refused.stderr.includes(`--issuer ${other}`));
    assertFails(await login('--issuer', provider.issuer), 1, /issuer mismatch/);
    assert.deepEqual([files(), provider.seen.registrations], [[], 0]);
    await succeed(login('--issuer', other));
    await succeed(call());
  });

  it('but a stored secret goes to no other token endpoint that claims the issuer', async (t) => {
    const { provider, cli, login } = await stage(t);
    const own = ['--client-id', OWN_CLIENT.id, '--client-secret-env', 'OWN'];
    await succeed(cli(['login', '--url', provider.url, ...own], { env: { OWN: OWN_CLIENT.secret } }));
    const elsewhere = new URL(provider.url).origin;
    const sent: string[] = [];
    adding('/about', { authorization_servers: [elsewhere] })(provider);
    const usual = provider.intercept;
    const claims = {
      issuer: provider.issuer,
      authorization_endpoint: `${provider.issuer}/authorize`,
      registration_endpoint: `${provider.issuer}/register`,
      token_endpoint: `${elsewhere}/other-token`,
    };
    provider.intercept = (request, next) => {
      if (request.url.pathname === '/other-token') sent.push(`${request.headers.authorization} ${request.body}`);
      return request.url.pathname === METADATA ? [200, claims] : usual(request, next);
    };
    assertFails(await login('--issuer', provider.issuer), 1, /gave no token/);
    assert.equal(sent.length, 1);
    assert.match(sent[0], /^undefined .*client_id=client-1$/);
  });

  it('for a resource with another name', async (t) => {
    const { provider, login, call } = await stage(t);
    provider.resource = 'api://notes';
    assertFails(await login(), 1, /resource mismatch.*--resource/s);
    await succeed(login('--resource', provider.resource));
    provider.accessTokens.clear();
    await succeed(call());
  });

  for (const [name, prepare, message] of [
    ['an error with the status 200', adding('/token', { access_token: undefined, error: 'bad_code' }), /bad_code/],
    ['a token that needs a signature', adding('/token', { token_type: 'DPoP' }), /only bearer tokens/],
    ['a wrong secret', withSecret({}, () => false), /invalid_client.*--client-secret-env/s],
    [
      'a redirect that is not allowed',
      (provider) => edit(provider, '/register', () => [400, { error: 'invalid_redirect_uri' }]),
      /--redirect-uri http:\/\/localhost/,
    ],
    [
      'a scope that is not allowed',
      (provider) => Object.assign(provider.redirect, { error: 'invalid_scope' }),
      /--scope/,
    ],
    ['a provider that is down', (provider) => edit(provider, METADATA, () => [503]), /HTTP 503.*try again later/s],
    [
      'a token request that is redirected to another origin',
      (provider) => edit(provider, '/token', () => [307, undefined, { location: provider.url }]),
      /HTTP 307/,
    ],
  ] as [string, (provider: Provider) => void, RegExp][]) {
    it(`for ${name}`, async (t) => {
      const { provider, login, files } = await stage(t);
      prepare(provider);
      const refused = await login();
      assertFails(refused, 1, message);
      assert.match(refused.stderr, /help: /);
      assert.deepEqual(files(), []);
    });
  }
});
