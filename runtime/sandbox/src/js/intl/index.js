/** The global `Intl`. Each part of it either gives what Node gives, or throws. */
import { Collator } from './collator.js';
import { DateTimeFormat } from './date-time-format.js';
import { NumberFormat } from './number-format.js';
import { readLocale, tagsOf, unsupported } from './options.js';
import { placeZones } from './zones.js';

/** The other members of Node's `Intl`, and what to do without each. */
const WAYS_ON = {
  DisplayNames: 'write the names that you need in an object',
  DurationFormat: 'divide the milliseconds yourself',
  ListFormat: "use join(', ')",
  Locale: "pass the locale as a string, such as 'en-GB'",
  PluralRules: 'compare the number with 1',
  RelativeTimeFormat: 'subtract the dates, and word the difference yourself',
  Segmenter: 'use split, match or [...text]',
  getCanonicalLocales: "pass the locale as a string, such as 'en-GB'",
};

/** @type {Record<string, unknown>} */
const namespace = Object.defineProperty({}, Symbol.toStringTag, { value: 'Intl' });

export { namespace as Intl };

/** @param {string} name @param {unknown} value */
const define = (name, value) => Object.defineProperty(namespace, name, { value, writable: true, configurable: true });

/** @param {unknown} locales */
const supportedLocalesOf = (locales) => [...new Set(tagsOf(locales).map((tag) => readLocale(tag).tag))];

for (const type of [Collator, DateTimeFormat, NumberFormat]) {
  Object.defineProperty(type.prototype, Symbol.toStringTag, { value: `Intl.${type.name}` });
  Object.defineProperty(type, 'supportedLocalesOf', { value: supportedLocalesOf });
  // Unlike other classes, these can be called without `new`.
  define(type.name, new Proxy(type, { apply: (_, __, values) => Reflect.construct(type, values) }));
}

define('supportedValuesOf', (/** @type {unknown} */ key) => {
  if (key !== 'timeZone') throw unsupported(`Intl.supportedValuesOf('${key}')`, "only 'timeZone' has a list");
  return placeZones();
});

for (const [name, wayOn] of Object.entries(WAYS_ON)) {
  define(name, function refuse() {
    throw unsupported(`Intl.${name}`, wayOn);
  });
}
