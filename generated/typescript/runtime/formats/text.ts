/** Lines, spaces and Markdown's code fences. */
import { Refusal, severalValues } from './found.js';

export function isSpace(character: string | undefined): boolean {
  return character === ' ' || character === '\n' || character === '\t' || character === '\r';
}

/** Trims only what JSON counts as space. `String.trim` and Rust's `trim` disagree on the rest. */
export function trim(text: string): string {
  let [start, end] = [0, text.length];
  while (isSpace(text[start])) start++;
  while (end > start && isSpace(text[end - 1])) end--;
  return text.slice(start, end);
}

export function withoutBom(text: string): string {
  return text.replace(/^\ufeff+/, '');
}

export function withUnixLineEnds(text: string): string {
  return text.includes('\r') ? text.replace(/\r\n?/g, '\n') : text;
}

/** Where the line that holds `at` ends. */
export function lineEnd(text: string, at: number): number {
  const end = text.indexOf('\n', at);
  return end < 0 ? text.length : end;
}

/** The lines that are not blank, trimmed. */
export function* filledLines(text: string): Generator<string, void, undefined> {
  for (let at = 0; at < text.length; ) {
    const end = lineEnd(text, at);
    const line = trim(text.slice(at, end));
    if (line) yield line;
    at = end + 1;
  }
}

export interface Fence {
  /** The backticks or tildes. */
  marks: string;
  /** In lower case, and empty if there is none. */
  language: string;
}

/** The fence that a line opens or closes. */
export function fenceOf(line: string): Fence | undefined {
  const marks = /^(?:```+|~~~+)/.exec(line)?.[0];
  if (marks === undefined || line.includes('`', marks.length)) return undefined;
  return { marks, language: (trim(line.slice(marks.length)).split(' ', 1)[0] ?? '').toLowerCase() };
}

export function closes(line: string, open: Fence): boolean {
  return line.startsWith(open.marks) && fenceOf(line)?.language === '';
}

/**
 * What is inside the one fence that names one of these languages, or that starts the text and names none. An indented
 * fence does not count, since it may be part of a YAML string.
 */
export function fencedText(text: string, languages: readonly string[]): string | undefined {
  let inside: string | undefined;
  let open: { fence: Fence; start: number; isWanted: boolean } | undefined;
  for (let at = 0; at < text.length; ) {
    const end = lineEnd(text, at);
    const line = text.slice(at, end);
    if (!open) {
      const fence = fenceOf(line);
      if (fence) open = { fence, start: end + 1, isWanted: fence.language ? languages.includes(fence.language) : !at };
    } else if (closes(line, open.fence)) {
      if (open.isWanted && inside !== undefined) throw severalValues();
      if (open.isWanted) inside = text.slice(open.start, at);
      open = undefined;
    }
    at = end + 1;
  }
  if (open?.isWanted) throw new Refusal('the text ends inside a code fence, so it may be cut short');
  return inside;
}
