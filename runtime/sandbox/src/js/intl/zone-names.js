/** What a time zone is called at some time: `Eastern Standard Time`, `EST`, `GMT-5` or `GMT-05:00`. */
import { DATE_LOCALES } from './date-locales.js';
import { unsupported } from './options.js';
import { namesOf } from './zone-name-table.js';
import { padded } from './zones.js';

/** @typedef {import('./zones.js').Zone} Zone */
/** @typedef {import('./zones.js').Clock} Clock */
/** @typedef {import('./date-locales.js').DateLocale} DateLocale */

const HOUR = 3_600_000;
/** Most of Node's names end in this year. */
const END_OF_NAMES = 9999;
/** The last time that 32 bits of seconds can hold, in 2038. */
const LAST_32_BIT_TIME = (2 ** 31 - 1) * 1000;

/** @param {Zone} zone @param {Clock} clock @param {string} style A `timeZoneName`. @param {DateLocale} locale */
export function zoneName(zone, clock, style, locale) {
  const asOffset = () => offsetText(clock.offset, style.startsWith('long'), locale);
  if (style.endsWith('Offset')) return asOffset();
  const name = englishName(zone, clock);
  if (name === '') return asOffset();
  if (name !== undefined && style === 'short') {
    const short = locale.shortZoneNames[name];
    // Hawaii shares its long name with the Aleutian Islands, but not its short one.
    return short === 'HAST' && zone.name === 'Pacific/Honolulu' ? 'HST' : (short ?? asOffset());
  }
  // The few names with an ampersand are spelt differently in each kind of English.
  if (name === undefined || (name.includes('&') && locale !== DATE_LOCALES['en-US'])) {
    const wayOn = "use `timeZoneName: 'shortOffset'`, or a `timeStyle` of 'medium'";
    throw unsupported(`the name of ${zone.name} in ${clock.year}`, wayOn);
  }
  return name;
}

/**
 * The long name in English. It is empty where Node has none and shows the offset, and undefined where we don't know it.
 * @param {Zone} zone @param {Clock} clock
 */
function englishName(zone, { time, offset, year }) {
  if (zone.name === 'UTC') return 'Coordinated Universal Time';
  if (/^(?:[+-]|Etc\/GMT)/.test(zone.name)) return '';
  const names = namesOf(zone.name);
  if (!names || year < names.since || year >= END_OF_NAMES) return undefined;
  if (time < 0) return '';
  const ahead = offset - names.offset;
  if (ahead === 0 || names.standard === '') return names.standard;
  return ahead > 0 && ahead <= HOUR ? names.summer : undefined;
}

/** @param {number} offset @param {boolean} isLong @param {DateLocale} locale */
function offsetText(offset, isLong, { gmt, minus }) {
  const all = Math.abs(offset) / 1000;
  const [hours, minutes, seconds] = [Math.trunc(all / 3600), Math.trunc(all / 60) % 60, all % 60];
  const rest = (isLong || minutes || seconds ? `:${padded(minutes)}` : '') + (seconds ? `:${padded(seconds)}` : '');
  return `${gmt}${offset < 0 ? minus : '+'}${isLong ? padded(hours) : hours}${rest}`;
}

/**
 * The name in the brackets of `toString`. Whatever the date, Node gives one of the two names that the zone has today.
 * @param {Zone} zone @param {Clock} clock
 */
export function nameInToString(zone, clock) {
  const isOrdinary = clock.time >= 0 && clock.time <= LAST_32_BIT_TIME;
  const known = isOrdinary || zone.name === 'UTC' ? englishName(zone, clock) : undefined;
  if (known) return known;
  const isSummer = zone.isSummerTime(isOrdinary ? clock.time : inRecentYear(clock.time));
  const names = namesOf(zone.name);
  const offset = names ? names.offset + (isSummer ? HOUR : 0) : clock.offset;
  return (isSummer ? names?.summer : names?.standard) || offsetText(offset, true, DATE_LOCALES['en-US']);
}

/** The same day and time in a year from 2008 to 2035 that has the same calendar, picked as Node picks it. */
function inRecentYear(/** @type {number} */ time) {
  const date = new Date(time);
  const sameInCycle = 2000 + (date.getUTCFullYear() % 400);
  const firstWeekday = new Date(Date.UTC(sameInCycle, 0, 1)).getUTCDay();
  const isLeap = new Date(Date.UTC(sameInCycle, 1, 29)).getUTCMonth() === 1;
  // Both of these years start on a Sunday, and twelve years later the first day is one weekday on.
  const alike = (isLeap ? 2012 : 2023) + firstWeekday * 12;
  return date.setUTCFullYear(2008 + ((alike - 2008) % 28));
}
