import { setTimeout } from '../timers.js';
import { INSPECT, withCode } from './interface.js';

/** @typedef {{ type: 'abort', target: AbortSignal, currentTarget: AbortSignal }} AbortEvent */
/** @typedef {((event: AbortEvent) => void) | { handleEvent(event: AbortEvent): void }} Listener */

const MAX_DELAY = 2 ** 32 - 1;
/** Only this module may make signals. */
const PERMIT = Symbol();

/** @type {(signal: AbortSignal, reason: unknown) => void} */
let abort;

export class AbortSignal {
  #aborted = false;
  /** @type {unknown} */
  #reason;
  /** @type {Set<Listener>} */
  #listeners = new Set();
  /** The signals that `any` made from this one. @type {AbortSignal[]} */
  #followers = [];
  /** @type {((event: AbortEvent) => void) | null} */
  #onabort = null;
  /** @param {AbortEvent} event */
  #callOnabort = (event) => this.#onabort?.call(this, event);

  static {
    abort = (signal, reason = new DOMException('This operation was aborted', 'AbortError')) => {
      // Every signal is marked before the first listener runs.
      for (const marked of signal.#mark(reason)) marked.#notify();
    };
  }

  /** @param {symbol} permit */
  constructor(permit) {
    if (permit !== PERMIT) throw withCode(new TypeError('Illegal constructor'), 'ERR_ILLEGAL_CONSTRUCTOR');
  }

  /** @param {unknown} [reason] */
  static abort(reason) {
    const signal = new AbortSignal(PERMIT);
    abort(signal, reason);
    return signal;
  }

  /** @param {number} delay */
  static timeout(delay) {
    const message = `The delay must be a whole number of milliseconds from 0 to ${MAX_DELAY}`;
    if (typeof delay !== 'number') throw withCode(new TypeError(message), 'ERR_INVALID_ARG_TYPE');
    if (delay >>> 0 !== delay) throw withCode(new RangeError(message), 'ERR_OUT_OF_RANGE');
    const signal = new AbortSignal(PERMIT);
    const expire = () => abort(signal, new DOMException('The operation was aborted due to timeout', 'TimeoutError'));
    setTimeout(expire, delay).unref();
    return signal;
  }

  /** @param {Iterable<AbortSignal>} signals */
  static any(signals) {
    const sources = [...signals];
    if (!sources.every((source) => source instanceof AbortSignal)) {
      throw withCode(new TypeError('AbortSignal.any takes a list of signals'), 'ERR_INVALID_ARG_TYPE');
    }
    const aborted = sources.find((source) => source.#aborted);
    if (aborted) return AbortSignal.abort(aborted.#reason);
    const signal = new AbortSignal(PERMIT);
    for (const source of sources) source.#followers.push(signal);
    return signal;
  }

  /** Gives the signals that this newly aborts. @param {unknown} reason @returns {AbortSignal[]} */
  #mark(reason) {
    if (this.#aborted) return [];
    this.#aborted = true;
    this.#reason = reason;
    return [this, ...this.#followers.flatMap((follower) => follower.#mark(reason))];
  }

  #notify() {
    /** @type {AbortEvent} */
    const event = { type: 'abort', target: this, currentTarget: this };
    for (const listener of [...this.#listeners]) {
      if (!this.#listeners.delete(listener)) continue;
      try {
        if (typeof listener === 'function') listener.call(this, event);
        else listener.handleEvent(event);
      } catch (error) {
        // As on Node, the other listeners still run, and then the script fails.
        queueMicrotask(() => {
          throw error;
        });
      }
    }
  }

  get aborted() {
    return this.#aborted;
  }

  get reason() {
    return this.#reason;
  }

  get onabort() {
    return this.#onabort;
  }

  set onabort(handler) {
    this.#onabort = typeof handler === 'function' ? handler : null;
    this.#listeners.add(this.#callOnabort);
  }

  throwIfAborted() {
    if (this.#aborted) throw this.#reason;
  }

  /** @param {string} type @param {Listener | null} listener @param {{ signal?: AbortSignal }} [options] */
  addEventListener(type, listener, options) {
    if (type !== 'abort' || !listener || options?.signal?.aborted) return;
    this.#listeners.add(listener);
    options?.signal?.addEventListener('abort', () => this.#listeners.delete(listener));
  }

  /** @param {string} type @param {Listener} listener */
  removeEventListener(type, listener) {
    if (type === 'abort') this.#listeners.delete(listener);
  }

  get [Symbol.toStringTag]() {
    return 'AbortSignal';
  }

  [INSPECT]() {
    return `AbortSignal { aborted: ${this.#aborted} }`;
  }
}

export class AbortController {
  #signal = new AbortSignal(PERMIT);

  get signal() {
    return this.#signal;
  }

  /** @param {unknown} [reason] */
  abort(reason) {
    abort(this.#signal, reason);
  }

  get [Symbol.toStringTag]() {
    return 'AbortController';
  }

  [INSPECT]() {
    return `AbortController { signal: ${this.#signal[INSPECT]()} }`;
  }
}
