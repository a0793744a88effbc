import {
  type JSONRPCMessage,
  type RequestId,
  SdkHttpError,
  StreamableHTTPClientTransport,
  type TransportSendOptions,
  UnauthorizedError,
} from '@modelcontextprotocol/client';
import { bytesOf, textOf } from './bytes.js';
import { CLIENT_INFO } from './connection.js';
import { backgroundTimer, within } from './deadline.js';
import type { HttpEndpoint } from './endpoint.js';
import { rewriteJson } from './error.js';
import {
  EventStream,
  FOR_A_REPLY,
  FOR_NOTICES,
  isEventStream,
  type NoStream,
  type OpenResponse,
  statusMayPass,
} from './event-stream.js';
import { EventReader, type ServerEvent } from './events.js';
import { blameProvider, Fault, mayHaveRun, notMcp, notSent, retiredTransport, statusFault } from './fault.js';
import { type HttpReply, type HttpRequest, readBody, retryAfterMs } from './http-request.js';
import { stringifyJson } from './json.js';
import { NO_CODE, readMessages } from './message.js';
import type { ServerOptions } from './options.js';
import { platform } from './platform.js';
import { Secrets } from './secrets.js';
import {
  excerpt,
  type HttpFailure,
  hintsAtLostSession,
  mentionsSession,
  provesLostSession,
  readHttpFailure,
} from './status.js';
import type { ReportingTransport } from './transport.js';

const USER_AGENT = `${CLIENT_INFO.name}/${CLIENT_INFO.version}`;
const CLOSE_MS = 1000;
/** How long to wait for the id of a session whose handshake has been given up, so that it can be ended. */
const LATE_SESSION_MS = 10_000;
const SSE_CHECK_MS = 2000;
/** The statuses with which a server of the retired HTTP+SSE transport answers a POST. */
const NO_POST_HERE = [400, 404, 405];
const SMALL_BODY_BYTES = 16 * 1024;
const PING_MS = 5000;
const METHOD_NOT_FOUND = -32601;
const LAST_EVENT_ID = 'last-event-id';

type HeaderFields = Record<string, string>;

/** A successful response, with the URL and headers of the request that it answers. */
interface Accepted extends OpenResponse {
  url: URL;
  headers: HeaderFields;
}

/** An HTTP request that the official transport makes for us, and what came of it. */
interface Errand {
  /** The JSON-RPC request that it carries, or whose reply it polls for. */
  id: RequestId | undefined;
  /** The JSON-RPC method of a POST. */
  method?: string | undefined;
  /** A POST has a body, and a poll has none. */
  body?: string;
  lastEventId?: string | undefined;
  accepted?: Accepted;
  /** Set for a poll that met an HTTP failure. */
  noStream?: NoStream;
  /**
   * The fault for the last 401 or 403. We keep it because, with an auth provider, the official transport drops the
   * reply's body.
   */
  unauthorized?: Fault;
}

/**
 * The official Streamable HTTP transport, over the platform's requests.
 *
 * The official transport keeps the session, logs in and follows redirects. Messages are written and read here, since it
 * rounds large integers, can't write a BigInt, and drops a reply that it can't read.
 */
export class HttpTransport extends StreamableHTTPClientTransport implements ReportingTransport {
  readonly #endpoint: HttpEndpoint;
  readonly #hasProvider: boolean;
  /** Requests under way, each with the id of the JSON-RPC request that it is for. */
  readonly #open = new Map<HttpRequest, RequestId | undefined>();
  /** The streams that are being followed, by the id of their request. The server's own stream has none. */
  readonly #streams = new Map<RequestId | undefined, EventStream>();
  readonly #notifications = new Set<Promise<void>>();
  /**
   * The errands under way, by ticket number. The official transport gets only the ticket, as a POST's body or a poll's
   * last event id, and our `fetch` swaps it for the real one.
   */
  readonly #errands = new Map<unknown, Errand>();
  #tickets = 0;
  /** Set while `initialize` waits for its response, which alone tells the id of the new session. */
  #handshake: Promise<unknown> | undefined;
  #closed: Promise<void> | undefined;

  constructor(endpoint: HttpEndpoint, authProvider: ServerOptions['authProvider']) {
    super(endpoint.url, {
      ...(authProvider && { authProvider }),
      fetch: (url, init) => this.#fetch(new URL(url), init ?? {}),
    });
    this.#endpoint = endpoint;
    this.#hasProvider = authProvider !== undefined;
  }

  override send(message: JSONRPCMessage, options?: TransportSendOptions): Promise<void> {
    if ('method' in message && 'id' in message) {
      // The request's signal is not passed on, and `abandon` cancels instead. Node 20 would link that signal to the
      // transport's own and never free it.
      const posting = this.#post(message, message.id, { ...options?.headers });
      if (message.method === 'initialize') this.#noteHandshake(posting);
      const accepted = this.#hasProvider ? posting.catch(blameProvider) : posting;
      return accepted.then((response) => response && this.#deliverReply(response, message.id, message.method));
    }
    const sent = this.#notify(message).finally(() => this.#notifications.delete(sent));
    this.#notifications.add(sent);
    return sent;
  }

  #noteHandshake(posting: Promise<unknown>): void {
    this.#handshake = Promise.allSettled([posting]).then(() => {
      this.#handshake = undefined;
    });
  }

  /** Gives no response if the official transport has dealt with it, as it does with an error for the probe. */
  async #post(message: JSONRPCMessage, id?: RequestId, headers: HeaderFields = {}): Promise<Accepted | undefined> {
    const errand: Errand = { id, method: methodOf(message), body: stringifyJson(message) };
    try {
      return await this.#run(errand, (ticket) =>
        super.send(Object.defineProperty({ ...message }, 'toJSON', { value: () => ticket }), { headers }),
      );
    } catch (error) {
      const lacksBody =
        error instanceof UnauthorizedError || (error instanceof SdkHttpError && [401, 403].includes(error.status));
      throw (lacksBody && errand.unauthorized) || error;
    }
  }

  async #poll(id: RequestId | undefined, lastEventId: string | undefined): Promise<Accepted | NoStream> {
    const errand: Errand = { id, lastEventId };
    try {
      const response = await this.#run(errand, (ticket) => this.resumeStream(String(ticket)));
      if (response && isEventStream(response.reply)) return response;
      response?.release(false);
      return { mayPass: false };
    } catch (error) {
      if (error instanceof Fault) return { mayPass: error.details.transient === true };
      return errand.noStream ?? { mayPass: false };
    }
  }

  async #run(errand: Errand, start: (ticket: number) => Promise<void>): Promise<Accepted | undefined> {
    const ticket = ++this.#tickets;
    this.#errands.set(String(ticket), errand);
    try {
      await start(ticket);
      return errand.accepted;
    } catch (error) {
      errand.accepted?.release(false);
      throw error;
    } finally {
      this.#errands.delete(String(ticket));
    }
  }

  /** Sends a notification, or our answer to a server's request. What the response's body says concerns no call. */
  async #notify(message: JSONRPCMessage): Promise<void> {
    const isInitialized = methodOf(message) === 'notifications/initialized';
    try {
      const response = await this.#post(message);
      if (response && isEventStream(response.reply)) response.release(false);
      else if (response) await readWhole(response);
    } catch (error) {
      if (!isInitialized || !isHarmlessRefusal(error)) throw error;
    }
    // That stream serves all calls, so it stays out of the trace of any one.
    if (isInitialized) void platform.detached(() => this.#newStream(undefined).listen());
  }

  async #deliverReply(response: Accepted, id: RequestId, method: string): Promise<void> {
    const reply = await this.#readReply(response, id);
    if (!reply) return;
    if ('error' in reply && method !== 'initialize') {
      const { code, message, data } = reply.error;
      const mayBeLost = 'mcp-session-id' in response.headers && mentionsSession(message);
      if (mayBeLost && (await this.#pingFailsWith(200, message, response.url, response.headers))) {
        // A tool that ran and took its session down would look just the same, so the request may have run.
        const refusal = { code: code === NO_CODE ? undefined : code, data };
        throw mayHaveRun(`the session has expired: ${excerpt(message)}`, { disconnects: true, refusal });
      }
    }
    this.onmessage?.(reply);
  }

  /** Gives nothing after a 202, since the reply then comes on the session's own stream. */
  async #readReply(response: Accepted, id: RequestId): Promise<JSONRPCMessage | undefined> {
    const { status, headers } = response.reply;
    if (status === 200 && isEventStream(response.reply)) {
      const stream = this.#newStream(id);
      // Since 2026-07-28, whose requests have this header, a stream can't be resumed.
      if ('mcp-method' in response.headers) stream.stop();
      return stream.untilReply(response).finally(() => this.#streams.delete(id));
    }
    const text = await readWhole(response);
    if (status === 202 && this.sessionId !== undefined) return undefined;
    const reply = response.receive(text);
    if (!reply) throw notMcp(headers['content-type'] ?? `HTTP ${status}`, withoutToken(text, response.headers));
    return reply;
  }

  #newStream(id: RequestId | undefined): EventStream {
    const patience = id === undefined ? FOR_NOTICES : FOR_A_REPLY;
    const stream = new EventStream((lastEventId) => this.#poll(id, lastEventId), patience);
    this.#streams.set(id, stream);
    if (this.#closed) stream.stop();
    return stream;
  }

  /** Delivers the messages in a text, apart from the reply to request `id`, which it returns. */
  #receive(text: string, id: RequestId | undefined, headers: HeaderFields): JSONRPCMessage | undefined {
    const messages = readMessages(text).map((message) => withoutTokenInError(message, headers));
    const reply = id === undefined ? undefined : findReply(messages, id);
    for (const message of messages) {
      // The request has its reply, so an error beside that is not about it, nor about every call.
      if (message === reply || (reply && 'error' in message && message.id == null)) continue;
      this.onmessage?.(message);
      // A request that is answered on another stream must not go on polling its own.
      if (!('method' in message) && message.id != null) this.#streams.get(Number(message.id))?.stop();
    }
    return reply && ({ ...reply, id } as JSONRPCMessage);
  }

  abandon(id: RequestId): void {
    this.#streams.get(id)?.stop();
    for (const [request, carried] of this.#open) if (carried === id) this.#drop(request);
  }

  override close(): Promise<void> {
    this.#closed ??= this.#close();
    return this.#closed;
  }

  async #close(): Promise<void> {
    for (const stream of this.#streams.values()) stream.stop();
    // The server opens a session even if we have stopped waiting for the handshake.
    const handshake = this.#handshake;
    // Cancellations go out first, while the session still exists.
    const flushed = Promise.allSettled([handshake, ...this.#notifications]);
    // A failure does no harm: the server lets the session expire by itself.
    const ended = flushed.then(() => this.terminateSession()).catch(() => {});
    await within(CLOSE_MS, ended);
    await super.close();
    if (handshake) this.#dropAllAfter(ended);
    else this.#dropAll();
  }

  /** Lets the open requests go on for a while, without keeping the caller waiting or the process alive. */
  #dropAllAfter(work: Promise<void>): void {
    for (const request of this.#open.keys()) request.moveToBackground?.();
    const timer = backgroundTimer(() => this.#dropAll(), LATE_SESSION_MS);
    void work.then(() => {
      clearTimeout(timer);
      this.#dropAll();
    });
  }

  #dropAll(): void {
    for (const request of this.#open.keys()) this.#drop(request);
  }

  #drop(request: HttpRequest): void {
    if (this.#open.delete(request)) request.cancel();
  }

  async #fetch(url: URL, init: RequestInit): Promise<Response> {
    const given = init.headers instanceof Headers ? init.headers : new Headers(init.headers);
    const userAgent = { 'user-agent': this.#endpoint.headers['user-agent'] ?? USER_AGENT };
    // Only an authorisation server is at another origin, and the endpoint's other headers are not for it.
    if (url.origin !== this.#endpoint.url.origin) {
      return fetch(url, { ...init, headers: { ...userAgent, ...Object.fromEntries(given) } });
    }
    const headers: HeaderFields = { ...userAgent, ...this.#endpoint.headers, ...Object.fromEntries(given) };
    const errand = this.#errands.get(init.body ?? given.get(LAST_EVENT_ID));
    const id = errand?.id;
    const method = init.method ?? 'GET';
    const isPoll = errand !== undefined && method === 'GET';
    if (this.#closed && (isPoll || id !== undefined)) throw notSent('the connection was closed');
    if (isPoll) setLastEventId(headers, errand.lastEventId);
    // The server's own stream stays open for the whole session, and must not keep the process alive.
    const open = (): HttpRequest => platform.request(url, { method, headers, isBackground: method === 'GET' });
    // The handshake, that stream and the DELETE serve all calls, so they stay out of the trace of any one.
    const isOfCall = id !== undefined && errand?.method !== 'initialize' && errand?.method !== 'server/discover';
    const request = isOfCall ? open() : platform.detached(open);
    this.#open.set(request, id);
    try {
      const reply = await request.send(errand?.body ?? init.body?.toString());
      const { status } = reply;
      const head = { status, headers: reply.headers };
      if (errand && status < 300) {
        const receive = (text: string): JSONRPCMessage | undefined => this.#receive(text, id, headers);
        const release = (hasEnded: boolean): void => (hasEnded ? void this.#open.delete(request) : this.#drop(request));
        errand.accepted = { reply, url, headers, receive, release };
        // With these statuses, the official transport neither looks for a reply nor opens a stream of its own.
        return new Response(null, { ...head, status: id === undefined ? 200 : 202 });
      }
      const body = await readBody(reply);
      this.#open.delete(request);
      if (!errand) return new Response(body.length > 0 ? body : null, head);
      const text = withoutToken(textOf(body), headers);
      if (isPoll) errand.noStream = { mayPass: statusMayPass(status), retryAfterMs: retryAfterMs(reply) };
      else await this.#refused(errand, readHttpFailure(status, text), url, headers, retryAfterMs(reply));
      return new Response(text || null, head);
    } catch (error) {
      this.#drop(request);
      throw error;
    }
  }

  /**
   * Throws the fault for a failed POST. It returns instead if the official transport should handle the failure, by
   * logging in, following a redirect or trying the other handshake.
   */
  async #refused(post: Errand, failure: HttpFailure, url: URL, headers: HeaderFields, waitMs?: number): Promise<void> {
    const { status } = failure;
    if (status === 401 || status === 403) post.unauthorized = statusFault(failure, false, waitMs);
    const sessionIsLost = 'mcp-session-id' in headers && (await this.#isSessionLost(failure, url, headers));
    if (sessionIsLost || status === 407 || status === 429 || status >= 500)
      throw statusFault(failure, sessionIsLost, waitMs);
    const refusesGreeting = post.method === 'initialize' && NO_POST_HERE.includes(status);
    if (refusesGreeting && (await this.#isRetiredSse(url, headers))) throw retiredTransport(status);
    // How the probe fails tells the official client which handshake to use.
    if (post.method === 'server/discover') return;
    // The official transport would drop `Retry-After`, and the status of a JSON-RPC error.
    if (status >= 400 && status !== 401 && status !== 403) throw statusFault(failure, false, waitMs);
  }

  async #isSessionLost(failure: HttpFailure, url: URL, headers: HeaderFields): Promise<boolean> {
    if (provesLostSession(failure)) return true;
    if (!hintsAtLostSession(failure)) return false;
    if (failure.status >= 500 && !failure.namesRequest) return true;
    return this.#pingFailsWith(failure.status, failure.message, url, headers);
  }

  /**
   * Sends a ping, and tells whether it gets the same status and message as a request did. If so, the error is about our
   * session. If not, it came from a tool that did run, such as one that reports "session not found" about its own data.
   */
  async #pingFailsWith(status: number, message: string, url: URL, headers: HeaderFields): Promise<boolean> {
    // Several calls may ask at once, and a server tells their pings apart by the id.
    const id = `session-check-${++this.#tickets}`;
    const request = platform.request(url, { method: 'POST', headers, signal: AbortSignal.timeout(PING_MS) });
    this.#open.set(request, undefined);
    try {
      const reply = await request.send(stringifyJson({ jsonrpc: '2.0', id, method: 'ping' }));
      if (reply.status !== status) return false;
      const holdsReply = ({ data }: ServerEvent): boolean => findReply(readMessages(data), id) !== undefined;
      const isStream = status === 200 && isEventStream(reply);
      const text = isStream ? (await firstEvent(reply, holdsReply))?.data : textOf(await readBody(reply));
      return readHttpFailure(status, withoutToken(text ?? '', headers)).message === message;
    } catch {
      // A ping that got no answer does not prove that the session is gone.
      return false;
    } finally {
      this.#drop(request);
    }
  }

  /** Whether the URL answers a GET with an `endpoint` event, as the HTTP+SSE transport of 2024-11-05 does. */
  async #isRetiredSse(url: URL, headers: HeaderFields): Promise<boolean> {
    const request = platform.request(url, {
      method: 'GET',
      headers: { ...headers, accept: 'text/event-stream' },
      signal: AbortSignal.timeout(SSE_CHECK_MS),
    });
    this.#open.set(request, undefined);
    try {
      const greeting = await firstEvent(await request.send(undefined), ({ data }) => data !== '');
      return greeting?.name === 'endpoint';
    } catch {
      // This check is only a hint. The caller reports the failed POST.
      return false;
    } finally {
      this.#drop(request);
    }
  }
}

function methodOf(message: JSONRPCMessage): string | undefined {
  return 'method' in message ? message.method : undefined;
}

/** A header's value is a string of bytes, so an id is written as its UTF-8. */
function setLastEventId(headers: HeaderFields, id: string | undefined): void {
  if (id === undefined) delete headers[LAST_EVENT_ID];
  else headers[LAST_EVENT_ID] = Array.from(bytesOf(id), (byte) => String.fromCharCode(byte)).join('');
}

async function readWhole(response: OpenResponse): Promise<string> {
  try {
    const body = await readBody(response.reply);
    response.release(true);
    return textOf(body);
  } catch (error) {
    response.release(false);
    throw error;
  }
}

/** The first event that `isWanted`, if it comes near the start of the body. */
function firstEvent(reply: HttpReply, isWanted: (event: ServerEvent) => boolean): Promise<ServerEvent | undefined> {
  const events = new EventReader();
  let bytes = 0;
  return new Promise((resolve) => {
    const check = (chunk: Uint8Array): void => {
      const event = events.read(chunk).find(isWanted);
      bytes += chunk.length;
      if (event || bytes > SMALL_BODY_BYTES) resolve(event);
    };
    reply.read(check, () => resolve(undefined));
  });
}

/**
 * Whether the server has only refused a notification, and can still take calls: with a JSON-RPC error under a 4xx, or
 * by saying that it does not know the method, which servers do with any status.
 */
function isHarmlessRefusal(error: unknown): boolean {
  if (!(error instanceof Fault) || error.kind === 'auth') return false;
  return error.details.code !== undefined || error.details.refusal?.code === METHOD_NOT_FOUND;
}

/** If no message has the request's id, an error is its reply, since servers often give an error a wrong id or none. */
function findReply(messages: JSONRPCMessage[], id: RequestId): JSONRPCMessage | undefined {
  const replies = messages.filter((message) => !('method' in message));
  const hasOurId = (reply: JSONRPCMessage): boolean => 'id' in reply && String(reply.id) === String(id);
  return replies.find(hasOurId) ?? replies.find((reply) => 'error' in reply);
}

function withoutTokenInError(message: JSONRPCMessage, headers: HeaderFields): JSONRPCMessage {
  if (!('error' in message) || 'method' in message) return message;
  const hide = tokenHider(headers);
  const { code, message: text, data } = message.error;
  return { ...message, error: { code, message: hide(text), data: rewriteJson(data, hide) } };
}

/**
 * Hides the request's token in a server's text. An auth provider's token is known only here, so no later step could.
 */
function withoutToken(text: string, headers: HeaderFields): string {
  return tokenHider(headers)(text);
}

function tokenHider({ authorization = '' }: HeaderFields): (text: string) => string {
  const secrets = new Secrets();
  secrets.note(authorization.split(' ').at(-1) ?? '', 'authorization');
  return (text) => secrets.hide(text);
}
