/** Turns a reply's text into data. The Rust runtime has the same readers, and one table of cases holds both to it. */

import { hasBigInteger } from '../big-integers.js';
import { platform } from '../platform.js';
import { readCsv } from './csv.js';
import { MOST_WRAPPERS, readsAsFailure, refuseFailure } from './error-text.js';
import { excerpt, FORMATS, type Format, type Found, isContainer, noData, Refusal, severalValues } from './found.js';
import { fromJson, listOf, readJson, readJsonLines, wrappedText } from './json.js';
import { findInProse } from './prose.js';
import { readPython } from './python.js';
import { fencedText, trim, withoutBom, withUnixLineEnds } from './text.js';
import { readYaml } from './yaml.js';

export { readsAsError } from './error-text.js';
export { FORMATS, type Format, type Found } from './found.js';

const MOST_BYTES = 64 << 20;
const QUOTED_CHARACTERS = 200;

export interface ParseOptions {
  /** Without it, the format is recognised, except for CSV and YAML. */
  format?: Format | undefined;
  /** Gives each integer past 2^53 as a BigInt. */
  bigInts?: boolean | undefined;
}

/** A text holds no data, or none that can be read without a guess. The message says why, and quotes the text's start. */
export class ParseError extends Error {
  override readonly name = 'ParseError';
  readonly help: string | undefined;

  constructor(message: string, help?: string) {
    super(message);
    this.help = help;
  }
}

/** Reads the data in a text. */
export function parse(text: string, options: ParseOptions = {}): Found {
  return parseBlocks([text], options);
}

/** Reads the data in the texts of a result's blocks. */
export function parseBlocks(texts: readonly string[], { format, bigInts }: ParseOptions = {}): Found {
  if (format !== undefined && !FORMATS.includes(format)) {
    throw new ParseError(`unknown format \`${excerpt(String(format), 40)}\`; the formats are ${FORMATS.join(', ')}`);
  }
  try {
    if (texts.reduce((sum, text) => sum + platform.byteLength(text), 0) > MOST_BYTES) {
      throw new Refusal('the text is larger than 64 MiB', 'ask the tool for less');
    }
    const found = readBlocks(texts.map(withoutBom).filter(trim), format);
    if (!bigInts || !hasBigInteger(found.json)) return found;
    return { ...found, value: fromJson(found.json, found.format, true)?.value };
  } catch (thrown) {
    if (!(thrown instanceof Refusal)) throw thrown;
    const start = excerpt(trim(withoutBom(thrown.text ?? texts.find(trim) ?? '')), QUOTED_CHARACTERS);
    throw new ParseError(start ? `${thrown.reason}: ${start}` : `${thrown.reason}: it is empty`, thrown.help);
  }
}

function readBlocks(texts: readonly string[], format: Format | undefined): Found {
  if (format === 'blocks') {
    return listOf(
      texts.map((text) => quoting(text, () => readWhole(trim(text)) ?? read(text, undefined, 0))),
      'blocks',
    );
  }
  if (texts.length < 2 || format === 'jsonl') return read(texts.join('\n'), format, 0);
  const items = format ? [] : texts.flatMap((text) => quoting(text, () => readWhole(trim(text))) ?? []);
  if (items.length === texts.length) return listOf(items, 'blocks');

  const [found, second] = texts.flatMap((text) => unlessProse(() => read(text, format, 0)) ?? []);
  if (second) throw severalValues();
  // A number among blocks of prose is more likely one of a list of strings.
  if (!found || !isContainer(found.value)) throw noData(format);
  return { ...found, amidProse: true };
}

function read(text: string, format: Format | undefined, wrappers: number): Found {
  return quoting(text, () => {
    const json = readJson(trim(text));
    const inner = wrappedText(json?.value);
    if (inner === undefined) return readUnwrapped(text, format, json);
    if (wrappers === MOST_WRAPPERS) throw new Refusal(`the text is wrapped more than ${MOST_WRAPPERS} times`);
    const readInner = (): Found => read(withoutBom(inner), format, wrappers + 1);
    if (format !== 'json' && format !== 'jsonl' && format !== 'python') return readInner();
    // In these formats, the string itself may be the value.
    const found = unlessProse(readInner);
    return found && isContainer(found.value) ? found : readUnwrapped(text, format, json);
  });
}

/** `json` is the text's value, if the whole of it is JSON. */
function readUnwrapped(text: string, format: Format | undefined, json: Found | undefined): Found {
  const body = trim(text);
  let whole: Found | undefined;
  if (format === undefined) whole = json ?? readOtherWhole(body);
  else if (format === 'json') whole = json;
  else if (format === 'python') whole = readPython(body);
  else if (format === 'jsonl') whole = readJsonLines(body);
  if (whole) return whole;
  if (readsAsFailure(body)) throw refuseFailure();

  const lines = withUnixLineEnds(text);
  if (format === 'csv' || format === 'yaml' || format === 'jsonl') {
    if (format === 'csv' && isContainer(json?.value)) throw noData(format);
    const fenced = fencedText(
      lines,
      { csv: ['csv', 'tsv'], yaml: ['yaml', 'yml'], jsonl: ['jsonl', 'ndjson'] }[format],
    );
    let found: Found | undefined;
    if (format === 'csv') found = readCsv(fenced ?? text);
    else found = format === 'yaml' ? readYaml(fenced ?? lines) : readJsonLines(fenced ?? lines);
    if (!found) throw /^[[{]/.test(body) ? new Refusal('a line of the text is not JSON') : noData(format);
    return { ...found, amidProse: fenced !== undefined };
  }
  return findInProse(trim(lines), format);
}

/** Reads a trimmed text that is data from start to end. */
function readWhole(text: string): Found | undefined {
  return readJson(text) ?? readOtherWhole(text);
}

function readOtherWhole(text: string): Found | undefined {
  const found = text ? (readJsonLines(text) ?? readPython(text)) : undefined;
  // Prose such as `<html>` or `print('a')` is a Python value too, but only as a string.
  return typeof found?.value === 'string' ? undefined : found;
}

/** Makes a refusal quote this text, unless it already quotes one inside it. */
function quoting<Result>(text: string, work: () => Result): Result {
  try {
    return work();
  } catch (thrown) {
    if (thrown instanceof Refusal) thrown.text ??= text;
    throw thrown;
  }
}

function unlessProse(work: () => Found): Found | undefined {
  try {
    return work();
  } catch (thrown) {
    if (thrown instanceof Refusal && thrown.isProse) return undefined;
    throw thrown;
  }
}
