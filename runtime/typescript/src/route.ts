import type { Variables } from './endpoint.js';
import type { ServerOptions } from './options.js';
import { platform } from './platform.js';
import type { SharedConnection } from './shared-connection.js';

/**
 * One endpoint with its credentials, and the connection to it. When the program sets another endpoint, new calls get a
 * new route. Calls under way stay on the old one, which is retired and closes when the last of them ends.
 */
export class Route {
  /** `configureMcp` may replace these, but only if the endpoint stays the same. */
  options: ServerOptions;
  readonly variables: Variables;
  readonly #newSharedConnection: (route: Route) => SharedConnection;
  /** The server's routes that have a connection or are still closing one, so that `closeMcp` can reach them all. */
  readonly #open: Set<Route>;
  #sharedConnection: SharedConnection | undefined;
  #closed: Promise<unknown> = Promise.resolve();
  #users = 0;
  #isRetired = false;

  constructor(
    options: ServerOptions,
    variables: Variables,
    newSharedConnection: (route: Route) => SharedConnection,
    open: Set<Route>,
  ) {
    this.options = options;
    this.variables = variables;
    this.#newSharedConnection = newSharedConnection;
    this.#open = open;
  }

  /** Created on first use, and again after `close`. Use it only between `enter` and `leave`. */
  get sharedConnection(): SharedConnection {
    this.#sharedConnection ??= this.#newSharedConnection(this);
    this.#open.add(this);
    return this.#sharedConnection;
  }

  /**
   * Whether a variable that the endpoint uses has changed. Deleting one while connected doesn't count, since a program
   * may wipe a secret from its environment after use.
   */
  get isOutdated(): boolean {
    return Object.entries(this.variables).some(([name, was]) => {
      const value = platform.variable(name);
      return value !== was && (value !== undefined || !this.#sharedConnection?.isConnected);
    });
  }

  enter(): void {
    this.#users++;
  }

  leave(): void {
    this.#users--;
    this.#closeIfDone();
  }

  retire(): void {
    this.#isRetired = true;
    this.#closeIfDone();
  }

  async close(): Promise<void> {
    const closed = Promise.all([this.#closed, this.#sharedConnection?.close()]).then(() => {});
    this.#sharedConnection = undefined;
    this.#closed = closed;
    await closed;
    if (this.#closed === closed && !this.#sharedConnection) this.#open.delete(this);
  }

  #closeIfDone(): void {
    if (this.#isRetired && this.#users === 0) void this.close();
  }
}
