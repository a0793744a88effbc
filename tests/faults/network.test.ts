/** Proxies, certificates and `User-Agent`, in Rust and on Node. */
import assert from 'node:assert/strict';
import { after, describe, it } from 'node:test';
import { proxyVariable } from '../../runtime/typescript/src/node/proxy.js';
import { STATELESS, TOOLS } from './case.js';
import { makeCertificates, NOT_LOOPBACK, startRelay } from './company-network.js';
import { startDriver } from './driver.js';
import { DRIVERS } from './runtimes.js';
import { createStage } from './stage.js';

interface NetworkCase {
  name: string;
  only?: 'rust' | 'node';
  /** The server's certificate. Without one, it speaks plain HTTP. */
  certificate?: string;
  /** These two replace those of the server's URL. */
  scheme?: string;
  host?: string;
  headers?: Record<string, string>;
  proxy?: { tls?: true; wantsLogin?: true };
  /** The driver's variables, given the proxy's host and port. */
  env?: (proxy: string) => Record<string, string>;
  /** Words of the `unreachable` error. Without them, the call succeeds. */
  says?: string[];
  /** Whether the proxy is asked. */
  isProxied?: true;
  userAgent?: RegExp;
}

const file = makeCertificates();
const TRUSTED = { NODE_EXTRA_CA_CERTS: file('ca') };
const LOGIN = 'me:open%2Fsesame';

/** What holds both for plain requests, which a proxy forwards, and for TLS, which it tunnels. */
function proxyCases(variable: string, certificate?: string): NetworkCase[] {
  const through = (name: string, url: (proxy: string) => string, rest: Partial<NetworkCase> = {}): NetworkCase => ({
    name: `${variable} ${name}`,
    certificate,
    env: (proxy) => ({ ...TRUSTED, [variable]: url(proxy) }),
    isProxied: true,
    ...rest,
  });
  const refused = { proxy: { wantsLogin: true }, says: ['proxy', '407', 'USER:PASSWORD'] } as Partial<NetworkCase>;
  return [
    through('with a login', (proxy) => `http://${LOGIN}@${proxy}`, { proxy: { wantsLogin: true } }),
    through('with a wrong password', (proxy) => `http://me:not-sesame@${proxy}`, refused),
    through('that speaks TLS itself', (proxy) => `https://${proxy}`, { proxy: { tls: true } }),
    through('is not used for loopback', (proxy) => `http://${proxy}`, { host: '127.0.0.1', isProxied: undefined }),
  ];
}

const CASES: NetworkCase[] = [
  { name: "the user's own User-Agent wins", headers: { 'User-Agent': 'mine/1' }, userAgent: /^mine\/1$/ },
  ...proxyCases('http_proxy'),
  ...proxyCases('HTTPS_PROXY', 'good'),
  { name: 'ALL_PROXY without a scheme', env: (proxy) => ({ ALL_PROXY: proxy }), isProxied: true },
  ...['*', `other.example, ${NOT_LOOPBACK}/24`].map((list) => ({
    name: `no_proxy=${list}`,
    env: (proxy: string) => ({ HTTP_PROXY: proxy, no_proxy: list }),
  })),
  {
    name: 'a proxy that is down is named, without its password',
    env: () => ({ HTTP_PROXY: `http://${LOGIN}@127.0.0.1:${down}` }),
    says: ['through the proxy http://127.0.0.1:', 'NO_PROXY'],
  },
  { name: 'a SOCKS proxy', env: (proxy) => ({ ALL_PROXY: `socks5://${proxy}` }), says: ['only http and https'] },
  {
    name: 'without NODE_USE_ENV_PROXY, no proxy is used',
    only: 'node',
    env: (proxy) => ({ HTTP_PROXY: proxy, NODE_USE_ENV_PROXY: '' }),
  },
  { name: 'an unknown issuer', certificate: 'good', says: ['unknown issuer', 'NODE_EXTRA_CA_CERTS'] },
  { name: 'an expired certificate', certificate: 'expired', env: () => TRUSTED, says: ['has expired', 'clock'] },
  { name: 'a certificate for another name', certificate: 'misnamed', env: () => TRUSTED, says: ['another name'] },
  {
    name: 'a certificate for another name, inside a tunnel',
    certificate: 'misnamed',
    env: (proxy) => ({ ...TRUSTED, HTTPS_PROXY: proxy }),
    isProxied: true,
    says: ['another name'],
  },
  { name: 'a self-signed certificate', certificate: 'self-signed', says: ['certificate', 'NODE_EXTRA_CA_CERTS'] },
  { name: 'https to a server without TLS', scheme: 'https', says: ['secure connection', 'scheme'] },
  { name: 'SSL_CERT_FILE', only: 'rust', certificate: 'good', env: () => ({ SSL_CERT_FILE: file('ca') }) },
  ...['missing', 'damaged'].flatMap((name): NetworkCase[] => [
    {
      name: `a ${name} file of authorities is named`,
      only: 'rust',
      certificate: 'good',
      env: () => ({ NODE_EXTRA_CA_CERTS: file(name) }),
      says: ['unknown issuer', `NODE_EXTRA_CA_CERTS names ${file(name)}`],
    },
    {
      name: `a ${name} file of authorities does no harm if it is not needed`,
      only: 'rust',
      certificate: 'good',
      env: () => ({ NODE_EXTRA_CA_CERTS: file(name), SSL_CERT_FILE: file('ca') }),
    },
  ]),
];

const [stage, neverUp] = await Promise.all([0, 1].map(() => createStage('http', { revision: STATELESS })));
const portOf = ({ endpoint }): number => Number(new URL(endpoint.url).port);
const down = portOf(neverUp);
await stage.up();
after(() => Promise.all([stage.stop(), neverUp.stop()]));

/** The settings of the machine that runs the tests must not decide a case. */
const CLEAN = {
  ...Object.fromEntries(Object.keys(process.env).flatMap((name) => (/_proxy$/i.test(name) ? [[name, undefined]] : []))),
  NODE_EXTRA_CA_CERTS: undefined,
  NODE_USE_ENV_PROXY: '1',
};

async function play(scenario: NetworkCase, runtime: string): Promise<void> {
  const { certificate, host = NOT_LOOPBACK, scheme = certificate ? 'https' : 'http', headers, says } = scenario;
  const withTls = (name?: string) => (name ? { cert: file(name), key: file('key') } : undefined);
  const front = await startRelay(portOf(stage), { tls: withTls(certificate) });
  const proxy = await startRelay(front.port, { ...scenario.proxy, tls: withTls(scenario.proxy?.tls && 'good') });
  const driver = startDriver(DRIVERS[runtime], { ...CLEAN, ...scenario.env?.(`127.0.0.1:${proxy.port}`) });
  try {
    const endpoint = { url: `${scheme}://${host}:${front.port}/mcp`, headers };
    const manifest = { format: 1, name: 'inside', endpoint, protocolVersion: STATELESS, tools: TOOLS };
    await driver.send({ op: 'open', client: 'a', manifest, sdkDir: stage.dir }).reply;
    const { value, error } = await driver.send({ op: 'call', client: 'a', tool: 'read', input: { n: 1 } }).reply;
    const shown = JSON.stringify(error ?? value);
    if (says) assert.equal(error?.kind, 'unreachable', shown);
    else assert.deepEqual(value, { n: 1 }, shown);
    for (const words of says ?? []) assert.ok(shown.includes(words), `no "${words}" in ${shown}`);
    assert.doesNotMatch(shown, /sesame|Basic /);
    assert.equal(proxy.seen.length > 0, scenario.isProxied ?? false);
    for (const request of [...front.seen, ...proxy.seen]) {
      assert.match(request.headers['user-agent'], scenario.userAgent ?? /^toolbind\/\d/);
    }
    // Inside a tunnel, the proxy can't take its login out of a request.
    if (certificate) for (const request of front.seen) assert.equal(request.headers['proxy-authorization'], undefined);
    assert.equal(await driver.end('eof'), 0);
  } finally {
    await driver.end('SIGKILL');
    front.stop();
    proxy.stop();
  }
}

for (const runtime of ['rust', 'node']) {
  describe(runtime, { concurrency: 8 }, () => {
    for (const scenario of CASES.filter(({ only = runtime }) => only === runtime)) {
      it(`${runtime}: ${scenario.name}`, { timeout: 60_000 }, () => play(scenario, runtime));
    }
  });
}

it('node: NO_PROXY covers a domain with its subdomains, an address or a network', () => {
  const isDirect = (host: string, NO_PROXY: string) =>
    proxyVariable(new URL(`https://${host}`), { HTTPS_PROXY: 'proxy', NO_PROXY }) === undefined;
  const direct = ['a.example a.example', 'b.a.example .A.example', 'a.example .a.example', '[fd00::1] fd00::/8'];
  const proxied = [
    'ba.example a.example',
    'a.example ',
    '10.0.1.1 10.0.0.0/24',
    '10.0.0.1 0.1',
    '10.0.0.1 10.0.0.0/99',
  ];
  for (const line of [...direct, ...proxied]) {
    const [host, list] = line.split(' ');
    assert.equal(isDirect(host, list), direct.includes(line), line);
  }
});
