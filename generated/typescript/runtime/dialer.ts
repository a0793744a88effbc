import type { Transport } from '@modelcontextprotocol/client';
import { beforeTheCall, Connection, type Greeting } from './connection.js';
import { Elicitor } from './elicitation.js';
import { Address, type Variables } from './endpoint.js';
import { Fault, toFault } from './fault.js';
import { HttpWire } from './http.js';
import type { Manifest } from './manifest.js';
import type { ServerOptions } from './options.js';
import type { Secrets } from './secrets.js';
import { StdioWire } from './stdio.js';
import type { Wire } from './wire.js';

const FIRST_STATELESS_REVISION = '2026-07-28';
const PROBE_MS = 5000;

const usedTransports = new WeakSet<Transport>();

/** Whether a server last spoke a stateless revision. Absent until it has answered. */
export interface Era {
  isStateless?: boolean;
}

/** What a dialer reads each time that it connects. */
interface Settings {
  readonly options: ServerOptions;
  readonly variables: Variables;
}

/** Makes connections to one server, in whichever revision it speaks. */
export class Dialer {
  /** Where the last attempt went. Absent with a transport of the program's own. */
  address: Address | undefined;
  readonly elicitor: Elicitor;
  readonly #manifest: Manifest;
  readonly #settings: Settings;
  readonly #sdkDir: URL;
  readonly #secrets: Secrets;
  readonly #opening = new Set<Connection>();
  readonly #era: Era;

  constructor(manifest: Manifest, settings: Settings, sdkDir: URL, secrets: Secrets, era: Era) {
    this.elicitor = new Elicitor(() => settings.options);
    this.#manifest = manifest;
    this.#settings = settings;
    this.#sdkDir = sdkDir;
    this.#secrets = secrets;
    this.#era = era;
  }

  /** One attempt: the greeting that worked last, and the other one if the server's answer points to it. */
  async dial(timeoutMs: number, signal: AbortSignal): Promise<Connection> {
    const { protocolVersion = FIRST_STATELESS_REVISION } = this.#manifest;
    const probes = this.#era.isStateless ?? protocolVersion >= FIRST_STATELESS_REVISION;
    try {
      return await this.#open(probes ? { probeMs: Math.min(PROBE_MS, timeoutMs / 3) } : 'initialize', signal);
    } catch (error) {
      const first = toFault(error);
      // Some older servers die of the probe. A newer one refuses `initialize`, which a slow start also leads to.
      const diedOfProbe = probes && first.kind === 'outcome_unknown';
      const refused = first.traits.code !== undefined;
      if (signal.aborted || !(diedOfProbe || refused) || this.#isSpent()) throw beforeTheCall(first);
      return this.#open(diedOfProbe ? 'initialize' : { probeMs: timeoutMs }, signal).catch((next) => {
        const second = toFault(next);
        throw beforeTheCall(second.traits.code === undefined ? second : first);
      });
    }
  }

  /** Resolves when every connection that never opened is gone. */
  async settled(): Promise<void> {
    await Promise.all(Array.from(this.#opening, (connection) => connection.close()));
  }

  async #open(greeting: Greeting, signal: AbortSignal): Promise<Connection> {
    const wire = await this.#wire();
    signal.throwIfAborted();
    const connection = new Connection(wire, this.elicitor);
    const close = (): Promise<void> => connection.close();
    this.#opening.add(connection);
    signal.addEventListener('abort', close);
    try {
      await connection.open(greeting);
      signal.throwIfAborted();
      this.#era.isStateless = connection.isStateless;
      return connection;
    } catch (error) {
      await close();
      throw error;
    } finally {
      signal.removeEventListener('abort', close);
      this.#opening.delete(connection);
    }
  }

  async #wire(): Promise<Wire> {
    const { options, variables } = this.#settings;
    const { transport } = options;
    if (transport === undefined) {
      this.address = new Address(this.#manifest, options, variables, this.#sdkDir, this.#secrets);
      const endpoint = this.address.resolve();
      return 'url' in endpoint ? new HttpWire(endpoint, options.authProvider) : new StdioWire(endpoint);
    }
    if (typeof transport === 'function') return transport();
    if (this.#isSpent()) {
      throw new Fault('unreachable', 'the transport is closed, and can be used only once', {
        help: 'give configureMcp a function that makes a transport',
      });
    }
    usedTransports.add(transport);
    return transport;
  }

  #isSpent(): boolean {
    const { transport } = this.#settings.options;
    return typeof transport === 'object' && usedTransports.has(transport);
  }
}
