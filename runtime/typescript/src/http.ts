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
import { EventReader } from './events.js';
import {
  blameProvider,
  type Fault,
  MAX_REPLY_BYTES,
  notMcp,
  retiredTransport,
  statusFault,
  tooLarge,
} from './fault.js';
import { type HttpReply, type HttpRequest, readBody, retryAfterMs } from './http-request.js';
import { stringifyJson } from './json.js';
import { readMessages } from './message.js';
import type { ServerOptions } from './options.js';
import { platform } from './platform.js';
import { Secrets } from './secrets.js';
import { type HttpFailure, hintsAtLostSession, provesLostSession, readHttpFailure } from './status.js';
import type { ReportingTransport } from './transport.js';

const USER_AGENT = `${CLIENT_INFO.name}/${CLIENT_INFO.version}`;
const CLOSE_MS = 1000;
const SSE_CHECK_MS = 2000;
/** The statuses with which a server of the retired HTTP+SSE transport answers a POST. */
const NO_POST_HERE = [400, 404, 405];
const SMALL_BODY_BYTES = 16 * 1024;
const PING = stringifyJson({ jsonrpc: '2.0', id: 'session-check', method: 'ping' });
const PING_MS = 5000;
/** Tells the official transport that a stream has had its reply, and needs no resuming. No request has this id. */
const ANSWERED = stringifyJson({ jsonrpc: '2.0', id: 'answered', result: {} });

type HeaderFields = Record<string, string>;
type PostOptions = Parameters<StreamableHTTPClientTransport['send']>[1];

/** A message on its way out, and what came of it. */
interface Post {
  body: string;
  /** Set for a request. */
  id: RequestId | undefined;
  isInitialize: boolean;
  /** It is the `server/discover` probe, whose failure tells the official client which handshake to use. */
  isProbe: boolean;
  /** The messages of a JSON reply. */
  received: JSONRPCMessage[];
  /**
   * The fault for the last 401 or 403. We keep it because, with an auth provider, the official transport drops the
   * reply's body.
   */
  unauthorized?: Fault;
}

/**
 * The official Streamable HTTP transport, over the platform's requests.
 *
 * The official transport keeps the session, logs in and resumes streams. Messages are written and read here, since it
 * rounds large integers, can't write a BigInt, and drops a reply that it can't read.
 */
export class HttpTransport extends StreamableHTTPClientTransport implements ReportingTransport {
  onfault: ReportingTransport['onfault'];
  readonly #endpoint: HttpEndpoint;
  readonly #hasProvider: boolean;
  /** Requests under way, each with the id of the JSON-RPC request that it carries. */
  readonly #open = new Map<HttpRequest, RequestId | undefined>();
  readonly #notifications = new Set<Promise<void>>();
  /**
   * The messages being sent, by ticket number. The official transport serialises only the ticket, and our `fetch` swaps
   * it for the real body, which may hold BigInts.
   */
  readonly #posts = new Map<unknown, Post>();
  #tickets = 0;
  #closed: Promise<void> | undefined;

  constructor(endpoint: HttpEndpoint, authProvider: ServerOptions['authProvider']) {
    super(endpoint.url, {
      ...(authProvider && { authProvider }),
      fetch: (url, init) => this.#fetch(new URL(url), init ?? {}),
      reconnectionOptions: {
        initialReconnectionDelay: 100,
        reconnectionDelayGrowFactor: 3,
        maxReconnectionDelay: 2000,
        maxRetries: 2,
      },
      reconnectionScheduler: (resume, delay) => {
        const timer = backgroundTimer(resume, delay);
        return () => clearTimeout(timer);
      },
    });
    this.#endpoint = endpoint;
    this.#hasProvider = authProvider !== undefined;
  }

  override send(message: JSONRPCMessage, options?: TransportSendOptions): Promise<void> {
    if ('method' in message && 'id' in message) {
      // The request's signal is not passed on, and `abandon` cancels instead. Node 20 would link that signal to the
      // transport's own and never free it.
      const onRequestStreamEnd = (): void => options?.onRequestStreamEnd?.();
      const sending = this.#post(message, message.id, { headers: { ...options?.headers }, onRequestStreamEnd });
      return this.#hasProvider ? sending.catch(blameProvider) : sending;
    }
    const sent = this.#post(message, undefined, {}).finally(() => this.#notifications.delete(sent));
    this.#notifications.add(sent);
    return sent;
  }

  async #post(message: JSONRPCMessage, id: RequestId | undefined, options: PostOptions): Promise<void> {
    const isInitialize = 'method' in message && message.method === 'initialize';
    const isProbe = 'method' in message && message.method === 'server/discover';
    const post: Post = { body: stringifyJson(message), id, isInitialize, isProbe, received: [] };
    const ticket = ++this.#tickets;
    this.#posts.set(String(ticket), post);
    try {
      await super.send(Object.defineProperty({ ...message }, 'toJSON', { value: () => ticket }), options);
    } catch (error) {
      const lacksBody =
        error instanceof UnauthorizedError || (error instanceof SdkHttpError && [401, 403].includes(error.status));
      throw (lacksBody && post.unauthorized) || error;
    } finally {
      this.#posts.delete(String(ticket));
    }
    // Deliver the reply only now, when the official transport has recorded the session id from its headers.
    for (const each of post.received) this.onmessage?.(each);
  }

  abandon(id: RequestId): void {
    for (const [request, carried] of this.#open) if (carried === id) this.#drop(request);
  }

  override close(): Promise<void> {
    this.#closed ??= this.#close();
    return this.#closed;
  }

  async #close(): Promise<void> {
    // Cancellations go out first, while the session still exists.
    const flushed = Promise.allSettled(this.#notifications);
    await within(
      CLOSE_MS,
      flushed.then(() => this.terminateSession()),
    );
    await super.close();
    for (const request of this.#open.keys()) this.#drop(request);
  }

  #drop(request: HttpRequest): void {
    this.#open.delete(request);
    request.cancel();
  }

  async #fetch(url: URL, init: RequestInit): Promise<Response> {
    const given = init.headers instanceof Headers ? init.headers : new Headers(init.headers);
    const userAgent = { 'user-agent': this.#endpoint.headers['user-agent'] ?? USER_AGENT };
    // Only an authorisation server is at another origin, and the endpoint's other headers are not for it.
    if (url.origin !== this.#endpoint.url.origin) {
      return fetch(url, { ...init, headers: { ...userAgent, ...Object.fromEntries(given) } });
    }
    const headers = { ...userAgent, ...this.#endpoint.headers, ...Object.fromEntries(given) };
    const post = this.#posts.get(init.body);
    const id = post?.id;
    const method = init.method ?? 'GET';
    // The GET stream stays open for the whole session, and must not keep the process alive.
    const open = (): HttpRequest => platform.request(url, { method, headers, isBackground: method === 'GET' });
    // The handshake, that stream and the DELETE serve all calls, so they stay out of the trace of any one.
    const isOfCall = id !== undefined && !post?.isInitialize && !post?.isProbe;
    const request = isOfCall ? open() : platform.detached(open);
    this.#open.set(request, id);
    try {
      const reply = await request.send(post?.body ?? init.body?.toString());
      const { status } = reply;
      const head = { status, headers: reply.headers };
      if (status === 200 && /^text\/event-stream/i.test(reply.headers['content-type'] ?? '')) {
        return new Response(this.#events(request, reply, id, headers), head);
      }
      const body = await readBody(reply);
      this.#open.delete(request);
      if (post && status >= 300) {
        const text = withoutToken(textOf(body), headers);
        await this.#refused(post, readHttpFailure(status, text), url, headers, retryAfterMs(reply));
        return new Response(text || null, head);
      }
      // After a 202, the reply comes on the session's own stream.
      if (!post || id === undefined || (status === 202 && this.sessionId !== undefined)) {
        return new Response(body.length > 0 ? body : null, head);
      }
      post.received = readMessages(textOf(body)).map((message) => addressed(message, id, headers));
      if (post.received.some((message) => answers(message, id))) return new Response(null, { ...head, status: 202 });
      throw notMcp(reply.headers['content-type'] ?? `HTTP ${status}`, withoutToken(textOf(body), headers));
    } catch (error) {
      if (this.#open.has(request)) this.#drop(request);
      throw error;
    }
  }

  /**
   * Throws the fault for a failed POST. It returns instead if the official transport should handle the failure, by
   * logging in, following a redirect or trying the other handshake.
   */
  async #refused(post: Post, failure: HttpFailure, url: URL, headers: HeaderFields, waitMs?: number): Promise<void> {
    const { status } = failure;
    if (status === 401 || status === 403) post.unauthorized = statusFault(failure, false, waitMs);
    const sessionIsLost = 'mcp-session-id' in headers && (await this.#isSessionLost(failure, url, headers));
    if (sessionIsLost || status === 407 || status === 429 || status >= 500)
      throw statusFault(failure, sessionIsLost, waitMs);
    const refusesGreeting = post.isInitialize && NO_POST_HERE.includes(status);
    if (refusesGreeting && (await this.#isRetiredSse(url, headers))) throw retiredTransport(status);
    // The official transport would drop `Retry-After`, and the status of a JSON-RPC error.
    if (status >= 400 && status !== 401 && status !== 403 && !post.isProbe) throw statusFault(failure, false, waitMs);
  }

  /**
   * Decides whether a failure means that the session is gone. A tool's own error may mention a session too, so in doubt
   * we send a ping: if it fails with the same status and message, the tool was not the cause.
   */
  async #isSessionLost(failure: HttpFailure, url: URL, headers: HeaderFields): Promise<boolean> {
    if (provesLostSession(failure)) return true;
    if (!hintsAtLostSession(failure)) return false;
    if (failure.status >= 500 && !failure.namesRequest) return true;
    const request = platform.request(url, { method: 'POST', headers, signal: AbortSignal.timeout(PING_MS) });
    this.#open.set(request, undefined);
    try {
      const reply = await request.send(PING);
      if (reply.status !== failure.status) return false;
      const text = withoutToken(textOf(await readBody(reply)), headers);
      return readHttpFailure(failure.status, text).message === failure.message;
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
      const reply = await request.send(undefined);
      let text = '';
      return await new Promise((resolve) => {
        const check = (chunk: Uint8Array): void => {
          text += textOf(chunk);
          if (/^event: ?endpoint\r?\n/m.test(text)) resolve(true);
          else if (text.length > SMALL_BODY_BYTES) resolve(false);
        };
        reply.read(check, () => resolve(false));
      });
    } catch {
      // This check is only a hint. The caller reports the failed POST.
      return false;
    } finally {
      this.#drop(request);
    }
  }

  /**
   * Delivers the messages of an event stream, and passes the official transport only the event ids that it needs to
   * resume. If we cancel the request, the returned stream stays open, so that the transport doesn't try to resume it.
   */
  #events(
    request: HttpRequest,
    reply: HttpReply,
    id: RequestId | undefined,
    headers: HeaderFields,
  ): ReadableStream<Uint8Array> {
    const events = new EventReader();
    const forward = (stream: ReadableStreamDefaultController<Uint8Array>, chunk: Uint8Array): void => {
      if (events.pendingBytes + chunk.length > MAX_REPLY_BYTES) {
        this.#drop(request);
        if (id !== undefined) this.onfault?.(tooLarge(), id);
        return;
      }
      for (const { data, resumption } of events.read(chunk)) {
        const messages = readMessages(data).map((message) => addressed(message, id, headers));
        for (const message of messages) this.onmessage?.(message);
        const isAnswered = messages.some((message) => answers(message, id));
        if (isAnswered || resumption) stream.enqueue(bytesOf(`${resumption}data: ${isAnswered ? ANSWERED : ''}\n\n`));
      }
    };
    return new ReadableStream({
      start: (stream) => {
        // The first data arrives on a later tick, by when the official transport has recorded the session id.
        reply.read(
          (chunk) => forward(stream, chunk),
          () => {
            if (this.#open.delete(request)) stream.close();
          },
        );
      },
    });
  }
}

/**
 * Gives an error the id of the request whose HTTP response it came in, since servers often send a wrong id or none. It
 * also hides that request's token in the error.
 */
function addressed(message: JSONRPCMessage, id: RequestId | undefined, headers: HeaderFields): JSONRPCMessage {
  if (!('error' in message) || 'method' in message) return message;
  const hide = tokenHider(headers);
  const { code, message: text, data } = message.error;
  const error = { code, message: hide(text), data: rewriteJson(data, hide) };
  return id === undefined ? { ...message, error } : { ...message, id, error };
}

/** Whether a message is the reply to request `id`. On a resumed stream the id is unknown, so any reply counts. */
function answers(message: JSONRPCMessage, id: RequestId | undefined): boolean {
  return !('method' in message) && (id === undefined || String(message.id) === String(id));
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
