import { type ClientRequest, request as httpRequest, type IncomingMessage, type RequestOptions } from 'node:http';
import { request as httpsRequest } from 'node:https';
import {
  type JSONRPCMessage,
  type RequestId,
  StreamableHTTPClientTransport,
  type TransportSendOptions,
} from '@modelcontextprotocol/client';
import { within } from './deadline.js';
import type { HttpEndpoint } from './endpoint.js';
import { exchange, readBody, retryAfterMs } from './exchange.js';
import {
  blameProvider,
  errorWithoutId,
  type Fault,
  MAX_REPLY_BYTES,
  retiredTransport,
  statusFault,
  tooLarge,
} from './fault.js';
import { parseJson } from './json.js';
import type { ServerOptions } from './options.js';
import type { Wire } from './wire.js';

/** Tells our `fetch` which request it is sending. It never leaves the process. */
const REQUEST_TAG = 'x-toolbind-request';
const GOODBYE_MS = 1000;
const GREETING_MS = 2000;
/** How a server of the retired HTTP+SSE transport meets a POST. */
const NO_POST_HERE = [400, 404, 405];
const SMALL_BODY_BYTES = 16 * 1024;

/**
 * The official Streamable HTTP transport, over `node:http`. The global `fetch` can't say whether a request left,
 * gives up on any reply after five minutes, and keeps the process alive while the server's own stream is open.
 */
export class HttpWire extends StreamableHTTPClientTransport implements Wire {
  onfault: Wire['onfault'];
  readonly #endpoint: HttpEndpoint;
  readonly #hasProvider: boolean;
  /** Requests under way, each with the id of the JSON-RPC request that it carries. */
  readonly #open = new Map<ClientRequest, RequestId | undefined>();
  readonly #notifications = new Set<Promise<void>>();
  #initializeId: RequestId | undefined;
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
        const timer = setTimeout(resume, delay).unref();
        return () => clearTimeout(timer);
      },
    });
    this.#endpoint = endpoint;
    this.#hasProvider = authProvider !== undefined;
  }

  override send(message: JSONRPCMessage, options?: TransportSendOptions): Promise<void> {
    if ('method' in message && 'id' in message) {
      if (message.method === 'initialize') this.#initializeId = message.id;
      // `abandon` stands in for the request's signal, which Node 20 would tie to the transport's for good.
      const headers = { ...options?.headers, [REQUEST_TAG]: JSON.stringify(message.id) };
      const sending = super.send(message, { headers, onRequestStreamEnd: () => options?.onRequestStreamEnd?.() });
      return this.#hasProvider ? sending.catch(blameProvider) : sending;
    }
    const sent = super.send(message).finally(() => this.#notifications.delete(sent));
    this.#notifications.add(sent);
    return sent;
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
      GOODBYE_MS,
      flushed.then(() => this.terminateSession()),
    );
    await super.close();
    for (const request of this.#open.keys()) this.#drop(request);
  }

  #drop(request: ClientRequest): void {
    this.#open.delete(request);
    request.destroy();
  }

  async #fetch(url: URL, init: RequestInit): Promise<Response> {
    // Only an authorisation server is at another origin, and the endpoint's headers are not for it.
    if (url.origin !== this.#endpoint.url.origin) return fetch(url, init);
    const given = init.headers instanceof Headers ? init.headers : new Headers(init.headers);
    const { [REQUEST_TAG]: tag, ...headers } = { ...this.#endpoint.headers, ...Object.fromEntries(given) };
    const id: RequestId | undefined = tag === undefined ? undefined : JSON.parse(tag);
    const method = init.method ?? 'GET';
    const request = open(url, { method, headers });
    this.#open.set(request, id);
    // The server's own stream stays open for as long as the session.
    if (method === 'GET') request.once('socket', (socket) => socket.unref());
    try {
      const reply = await exchange(request, init.body == null ? undefined : String(init.body));
      const status = reply.statusCode ?? 0;
      const fields = Object.entries(reply.headers).map(([name, value]): [string, string] => [name, String(value)]);
      const head = { status, headers: fields };
      if (status === 200 && /^text\/event-stream/i.test(reply.headers['content-type'] ?? '')) {
        return new Response(this.#events(request, reply, id), head);
      }
      const body = await readBody(reply);
      this.#open.delete(request);
      if (method === 'POST' && (status === 429 || status >= 500)) {
        throw statusFault(status, body.toString(), 'mcp-session-id' in headers, retryAfterMs(reply));
      }
      const refusesGreeting = id !== undefined && id === this.#initializeId && NO_POST_HERE.includes(status);
      if (refusesGreeting && (await this.#isRetiredSse(url, headers))) throw retiredTransport();
      const fault = status === 200 ? idlessError(body) : undefined;
      if (fault) throw fault;
      return new Response(body.length > 0 ? body : null, head);
    } catch (error) {
      if (this.#open.has(request)) this.#drop(request);
      throw error;
    }
  }

  /** Whether the URL greets a GET as the HTTP+SSE transport of 2024-11-05 does. */
  async #isRetiredSse(url: URL, headers: Record<string, string>): Promise<boolean> {
    const request = open(url, {
      headers: { ...headers, accept: 'text/event-stream' },
      signal: AbortSignal.timeout(GREETING_MS),
    });
    this.#open.set(request, undefined);
    try {
      let text = '';
      for await (const chunk of await exchange(request, undefined)) {
        text += chunk;
        if (/^event: ?endpoint\r?\n/m.test(text)) return true;
        if (text.length > SMALL_BODY_BYTES) break;
      }
      return false;
    } catch {
      // The refusal that led here is the fault to report.
      return false;
    } finally {
      this.#drop(request);
    }
  }

  /** A reply's event stream. One that we dropped never ends, so that the transport doesn't try to resume it. */
  #events(request: ClientRequest, reply: IncomingMessage, id: RequestId | undefined): ReadableStream<Uint8Array> {
    let eventBytes = 0;
    return new ReadableStream({
      start: (stream) => {
        reply.on('data', (chunk: Buffer) => {
          eventBytes += chunk.length;
          const fault = eventBytes > MAX_REPLY_BYTES ? tooLarge() : idlessError(chunk);
          if (fault) {
            this.#drop(request);
            if (id !== undefined) this.onfault?.(fault, id);
            return;
          }
          if (chunk.includes('\n\n') || chunk.includes('\n\r\n')) eventBytes = 0;
          stream.enqueue(chunk);
        });
        reply.once('close', () => {
          if (this.#open.delete(request)) stream.close();
        });
      },
    });
  }
}

function open(url: URL, options: RequestOptions): ClientRequest {
  return (url.protocol === 'https:' ? httpsRequest : httpRequest)(url, options);
}

/** The transport drops an error whose id is null, and only here is it known which request it answers. */
function idlessError(bytes: Buffer): Fault | undefined {
  if (bytes.length > SMALL_BODY_BYTES || !bytes.includes('"error"')) return undefined;
  const text = bytes.toString();
  const events = Array.from(text.matchAll(/^data:(.*)$/gm), ([, data = '']) => data);
  return [text, ...events].map((message) => errorWithoutId(parseJson(message))).find(Boolean);
}
