/** Reads the locale and the options that every part of `Intl` takes. */

/** @typedef {Record<string, any>} Options As a script gave them. */
/** @typedef {'en-US' | 'en-GB' | 'en-CA' | 'sv-SE' | 'de-DE' | 'fr-FR'} LocaleId */
/** @typedef {{ tag: string, id: LocaleId }} Locale `tag` is what the script asked for, such as `sv`. */
/** @typedef {{ type: string, value: string }} Part */

/** A bare language means the first of its locales here. @type {LocaleId[]} */
const LOCALES = ['en-US', 'en-GB', 'en-CA', 'sv-SE', 'de-DE', 'fr-FR'];
const LANGUAGE_TAG = /^(?:[a-z]{2,3}|[a-z]{5,8})(?:-[a-z\d]{1,8})*$/i;
const REMEMBERED = 200;

/** The error for what Node can do and the sandbox can't. @param {string} what @param {string} wayOn */
export const unsupported = (what, wayOn) => new RangeError(`${what} is not supported in the sandbox; ${wayOn}`);

/** @param {unknown} locales One tag, a list of them, or nothing. @returns {string[]} */
export function tagsOf(locales) {
  // Node refuses null, here and as the options. The sandbox has always taken it for undefined, and scripts may rely on that.
  if (locales === undefined || locales === null) return [];
  if (typeof locales !== 'string' && !Array.isArray(locales)) {
    throw unsupported('a locale that is not a string or an array', "put the locale first, as in ('en-US', { … })");
  }
  return [locales].flat().map((tag) => {
    if (typeof tag !== 'string') throw new TypeError('Language ID should be string or object.');
    if (!LANGUAGE_TAG.test(tag)) throw new RangeError(`Incorrect locale information provided: '${tag}'`);
    return tag;
  });
}

/** Node takes the first locale that it knows, and it knows nearly all. So a later one is no fallback here. */
export function readLocale(/** @type {unknown} */ locales) {
  const asked = tagsOf(locales).find((tag) => tag !== 'default') ?? 'en-US';
  const tag = asked.toLowerCase().replace(/-\w+$/, (region) => region.toUpperCase());
  const id = LOCALES.find((known) => known === tag || known.startsWith(`${tag}-`));
  if (!id) throw unsupported(`the locale '${asked}'`, `use one of ${LOCALES.join(', ')}`);
  return { tag, id };
}

/** @param {unknown} options @returns {Options} */
export const readOptions = (options) => Object(options);

/**
 * @template {string} T
 * @param {Options} options @param {string} key @param {readonly T[]} allowed @returns {T | undefined}
 */
export function choice(options, key, allowed) {
  if (options[key] === undefined) return undefined;
  const value = /** @type {T} */ (`${options[key]}`);
  if (allowed.includes(value)) return value;
  throw new RangeError(`Value ${value} out of range for Intl options property ${key}; use ${allowed.join(', ')}`);
}

/** @param {Options} options @param {string} key @param {number} least @param {number} most */
export function integer(options, key, least, most) {
  if (options[key] === undefined) return undefined;
  const value = Number(options[key]);
  if (value >= least && value <= most) return Math.floor(value);
  throw new RangeError(`${key} value is out of range; use ${least} to ${most}`);
}

/**
 * Refuses each option of `only` that has any other value than the one there.
 * @param {Options} options @param {Record<string, unknown>} only
 */
export function refuseOthers(options, only) {
  for (const [key, value] of Object.entries(only)) {
    if (options[key] !== undefined && options[key] !== value) {
      throw unsupported(`\`${key}: ${JSON.stringify(options[key])}\``, 'leave that option out');
    }
  }
}

/** For `resolvedOptions`, which has no key for what was not set. @param {Options} options */
export const withoutUndefined = (options) =>
  Object.fromEntries(Object.entries(options).filter(([, value]) => value !== undefined));

/**
 * Remembers what `build` gives for the same arguments, since scripts pass them anew in each round of a loop.
 * @template T
 * @param {(locales: unknown, options: unknown) => T} build @returns {(locales: unknown, options: unknown) => T}
 */
export function remembered(build) {
  /** @type {Map<string, T>} */
  const built = new Map();
  return (locales, options) => {
    // JSON would miss the options that an object inherits.
    if (options && Object.getPrototypeOf(options) !== Object.prototype) return build(locales, options);
    const key = `${JSON.stringify(locales)} ${JSON.stringify(options)}`;
    let value = built.get(key);
    if (value === undefined) {
      if (built.size >= REMEMBERED) built.clear();
      value = build(locales, options);
      built.set(key, value);
    }
    return value;
  };
}
