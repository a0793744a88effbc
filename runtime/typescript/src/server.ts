import type { RequestOptions } from '@modelcontextprotocol/client';
import { copyArguments, type UnsendableInput } from './arguments.js';
import { hasBigInteger, unsafeNumbers } from './big-integers.js';
import type { Connection } from './connection.js';
import { checkFormat, type Data, DataReader, dataOptions, NoData } from './data.js';
import { type CallTarget, McpError } from './error.js';
import { addExtras, copyHeaders, type Extras } from './extras.js';
import { Fault } from './fault.js';
import { type JsonObject, type ReplyText, stringifyJson, takeReplyText } from './json.js';
import { type LayeredCall, type OperationFacts, runLayers } from './layers.js';
import { LISTS, type ListMethod, readWholeList } from './lists.js';
import type { Manifest, ToolManifest } from './manifest.js';
import { listedItems, promptArguments, toPromptResult } from './offers.js';
import { type ConnectOptions, checkOptions, type RouteOptions, SESSION_LIMITS, type ServerOptions } from './options.js';
import { type FetchedPage, type PagedReply, type PagingRequest, walkPages } from './paging/index.js';
import { checkSuccessful, decodeResult, toExactResult, toRawResult } from './result.js';
import { allText } from './result-text.js';
import { type RetryableRequest, type RetryOptions, sendWithRetries } from './retry.js';
import type { RoundedIntegers } from './rounded.js';
import { Route, type RouteOwner } from './route.js';
import { Secrets } from './secrets.js';
import type { Session } from './session.js';
import { SessionPool } from './session-pool.js';
import { checkTenantEnv, hasOwnEndpoint, inheritedHeaders, tenantManifest, tenantOptions } from './tenant.js';
import { ToolCall } from './tool-call.js';
import type {
  CallOptions,
  DataOptions,
  Format,
  Layer,
  McpPromptResult,
  PagingOptions,
  RawResult,
  ResourceContents,
} from './types.js';

/** Setting any of these starts a new connection. */
const ENDPOINT_OPTIONS = ['url', 'headers', 'command', 'args', 'env', 'cwd', 'transport', 'authProvider', 'clientInfo'];

/** One call, or one loop over pages, with the settings that were in force when it began. */
interface Call {
  target: CallTarget;
  route: Route;
  timeoutMs: number;
  /** The call's own, and then the server's. */
  layers: Layer[];
  /** The call's headers, over those of its handle, and its `_meta`. */
  extras: Extras;
  options: DataOptions & RetryOptions;
}

interface Reply {
  raw: RawResult;
  /** The reply's JSON text, kept only if it has an integer past 2^53. */
  replyText: ReplyText | undefined;
}

/** Sends a request on a connection. `meta` is to be spread into its params. */
type Send = (
  connection: Connection,
  sending: RequestOptions,
  meta: { _meta?: JsonObject; requestState?: string },
) => Promise<JsonObject>;

/** One server, or one handle on it: its manifest, the program's settings, and the route that new calls take. */
export class Server {
  readonly #owner: RouteOwner;
  readonly #rounded: RoundedIntegers;
  #tools: Map<string, ToolManifest>;
  #route: Route;
  /** The last layer, which answers in place of the server. */
  #fake: Layer | undefined;

  static create(manifest: Manifest, sdkDir: URL, rounded: RoundedIntegers): Server {
    const [secrets, pool] = [new Secrets(), new SessionPool()];
    const owner = { manifest, sdkDir, secrets, pool, lastRevision: {}, tenantHeaders: undefined };
    return new Server(owner, {}, toolsByName(manifest), rounded);
  }

  private constructor(
    owner: RouteOwner,
    options: RouteOptions,
    tools: Map<string, ToolManifest>,
    rounded: RoundedIntegers,
  ) {
    this.#owner = owner;
    this.#tools = tools;
    this.#rounded = rounded;
    this.#route = new Route(owner, options);
  }

  /** Takes a manifest that was not there at the start. The program's settings stay. */
  load(manifest: Manifest): void {
    if (manifest === this.#owner.manifest) return;
    this.#owner.manifest = manifest;
    this.#tools = toolsByName(manifest);
    this.#reroute(this.#route.options);
  }

  /** The server behind a new handle. It starts from this one's settings as they are now, and stays a fake if it is one. */
  derive(options: ConnectOptions, fake = this.#fake): Server {
    const parent = this.#owner;
    const server = parent.manifest.name;
    checkOptions(server, options);
    checkTenantEnv(server, options);
    const limit = SESSION_LIMITS.find((name) => name in options);
    if (limit) throw new TypeError(`${server}: \`${limit}\` is for all tenants together, so pass it to configureMcp`);
    const headers = options.headers === undefined ? {} : copyHeaders({ server, tool: 'connect' }, options.headers);
    const own = { ...options, headers };
    const isElsewhere = hasOwnEndpoint(own);
    const owner = {
      ...parent,
      manifest: tenantManifest(parent.manifest, own),
      secrets: new Secrets(),
      lastRevision: isElsewhere ? {} : parent.lastRevision,
      tenantHeaders: { ...(isElsewhere ? {} : inheritedHeaders(parent.tenantHeaders, own)), ...headers },
    };
    const derived = new Server(owner, tenantOptions(this.#route.options, own), this.#tools, this.#rounded);
    derived.#fake = fake;
    return derived;
  }

  configure(options: ServerOptions): void {
    checkOptions(this.#owner.manifest.name, options);
    const replaced = hasOwnEndpoint(options) && { url: undefined, command: undefined, transport: undefined };
    const merged = { ...this.#route.options, ...replaced, ...options };
    this.#owner.pool.setLimits(merged);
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
    options?: PagingOptions,
  ): AsyncGenerator<FetchedPage, void, undefined> {
    return this.#walk(this.#begin(tool, dataOptions(options)), input, wantsItems, options?.ahead);
  }

  async readResource(uri: unknown, options?: CallOptions): Promise<ResourceContents[]> {
    const call = this.#begin('resources/read', options);
    const { target } = call;
    if (typeof uri !== 'string') throw new McpError('invalid_arguments', target, 'expected a URI or a resource link');
    const name = this.#copyInput(call, { uri }).uri as string;
    const send: Send = (connection, sending, meta) => read(connection, target.tool, { uri: name, ...meta }, sending);
    const facts = { kind: 'resource', name, arguments: {}, readOnly: true } as const;
    const { contents } = (await this.#perform(call, facts, (_, extras) => this.#send(call, extras, true, send))).raw;
    if (!Array.isArray(contents)) throw new McpError('protocol', target, 'the result has no `contents`');
    return contents;
  }

  async getPrompt(prompt: unknown, input: unknown, options?: CallOptions): Promise<McpPromptResult> {
    const call = this.#begin('prompts/get', options);
    const { target } = call;
    if (typeof prompt !== 'string') throw new McpError('invalid_arguments', target, 'expected the name of a prompt');
    const name = this.#copyInput(call, { name: prompt }).name as string;
    const given = promptArguments(target, this.#copyInput(call, input));
    const facts = { kind: 'prompt', name, arguments: given, readOnly: true } as const;
    const { raw } = await this.#perform(call, facts, (final, extras) =>
      this.#send(call, extras, true, (connection, sending, meta) =>
        read(connection, target.tool, { name, arguments: final, ...meta }, sending),
      ),
    );
    return toPromptResult(target, raw);
  }

  /** All pages are one operation, so a retry starts from the first: a cursor may not outlive its connection. */
  async list<Item>(method: ListMethod, options?: CallOptions): Promise<Item[]> {
    const call = this.#begin(method, options);
    const { kind, capability, field } = LISTS[method];
    const send: Send = async (connection, sending, meta) =>
      connection.declares(capability)
        ? await readWholeList(method, (cursor) => read(connection, method, { cursor, ...meta }, sending))
        : { [field]: [] };
    const facts = { kind, name: method, isList: true, arguments: {}, readOnly: true } as const;
    const { raw } = await this.#perform(call, facts, (_, extras) => this.#send(call, extras, true, send));
    return listedItems(call.target, method, raw) as Item[];
  }

  /** Closes a handle's own sessions. The server itself closes those of all its handles too. */
  async close(): Promise<void> {
    const owner = this.#owner;
    owner.lastRevision = {};
    await owner.pool.close(owner.tenantHeaders ? owner : undefined);
  }

  tool(name: string): ToolManifest {
    return this.#tools.get(name) ?? { name };
  }

  #begin(tool: string, options: DataOptions | undefined): Call {
    const { manifest, secrets, tenantHeaders } = this.#owner;
    const target = { server: manifest.name, tool, secrets };
    if (this.#route.isOutdated) this.#reroute(this.#route.options);
    const route = this.#route;
    const { timeoutMs, signal, onProgress, bigInts, format, layers } = options ?? {};
    const maxTries = options?.maxTries ?? route.options.maxTries ?? manifest.maxTries;
    return {
      target,
      route,
      timeoutMs: timeoutMs ?? route.timeoutMs,
      layers: [...(layers ?? []), ...(route.options.layers ?? []), ...(this.#fake ? [this.#fake] : [])],
      extras: addExtras(target, { headers: tenantHeaders }, options, this.#rounded),
      options: { signal, onProgress, bigInts, format, maxTries },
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

  /** The session stays open between pages, since a cursor may belong to it. */
  async *#walk(
    call: Call,
    input: unknown,
    wantsItems: boolean,
    ahead: number | undefined,
  ): AsyncGenerator<FetchedPage, void, undefined> {
    const { target, route, options } = call;
    const { paging, output, repeatable = false } = this.tool(target.tool);
    const { conventions = {} } = this.#owner.manifest;
    const fetchPage: PagingRequest['fetchPage'] = (page, control) =>
      this.#fetchPage(control ? { ...call, options: { ...options, ...control } } : call, page);
    const request = { target, paging, conventions, format: this.#format(call), isDeclared: output !== undefined };
    const session = this.#enter(call, call.extras);
    try {
      const loop = { wantsItems, ahead, repeatable, signal: options.signal, fetchPage, closes: () => session.closes };
      yield* walkPages({ ...request, ...loop }, this.#copyInput(call, input));
    } finally {
      route.leave(session);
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
    const tool = this.tool(call.target.tool);
    const bigInts = reply.replyText !== undefined && Boolean(call.options.bigInts);
    const readData = (): unknown => this.#requireData(call, reply, tool.format);
    return decodeResult(call.target, reply.raw, tool, this.#owner.manifest.shapes ?? [], bigInts, readData);
  }

  #requireData(call: Call, reply: Reply, format: Format | undefined): unknown {
    const data = this.#readData(call, reply, format);
    if (data instanceof NoData)
      throw new McpError('decode', call.target, data.message, { raw: reply.raw, help: data.help });
    return data.value;
  }

  #readData({ target, options }: Call, { raw }: Reply, format: Format | undefined): Data | NoData {
    const reader = new DataReader(target, { format, bigInts: options.bigInts }, this.#rounded);
    return reader.read(raw, this.tool(target.tool).wrapped ?? false);
  }

  /** The format that the call or else the tool's setting states. It throws if there is no such format. */
  #format({ target, options }: Call): Format | undefined {
    return checkFormat(target, options.format ?? this.tool(target.tool).format);
  }

  /** Calls a tool, and throws if it reports a failure. */
  async #succeed(call: Call, input: JsonObject): Promise<Reply> {
    const reply = await this.#callTool(call, input);
    checkSuccessful(
      call.target,
      reply.raw,
      this.tool(call.target.tool).errorText ?? this.#owner.manifest.errorText ?? false,
    );
    return reply;
  }

  #callTool(call: Call, input: JsonObject): Promise<Reply> {
    const { tool } = call.target;
    const manifest = this.tool(tool);
    const { readOnly = false, repeatable = false } = manifest;
    return this.#perform(call, { kind: 'tool', name: tool, arguments: input, readOnly }, (final, extras) => {
      const toolCall = new ToolCall(manifest, call.timeoutMs);
      const send: Send = (connection, sending, meta) =>
        toolCall.send(connection, { name: tool, arguments: final, ...meta }, sending);
      return this.#send(call, extras, repeatable, send, toolCall);
    });
  }

  /** The one path of every operation: through the call's layers, and then to `send`. */
  async #perform(call: Call, facts: OperationFacts, send: LayeredCall['send']): Promise<Reply> {
    const { target, route, layers, extras, options } = call;
    if (layers.length === 0) return this.#readReply(call, await send(facts.arguments, extras));
    const layered: LayeredCall = {
      target,
      layers,
      signal: options.signal,
      extras,
      copyArguments: (input) => this.#copyInput(call, input),
      addExtras: (base, changes) => addExtras(target, base, changes, this.#rounded),
      send,
    };
    // The call keeps its session while it waits in a layer, even if the program sets another endpoint meanwhile.
    const session = this.#enter(call, extras);
    try {
      return this.#readReply(call, await runLayers(layered, facts));
    } finally {
      route.leave(session);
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
    call: Call,
    extras: Extras,
    repeatable: boolean,
    request: Send,
    toolCall?: ToolCall,
  ): Promise<JsonObject> {
    const { target, route, timeoutMs, options } = call;
    if (!(timeoutMs > 0)) throw new McpError('invalid_arguments', target, '`timeoutMs` must be more than 0');
    route.checkHeaders(target, extras.headers);
    route.checkTenantSettings(target);
    const headers = route.sortHeaders(extras.headers).ofRequest;
    const meta = extras.meta ? { _meta: extras.meta } : {};
    const send: RetryableRequest['send'] = (connection, sending, requestState) =>
      request(connection, { ...sending, headers }, requestState === undefined ? meta : { ...meta, requestState });
    const session = this.#enter(call, extras);
    try {
      return await sendWithRetries(
        session.sharedConnection(target),
        { target, repeatable, timeoutMs, send, toolCall },
        options,
      );
    } finally {
      route.leave(session);
    }
  }

  /** Takes the session for the call's credentials. From here on, the call's errors hide that session's secrets. */
  #enter({ target, route }: Call, { headers }: Extras): Session {
    const session = route.enter(route.sortHeaders(headers).credentials);
    target.secrets = session.secrets;
    return session;
  }

  #reroute(options: RouteOptions): void {
    this.#route.retire();
    this.#route = new Route(this.#owner, options);
  }
}

/** A request that changes nothing on the server, so a lost reply is `unreachable`, not `outcome_unknown`. */
async function read(
  connection: Connection,
  method: string,
  params: JsonObject,
  sending: RequestOptions,
): Promise<JsonObject> {
  try {
    return await connection.request(method, params, sending);
  } catch (error) {
    const fault = connection.fault(error);
    throw fault.kind === 'outcome_unknown' ? new Fault('unreachable', fault.message, fault.details) : fault;
  }
}

function toolsByName({ tools }: Manifest): Map<string, ToolManifest> {
  return new Map(tools?.map((tool) => [tool.name, tool]));
}
