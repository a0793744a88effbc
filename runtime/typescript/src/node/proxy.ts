/** Which proxy a request goes through. The Rust runtime's HTTP library has the same rules. */
import { BlockList, isIP } from 'node:net';
import { Fault } from '../fault.js';

export const CHECK_THE_PROXY = "check HTTPS_PROXY and HTTP_PROXY, or add the server's host to NO_PROXY";
/** To a proxy, a loopback address means its own machine. */
const LOOPBACK = ['localhost', '127.0.0.0/8', '::1'];

type Environment = Readonly<Record<string, string | undefined>>;

/** Node ignores the proxy variables unless it is told to use them, and a program may count on that. */
export function usesProxies(): boolean {
  const flags = [...process.execArgv, ...(process.env.NODE_OPTIONS ?? '').split(' ')];
  return process.env.NODE_USE_ENV_PROXY === '1' || flags.includes('--use-env-proxy');
}

/** The variable that names a proxy for `url`, unless the URL is one to reach directly. */
export function proxyVariable(url: URL, env: Environment = process.env): string | undefined {
  const inEitherCase = (name: string): string => (name in env ? name : name.toLowerCase());
  const excepted = (env[inEitherCase('NO_PROXY')] ?? '').split(',').map((entry) => entry.trim().toLowerCase());
  if ([...LOOPBACK, ...excepted].some((entry) => covers(entry, bareHost(url)))) return undefined;
  const names = [url.protocol === 'https:' ? 'HTTPS_PROXY' : 'HTTP_PROXY', 'ALL_PROXY'];
  return names.map(inEitherCase).find((name) => env[name]);
}

export function proxyFor(url: URL): URL | undefined {
  const variable = usesProxies() ? proxyVariable(url) : undefined;
  if (variable === undefined) return undefined;
  const written = process.env[variable] ?? '';
  const text = written.includes('://') ? written : `http://${written}`;
  if (!URL.canParse(text)) throw new Fault('unreachable', `${variable} is not a valid URL`, { help: CHECK_THE_PROXY });
  const proxy = new URL(text);
  if (proxy.protocol === 'http:' || proxy.protocol === 'https:') return proxy;
  throw new Fault('unreachable', `can't use ${variable}: only http and https proxies are supported`, {
    help: CHECK_THE_PROXY,
  });
}

/** The host's name, or its address without the brackets of IPv6. */
export function bareHost(url: URL): string {
  return url.hostname.replace(/^\[|\]$/g, '');
}

/** Whether an entry of `NO_PROXY` covers a host. It is `*`, a domain with its subdomains, an address or a network. */
function covers(entry: string, host: string): boolean {
  if (entry === '*') return true;
  const version = isIP(host);
  if (version === 0) return entry !== '' && `.${host}`.endsWith(`.${entry.replace(/^\./, '')}`);
  const [family, bits] = version === 4 ? (['ipv4', 32] as const) : (['ipv6', 128] as const);
  const [address = '', prefix = String(bits)] = entry.split('/');
  if (isIP(address) !== version || !/^\d+$/.test(prefix) || Number(prefix) > bits) return false;
  const network = new BlockList();
  network.addSubnet(address, Number(prefix), family);
  return network.check(host, family);
}
