/** What makes a tenant: which headers tell one from another, and how its own settings lie over the server's. */
import type { HeaderFields } from './extras.js';
import type { Manifest } from './manifest.js';
import type { ConnectOptions, RouteOptions } from './options.js';
import { inText } from './recognise/index.js';
import { namesASecret } from './recognise/names.js';
import type { Secrets } from './secrets.js';

const LITERAL_SETTINGS = ['url', 'command', 'args', 'cwd'] as const;
/** What says where a server is, and who calls it. */
const NO_ENDPOINT: RouteOptions = {
  url: undefined,
  headers: undefined,
  command: undefined,
  args: undefined,
  env: undefined,
  cwd: undefined,
  transport: undefined,
  authProvider: undefined,
  literalFields: undefined,
  isTenantProvider: undefined,
};

/**
 * Whether a header is a credential, by its name or by a value such as `Bearer …`. A value that merely looks random does
 * not count, since every trace id does.
 */
export function isCredential(name: string, value: string): boolean {
  return name === 'dpop' || namesASecret(name) || inText(value).length > 0;
}

/** Has errors hide the values of a tenant's headers, even before its first connection. */
export function noteHeaders(secrets: Secrets, headers: HeaderFields): void {
  for (const [name, value] of Object.entries(headers)) {
    secrets.note(value, name);
    secrets.note(value.slice(value.indexOf(' ') + 1));
  }
}

export function hasOwnEndpoint({ url, command, transport }: ConnectOptions): boolean {
  return url !== undefined || command !== undefined || transport !== undefined;
}

/**
 * Lays a tenant's settings over the server's. The names of `own.headers` must be in lower case.
 *
 * Another endpoint gets none of the server's credentials, since it may be anybody's. And one way of logging in replaces
 * the other: if both stayed, a call could go out as the service when the tenant's login failed.
 */
export function tenantOptions(server: RouteOptions, own: ConnectOptions): RouteOptions {
  const base = hasOwnEndpoint(own) ? { ...server, ...NO_ENDPOINT } : server;
  const given = Object.fromEntries(Object.entries(own).filter(([, value]) => value !== undefined));
  const literalFields = new Set([
    ...(base.literalFields ?? []),
    ...LITERAL_SETTINGS.filter((name) => name in given),
    ...Object.keys(own.headers ?? {}).map((name) => `headers.${name}`),
    ...Object.keys(own.env ?? {}).map((name) => `env.${name}`),
  ]);
  return {
    ...base,
    ...given,
    literalFields,
    headers: { ...inheritedHeaders(base.headers, own), ...own.headers },
    env: { ...base.env, ...own.env },
    args: own.args ? [...own.args] : base.args,
    authProvider: own.authProvider ?? (own.headers?.authorization === undefined ? base.authProvider : undefined),
    isTenantProvider: own.authProvider !== undefined || base.isTenantProvider,
    // The server's layers stay, since one of them may be a rule for every call.
    layers: [...(own.layers ?? []), ...(base.layers ?? [])],
  };
}

/** Throws unless each of a tenant's variables is a string. A missing token would reach its process as "undefined". */
export function checkTenantEnv(server: string, { env = {} }: ConnectOptions): void {
  if (typeof env !== 'object' || env === null || Symbol.iterator in env || 'then' in env) {
    throw new TypeError(`${server}: \`env\` must be a plain object of names and values`);
  }
  const name = Object.keys(env).find((each) => typeof env[each] !== 'string');
  if (name !== undefined) throw new TypeError(`${server}: \`env.${name}\` must be a string`);
}

/** The first of a tenant's settings that only a process can take. */
export function processSetting({ literalFields = new Set() }: RouteOptions): string | undefined {
  return [...literalFields].find((field) => /^(args$|cwd$|env\.)/.test(field));
}

/** The manifest without the generated credentials that the tenant must not use, by the rules of `tenantOptions`. */
export function tenantManifest(manifest: Manifest, own: ConnectOptions): Manifest {
  const { endpoint = {} } = manifest;
  const headers = inheritedHeaders(endpoint.headers, own);
  return { ...manifest, endpoint: hasOwnEndpoint(own) ? {} : { ...endpoint, headers } };
}

/** The headers that a tenant takes over: all but an `Authorization` that its own `authProvider` replaces. */
export function inheritedHeaders(headers: HeaderFields | undefined, own: ConnectOptions): HeaderFields {
  const entries = Object.entries(headers ?? {}).map(([name, value]) => [name.toLowerCase(), value] as const);
  return Object.fromEntries(entries.filter(([name]) => name !== 'authorization' || !own.authProvider));
}
