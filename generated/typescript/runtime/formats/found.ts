/** What a reader gives: the data, or the reason why it refuses the text. */

/** The formats that a text can be read in. */
export const FORMATS = ['json', 'jsonl', 'python', 'blocks', 'markdown', 'csv', 'yaml'] as const;
export type Format = (typeof FORMATS)[number];

export const MOST_DEPTH = 100;

/** The data in a text. */
export interface Found {
  value: unknown;
  format: Format;
  /** True if the data had prose, tags or a fence around it. */
  amidProse: boolean;
  /** The value as JSON text, in which integers have every digit. Empty for a table, which holds only strings. */
  json: string;
}

/** The outcome of reading one value from the middle of a text. */
export type Scan = { found: Found; end: number } | { found?: undefined; failedAt: number };

/** Why a reader refuses a text. It is no `Error`, since many are caught, and a stack trace is slow to make. */
export class Refusal {
  readonly reason: string;
  readonly help: string | undefined;
  /** True if the text is ordinary prose. False if it holds something that can't be read safely. */
  isProse = false;
  /** The innermost text that was being read. */
  text: string | undefined;

  constructor(reason: string, help?: string) {
    this.reason = reason;
    this.help = help;
  }
}

export function noData(format?: Format): Refusal {
  const refusal = format
    ? new Refusal(`the text holds no data in the format \`${format}\``, 'read it as text, or give another format')
    : new Refusal('the text holds no data', 'read it as text; if it is CSV or YAML, give the format `csv` or `yaml`');
  refusal.isProse = true;
  return refusal;
}

export function severalValues(): Refusal {
  return new Refusal('the text holds more than one piece of data', 'read it as text, and parse the part that you need');
}

export function tooDeep(): Refusal {
  return new Refusal(`the data is nested more than ${MOST_DEPTH} levels deep`);
}

export function repeatedKey(key: string): Refusal {
  return new Refusal(`two keys of one object are both \`${excerpt(key, 40)}\``);
}

export function isContainer(value: unknown): value is object {
  return typeof value === 'object' && value !== null;
}

/** The start of a text on one line, without characters that could steer a terminal. */
export function excerpt(text: string, length: number): string {
  const start = [...text.slice(0, 2 * length + 2)];
  const shown = start.slice(0, length).join('');
  return shown.replace(/[\p{Cc} \u2028\u2029]+/gu, ' ') + (start.length > length ? '…' : '');
}
