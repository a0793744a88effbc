/** Opens an HTTP request, directly or through a proxy, and says why a connection could not be made. */
import { type ClientRequest, Agent as HttpAgent, request as httpRequest } from 'node:http';
import { Agent as HttpsAgent, request as httpsRequest, type RequestOptions } from 'node:https';
import { isIP } from 'node:net';
import { unescape as percentDecoded } from 'node:querystring';
import type { Duplex } from 'node:stream';
import { type ConnectionOptions, connect as tlsConnect } from 'node:tls';
import { Fault, notSent, proxyWantsALogin } from '../fault.js';
import { bareHost, CHECK_THE_PROXY, proxyFor, proxyVariable, usesProxies } from './proxy.js';

const TUNNEL_MS = 10_000;
/** The settings of Node's global agents. */
const POOLED = { keepAlive: true, scheduling: 'lifo', timeout: 5000 } as const;
const NAME_THE_AUTHORITY =
  'before Node starts, set NODE_EXTRA_CA_CERTS to a PEM file with the certificate of the authority that issued it';
/** Node's error codes for a failed TLS handshake, each with its cause and what to do. The first match counts. */
const TLS_PROBLEMS: [code: RegExp, problem: string, help: string][] = [
  [/ALTNAME/, 'the certificate is for another name', 'use a host name that the certificate lists in the URL'],
  [/CERT_HAS_EXPIRED/, 'the certificate has expired', "have it renewed, or check this machine's clock"],
  [/CERT_NOT_YET_VALID/, 'the certificate is not valid yet', "check this machine's clock"],
  [/ISSUER_CERT|SELF_SIGNED|LEAF_SIGNATURE/, 'the certificate has an unknown issuer', NAME_THE_AUTHORITY],
  [/CERT|SIGNATURE|INVALID_CA|INVALID_PURPOSE/, 'the certificate is not trusted', NAME_THE_AUTHORITY],
  [/WRONG_VERSION_NUMBER|PACKET_LENGTH/, 'the server does not speak TLS', "check the URL's scheme and port"],
  [/SSL|TLS|EPROTO/, 'the TLS handshake failed', "check the URL's scheme and port"],
];

type Options = Pick<RequestOptions, 'method' | 'signal'> & { headers: Record<string, string> };

const targets = new WeakMap<ClientRequest, { url: URL; proxy: URL | undefined }>();
const tunnels = new Map<string, TunnelAgent>();
/** Newer versions of Node send the requests of their global agents through the proxy, even those to loopback. */
const direct = { http: new HttpAgent(POOLED), https: new HttpsAgent(POOLED) };

export function open(url: URL, options: Options): ClientRequest {
  const proxy = proxyFor(url);
  const request = proxy ? openThrough(proxy, url, options) : openDirectly(url, options);
  targets.set(request, { url, proxy });
  return request;
}

function openDirectly(url: URL, options: RequestOptions): ClientRequest {
  const [request, agent] = url.protocol === 'https:' ? [httpsRequest, direct.https] : [httpRequest, direct.http];
  return request(url, usesProxies() ? { agent, ...options } : options);
}

function openThrough(proxy: URL, url: URL, options: Options): ClientRequest {
  if (url.protocol === 'https:') {
    const agent = tunnels.get(proxy.href) ?? new TunnelAgent(proxy);
    tunnels.set(proxy.href, agent);
    return httpsRequest(url, { ...options, agent });
  }
  const headers = { host: url.host, ...basicLogin('authorization', url), ...options.headers };
  return askProxy(proxy, url.origin + url.pathname + url.search, { ...options, headers });
}

function askProxy(proxy: URL, path: string, options: Options): ClientRequest {
  const headers = { ...options.headers, ...basicLogin('proxy-authorization', proxy) };
  // Node would otherwise check the proxy's certificate against the `Host` header, which names the server.
  return openDirectly(new URL(proxy.origin), { ...options, path, headers, servername: serverName(proxy) });
}

function basicLogin(header: string, { username, password }: URL): Record<string, string> {
  if (!username && !password) return {};
  return { [header]: `Basic ${Buffer.from(percentDecoded(`${username}:${password}`)).toString('base64')}` };
}

/** TLS names a server only by its domain. An empty name sends none. */
function serverName(url: URL): string {
  return isIP(bareHost(url)) ? '' : url.hostname;
}

/** Makes TLS connections to servers inside a proxy's `CONNECT` tunnels, so that the proxy sees no request. */
class TunnelAgent extends HttpsAgent {
  readonly #proxy: URL;

  constructor(proxy: URL) {
    super(POOLED);
    this.#proxy = proxy;
  }

  override createConnection(options: RequestOptions, done?: (error: Error | null, socket: Duplex) => void): undefined {
    this.#tunnel(options).then(
      (socket) => done?.(null, socket),
      (error) => done?.(error, undefined as never),
    );
  }

  #tunnel({ host, port, servername, headers }: RequestOptions): Promise<Duplex> {
    const authority = `${isIP(host ?? '') === 6 ? `[${host}]` : host}:${port}`;
    const userAgent = (headers as Options['headers'])['user-agent'] ?? '';
    const request = askProxy(this.#proxy, authority, {
      method: 'CONNECT',
      headers: { host: authority, 'user-agent': userAgent },
    });
    let opening: { destroy(error: Error): void } = request;
    const timer = setTimeout(() => opening.destroy(proxyFault(this.#proxy, 'no answer in time')), TUNNEL_MS).unref();
    return new Promise<Duplex>((resolve, reject) => {
      request.on('error', reject).end();
      request.once('connect', ({ statusCode = 0 }, socket) => {
        if (statusCode < 200 || statusCode >= 300) {
          socket.destroy();
          return reject(statusCode === 407 ? proxyWantsALogin() : proxyFault(this.#proxy, `HTTP ${statusCode}`));
        }
        const secure = tlsConnect({ socket, host, servername } as ConnectionOptions, () => resolve(secure));
        opening = secure.on('error', reject);
      });
    }).finally(() => clearTimeout(timer));
  }
}

function proxyFault(proxy: URL, cause: string): Fault {
  return notSent(`can't connect through the proxy ${proxy.origin}: ${cause}`, {
    disconnects: true,
    isOutage: true,
    help: CHECK_THE_PROXY,
  });
}

/** The fault for a request that failed before any of it was sent. */
export function connectFault(request: ClientRequest, error: NodeJS.ErrnoException): Fault {
  if (error instanceof Fault) return error;
  const { code = 'no reason given' } = error;
  const [, problem, help] = TLS_PROBLEMS.find(([pattern]) => pattern.test(code)) ?? [];
  if (problem) return new Fault('unreachable', `can't make a secure connection: ${problem} (${code})`, { help });
  const target = targets.get(request);
  if (target?.proxy) return proxyFault(target.proxy, code);
  const ignored = target && proxyVariable(target.url);
  const hint = ignored ? `; ${ignored} is set, but is used only with NODE_USE_ENV_PROXY=1` : '';
  return notSent(code === 'ECONNREFUSED' ? 'the connection was refused' : `can't connect (${code})`, {
    disconnects: true,
    isOutage: true,
    help: `check that the server is running, and its URL${hint}`,
  });
}
