/** `Intl.NumberFormat`, and `toLocaleString` for numbers and BigInts. */
import { currencySymbol } from './currencies.js';
import { halves, parseDecimal, rounded, scaled } from './decimal.js';
import { NUMBER_LOCALES } from './number-locales.js';
import { readNumberOptions } from './number-options.js';
import { readLocale, readOptions, remembered, unsupported, withoutUndefined } from './options.js';

/** @typedef {import('./decimal.js').Decimal} Decimal */
/** @typedef {import('./number-options.js').NumberOptions} NumberOptions */
/** @typedef {import('./number-locales.js').NumberLocale} NumberLocale */
/** @typedef {import('./options.js').Part} Part */

const SPACE = '\u00a0';

/** @param {string} type @param {string} value @returns {Part} */
const part = (type, value) => ({ type, value });

const formatFor = remembered((locales, given) => {
  const { tag, id } = readLocale(locales);
  const [locale, options] = [NUMBER_LOCALES[id], readNumberOptions(readOptions(given))];
  const { currency, currencyDisplay, compactDisplay } = options;
  const symbol = currency && currencySymbol(currency, currencyDisplay, id);
  // Money has only the short suffixes.
  const suffixes = compactDisplay ? locale.compact[currency ? 'short' : compactDisplay] : [];
  if (!suffixes) throw unsupported(`\`compactDisplay: 'long'\` in ${id}`, 'leave that option out');

  /** @param {unknown} value */
  function parts(value) {
    const { number, isNegative, exact } = readNumber(value);
    const shown =
      exact && shorten(scaled(exact, options.style === 'percent' ? 2 : 0), isNegative, options, suffixes ?? []);
    const body = shown
      ? [...digitParts(shown.decimal, options, locale), ...suffixParts(shown.suffix)]
      : [Number.isNaN(number) ? part('nan', 'NaN') : part('infinity', '∞')];
    const isZero = Number.isNaN(number) || shown?.decimal.digits === '';
    return withSign(withUnit(body, symbol, options, locale), signOf(isNegative, isZero, options), options, locale);
  }
  /** @param {unknown} value */
  function text(value) {
    let text = '';
    for (const each of parts(value)) text += each.value;
    return text;
  }
  return { parts, text, resolved: () => withoutUndefined({ locale: tag, numberingSystem: 'latn', ...options }) };
});

/** A BigInt keeps all its digits, and so does a text, such as a database's `12345678901234567.89`. @param {any} value */
function readNumber(value) {
  const plain = Object(value) === value ? value.valueOf() : value;
  const number = typeof plain === 'bigint' ? Number(plain) : +plain;
  const isNegative = number < 0 || Object.is(number, -0);
  const hasOwnDigits =
    typeof plain === 'bigint' || (typeof plain === 'string' && Number.isFinite(number) && number !== 0);
  const exact = (hasOwnDigits && parseDecimal(`${plain}`.trim())) || parseDecimal(`${number}`);
  return { number, isNegative, exact };
}

/**
 * Rounds a number, after dividing it by the largest power of 1000 that it reaches and that has a suffix.
 * @param {Decimal} exact @param {boolean} isNegative @param {NumberOptions} options @param {string[]} suffixes
 */
function shorten(exact, isNegative, options, suffixes) {
  /** @param {Decimal} decimal */
  const stepOf = ({ point }) => {
    const step = Math.min(Math.floor((point - 1) / 3), suffixes.length);
    return suffixes[step - 1] ? step : 0;
  };
  /** @param {number} step */
  const roundedAt = (step) => {
    const decimal = scaled(exact, -3 * step);
    const { maximumFractionDigits = -Infinity, maximumSignificantDigits = -Infinity, roundingMode } = options;
    return rounded(
      decimal,
      Math.max(maximumFractionDigits, maximumSignificantDigits - decimal.point),
      roundingMode,
      isNegative,
    );
  };
  if (suffixes.length === 0) return { decimal: roundedAt(0), suffix: '' };
  // Rounding may reach the next step: 999,999 is 1M, not 1000K.
  const first = stepOf(exact);
  const step = Math.max(first, stepOf(scaled(roundedAt(first), 3 * first)));
  return { decimal: roundedAt(step), suffix: suffixes[step - 1] ?? '' };
}

/** @param {Decimal} decimal @param {NumberOptions} options @param {NumberLocale} locale */
function digitParts(decimal, options, locale) {
  const { minimumFractionDigits, minimumSignificantDigits = 1, useGrouping } = options;
  const digits = halves(decimal);
  const whole = digits.whole.padStart(options.minimumIntegerDigits, '0');
  const isStripped = options.trailingZeroDisplay === 'stripIfInteger' && digits.fraction === '';
  const places = isStripped ? 0 : (minimumFractionDigits ?? minimumSignificantDigits - decimal.point);
  const fraction = digits.fraction.padEnd(places, '0');

  const needsFiveDigits = useGrouping === 'min2' || (useGrouping === 'auto' && options.notation === 'compact');
  const isGrouped = useGrouping && whole.length > (needsFiveDigits ? 4 : 3);
  let end = isGrouped ? whole.length % 3 || 3 : whole.length;
  const parts = [part('integer', whole.slice(0, end))];
  for (; end < whole.length; end += 3)
    parts.push(part('group', locale.group), part('integer', whole.slice(end, end + 3)));
  if (fraction) parts.push(part('decimal', locale.decimal), part('fraction', fraction));
  return parts;
}

/** @param {string} suffix */
function suffixParts(suffix) {
  const word = suffix.trimStart();
  if (word !== suffix) return [part('literal', suffix.charAt(0)), part('compact', word)];
  return word ? [part('compact', word)] : [];
}

/** @param {Part[]} body @param {string | undefined} symbol @param {NumberOptions} options @param {NumberLocale} locale */
function withUnit(body, symbol, { style }, { unitsFollow }) {
  if (style === 'decimal') return body;
  const unit = symbol ? part('currency', symbol) : part('percentSign', '%');
  if (unitsFollow) return [...body, part('literal', SPACE), unit];
  if (!symbol) return [...body, unit];
  const needsSpace = body[0]?.type === 'integer' && !/\p{S}$/u.test(symbol);
  return needsSpace ? [unit, part('literal', SPACE), ...body] : [unit, ...body];
}

/** @param {boolean} isNegative @param {boolean} isZero After rounding. NaN counts too. @param {NumberOptions} options */
function signOf(isNegative, isZero, { signDisplay }) {
  if (signDisplay === 'never' || (isZero && (signDisplay === 'exceptZero' || signDisplay === 'negative'))) return '';
  if (isNegative) return '-';
  return signDisplay === 'always' || signDisplay === 'exceptZero' ? '+' : '';
}

/** @param {Part[]} body @param {string} sign @param {NumberOptions} options @param {NumberLocale} locale */
function withSign(body, sign, { currencySign }, locale) {
  if (sign !== '-') return sign ? [part('plusSign', '+'), ...body] : body;
  const inBrackets = currencySign === 'accounting' && locale.hasBrackets;
  return inBrackets
    ? [part('literal', '('), ...body, part('literal', ')')]
    : [part('minusSign', locale.minus), ...body];
}

export class NumberFormat {
  #format;

  /** @param {unknown} [locales] @param {unknown} [options] */
  constructor(locales, options) {
    this.#format = formatFor(locales, options);
  }

  /** It needs no `this`, so that it can be passed to `map`. */
  get format() {
    return this.#format.text;
  }

  /** @param {unknown} value */
  formatToParts(value) {
    return this.#format.parts(value);
  }

  formatRange() {
    throw unsupported('formatRange', 'format each number, and join them');
  }

  formatRangeToParts() {
    throw unsupported('formatRangeToParts', 'call formatToParts for each number');
  }

  resolvedOptions() {
    return this.#format.resolved();
  }
}

/** For `Number.prototype` and `BigInt.prototype`. Each takes its `this` first. */
export const methods = {
  /** @param {unknown} number @param {unknown} locales @param {unknown} options */
  toLocaleString: (number, locales, options) => formatFor(locales, options).text(number),
};
