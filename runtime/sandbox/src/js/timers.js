/** Timers as on Node: a pending one keeps the script alive, unless it is `unref`ed. */
import { loop } from './main.js';

const LONGEST_DELAY_MS = 2 ** 31 - 1;
const now = performance.now.bind(performance);

/** The pending timers, the one that is due first at the end. @type {Timeout[]} */
const queue = [];
let lastId = 0;

class Timeout {
  #id = ++lastId;
  #isReferenced = true;
  #callback;
  #delay;
  #repeats;
  #due = 0;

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
    let index = queue.length;
    while (index > 0 && /** @type {Timeout} */ (queue[index - 1]).#due <= this.#due) index--;
    queue.splice(index, 0, this);
  }

  ref() {
    this.#isReferenced = true;
    return this;
  }

  unref() {
    this.#isReferenced = false;
    return this;
  }

  hasRef() {
    return this.#isReferenced;
  }

  [Symbol.toPrimitive]() {
    return this.#id;
  }

  /** A script that ends with `setTimeout(..)` has no result. */
  toJSON() {}

  static {
    loop.timers = {
      keepsAlive: () => queue.some((timer) => timer.#isReferenced),
      nextDelay() {
        const next = queue.at(-1);
        return next ? next.#due - now() : Number.POSITIVE_INFINITY;
      },
      runOneDue() {
        const next = queue.at(-1);
        if (!next || next.#due > now()) return;
        queue.pop();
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
  const index = handle instanceof Timeout ? queue.indexOf(handle) : queue.findIndex((timer) => +timer === handle);
  if (index >= 0) queue.splice(index, 1);
}

export { clearTimeout as clearImmediate, clearTimeout as clearInterval };
