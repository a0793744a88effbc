/** Reads which fields of a date a script asks for, whether one by one or as a `dateStyle` and a `timeStyle`. */
import { choice, integer, refuseOthers, unsupported } from './options.js';

/** @typedef {import('./date-layout.js').Fields} Fields */
/** @typedef {import('./date-locales.js').DateLocale} DateLocale */
/** @typedef {import('./options.js').Options} Options */
/** @typedef {'DateTimeFormat' | 'toLocaleString' | 'toLocaleDateString' | 'toLocaleTimeString'} Caller */

const DIGITS = ['numeric', '2-digit'];
const NAMES = ['long', 'short', 'narrow'];
const STYLES = ['full', 'long', 'medium', 'short'];
const ZONE_NAMES = ['short', 'long', 'shortOffset', 'longOffset', 'shortGeneric', 'longGeneric'];

const DEFAULT_DATE = { year: 'numeric', month: 'numeric', day: 'numeric' };
const DEFAULT_TIME = { hour: 'numeric', minute: 'numeric', second: 'numeric' };

/** @param {Options} options @param {DateLocale} locale @param {Caller} caller */
export function readDateOptions(options, locale, caller) {
  refuseOthers(options, { calendar: 'gregory', numberingSystem: 'latn', era: undefined, dayPeriod: undefined });
  const askedCycle = choice(options, 'hourCycle', ['h11', 'h12', 'h23', 'h24']) ?? locale.hourCycle;
  // This is the standard's rule, and Node's since version 22. Node 20 writes 24:30 for `hour12: false` in en-US.
  const hourCycle = options.hour12 === undefined ? askedCycle : options.hour12 ? 'h12' : 'h23';
  const [dateStyle, timeStyle] = [choice(options, 'dateStyle', STYLES), choice(options, 'timeStyle', STYLES)];
  const asked = readFields(options);
  if (!dateStyle && !timeStyle) return { fields: withDefaults(asked, caller), hourCycle };

  const field = Object.keys(asked).find((key) => asked[key]);
  if (field) throw new TypeError(`Can't set option ${field} when ${dateStyle ? 'dateStyle' : 'timeStyle'} is used`);
  if (caller === 'toLocaleDateString' && timeStyle) throw new TypeError('Invalid option : timeStyle');
  if (caller === 'toLocaleTimeString' && dateStyle) throw new TypeError('Invalid option : dateStyle');
  const fields = { ...fieldsOfDateStyle(dateStyle, locale), ...fieldsOfTimeStyle(timeStyle, locale) };
  return { fields, hourCycle, styles: { dateStyle, timeStyle } };
}

/** @param {Options} options @returns {Fields} */
function readFields(options) {
  const timeZoneName = choice(options, 'timeZoneName', ZONE_NAMES);
  if (timeZoneName?.endsWith('Generic')) {
    throw unsupported(`\`timeZoneName: '${timeZoneName}'\``, "use 'short', 'long', 'shortOffset' or 'longOffset'");
  }
  return {
    weekday: choice(options, 'weekday', NAMES),
    year: choice(options, 'year', DIGITS),
    month: choice(options, 'month', [...DIGITS, ...NAMES]),
    day: choice(options, 'day', DIGITS),
    hour: choice(options, 'hour', DIGITS),
    minute: choice(options, 'minute', DIGITS),
    second: choice(options, 'second', DIGITS),
    fractionalSecond: integer(options, 'fractionalSecondDigits', 1, 3)?.toString(),
    timeZoneName,
  };
}

/** Adds the fields that `caller` shows if the script names none of their kind. */
function withDefaults(/** @type {Fields} */ asked, /** @type {Caller} */ caller) {
  const hasDate = asked.weekday || asked.year || asked.month || asked.day;
  const hasTime = asked.hour || asked.minute || asked.second || asked.fractionalSecond;
  if (caller === 'toLocaleDateString') return hasDate ? asked : { ...asked, ...DEFAULT_DATE };
  if (caller === 'toLocaleTimeString') return hasTime ? asked : { ...asked, ...DEFAULT_TIME };
  if (hasDate || hasTime) return asked;
  return { ...asked, ...DEFAULT_DATE, ...(caller === 'toLocaleString' && DEFAULT_TIME) };
}

/** @param {string | undefined} style @param {DateLocale} locale @returns {Fields} */
function fieldsOfDateStyle(style, locale) {
  if (!style) return {};
  return locale.dateStyles[style] ?? { ...DEFAULT_DATE, month: 'long', weekday: style === 'full' ? 'long' : undefined };
}

/** @param {string | undefined} style @param {DateLocale} locale @returns {Fields} */
function fieldsOfTimeStyle(style, locale) {
  if (!style) return {};
  return {
    hour: locale.hourCycle === 'h12' ? 'numeric' : '2-digit',
    minute: '2-digit',
    second: style === 'short' ? undefined : '2-digit',
    timeZoneName: style === 'full' ? 'long' : style === 'long' ? 'short' : undefined,
  };
}
