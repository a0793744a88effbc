/** Python's strings and decimals. */

const ESCAPE = /\\(?:x([\da-fA-F]{2})|u([\da-fA-F]{4})|U([\da-fA-F]{8})|.)/gs;
const SHORT_ESCAPES: Record<string, string> = { '\\': '\\', "'": "'", '"': '"', n: '\n', r: '\r', t: '\t' };
const DECIMAL = /^-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?$/;
const LONGEST_DECIMAL = 400;

/** The text between a string's quotes, or undefined if it has an escape that `repr` never writes. */
export function unescapeString(source: string): string | undefined {
  if (!source.includes('\\')) return source;
  let isValid = true;
  const text = source.replace(ESCAPE, (whole, byte, unit, point) => {
    const code = Number.parseInt(byte ?? unit ?? point, 16);
    const character = code <= 0x10ffff ? String.fromCodePoint(code) : SHORT_ESCAPES[whole.slice(1)];
    if (character === undefined) isValid = false;
    return character ?? '';
  });
  return isValid ? text.replace(/\p{Surrogate}/gu, '\ufffd') : undefined;
}

/** A `Decimal` as a JSON number, if a double prints with the same digits. Zeros at the end don't count. */
export function decimalAsNumber(decimal: string): string | undefined {
  if (decimal.length > LONGEST_DECIMAL || !DECIMAL.test(decimal)) return undefined;
  const number = Number(decimal);
  if (!Number.isFinite(number) || significantDigits(number.toExponential()) !== significantDigits(decimal)) {
    return undefined;
  }
  if (Number.isSafeInteger(number)) return String(number);
  return /[.eE]/.test(decimal) ? decimal : `${decimal}.0`;
}

function significantDigits(number: string): string {
  return number.replace(/[eE].*|\D/g, '').replace(/^0+|0+$/g, '');
}
