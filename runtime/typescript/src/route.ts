import type { Variables } from './endpoint.js';
import type { Link } from './link.js';
import type { ServerOptions } from './options.js';

/**
 * One endpoint with its credentials, and the link to it. A call stays on the route that it began on, so a new endpoint
 * makes a new route. The old one is retired, and closes when its last call ends.
 */
export class Route {
  /** Only settings other than the endpoint ever change. */
  options: ServerOptions;
  readonly variables: Variables;
  readonly #newLink: (route: Route) => Link;
  /** The server's routes that have a link, or are still closing one. */
  readonly #open: Set<Route>;
  #link: Link | undefined;
  #closed: Promise<unknown> = Promise.resolve();
  #users = 0;
  #isRetired = false;

  constructor(options: ServerOptions, variables: Variables, newLink: (route: Route) => Link, open: Set<Route>) {
    this.options = options;
    this.variables = variables;
    this.#newLink = newLink;
    this.#open = open;
  }

  /** Made anew after `close`. Use it between `enter` and `leave`. */
  get link(): Link {
    this.#link ??= this.#newLink(this);
    this.#open.add(this);
    return this.#link;
  }

  /** Whether the environment gives another endpoint. A program may wipe a secret once it has connected, which doesn't count. */
  get isOutdated(): boolean {
    return Object.entries(this.variables).some(([name, was]) => {
      const value = process.env[name];
      return value !== was && (value !== undefined || !this.#link?.isConnected);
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
    const closed = Promise.all([this.#closed, this.#link?.close()]).then(() => {});
    this.#link = undefined;
    this.#closed = closed;
    await closed;
    if (this.#closed === closed && !this.#link) this.#open.delete(this);
  }

  #closeIfDone(): void {
    if (this.#isRetired && this.#users === 0) void this.close();
  }
}
