import { parseUrl, updateUrl } from 'toolbind:web';
import { INSPECT, toText, withCode } from './interface.js';
import { reload, URLSearchParams, watch } from './search-params.js';

const SETTABLE = /** @type {const} */ ([
  'protocol',
  'username',
  'password',
  'host',
  'hostname',
  'port',
  'pathname',
  'search',
  'hash',
]);

/** @param {unknown} input @param {unknown} [base] */
const tryParse = (input, base) => parseUrl(toText(input), base === undefined ? undefined : toText(base));

/** @param {unknown} input @param {unknown} [base] */
function parse(input, base) {
  const parts = tryParse(input, base);
  if (parts) return parts;
  const error = withCode(new TypeError('Invalid URL'), 'ERR_INVALID_URL');
  throw Object.assign(error, { input: `${input}` }, base !== undefined && { base: `${base}` });
}

export class URL {
  #parts;
  /** @type {URLSearchParams | undefined} */
  #params;
  /** The query is written when the URL is next read, so that adding many parameters takes linear time. */
  #paramsChanged = false;

  static {
    for (const part of SETTABLE) {
      Object.defineProperty(URL.prototype, part, {
        configurable: true,
        enumerable: true,
        /** @this {URL} */
        get() {
          return this.#current()[part];
        },
        /** @this {URL} @param {unknown} value */
        set(value) {
          this.#replace(updateUrl(this.href, part, toText(value)));
        },
      });
    }
  }

  /** @param {unknown} input @param {unknown} [base] */
  constructor(input, base) {
    this.#parts = parse(input, base);
  }

  /** @param {unknown} input @param {unknown} [base] */
  static canParse(input, base) {
    return tryParse(input, base) !== undefined;
  }

  /** @param {unknown} input @param {unknown} [base] */
  static parse(input, base) {
    return URL.canParse(input, base) ? new URL(input, base) : null;
  }

  #current() {
    if (this.#paramsChanged) this.#parts = updateUrl(this.#parts.href, 'search', `${this.#params}`);
    this.#paramsChanged = false;
    return this.#parts;
  }

  /** @param {import('toolbind:web').UrlParts} parts */
  #replace(parts) {
    this.#parts = parts;
    this.#paramsChanged = false;
    if (this.#params) reload(this.#params, parts.search);
  }

  get href() {
    return this.#current().href;
  }

  set href(value) {
    this.#replace(parse(value));
  }

  get origin() {
    return this.#parts.origin;
  }

  get searchParams() {
    if (!this.#params) {
      this.#params = new URLSearchParams(this.#parts.search);
      watch(this.#params, () => {
        this.#paramsChanged = true;
      });
    }
    return this.#params;
  }

  toString() {
    return this.href;
  }

  toJSON() {
    return this.href;
  }

  get [Symbol.toStringTag]() {
    return 'URL';
  }

  /** @param {number} _depth @param {object} options @param {import('./interface.js').Inspect} inspect */
  [INSPECT](_depth, options, inspect) {
    const { hash, ...parts } = this.#current();
    return `${this.constructor.name} ${inspect({ ...parts, searchParams: this.searchParams, hash }, options)}`;
  }
}
