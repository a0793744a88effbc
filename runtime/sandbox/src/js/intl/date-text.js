/** `Date`'s `toString` and its two halves, in a local zone other than UTC. QuickJS's own know no such zone. */
import { localZone } from '../main.js';
import { DATE_LOCALES } from './date-locales.js';
import { nameInToString } from './zone-names.js';
import { clockAt, padded, zoneNamed } from './zones.js';

/** @typedef {import('./zones.js').Clock} Clock */

const { months, weekdays } = DATE_LOCALES['en-US'];

/** @param {Clock} clock */
function dayText({ year, month, day, weekday }) {
  const names = `${weekdays.short[weekday]} ${months.short[month]}`;
  return `${names} ${padded(day)} ${year < 0 ? '-' : ''}${padded(Math.abs(year), 4)}`;
}

/** @param {Clock} clock */
function timeText(clock) {
  const minutes = Math.trunc(Math.abs(clock.offset) / 60_000);
  const offset = `${clock.offset < 0 && minutes > 0 ? '-' : '+'}${padded(Math.trunc(minutes / 60))}${padded(minutes % 60)}`;
  const name = nameInToString(zoneNamed(localZone.name), clock);
  return `${padded(clock.hour)}:${padded(clock.minute)}:${padded(clock.second)} GMT${offset} (${name})`;
}

/** @param {(clock: Clock) => string} write @returns {(date: Date) => string} */
const method = (write) => (date) => {
  const time = Date.prototype.getTime.call(date);
  return Number.isNaN(time) ? 'Invalid Date' : write(clockAt(zoneNamed(localZone.name), time));
};

/** For `Date.prototype`. Each takes its `this` first. */
export const methods = {
  toString: method((clock) => `${dayText(clock)} ${timeText(clock)}`),
  toDateString: method(dayText),
  toTimeString: method(timeText),
};
