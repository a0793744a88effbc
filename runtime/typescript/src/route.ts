import type { Variables } from './endpoint.js';
import type { ServerOptions } from './options.js';
import type { SharedConnection } from './shared-connection.js';

/**
 * One endpoint with its credentials, and the link to it. A call stays on the route that it began on, so a new endpoint
 * makes a new route. The old one is retired, and closes when its last call ends.
 */
export class Route {
  /** Only settings other than the endpoint ever change. */
  options: ServerOptions;
  readonly variables: Variables;
  readonly #newSharedConnection: (route: Route) => SharedConnection;
  /** The server's routes that have a link, or are still closing one. */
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

  /** Made anew after `close`. Use it between `enter` and `leave`. */
  get sharedConnection(): SharedConnection {
    this.#sharedConnection ??= this.#newSharedConnection(this);
    this.#open.add(this);
    return this.#sharedConnection;
  }

  /** Whether the environment gives another endpoint. A program may wipe a secret once it has connected, which doesn't count. */
  get isOutdated(): boolean {
    return Object.entries(this.variables).some(([name, was]) => {
      const value = process.env[name];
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
