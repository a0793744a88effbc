/** Turns the rows of a Markdown table or CSV into objects. */
import { platform } from '../platform.js';
import { excerpt, type Format, type Found, Refusal } from './found.js';

/** Every row repeats the names of the columns, so a small text with a long header could fill the memory. */
const MOST_KEY_BYTES = 256 << 20;

export function raggedRow(row: number, cells: number, columns: number): Refusal {
  return new Refusal(`the header has ${columns} ${columns === 1 ? 'cell' : 'cells'}, but row ${row} has ${cells}`);
}

/** The first row is the header, and all are equally long. */
export function tableOf([header = [], ...rows]: readonly string[][], format: Format): Found {
  const names = new Set<string>();
  for (const name of header) {
    if (names.has(name)) throw new Refusal(`two columns are both named \`${excerpt(name, 40)}\``);
    names.add(name);
  }
  if (platform.byteLength(header.join('')) * rows.length > MOST_KEY_BYTES) {
    throw new Refusal('the names of the columns, repeated for each row, come to more than 256 MiB');
  }
  // Unlike an assignment, `fromEntries` makes an ordinary key of `__proto__`.
  const value = rows.map((row) => Object.fromEntries(header.map((name, column) => [name, row[column]])));
  return { value, format, amidProse: false, json: '' };
}
