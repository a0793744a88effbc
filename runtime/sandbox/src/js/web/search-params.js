import { parseQuery, serializeQuery } from 'toolbind:web';
import { INSPECT, toText, withCode } from './interface.js';

/** @typedef {[name: string, value: string]} Pair */

/** Makes the parameters report each change to their URL. @type {(params: URLSearchParams, onChange: () => void) => void} */
export let watch;
/** Gives the parameters their URL's new query. @type {(params: URLSearchParams, search: string) => void} */
export let reload;

/** @param {string} search */
const parse = (search) => parseQuery(search.replace(/^\?/, ''));

/** @param {any} entry @returns {Pair} */
function toPair(entry) {
  const items = typeof entry === 'object' && entry?.[Symbol.iterator] ? [...entry] : [];
  if (items.length === 2) return [toText(items[0]), toText(items[1])];
  throw withCode(new TypeError('Each query pair must be an iterable [name, value] tuple'), 'ERR_INVALID_TUPLE');
}

/** @param {unknown} name @param {unknown} [value] @returns {(pair: Pair) => boolean} */
function matching(name, value) {
  const wantedName = toText(name);
  const wantedValue = value === undefined ? undefined : toText(value);
  return (pair) => pair[0] === wantedName && (wantedValue === undefined || pair[1] === wantedValue);
}

export class URLSearchParams {
  /** @type {Pair[]} */
  #pairs;
  #onChange = () => {};

  static {
    watch = (params, onChange) => {
      params.#onChange = onChange;
    };
    reload = (params, search) => {
      params.#pairs = parse(search);
    };
  }

  /** @param {any} [init] */
  constructor(init) {
    if (Object(init) !== init) this.#pairs = parse(toText(init ?? ''));
    else this.#pairs = Array.from(init[Symbol.iterator] ? init : Object.entries(init), toPair);
  }

  get size() {
    return this.#pairs.length;
  }

  /** @param {unknown} name */
  get(name) {
    return this.#pairs.find(matching(name))?.[1] ?? null;
  }

  /** @param {unknown} name */
  getAll(name) {
    return this.#pairs.filter(matching(name)).map(([, value]) => value);
  }

  /** @param {unknown} name @param {unknown} [value] */
  has(name, value) {
    return this.#pairs.some(matching(name, value));
  }

  /** @param {unknown} name @param {unknown} value */
  append(name, value) {
    this.#pairs.push([toText(name), toText(value)]);
    this.#onChange();
  }

  /** @param {unknown} name @param {unknown} value */
  set(name, value) {
    const matches = matching(name);
    const first = this.#pairs.findIndex(matches);
    this.#pairs = this.#pairs.filter((pair) => !matches(pair));
    this.#pairs.splice(first < 0 ? this.#pairs.length : first, 0, [toText(name), toText(value)]);
    this.#onChange();
  }

  /** @param {unknown} name @param {unknown} [value] */
  delete(name, value) {
    const matches = matching(name, value);
    this.#pairs = this.#pairs.filter((pair) => !matches(pair));
    this.#onChange();
  }

  sort() {
    this.#pairs.sort(([a], [b]) => Number(a > b) - Number(a < b));
    this.#onChange();
  }

  /** @returns {Generator<Pair>} */
  *entries() {
    // Iterate by index, so that a loop sees the entries that its own body adds or removes.
    for (let index = 0; index < this.#pairs.length; index++) yield [.../** @type {Pair} */ (this.#pairs[index])];
  }

  *keys() {
    for (const [name] of this.entries()) yield name;
  }

  *values() {
    for (const [, value] of this.entries()) yield value;
  }

  [Symbol.iterator]() {
    return this.entries();
  }

  /** @param {(value: string, name: string, params: this) => void} callback @param {unknown} [self] */
  forEach(callback, self) {
    for (const [name, value] of this.entries()) callback.call(self, value, name, this);
  }

  toString() {
    return serializeQuery(this.#pairs);
  }

  get [Symbol.toStringTag]() {
    return 'URLSearchParams';
  }

  /** @param {number} _depth @param {{ oneLine?: boolean }} options @param {import('./interface.js').Inspect} inspect */
  [INSPECT](_depth, options, inspect) {
    const entries = this.#pairs.map(([name, value]) => `${inspect(name)} => ${inspect(value)}`);
    if (entries.length === 0) return `${this.constructor.name} {}`;
    const gap = entries.join(', ').length > 80 && !options.oneLine ? '\n  ' : ' ';
    return `${this.constructor.name} {${gap}${entries.join(`,${gap}`)} }`;
  }
}
