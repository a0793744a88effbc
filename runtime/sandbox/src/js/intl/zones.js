/** Finds a time zone by its name, and reads its clocks. */
import { openZone, zoneNames } from 'toolbind:intl';
import { nameOnNode } from './zone-aliases.js';

/** @typedef {import('toolbind:intl').ZoneRules} Zone Its `name` is the one that Node reports. */
/** @typedef {ReturnType<typeof clockAt>} Clock */

/** The calendar repeats after 400 years, weekdays included. */
const FOUR_CENTURIES = 146_097 * 86_400_000;
/** `+05`, `+0530` or `+05:30`. */
const FIXED_OFFSET = /^([+-])([01]\d|2[0-3])(?::?([0-5]\d))?$/;

/** By the name in lower case. @type {Map<string, Zone>} */
const opened = new Map();
const scratch = new Date(0);

/** @param {string} name @returns {Zone} */
export function zoneNamed(name) {
  const key = name.toLowerCase();
  const zone = opened.get(key) ?? fixedZone(name) ?? openZone(nameOnNode(name).toWellFormed());
  if (!zone) throw new RangeError(`Invalid time zone specified: ${name}; use an IANA name, such as 'Europe/London'`);
  opened.set(key, zone);
  return zone;
}

/** Each zone that is named after a place, once. Like Node's list, it has neither UTC nor the zones under `Etc`. */
export function placeZones() {
  const names = new Set(zoneNames().map(nameOnNode));
  return [...names].filter((name) => name.includes('/') && !name.startsWith('Etc/')).sort();
}

/** @param {string} name @returns {Zone | undefined} */
function fixedZone(name) {
  const [, sign, hours, minutes = '00'] = FIXED_OFFSET.exec(name) ?? [];
  if (!sign) return undefined;
  const offset = (Number(`${sign}${hours}`) * 60 + Number(`${sign}${minutes}`)) * 60_000;
  return {
    name: `${offset < 0 ? '-' : '+'}${hours}:${minutes}`,
    offsetAt: () => offset,
    offsetOfLocal: () => offset,
    isSummerTime: () => false,
  };
}

/** What the zone's calendars and clocks show at a valid time. The month starts at 0. */
export function clockAt(/** @type {Zone} */ zone, /** @type {number} */ time) {
  const offset = zone.offsetAt(time);
  // At either end of a Date's range, the offset could carry the time past it.
  const cycles = Math.abs(time) > 8e15 ? Math.sign(time) : 0;
  scratch.setTime(time + offset - cycles * FOUR_CENTURIES);
  return {
    time,
    offset,
    year: scratch.getUTCFullYear() + cycles * 400,
    month: scratch.getUTCMonth(),
    day: scratch.getUTCDate(),
    weekday: scratch.getUTCDay(),
    hour: scratch.getUTCHours(),
    minute: scratch.getUTCMinutes(),
    second: scratch.getUTCSeconds(),
    millisecond: scratch.getUTCMilliseconds(),
  };
}

/** @param {number} number Not negative. @param {number} [width] */
export const padded = (number, width = 2) => `${number}`.padStart(width, '0');
