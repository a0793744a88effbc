/** The data in an MCP result: its structured content, or else what its text holds, in any format. */
import { type CallTarget, McpError } from './error.js';
import { FORMATS, type Found, ParseError, parse, parseBlocks } from './formats/index.js';
import { blockTexts, findWrapper, quote, unwrap } from './result-text.js';
import type { RoundedIntegers } from './rounded.js';
import type { DataOptions, Format, RawResult } from './types.js';

export interface Data {
  value: unknown;
  /** The format of the text that held it. Undefined if it was structured content. */
  format: Format | undefined;
  /** There was other text around it. */
  amidProse: boolean;
}

type ReadOptions = Pick<DataOptions, 'format' | 'bigInts'>;

/** Why a result has no data. The caller makes the error, whose kind depends on what the data was for. */
export class NoData {
  readonly message: string;
  readonly help: string | undefined;

  constructor(cause: string, help?: string) {
    this.message = `the tool ran, but its reply ${cause}`;
    this.help = help;
  }
}

/** The name of a format may stand in for the options, as in `toolbind.parse(text, 'csv')`. */
export function dataOptions<Options extends ReadOptions>(options: Options | Format | undefined): Options | ReadOptions {
  return typeof options === 'string' ? { format: options } : (options ?? {});
}

export function checkFormat(target: CallTarget, format: Format | undefined, prefix = 'not sent: '): Format | undefined {
  if (format == null || FORMATS.includes(format)) return format ?? undefined;
  const text = `${prefix}unknown format \`${String(format)}\`; the formats are ${FORMATS.join(', ')}`;
  throw new McpError('invalid_arguments', target, text);
}

/** `toolbind.parse`. */
export function parseText(text: unknown, given: ReadOptions | Format | undefined, rounded: RoundedIntegers): unknown {
  const target = { server: 'toolbind', tool: 'parse' };
  if (typeof text !== 'string') {
    throw new McpError('invalid_arguments', target, 'the text is not a string; if it is data already, use it as it is');
  }
  const { format: stated, bigInts } = dataOptions(given);
  const format = checkFormat(target, stated, '');
  try {
    return noted(parse(text, { format, bigInts }), bigInts, rounded).value;
  } catch (error) {
    throw error instanceof ParseError ? new McpError('decode', target, error.message, { help: error.help }) : error;
  }
}

export class DataReader {
  readonly #target: CallTarget;
  readonly #options: ReadOptions;
  readonly #rounded: RoundedIntegers;

  constructor(target: CallTarget, options: ReadOptions, rounded: RoundedIntegers) {
    this.#target = target;
    this.#options = options;
    this.#rounded = rounded;
  }

  /** `wrapped` is true if the tool's schema says that its value arrives inside `{"result": ...}`. */
  read(raw: RawResult, wrapped: boolean): Data | NoData {
    const { content, structuredContent } = raw;
    const opened = (value: unknown): unknown => (wrapped ? unwrap(value) : value);
    if (structuredContent != null) {
      const wrapper = findWrapper(structuredContent, raw);
      if (wrapper) return this.#readTexts(wrapper.texts);
      return { value: opened(structuredContent), format: undefined, amidProse: false };
    }
    const texts = blockTexts(content);
    // Without this check, a list of images or links would read as an empty list.
    if (texts.length === 0 && content.length > 0) {
      return new NoData('has content blocks, but no text', 'read the blocks from `.raw()`');
    }
    const data = this.#readTexts(texts);
    return data instanceof NoData ? data : { ...data, value: opened(data.value) };
  }

  #readTexts(texts: string[]): Data | NoData {
    const found = this.#parse(texts);
    if (!(found instanceof ParseError)) return found;
    // The error quotes the start of the text, and may cut a secret in two. So take it from a text without secrets.
    const safe = texts.map((text) => this.#target.secrets?.hide(text) ?? text);
    const again = safe.every((text, at) => text === texts[at]) ? found : this.#parse(safe);
    const error = again instanceof ParseError ? again : undefined;
    return new NoData(
      `can't be read as data: ${error?.message ?? quote(safe.join('\n'), this.#target)}`,
      `${error?.help === undefined ? '' : `${error.help}; `}\`.text()\` gives the text`,
    );
  }

  #parse(texts: string[]): Data | ParseError {
    const { format, bigInts } = this.#options;
    try {
      return noted(parseBlocks(texts, { format, bigInts }), bigInts, this.#rounded);
    } catch (error) {
      if (error instanceof ParseError) return error;
      throw error;
    }
  }
}

/** Records which of the data's integers the program gets rounded, so that none of those is sent back. */
function noted(found: Found, bigInts: boolean | undefined, rounded: RoundedIntegers): Found {
  rounded.noteReply(found.json, Boolean(bigInts));
  return found;
}
