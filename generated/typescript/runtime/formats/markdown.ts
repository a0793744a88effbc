/** A Markdown table. Markdown parsers pad a short row and cut a long one in silence, so the cells are counted first. */
import { type Found, Refusal, severalValues } from './found.js';
import { loadParser } from './packages.js';
import { raggedRow, tableOf } from './table.js';
import { trim } from './text.js';

/** The parser needs far more memory than the cells do, so it gets a long table in parts. */
const ROWS_AT_ONCE = 1000;

interface MarkdownIt {
  block: { parse(source: string, parser: MarkdownIt, env: object, tokens: Token[]): void };
}

interface Token {
  type: string;
  content: string;
}

/** Whether a trimmed line is the rule under a header, such as `|---|:-:|`. */
export function isRule(line: string): boolean {
  if (!line.includes('|') || /[^|:\- \t]/.test(line)) return false;
  return ruleCells(line).every((cell) => /^:?-+:?$/.test(cell));
}

function ruleCells(line: string): string[] {
  return line.replace(/^\|/, '').replace(/\|$/, '').split('|').map(trim);
}

/** Reads a table's trimmed lines: the header, the rule and the rows. */
export function readTable([header = '', rule = '', ...body]: readonly string[]): Found {
  const columns = ruleCells(rule).length;
  const rows = [header, ...body].map(
    (line) => `${line.startsWith('|') ? '' : '|'}${line}${isClosed(line) ? '' : ' |'}`,
  );
  for (const [index, row] of rows.entries()) {
    const cells = row.split('|').length - row.split('\\|').length - 1;
    if (index === 0 && cells !== columns)
      throw new Refusal("the table's header and the rule under it differ in length");
    if (index > 0 && isRule(row) && ruleCells(row).every((cell) => cell.length >= 3)) throw severalValues();
    if (cells !== columns) throw raggedRow(index, cells, columns);
  }
  if (isClosed(header) && !isClosed(body.at(-1) ?? header)) {
    throw new Refusal("the table's last row has no closing `|`, so it may be cut short");
  }

  const parser = new (loadParser<new () => MarkdownIt>('markdown'))();
  const top = `${'|x'.repeat(columns)}|\n${'|-'.repeat(columns)}|\n`;
  const table: string[][] = [];
  for (let at = 0; at < rows.length; at += ROWS_AT_ONCE) {
    const tokens: Token[] = [];
    parser.block.parse(top + rows.slice(at, at + ROWS_AT_ONCE).join('\n'), parser, {}, tokens);
    const cells = tokens.filter((token) => token.type === 'inline').map((token) => token.content);
    for (let start = columns; start < cells.length; start += columns) table.push(cells.slice(start, start + columns));
  }
  if (table.length !== rows.length) throw new Refusal('the table is not valid Markdown');
  return tableOf(table, 'markdown');
}

function isClosed(line: string): boolean {
  return line.length > 1 && line.endsWith('|') && !line.endsWith('\\|');
}
