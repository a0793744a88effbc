/** The forms that models write. None may be refused, and none depends on the version of a database. */
import { type Case, literal } from './case.js';

const DATES = ['2024-01-15T05:00:00Z', '2024-07-04T16:30:09.045Z', '2024-03-10T07:00:00Z', '2023-11-05T05:59:59Z'];
const ZONES = ['UTC', 'America/New_York', 'America/Los_Angeles', 'Europe/Berlin', 'Asia/Kolkata', 'Australia/Sydney'];
const DAY = `year: 'numeric', month: '2-digit', day: '2-digit'`;
const CLOCK = `hour: '2-digit', minute: '2-digit', second: '2-digit'`;

/** Each uses `date` and `timeZone`. */
const DATE_FORMS = [
  ...['en-US', 'en-GB', 'en-CA', 'sv-SE', 'de-DE', 'en', 'default', undefined].flatMap((locale) =>
    ['', 'Date', 'Time'].map((part) => `date.toLocale${part}String(${literal(locale)}, { timeZone })`),
  ),
  `date.toLocaleString([], { timeZone, hour: '2-digit', minute: '2-digit' })`,
  `date.toLocaleString('en-US', { timeZone, hour12: false })`,
  `date.toLocaleString('en-US', { timeZone, hour: 'numeric', hour12: false })`,
  `date.toLocaleString('en-CA', { timeZone, ${DAY}, ${CLOCK}, hourCycle: 'h23' })`,
  `date.toLocaleTimeString('en-GB', { timeZone, hour: '2-digit', minute: '2-digit' })`,
  `date.toLocaleTimeString('en-US', { timeZone, hour: 'numeric', minute: '2-digit', hour12: true })`,
  `date.toLocaleTimeString('en-US', { timeZone, timeZoneName: 'short' })`,
  `date.toLocaleTimeString('en-US', { timeZone, timeZoneName: 'long' })`,
  `date.toLocaleDateString('en-US', { timeZone, weekday: 'long' })`,
  `date.toLocaleDateString('en-US', { timeZone, weekday: 'short', month: 'short', day: 'numeric' })`,
  `date.toLocaleDateString('en-US', { timeZone, weekday: 'long', year: 'numeric', month: 'long', day: 'numeric' })`,
  `date.toLocaleDateString('en-GB', { timeZone, day: 'numeric', month: 'long', year: 'numeric' })`,
  `date.toLocaleDateString('en-CA', { timeZone, year: 'numeric', month: '2-digit' })`,
  `date.toLocaleString('default', { timeZone, month: 'long', year: 'numeric' })`,
  `date.toLocaleString('en-US', { timeZone, weekday: 'short', hour: 'numeric', hourCycle: 'h23' })`,
  `date.toLocaleString('en-US', { timeZone, dateStyle: 'medium', timeStyle: 'short' })`,
  `date.toLocaleString('en-US', { timeZone, dateStyle: 'full', timeStyle: 'long' })`,
  `new Date(date.toLocaleString('en-US', { timeZone })).getTime()`,
  `new Date(date.toLocaleString('en-US', { timeZone, hour12: false })).getTime()`,
  `new Date(date.toLocaleString('sv-SE', { timeZone })).getTime()`,
  `new Intl.DateTimeFormat('en-CA', { timeZone, ${DAY} }).format(date)`,
  `[date, +date].map(Intl.DateTimeFormat('sv-SE', { timeZone, dateStyle: 'short', timeStyle: 'medium' }).format)`,
  `new Intl.DateTimeFormat('en-US', { timeZone, ${DAY}, ${CLOCK}, hour12: false }).formatToParts(date)`,
  ...['shortOffset', 'longOffset'].map(
    // Before CLDR 48, an offset of zero was a bare `GMT`.
    (style) =>
      `new Intl.DateTimeFormat('en', { timeZone, timeZoneName: '${style}' }).format(date).replace(/\\+[0:]+$/, '')`,
  ),
];

const NUMBERS = ['0', '-0', '0.5', '2.5', '1.005', '-1234.565', '999999.5', '1234567.891', '12345678901234567890n'];

/** Each uses `number`. */
const NUMBER_FORMS = [
  'number.toLocaleString()',
  ...['en-US', 'en-GB', 'en-CA', 'sv-SE', 'de-DE'].flatMap((locale) => [
    `number.toLocaleString('${locale}', { minimumFractionDigits: 2, maximumFractionDigits: 2 })`,
    `number.toLocaleString('${locale}', { style: 'currency', currency: 'EUR' })`,
    `number.toLocaleString('${locale}', { style: 'percent', maximumFractionDigits: 1 })`,
  ]),
  `number.toLocaleString(undefined, { maximumFractionDigits: 0 })`,
  `number.toLocaleString('en', { minimumIntegerDigits: 2, useGrouping: false })`,
  `number.toLocaleString('en', { maximumSignificantDigits: 3, signDisplay: 'exceptZero' })`,
  `new Intl.NumberFormat('en-US', { style: 'currency', currency: 'USD' }).formatToParts(number)`,
  `new Intl.NumberFormat('en-US', { style: 'currency', currency: 'JPY' }).format(number)`,
  `new Intl.NumberFormat('en-GB', { style: 'currency', currency: 'GBP', maximumFractionDigits: 0 }).format(number)`,
  `new Intl.NumberFormat('en', { notation: 'compact' }).format(number)`,
  `Intl.NumberFormat('en', { notation: 'compact', style: 'currency', currency: 'USD', maximumFractionDigits: 1 }).format(number)`,
  `[number, 1000].toLocaleString('de-DE')`,
];

const WORDS = literal(['Zoe', 'adam', 'Émile', 'eve', 'Adam', 'room-10', 'room-2', 'Öl', 'oz']);

const OTHER_FORMS = [
  'Intl.DateTimeFormat().resolvedOptions()',
  `Intl.DateTimeFormat('en', { timeZone: 'us/eastern' }).resolvedOptions().timeZone`,
  `['Europe/London', 'US/Eastern', 'UTC'].map((zone) => Intl.supportedValuesOf('timeZone').includes(zone))`,
  `${WORDS}.sort(new Intl.Collator('en', { numeric: true, sensitivity: 'base' }).compare)`,
  `${WORDS}.sort((a, b) => a.localeCompare(b, 'de'))`,
  `new Uint16Array([1000, 2]).toLocaleString('sv-SE')`,
  `new Date(Number.NaN).toLocaleDateString('en-CA')`,
  `[Intl.DateTimeFormat() instanceof Intl.DateTimeFormat, String(Intl), Object.keys(BigInt.prototype)]`,
];

/** Node throws for each of these, and the sandbox must throw the same kind of error. */
export const MISTAKES: Case[] = [
  `new Date(0).toLocaleString('en', { timeZone: 'Mars/Olympus' })`,
  `new Date(0).toLocaleString('en', { timeZone: '' })`,
  `new Date(0).toLocaleString('en_US')`,
  `new Date(0).toLocaleString('en', { month: 'full' })`,
  `new Date(0).toLocaleString('en', { dateStyle: 'short', hour: 'numeric' })`,
  `new Date(0).toLocaleDateString('en', { timeStyle: 'short' })`,
  `new Intl.DateTimeFormat('en').format('2024-01-15')`,
  `new Intl.DateTimeFormat('en').format(new Date(Number.NaN))`,
  `(1).toLocaleString('en', { style: 'currency' })`,
  `(1).toLocaleString('en', { style: 'currency', currency: '$' })`,
  `(1).toLocaleString('en', { minimumFractionDigits: 3, maximumFractionDigits: 2 })`,
].map((code) => ({ code }));

const withDate = (form: string, date: string, zone: string) =>
  `((date, timeZone) => ${form})(new Date('${date}'), '${zone}')`;
const withNumber = (form: string, number: string) => `((number) => ${form})(${number})`;

export const COMMON: Case[] = [
  ...DATE_FORMS.flatMap((form) => DATES.flatMap((date) => ZONES.map((zone) => withDate(form, date, zone)))),
  ...NUMBER_FORMS.flatMap((form) => NUMBERS.map((number) => withNumber(form, number))),
  ...OTHER_FORMS,
].map((code) => ({ code }));

/** A script with each form once. */
export const EVERY_FORM = [
  ...DATE_FORMS.map((form) => withDate(form, DATES[0], 'Asia/Tokyo')),
  ...NUMBER_FORMS.map((form) => withNumber(form, '1')),
  ...OTHER_FORMS,
].join(';\n');
