/** Rounds numbers by their decimal digits, as `Intl` does. So 1.005 goes up to 1.01, where `toFixed` gives 1.00. */

/**
 * A number without its sign: 0.`digits` times 10 to the power of `point`. So 12.5 has the digits `125` and the point 2.
 * @typedef {object} Decimal
 * @property {string} digits They neither start nor end with 0. Zero has none, and the point 1.
 * @property {number} point
 */

const DECIMAL_TEXT = /^[+-]?(?=\.?\d)(\d*)(?:\.(\d*))?(?:e([+-]?\d+))?$/i;

export const ROUNDING_MODES = 'ceil floor expand trunc halfCeil halfFloor halfExpand halfTrunc halfEven'.split(' ');

/** @param {string} digits @param {number} point @returns {Decimal} */
function trimmed(digits, point) {
  let [start, end] = [0, digits.length];
  while (digits[start] === '0') start++;
  while (end > start && digits[end - 1] === '0') end--;
  return end > start ? { digits: digits.slice(start, end), point: point - start } : { digits: '', point: 1 };
}

/** Reads a text such as `-12.50` or `1e+21`, and drops its sign. @param {string} text */
export function parseDecimal(text) {
  const match = DECIMAL_TEXT.exec(text);
  if (!match) return undefined;
  const [, whole = '', fraction = '', exponent = '0'] = match;
  return trimmed(whole + fraction, whole.length + Number(exponent));
}

/** Multiplies by a power of ten. @param {Decimal} decimal @param {number} power @returns {Decimal} */
export const scaled = (decimal, power) => (decimal.digits ? { ...decimal, point: decimal.point + power } : decimal);

/**
 * @param {Decimal} decimal
 * @param {number} places How many digits to keep after the point. If it is negative, whole digits are rounded too.
 * @param {string} mode One of `ROUNDING_MODES`. @param {boolean} isNegative @returns {Decimal}
 */
export function rounded(decimal, places, mode, isNegative) {
  const { digits, point } = decimal;
  const count = point + places;
  if (count >= digits.length || digits === '') return decimal;
  const kept = digits.slice(0, Math.max(count, 0));
  const rest = count < 0 ? '0' : digits.slice(count);
  const isOdd = Number(kept.at(-1)) % 2 === 1;
  const goesUp = mode.startsWith('half') && rest !== '5' ? rest > '5' : movesFromZero(mode, isNegative, isOdd);
  if (!goesUp) return trimmed(kept, point);
  const next = `${BigInt(kept) + 1n}`;
  return trimmed(next, next.length - places);
}

/** Which way a mode goes; for those that round to the nearest, in a tie. */
function movesFromZero(/** @type {string} */ mode, /** @type {boolean} */ isNegative, /** @type {boolean} */ isOdd) {
  if (mode === 'halfEven') return isOdd;
  if (mode === 'ceil' || mode === 'halfCeil') return !isNegative;
  if (mode === 'floor' || mode === 'halfFloor') return isNegative;
  return mode === 'expand' || mode === 'halfExpand';
}

/** The digits before the point, and after it. Either may be empty. @param {Decimal} decimal */
export function halves({ digits, point }) {
  if (point <= 0) return { whole: '', fraction: '0'.repeat(-point) + digits };
  return { whole: digits.slice(0, point).padEnd(point, '0'), fraction: digits.slice(point) };
}
