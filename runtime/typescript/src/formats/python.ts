/** Reads what Python's `repr` and `pprint` print, by rewriting it as JSON. Nothing is evaluated. */
import { type Found, MOST_DEPTH, repeatedKey, type Scan, tooDeep } from './found.js';
import { closingQuote, fromJson, isFiniteNumber, wordAt } from './json.js';
import { isoDate } from './python-dates.js';
import { decimalAsNumber, unescapeString } from './python-scalars.js';
import { isSpace, trim } from './text.js';

const CONSTANTS = new Map(
  Object.entries({ None: 'null', True: 'true', False: 'false', nan: 'null', inf: 'null', '-inf': 'null' }),
);
/** Any other bare name is refused, or `[INFO]` would be a list, and a `true` in damaged JSON a string. */
const NAMED_VALUES = ['Ellipsis', 'NotImplemented', 'NaT', 'datetime.timezone.utc'];
const COMPLEX = /^(?:[\d.e+-]|nan|inf){1,60}j$/;

/** Thrown where the text stops being Python. */
const NOT_PYTHON = Symbol('not Python');

export function scanPython(text: string, start: number): Scan {
  const reader = new Reader(text, start);
  try {
    const found = fromJson(reader.value(0), 'python');
    return found ? { found, end: reader.at } : { failedAt: reader.at - 1 };
  } catch (thrown) {
    if (thrown === NOT_PYTHON) return { failedAt: reader.at };
    throw thrown;
  }
}

/** Reads a trimmed text that is one Python value. */
export function readPython(text: string): Found | undefined {
  const scan = scanPython(text, 0);
  return scan.found && scan.end === text.length ? scan.found : undefined;
}

/** Each method that reads a value gives it as JSON. */
class Reader {
  readonly #text: string;
  at: number;

  constructor(text: string, start: number) {
    this.#text = text;
    this.at = start;
  }

  value(depth: number): string {
    this.#skipSpace();
    const start = this.at;
    const next = this.#text[start];
    // This is how a list or dict that contains itself is printed.
    if (depth > 0 && (this.#take('[...]') || this.#take('{...}') || this.#take('(...)'))) return this.#source(start);
    if (next === '[' || next === '(' || next === '{') {
      if (depth >= MOST_DEPTH) throw tooDeep();
      this.at++;
      if (next === '[') return this.#list([], ']', depth + 1);
      return next === '(' ? this.#tuple(start, depth + 1) : this.#dictOrSet(depth + 1);
    }
    if (next === '<') {
      this.#skipNested('<', '>');
      return this.#source(start);
    }
    if (this.#isAtQuote()) return JSON.stringify(this.#strings());
    return this.#word(depth);
  }

  #word(depth: number): string {
    const start = this.at;
    const word = wordAt(this.#text, start);
    this.at += word.length;
    if (word === 'u' && this.#isAtQuote()) return JSON.stringify(this.#strings());
    if (word === 'b' && this.#isAtQuote()) {
      this.#rawString();
      return this.#source(start);
    }
    if (this.#text[this.at] === '(' && /^[A-Za-z_]/.test(word)) return this.#call(word, start, depth);
    if (isFiniteNumber(word)) return word;
    const json = NAMED_VALUES.includes(word) || COMPLEX.test(word) ? this.#source(start) : CONSTANTS.get(word);
    if (json !== undefined) return json;
    this.at = start;
    throw NOT_PYTHON;
  }

  /** Reads the items that follow those given, and the closing bracket. */
  #list(items: string[], close: string, depth: number): string {
    while (this.#hasMore(items.length, close)) items.push(this.value(depth));
    return `[${items.join(',')}]`;
  }

  #hasMore(count: number, close: string): boolean {
    if (this.#takeAfterSpace(close)) return false;
    if (count === 0) return true;
    this.#expect(',');
    return !this.#takeAfterSpace(close);
  }

  #tuple(start: number, depth: number): string {
    if (this.#takeAfterSpace(')')) return '[]';
    const first = this.value(depth);
    const last = this.#text[this.at - 1];
    if (!this.#takeAfterSpace(')')) return this.#list([first], ')', depth);
    // Without a comma it is no tuple. Python prints such brackets around a complex number or a long string.
    if (last === 'j') return this.#source(start);
    if (last === "'" || last === '"') return first;
    throw NOT_PYTHON;
  }

  #dictOrSet(depth: number): string {
    const members = new Map<string, string>();
    while (this.#hasMore(members.size, '}')) {
      const start = this.at;
      const json = this.value(depth);
      const source = this.#text.slice(start, this.at);
      if (!this.#takeAfterSpace(':')) {
        if (members.size > 0) throw NOT_PYTHON;
        return this.#list([json], '}', depth);
      }
      // A key is written as `json.dumps` would write it. A tuple or `nan` keeps its source text.
      const keepsSource = /^[[{]/.test(json) || (json === 'null' && source !== 'None');
      const key = json.startsWith('"') ? json : JSON.stringify(keepsSource ? source : json);
      if (members.has(key)) throw repeatedKey(JSON.parse(key));
      members.set(key, `${key}:${this.value(depth)}`);
    }
    return `{${[...members.values()].join(',')}}`;
  }

  #call(name: string, start: number, depth: number): string {
    if (name === 'set' || name === 'frozenset') {
      this.at++;
      if (this.#takeAfterSpace(')')) return '[]';
      if (this.#text[this.at] !== '{' && this.#text[this.at] !== '[') throw NOT_PYTHON;
      const items = this.value(depth);
      this.#expect(')');
      return items;
    }
    const open = this.at;
    this.#skipNested('(', ')');
    const inside = trim(this.#text.slice(open + 1, this.at - 1));
    const isOneString = /^['"]/.test(inside) && closingQuote(inside, 0) === inside.length - 1;
    const text = isOneString ? unescapeString(inside.slice(1, -1)) : isoDate(name, inside);
    if (text === undefined) return this.#source(start);
    const number = name === 'Decimal' || name === 'decimal.Decimal' ? decimalAsNumber(text) : undefined;
    return number ?? JSON.stringify(text);
  }

  /** Moves past a bracket and its partner. What is between them can be anything that a class chooses to print. */
  #skipNested(open: string, close: string): void {
    const text = this.#text;
    for (let depth = 0; this.at < text.length; ) {
      // The apostrophe in `<User: O'Hare>` starts no string, and the arrow in `<f() -> int>` closes nothing.
      const before = this.#isAtQuote() ? text.slice(Math.max(0, this.at - 2), this.at) : undefined;
      if (before !== undefined && /(?:\W|\Wb|\Wu)$/.test(before)) {
        this.#rawString();
      } else if (!this.#take('->')) {
        const next = text[this.at++];
        if (next === open) depth++;
        else if (next === close && --depth === 0) return;
      }
    }
    throw NOT_PYTHON;
  }

  /** Reads a string, which `pprint` may have split over several lines. */
  #strings(): string {
    for (let joined = '', isFirst = true; ; isFirst = false) {
      const quote = this.#text[this.at];
      const part = unescapeString(this.#rawString());
      if (part === undefined) throw NOT_PYTHON;
      // Python uses double quotes only around an apostrophe. Other such parts are more likely JSON that lacks a comma.
      const mayBeJoined = quote === "'" || part.includes("'");
      if (!isFirst && !mayBeJoined) throw NOT_PYTHON;
      joined += part;
      const end = this.at;
      this.#skipSpace();
      if (mayBeJoined && this.#isAtQuote() && this.#text.slice(end, this.at).includes('\n')) continue;
      this.at = end;
      return joined;
    }
  }

  #rawString(): string {
    const start = this.at;
    this.at = closingQuote(this.#text, start);
    if (this.#text[this.at] !== this.#text[start]) throw NOT_PYTHON;
    return this.#text.slice(start + 1, this.at++);
  }

  #source(start: number): string {
    return JSON.stringify(this.#text.slice(start, this.at));
  }

  #isAtQuote(): boolean {
    return this.#text[this.at] === "'" || this.#text[this.at] === '"';
  }

  #skipSpace(): void {
    while (isSpace(this.#text[this.at])) this.at++;
  }

  #take(token: string): boolean {
    const isNext = this.#text.startsWith(token, this.at);
    if (isNext) this.at += token.length;
    return isNext;
  }

  #takeAfterSpace(token: string): boolean {
    this.#skipSpace();
    return this.#take(token);
  }

  #expect(token: string): void {
    if (!this.#takeAfterSpace(token)) throw NOT_PYTHON;
  }
}
