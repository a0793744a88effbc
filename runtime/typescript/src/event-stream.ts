/**
 * Follows a stream of events over as many connections as it takes. `stream.rs` of the Rust runtime has the same rules.
 *
 * A server may close a stream's connection at any time. The client then polls: it waits, and asks with a GET for what
 * came after the last event that it saw. The official transport can poll too, but it forgets its place after a poll that
 * brings nothing, and polls on for a call that was cancelled.
 */
import type { JSONRPCMessage } from '@modelcontextprotocol/client';
import { backgroundTimer, MAX_TIMER_MS } from './deadline.js';
import { EventReader } from './events.js';
import { MAX_REPLY_BYTES, mayHaveRun, tooLarge } from './fault.js';
import type { HttpReply } from './http-request.js';

/** The first pause before a poll, if the server names none. It doubles while connections fail or end at once. */
const FIRST_PAUSE_MS = 100;
/** Keeps `retry: 0` from making a busy loop. */
const SHORTEST_PAUSE_MS = 25;
/** After a connection that lasted this long, the pauses start anew. */
const STEADY_MS = 1000;
/** How long to keep reading a stream after its reply. Its TCP connection can be reused only if it is read to the end. */
const DRAIN_MS = 1000;

interface Patience {
  longestPauseMs: number;
  /** How many polls in a row may fail. A poll that only brings nothing new has not failed. */
  mostFailures: number;
}

export const FOR_A_REPLY: Patience = { longestPauseMs: 2000, mostFailures: 5 };
export const FOR_NOTICES: Patience = { longestPauseMs: 30_000, mostFailures: Number.POSITIVE_INFINITY };

/** A successful response whose body is yet to be read. */
export interface OpenResponse {
  reply: HttpReply;
  /** Delivers the messages in a text of the body, apart from the reply to its request, which it returns. */
  receive(text: string): JSONRPCMessage | undefined;
  /** Lets go of the request. If the body has not ended, that closes its connection. */
  release(hasEnded: boolean): void;
}

/** Why a GET gave no stream. */
export interface NoStream {
  mayPass: boolean;
  retryAfterMs?: number | undefined;
}

type Poll = (lastEventId: string | undefined) => Promise<OpenResponse | NoStream>;

/** Whether a GET that met this status may succeed later. */
export function statusMayPass(status: number): boolean {
  // The official servers answer 409 until they notice that the stream's last connection is gone.
  return [408, 409, 429].includes(status) || (status >= 500 && status !== 501 && status !== 505);
}

export function isEventStream({ headers }: HttpReply): boolean {
  return /^text\/event-stream/i.test(headers['content-type'] ?? '');
}

export class EventStream {
  readonly #poll: Poll;
  readonly #patience: Patience;
  #lastEventId: string | undefined;
  /** The pause that the server has asked for. */
  #retryMs: number | undefined;
  /** How many connections in a row have ended at once. */
  #shortConnections = 0;
  #isStopped = false;
  #endPause: (() => void) | undefined;

  constructor(poll: Poll, patience: Patience) {
    this.#poll = poll;
    this.#patience = patience;
  }

  /** Delivers the events on a request's stream, and returns its reply. Only the call's deadline limits the polls. */
  async untilReply(first: OpenResponse): Promise<JSONRPCMessage> {
    let response: OpenResponse | undefined = first;
    while (response) {
      const reply = await this.#read(response);
      if (reply) return reply;
      response = this.#lastEventId === undefined ? undefined : await this.#connect(this.#pauseMs());
    }
    throw mayHaveRun("the reply's stream was cut");
  }

  /** Keeps the server's own stream open, and delivers what comes on it, until the server no longer offers it. */
  async listen(): Promise<void> {
    for (let response = await this.#connect(0); response; response = await this.#connect(this.#pauseMs())) {
      await this.#read(response).catch(() => {
        // An event was too large, and resuming would fetch it again.
        this.#lastEventId = undefined;
      });
    }
  }

  /** Makes no further connection. */
  stop(): void {
    this.#isStopped = true;
    this.#endPause?.();
  }

  /** Opens the stream after a pause, and tries again while it fails for a cause that may pass. */
  async #connect(firstPauseMs: number): Promise<OpenResponse | undefined> {
    let pauseMs = firstPauseMs;
    for (let failures = 1; failures <= this.#patience.mostFailures; failures++) {
      if (pauseMs > 0 && !this.#isStopped) await this.#pause(pauseMs);
      if (this.#isStopped) break;
      const outcome = await this.#poll(this.#lastEventId);
      if ('reply' in outcome) {
        if (!this.#isStopped) return outcome;
        outcome.release(false);
        break;
      }
      if (!outcome.mayPass) break;
      pauseMs = Math.max(this.#backoffMs(failures), this.#retryMs ?? 0, outcome.retryAfterMs ?? 0);
    }
    return undefined;
  }

  #pause(ms: number): Promise<void> {
    return new Promise((resolve) => {
      const timer = backgroundTimer(resolve, Math.min(ms, MAX_TIMER_MS));
      this.#endPause = () => {
        clearTimeout(timer);
        resolve();
      };
    });
  }

  #pauseMs(): number {
    return Math.max(this.#retryMs ?? this.#backoffMs(this.#shortConnections), SHORTEST_PAUSE_MS);
  }

  #backoffMs(setbacks: number): number {
    return Math.min(FIRST_PAUSE_MS * 2 ** Math.max(0, setbacks - 1), this.#patience.longestPauseMs);
  }

  /** Delivers the events of one connection. Gives the reply as soon as it comes, or nothing at the connection's end. */
  #read(response: OpenResponse): Promise<JSONRPCMessage | undefined> {
    const events = new EventReader();
    const openedAt = performance.now();
    let drain: ReturnType<typeof setTimeout> | undefined;
    return new Promise((resolve, reject) => {
      const onChunk = (chunk: Uint8Array): void => {
        if (events.pendingBytes + chunk.length > MAX_REPLY_BYTES) {
          response.release(false);
          reject(tooLarge());
          return;
        }
        for (const { id, data } of events.read(chunk)) {
          this.#lastEventId = id ?? this.#lastEventId;
          const reply = data === '' ? undefined : response.receive(data);
          if (!reply) continue;
          drain ??= backgroundTimer(() => response.release(false), DRAIN_MS);
          resolve(reply);
        }
      };
      response.reply.read(onChunk, () => {
        clearTimeout(drain);
        response.release(true);
        this.#retryMs = events.retryMs ?? this.#retryMs;
        this.#shortConnections = performance.now() - openedAt < STEADY_MS ? this.#shortConnections + 1 : 0;
        resolve(undefined);
      });
    });
  }
}
