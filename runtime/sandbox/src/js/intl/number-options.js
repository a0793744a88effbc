/** Reads the options of `Intl.NumberFormat`. */
import { currencyDigits } from './currencies.js';
import { ROUNDING_MODES } from './decimal.js';
import { choice, integer, refuseOthers, unsupported } from './options.js';

/** @typedef {import('./options.js').Options} Options */
/** @typedef {ReturnType<typeof readNumberOptions>} NumberOptions */

/** Gives them with their defaults, as `resolvedOptions` has them. @param {Options} options */
export function readNumberOptions(options) {
  refuseOthers(options, { numberingSystem: 'latn', roundingIncrement: 1, roundingPriority: 'auto' });
  const style = choice(options, 'style', ['decimal', 'percent', 'currency', 'unit']) ?? 'decimal';
  if (style === 'unit') throw unsupported("`style: 'unit'`", 'format the number, and add the unit as text');
  const notation = choice(options, 'notation', ['standard', 'compact', 'scientific', 'engineering']) ?? 'standard';
  const isCompact = notation === 'compact';
  if (!isCompact && notation !== 'standard') throw unsupported(`\`notation: '${notation}'\``, 'use toExponential');
  if (isCompact && style === 'percent') throw unsupported('a compact percentage', 'leave out `notation`');
  const compactDisplay = choice(options, 'compactDisplay', ['short', 'long']) ?? 'short';

  const money = readCurrency(options, style === 'currency');
  if (isCompact && money?.currencySign === 'accounting') {
    throw unsupported("a compact amount with `currencySign: 'accounting'`", 'leave that option out');
  }
  const usual = money ? currencyDigits(money.currency) : undefined;
  const digits = readDigits(options, usual ?? 0, usual ?? (style === 'percent' ? 0 : 3), isCompact);
  const trailingZeroDisplay = choice(options, 'trailingZeroDisplay', ['auto', 'stripIfInteger']) ?? 'auto';
  const hasBothLimits = 'maximumFractionDigits' in digits && 'maximumSignificantDigits' in digits;
  return {
    style,
    ...money,
    minimumIntegerDigits: integer(options, 'minimumIntegerDigits', 1, 21) ?? 1,
    ...digits,
    useGrouping: readGrouping(options, isCompact ? 'min2' : 'auto'),
    notation,
    compactDisplay: isCompact ? compactDisplay : undefined,
    signDisplay: choice(options, 'signDisplay', ['auto', 'always', 'exceptZero', 'negative', 'never']) ?? 'auto',
    roundingIncrement: 1,
    roundingMode: choice(options, 'roundingMode', ROUNDING_MODES) ?? 'halfExpand',
    roundingPriority: hasBothLimits && trailingZeroDisplay === 'auto' ? 'morePrecision' : 'auto',
    trailingZeroDisplay,
  };
}

/** These options are checked even if they are not used. @param {Options} options @param {boolean} isUsed */
function readCurrency(options, isUsed) {
  const code = options.currency === undefined ? undefined : `${options.currency}`;
  if (code !== undefined && !/^[a-z]{3}$/i.test(code)) throw new RangeError(`Invalid currency code : ${code}`);
  const currencyDisplay = choice(options, 'currencyDisplay', ['symbol', 'narrowSymbol', 'code', 'name']) ?? 'symbol';
  const currencySign = choice(options, 'currencySign', ['standard', 'accounting']) ?? 'standard';
  if (!isUsed) return undefined;
  if (code === undefined) throw new TypeError('Currency code is required with currency style.');
  const hasSign = options.signDisplay !== 'never';
  return { currency: code.toUpperCase(), currencyDisplay, currencySign: hasSign ? currencySign : 'standard' };
}

/**
 * @param {Options} options @param {number} usualLeast @param {number} usualMost Both are digits after the point.
 * @param {boolean} isCompact
 * @returns {Partial<Record<`${'minimum' | 'maximum'}${'Fraction' | 'Significant'}Digits`, number>>}
 */
function readDigits(options, usualLeast, usualMost, isCompact) {
  if (options.minimumSignificantDigits !== undefined || options.maximumSignificantDigits !== undefined) {
    const minimumSignificantDigits = integer(options, 'minimumSignificantDigits', 1, 21) ?? 1;
    const maximumSignificantDigits = integer(options, 'maximumSignificantDigits', minimumSignificantDigits, 21) ?? 21;
    return { minimumSignificantDigits, maximumSignificantDigits };
  }
  const least = integer(options, 'minimumFractionDigits', 0, 100);
  const most = integer(options, 'maximumFractionDigits', least ?? 0, 100);
  if (isCompact && least === undefined && most === undefined) {
    // Whichever of the two keeps more digits: 1.2K, 12K and 123K.
    const significant = { minimumSignificantDigits: 1, maximumSignificantDigits: 2 };
    return { minimumFractionDigits: 0, maximumFractionDigits: 0, ...significant };
  }
  return {
    minimumFractionDigits: least ?? Math.min(usualLeast, most ?? usualLeast),
    maximumFractionDigits: most ?? Math.max(usualMost, least ?? 0),
  };
}

/** @param {Options} options @param {string} usual @returns {string | false} */
function readGrouping(options, usual) {
  const given = options.useGrouping;
  if (given === undefined || given === 'true' || given === 'false') return usual;
  if (given === true) return 'always';
  return (given && choice(options, 'useGrouping', ['auto', 'always', 'min2'])) || false;
}
