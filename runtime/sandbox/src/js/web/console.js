// Nearly every script loads this file, so the code for anything but plain text is loaded only when first used.
import { load, print } from 'toolbind:host';
import { loop } from '../main.js';

const formatter = () => /** @type {typeof import('./format.js')} */ (load('web/format.js'));
const inspector = () => /** @type {typeof import('./inspect.js')} */ (load('web/inspect.js'));
const tables = () => /** @type {typeof import('./table.js')} */ (load('web/table.js'));

let indent = '';
/** @type {Map<string, number>} */
const counts = new Map();
/** @type {Map<string, number>} */
const startTimes = new Map();

/** @param {unknown} value */
function show(value) {
  if (Object(value) === value) return inspector().inspect(value);
  if (typeof value === 'bigint') return `${value}n`;
  return Object.is(value, -0) ? '-0' : String(value);
}

/** @param {unknown[]} values @param {boolean} toStderr */
function write(values, toStderr) {
  const [first] = values;
  const hasFormat = values.length > 1 && typeof first === 'string' && first.includes('%');
  const text = (hasFormat ? formatter().applyFormat(first, values.slice(1)) : values).map(show).join(' ');
  loop.hasPrinted = true;
  print(`${indent}${indent ? text.replaceAll('\n', `\n${indent}`) : text}\n`.toWellFormed(), toStderr);
}

/** @param {unknown[]} values */
const log = (...values) => write(values, false);
/** @param {unknown[]} values */
const error = (...values) => write(values, true);

/** @param {string} heading @param {unknown[]} values */
function complain(heading, values) {
  if (typeof values[0] === 'string') error(`${heading}: ${values[0]}`, ...values.slice(1));
  else error(heading, ...values);
}

/** @param {unknown[]} label */
function group(...label) {
  if (label.length > 0) log(...label);
  indent += '  ';
}

/** @param {unknown[]} values */
function timeLog(label = 'default', ...values) {
  const start = startTimes.get(`${label}`);
  if (start === undefined) error(`Warning: No timer is named '${label}'`);
  else log('%s: %s', label, formatter().formatDuration(performance.now() - start), ...values);
}

export const console = {
  log,
  info: log,
  debug: log,
  dirxml: log,
  warn: error,
  error,
  group,
  groupCollapsed: group,
  groupEnd() {
    indent = indent.slice(2);
  },
  /** @param {unknown} value */
  dir: (value) => log(inspector().inspect(value)),
  /** @param {unknown} data @param {string[]} [columns] */
  table: (data, columns) => log(typeof data === 'object' && data ? tables().table(data, columns) : data),
  /** @param {unknown[]} values */
  trace: (...values) => complain('Trace', values),
  /** @param {unknown} condition @param {unknown[]} values */
  assert(condition, ...values) {
    if (!condition) complain('Assertion failed', values);
  },
  count(label = 'default') {
    const count = (counts.get(`${label}`) ?? 0) + 1;
    counts.set(`${label}`, count);
    log(`${label}: ${count}`);
  },
  countReset(label = 'default') {
    counts.delete(`${label}`);
  },
  time(label = 'default') {
    if (!startTimes.has(`${label}`)) startTimes.set(`${label}`, performance.now());
  },
  timeLog,
  timeEnd(label = 'default') {
    timeLog(label);
    startTimes.delete(`${label}`);
  },
  // Node's `clear` also does nothing when the output is not a terminal, and ours never is.
  clear() {},
};
