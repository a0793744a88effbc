/** Decides the order, widths and punctuation with which a locale writes the fields of a date that a script asks for. */
import { unsupported } from './options.js';

/** @typedef {import('./date-locales.js').DateLocale} DateLocale */
/** @typedef {Record<string, string | undefined>} Fields Options such as `month: 'long'`, with checked values. */
/**
 * @typedef {object} Piece
 * @property {string} type As in `formatToParts`.
 * @property {string} form How a field is written, such as `2-digit`, or the text of a literal.
 * @property {boolean} [isAlone] Whether this name is the date's only field.
 */

/** @type {Record<string, string>} */
const FIELD_OF_LETTER = { E: 'weekday', y: 'year', M: 'month', d: 'day' };

/** @param {string} text Quotes in it are dropped. @returns {Piece} */
const literal = (text) => ({ type: 'literal', form: text.replaceAll("'", '') });

/** @param {string} hourCycle */
export const has12Hours = (hourCycle) => hourCycle === 'h11' || hourCycle === 'h12';

/** @param {Fields} fields @param {string} hourCycle @param {DateLocale} locale @returns {Piece[]} */
export function layOut(fields, hourCycle, locale) {
  const date = layOutDate(fields, locale);
  const isLoneWeekday = date.length === 1 && fields.weekday && !fields.fractionalSecond && !fields.timeZoneName;
  const timeKey = `${has12Hours(hourCycle) ? 'h' : 'H'}${fields.minute ? 'm' : ''}${fields.second ? 's' : ''}`;
  const weekdayJoin = isLoneWeekday && fields.hour ? locale.weekdayJoins[timeKey] : undefined;
  const time = layOutTime(fields, hourCycle, locale, weekdayJoin !== undefined);
  if (date.length === 1 && !weekdayJoin) Object.assign(date[0] ?? {}, { isAlone: true });
  const length = fields.month === 'long' ? 'long' : fields.month === 'short' ? 'medium' : 'short';
  const join = date.length > 0 && time.length > 0 ? [literal(weekdayJoin ?? locale.joins[length])] : [];
  return withLiteralsJoined([...date, ...join, ...time]);
}

/** @param {Fields} fields @param {DateLocale} locale @returns {Piece[]} */
function layOutDate(fields, { dates }) {
  const { weekday, year, month, day } = fields;
  const isNamed = month !== undefined && month !== 'numeric' && month !== '2-digit';
  /** @param {string} letter @param {string | undefined} form @param {boolean} withWidth */
  const letters = (letter, form, withWidth) => (form ? letter.repeat(withWidth && form === '2-digit' ? 2 : 1) : '');
  /** @param {boolean} withWidths */
  const key = (withWidths) =>
    letters('E', weekday, false) +
    letters('y', year, false) +
    (isNamed ? 'MMM' : letters('M', month, withWidths)) +
    letters('d', day, withWidths);
  if (key(false) === '') return [];

  const exact = dates[key(true)];
  const pattern = exact ?? dates[key(false)];
  if (!pattern) throw unsupportedTogether(fields, Object.values(FIELD_OF_LETTER));
  return (pattern.match(/([EyMd])\1*|[^EyMd]+/g) ?? []).map((token) => {
    const type = FIELD_OF_LETTER[token.charAt(0)];
    if (!type) return literal(token);
    const asked = fields[type] ?? '';
    const patternDecides = (type === 'day' || (type === 'month' && !isNamed)) && (exact || asked === 'numeric');
    return { type, form: patternDecides ? (token.length === 2 ? '2-digit' : 'numeric') : asked };
  });
}

/** @param {Fields} fields @param {string} hourCycle @param {DateLocale} locale @param {boolean} followsWeekday */
function layOutTime(fields, hourCycle, locale, followsWeekday) {
  const { hour, minute, second, fractionalSecond, timeZoneName } = fields;
  const hasGap = (hour && second && !minute) || (fractionalSecond && !(minute && second));
  if (hasGap || (timeZoneName && !hour && (minute || second))) {
    throw unsupportedTogether(fields, ['hour', 'minute', 'second', 'fractionalSecond', 'timeZoneName']);
  }
  const hasDayPeriod = has12Hours(hourCycle);
  // Some builds of Node write `17h GMT` here, and others `17 GMT`.
  if (timeZoneName && hour && !minute && !hasDayPeriod) {
    throw unsupported("a zone's name after an hour of a 24-hour clock", 'ask for `minute` too');
  }
  /** @type {Piece[]} */
  const pieces = [];
  /** @param {string} before @param {string} type @param {string} form */
  const add = (before, type, form) => pieces.push(...(pieces.length > 0 ? [literal(before)] : []), { type, form });
  if (hour) add('', 'hour', hasDayPeriod ? hour : formOf24Hours(fields, hourCycle, locale, followsWeekday));
  if (minute) add(':', 'minute', hour || second ? '2-digit' : 'numeric');
  if (second) add(':', 'second', minute ? '2-digit' : 'numeric');
  if (fractionalSecond) add(locale.decimal, 'fractionalSecond', fractionalSecond);
  if (hour && hasDayPeriod) add('\u202f', 'dayPeriod', 'short');
  else if (hour && !minute && locale.afterLoneHour) pieces.push(literal(locale.afterLoneHour));
  if (timeZoneName) add(' ', 'timeZoneName', timeZoneName);
  return pieces;
}

/**
 * On a 24-hour clock, Node mostly writes `09` even for `hour: 'numeric'`. In a locale where that clock is the usual one,
 * some sets of fields give `9`. Which ones is an accident of how ICU, its library, searches for a pattern.
 * @param {Fields} fields @param {string} hourCycle @param {DateLocale} locale @param {boolean} followsWeekday
 */
function formOf24Hours({ hour, minute, second, timeZoneName }, hourCycle, locale, followsWeekday) {
  if (hour === '2-digit' || locale.hourCycle === 'h12') return '2-digit';
  if (hourCycle === 'h24') throw unsupported("`hourCycle: 'h24'` with a numeric hour", "use `hour: '2-digit'`");
  if (followsWeekday) return '2-digit';
  if (!second) return minute === '2-digit' && !timeZoneName ? 'numeric' : '2-digit';
  const wideFields = [minute, second].filter((form) => form === '2-digit').length;
  const needed = timeZoneName === 'short' || timeZoneName === 'long' ? 0 : timeZoneName === 'shortOffset' ? 1 : 2;
  return wideFields >= needed ? 'numeric' : '2-digit';
}

/** @param {Fields} fields @param {string[]} types */
function unsupportedTogether(fields, types) {
  const given = types.filter((type) => fields[type]).join(' and ');
  return unsupported(`a format with only ${given}`, 'ask for the fields beside them too, and pick from formatToParts');
}

/** @param {Piece[]} pieces */
function withLiteralsJoined(pieces) {
  /** @type {Piece[]} */
  const joined = [];
  for (const piece of pieces) {
    const last = joined.at(-1);
    if (last?.type === 'literal' && piece.type === 'literal') last.form += piece.form;
    else joined.push(piece);
  }
  return joined;
}
