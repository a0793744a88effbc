/** `Intl.DateTimeFormat`, and the `toLocale…` methods of `Date`. */
import { localZone } from '../main.js';
import { has12Hours, layOut } from './date-layout.js';
import { DATE_LOCALES } from './date-locales.js';
import { readDateOptions } from './date-options.js';
import { readLocale, readOptions, remembered, unsupported, withoutUndefined } from './options.js';
import { zoneName } from './zone-names.js';
import { clockAt, padded, zoneNamed } from './zones.js';

/** @typedef {import('./zones.js').Clock} Clock */
/** @typedef {import('./date-options.js').Caller} Caller */

/** The hour from 0 to 23, as each kind of clock shows it. @type {Record<string, (hour: number) => number>} */
const HOUR_ON = {
  h11: (hour) => hour % 12,
  h12: (hour) => hour % 12 || 12,
  h23: (hour) => hour,
  h24: (hour) => hour || 24,
};
/** In the order of `resolvedOptions`. */
const FIELDS = ['weekday', 'year', 'month', 'day', 'hour', 'minute', 'second'];

/** @param {Caller} caller @param {unknown} locales @param {unknown} given */
function createFormat(caller, locales, given) {
  const [{ tag, id }, options] = [readLocale(locales), readOptions(given)];
  const locale = DATE_LOCALES[id];
  const zone = zoneNamed(options.timeZone === undefined ? localZone.name : `${options.timeZone}`);
  const { fields, hourCycle, styles } = readDateOptions(options, locale, caller);
  if (!id.startsWith('en')) refuseEnglishOnly(fields, hourCycle, id);
  const pieces = layOut(fields, hourCycle, locale);
  const writers = pieces.map((piece) => writerOf(piece, locale, hourCycle, zone));
  // Node has a narrow space before AM and PM in the parts, but a plain one in the whole text.
  const textWriters = writers.map((write, index) => (pieces[index]?.form === '\u202f' ? () => ' ' : write));
  return {
    /** @param {number} time */
    text(time) {
      const clock = clockAt(zone, time);
      let text = '';
      for (const write of textWriters) text += write(clock);
      return text;
    },
    /** @param {number} time */
    parts(time) {
      const clock = clockAt(zone, time);
      return pieces.map(({ type }, index) => ({ type, value: writers[index]?.(clock) }));
    },
    resolved() {
      const forms = FIELDS.map((field) => [field, pieces.find(({ type }) => type === field)?.form]);
      const { hour, fractionalSecond, timeZoneName } = fields;
      const fractionalSecondDigits = fractionalSecond && Number(fractionalSecond);
      // This zone is like UTC in all but its `timeZoneName`.
      const timeZone = zone.name === 'Etc/Greenwich' ? 'UTC' : zone.name;
      return withoutUndefined({
        ...{ locale: tag, calendar: 'gregory', numberingSystem: 'latn', timeZone },
        ...(hour && { hourCycle, hour12: has12Hours(hourCycle) }),
        ...(styles ?? { ...Object.fromEntries(forms), fractionalSecondDigits, timeZoneName }),
      });
    },
  };
}

/** @param {import('./date-layout.js').Fields} fields @param {string} hourCycle @param {string} id */
function refuseEnglishOnly({ month, hour, minute, second, timeZoneName }, hourCycle, id) {
  if (timeZoneName === 'long') {
    throw unsupported(`a time zone's long name in ${id}`, "use `timeZoneName: 'short'`, or a `timeStyle` of 'long'");
  }
  // In these two cases Node's `resolvedOptions` takes the letters of a word, such as the German `um`, for fields.
  if (hour && (hourCycle === 'h11' || hourCycle === 'h24')) {
    throw unsupported(`\`hourCycle: '${hourCycle}'\` in ${id}`, "use 'h12' or 'h23'");
  }
  if (month === 'long' && (hour || minute || second || timeZoneName) && !(hour && minute)) {
    throw unsupported(`a long month with part of a time in ${id}`, 'ask for both `hour` and `minute`');
  }
}

/**
 * @param {import('./date-layout.js').Piece} piece @param {import('./date-locales.js').DateLocale} locale
 * @param {string} hourCycle @param {import('./zones.js').Zone} zone
 * @returns {(clock: Clock) => string | undefined}
 */
function writerOf({ type, form, isAlone }, locale, hourCycle, zone) {
  /** @type {(number: number) => string} */
  const digits = form === '2-digit' ? (number) => padded(number % 100) : String;
  if ((type === 'weekday' || type === 'month') && (form === 'long' || form === 'short' || form === 'narrow')) {
    const usual = (type === 'month' ? locale.months : locale.weekdays)[form];
    const names = (isAlone && form === 'short' && locale.shortAlone?.[type]) || usual;
    return (clock) => names[clock[type]];
  }
  switch (type) {
    // The year before 1 is 1 BC, whose era Node does not show.
    case 'year':
      return ({ year }) => digits(year > 0 ? year : 1 - year);
    case 'month':
      return ({ month }) => digits(month + 1);
    case 'hour':
      return ({ hour }) => digits(HOUR_ON[hourCycle]?.(hour) ?? hour);
    case 'day':
    case 'minute':
    case 'second':
      return (clock) => digits(clock[type]);
    case 'fractionalSecond':
      return ({ millisecond }) => padded(millisecond, 3).slice(0, Number(form));
    case 'dayPeriod':
      return ({ hour }) => locale.dayPeriods[hour < 12 ? 0 : 1];
    case 'timeZoneName':
      return (clock) => zoneName(zone, clock, form, locale);
    default:
      return () => form;
  }
}

/** @param {Caller} caller */
const formatsFor = (caller) => remembered(createFormat.bind(undefined, caller));
const formatFor = formatsFor('DateTimeFormat');

/** @param {any} date A `Date`, a number of milliseconds, or undefined for now. */
function timeOf(date) {
  const time = date === undefined ? Date.now() : +date;
  if (Math.abs(time) <= 8.64e15) return Math.trunc(time);
  throw new RangeError(`Invalid time value${typeof date === 'string' ? '; pass new Date(text), not the text' : ''}`);
}

export class DateTimeFormat {
  #format;

  /** @param {unknown} [locales] @param {unknown} [options] */
  constructor(locales, options) {
    this.#format = formatFor(locales, options);
  }

  /** It needs no `this`, so that it can be passed to `map`. */
  get format() {
    const { text } = this.#format;
    return (/** @type {unknown} */ date) => text(timeOf(date));
  }

  /** @param {unknown} [date] */
  formatToParts(date) {
    return this.#format.parts(timeOf(date));
  }

  formatRange() {
    throw unsupported('formatRange', 'format each date, and join them');
  }

  formatRangeToParts() {
    throw unsupported('formatRangeToParts', 'call formatToParts for each date');
  }

  resolvedOptions() {
    return this.#format.resolved();
  }
}

/** @param {Caller} caller @returns {(date: Date, locales: unknown, options: unknown) => string} */
function method(caller) {
  const formatFor = formatsFor(caller);
  return (date, locales, options) => {
    const time = Date.prototype.getTime.call(date);
    return Number.isNaN(time) ? 'Invalid Date' : formatFor(locales, options).text(time);
  };
}

/** For `Date.prototype`. Each takes its `this` first. */
export const methods = {
  toLocaleString: method('toLocaleString'),
  toLocaleDateString: method('toLocaleDateString'),
  toLocaleTimeString: method('toLocaleTimeString'),
};
