/**
 * How each locale writes numbers. The facts are those of Unicode CLDR 48, read from what Node 20.20 prints.
 * tests/e2e/sandbox-intl.test.ts holds these tables to Node.
 */

/**
 * @typedef {object} NumberLocale
 * @property {string} decimal
 * @property {string} group
 * @property {string} minus
 * @property {boolean} unitsFollow Whether a currency follows the number. Then a space comes before it, and before `%`.
 * @property {boolean} hasBrackets Whether accountants put a debt in brackets.
 * @property {Record<string, string[] | undefined>} compact The suffixes for a thousand, a million and so on, by
 *   `compactDisplay`. An empty one means that such numbers are written out.
 */

/** @type {NumberLocale} */
const ENGLISH = {
  decimal: '.',
  group: ',',
  minus: '-',
  unitsFollow: false,
  hasBrackets: true,
  compact: { short: ['K', 'M', 'B', 'T'], long: [' thousand', ' million', ' billion', ' trillion'] },
};

const CONTINENTAL = { decimal: ',', minus: '-', unitsFollow: true, hasBrackets: false };

/** @param {string[]} suffixes */
const spaced = (...suffixes) => ({ short: suffixes.map((suffix) => suffix && `\u00a0${suffix}`) });

/** @type {Record<import('./options.js').LocaleId, NumberLocale>} */
export const NUMBER_LOCALES = {
  'en-US': ENGLISH,
  'en-CA': ENGLISH,
  'en-GB': { ...ENGLISH, compact: { ...ENGLISH.compact, short: ['k', 'm', 'bn', 'tn'] } },
  'sv-SE': { ...CONTINENTAL, group: '\u00a0', minus: '\u2212', compact: spaced('tn', 'mn', 'md', 'bn') },
  'de-DE': { ...CONTINENTAL, group: '.', compact: spaced('', 'Mio.', 'Mrd.', 'Bio.') },
  'fr-FR': { ...CONTINENTAL, group: '\u202f', hasBrackets: true, compact: spaced('k', 'M', 'Md', 'Bn') },
};
