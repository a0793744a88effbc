/** What both runtimes do for a service with several tenants. ../tenants.test.ts plays each case in each. */
import assert from 'node:assert/strict';
import { until } from '../../support/process.js';
import type { TenantWorld } from '../../support/tenants.js';

export type Headers = Record<string, string>;

/** What the server saw of a call. */
export interface Caller {
  session: number | null;
  headers: Headers;
  meta: Record<string, unknown>;
  client: { name: string; version: string };
}

export interface CallOptions {
  headers?: Headers;
  meta?: Record<string, unknown>;
  /** Only the Rust driver reads it. */
  timeoutMs?: number;
}

/** A client inside a driver. A failed call rejects with its `kind`, `message` and `raw`. */
export interface Client {
  tenant(headers: Headers): Promise<Client>;
  call(tool: 'whoami' | 'hold' | 'leak', options?: CallOptions): Promise<Caller>;
  /** The items of all three pages of `list`. */
  items(options?: CallOptions): Promise<Caller[]>;
  close(): Promise<unknown>;
}

export interface Settings {
  /** Fields of the manifest's endpoint, which has the world's URL unless this has a `command`. */
  endpoint?: { url?: string; headers?: Headers; command?: string; args?: string[] };
  reconnect?: boolean;
  maxSessions?: number;
  idleSessionMs?: number;
  clientInfo?: { name: string; version: string };
  /** Rust: the `User-Agent` of a `reqwest::Client` to pass in. */
  ownClientAgent?: string;
  /** Rust: what a `token_provider` gives. */
  providedToken?: string;
  /** Rust: the token of a login that is stored for the server. */
  storedToken?: string;
}

export interface TenantCase {
  name: string;
  /** It also holds for a server that has no sessions. */
  stateless?: true;
  play(open: (settings?: Settings) => Promise<Client>, world: TenantWorld): Promise<void>;
}

const bearer = (name: string | number): Headers => ({ Authorization: `Bearer token-of-${name}` });
const as = (name: string | number): CallOptions => ({ headers: bearer(name) });
const numbers = (count: number) => Array.from({ length: count }, (_, at) => at);
const sessionOf = async (client: Client, options?: CallOptions) => (await client.call('whoami', options)).session;

function untilOpen(world: TenantWorld, names: string[]) {
  const expected = names.map((name) => bearer(name).Authorization).join();
  return until(`the sessions of [${names}] alone`, async () => (await world.report()).open.sort().join() === expected);
}

const untilHeld = (world: TenantWorld, count: number) =>
  until(`${count} held calls`, async () => (await world.report()).held === count);

async function failure(call: Promise<unknown>, kind: string): Promise<string> {
  const error = await call.then(
    () => assert.fail('the call succeeded'),
    (error) => error,
  );
  assert.equal(error.kind, kind, error.message);
  return JSON.stringify([error.message, error.raw]);
}

export const CASES: TenantCase[] = [
  {
    name: '200 tenants at once each get one session, and closing the client closes them all',
    async play(open, world) {
      const client = await open();
      await Promise.all(
        numbers(200).map(async (number) => {
          const tenant = await client.tenant(bearer(number));
          const callers = await Promise.all([tenant.call('whoami'), tenant.call('whoami')]);
          for (const { headers } of callers) assert.equal(headers.authorization, bearer(number).Authorization);
        }),
      );
      await client.close();
      const { opened, open: left } = await world.report();
      assert.deepEqual({ opened, left }, { opened: 200, left: [] });
    },
  },
  {
    name: 'calls at once each carry their own token',
    stateless: true,
    async play(open) {
      const client = await open({ endpoint: { headers: bearer('service') } });
      const callers = await Promise.all(numbers(20).map((number) => client.call('whoami', as(number))));
      callers.push(await client.call('whoami'));
      assert.deepEqual(
        callers.map(({ headers }) => headers.authorization),
        [...numbers(20), 'service'].map((name) => bearer(name).Authorization),
      );
    },
  },
  {
    name: 'the same credentials share a session, whatever their order and the case of their names',
    async play(open) {
      const client = await open();
      assert.equal(await sessionOf(client, { headers: { Authorization: 'Bearer a', Cookie: 'id=1' } }), 1);
      assert.equal(await sessionOf(client, { headers: { cookie: 'id=1', AUTHORIZATION: 'Bearer a' } }), 1);
      assert.equal(await sessionOf(client, { headers: { Authorization: 'Bearer a', Cookie: 'id=2' } }), 2);
      assert.equal(await sessionOf(client, { headers: { 'X-Api-Key': 'one' } }), 3);
      assert.equal(await sessionOf(client, { headers: { 'X-Api-Key': 'One' } }), 4);
      assert.equal(await sessionOf(client), 5);
    },
  },
  {
    name: 'a header that is no credential travels on its own request alone',
    stateless: true,
    async play(open, world) {
      const client = await open();
      const traceparent = '00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01';
      const traced = await client.call('whoami', { headers: { traceparent } });
      const plain = await client.call('whoami');
      assert.deepEqual([traced.headers.traceparent, plain.headers.traceparent], [traceparent, undefined]);
      const { handshakes } = await world.report();
      assert.deepEqual(
        handshakes.map((headers) => headers.traceparent),
        [undefined],
      );
    },
  },
  {
    name: 'any header of a tenant or of the endpoint picks the session, also when one call replaces it',
    async play(open) {
      const tenant = await (await open()).tenant({ 'X-Tenant-Id': 'acme' });
      const other = { headers: { 'x-tenant-id': 'zenith' } };
      assert.deepEqual([await sessionOf(tenant), await sessionOf(tenant, other), await sessionOf(tenant)], [1, 2, 1]);
      const client = await open({ endpoint: { headers: { 'X-Tenant-Id': 'acme' } } });
      assert.deepEqual([await sessionOf(client), await sessionOf(client, other)], [3, 4]);
    },
  },
  {
    name: "a tenant keeps the endpoint's other headers, and its values are not expanded",
    async play(open) {
      const variable = (name: string) => `Bearer $\{${name}}`;
      const client = await open({ endpoint: { headers: { authorization: variable('NOT_SET'), 'X-Region': 'north' } } });
      const { headers } = await (await client.tenant({ Authorization: variable('PATH') })).call('whoami');
      assert.deepEqual([headers.authorization, headers['x-region']], [variable('PATH'), 'north']);
    },
  },
  {
    name: "a tenant's token replaces the login in the URL",
    async play(open, world) {
      const client = await open({ endpoint: { url: world.url.replace('//', '//service:password@') } });
      assert.equal((await client.call('whoami', as('a'))).headers.authorization, bearer('a').Authorization);
    },
  },
  {
    name: "a token that is refused or expires fails only its own tenant's calls",
    stateless: true,
    async play(open, world) {
      const client = await open();
      await client.call('whoami', as('b'));
      const held = client.call('hold', as('a'));
      await untilHeld(world, 1);
      await world.expire(bearer('b').Authorization);
      for (const name of ['b', 'expired']) {
        assert.doesNotMatch(await failure(client.call('whoami', as(name)), 'auth'), /token-of/);
      }
      await world.release();
      assert.equal((await held).session, await sessionOf(client, as('a')));
      await client.call('whoami');
    },
  },
  {
    name: "a tool's error does not show the credentials that it repeats",
    async play(open) {
      const tenant = await (await open()).tenant({ 'X-Api-Key': 'private-key' });
      const shown = await failure(tenant.call('leak', { headers: { Authorization: 'Bearer private-token' } }), 'tool');
      assert.match(shown, /no access for/);
      assert.doesNotMatch(shown, /private/);
    },
  },
  {
    name: 'past the bound, the session that has been idle longest is closed, and a refused token takes no place',
    async play(open, world) {
      const client = await open({ maxSessions: 2 });
      for (const name of ['a', 'b', 'a', 'c']) await client.call('whoami', as(name));
      await untilOpen(world, ['a', 'c']);
      await failure(client.call('whoami', as('expired')), 'auth');
      assert.deepEqual([await sessionOf(client, as('a')), await sessionOf(client, as('c'))], [1, 3]);
      assert.equal(await sessionOf(client, as('b')), 4);
      await untilOpen(world, ['b', 'c']);
    },
  },
  {
    name: 'the bound closes no session under a call, and holds again once the calls end',
    async play(open, world) {
      const client = await open({ maxSessions: 1 });
      const held = Promise.all(numbers(5).map((number) => client.call('hold', as(number))));
      await untilHeld(world, 5);
      assert.equal((await world.report()).open.length, 5);
      await world.release();
      await held;
      await until('one session', async () => (await world.report()).open.length === 1);
    },
  },
  {
    name: 'an idle session is closed on the server, and one under a call is not',
    async play(open, world) {
      const client = await open({ idleSessionMs: 30 });
      const held = client.call('hold', as('busy'));
      await untilHeld(world, 1);
      await client.call('whoami', as('idle'));
      await untilOpen(world, ['busy']);
      await world.release();
      await held;
      await untilOpen(world, []);
      assert.equal(await sessionOf(client, as('idle')), 3);
      await untilOpen(world, []);
    },
  },
  {
    name: "every page has the call's headers and meta, and comes from one session",
    async play(open) {
      const client = await open({ maxSessions: 1, idleSessionMs: 1 });
      const walk = async (name: string) => {
        const items = await client.items({ headers: { ...bearer(name), 'X-Request-Id': name }, meta: { job: name } });
        const seen = items.map(({ headers, meta }) => [headers.authorization, headers['x-request-id'], meta.job]);
        assert.deepEqual(seen, Array(3).fill([bearer(name).Authorization, name, name]));
      };
      await Promise.all(['a', 'b', 'c'].map(walk));
    },
  },
  {
    name: "closing a tenant leaves the others' sessions open",
    async play(open, world) {
      const client = await open();
      const [a, b] = [await client.tenant(bearer('a')), await client.tenant(bearer('b'))];
      assert.deepEqual([await sessionOf(a), await sessionOf(b)], [1, 2]);
      await a.close();
      assert.deepEqual((await world.report()).open, [bearer('b').Authorization]);
      assert.deepEqual([await sessionOf(a), await sessionOf(b)], [3, 2]);
    },
  },
  {
    name: 'without reconnecting, no session is given up, and a tenant past the bound is refused',
    async play(open) {
      const client = await open({ reconnect: false, maxSessions: 1, idleSessionMs: 1 });
      assert.equal(await sessionOf(client, as('a')), 1);
      await failure(client.call('whoami', as('b')), 'unreachable');
      assert.equal(await sessionOf(client, as('a')), 1);
    },
  },
  {
    name: "the server gets a call's meta, and the client's name from every tenant",
    stateless: true,
    async play(open) {
      const clientInfo = { name: 'billing', version: '2.1' };
      const client = await open({ clientInfo });
      const meta = { 'com.example/job': { id: 7 } };
      const [first, second] = [await client.call('whoami', { meta }), await client.call('whoami', as('a'))];
      assert.deepEqual([first.meta['com.example/job'], second.meta['com.example/job']], [{ id: 7 }, undefined]);
      assert.deepEqual([first.client, second.client], [clientInfo, clientInfo]);
    },
  },
  {
    name: "a header or meta key that is not valid, or is the protocol's own, is refused before anything is sent",
    async play(open, world) {
      const client = await open();
      const refused: CallOptions[] = [
        { headers: { Authorization: 'Bearer private\r\nX-Admin: yes' } },
        { headers: { 'Authorization: Bearer private': '' } },
        { headers: { 'X-Note': 'private ☃' } },
        { headers: { 'Mcp-Session-Id': 'private' } },
        { headers: { 'Content-Length': '0' } },
        { meta: { progressToken: 1 } },
        { meta: { 'io.modelcontextprotocol/protocolVersion': '2026-07-28' } },
      ];
      for (const options of refused) {
        assert.doesNotMatch(await failure(client.call('whoami', options), 'invalid_arguments'), /private/);
      }
      assert.deepEqual((await world.report()).handshakes, []);
    },
  },
  {
    name: 'a stdio server takes no header',
    async play(open) {
      const client = await open({ endpoint: { command: 'never-started' } });
      for (const headers of [bearer('a'), { traceparent: '1' }]) {
        assert.match(await failure(client.call('whoami', { headers }), 'invalid_arguments'), /HTTP/);
      }
    },
  },
  {
    name: 'a session is ended even if it is closed before the server has told its id',
    async play(open, world) {
      const tenant = await (await open()).tenant(bearer('slow'));
      const failing = failure(tenant.call('whoami'), 'unreachable');
      await untilHeld(world, 1);
      await tenant.close();
      await failing;
      await untilOpen(world, ['slow']);
      await world.release();
      await untilOpen(world, []);
    },
  },
];

/** For settings that only Rust has. */
export const RUST_CASES: TenantCase[] = [
  {
    name: "a program's own HTTP client carries the requests of the client and of its tenants",
    async play(open) {
      const client = await open({ ownClientAgent: 'own/1', endpoint: { headers: { 'X-Region': 'north' } } });
      const callers = [await client.call('whoami', as('a')), await client.call('whoami')];
      assert.deepEqual(
        callers.map(({ headers }) => [headers['user-agent'], headers['x-region'], headers.authorization]),
        [
          ['own/1', 'north', bearer('a').Authorization],
          ['own/1', 'north', undefined],
        ],
      );
    },
  },
  {
    name: "the client's own token never stands in for a tenant's that is refused",
    async play(open) {
      const client = await open({ providedToken: 'token-of-service' });
      assert.equal((await client.call('whoami')).headers.authorization, bearer('service').Authorization);
      assert.doesNotMatch(await failure(client.call('whoami', as('expired')), 'auth'), /toolbind login/);
    },
  },
  {
    name: 'a call that gives up during its handshake pushes nobody out',
    async play(open, world) {
      const client = await open({ maxSessions: 1 });
      const session = await sessionOf(client, as('a'));
      await failure(client.call('whoami', { ...as('slow'), timeoutMs: 50 }), 'unreachable');
      await untilHeld(world, 1);
      assert.equal(await sessionOf(client, as('a')), session);
      await client.close();
      await world.release();
      await untilOpen(world, []);
    },
  },
  {
    name: 'a stored login serves only the calls that have no Authorization of their own',
    async play(open, world) {
      const client = await open({ storedToken: 'token-of-login' });
      const tenants: Headers[] = [{}, bearer('a'), { 'X-Tenant-Id': 'north' }, { Authorization: '' }];
      const callers = await Promise.all(tenants.map(async (headers) => (await client.tenant(headers)).call('whoami')));
      const [login, own] = [bearer('login').Authorization, bearer('a').Authorization];
      assert.deepEqual(
        callers.map(({ headers }) => headers.authorization),
        [login, own, login, ''],
      );
      assert.equal(new Set(callers.map(({ session }) => session)).size, tenants.length);
      await world.expire(own);
      assert.doesNotMatch(await failure(client.call('whoami', as('a')), 'auth'), /toolbind login/);
      assert.equal(await sessionOf(client), callers[0].session);
      await client.close();
      // The server refuses the DELETE of the expired token, and the login is not sent in its place.
      await untilOpen(world, ['a']);
    },
  },
];
