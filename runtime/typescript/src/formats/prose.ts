/**
 * Finds the one value or table amid prose, in a single pass. Anything that looks like the rest of a larger value ends
 * the search, so that a part is never taken for the whole.
 */
import { readsAsFailure, refuseFailure } from './error-text.js';
import { type Format, type Found, isContainer, noData, Refusal, severalValues } from './found.js';
import { readJson, scanJson, wordAt } from './json.js';
import { isRule, readTable } from './markdown.js';
import { scanPython } from './python.js';
import { closes, type Fence, fenceOf, filledLines, isSpace, lineEnd, trim } from './text.js';

/** A fence in any other language holds code. */
const DATA_LANGUAGES = ['', 'json', 'text', 'txt', 'plaintext', 'markdown', 'md'];
const ENDS_LINE = /(?:[ \t]*<\/[^<>\n]*>){0,8}[ \t]*(?:```)?(?:\n|$)/y;
/** A line of a log starts with its level or its time. */
const LOG_LINE = /^\[?(?:(?:INFO|DEBUG|WARN|WARNING|ERROR|TRACE)\b|\d{4}-\d\d-\d\d[ T](?:\d|[A-Z]{4}))/;
const YAML_KEY = /^(?:- )?[a-z_][\w.-]*:(?: |$)/;

interface Candidate {
  found: Found;
  /** The candidate's line up to the value, or else the line above it. */
  label: string;
  /** True if it would be no surprise as one field of a YAML text. */
  fitsYaml: boolean;
  /** True if it is one item of a list (`- [1, 2]`), is on one line of a log, or is assigned in a program or settings. */
  isPart: boolean;
}

/** `text` is trimmed, and has Unix line ends. With a format, only that kind of data is looked for. */
export function findInProse(text: string, format: Format | undefined): Found {
  return new Search(text, format).run();
}

function damaged(): Refusal {
  return new Refusal(
    'the text holds data that is damaged, cut short or in another format',
    'ask the tool for less, or read it as text; for a Python value amid prose, give the format `python`',
  );
}

class Search {
  readonly #text: string;
  readonly #format: Format | undefined;
  #candidate: Candidate | undefined;
  #table: string[] | undefined;
  /** The last line that was not blank. */
  #previous = '';
  /** The lines that look like a field of YAML. */
  #yamlKeys = 0;
  #isDiff = false;

  constructor(text: string, format: Format | undefined) {
    this.#text = text;
    this.#format = format;
  }

  run(): Found {
    const text = this.#text;
    let fence: Fence | undefined;
    let [hasStrayRow, hasStrayPipe, isOnlyTable] = [false, false, false];
    for (let at = 0, end = 0; at < text.length; at = end + 1) {
      end = lineEnd(text, at);
      const line = trim(text.slice(at, end));
      if (!line) continue;
      if (fence ? closes(line, fence) : fenceOf(line)) {
        fence = fence ? undefined : fenceOf(line);
      } else if (fence && !this.#mayHoldData(fence)) {
        continue;
      } else if (line.includes('|') && isRule(trim(text.slice(end + 1, lineEnd(text, end + 1))))) {
        end = this.#takeTable(at);
        isOnlyTable = at === 0 && end === text.length;
      } else {
        hasStrayRow ||= line.startsWith('|');
        hasStrayPipe ||= line.includes('|');
        this.#isDiff ||= line.startsWith('@@ -');
        if (YAML_KEY.test(line)) this.#yamlKeys++;
        if (this.#format !== 'markdown' && !this.#takeScalar(line, end)) end = this.#takeContainers(at, end, line);
      }
      this.#previous = line;
    }

    if (this.#table) {
      // A row starts with `|` only if the header does.
      const isBroken = this.#table[0]?.startsWith('|') ? hasStrayRow : hasStrayPipe;
      if (isBroken) throw new Refusal('the text has a row outside its table');
      return { ...readTable(this.#table), amidProse: !isOnlyTable };
    }
    if (!this.#candidate || (!this.#format && this.#isInOtherText(this.#candidate))) throw noData(this.#format);
    if (readsAsFailure(this.#candidate.label)) throw refuseFailure();
    return { ...this.#candidate.found, amidProse: true };
  }

  /** Whether the text around a value is not prose but YAML, code, a list, a log or a diff, of which the value is a part. */
  #isInOtherText({ fitsYaml, isPart }: Candidate): boolean {
    return isPart || this.#isDiff || (fitsYaml && this.#yamlKeys > 1);
  }

  #mayHoldData({ language }: Fence): boolean {
    return DATA_LANGUAGES.includes(language) || (this.#format === 'python' && ['python', 'py'].includes(language));
  }

  #checkIsFirst(): void {
    if (this.#candidate || this.#table) throw severalValues();
  }

  /** Takes the lines from `start` on that have a `|`, and gives the end of the last. */
  #takeTable(start: number): number {
    const lines: string[] = [];
    let at = start;
    for (; at < this.#text.length; at = lineEnd(this.#text, at) + 1) {
      const line = trim(this.#text.slice(at, lineEnd(this.#text, at)));
      if (!line.includes('|')) break;
      lines.push(line);
    }
    if (!this.#format || this.#format === 'markdown') {
      this.#checkIsFirst();
      this.#table = lines;
    }
    return at - 1;
  }

  /** Prose is full of numbers and quotations, so one counts only if it is all that a section, tag or fence holds. */
  #takeScalar(line: string, end: number): boolean {
    if (/^[[{]/.test(line) || !/^(?:#|```|~~~|<[^/])|:$/.test(this.#previous)) return false;
    const found = readJson(line);
    if (!found) return false;
    const [next = '#'] = filledLines(this.#text.slice(end));
    if (!/^(?:#|```|~~~|<\/)/.test(next)) return false;
    const inner = typeof found.value === 'string' ? readJson(trim(found.value)) : undefined;
    this.#checkIsFirst();
    const value = isContainer(inner?.value) ? inner : found;
    this.#candidate = { found: value, label: this.#previous, fitsYaml: true, isPart: false };
    return true;
  }

  /** Looks at each bracket of a line. Gives the line's end, which is a later one if a value ran over several lines. */
  #takeContainers(start: number, end: number, line: string): number {
    const text = this.#text;
    /** Brackets that are prose, such as `[INFO]`. Nothing inside them is a candidate. */
    let open = 0;
    let hasPassedData = false;
    /** No text is scanned twice, or a line of many brackets would take quadratic time. */
    let scannedTo = start;
    for (let at = start; at < end; at++) {
      const next = text[at];
      if (next === ']' || next === '}') {
        if (open > 0) open--;
        else if (end - at <= 2 && /^.,?$/.test(text.slice(at, end))) throw damaged();
      }
      if ((next !== '[' && next !== '{') || open++ > 0 || at < scannedTo) continue;

      let labelEnd = at;
      while (labelEnd > start && isSpace(text[labelEnd - 1])) labelEnd--;
      const before = text.slice(start, labelEnd);
      const startsLine = before === '';
      const isIntroduced = startsLine || before.endsWith(':') || endsWithTag(before);
      const scan = this.#format === 'python' ? scanPython(text, at) : scanJson(text, at);
      if (!scan.found) {
        const scanned = text.slice(at, scan.failedAt + 1);
        if (startsLine && (next === '{' || scanned.includes(','))) throw damaged();
        if (scan.failedAt > end || scan.failedAt === text.length) throw damaged();
        const hasString = /["']/.test(scanned);
        if (isIntroduced && (hasString || startsAsPython(text, scan.failedAt))) throw damaged();
        if (hasString) break;
        scannedTo = scan.failedAt;
        continue;
      }

      const source = text.slice(at, scan.end);
      ENDS_LINE.lastIndex = scan.end;
      if (!ENDS_LINE.test(text)) {
        const hasString = /["']/.test(source);
        const isLink = text[scan.end] === '(';
        if (scan.end > end || (startsLine && !isLink && (hasString || text[scan.end] === ','))) throw damaged();
        hasPassedData ||= hasString;
      } else if (isIntroduced || !isProse(source, text.charAt(at - 1))) {
        if (before.endsWith(',') || (/^["']/.test(line) && /["']:$/.test(before))) throw damaged();
        if (hasPassedData) throw severalValues();
        this.#checkIsFirst();
        const label = startsLine ? this.#previous : text.slice(start, scan.end);
        const fitsYaml = isSpace(text[start]) || (!startsLine && !source.includes(':'));
        const valueLineEnd = lineEnd(text, scan.end);
        const hasOtherLines = start > 0 || valueLineEnd < text.length;
        const isPart =
          hasOtherLines && (before.endsWith('=') || ['-', '*', '+'].includes(trim(before)) || LOG_LINE.test(before));
        this.#candidate = { found: scan.found, label, fitsYaml, isPart };
        return valueLineEnd;
      }
      if (scan.end > end) throw damaged();
      open = 0;
      at = scan.end - 1;
    }
    if (open > 0 && /[[{(,]$/.test(line)) throw damaged();
    return end;
  }
}

/** An arrow, as in `GET /a => [200]`, is no tag. */
function endsWithTag(text: string): boolean {
  return text.endsWith('>') && !text.endsWith('=>') && !text.endsWith('->');
}

/** Whether a tuple, a call or one of Python's constants starts at `at`. */
function startsAsPython(text: string, at: number): boolean {
  const word = wordAt(text, at);
  return text[at + word.length] === '(' || ['None', 'True', 'False'].includes(word);
}

/** Whether brackets at the end of a sentence are a footnote (`see [1]`), a box to tick (`- [ ]`) or an index (`a[0]`). */
function isProse(source: string, before: string): boolean {
  return /^.[\d ]*.$/.test(source) || (source.startsWith('[') && /[\w\])]/.test(before));
}
