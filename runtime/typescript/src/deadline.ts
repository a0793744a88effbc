import { onAbort } from './abort.js';
import type { Elicitor } from './elicitation.js';

/** The longest delay that a timer can hold. */
export const MAX_TIMER_MS = 2 ** 31 - 1;
const MAX_TIMEOUTS_IN_ALL = 10;

/**
 * The time limit of one call, and the signal that aborts the call. Its timer also keeps the process alive while the
 * call is under way, which a connection alone does not.
 */
export class Deadline {
  readonly timeoutMs: number;
  readonly signal: AbortSignal;
  /** True if time ran out, false if the call was stopped for another reason. */
  expired = false;
  readonly #controller = new AbortController();
  readonly #stopListening: (() => void) | undefined;
  readonly #elicitor: Elicitor;
  readonly #latest: number;
  #end: number;
  #timer: ReturnType<typeof setTimeout>;

  constructor(timeoutMs: number, caller: AbortSignal | undefined, elicitor: Elicitor) {
    const now = performance.now();
    this.timeoutMs = Math.min(timeoutMs, MAX_TIMER_MS);
    this.signal = this.#controller.signal;
    this.#latest = now + MAX_TIMEOUTS_IN_ALL * this.timeoutMs;
    this.#end = now + this.timeoutMs;
    this.#timer = setTimeout(Deadline.#check, this.timeoutMs, this);
    this.#elicitor = elicitor;
    if (caller) this.#stopListening = onAbort(caller, () => this.stop(caller.reason));
  }

  static #check(deadline: Deadline): void {
    deadline.restart(deadline.#elicitor.lastBusy);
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

  /**
   * Restarts the timeout from a moment of activity, such as a progress notification, but never past the overall limit.
   */
  restart(from = performance.now()): void {
    this.#end = Math.max(this.#end, Math.min(from + this.timeoutMs, this.#latest));
  }

  stop(reason: unknown): void {
    this.#controller.abort(reason);
  }

  dispose(): void {
    clearTimeout(this.#timer);
    this.#stopListening?.();
  }
}

/** A timer that does not keep the process alive, where timers can be told so. */
export function backgroundTimer(callback: () => void, ms: number): ReturnType<typeof setTimeout> {
  const timer = setTimeout(callback, ms);
  (timer as { unref?(): void }).unref?.();
  return timer;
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
