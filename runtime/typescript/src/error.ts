import type { Secrets } from './secrets.js';
import type { RawResult, Untyped } from './types.js';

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

/** What the server answered with, where it refused a request. */
export interface Refusal {
  /** The code of a JSON-RPC error. */
  code?: number | undefined;
  /** The `data` of a JSON-RPC error. */
  data?: unknown;
  /** The status of an HTTP response that was not a success. */
  status?: number | undefined;
  /** How long the server asked us to wait, in `Retry-After`. */
  retryAfterMs?: number | undefined;
}

export interface ErrorDetails extends Refusal {
  /** Whether sending the call again is safe and may help. The default is false. */
  retryable?: boolean | undefined;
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
  /** The code of the server's JSON-RPC error, such as -32602. */
  declare readonly code?: number;
  /** The `data` of the server's JSON-RPC error, without the secrets that it repeats. */
  declare readonly data?: Untyped;
  /** The status of the HTTP response, if that was not a success. */
  declare readonly status?: number;
  /** How long the server asked us to wait, in `Retry-After`. */
  declare readonly retryAfterMs?: number;
  /**
   * Whether sending the call again is safe and may help: the cause may pass, and the call either did not run or is
   * repeatable. The client's own tries are over by now.
   */
  declare readonly retryable: boolean;

  constructor(kind: ErrorKind, target: CallTarget, text: string, details: ErrorDetails = {}) {
    const { help, path, raw, code, data, status, retryAfterMs, retryable = false } = details;
    super(`${target.server}.${target.tool}: ${target.secrets?.hide(text) ?? text}`);
    this.kind = kind;
    this.server = target.server;
    this.tool = target.tool;
    // Like the fields below, it is printed only where it has something to say.
    Object.defineProperty(this, 'retryable', {
      value: retryable,
      enumerable: retryable,
      writable: true,
      configurable: true,
    });
    if (code !== undefined) this.code = code;
    if (data != null) this.data = rewriteJson(data, (each) => target.secrets?.hide(each) ?? each);
    if (status !== undefined) this.status = status;
    if (retryAfterMs !== undefined) this.retryAfterMs = retryAfterMs;
    if (help !== undefined) this.help = help;
    if (path !== undefined) this.path = target.secrets?.hide(path) ?? path;
    if (raw !== undefined) target.secrets?.hideIn(raw);
    // Not enumerable, so that printing the error doesn't print a huge result.
    if (raw !== undefined) Object.defineProperty(this, 'raw', { value: raw });
  }
}

/** Rust refuses a reply that is nested deeper than this. Here the limit guards the stack. */
const DEEPEST_DATA = 128;

/** A copy of `value` in which each string, key and number is rewritten. A number that changes becomes a string. */
export function rewriteJson(value: unknown, rewrite: (text: string) => string, depth = 0): unknown {
  if (typeof value === 'string') return rewrite(value);
  if (typeof value === 'number' || typeof value === 'bigint') {
    const rewritten = rewrite(String(value));
    return rewritten === String(value) ? value : rewritten;
  }
  if (typeof value !== 'object' || value === null) return value;
  if (depth === DEEPEST_DATA) return '[nested too deeply]';
  const inner = (each: unknown): unknown => rewriteJson(each, rewrite, depth + 1);
  if (Array.isArray(value)) return value.map(inner);
  return Object.fromEntries(Object.entries(value).map(([key, field]) => [rewrite(key), inner(field)]));
}

export const REGENERATE = 'the server has changed since this SDK was made: regenerate it with `toolbind generate`';

/** The help for a server's error text, if the text says that the tool is unknown. */
export function unknownToolHelp(text: string, tool: string): string | undefined {
  const words = text.toLowerCase().replace(/['"`:]/g, '');
  const subjects = ['tool', `tool ${tool.toLowerCase().replaceAll(':', '')}`];
  const phrases = subjects.flatMap((subject) => [`${subject} not found`, `${subject} does not exist`]);
  return ['unknown tool', 'no such tool', ...phrases].some((phrase) => words.includes(phrase)) ? REGENERATE : undefined;
}
