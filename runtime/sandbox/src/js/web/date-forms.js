/**
 * Reads the common ways to write a date, with the results that Node gives for them.
 *
 * No standard covers any but the first. Each rule is what Node is seen to do, and tests/e2e/sandbox-globals/dates.mjs
 * holds this file to it. One thing is not followed: Node may take a minute or second past 59 for a day or a year.
 */

/** @typedef {[year: number, month: number, day: number]} Day The month starts at 1. */
/** @typedef {Record<string, string | undefined>} Groups */
/**
 * @typedef {object} ParsedDate
 * @property {Day} day
 * @property {number} milliseconds Since midnight. NaN if the text is no date.
 * @property {number | undefined} [minutesEast] Without it, the time is local.
 */

/** @type {ParsedDate} */
const INVALID = { day: [1970, 1, 1], milliseconds: Number.NaN };

const MONTHS = ['jan', 'feb', 'mar', 'apr', 'may', 'jun', 'jul', 'aug', 'sep', 'oct', 'nov', 'dec'];
/** Hours east of Greenwich. Node knows no other zone by name. */
const ZONES = new Map(
  Object.entries({
    z: 0,
    ut: 0,
    utc: 0,
    gmt: 0,
    edt: -4,
    est: -5,
    cdt: -5,
    cst: -6,
    mdt: -6,
    mst: -7,
    pdt: -7,
    pst: -8,
  }),
);

// The patterns are for text in lower case.
const ISO_DAY =
  /^(?<year>\d{4}|[+-]\d{6})(?:-(?<month>0[1-9]|1[0-2])(?:-(?<day>0[1-9]|[12]\d|3[01]))?)?(?:$|t(?<rest>.*))/s;
const ISO_TIME =
  /^(?<hour>\d\d):(?<minute>\d\d)(?::(?<second>\d\d)(?:\.(?<fraction>\d+))?)?(?<zone>z|[+-](?:[01]\d|2[0-3]):?[0-5]\d)?$/;
const TIME = /(?:^|\s)(?<hour>\d\d?):(?<minute>\d\d?)(?::(?<second>\d\d?)(?:\.(?<fraction>\d+))?)?(?![\d:.])/;
const WEEKDAY = /^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? +/;
/** One of `pm`, `pst`, `-08:00`, `-0800` or a year, or else what can't follow a time. */
const AFTER_TIME = /(?<word>[a-z]+)|(?<offset>[+-](?:\d\d?:[0-5]\d|\d{1,4}))|\s(?<year>\d{4})\b|[^\s,]/g;

/** @param {string} text @returns {ParsedDate | undefined} Nothing for a form that is not known here. */
export function readDate(text) {
  const lowerCase = text.toLowerCase();
  return readIso(lowerCase) ?? readWritten(lowerCase);
}

/** `2024-01-15T22:30:00.123-08:00`, and its shorter forms. @param {string} text @returns {ParsedDate | undefined} */
function readIso(text) {
  const date = ISO_DAY.exec(text)?.groups;
  if (!date) return /\dt\d\d/.test(text) ? INVALID : undefined;
  if (date.year === '-000000') return INVALID;
  /** @type {Day} */
  const day = [Number(date.year), Number(date.month ?? 1), Number(date.day ?? 1)];
  if (date.rest === undefined) return { day, milliseconds: 0, minutesEast: 0 };
  const time = ISO_TIME.exec(date.rest)?.groups;
  if (!time) return INVALID;
  return { day, milliseconds: sinceMidnight(time), minutesEast: time.zone ? minutesEastOf(time.zone) : undefined };
}

/**
 * A day, and perhaps a time: `2024-01-15 22:30:00-08`, `Mon Jan 15 22:30:00 PST 2024` or `1/15/24, 10:30 PM`.
 * @param {string} text @returns {ParsedDate | undefined}
 */
function readWritten(text) {
  // JavaScript ends a date with a remark, such as `(Pacific Time)`.
  const bare = text
    .trim()
    .replace(WEEKDAY, '')
    .replace(/ \([^()]*\)$/, '');
  const time = TIME.exec(bare);
  if (!time?.groups) {
    const withoutZone = bare.replace(/ (?:utc|gmt)$/, '');
    const day = readDay(withoutZone);
    return day && reading(day, 0, withoutZone === bare ? undefined : 0);
  }
  const after = bare.slice(time.index + time[0].length);
  const { half, minutesEast, years, isUnderstood } = readAfterTime(after);
  const day = readDay([bare.slice(0, time.index), ...years].join(' '));
  if (!day) return undefined;
  // Node refuses `10:30pm` and `22:30:00utc`, though not `22:30:00z` or `10:30:00.000pm`.
  const lacksSpace = time.groups.fraction === undefined && /^[a-y,]/.test(after);
  return isUnderstood && !lacksSpace ? reading(day, sinceMidnight(time.groups, half), minutesEast) : INVALID;
}

/**
 * Any month may have 31 days: February 30 runs over into March.
 * @param {Day} day @param {number} milliseconds @param {number | undefined} minutesEast @returns {ParsedDate}
 */
function reading(day, milliseconds, minutesEast) {
  const [, month, dayOfMonth] = day;
  return month >= 1 && month <= 12 && isDayOfMonth(dayOfMonth) ? { day, milliseconds, minutesEast } : INVALID;
}

/** Of two zones, as in Go's `-0800 PST`, the last counts. @param {string} text */
function readAfterTime(text) {
  /** @type {{ half?: string, minutesEast?: number, years: string[], isUnderstood: boolean }} */
  const found = { years: [], isUnderstood: true };
  for (const { groups } of text.matchAll(AFTER_TIME)) {
    const { word, offset, year } = /** @type {Groups} */ (groups);
    if (word === 'am' || word === 'pm') found.half = word;
    else if (word && ZONES.has(word)) found.minutesEast = minutesEastOf(word);
    else if (offset) found.minutesEast = minutesEastOf(offset);
    else if (year) found.years.push(year);
    else found.isUnderstood = false;
  }
  return found;
}

/** `2024-01-15`, `1/15/24`, `15-jan-2024` or `january 2024`. @param {string} text @returns {Day | undefined} */
function readDay(text) {
  const parts = text.replace(/[\s,]+$/, '').split(/[,.]?\s+|[-/,.]/);
  const numbers = parts.filter((part) => /^\d{1,4}$/.test(part)).map(Number);
  const namedMonth =
    MONTHS.findIndex((name) => parts.some((part) => part.startsWith(name) && /^[a-z]+$/.test(part))) + 1;
  const hasOtherParts = parts.length > numbers.length + (namedMonth ? 1 : 0);
  if (hasOtherParts || parts.length < 2 || parts.length > 3) return undefined;

  // A missing number is 1, and the year is first only if it can't be a day. So `0001-02-03 00:00` is in 2003.
  const [first = 1, second = 1, third = 1] = numbers;
  if (!isDayOfMonth(first))
    return namedMonth ? [fullYear(first), namedMonth, second] : [fullYear(first), second, third];
  return namedMonth ? [fullYear(second), namedMonth, first] : [fullYear(third), first, second];
}

/** @param {number} number */
const isDayOfMonth = (number) => number >= 1 && number <= 31;

/** Two digits stand for a year from 1950 to 2049. @param {number} year */
function fullYear(year) {
  if (year >= 100) return year;
  return year + (year < 50 ? 2000 : 1900);
}

/** @param {Groups} time @param {string} [half] `am` or `pm`. @returns {number} Milliseconds, or NaN. */
function sinceMidnight({ hour, minute, second = '0', fraction = '' }, half) {
  if (Number(minute) > 59 || Number(second) > 59 || (half && Number(hour) > 12)) return Number.NaN;
  const hours = half ? (Number(hour) % 12) + (half === 'pm' ? 12 : 0) : Number(hour);
  const seconds = (hours * 60 + Number(minute)) * 60 + Number(second);
  const milliseconds = seconds * 1000 + Number(fraction.padEnd(3, '0').slice(0, 3));
  // `24:00` is the end of the day.
  return milliseconds <= 24 * 3_600_000 ? milliseconds : Number.NaN;
}

/** @param {string} zone A name in `ZONES`, or an offset such as `-8`, `-0800` or `-08:00`. */
function minutesEastOf(zone) {
  const hours = ZONES.get(zone);
  if (hours !== undefined) return hours * 60;
  const digits = zone.slice(1).replace(':', '');
  const minutes =
    digits.length <= 2 ? Number(digits) * 60 : Number(digits.slice(0, -2)) * 60 + Number(digits.slice(-2));
  return zone.startsWith('-') ? -minutes : minutes;
}
