import type { Elicitor } from './elicitation.js';

/** The longest delay that a timer can hold. */
export const MAX_TIMER_MS = 2 ** 31 - 1;
const HARD_LIMIT = 10;

/**
 * One call's time, and the signal that ends it. Its timer is what keeps the process alive while the call is
 * under way: an idle connection holds nothing that would.
 */
export class Deadline {
  readonly timeoutMs: number;
  readonly signal: AbortSignal;
  /** True if time ran out, false if the call was stopped for another reason. */
  expired = false;
  readonly #controller = new AbortController();
  readonly #caller: AbortSignal | undefined;
  readonly #questions: Elicitor;
  readonly #latest: number;
  #end: number;
  #timer: NodeJS.Timeout;

  constructor(timeoutMs: number, caller: AbortSignal | undefined, questions: Elicitor) {
    const now = performance.now();
    this.timeoutMs = Math.min(timeoutMs, MAX_TIMER_MS);
    this.signal = this.#controller.signal;
    this.#latest = now + HARD_LIMIT * this.timeoutMs;
    this.#end = now + this.timeoutMs;
    this.#timer = setTimeout(Deadline.#check, this.timeoutMs, this);
    this.#caller = caller;
    this.#questions = questions;
    if (caller) followers(caller).add(this);
  }

  static #check(deadline: Deadline): void {
    deadline.restart(deadline.#questions.lastBusy);
    if (deadline.remainingMs > 0) {
      deadline.#timer = setTimeout(Deadline.#check, deadline.remainingMs, deadline);
      return;
    }
    deadline.expired = true;
    deadline.stop('the call timed out');
  }

  get remainingMs(): number {
    return this.#end - performance.now();
  }

  /** Starts the time again from a sign of life, under the hard limit. */
  restart(sign = performance.now()): void {
    this.#end = Math.max(this.#end, Math.min(sign + this.timeoutMs, this.#latest));
  }

  stop(reason: unknown): void {
    this.#controller.abort(reason);
  }

  /** Waits for a promise, or rejects as soon as the call is stopped. */
  race<T>(promise: Promise<T>): Promise<T> {
    return new Promise((resolve, reject) => {
      const stop = (): void => reject(this.signal.reason);
      if (this.signal.aborted) stop();
      this.signal.addEventListener('abort', stop, { once: true });
      promise.then(resolve, reject).finally(() => this.signal.removeEventListener('abort', stop));
    });
  }

  dispose(): void {
    clearTimeout(this.#timer);
    if (this.#caller) followers(this.#caller).delete(this);
  }
}

const followersBySignal = new WeakMap<AbortSignal, Set<Deadline>>();

/** One listener a signal, however many calls share it: Node warns of a leak past ten. */
function followers(signal: AbortSignal): Set<Deadline> {
  const known = followersBySignal.get(signal);
  if (known) return known;
  const deadlines = new Set<Deadline>();
  followersBySignal.set(signal, deadlines);
  signal.addEventListener('abort', () => {
    for (const deadline of deadlines) deadline.stop(signal.reason);
  });
  return deadlines;
}

/** Waits for a promise to settle, but no longer than the time given. */
export function within(ms: number, promise: Promise<unknown>): Promise<void> {
  return new Promise((resolve) => {
    const timer = setTimeout(resolve, ms);
    const done = (): void => {
      clearTimeout(timer);
      resolve();
    };
    promise.then(done, done);
  });
}
