import { copyArguments, type UnsendableInput } from './arguments.js';
import { hasBigInteger, unsafeNumbers } from './big-integers.js';
import { checkFormat, type Data, DataReader, dataOptions, NoData } from './data.js';
import { Dialer, type LastRevision } from './dialer.js';
import { readVariables } from './endpoint.js';
import { type CallTarget, McpError } from './error.js';
import { Fault } from './fault.js';
import { type JsonObject, type ReplyText, stringifyJson, takeReplyText } from './json.js';
import { type OperationFacts, runLayers } from './layers.js';
import type { Manifest, ToolManifest } from './manifest.js';
import type { ServerOptions } from './options.js';
import { type FetchedPage, type PagedReply, type PagingRequest, walkPages } from './paging/index.js';
import { checkSuccessful, decodeResult, toExactResult, toRawResult } from './result.js';
import { allText } from './result-text.js';
import { type RetryableRequest, sendWithRetries } from './retry.js';
import type { RoundedIntegers } from './rounded.js';
import { Route } from './route.js';
import { Secrets } from './secrets.js';
import { SharedConnection } from './shared-connection.js';
import type { CallOptions, DataOptions, Format, Layer, RawResult, ResourceContents } from './types.js';

const DEFAULT_TIMEOUT_MS = 60_000;
const ENDPOINT_OPTIONS = ['url', 'headers', 'command', 'args', 'env', 'cwd', 'transport', 'authProvider'] as const;

/** One call, or one loop over pages, with the settings that were in force when it began. */
interface Call {
  target: CallTarget;
  route: Route;
  timeoutMs: number;
  /** The call's own, and then the server's. */
  layers: Layer[];
  options: DataOptions;
}

interface Reply {
  raw: RawResult;
  /** The reply's JSON text, kept only if it has an integer past 2^53. */
  replyText: ReplyText | undefined;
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
  #lastRevision: LastRevision = {};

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
    // Copy these objects, since a program may put the next tenant's token into the same one.
    const { headers, env, args } = merged;
    this.#reroute({ ...merged, headers: { ...headers }, env: { ...env }, args: args && [...args] });
  }

  async call(tool: string, input: unknown, options?: CallOptions): Promise<unknown> {
    const call = this.#begin(tool, options);
    return this.#decode(call, await this.#succeed(call, this.#copyInput(call, input)));
  }

  async data(tool: string, input: unknown, options?: DataOptions): Promise<unknown> {
    const call = this.#begin(tool, dataOptions(options));
    const format = this.#format(call);
    return this.#requireData(call, await this.#succeed(call, this.#copyInput(call, input)), format);
  }

  async text(tool: string, input: unknown, options?: CallOptions): Promise<string> {
    const call = this.#begin(tool, options);
    return allText((await this.#succeed(call, this.#copyInput(call, input))).raw);
  }

  async raw(tool: string, input: unknown, options?: CallOptions): Promise<RawResult> {
    const call = this.#begin(tool, options);
    return (await this.#callTool(call, this.#copyInput(call, input))).raw;
  }

  pages(
    tool: string,
    input: unknown,
    wantsItems: boolean,
    options?: DataOptions,
  ): AsyncGenerator<FetchedPage, void, undefined> {
    return this.#walk(this.#begin(tool, dataOptions(options)), input, wantsItems);
  }

  async readResource(uri: unknown, options?: CallOptions): Promise<ResourceContents[]> {
    const call = this.#begin('resources/read', options);
    const { target } = call;
    if (typeof uri !== 'string')
      throw new McpError('invalid_arguments', target, 'expected a URI or a resource sharedConnection');
    const name = this.#copyInput(call, { uri }).uri as string;
    // Reading changes nothing on the server, so a lost reply is reported as `unreachable`, not `outcome_unknown`.
    const send: RetryableRequest['send'] = (connection, sending) =>
      connection.request(target.tool, { uri: name }, sending).catch((error) => {
        const fault = connection.fault(error);
        throw fault.kind === 'outcome_unknown' ? new Fault('unreachable', fault.message, fault.details) : fault;
      });
    const facts = { kind: 'resource', name, arguments: {}, readOnly: true } as const;
    const { contents } = (await this.#perform(call, facts, () => this.#send(call, true, send))).raw;
    if (!Array.isArray(contents)) throw new McpError('protocol', target, 'the result has no `contents`');
    return contents;
  }

  async close(): Promise<void> {
    this.#lastRevision = {};
    await Promise.all(Array.from(this.#openRoutes, (route) => route.close()));
  }

  #begin(tool: string, options: DataOptions | undefined): Call {
    const target = { server: this.#manifest.name, tool, secrets: this.#secrets };
    if (this.#route.isOutdated) this.#reroute(this.#route.options);
    const route = this.#route;
    const { timeoutMs, signal, onProgress, bigInts, format, layers } = options ?? {};
    return {
      target,
      route,
      timeoutMs: timeoutMs ?? this.#timeoutMs(route),
      layers: [...(layers ?? []), ...(route.options.layers ?? [])],
      options: { signal, onProgress, bigInts, format },
    };
  }

  /** Copies the input at once, since the caller may change the object while the call waits. */
  #copyInput({ target }: Call, input: unknown): JsonObject {
    try {
      return copyArguments(input, this.#rounded);
    } catch (error) {
      const { message, help } = error as UnsendableInput;
      throw new McpError('invalid_arguments', target, message, { help });
    }
  }

  /** The route stays open between pages, since a cursor may belong to its session. */
  async *#walk(call: Call, input: unknown, wantsItems: boolean): AsyncGenerator<FetchedPage, void, undefined> {
    const { target, route } = call;
    const { paging, output } = this.#tool(target.tool);
    const { conventions = {} } = this.#manifest;
    const fetchPage: PagingRequest['fetchPage'] = (page) => this.#fetchPage(call, page);
    const request = { target, paging, conventions, format: this.#format(call), isDeclared: output !== undefined };
    route.enter();
    try {
      yield* walkPages({ ...request, wantsItems, fetchPage }, this.#copyInput(call, input));
    } finally {
      route.leave();
    }
  }

  async #fetchPage(call: Call, input: JsonObject): Promise<PagedReply> {
    // A transport that the program passed in rounds a huge cursor before we see it, so check each page's input.
    const reply = await this.#succeed(call, call.route.options.transport ? this.#copyInput(call, input) : input);
    const { raw, replyText } = reply;
    const isExact = !replyText || Boolean(call.options.bigInts);
    const exactCall = { ...call, options: { ...call.options, bigInts: true } };
    const exactReply = isExact ? reply : { raw: toExactResult(call.target, replyText), replyText };
    const value = this.#decode(call, reply);
    return {
      raw,
      bigInts: Boolean(call.options.bigInts),
      value,
      exact: isExact ? value : this.#decode(exactCall, exactReply),
      readData: (format) => {
        const data = this.#readData(call, reply, format);
        if (data instanceof NoData) return data;
        return { ...data, exact: isExact ? data.value : this.#requireData(exactCall, exactReply, format) };
      },
    };
  }

  #decode(call: Call, reply: Reply): unknown {
    const tool = this.#tool(call.target.tool);
    const bigInts = reply.replyText !== undefined && Boolean(call.options.bigInts);
    const readData = (): unknown => this.#requireData(call, reply, tool.format);
    return decodeResult(call.target, reply.raw, tool, this.#manifest.shapes ?? [], bigInts, readData);
  }

  #requireData(call: Call, reply: Reply, format: Format | undefined): unknown {
    const data = this.#readData(call, reply, format);
    if (data instanceof NoData)
      throw new McpError('decode', call.target, data.message, { raw: reply.raw, help: data.help });
    return data.value;
  }

  #readData({ target, options }: Call, { raw }: Reply, format: Format | undefined): Data | NoData {
    const reader = new DataReader(target, { format, bigInts: options.bigInts }, this.#rounded);
    return reader.read(raw, this.#tool(target.tool).wrapped ?? false);
  }

  /** The format that the call or else the tool's setting states. It throws if there is no such format. */
  #format({ target, options }: Call): Format | undefined {
    return checkFormat(target, options.format ?? this.#tool(target.tool).format);
  }

  /** Calls a tool, and throws if it reports a failure. */
  async #succeed(call: Call, input: JsonObject): Promise<Reply> {
    const reply = await this.#callTool(call, input);
    checkSuccessful(
      call.target,
      reply.raw,
      this.#tool(call.target.tool).errorText ?? this.#manifest.errorText ?? false,
    );
    return reply;
  }

  #callTool(call: Call, input: JsonObject): Promise<Reply> {
    const { tool } = call.target;
    const { readOnly = false, repeatable = false, headerParams = false } = this.#tool(tool);
    return this.#perform(call, { kind: 'tool', name: tool, arguments: input, readOnly }, (final) =>
      this.#send(call, repeatable, (connection, sending) => connection.callTool(tool, final, headerParams, sending)),
    );
  }

  /** The one path of every operation: through the call's layers, and then to `send`. */
  async #perform(call: Call, facts: OperationFacts, send: (input: JsonObject) => Promise<JsonObject>): Promise<Reply> {
    const { target, route, layers, options } = call;
    if (layers.length === 0) return this.#readReply(call, await send(facts.arguments));
    const copyArguments = (input: unknown): JsonObject => this.#copyInput(call, input);
    // The call keeps its session while it waits in a layer, even if the program sets another endpoint meanwhile.
    route.enter();
    try {
      return this.#readReply(
        call,
        await runLayers({ target, layers, signal: options.signal, copyArguments, send }, facts),
      );
    } finally {
      route.leave();
    }
  }

  /** Records which of a result's integers get rounded, and reads them as BigInts if the call set `bigInts`. */
  #readReply({ target, route, options }: Call, result: JsonObject): Reply {
    const bigInts = Boolean(options.bigInts);
    const replyText = route.options.transport
      ? this.#textOfParsedResult(target, result, bigInts)
      : takeReplyText(result);
    if (replyText) this.#rounded.noteReply(replyText.json, bigInts);
    return { raw: replyText && bigInts ? toExactResult(target, replyText) : toRawResult(target, result), replyText };
  }

  /**
   * A transport that the program passed in delivers results already parsed, so their big numbers are rounded. Digits
   * inside a text block are still exact, and writing the result as JSON again lets us find those.
   */
  #textOfParsedResult(target: CallTarget, result: JsonObject, bigInts: boolean): ReplyText | undefined {
    const lost = unsafeNumbers(result);
    for (const number of lost) this.#rounded.noteNumber(number);
    if (bigInts && lost.length > 0) {
      throw new McpError('decode', target, `the call ran, but its \`transport\` may have rounded ${lost[0]}`, {
        raw: toRawResult(target, result),
        help: 'to read integers past 2^53, configure the server by `url` or `command`',
      });
    }
    // If we wrote a rounded number as JSON again, it would look like an exact integer from the server.
    if (lost.length > 0) return undefined;
    const json = stringifyJson({ result });
    return hasBigInteger(json) ? { json, index: 0 } : undefined;
  }

  async #send(
    { target, route, timeoutMs, options }: Call,
    repeatable: boolean,
    send: RetryableRequest['send'],
  ): Promise<JsonObject> {
    if (!(timeoutMs > 0)) throw new McpError('invalid_arguments', target, '`timeoutMs` must be more than 0');
    route.enter();
    try {
      return await sendWithRetries(route.sharedConnection, { target, repeatable, timeoutMs, send }, options);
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
      (route) => this.#newSharedConnection(route),
      this.#openRoutes,
    );
  }

  #newSharedConnection(route: Route): SharedConnection {
    const dialer = new Dialer(this.#manifest, route, this.#sdkDir, this.#secrets, this.#lastRevision);
    return new SharedConnection(dialer, {
      timeoutMs: () => this.#timeoutMs(route),
      mayReconnect: () => route.options.reconnect ?? this.#manifest.reconnect ?? true,
      reconnected: (reason) => {
        const event = { server: this.#manifest.name, reason: this.#secrets.hide(reason) };
        // Call the hook later, so that an exception in it is not mistaken for a failure to connect.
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
