/** CSV with a header, whose delimiter is a comma, a semicolon or a tab. */
import { type Found, noData, Refusal } from './found.js';
import { loadParser } from './packages.js';
import { raggedRow, tableOf } from './table.js';

const DELIMITERS = new Map([
  [',', 'a comma'],
  [';', 'a semicolon'],
  ['\t', 'a tab'],
]);

interface CsvParse {
  parse(text: string, options: object): string[][];
}

export function readCsv(text: string): Found {
  // Excel's way to name the delimiter.
  const [line, named] = /^sep=([,;\t])(?=[\r\n])/.exec(text) ?? [];
  if (line && named) return tableOf(rowsOf(text.slice(line.length), named), 'csv');

  const [likeliest, ...others] = delimitersInHeader(text);
  if (likeliest === undefined) return oneColumn(text);
  const attempts = [likeliest, ...others].map((delimiter) => ({ delimiter, rows: attempt(text, delimiter) }));
  const [fit, rival] = attempts.filter(({ rows }) => Array.isArray(rows));
  if (fit && rival) throw ambiguous(fit.delimiter, rival.delimiter);
  const rows = (fit ?? attempts[0])?.rows;
  if (!Array.isArray(rows)) throw rows;
  // A sentence such as "Sorry, no results" is not a table without rows.
  if (rows.length === 1 && rows[0]?.some((cell) => cell.startsWith(' '))) throw noData('csv');
  return tableOf(rows, 'csv');
}

function attempt(text: string, delimiter: string): string[][] | Refusal {
  try {
    return rowsOf(text, delimiter);
  } catch (thrown) {
    if (thrown instanceof Refusal) return thrown;
    throw thrown;
  }
}

function oneColumn(text: string): Found {
  const rows = rowsOf(text, ',');
  // A line such as "No results" is not a table without rows, and a table with `|` has more than one column.
  if (rows.length < 2 || rows.every(([cell]) => cell?.includes('|'))) throw noData('csv');
  // The first line may be a title above a table with another delimiter.
  const other = [';', '\t'].find((delimiter) => rows.slice(1).every(([cell]) => cell?.includes(delimiter)));
  if (other) throw ambiguous(',', other);
  return tableOf(rows, 'csv');
}

function ambiguous(one: string, other: string): Refusal {
  return new Refusal(
    `the CSV's delimiter could be ${DELIMITERS.get(one)} or ${DELIMITERS.get(other)}`,
    'read it as text, and parse it with a first line that names the delimiter, such as `sep=;`',
  );
}

/** The delimiters that the header has outside quotes, the most frequent first. */
function delimitersInHeader(text: string): string[] {
  const counts = new Map([...DELIMITERS.keys()].map((delimiter) => [delimiter, 0]));
  for (let at = text.search(/[^\r\n]|$/), startsCell = true; !endsLine(text[at]); ) {
    const count = counts.get(text.charAt(at));
    if (count !== undefined) counts.set(text.charAt(at), count + 1);
    at = startsCell && text[at] === '"' ? (quotedEnd(text, at) ?? text.length) : at + 1;
    startsCell = count !== undefined;
  }
  const present = [...counts].filter(([, count]) => count > 0);
  return present.sort((one, other) => other[1] - one[1]).map(([delimiter]) => delimiter);
}

function rowsOf(text: string, delimiter: string): string[][] {
  checkQuotes(text, delimiter);
  const { parse } = loadParser<CsvParse>('csv');
  const options = { delimiter, record_delimiter: ['\r\n', '\n', '\r'], relax_quotes: true, skip_empty_lines: true };
  try {
    return parse(text, options);
  } catch (error) {
    // With the quotes in order, only the length of a row can be wrong.
    const { records, record } = error as { records: number; record?: string[] };
    if (!record) throw error;
    throw raggedRow(records, record.length, parse(text, { ...options, to: 1 })[0]?.length ?? 0);
  }
}

/** A parser that allows a quote within a cell, as in `5" disk`, also lets a broken quoted cell pass. */
function checkQuotes(text: string, delimiter: string): void {
  const isEdge = (at: number): boolean => text[at] === delimiter || endsLine(text[at]);
  for (let at = text.indexOf('"'); at >= 0; ) {
    const end = isEdge(at - 1) ? quotedEnd(text, at) : at + 1;
    if (end === undefined) throw new Refusal('the CSV ends inside a quoted cell, so it may be cut short');
    if (isEdge(at - 1) && !isEdge(end)) throw new Refusal('a cell of the CSV goes on after its closing quote');
    at = text.indexOf('"', end);
  }
}

function quotedEnd(text: string, start: number): number | undefined {
  let at = text.indexOf('"', start + 1);
  while (at >= 0 && text[at + 1] === '"') at = text.indexOf('"', at + 2);
  return at < 0 ? undefined : at + 1;
}

function endsLine(character: string | undefined): boolean {
  return character === undefined || character === '\n' || character === '\r';
}
