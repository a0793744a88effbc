import { type CallTarget, McpError } from './error.js';
import type { Secrets } from './secrets.js';
import type { SessionPool } from './session-pool.js';
import type { SharedConnection } from './shared-connection.js';

/** What a session needs of its route. */
export interface SessionHost {
  pool: SessionPool;
  /** The server or handle that the session is for, by which `closeMcp` chooses. */
  owner: object;
  /** Whether this is an HTTP session of `connect`, or of a call's credentials. Only those close by themselves. */
  isTenant: boolean;
  /** The connection calls `connected` after each handshake. */
  newSharedConnection(connected: () => void): SharedConnection;
  /** If not, a new session would lose the server's state, so this one stays until `closeMcp`. */
  mayReconnect(): boolean;
  /** Called when the session is closed and no call holds it, so that the route need not keep it. */
  forget(): void;
}

/** The connection for one set of credentials on one route, and the number of calls that hold it. */
export class Session {
  /** Each tenant has its own, so that no number of other tenants can crowd its token out. */
  readonly secrets: Secrets;
  /** Whether the server has accepted a handshake since the session was last closed. */
  hasConnected = false;
  /** How many times it has been closed. */
  closes = 0;
  readonly #host: SessionHost;
  #sharedConnection: SharedConnection | undefined;
  #closed: Promise<unknown> = Promise.resolve();
  #users = 0;

  constructor(secrets: Secrets, host: SessionHost) {
    this.secrets = secrets;
    this.#host = host;
  }

  get owner(): object {
    return this.#host.owner;
  }

  get isConnected(): boolean {
    return this.#sharedConnection?.isConnected ?? false;
  }

  /** Created on first use, and again after `close`. Use it only between `enter` and `leave`. */
  sharedConnection(target: CallTarget): SharedConnection {
    if (this.#sharedConnection) return this.#sharedConnection;
    const { pool, isTenant, mayReconnect, newSharedConnection } = this.#host;
    if (isTenant && !mayReconnect() && pool.isFull) {
      const text = `all ${pool.maxSessions} sessions are taken, and none is closed while reconnecting is turned off`;
      throw new McpError('unreachable', target, text, { help: 'call closeMcp on a tenant, or raise `maxSessions`' });
    }
    pool.open.add(this);
    if (isTenant) pool.tenants.add(this);
    this.#sharedConnection = newSharedConnection(() => {
      this.hasConnected = true;
      pool.trim();
    });
    return this.#sharedConnection;
  }

  enter(): void {
    this.#users++;
    this.#host.pool.removeIdle(this);
  }

  leave(): void {
    if (--this.#users > 0) return;
    const { pool, isTenant, mayReconnect, forget } = this.#host;
    if (!this.#sharedConnection) forget();
    else if (!isTenant) return;
    // A token that the server refused takes no place in the pool, where it would push out a session that works.
    else if (!this.hasConnected) void this.close();
    else if (mayReconnect()) pool.addIdle(this);
  }

  async close(): Promise<void> {
    const { pool, isTenant, forget } = this.#host;
    const shared = this.#sharedConnection;
    this.#sharedConnection = undefined;
    this.hasConnected = false;
    this.closes++;
    pool.tenants.delete(this);
    pool.removeIdle(this);
    const isUnused = this.#users === 0;
    if (isUnused) forget();
    const closing = isTenant && isUnused && shared?.isConnected ? pool.inTurn(() => shared.close()) : shared?.close();
    const closed = Promise.all([this.#closed, closing]).then(() => {});
    this.#closed = closed;
    await closed;
    if (this.#closed === closed && !this.#sharedConnection) pool.open.delete(this);
  }
}
