import type { JSONRPCMessage, RequestId, Transport, TransportSendOptions } from '@modelcontextprotocol/client';
import { errorWithoutId, Fault, mayHaveRun, notSent } from './fault.js';
import { isObject, type JsonObject, stringifyJson } from './json.js';
import { platform } from './platform.js';
import type { ReportingTransport } from './transport.js';
import type { Progress } from './types.js';

/**
 * We read the results of these requests ourselves. The official client gets a stand-in: the smallest result that it
 * accepts.
 */
const STAND_INS: Record<string, JsonObject | undefined> = {
  'tools/call': { resultType: 'complete', content: [] },
  'tools/list': { resultType: 'complete', tools: [], ttlMs: 0, cacheScope: 'private' },
  'resources/read': { resultType: 'complete', contents: [], ttlMs: 0, cacheScope: 'private' },
  'resources/list': { resultType: 'complete', resources: [], ttlMs: 0, cacheScope: 'private' },
  'resources/templates/list': { resultType: 'complete', resourceTemplates: [], ttlMs: 0, cacheScope: 'private' },
  'prompts/list': { resultType: 'complete', prompts: [], ttlMs: 0, cacheScope: 'private' },
  'prompts/get': { resultType: 'complete', messages: [] },
  'tasks/get': { resultType: 'complete' },
  'tasks/result': { resultType: 'complete' },
  'tasks/update': { resultType: 'complete' },
  'tasks/cancel': { resultType: 'complete' },
};
const MAY_BE_BUSY = ['tools/call', 'resources/read', 'prompts/get'];

interface Waiting {
  method: string;
  fail(error: unknown): void;
}

/**
 * Sits between the official client and a transport, for two reasons. First, a request that will get no reply should
 * fail at once and say why, so `send` rejects. Second, the client rejects a whole result if it has one unknown block,
 * so it is given a valid stand-in that carries the real result in the field `original`.
 */
export class TransportAdapter implements Transport {
  onmessage: Transport['onmessage'];
  onclose: Transport['onclose'];
  onerror: Transport['onerror'];
  /** Why the transport closed, once it has. */
  closeReason: Fault | undefined;
  readonly hasPerRequestStream: boolean;
  /** By progress token, the listeners that outlive a request, as those of tasks do. */
  readonly progressListeners = new Map<unknown, (progress: Progress) => void>();
  readonly #transport: ReportingTransport;
  readonly #waiting = new Map<RequestId, Waiting>();

  constructor(transport: ReportingTransport) {
    this.#transport = transport;
    this.hasPerRequestStream = transport.hasPerRequestStream === true;
    // The client takes a transport with `pid` and `stderr` for stdio. Only then does it read no answer to the discover
    // probe as a sign of an older server.
    if (!this.hasPerRequestStream) Object.assign(this, { pid: null, stderr: null });
    transport.onmessage = (message) => this.#receive(message);
    transport.onfault = (fault, id) => this.#fail(fault, id);
    transport.onclose = () =>
      this.#end(transport.closeReason ?? mayHaveRun('the connection was lost', { disconnects: true }));
  }

  get sessionId(): string | undefined {
    return this.#transport.sessionId;
  }

  setProtocolVersion(version: string): void {
    this.#transport.setProtocolVersion?.(version);
  }

  start(): Promise<void> {
    return this.#transport.start();
  }

  async close(): Promise<void> {
    this.#fail(new Fault('outcome_unknown', 'the connection was closed before the reply came'));
    await this.#transport.close();
  }

  send(message: JSONRPCMessage, options?: TransportSendOptions): Promise<void> {
    if (this.closeReason) return Promise.reject(notSent(this.closeReason.message, { disconnects: true }));
    if (!('method' in message)) return this.#transport.send(message, options);
    if (!('id' in message)) {
      if (message.method === 'notifications/cancelled') this.#abandon(message.params?.requestId as RequestId);
      return this.#transport.send(message, options);
    }
    const { id, method } = message;
    return new Promise((_resolve, fail) => {
      this.#waiting.set(id, { method, fail });
      options?.requestSignal?.addEventListener('abort', () => this.#abandon(id));
      const onRequestStreamEnd = (): void => {
        if (this.#waiting.has(id)) this.#fail(mayHaveRun("the reply's stream was cut"), id);
      };
      this.#transport.send(message, { ...options, onRequestStreamEnd }).catch((error) => this.#fail(error, id));
    });
  }

  #receive(message: JSONRPCMessage): void {
    if ('method' in message) {
      const { progressToken, ...progress }: JsonObject =
        (message.method === 'notifications/progress' && message.params) || {};
      const listener = this.progressListeners.get(progressToken);
      if (listener && typeof progress.progress === 'number') listener({ ...progress, progress: progress.progress });
      else this.onmessage?.(message);
      return;
    }
    const { id: echoed, result, error } = message as { id?: RequestId | null; result?: unknown; error?: unknown };
    if (echoed == null) {
      const fault = errorWithoutId(message);
      if (fault) this.#fail(fault);
      return;
    }
    // Some servers echo a numeric id as a string.
    const id = typeof echoed === 'string' && /^\d+$/.test(echoed) ? Number(echoed) : echoed;
    const waiting = this.#waiting.get(id);
    if (!waiting) return;
    this.#waiting.delete(id);
    if (isObject(result)) {
      const type = result.resultType ?? 'complete';
      const standIn = STAND_INS[waiting.method];
      if (standIn && (type === 'complete' || isPutOff(waiting.method, result))) {
        this.onmessage?.({ jsonrpc: '2.0', id, result: { ...standIn, original: result } });
      } else if (standIn && type !== 'input_required') {
        const text = `the result is of the type ${stringifyJson(type)}, which this client does not know`;
        waiting.fail(new Fault('protocol', text));
      } else {
        this.onmessage?.({ jsonrpc: '2.0', id, result });
      }
    } else if (isObject(error) && Number.isSafeInteger(error.code)) {
      const { code, message: text, data } = error;
      this.onmessage?.({ jsonrpc: '2.0', id, error: { code: code as number, message: String(text), data } });
    } else {
      waiting.fail(new Fault('protocol', 'the result is not an object'));
    }
  }

  #abandon(id: RequestId): void {
    this.#waiting.delete(id);
    this.#transport.abandon?.(id);
  }

  #fail(error: unknown, id?: RequestId): void {
    for (const each of id === undefined ? [...this.#waiting.keys()] : [id]) {
      this.#waiting.get(each)?.fail(error);
      this.#waiting.delete(each);
    }
  }

  /**
   * Fails the waiting requests over several turns of the event loop, so that each gets the most exact error: first "not
   * sent" from a write that failed, then this fault, and last the client's own "connection closed".
   */
  #end(fault: Fault): void {
    if (this.closeReason) return;
    this.closeReason = fault;
    platform.nextTurn(() => {
      this.#fail(fault);
      platform.nextTurn(() => this.onclose?.());
    });
  }
}

/**
 * Whether a result is the handle of a task, or says with no question that the server is busy. The official client
 * would refuse the first, and give up on the second after ten rounds.
 */
function isPutOff(method: string, { resultType, inputRequests, requestState }: JsonObject): boolean {
  if (resultType === 'task') return method === 'tools/call';
  if (resultType !== 'input_required' || !MAY_BE_BUSY.includes(method)) return false;
  return typeof requestState === 'string' && !(isObject(inputRequests) && Object.keys(inputRequests).length > 0);
}
