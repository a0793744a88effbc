import { copyArguments, type Unsendable } from './arguments.js';
import { hasBigInteger, unsafeNumbers } from './big-integers.js';
import { Dialer, type Era } from './dialer.js';
import { readVariables } from './endpoint.js';
import { McpError, type Target } from './error.js';
import { Fault } from './fault.js';
import { type JsonObject, parseContainer, type Source, stringifyJson, takeSource } from './json.js';
import { type OperationFacts, runLayers } from './layers.js';
import { Link } from './link.js';
import type { Manifest, ToolManifest } from './manifest.js';
import type { ServerOptions } from './options.js';
import { type Page, type Walk, walkPages } from './paging/index.js';
import { decodeResult, toExactResult, toRawResult } from './result.js';
import { type Job, run } from './retry.js';
import type { RoundedIntegers } from './rounded.js';
import { Route } from './route.js';
import { Secrets } from './secrets.js';
import type { CallOptions, Layer, RawResult, ResourceContents } from './types.js';

const DEFAULT_TIMEOUT_MS = 60_000;
const ENDPOINT_OPTIONS = ['url', 'headers', 'command', 'args', 'env', 'cwd', 'transport', 'authProvider'] as const;

/** A call or a walk through pages, with the settings that it began with. */
interface Call {
  target: Target;
  route: Route;
  timeoutMs: number;
  /** The call's own, and then the server's. */
  layers: Layer[];
  options: CallOptions;
}

interface Reply {
  raw: RawResult;
  /** Present if it has an integer past 2^53. */
  source: Source | undefined;
}

/** One server: its manifest, the program's settings, and the route that new calls take. */
export class Server {
  readonly #manifest: Manifest;
  readonly #tools: Map<string, ToolManifest>;
  readonly #sdkDir: URL;
  readonly #rounded: RoundedIntegers;
  readonly #secrets = new Secrets();
  readonly #openRoutes = new Set<Route>();
  #route: Route;
  #era: Era = {};

  constructor(manifest: Manifest, sdkDir: URL, rounded: RoundedIntegers) {
    this.#manifest = manifest;
    this.#tools = new Map(manifest.tools?.map((tool) => [tool.name, tool]));
    this.#sdkDir = sdkDir;
    this.#rounded = rounded;
    this.#route = this.#newRoute({});
  }

  configure(options: ServerOptions): void {
    const ways = [options.url, options.command, options.transport].filter((way) => way !== undefined).length;
    if (ways > 1) throw new TypeError(`${this.#manifest.name}: set only one of url, command and transport`);
    const replaced = ways === 1 && { url: undefined, command: undefined, transport: undefined };
    const merged = { ...this.#route.options, ...replaced, ...options };
    if (!ENDPOINT_OPTIONS.some((name) => name in options)) {
      this.#route.options = merged;
      return;
    }
    // Copies, since a program may put the next tenant's token into the same object.
    const { headers, env, args } = merged;
    this.#reroute({ ...merged, headers: { ...headers }, env: { ...env }, args: args && [...args] });
  }

  async call(tool: string, input: unknown, options?: CallOptions): Promise<unknown> {
    const call = this.#begin(tool, options);
    const { raw, source } = await this.#callTool(call, this.#copy(call, input));
    return this.#decode(call, raw, source !== undefined && Boolean(call.options.bigInts));
  }

  async raw(tool: string, input: unknown, options?: CallOptions): Promise<RawResult> {
    const call = this.#begin(tool, options);
    return (await this.#callTool(call, this.#copy(call, input))).raw;
  }

  pages(
    tool: string,
    input: unknown,
    wantsItems: boolean,
    options?: CallOptions,
  ): AsyncGenerator<Page, void, undefined> {
    return this.#walk(this.#begin(tool, options), input, wantsItems);
  }

  async readResource(uri: unknown, options?: CallOptions): Promise<ResourceContents[]> {
    const call = this.#begin('resources/read', options);
    const { target } = call;
    if (typeof uri !== 'string') throw new McpError('invalid_arguments', target, 'expected a URI or a resource link');
    const name = this.#copy(call, { uri }).uri as string;
    // Reading changes nothing, so there is no outcome to be unsure of.
    const send: Job['send'] = (connection, sending) =>
      connection.request(target.tool, { uri: name }, sending).catch((error) => {
        const fault = connection.fault(error);
        throw fault.kind === 'outcome_unknown' ? new Fault('unreachable', fault.message, fault.traits) : fault;
      });
    const facts = { kind: 'resource', name, arguments: {}, readOnly: true } as const;
    const { contents } = (await this.#perform(call, facts, () => this.#run(call, true, send))).raw;
    if (!Array.isArray(contents)) throw new McpError('protocol', target, 'the result has no `contents`');
    return contents;
  }

  async close(): Promise<void> {
    this.#era = {};
    await Promise.all(Array.from(this.#openRoutes, (route) => route.close()));
  }

  #begin(tool: string, options: CallOptions | undefined): Call {
    const target = { server: this.#manifest.name, tool, secrets: this.#secrets };
    if (this.#route.isOutdated) this.#reroute(this.#route.options);
    const route = this.#route;
    const { timeoutMs, signal, onProgress, bigInts, layers } = options ?? {};
    return {
      target,
      route,
      timeoutMs: timeoutMs ?? this.#timeoutMs(route),
      layers: [...(layers ?? []), ...(route.options.layers ?? [])],
      options: { signal, onProgress, bigInts },
    };
  }

  /** The input as it is now: the caller may change the object while the call waits. */
  #copy({ target }: Call, input: unknown): JsonObject {
    try {
      return copyArguments(input, this.#rounded);
    } catch (error) {
      const { message, help } = error as Unsendable;
      throw new McpError('invalid_arguments', target, message, { help });
    }
  }

  /** The route stays open between pages, since a cursor may belong to its session. */
  async *#walk(call: Call, input: unknown, wantsItems: boolean): AsyncGenerator<Page, void, undefined> {
    const { target, route } = call;
    const { paging } = this.#tool(target.tool);
    const { conventions = {} } = this.#manifest;
    const fetchPage: Walk['fetchPage'] = (page) => this.#fetchPage(call, page, wantsItems);
    route.enter();
    try {
      yield* walkPages({ target, paging, conventions, wantsItems, fetchPage }, this.#copy(call, input));
    } finally {
      route.leave();
    }
  }

  async #fetchPage(
    call: Call,
    input: JsonObject,
    wantsItems: boolean,
  ): Promise<{ raw: RawResult; value: unknown; exact?: unknown }> {
    // A transport of the program's own has rounded the cursor before we see it.
    const { raw, source } = await this.#callTool(call, call.route.options.transport ? this.#copy(call, input) : input);
    const bigInts = source !== undefined && Boolean(call.options.bigInts);
    const value = this.#decode(call, raw, bigInts);
    if (!source) return { raw, value };
    const whole = bigInts ? value : this.#decode(call, toExactResult(call.target, source), true);
    // A result that is declared as a string may hold the page as JSON.
    const exact = typeof whole === 'string' ? parseContainer(whole, true) : whole;
    return { raw, value: bigInts && wantsItems ? exact : value, exact };
  }

  #decode({ target }: Call, raw: RawResult, bigInts: boolean): unknown {
    return decodeResult(target, raw, this.#tool(target.tool), this.#manifest.shapes ?? [], bigInts);
  }

  #callTool(call: Call, input: JsonObject): Promise<Reply> {
    const { tool } = call.target;
    const { readOnly = false, repeatable = false, headerParams = false } = this.#tool(tool);
    return this.#perform(call, { kind: 'tool', name: tool, arguments: input, readOnly }, (final) =>
      this.#run(call, repeatable, (connection, sending) => connection.callTool(tool, final, headerParams, sending)),
    );
  }

  /** The one path of every operation: through the call's layers, and then to `send`. */
  async #perform(call: Call, facts: OperationFacts, send: (input: JsonObject) => Promise<JsonObject>): Promise<Reply> {
    const { target, route, layers, options } = call;
    if (layers.length === 0) return this.#read(call, await send(facts.arguments));
    const copyArguments = (input: unknown): JsonObject => this.#copy(call, input);
    // The call keeps its session while it waits in a layer, even if the program sets another endpoint meanwhile.
    route.enter();
    try {
      return this.#read(call, await runLayers({ target, layers, signal: options.signal, copyArguments, send }, facts));
    } finally {
      route.leave();
    }
  }

  /** Takes note of a result's big integers, and gives them as the call asked for them. */
  #read({ target, route, options }: Call, result: JsonObject): Reply {
    const bigInts = Boolean(options.bigInts);
    const source = route.options.transport ? this.#foreignSource(target, result, bigInts) : takeSource(result);
    if (source) this.#rounded.noteReply(source.json, bigInts);
    return { raw: source && bigInts ? toExactResult(target, source) : toRawResult(target, result), source };
  }

  /** A transport of the program's own hands over parsed results. Their numbers are rounded, but their text is whole. */
  #foreignSource(target: Target, result: JsonObject, bigInts: boolean): Source | undefined {
    const lost = unsafeNumbers(result);
    for (const number of lost) this.#rounded.noteNumber(number);
    if (bigInts && lost.length > 0) {
      throw new McpError('decode', target, `the call ran, but its \`transport\` may have rounded ${lost[0]}`, {
        raw: toRawResult(target, result),
        help: 'to read integers past 2^53, configure the server by `url` or `command`',
      });
    }
    // Written out again, a rounded number would pass for an exact one.
    if (lost.length > 0) return undefined;
    const json = stringifyJson({ result });
    return hasBigInteger(json) ? { json, index: 0 } : undefined;
  }

  async #run({ target, route, timeoutMs, options }: Call, repeatable: boolean, send: Job['send']): Promise<JsonObject> {
    if (!(timeoutMs > 0)) throw new McpError('invalid_arguments', target, '`timeoutMs` must be more than 0');
    route.enter();
    try {
      return await run(route.link, { target, repeatable, timeoutMs, send }, options);
    } finally {
      route.leave();
    }
  }

  #reroute(options: ServerOptions): void {
    this.#route.retire();
    this.#route = this.#newRoute(options);
  }

  #newRoute(options: ServerOptions): Route {
    return new Route(
      options,
      readVariables(this.#manifest, options),
      (route) => this.#newLink(route),
      this.#openRoutes,
    );
  }

  #newLink(route: Route): Link {
    const dialer = new Dialer(this.#manifest, route, this.#sdkDir, this.#secrets, this.#era);
    return new Link(dialer, {
      timeoutMs: () => this.#timeoutMs(route),
      mayReconnect: () => route.options.reconnect ?? this.#manifest.reconnect ?? true,
      reconnected: (reason) => {
        const event = { server: this.#manifest.name, reason: this.#secrets.hide(reason) };
        // Outside the attempt, so that a hook that throws is not taken for a failure to connect.
        queueMicrotask(() => route.options.onReconnect?.(event));
      },
    });
  }

  #timeoutMs(route: Route): number {
    return route.options.timeoutMs ?? this.#manifest.timeoutMs ?? DEFAULT_TIMEOUT_MS;
  }

  #tool(name: string): ToolManifest {
    return this.#tools.get(name) ?? { name };
  }
}
