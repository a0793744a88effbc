/** Timers as on Node: a pending one keeps the script alive, unless it is `unref`ed. */
import { loop } from './main.js';

const LONGEST_DELAY_MS = 2 ** 31 - 1;
const now = performance.now.bind(performance);

/** The pending timers, as a binary heap: each is due before those at `2 * place + 1` and `+ 2`. @type {Timeout[]} */
const heap = [];
/** The same timers, by number. @type {Map<unknown, Timeout>} */
const pending = new Map();
/** How many of them keep the script alive. */
let referenced = 0;
let lastId = 0;
let lastTurn = 0;
/** @type {(handle: unknown) => void} */
let cancel;

class Timeout {
  #id = ++lastId;
  #isReferenced = true;
  #callback;
  #delay;
  #repeats;
  #due = 0;
  /** Orders timers that are due at the same moment. */
  #turn = 0;
  #place = 0;

  /** @param {unknown} callback @param {unknown[]} values @param {number} delay @param {boolean} repeats */
  constructor(callback, values, delay, repeats) {
    if (typeof callback !== 'function') throw new TypeError('The "callback" argument must be of type function');
    this.#callback = () => callback(...values);
    this.#delay = delay;
    this.#repeats = repeats;
    this.#schedule();
  }

  #schedule() {
    this.#due = now() + this.#delay;
    this.#turn = ++lastTurn;
    pending.set(this.#id, this);
    if (this.#isReferenced) referenced++;
    this.#settle(heap.length);
  }

  #unschedule() {
    if (!pending.delete(this.#id)) return;
    if (this.#isReferenced) referenced--;
    const last = /** @type {Timeout} */ (heap.pop());
    if (last !== this) last.#settle(this.#place);
  }

  /** Takes a free place in the heap, and moves up or down from it until the order holds. @param {number} place */
  #settle(place) {
    while (place > 0) {
      const parent = /** @type {Timeout} */ (heap[(place - 1) >> 1]);
      if (!this.#isBefore(parent)) break;
      place = parent.#moveTo(place);
    }
    for (;;) {
      const left = heap[2 * place + 1];
      const right = heap[2 * place + 2];
      const child = left && right && !left.#isBefore(right) ? right : left;
      if (!child || this.#isBefore(child)) break;
      place = child.#moveTo(place);
    }
    this.#moveTo(place);
  }

  /** @param {number} place @returns {number} The place that it has left. */
  #moveTo(place) {
    const left = this.#place;
    this.#place = place;
    heap[place] = this;
    return left;
  }

  /** @param {Timeout} other */
  #isBefore(other) {
    return this.#due < other.#due || (this.#due === other.#due && this.#turn < other.#turn);
  }

  /** @param {boolean} isReferenced */
  #setReferenced(isReferenced) {
    if (pending.has(this.#id)) referenced += Number(isReferenced) - Number(this.#isReferenced);
    this.#isReferenced = isReferenced;
    return this;
  }

  ref() {
    return this.#setReferenced(true);
  }

  unref() {
    return this.#setReferenced(false);
  }

  hasRef() {
    return this.#isReferenced;
  }

  [Symbol.toPrimitive]() {
    return this.#id;
  }

  /** A timer has no JSON, so a script whose last expression is `setTimeout(..)` has no result. */
  toJSON() {}

  static {
    cancel = (handle) => {
      const timer = handle instanceof Timeout ? handle : pending.get(handle);
      if (timer) timer.#unschedule();
    };
    loop.timers = {
      keepsAlive: () => referenced > 0,
      nextDelay() {
        const next = heap[0];
        return next ? next.#due - now() : Number.POSITIVE_INFINITY;
      },
      runOneDue() {
        const next = heap[0];
        if (!next || next.#due > now()) return;
        next.#unschedule();
        if (next.#repeats) next.#schedule();
        next.#callback();
      },
    };
  }
}

/** @param {unknown} delay */
function clamped(delay) {
  const milliseconds = Number(delay);
  return milliseconds >= 1 && milliseconds <= LONGEST_DELAY_MS ? milliseconds : 1;
}

/** @param {unknown} callback @param {unknown} [delay] @param {unknown[]} values */
export function setTimeout(callback, delay, ...values) {
  return new Timeout(callback, values, clamped(delay), false);
}

/** @param {unknown} callback @param {unknown} [delay] @param {unknown[]} values */
export function setInterval(callback, delay, ...values) {
  return new Timeout(callback, values, clamped(delay), true);
}

/** @param {unknown} callback @param {unknown[]} values */
export function setImmediate(callback, ...values) {
  return new Timeout(callback, values, 0, false);
}

/** @param {unknown} handle A timer, or its number. */
export function clearTimeout(handle) {
  cancel(handle);
}

export { clearTimeout as clearImmediate, clearTimeout as clearInterval };
