import { Dialer } from './dialer.js';
import { McpError, type Target } from './error.js';
import { Fault } from './fault.js';
import { describeType, isObject, type JsonObject } from './json.js';
import { Link } from './link.js';
import type { Manifest, ToolManifest } from './manifest.js';
import type { ServerOptions } from './options.js';
import { type Page, type Walk, walkPages } from './paging/index.js';
import { decodeResult, toRawResult } from './result.js';
import { type Job, run } from './retry.js';
import { Secrets } from './secrets.js';
import type { CallOptions, RawResult, ResourceContents } from './types.js';

const DEFAULT_TIMEOUT_MS = 60_000;
const ENDPOINT_OPTIONS = ['url', 'headers', 'command', 'args', 'env', 'cwd', 'transport', 'authProvider'] as const;

/** One server: its manifest, the program's settings, and the link that its calls share. */
export class Server {
  readonly #manifest: Manifest;
  readonly #tools: Map<string, ToolManifest>;
  readonly #sdkDir: URL;
  readonly #secrets = new Secrets();
  #options: ServerOptions = {};
  #link: Link | undefined;
  #closed: Promise<unknown> = Promise.resolve();

  constructor(manifest: Manifest, sdkDir: URL) {
    this.#manifest = manifest;
    this.#tools = new Map(manifest.tools?.map((tool) => [tool.name, tool]));
    this.#sdkDir = sdkDir;
  }

  configure(options: ServerOptions): void {
    const ways = [options.url, options.command, options.transport].filter((way) => way !== undefined).length;
    if (ways > 1) throw new TypeError(`${this.#manifest.name}: set only one of url, command and transport`);
    const replaced = ways === 1 && { url: undefined, command: undefined, transport: undefined };
    this.#options = { ...this.#options, ...replaced, ...options };
    if (ENDPOINT_OPTIONS.some((name) => name in options)) this.#link?.renew();
  }

  async call(tool: string, input: unknown, options?: CallOptions): Promise<unknown> {
    const raw = await this.raw(tool, input, options);
    return decodeResult(this.#target(tool), raw, this.#tool(tool), this.#manifest.shapes ?? []);
  }

  async raw(tool: string, input: unknown, options?: CallOptions): Promise<RawResult> {
    const target = this.#target(tool);
    return toRawResult(target, await this.#callTool(target, snapshot(target, input), options));
  }

  pages(
    tool: string,
    input: unknown,
    wantsItems: boolean,
    options?: CallOptions,
  ): AsyncGenerator<Page, void, undefined> {
    const target = this.#target(tool);
    const { shapes = [], conventions = {} } = this.#manifest;
    const fetchPage: Walk['fetchPage'] = async (page) => {
      const raw = toRawResult(target, await this.#callTool(target, page, options));
      return { raw, value: decodeResult(target, raw, this.#tool(tool), shapes) };
    };
    const { paging } = this.#tool(tool);
    return walkPages({ target, paging, conventions, wantsItems, fetchPage }, snapshot(target, input));
  }

  async readResource(uri: unknown, options: CallOptions = {}): Promise<ResourceContents[]> {
    const target = this.#target('resources/read');
    if (typeof uri !== 'string') throw new McpError('invalid_arguments', target, 'expected a URI or a resource link');
    // Reading changes nothing, so there is no outcome to be unsure of.
    const send: Job['send'] = (connection, sending) =>
      connection.request(target.tool, { uri }, sending).catch((error) => {
        const fault = connection.fault(error);
        throw fault.kind === 'outcome_unknown' ? new Fault('unreachable', fault.message, fault.traits) : fault;
      });
    const { contents } = await this.#run(target, true, send, options);
    if (!Array.isArray(contents)) throw new McpError('protocol', target, 'the result has no `contents`');
    return contents;
  }

  async close(): Promise<void> {
    const link = this.#link;
    this.#link = undefined;
    this.#closed = Promise.all([this.#closed, link?.close()]).then(() => {});
    await this.#closed;
  }

  #callTool(target: Target, input: JsonObject, options: CallOptions = {}): Promise<JsonObject> {
    const { repeatable = false, headerParams = false } = this.#tool(target.tool);
    const send: Job['send'] = (connection, sending) => connection.callTool(target.tool, input, headerParams, sending);
    return this.#run(target, repeatable, send, options);
  }

  #run(target: Target, repeatable: boolean, send: Job['send'], options: CallOptions): Promise<JsonObject> {
    const timeoutMs = options.timeoutMs ?? this.#timeoutMs();
    if (!(timeoutMs > 0)) throw new McpError('invalid_arguments', target, '`timeoutMs` must be more than 0');
    this.#link ??= this.#newLink();
    return run(this.#link, { target, repeatable, timeoutMs, send }, options);
  }

  #newLink(): Link {
    const dialer = new Dialer(this.#manifest, () => this.#options, this.#sdkDir, this.#secrets);
    return new Link(dialer, {
      timeoutMs: () => this.#timeoutMs(),
      mayReconnect: () => this.#options.reconnect ?? this.#manifest.reconnect ?? true,
      reconnected: (reason) => {
        const event = { server: this.#manifest.name, reason: this.#secrets.hide(reason) };
        // Outside the attempt, so that a hook that throws is not taken for a failure to connect.
        queueMicrotask(() => this.#options.onReconnect?.(event));
      },
    });
  }

  #timeoutMs(): number {
    return this.#options.timeoutMs ?? this.#manifest.timeoutMs ?? DEFAULT_TIMEOUT_MS;
  }

  #tool(name: string): ToolManifest {
    return this.#tools.get(name) ?? { name };
  }

  #target(tool: string): Target {
    return { server: this.#manifest.name, tool, secrets: this.#secrets };
  }
}

/** The input as JSON and as it is now: the caller may change the object while the call waits. */
function snapshot(target: Target, input: unknown): JsonObject {
  let copy: unknown;
  try {
    copy = JSON.parse(JSON.stringify(input ?? {}));
  } catch (error) {
    throw new McpError('invalid_arguments', target, `the input is not JSON: ${(error as Error).message}`);
  }
  if (isObject(copy)) return copy;
  throw new McpError('invalid_arguments', target, `the input must be an object, not ${describeType(copy)}`);
}
