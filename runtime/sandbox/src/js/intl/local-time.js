/** Gives `Date` a local time zone. QuickJS asks the C library for one, which in the worker can open no file. */
import { localZone, replaceMethods } from '../main.js';
import { clockAt, zoneNamed } from './zones.js';

const { getTime, setTime } = Date.prototype;

/** Replaces the methods of `Date` that read or set local time. The worker calls it before the script runs. */
export function useZone(/** @type {string} */ name) {
  const zone = zoneNamed(name);
  localZone.name = name;
  localZone.toUtc = (localTime) => (Number.isNaN(localTime) ? localTime : localTime - zone.offsetOfLocal(localTime));

  /** @param {(clock: import('./zones.js').Clock) => number} read */
  const getter = (read) =>
    /** @this {Date} */
    function () {
      const time = getTime.call(this);
      return Number.isNaN(time) ? time : read(clockAt(zone, time));
    };
  /** @param {Function} setInUtc Does the work, on a date whose time in UTC is the local time. */
  const setter = (setInUtc) =>
    /** @this {Date} @param {unknown[]} values */
    function (...values) {
      const time = getTime.call(this);
      const shifted = new Date(Number.isNaN(time) ? time : time + zone.offsetAt(time));
      return setTime.call(this, localZone.toUtc(setInUtc.apply(shifted, values)));
    };

  Object.assign(Date.prototype, {
    getFullYear: getter((clock) => clock.year),
    getYear: getter((clock) => clock.year - 1900),
    getMonth: getter((clock) => clock.month),
    getDate: getter((clock) => clock.day),
    getDay: getter((clock) => clock.weekday),
    getHours: getter((clock) => clock.hour),
    getMinutes: getter((clock) => clock.minute),
    getSeconds: getter((clock) => clock.second),
    getMilliseconds: getter((clock) => clock.millisecond),
    getTimezoneOffset: getter((clock) => -Math.trunc(clock.offset / 60_000) || 0),
    setFullYear: setter(Date.prototype.setUTCFullYear),
    setYear: setter(setShortYear),
    setMonth: setter(Date.prototype.setUTCMonth),
    setDate: setter(Date.prototype.setUTCDate),
    setHours: setter(Date.prototype.setUTCHours),
    setMinutes: setter(Date.prototype.setUTCMinutes),
    setSeconds: setter(Date.prototype.setUTCSeconds),
    setMilliseconds: setter(Date.prototype.setUTCMilliseconds),
  });
  replaceMethods('intl/date-text.js', [Date], ['toString', 'toDateString', 'toTimeString']);
}

/** `setYear`, in UTC. @this {Date} @param {number} given */
function setShortYear(given) {
  const year = Math.trunc(given);
  return this.setUTCFullYear(year >= 0 && year <= 99 ? 1900 + year : year);
}
