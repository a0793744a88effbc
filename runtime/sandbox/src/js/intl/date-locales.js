/**
 * How each locale writes dates. The facts are those of Unicode CLDR 48, read from what Node 20.20 prints.
 * tests/e2e/sandbox-intl.test.ts holds these tables to Node.
 *
 * Patterns use Unicode's letters: `E` weekday, `y` year, `M` month, `d` day. Text between quotes is literal.
 */

/** @typedef {Record<'long' | 'short' | 'narrow', string[]>} Names */
/**
 * @typedef {object} DateLocale
 * @property {Names} months
 * @property {Names} weekdays From Sunday.
 * @property {{ month: string[], weekday: string[] }} [shortAlone] Short names for a date that has no other field.
 * @property {Record<string, string>} dates By the fields that are asked for. `MMM` stands for any month's name, and
 *   `MM` or `dd` for two digits. Those need an entry only if the result is not the plain one with that field widened.
 * @property {Record<string, Record<string, string>>} dateStyles The fields of the medium and short styles.
 * @property {Record<'long' | 'medium' | 'short', string>} joins Between a date and its time, by the month's length.
 * @property {Record<string, string>} weekdayJoins Between a lone weekday and these times, in place of `joins`.
 * @property {'h12' | 'h23'} hourCycle
 * @property {string} afterLoneHour On a 24-hour clock.
 * @property {string[]} dayPeriods
 * @property {string} decimal
 * @property {string} gmt
 * @property {string} minus
 * @property {Record<string, string>} shortZoneNames By the long name in English. Other zones show their offset.
 */

/** @param {string} long @param {string} [short] By default, the first three letters. @returns {Names} */
function names(long, short) {
  const all = long.split(' ');
  return {
    long: all,
    short: short?.split(' ') ?? all.map((name) => name.slice(0, 3)),
    narrow: all.map((name) => name.charAt(0).toUpperCase()),
  };
}

/** @param {string} region @param {string} summer The word for summer time. @param {string} short Both, with a space. */
function zonePair(region, summer, short) {
  const [inWinter = '', inSummer = ''] = short.split(' ');
  return { [`${region} Standard Time`]: inWinter, [`${region} ${summer} Time`]: inSummer };
}

const UTC = { 'Coordinated Universal Time': 'UTC' };
const UTC_AND_GMT = { ...UTC, 'Greenwich Mean Time': 'GMT' };
const EUROPEAN_ZONES = {
  ...UTC_AND_GMT,
  ...zonePair('Western European', 'Summer', 'WET WEST'),
  ...zonePair('Central European', 'Summer', 'CET CEST'),
  ...zonePair('Eastern European', 'Summer', 'EET EEST'),
};

const ENGLISH_MONTHS = 'January February March April May June July August September October November December';
const NAMED_MONTH = { year: 'numeric', month: 'short', day: 'numeric' };
const ALL_DIGITS = { year: 'numeric', month: '2-digit', day: '2-digit' };
const LONE_FIELDS = { E: 'E', y: 'y', M: 'M', MMM: 'MMM', d: 'd' };
const DAY_FIRST = { ...LONE_FIELDS, Ed: 'E d', MMMd: 'd MMM', yMMM: 'MMM y', yMMMd: 'd MMM y', EMMMd: 'E d MMM' };
const ISO_ORDER = { yM: 'y-MM', yMd: 'y-MM-dd', yMdd: 'y-M-dd', yMMd: 'y-MM-d', EyMd: 'E, y-MM-dd' };
const SLASHES = { Md: 'dd/MM', yM: 'MM/y', yMd: 'dd/MM/y', yMdd: 'dd/M/y', yMMd: 'd/MM/y', EMd: 'E dd/MM' };

/** @type {DateLocale} */
const AMERICAN = {
  months: names(ENGLISH_MONTHS),
  weekdays: names('Sunday Monday Tuesday Wednesday Thursday Friday Saturday'),
  dates: {
    ...LONE_FIELDS,
    ...{ Ed: 'd E', Md: 'M/d', yM: 'M/y', yMd: 'M/d/y', EMd: 'E, M/d', EyMd: 'E, M/d/y' },
    ...{ MMMd: 'MMM d', yMMM: 'MMM y', yMMMd: 'MMM d, y', EMMMd: 'E, MMM d', EyMMMd: 'E, MMM d, y' },
  },
  dateStyles: { medium: NAMED_MONTH, short: { year: '2-digit', month: 'numeric', day: 'numeric' } },
  joins: { long: " 'at' ", medium: ', ', short: ', ' },
  weekdayJoins: { h: ' ', hm: ' ', hms: ' ', Hm: ' ', Hms: ' ' },
  hourCycle: 'h12',
  afterLoneHour: '',
  dayPeriods: ['AM', 'PM'],
  decimal: '.',
  gmt: 'GMT',
  minus: '-',
  shortZoneNames: {
    ...UTC_AND_GMT,
    ...zonePair('Atlantic', 'Daylight', 'AST ADT'),
    ...zonePair('Eastern', 'Daylight', 'EST EDT'),
    ...zonePair('Central', 'Daylight', 'CST CDT'),
    ...zonePair('Mountain', 'Daylight', 'MST MDT'),
    ...zonePair('Pacific', 'Daylight', 'PST PDT'),
    ...zonePair('Alaska', 'Daylight', 'AKST AKDT'),
    ...zonePair('Hawaii-Aleutian', 'Daylight', 'HAST HADT'),
  },
};

/** What the European locales have in common. @type {DateLocale} */
const EUROPEAN = { ...AMERICAN, dateStyles: { medium: NAMED_MONTH, short: ALL_DIGITS }, hourCycle: 'h23' };

/** @type {Record<import('./options.js').LocaleId, DateLocale>} */
export const DATE_LOCALES = {
  'en-US': AMERICAN,
  'en-CA': {
    ...AMERICAN,
    dates: { ...AMERICAN.dates, ...ISO_ORDER, Ed: 'E d', Md: 'MM-dd', Mdd: 'M-dd', MMd: 'MM-d', EMd: 'E, MM-dd' },
    dateStyles: { medium: NAMED_MONTH, short: ALL_DIGITS },
    dayPeriods: ['a.m.', 'p.m.'],
    shortZoneNames: {
      ...AMERICAN.shortZoneNames,
      ...zonePair('Newfoundland', 'Daylight', 'NST NDT'),
      ...zonePair('St. Pierre & Miquelon', 'Daylight', 'PMST PMDT'),
    },
  },
  'en-GB': {
    ...EUROPEAN,
    months: names(ENGLISH_MONTHS, 'Jan Feb Mar Apr May Jun Jul Aug Sept Oct Nov Dec'),
    dates: { ...DAY_FIRST, ...SLASHES, Mdd: 'dd/M', MMd: 'd/MM', EyMd: 'E, dd/MM/y', EyMMMd: 'E, d MMM y' },
    dayPeriods: ['am', 'pm'],
    shortZoneNames: { ...EUROPEAN_ZONES, 'British Summer Time': 'BST', 'Gulf Standard Time': 'GST' },
  },
  'sv-SE': {
    ...EUROPEAN,
    months: names(
      'januari februari mars april maj juni juli augusti september oktober november december',
      'jan. feb. mars apr. maj juni juli aug. sep. okt. nov. dec.',
    ),
    weekdays: names('söndag måndag tisdag onsdag torsdag fredag lördag', 'sön mån tis ons tors fre lör'),
    dates: { ...DAY_FIRST, ...ISO_ORDER, Md: 'd/M', MMd: 'd/M', EMd: 'E d/M', EyMMMd: 'E d MMM y' },
    joins: { long: " 'kl.' ", medium: ' ', short: ' ' },
    dayPeriods: ['fm', 'em'],
    decimal: ',',
    minus: '\u2212',
    shortZoneNames: EUROPEAN_ZONES,
  },
  'de-DE': {
    ...EUROPEAN,
    months: names(
      'Januar Februar März April Mai Juni Juli August September Oktober November Dezember',
      'Jan. Feb. März Apr. Mai Juni Juli Aug. Sept. Okt. Nov. Dez.',
    ),
    weekdays: names('Sonntag Montag Dienstag Mittwoch Donnerstag Freitag Samstag', 'So. Mo. Di. Mi. Do. Fr. Sa.'),
    shortAlone: {
      month: 'Jan Feb Mär Apr Mai Jun Jul Aug Sep Okt Nov Dez'.split(' '),
      weekday: 'So Mo Di Mi Do Fr Sa'.split(' '),
    },
    dates: {
      ...LONE_FIELDS,
      ...{ Ed: 'E, d.', Md: 'd.M.', MMd: 'dd.MM.', yM: 'M/y', yMd: 'd.M.y', EMd: 'E, d.M.', EyMd: 'E, d.M.y' },
      ...{ MMMd: 'd. MMM', yMMM: 'MMM y', yMMMd: 'd. MMM y', EMMMd: 'E, d. MMM', EyMMMd: 'E, d. MMM y' },
    },
    dateStyles: { medium: ALL_DIGITS, short: { ...ALL_DIGITS, year: '2-digit' } },
    joins: { long: " 'um' ", medium: ', ', short: ', ' },
    weekdayJoins: { h: ', ', hm: ' ', hms: ', ', Hm: ', ', Hms: ', ' },
    afterLoneHour: " 'Uhr'",
    decimal: ',',
    shortZoneNames: {
      ...UTC,
      ...zonePair('Western European', 'Summer', 'WEZ WESZ'),
      ...zonePair('Central European', 'Summer', 'MEZ MESZ'),
      ...zonePair('Eastern European', 'Summer', 'OEZ OESZ'),
    },
  },
  'fr-FR': {
    ...EUROPEAN,
    months: names(
      'janvier février mars avril mai juin juillet août septembre octobre novembre décembre',
      'janv. févr. mars avr. mai juin juil. août sept. oct. nov. déc.',
    ),
    weekdays: names('dimanche lundi mardi mercredi jeudi vendredi samedi', 'dim. lun. mar. mer. jeu. ven. sam.'),
    dates: { ...DAY_FIRST, ...SLASHES, EyMd: 'E dd/MM/y', EyMMMd: 'E d MMM y' },
    joins: { long: " 'à' ", medium: ', ', short: ' ' },
    afterLoneHour: " 'h'",
    decimal: ',',
    gmt: 'UTC',
    minus: '\u2212',
    shortZoneNames: UTC,
  },
};
