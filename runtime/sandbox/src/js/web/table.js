// The text of `console.table`.
import { inspect } from './inspect.js';
import { padding, widthOf } from './layout.js';

/** @typedef {[heading: string, cells: string[]]} Column */

/** @param {unknown} value */
const cell = (value) => inspect(value, { oneLine: true });

/** @param {Map<unknown, unknown> | Set<unknown>} collection @returns {Column[]} */
function collectionColumns(collection) {
  const values = [...collection.values()].map(cell);
  /** @type {Column[]} */
  const keys = collection instanceof Map ? [['Key', [...collection.keys()].map(cell)]] : [];
  return [['(iteration index)', values.map((_, index) => String(index))], ...keys, ['Values', values]];
}

/** @param {object} data @param {string[] | undefined} wanted @returns {Column[]} */
function recordColumns(data, wanted) {
  /** An object, so that numbered columns come first. @type {Record<string, string[]>} */
  const fields = Object.create(null);
  /** @type {string[]} */
  const primitives = [];
  Object.values(data).forEach((row, index) => {
    const isRecord = Object(row) === row;
    if (!isRecord && !wanted) primitives[index] = cell(row);
    for (const key of wanted ?? (isRecord ? Object.keys(row) : [])) {
      fields[key] ??= [];
      if (isRecord && Object.hasOwn(row, key)) fields[key][index] = cell(row[key]);
    }
  });
  /** @type {Column[]} */
  const values = primitives.length > 0 ? [['Values', primitives]] : [];
  return [['(index)', Object.keys(data)], ...Object.entries(fields), ...values];
}

/** @param {object} data @param {string[]} [wanted] */
export function table(data, wanted) {
  if (wanted !== undefined && !Array.isArray(wanted)) throw new TypeError('The columns of a table must be an array');
  const columns = data instanceof Map || data instanceof Set ? collectionColumns(data) : recordColumns(data, wanted);
  const widths = columns.map(([heading, cells]) =>
    cells.reduce((widest, text) => Math.max(widest, widthOf(text)), widthOf(heading)),
  );
  /** @param {string[]} texts */
  const line = (texts) => `│ ${texts.map((text, index) => text + padding(text, widths[index] ?? 0)).join(' │ ')} │`;
  /** @param {string} left @param {string} joint @param {string} right */
  const rule = (left, joint, right) => left + widths.map((width) => '─'.repeat(width + 2)).join(joint) + right;

  const body = (columns[0]?.[1] ?? []).map((_, row) => line(columns.map(([, cells]) => cells[row] ?? '')));
  const head = line(columns.map(([heading]) => heading));
  return [rule('┌', '┬', '┐'), head, rule('├', '┼', '┤'), ...body, rule('└', '┴', '┘')].join('\n');
}
