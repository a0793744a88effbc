/**
 * The pages that are under way before their turn. They are only a cache, keyed by their exact arguments: a page is
 * used if the pager asks for just those, and dropped otherwise.
 */
import { onAbort } from '../abort.js';
import { type CallTarget, McpError } from '../error.js';
import type { JsonObject } from '../json.js';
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
  /** It was sent before the pager knew that it would ask for it. */
  isGuess: boolean;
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
  readonly #fetchPage: FetchPage;
  readonly #signal: AbortSignal | undefined;
  readonly #closes: () => number;
  readonly #pages: QueuedPage[] = [];
  /** The most pages that may be in the queue. It starts as `ahead`, and only shrinks. */
  #window: number;

  constructor(fetchPage: FetchPage, ahead: number, signal: AbortSignal | undefined, closes: () => number) {
    this.#fetchPage = fetchPage;
    this.#window = ahead;
    this.#signal = signal;
    this.#closes = closes;
  }

  /** The reply for the page whose turn it is. After the first page, `input` is the `next` that `fill` last got. */
  async take(input: JsonObject): Promise<PagedReply> {
    this.#signal?.throwIfAborted();
    const closes = this.#closes();
    const page = this.#pages.shift() ?? this.#start(input, false);
    try {
      return await page.reply;
    } catch (error) {
      // If the client was closed during the wait, asking again would connect anew. A lazy loop fails there.
      if (!page.isGuess || !maySucceedAlone(error) || this.#closes() !== closes) throw error;
      this.#slowDown();
      this.cancel();
      return await this.#start(input, false).reply;
    }
  }

  /** Makes sure that the next page is under way, and as many of the guesses after it as there is room for. */
  fill(next: JsonObject, guesses: (most: number) => JsonObject[]): void {
    // All guesses in the queue rest on its first. If that was wrong, so are the rest.
    if (this.#pages[0]?.key !== fingerprint(next)) {
      this.cancel();
      this.#pages.push(this.#start(next, false));
    }
    if (this.#pages.some((page) => page.hasFailed)) return;
    const missing = guesses(this.#window - 1).slice(this.#pages.length - 1);
    this.#pages.push(...missing.map((input) => this.#start(input, true)));
  }

  /** Drops every page in the queue, and tells the server of those that it has not answered. */
  cancel(): void {
    for (const { controller } of this.#pages.splice(0)) controller.abort(new Error('the page is no longer needed'));
  }

  #start(input: JsonObject, isGuess: boolean): QueuedPage {
    const [caller, controller] = [this.#signal, new AbortController()];
    const abort = (): void => controller.abort(caller?.reason);
    if (caller?.aborted) abort();
    const stopListening = caller && onAbort(caller, abort);
    const reply = this.#fetchPage(input, { signal: controller.signal, onRateLimit: () => this.#slowDown() });
    const page = { key: fingerprint(input), isGuess, hasFailed: false, reply, controller };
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

/**
 * Whether a guess may have failed only because other pages were under way. A server that works on one call at a time
 * lets later ones time out, and many report a rate limit as the tool's own error.
 */
function maySucceedAlone(error: unknown): boolean {
  return error instanceof McpError && error.kind !== 'denied' && !error.retryAfterMs;
}
