/** JSON and JSON lines. The Python and YAML readers write JSON too, so numbers behave the same in every format. */
import { isObject, parseContainer } from '../json.js';
import { type Format, type Found, MOST_DEPTH, type Scan, tooDeep } from './found.js';
import { filledLines, isSpace } from './text.js';

const WORD = /[\w.+-]*/y;
const NUMBER = /^-?\d+(?:\.\d*)?(?:[eE][+-]?\d+)?$/;
const QUOTE_OR_ESCAPE = /["'\\\n]/g;

/** The value of JSON text, or undefined if it is invalid. */
export function fromJson(json: string, format: Format, bigInts = false): Found | undefined {
  const parsed = parseContainer(`[${json}]`, bigInts);
  return Array.isArray(parsed) ? { value: parsed[0], format, amidProse: false, json } : undefined;
}

/** The number or name that starts at `at`. */
export function wordAt(text: string, at: number): string {
  WORD.lastIndex = at;
  return WORD.exec(text)?.[0] ?? '';
}

export function isFiniteNumber(word: string): boolean {
  return NUMBER.test(word) && Number.isFinite(Number(word));
}

/** The position of the quote that closes the string at `start`, or else of the end of its line. */
export function closingQuote(text: string, start: number): number {
  QUOTE_OR_ESCAPE.lastIndex = start + 1;
  while (QUOTE_OR_ESCAPE.test(text)) {
    const at = QUOTE_OR_ESCAPE.lastIndex - 1;
    if (text[at] === text[start] || text[at] === '\n') return at;
    if (text[at] === '\\' && text[at + 1] !== '\n') QUOTE_OR_ESCAPE.lastIndex++;
  }
  return text.length;
}

/** Finds the end of the value at `start`, and writes null for NaN and the infinities. `JSON.parse` checks the grammar. */
export function scanJson(text: string, start: number): Scan {
  let [at, copied, depth, json] = [start, start, 0, ''];
  do {
    const next = text[at];
    if (next === '"') {
      at = closingQuote(text, at);
      if (text[at] !== '"') return { failedAt: at };
      at++;
    } else if (next === '[' || next === '{') {
      if (++depth > MOST_DEPTH) throw tooDeep();
      at++;
    } else if (depth > 0 && (next === ']' || next === '}')) {
      depth--;
      at++;
    } else if (depth > 0 && (next === ',' || next === ':' || isSpace(next))) {
      at++;
    } else {
      const word = wordAt(text, at);
      if (word === 'NaN' || word === 'Infinity' || word === '-Infinity') {
        json += `${text.slice(copied, at)}null`;
        copied = at + word.length;
      } else if (word !== 'true' && word !== 'false' && word !== 'null' && !isFiniteNumber(word)) {
        return { failedAt: at };
      }
      at += word.length;
    }
  } while (depth > 0);
  const found = fromJson(json + text.slice(copied, at), 'json');
  return found ? { found, end: at } : { failedAt: at - 1 };
}

/** Reads a trimmed text that is one JSON value. */
export function readJson(text: string): Found | undefined {
  const scan = scanJson(text, 0);
  return scan.found && scan.end === text.length ? scan.found : undefined;
}

/** Reads a text in which every line is a JSON value or blank. */
export function readJsonLines(text: string): Found | undefined {
  const items: Found[] = [];
  for (const line of filledLines(text)) {
    const item = readJson(line);
    if (!item) return undefined;
    items.push(item);
  }
  return listOf(items, 'jsonl');
}

export function listOf(items: readonly Found[], format: Format): Found {
  const json = `[${items.map((item) => item.json || JSON.stringify(item.value)).join(',')}]`;
  return { value: items.map((item) => item.value), format, amidProse: false, json };
}

/** The text in a value that only wraps one: a string, or `{"result": "text"}`. */
export function wrappedText(value: unknown): string | undefined {
  const inner = isObject(value) && 'result' in value && Object.keys(value).length === 1 ? value.result : value;
  return typeof inner === 'string' ? inner : undefined;
}
