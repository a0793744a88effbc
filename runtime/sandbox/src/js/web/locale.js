/** The locale methods, for American English. QuickJS's own ignore their arguments, and so give wrong results silently. */
import { createCollator } from 'toolbind:web';

/** @typedef {Record<string, unknown> | undefined} Options */

/** @param {unknown} locale @param {Options} options @param {Record<string, (value: unknown) => boolean>} known */
function refuseOthers(locale, options, known) {
  const otherLocale = [locale ?? []].flat().find((each) => !/^en(-US)?$/i.test(String(each)));
  const otherOption = Object.entries(options ?? {}).find(([key, value]) => value !== undefined && !known[key]?.(value));
  if (otherLocale === undefined && !otherOption) return;
  const what = otherOption ? `\`${otherOption[0]}: ${otherOption[1]}\`` : `the locale ${otherLocale}`;
  throw new RangeError(`the sandbox has no Intl, so ${what} can't be used; format with toFixed or toISOString`);
}

/** @type {Record<string, ReturnType<typeof createCollator>>} */
const collators = {};

/** @param {unknown} text @param {unknown} other @param {unknown} locale @param {Options} options */
function localeCompare(text, other, locale, options) {
  refuseOthers(locale, options, { numeric: () => true, sensitivity: (value) => value !== 'case' });
  const [numeric, sensitivity] = [Boolean(options?.numeric), String(options?.sensitivity)];
  collators[sensitivity + numeric] ??= createCollator(numeric, sensitivity);
  return collators[sensitivity + numeric]?.(String(text).toWellFormed(), String(other).toWellFormed());
}

/** @param {unknown} number @param {unknown} locale @param {Options} options */
function numberToLocale(number, locale, options) {
  refuseOthers(locale, options, { minimumFractionDigits: Number.isInteger, maximumFractionDigits: Number.isInteger });
  const value = Number(number);
  if (!Number.isFinite(value)) return String(value).replace('Infinity', '∞');
  const fewest = Number(options?.minimumFractionDigits ?? 0);
  const most = Number(options?.maximumFractionDigits ?? Math.max(fewest, 3));
  // Intl rounds the digits that the number prints as, so 1.005 goes up where toFixed takes it down.
  const [mantissa = '', exponent] = Math.abs(value).toExponential().split('e');
  const digits = mantissa.replace('.', '');
  const shift = Number(exponent) - digits.length + 1 + most;
  const scale = 10n ** BigInt(Math.abs(shift));
  const scaled = String(shift < 0 ? (BigInt(digits) + scale / 2n) / scale : BigInt(digits) * scale).padStart(
    most + 1,
    '0',
  );
  const whole = scaled.slice(0, scaled.length - most).replace(/\B(?=(\d{3})+$)/g, ',');
  const fraction = scaled
    .slice(scaled.length - most)
    .replace(/0+$/, '')
    .padEnd(fewest, '0');
  return `${value < 0 || Object.is(value, -0) ? '-' : ''}${whole}${fraction && `.${fraction}`}`;
}

/** @param {Date} date */
const day = (date) => `${date.getUTCMonth() + 1}/${date.getUTCDate()}/${date.getUTCFullYear()}`;
/** @param {Date} date */
const time = (date) =>
  `${date.getUTCHours() % 12 || 12}${date.toISOString().slice(-11, -5)} ${date.getUTCHours() < 12 ? 'AM' : 'PM'}`;

/** @param {((date: Date) => string)[]} parts @returns {(date: Date, locale: unknown, options: Options) => string} */
function dateFormat(...parts) {
  return (date, locale, options) => {
    refuseOthers(locale, options, { timeZone: (value) => value === 'UTC' });
    if (Number.isNaN(date.getTime())) return 'Invalid Date';
    const shifted = new Date(date.getTime() - (options?.timeZone ? 0 : date.getTimezoneOffset() * 60_000));
    return parts.map((part) => part(shifted)).join(', ');
  };
}

/** By type and name. Each takes its `this` first. */
export const methods = {
  String: { localeCompare },
  Number: { toLocaleString: numberToLocale },
  Date: {
    toLocaleString: dateFormat(day, time),
    toLocaleDateString: dateFormat(day),
    toLocaleTimeString: dateFormat(time),
  },
};
