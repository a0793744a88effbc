import type { Transport } from '@modelcontextprotocol/client';
import { asFailureBeforeSending, Connection, type Handshake } from './connection.js';
import { Elicitor } from './elicitation.js';
import { EndpointResolver, type Variables } from './endpoint.js';
import { Fault, toFault } from './fault.js';
import { HttpTransport } from './http.js';
import type { Manifest } from './manifest.js';
import type { RouteOptions } from './options.js';
import { platform } from './platform.js';
import { RootsFeed } from './roots.js';
import type { Secrets } from './secrets.js';
import type { ReportingTransport } from './transport.js';

const FIRST_STATELESS_REVISION = '2026-07-28';
const PROBE_MS = 5000;

const usedTransports = new WeakSet<Transport>();

/** Whether the server used a stateless MCP revision on its last connection. Unset until it has answered once. */
export interface LastRevision {
  isStateless?: boolean;
}

/** What a dialer reads each time that it connects. */
interface DialSettings {
  options(): RouteOptions;
  readonly variables: Variables;
}

/** Makes connections to one server, in whichever revision it speaks. */
export class Dialer {
  /** The endpoint of the last attempt. Undefined if the program passed in its own transport. */
  address: EndpointResolver | undefined;
  readonly elicitor: Elicitor;
  readonly #manifest: Manifest;
  readonly #settings: DialSettings;
  readonly #sdkDir: URL;
  readonly #secrets: Secrets;
  readonly #opening = new Set<Connection>();
  readonly #lastRevision: LastRevision;

  constructor(manifest: Manifest, settings: DialSettings, sdkDir: URL, secrets: Secrets, lastRevision: LastRevision) {
    this.elicitor = new Elicitor(settings.options, manifest.name, secrets);
    this.#manifest = manifest;
    this.#settings = settings;
    this.#sdkDir = sdkDir;
    this.#secrets = secrets;
    this.#lastRevision = lastRevision;
  }

  /**
   * Makes one attempt to connect. It starts with the handshake that worked last, and tries the other one if the failure
   * suggests that the server speaks the other revision.
   */
  async dial(timeoutMs: number, signal: AbortSignal): Promise<Connection> {
    const { protocolVersion = FIRST_STATELESS_REVISION } = this.#manifest;
    const probes = this.#lastRevision.isStateless ?? protocolVersion >= FIRST_STATELESS_REVISION;
    try {
      return await this.#open(probes ? { probeMs: Math.min(PROBE_MS, timeoutMs / 3) } : 'initialize', signal);
    } catch (error) {
      const first = toFault(error);
      // Some older servers exit when they get the probe, so try `initialize` next. A newer server refuses `initialize`,
      // which the client also sends when a slow start outlasts the probe; then probe again, with the whole timeout.
      const diedOfProbe = probes && first.kind === 'outcome_unknown';
      const refused = first.details.code !== undefined;
      if (signal.aborted || !(diedOfProbe || refused) || this.#isTransportUsedUp()) throw asFailureBeforeSending(first);
      return this.#open(diedOfProbe ? 'initialize' : { probeMs: timeoutMs }, signal).catch((next) => {
        const second = toFault(next);
        throw asFailureBeforeSending(second.details.code === undefined ? second : first);
      });
    }
  }

  /** Closes the connections whose handshake is still under way, and waits until they are gone. */
  async settled(): Promise<void> {
    await Promise.all(Array.from(this.#opening, (connection) => connection.close()));
  }

  async #open(handshake: Handshake, signal: AbortSignal): Promise<Connection> {
    const transport = await this.#newTransport();
    signal.throwIfAborted();
    const { clientInfo, roots } = this.#settings.options();
    const feed = roots && new RootsFeed(() => this.#settings.options().roots);
    const connection = new Connection(transport, this.elicitor, clientInfo, feed);
    const close = (): Promise<void> => connection.close();
    this.#opening.add(connection);
    signal.addEventListener('abort', close);
    try {
      await connection.open(handshake);
      signal.throwIfAborted();
      this.#lastRevision.isStateless = connection.isStateless;
      return connection;
    } catch (error) {
      await close();
      throw error;
    } finally {
      signal.removeEventListener('abort', close);
      this.#opening.delete(connection);
    }
  }

  async #newTransport(): Promise<ReportingTransport> {
    const { variables } = this.#settings;
    const options = this.#settings.options();
    const { transport } = options;
    if (transport === undefined) {
      this.address = new EndpointResolver(this.#manifest, options, variables, this.#sdkDir, this.#secrets);
      const endpoint = this.address.resolve();
      return 'url' in endpoint
        ? new HttpTransport(endpoint, options.authProvider)
        : platform.processes().start(endpoint);
    }
    if (typeof transport === 'function') return transport();
    if (this.#isTransportUsedUp()) {
      throw new Fault('unreachable', 'the transport is closed, and can be used only once', {
        help: 'give configureMcp a function that makes a transport',
      });
    }
    usedTransports.add(transport);
    return transport;
  }

  #isTransportUsedUp(): boolean {
    const { transport } = this.#settings.options();
    return typeof transport === 'object' && usedTransports.has(transport);
  }
}
