/**
 * The pages that are under way before their turn. They are only a cache, keyed by their exact arguments: a page is
 * used if the pager asks for just those, and dropped otherwise.
 */
import { abortable, onAbort } from '../abort.js';
import { type CallTarget, McpError } from '../error.js';
import { type JsonObject, stringifyJson } from '../json.js';
import { Crowding, isFinal, LONGEST_WAIT_FOR_OTHERS_MS, LOWER_AHEAD, readsAsRateLimit } from './crowding.js';
import type { PagedReply } from './reader.js';
import { fingerprint } from './values.js';

const MAX_AHEAD = 64;

/** Without `control`, the page is fetched under the caller's own signal. */
export type FetchPage = (
  input: JsonObject,
  control?: { signal: AbortSignal; onRateLimit(): void },
) => Promise<PagedReply>;

interface QueuedPage {
  key: string;
  /** How many times the session had been closed when it was sent. */
  closes: number;
  hasFailed: boolean;
  reply: Promise<PagedReply>;
  controller: AbortController;
}

/** How many pages a loop may keep under way. It throws if the option is not valid, or not for this tool. */
export function checkAhead(target: CallTarget, ahead: number | undefined, repeatable: boolean): number {
  if (ahead == null || ahead === 0) return 0;
  if (!(Number.isInteger(ahead) && ahead > 0 && ahead <= MAX_AHEAD)) {
    const text = `not sent: \`ahead\` must be a whole number from 0 to ${MAX_AHEAD}`;
    throw new McpError('invalid_arguments', target, text);
  }
  if (repeatable) return ahead;
  throw new McpError('invalid_arguments', target, 'not sent: `ahead` is only for a tool that is safe to repeat', {
    help: 'if it is, set its `repeatable` to true in toolbind.json',
  });
}

export class PageQueue {
  readonly #target: CallTarget;
  readonly #fetchPage: FetchPage;
  readonly #signal: AbortSignal | undefined;
  readonly #closes: () => number;
  readonly #pages: QueuedPage[] = [];
  /** The most pages that may be in the queue. It starts as `ahead`, and only shrinks. */
  #window: number;
  readonly #crowding = new Crowding();
  /** The latest page that was taken met a rate limit, after pages were fetched side by side. */
  #isRateLimited = false;

  constructor(
    target: CallTarget,
    fetchPage: FetchPage,
    ahead: number,
    signal: AbortSignal | undefined,
    closes: () => number,
  ) {
    this.#target = target;
    this.#fetchPage = fetchPage;
    this.#window = ahead;
    this.#signal = signal;
    this.#closes = closes;
  }

  /**
   * The reply for the page whose turn it is. After the first page, `input` is the `next` that `fill` last got.
   * `lacksItems` says whether a reply may be an overloaded server's.
   */
  async take(input: JsonObject, lacksItems: (reply: PagedReply) => boolean): Promise<PagedReply> {
    this.#signal?.throwIfAborted();
    for (let furtherAsks = 0; ; furtherAsks++) {
      const { reply, closes } = this.#pages.shift() ?? this.#start(input);
      if (!this.#crowding.hasHappened) return reply;
      const outcome = await reply.catch((error: unknown) =>
        error instanceof McpError ? error : Promise.reject(error),
      );
      const hasFailed = outcome instanceof McpError;
      if (!hasFailed && !lacksItems(outcome)) return outcome;
      this.#isRateLimited = readsAsRateLimit(hasFailed ? withoutSource(outcome) : stringifyJson(outcome.raw));
      const pauseMs = this.#crowding.pauseMs(this.#isRateLimited, furtherAsks);
      if (pauseMs === undefined || (hasFailed && isFinal(outcome))) return reply;
      await this.#makeRoom(pauseMs);
      // If the client was closed since the page was sent, asking again would connect anew. A lazy loop fails there.
      if (this.#closes() !== closes) {
        throw hasFailed ? outcome : new McpError('unreachable', this.#target, 'the client was closed');
      }
      this.#isRateLimited = false;
    }
  }

  /** Adds help to the error of the latest page, if that met a rate limit. */
  explain(error: unknown): void {
    if (this.#isRateLimited && error instanceof McpError) Object.assign(error, { help: LOWER_AHEAD });
  }

  /** Slows the loop down, lets the other pages end and then pauses, so that a page can be asked for alone. */
  async #makeRoom(pauseMs: number): Promise<void> {
    this.#slowDown();
    await this.#wait(LONGEST_WAIT_FOR_OTHERS_MS, Promise.allSettled(this.#pages.map(({ reply }) => reply)));
    this.cancel();
    this.#crowding.isPresent = false;
    await this.#wait(pauseMs);
  }

  /** Waits so long, or until `sooner` resolves. It throws as soon as the caller aborts. */
  async #wait(ms: number, sooner?: Promise<unknown>): Promise<void> {
    let timer: ReturnType<typeof setTimeout> | undefined;
    const over = new Promise((resolve) => {
      timer = setTimeout(resolve, ms);
      void sooner?.then(resolve);
    });
    await abortable(over, this.#signal).finally(() => clearTimeout(timer));
  }

  /** Makes sure that the next page is under way, and as many of the guesses after it as there is room for. */
  fill(next: JsonObject, guesses: (most: number) => JsonObject[]): void {
    this.#isRateLimited = false;
    // Even if the other pages are dropped below, the server may still be at work on them when it gets the next.
    this.#crowding.isPresent = this.#pages.length > 0;
    // All guesses in the queue rest on its first. If that was wrong, so are the rest.
    if (this.#pages[0]?.key !== fingerprint(next)) {
      this.cancel();
      this.#pages.push(this.#start(next));
    }
    if (this.#pages.some((page) => page.hasFailed)) return;
    const missing = guesses(this.#window - 1).slice(this.#pages.length - 1);
    if (missing.length > 0) this.#crowding.hasHappened = this.#crowding.isPresent = true;
    this.#pages.push(...missing.map((input) => this.#start(input)));
  }

  /** Drops every page in the queue, and tells the server of those that it has not answered. */
  cancel(): void {
    for (const { controller } of this.#pages.splice(0)) controller.abort(new Error('the page is no longer needed'));
  }

  #start(input: JsonObject): QueuedPage {
    const [caller, controller] = [this.#signal, new AbortController()];
    const abort = (): void => controller.abort(caller?.reason);
    if (caller?.aborted) abort();
    const stopListening = caller && onAbort(caller, abort);
    const reply = this.#fetchPage(input, { signal: controller.signal, onRateLimit: () => this.#slowDown() });
    const page = { key: fingerprint(input), closes: this.#closes(), hasFailed: false, reply, controller };
    // The error waits in `reply` for the page's turn. If that never comes, it must not be an unhandled rejection.
    const noteFailure = (): void => {
      page.hasFailed = true;
    };
    void reply.catch(noteFailure).finally(stopListening);
    return page;
  }

  /** Pages that are under way go on. If one were cancelled, it could be sent again before its `Retry-After`. */
  #slowDown(): void {
    this.#window = Math.max(1, Math.floor(this.#window / 2));
  }
}

/** The message without the names of the server and the tool, which may have words such as `rate-limit` in them. */
function withoutSource({ message, server, tool }: McpError): string {
  return message.slice(`${server}.${tool}: `.length);
}
