import type {
  AuthProvider,
  ElicitRequest,
  ElicitResult,
  OAuthClientProvider,
  Transport,
} from '@modelcontextprotocol/client';
import type { Layer } from './types.js';

/** A folder or file that a server should work in. It is advice: nothing keeps the server from using others. */
export interface Root {
  /** A `file://` URI. */
  uri: string;
  name?: string;
}

/** What a program can set for one server. Each wins over what was generated. */
export interface ServerOptions extends ConnectOptions, SessionLimits {}

/** The limits on tenants' sessions with one server, those of its handles included. */
export interface SessionLimits {
  /** Past this number, the one that has been idle longest is closed. One under a call never is. The default is 256. */
  maxSessions?: number | undefined;
  /** A session is closed when no call has used it for this long. The default is five minutes. */
  idleSessionMs?: number | undefined;
}

/** A server's settings, with those of a tenant laid over them. */
export interface RouteOptions extends ServerOptions {
  /** The fields that a tenant gave, such as `url` or `headers.authorization`. A `${VAR}` in them is only text. */
  literalFields?: ReadonlySet<string> | undefined;
  /** Whether a tenant gave the `authProvider`. */
  isTenantProvider?: boolean | undefined;
}

/** The settings that `connect` takes as well as `configureMcp`. */
export interface ConnectOptions {
  url?: string | undefined;
  /** Added to the generated headers. */
  headers?: Record<string, string> | undefined;
  command?: string | undefined;
  args?: string[] | undefined;
  /** Added to the generated environment. */
  env?: Record<string, string> | undefined;
  /** A relative path starts at the SDK folder. */
  cwd?: string | undefined;
  /** Any transport of the official client. To allow reconnecting, pass a function that makes a new one each time. */
  transport?: Transport | (() => Transport | Promise<Transport>) | undefined;
  timeoutMs?: number | undefined;
  /** How often a call is tried at most, the first try included, so that 1 turns retries off. */
  maxTries?: number | undefined;
  /** Set to false for a server whose state would be lost, such as a browser. */
  reconnect?: boolean | undefined;
  /** Layers for every call to this server, outermost first. A new list replaces the old one. */
  layers?: readonly Layer[] | undefined;
  authProvider?: AuthProvider | OAuthClientProvider | undefined;
  /** How the client introduces itself to the server. The default is toolbind's name and version. */
  clientInfo?: { name: string; version: string } | undefined;
  /** For a server that asks which folders to work in. Set it before the first call; after that, it can be changed. */
  roots?: readonly Root[] | undefined;
  /** Called when a connection that was lost has been made again. */
  onReconnect?: ((event: { server: string; reason: string }) => void) | undefined;
  /** Answers a server that asks the user for input. Without it, such requests are declined. */
  onElicit?: ((request: ElicitRequest['params']) => ElicitResult | Promise<ElicitResult>) | undefined;
}

export const SESSION_LIMITS = ['maxSessions', 'idleSessionMs'] as const;

/** Throws a TypeError for settings that can't work. */
export function checkOptions(server: string, options: ServerOptions): void {
  const { url, command, transport, clientInfo, roots = [], maxSessions = 1, idleSessionMs = 1 } = options;
  const refuse = (advice: string): never => {
    throw new TypeError(`${server}: ${advice}`);
  };
  if ([url, command, transport].filter((way) => way !== undefined).length > 1) {
    refuse('set only one of url, command and transport');
  }
  if (!(Number.isInteger(maxSessions) && maxSessions > 0)) refuse('`maxSessions` must be a whole number, 1 or more');
  if (!(typeof idleSessionMs === 'number' && idleSessionMs > 0)) refuse('`idleSessionMs` must be more than 0');
  if (
    !Array.isArray(roots) ||
    !roots.every((root) => typeof root?.uri === 'string' && root.uri.startsWith('file://'))
  ) {
    refuse('`roots` must be an array, and the `uri` of each must start with file://');
  }
  if (clientInfo !== undefined && (typeof clientInfo?.name !== 'string' || typeof clientInfo.version !== 'string')) {
    refuse('`clientInfo` must have a `name` and a `version`');
  }
}
