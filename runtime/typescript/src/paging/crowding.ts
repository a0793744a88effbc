/**
 * Decides whether a page that failed, or came back empty, is asked for again. The other pages of its loop may have
 * overloaded the server, or used up its rate limit.
 */
import type { McpError } from '../error.js';

export const LOWER_AHEAD = 'fetching pages side by side may have used up the rate limit: lower `ahead`';
/** How long a page waits for the others to end. Cancelling them is not enough, since many servers work on regardless. */
export const LONGEST_WAIT_FOR_OTHERS_MS = 10_000;
/** The pause before each further ask for a page that meets a rate limit. */
const PAUSES_MS = [500, 1000, 3000];
/** A server that wraps an API passes its HTTP 429 on as text. */
const RATE_LIMIT = /\b429\b|rate[ -]limit|rate_?limit_?(ed|exceeded|error)|too many requests/i;

export class Crowding {
  /** The loop has fetched pages side by side. */
  hasHappened = false;
  /** The page whose turn it is has been under way beside others. */
  isPresent = false;

  /** The pause before a page is asked for again, or undefined if it is not. */
  pauseMs(isRateLimit: boolean, furtherAsks: number): number | undefined {
    if (isRateLimit) return PAUSES_MS[furtherAsks];
    return this.isPresent ? 0 : undefined;
  }
}

export function readsAsRateLimit(text: string): boolean {
  return RATE_LIMIT.test(text);
}

/** A refusal would only be repeated, and a server that has asked for a wait must not get the call again before it. */
export function isFinal(error: McpError): boolean {
  return error.kind === 'denied' || Boolean(error.retryAfterMs);
}
