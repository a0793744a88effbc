/** Seeded cases of `Intl.NumberFormat`. */
import { type Case, chooser, LOCALES, literal } from './case.js';

const CURRENCIES = Intl.supportedValuesOf('currency');
const USUAL_CURRENCIES = ['USD', 'EUR', 'GBP', 'JPY', 'SEK', 'CAD', 'CHF', 'inr', 'KWD'];
const ROUNDING_MODES = 'ceil floor expand trunc halfCeil halfFloor halfExpand halfTrunc halfEven'.split(' ');
const EDGES = ['0', '-0', 'NaN', 'Infinity', '-Infinity', '1e21', '1e-9', '-0.0004', '999.9995', '999999.5', '1.005'];

export function randomNumbers(seed: number, count: number): Case[] {
  const { below, pick, maybe } = chooser(seed);
  const digits = (most: number) => Array.from({ length: below(most + 1) }, () => pick([...'00123456789999'])).join('');
  const whole = (most: number) => `${pick(['', '', '-'])}${1 + below(9)}${digits(most)}`;
  const values = [
    () => pick(EDGES),
    () => `${whole(3)}.${digits(3)}5`,
    () => `${pick(['', '-'])}0.${digits(4)}5`,
    () => `${whole(14)}.${digits(2)}0`,
    () => `${whole(24)}n`,
  ];
  const styles = [
    () => ({}),
    () => ({ style: 'percent' }),
    () => ({
      style: 'currency',
      currency: pick(pick([CURRENCIES, USUAL_CURRENCIES])),
      currencyDisplay: maybe(25, ['code', 'narrowSymbol', 'symbol', 'name']),
      currencySign: maybe(20, ['accounting']),
    }),
  ];
  const precisions = [
    () => ({}),
    () => ({ minimumFractionDigits: maybe(50, [0, 1, 2, 4]), maximumFractionDigits: maybe(70, [0, 1, 2, 3, 6]) }),
    () => ({ minimumSignificantDigits: maybe(30, [1, 2, 3]), maximumSignificantDigits: maybe(80, [1, 3, 5]) }),
  ];
  return Array.from({ length: count }, () => {
    const options = {
      ...pick(styles)(),
      ...pick(precisions)(),
      ...maybe(25, [{ notation: 'compact' }, { notation: 'compact' }, { notation: 'compact', compactDisplay: 'long' }]),
      minimumIntegerDigits: maybe(10, [2, 5]),
      useGrouping: maybe(15, [false, true, 'min2', 'auto']),
      signDisplay: maybe(20, ['always', 'exceptZero', 'negative', 'never']),
      roundingMode: maybe(15, ROUNDING_MODES),
      trailingZeroDisplay: maybe(10, ['stripIfInteger']),
    };
    const [given, value] = [`'${pick(LOCALES)}', ${literal(options)}`, pick(values)()];
    const format = `new Intl.NumberFormat(${given})`;
    const codes = [
      `(${value}).toLocaleString(${given})`,
      `${format}.formatToParts(${value})`,
      `${format}.format('${whole(20)}.${digits(4)}5')`,
    ];
    // Versions of Node give the resolved options in different orders.
    return { code: below(10) === 0 ? `Object.entries(${format}.resolvedOptions()).sort()` : pick(codes) };
  });
}

/** Every currency that Node lists, in every locale. */
export const CURRENCY_SYMBOLS: Case[] = CURRENCIES.map((currency) => ({
  code: `${literal(LOCALES)}.map((locale) => (1.2345).toLocaleString(locale, { style: 'currency', currency: '${currency}' }))`,
}));
