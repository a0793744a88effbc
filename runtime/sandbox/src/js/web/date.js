/** Makes `Date` read a string as Node does. The engine's parser drops the offset of `2024-01-15 22:30-08:00`. */
import { kindOf } from 'toolbind:web';
import { localZone, note } from '../main.js';
import { readDate } from './date-forms.js';

/**
 * `Date` reads a year below 100 as 19xx. To avoid that, we pass this year, and the difference as a number of months.
 */
const BASE_YEAR = 2000;

let hasNoted = false;

/** `Date.parse`. @param {unknown} value @param {DateConstructor} EngineDate */
export function parse(value, EngineDate) {
  const text = `${value}`;
  const reading = readDate(text);
  if (!reading) return guess(text, EngineDate);
  const {
    day: [year, month, day],
    milliseconds,
    minutesEast,
  } = reading;
  const months = (year - BASE_YEAR) * 12 + month - 1;
  const time = EngineDate.UTC(BASE_YEAR, months, day, 0, -(minutesEast ?? 0), 0, milliseconds);
  return minutesEast === undefined ? new EngineDate(localZone.toUtc(time)).getTime() : time;
}

/**
 * Lets the engine parse a form that we don't know. If it finds a date, a note warns that Node may read it differently.
 * @param {string} text @param {DateConstructor} EngineDate
 */
function guess(text, EngineDate) {
  // The engine takes the last zone in a text. So a zone in front counts only if the text has none of its own.
  const [inUtc, inAnotherZone] = [EngineDate.parse(`UTC ${text}`), EngineDate.parse(`EST ${text}`)];
  const isLocal = localZone.name !== 'UTC' && !Number.isNaN(inUtc) && inUtc !== inAnotherZone;
  const time = isLocal ? new EngineDate(localZone.toUtc(inUtc)).getTime() : EngineDate.parse(text);
  if (!Number.isNaN(time) && !hasNoted) {
    hasNoted = true;
    const [given, taken] = [JSON.stringify(text.slice(0, 100)), new EngineDate(time).toISOString()];
    note(`the date ${given} is in an unusual form, and was read as ${taken}; Node may read it differently`);
  }
  return time;
}

/**
 * Converts the single argument of `new Date` to milliseconds if it is a string, or an object that converts to one.
 * @param {unknown} value @param {DateConstructor} EngineDate
 */
export function withTextParsed(value, EngineDate) {
  const plain = isObject(value) && kindOf(value) !== 'Date' ? toPrimitive(value) : value;
  return typeof plain === 'string' ? parse(plain, EngineDate) : plain;
}

/** @param {unknown} value @returns {value is object} */
const isObject = (value) => Object(value) === value;

/** The language's own conversion, by which a `String` object or the array from `match` is read as text. @param {any} object */
function toPrimitive(object) {
  const custom = object[Symbol.toPrimitive];
  const attempts = custom ? [() => custom.call(object, 'default')] : [object.valueOf, object.toString];
  for (const attempt of attempts) {
    const value = typeof attempt === 'function' ? attempt.call(object) : object;
    if (!isObject(value)) return value;
  }
  throw new TypeError('Cannot convert object to primitive value');
}
