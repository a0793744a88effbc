import { Dialer, type LastRevision } from './dialer.js';
import { hasUrl, httpHeaderNames, readVariables, type Variables } from './endpoint.js';
import { type CallTarget, McpError } from './error.js';
import type { HeaderFields } from './extras.js';
import type { Manifest } from './manifest.js';
import type { RouteOptions } from './options.js';
import { platform } from './platform.js';
import { isPlainHeader } from './recognise/names.js';
import { Secrets } from './secrets.js';
import { Session } from './session.js';
import type { SessionPool } from './session-pool.js';
import { SharedConnection } from './shared-connection.js';
import { isCredential, noteHeaders, processSetting, tenantOptions } from './tenant.js';

const DEFAULT_TIMEOUT_MS = 60_000;

/** What all routes of one server, or of one handle, have in common. */
export interface RouteOwner {
  manifest: Manifest;
  readonly sdkDir: URL;
  readonly secrets: Secrets;
  readonly pool: SessionPool;
  lastRevision: LastRevision;
  /** For a handle, the headers that `connect` was given. A server's own module has none. */
  readonly tenantHeaders: HeaderFields | undefined;
}

/** A call's headers, in two parts. */
interface SortedHeaders {
  /** These choose the session, and go with its handshake and with all its requests. */
  credentials: HeaderFields;
  /** These go with the call's own request alone. */
  ofRequest: HeaderFields;
}

/**
 * One endpoint with its settings, and a session for each set of credentials that calls bring. When the program sets
 * another endpoint, new calls get a new route. Calls under way stay on the old one, which is retired and closes when
 * the last of them ends.
 */
export class Route {
  /** `configureMcp` may replace these, but only if the endpoint stays the same. */
  options: RouteOptions;
  readonly #owner: RouteOwner;
  readonly #manifest: Manifest;
  readonly #variables: Variables;
  /** The names of the endpoint's headers. Undefined if it is a command, or a transport of the program's. */
  readonly #headerNames: readonly string[] | undefined;
  /** By their credentials, as JSON. A digest would hide nothing, since each session needs the values anyway. */
  readonly #sessions = new Map<string, Session>();
  #users = 0;
  #isRetired = false;

  constructor(owner: RouteOwner, options: RouteOptions) {
    this.options = options;
    this.#owner = owner;
    this.#manifest = owner.manifest;
    this.#variables = readVariables(owner.manifest, options);
    this.#headerNames = httpHeaderNames(owner.manifest, options, this.#variables);
  }

  get timeoutMs(): number {
    return this.options.timeoutMs ?? this.#manifest.timeoutMs ?? DEFAULT_TIMEOUT_MS;
  }

  /**
   * Whether a variable that the endpoint uses has changed. Deleting one while connected doesn't count, since a program
   * may wipe a secret from its environment after use.
   */
  get isOutdated(): boolean {
    return Object.entries(this.#variables).some(([name, was]) => {
      const value = platform.variable(name);
      return value !== was && (value !== undefined || ![...this.#sessions.values()].some((each) => each.isConnected));
    });
  }

  /** Throws if a call has headers, and the endpoint has no way to send them. */
  checkHeaders(target: CallTarget, headers: HeaderFields | undefined): void {
    if (this.#headerNames || Object.keys(headers ?? {}).length === 0) return;
    throw new McpError(
      'invalid_arguments',
      target,
      'not sent: headers need a server that is reached by an HTTP `url`',
      {
        help: this.options.transport
          ? 'set `url`, or set the headers in your own transport'
          : "for a process with a tenant's own credentials, pass `env` to `connect`",
      },
    );
  }

  /** Throws if the endpoint can't take one of a handle's settings. Without it, the call would run as the service. */
  checkTenantSettings(target: CallTarget): void {
    const refuse = (setting: string, endpoint: string): never => {
      throw new McpError('invalid_arguments', target, `not sent: the handle's \`${setting}\` needs ${endpoint}`, {
        help: 'give `connect` `headers` or an `authProvider` for a URL, and `env`, `args` or `cwd` for a command',
      });
    };
    const { options } = this;
    if (options.isTenantProvider && !this.#headerNames) refuse('authProvider', 'a server that is reached by a `url`');
    const setting = processSetting(options);
    if (setting && (options.transport || hasUrl(this.#manifest, options, this.#variables))) {
      refuse(setting, 'a server that is started by a `command`');
    }
  }

  /** A header that the endpoint has too, such as `X-Tenant-Id`, counts as a credential, since the handshake had it. */
  sortHeaders(headers: HeaderFields = {}): SortedHeaders {
    const namesTenant = ([name, value]: [string, string]): boolean =>
      isCredential(name, value) || (Boolean(this.#headerNames?.includes(name)) && !isPlainHeader(name));
    const entries = Object.entries(headers).filter(([name, value]) => this.#owner.tenantHeaders?.[name] !== value);
    return {
      credentials: Object.fromEntries(entries.filter(namesTenant).sort(([a], [b]) => (a < b ? -1 : 1))),
      ofRequest: Object.fromEntries(entries.filter((entry) => !namesTenant(entry))),
    };
  }

  /** Gives the session for these credentials, and keeps it and the route open until `leave`. */
  enter(credentials: HeaderFields): Session {
    const key = JSON.stringify(credentials);
    const session = this.#sessions.get(key) ?? this.#newSession(key, credentials);
    this.#sessions.set(key, session);
    this.#users++;
    session.enter();
    return session;
  }

  leave(session: Session): void {
    session.leave();
    this.#users--;
    this.#closeIfDone();
  }

  retire(): void {
    this.#isRetired = true;
    this.#closeIfDone();
  }

  #closeIfDone(): void {
    if (this.#isRetired && this.#users === 0) for (const session of this.#sessions.values()) void session.close();
  }

  #newSession(key: string, credentials: HeaderFields): Session {
    const owner = this.#owner;
    const hasCredentials = Object.keys(credentials).length > 0;
    const secrets = hasCredentials ? new Secrets() : owner.secrets;
    noteHeaders(secrets, { ...owner.tenantHeaders, ...credentials });
    const options = (): RouteOptions =>
      hasCredentials ? tenantOptions(this.options, { headers: credentials }) : this.options;
    const session: Session = new Session(secrets, {
      pool: owner.pool,
      owner,
      isTenant: this.#headerNames !== undefined && (hasCredentials || owner.tenantHeaders !== undefined),
      newSharedConnection: (connected) => this.#newSharedConnection(options, secrets, connected),
      mayReconnect: () => this.#mayReconnect(),
      forget: () => {
        if (this.#sessions.get(key) === session) this.#sessions.delete(key);
      },
    });
    return session;
  }

  #newSharedConnection(options: () => RouteOptions, secrets: Secrets, connected: () => void): SharedConnection {
    const { sdkDir, lastRevision } = this.#owner;
    const dialer = new Dialer(this.#manifest, { options, variables: this.#variables }, sdkDir, secrets, lastRevision);
    return new SharedConnection(dialer, {
      timeoutMs: () => this.timeoutMs,
      mayReconnect: () => this.#mayReconnect(),
      connected,
      reconnected: (reason) => {
        const event = { server: this.#manifest.name, reason: secrets.hide(reason) };
        // Call the hook later, so that an exception in it is not mistaken for a failure to connect.
        queueMicrotask(() => this.options.onReconnect?.(event));
      },
    });
  }

  #mayReconnect(): boolean {
    return this.options.reconnect ?? this.#manifest.reconnect ?? true;
  }
}
