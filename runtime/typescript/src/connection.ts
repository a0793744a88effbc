import {
  Client,
  type ClientCapabilities,
  type ClientContext,
  type RequestOptions,
  type Tool,
} from '@modelcontextprotocol/client';
import { MAX_TIMER_MS } from './deadline.js';
import type { Elicitor } from './elicitation.js';
import { Fault, toFault } from './fault.js';
import { isObject, type JsonObject, stringifyJson } from './json.js';
import { MAX_LIST_BYTES, MAX_LIST_ITEMS, MAX_LIST_PAGES } from './lists.js';
import { checkHeaderMarks } from './param-headers.js';
import { platform } from './platform.js';
import type { RootsFeed } from './roots.js';
import type { ReportingTransport } from './transport.js';
import { TransportAdapter } from './transport-adapter.js';

export const CLIENT_INFO = { name: 'toolbind', version: '0.1.0' };
export const TASKS_EXTENSION = 'io.modelcontextprotocol/tasks';
const CLIENT_CAPABILITIES = 'io.modelcontextprotocol/clientCapabilities';
const HEADER_MISMATCH = -32020;
const UNCHECKED = {
  '~standard': { version: 1, vendor: 'toolbind', validate: (value: unknown) => ({ value }) },
} as const;

/**
 * How to open a connection: with `initialize`, or with the `server/discover` probe of the stateless revisions and a
 * time to wait for its answer.
 */
export type Handshake = 'initialize' | { probeMs: number };

export type ToolParams = { name: string; arguments: JsonObject; _meta?: JsonObject };

interface ListedTool {
  inputSchema: unknown;
  execution: unknown;
}

/** Lets a task's questions go through the client's handlers, which check each and fill in its form's defaults. */
class AnsweringClient extends Client {
  async answer(id: string, request: unknown): Promise<unknown> {
    const { method, params } = isObject(request) ? request : ({} as JsonObject);
    const handler = this._getRequestHandler(String(method));
    if (!handler) {
      throw new Fault(
        'protocol',
        `the server asked for ${stringifyJson(method ?? null)}, which this client does not offer`,
      );
    }
    // None of our handlers reads its context.
    return handler(
      { jsonrpc: '2.0', id, method: String(method), ...(isObject(params) && { params }) },
      {} as ClientContext,
    );
  }
}

/** One official client on one transport, from the handshake until it is closed. */
export class Connection {
  /** The tasks that are followed or being cancelled here. A task outlives its connection, so closing cancels it. */
  readonly openTasks = new Set<{ cancel(): Promise<void> }>();
  readonly #adapter: TransportAdapter;
  readonly #client: AnsweringClient;
  readonly #capabilities: ClientCapabilities;
  readonly #roots: RootsFeed | undefined;
  /** The listed tools, whose input schemas say what arguments must also be sent as headers (`x-mcp-header`). */
  #tools: Map<unknown, ListedTool> | undefined;
  #closed: Promise<void> | undefined;

  constructor(transport: ReportingTransport, elicitor: Elicitor, clientInfo = CLIENT_INFO, roots?: RootsFeed) {
    this.#roots = roots;
    this.#adapter = new TransportAdapter(transport);
    this.#capabilities = {
      elicitation: { form: { applyDefaults: true }, url: {} },
      ...(roots && { roots: { listChanged: true } }),
    };
    this.#client = new AnsweringClient(clientInfo, { capabilities: this.#capabilities });
    this.#client.setRequestHandler('elicitation/create', (request) => elicitor.answer(request.params));
    if (roots) this.#client.setRequestHandler('roots/list', () => roots.give(!this.isStateless));
  }

  /** Why the connection was lost, once it has been. */
  get closeReason(): Fault | undefined {
    return this.#adapter.closeReason;
  }

  get isStateless(): boolean {
    return this.#client.getProtocolEra() === 'modern';
  }

  get isHttp(): boolean {
    return this.#adapter.hasPerRequestStream;
  }

  declares(capability: 'prompts' | 'resources'): boolean {
    return this.#client.getServerCapabilities()?.[capability] != null;
  }

  /** Whether a server of MCP 2025-11-25 has said that it takes tool calls as tasks. */
  get declaresTaskCalls(): boolean {
    return !this.isStateless && this.#client.getServerCapabilities()?.tasks?.requests?.tools?.call != null;
  }

  /**
   * Whether the server takes a call as a task. `isListed` says that the tool's `taskSupport` permits one: MCP 2025-11-25
   * forbids asking otherwise. Since 2026-07-28, tools don't say, and the server decides for each call.
   */
  offersTask(isListed: boolean): boolean {
    if (!this.isStateless) return isListed && this.declaresTaskCalls;
    return this.#client.getServerCapabilities()?.extensions?.[TASKS_EXTENSION] != null;
  }

  get progressListeners(): TransportAdapter['progressListeners'] {
    return this.#adapter.progressListeners;
  }

  /** Since MCP 2026-07-28, each request that may start a task, or asks about one, must declare the extension. */
  withTaskExtension<Params extends { _meta?: JsonObject }>(params: Params): Params {
    if (!this.isStateless) return params;
    const capabilities = { ...this.#capabilities, extensions: { [TASKS_EXTENSION]: {} } };
    return { ...params, _meta: { ...params._meta, [CLIENT_CAPABILITIES]: capabilities } };
  }

  /** The answer to one of a task's `inputRequests`. */
  answer(key: string, request: unknown): Promise<unknown> {
    return this.#client.answer(key, request);
  }

  async open(handshake: Handshake): Promise<void> {
    if (handshake !== 'initialize') {
      const timeoutMs = this.#adapter.hasPerRequestStream ? MAX_TIMER_MS : handshake.probeMs;
      this.#client.setVersionNegotiation({ mode: 'auto', probe: { timeoutMs } });
    }
    await this.#client.connect(this.#adapter, { timeout: MAX_TIMER_MS });
    if (!this.isStateless) this.#roots?.noteHandshake();
  }

  close(): Promise<void> {
    // Nothing can be done about a transport that fails to close.
    this.#closed ??= this.#close().catch(() => {});
    return this.#closed;
  }

  async #close(): Promise<void> {
    if (this.openTasks.size > 0) await Promise.all(Array.from(this.openTasks, (task) => task.cancel()));
    await this.#adapter.close();
  }

  fault(error: unknown): Fault {
    return toFault(error, this.#adapter.sessionId !== undefined);
  }

  async request(method: string, params: JsonObject, options: RequestOptions): Promise<JsonObject> {
    if (this.#roots && !this.isStateless) {
      await this.#roots.untilApplied(() => this.#client.sendRootsListChanged(), options.signal);
    }
    return original(await this.#client.request({ method, params }, UNCHECKED, options));
  }

  async callTool(params: ToolParams, headerParams: boolean, options: RequestOptions): Promise<JsonObject> {
    const mirrors = this.#adapter.hasPerRequestStream && this.isStateless;
    if (mirrors && headerParams) this.#tools ??= await this.listTools(options);
    try {
      return await this.#call(params, options);
    } catch (error) {
      if (!mirrors || this.fault(error).details.code !== HEADER_MISMATCH) throw error;
      this.#tools = await this.listTools(options);
      return this.#call(params, options);
    }
  }

  #call(params: ToolParams, options: RequestOptions): Promise<JsonObject> {
    const { name } = params;
    const inputSchema = this.#tools?.get(name)?.inputSchema;
    if (inputSchema === undefined) return this.request('tools/call', params, options);
    checkHeaderMarks(inputSchema);
    const toolDefinition = { name, inputSchema } as Tool;
    return this.#client.callTool(params, { ...options, toolDefinition }).then(original);
  }

  /** The list serves later calls too, so it is asked for without this call's own headers. */
  async listTools({ onprogress: _, headers: __, ...options }: RequestOptions): Promise<Map<unknown, ListedTool>> {
    const listed = new Map<unknown, ListedTool>();
    const seen = new Set<unknown>();
    const tooLong = (limit: string): Fault => new Fault('protocol', `tools/list has more than ${limit}`);
    let [count, bytes] = [0, 0];
    try {
      for (let cursor: unknown; !seen.has(cursor); ) {
        if (seen.size === MAX_LIST_PAGES) throw tooLong(`${MAX_LIST_PAGES} pages`);
        seen.add(cursor);
        const page = await this.request('tools/list', { cursor }, options);
        const tools = [page.tools].flat();
        count += tools.length;
        bytes += platform.byteLength(JSON.stringify([tools, page.nextCursor]));
        if (count > MAX_LIST_ITEMS) throw tooLong(`${MAX_LIST_ITEMS} tools`);
        if (bytes > MAX_LIST_BYTES) throw tooLong(`${MAX_LIST_BYTES / 1_000_000} MB`);
        for (const { name, inputSchema, execution } of tools.filter(isObject))
          listed.set(name, { inputSchema, execution });
        cursor = page.nextCursor ?? undefined;
      }
    } catch (error) {
      throw asFailureBeforeSending(this.fault(error));
    }
    return listed;
  }
}

/**
 * Restates the failure of a request that precedes the call, such as the handshake. The call itself was not sent, so it
 * can't have run, and its arguments are not at fault.
 */
export function asFailureBeforeSending(fault: Fault): Fault {
  if (fault.kind === 'outcome_unknown') return new Fault('unreachable', fault.message, fault.details);
  return fault.kind === 'invalid_arguments' ? new Fault('protocol', fault.message, fault.details) : fault;
}

function original(standIn: unknown): JsonObject {
  const result = (standIn as JsonObject).original;
  if (!isObject(result)) throw new Fault('protocol', 'the result is of a type that this client does not know');
  return result;
}
