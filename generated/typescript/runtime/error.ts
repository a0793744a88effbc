import type { Secrets } from './secrets.js';
import type { RawResult } from './types.js';

export type ErrorKind =
  | 'tool'
  | 'invalid_arguments'
  | 'unreachable'
  | 'outcome_unknown'
  | 'timeout'
  | 'auth'
  | 'denied'
  | 'protocol'
  | 'decode'
  | 'paging';

/** The server and tool that a call is for, which its errors name. */
export interface CallTarget {
  server: string;
  tool: string;
  /** The server's secrets, which errors must hide. */
  secrets?: Secrets;
}

export interface ErrorDetails {
  help?: string | undefined;
  path?: string;
  raw?: RawResult;
}

/** Why a call failed. After `unreachable` it did not run; after `outcome_unknown` or `timeout` it may have. */
export class McpError extends Error {
  override readonly name = 'McpError';
  readonly kind: ErrorKind;
  readonly server: string;
  readonly tool: string;
  /** What to do about it. */
  declare readonly help?: string;
  /** For `decode`: where the result doesn't fit, such as `hits[0].id`. */
  declare readonly path?: string;
  /** For `tool` and `decode`: the whole result, without the credentials that it repeats. */
  declare readonly raw?: RawResult;

  constructor(kind: ErrorKind, target: CallTarget, text: string, { help, path, raw }: ErrorDetails = {}) {
    super(`${target.server}.${target.tool}: ${target.secrets?.hide(text) ?? text}`);
    this.kind = kind;
    this.server = target.server;
    this.tool = target.tool;
    if (help !== undefined) this.help = help;
    if (path !== undefined) this.path = target.secrets?.hide(path) ?? path;
    if (raw !== undefined) target.secrets?.hideIn(raw);
    // Not enumerable, so that printing the error doesn't print a huge result.
    if (raw !== undefined) Object.defineProperty(this, 'raw', { value: raw });
  }
}

export const REGENERATE = 'the server has changed since this SDK was made: regenerate it with `toolbind generate`';

/** The help for a server's error text, if the text says that the tool is unknown. */
export function unknownToolHelp(text: string, tool: string): string | undefined {
  const words = text.toLowerCase().replace(/['"`:]/g, '');
  const subjects = ['tool', `tool ${tool.toLowerCase().replaceAll(':', '')}`];
  const phrases = subjects.flatMap((subject) => [`${subject} not found`, `${subject} does not exist`]);
  return ['unknown tool', 'no such tool', ...phrases].some((phrase) => words.includes(phrase)) ? REGENERATE : undefined;
}
