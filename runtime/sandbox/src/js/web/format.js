// The console's `%` placeholders, and its durations.
import { load } from 'toolbind:host';

const inspector = () => /** @type {typeof import('./inspect.js')} */ (load('web/inspect.js'));

/** @param {number | bigint} number */
function showNumber(number) {
  if (typeof number === 'bigint') return `${number}n`;
  return Object.is(number, -0) ? '-0' : String(number);
}

/** @param {unknown} value */
function asText(value) {
  if (typeof value === 'number' || typeof value === 'bigint') return showNumber(value);
  if (typeof value !== 'object' || value === null) return String(value);
  const describesItself = [value.toString, Reflect.get(value, Symbol.toPrimitive)].some(
    (method) => typeof method === 'function' && !String(method).includes('[native code]'),
  );
  return describesItself ? String(value) : inspector().inspect(value);
}

/** @param {unknown} value */
function asJson(value) {
  try {
    return String(JSON.stringify(value));
  } catch (error) {
    if (error instanceof TypeError && error.message.includes('circular')) return '[Circular]';
    throw error;
  }
}

/** @param {(value: any) => number | bigint} convert @returns {(value: unknown) => string} */
const numeric = (convert) => (value) => (typeof value === 'symbol' ? 'NaN' : showNumber(convert(value)));

/** @type {Record<string, (value: unknown) => string>} */
const PLACEHOLDERS = {
  '%s': asText,
  '%d': numeric((value) => (typeof value === 'bigint' ? value : Number(value))),
  // biome-ignore lint/correctness/useParseIntRadix: `%i` reads a 0x prefix
  '%i': numeric((value) => (typeof value === 'bigint' ? value : Number.parseInt(value))),
  '%f': numeric(Number.parseFloat),
  '%j': asJson,
  '%o': (value) => inspector().inspect(value, { showHidden: true }),
  '%O': (value) => inspector().inspect(value),
  '%c': () => '',
};

/**
 * Gives the filled template, followed by the values that it had no place for.
 * @param {string} template @param {unknown[]} values
 */
export function applyFormat(template, values) {
  let used = 0;
  const text = template.replace(/%./gs, (placeholder) => {
    if (placeholder === '%%') return '%';
    const convert = PLACEHOLDERS[placeholder];
    return convert && used < values.length ? convert(values[used++]) : placeholder;
  });
  return [text, ...values.slice(used)];
}

/** @param {number} milliseconds */
export function formatDuration(milliseconds) {
  if (milliseconds < 1000) return `${Number(milliseconds.toFixed(3))}ms`;
  if (milliseconds < 60_000) return `${(milliseconds / 1000).toFixed(3)}s`;
  const seconds = ((milliseconds % 60_000) / 1000).toFixed(3).padStart(6, '0');
  return `${Math.floor(milliseconds / 60_000)}:${seconds} (m:ss.mmm)`;
}
