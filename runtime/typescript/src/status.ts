/** What the body of an HTTP failure says. `status.rs` of the Rust runtime has the same rules. */
import { isObject, parseJson } from './json.js';
import { toError } from './message.js';

const EXCERPT_CHARS = 500;
/** How the MCP SDKs begin their message about a session that they don't have. */
const SESSION_IS_GONE =
  /^(bad request: )?(no valid session|invalid session id|invalid or missing session id|session not found|server not initialized)/i;

const LONGEST_WAIT_SECONDS = 2 ** 32 - 1;
const ADVICE: [statuses: number[], text: string][] = [
  [[400, 422], 'the server refused the request as it is: check the arguments and the headers'],
  [[402], "the server wants payment: check the account's plan or credit"],
  [[403], 'check that these credentials have permission for this'],
  [[404, 405, 410, 501, 505], 'check the URL: an MCP endpoint often ends in /mcp'],
  [[406, 415], 'check that the URL is an MCP endpoint, and that nothing changes `Accept` or `Content-Type`'],
  [[408], 'the server gave up on a slow request: check the network, or ask for less at a time'],
  [[413], 'the request is too large for the server: send less at a time'],
  [[414, 431], 'the URL or the headers are too long for the server: shorten them'],
  [[429], 'the server limits the rate of calls: make fewer at a time'],
  [[502, 504], 'a gateway got no good answer from the server behind it: check that the server is up'],
  [[503], 'the server is overloaded or down for now'],
];

export interface HttpFailure {
  status: number;
  /** The server's words: the message of a JSON-RPC error, or else the body. */
  message: string;
  /** The code of a JSON-RPC error. */
  code: number | undefined;
  /** The data of a JSON-RPC error. */
  data?: unknown;
  /** It is a JSON-RPC error with a request's id, so the tool itself may have raised it. */
  namesRequest: boolean;
}

export function readHttpFailure(status: number, body: string): HttpFailure {
  const parsed = parseJson(body);
  const reply = Array.isArray(parsed) ? parsed.find((member) => isObject(member) && isObject(member.error)) : parsed;
  if (!isObject(reply) || !isObject(reply.error) || !Number.isInteger(reply.error.code)) {
    return { status, message: body.trim(), code: undefined, namesRequest: false };
  }
  const { code, message, data } = toError(reply.error);
  // Our ids are numbers. Python's SDK writes the id "server-error" when it has not read the request.
  return { status, message, code, data, namesRequest: /^\d+$/.test(String(reply.id)) };
}

/** Whether this reply alone proves that the request's session is gone. */
export function provesLostSession({ status, message, namesRequest }: HttpFailure): boolean {
  return !namesRequest && (status === 404 || (status === 400 && SESSION_IS_GONE.test(message)));
}

/** Whether this reply could mean that the request's session is gone. */
export function hintsAtLostSession({ status, message }: HttpFailure): boolean {
  return status === 404 || ((status === 400 || status >= 500) && mentionsSession(message));
}

export function mentionsSession(message: string): boolean {
  return /session|not initialized/i.test(message);
}

/** What to do about a status. */
export function advice(status: number, retryAfterMs?: number): string {
  const otherwise =
    status >= 500
      ? "the fault is on the server's side: see its log"
      : 'the server refused the request: see its message, or its log';
  const text = ADVICE.find(([statuses]) => statuses.includes(status))?.[1] ?? otherwise;
  return retryAfterMs ? `${text}; it asks for a wait of ${Math.ceil(retryAfterMs / 1000)} s` : text;
}

/** The wait in milliseconds that a `Retry-After` header asks for, as seconds or as a date. */
export function readRetryAfter(header: string | null | undefined): number | undefined {
  const text = header?.trim() ?? '';
  if (/^\d+$/.test(text)) return Math.min(Number(text), LONGEST_WAIT_SECONDS) * 1000;
  // `Date.parse` would also take `1.5` for a date. Each form of an HTTP date starts with the weekday, and is in GMT.
  const date = /^[A-Z][a-z]{2}/.test(text) ? Date.parse(text.replace(/( GMT)?$/, ' GMT')) : Number.NaN;
  return Number.isNaN(date) ? undefined : Math.max(0, date - Date.now());
}

/** The start of a server's text, on one line. An HTML page gives nothing. */
export function excerpt(text: string): string {
  if (/^\s*<(!doctype|html)/i.test(text)) return '';
  const start = text.slice(0, EXCERPT_CHARS);
  // A secret that was cut in two would no longer be recognised and hidden, so the cut is between words.
  const shown = start === text ? text : `${start.replace(/[!#-~]*$|[\ud800-\udbff]$/, '')}…`;
  return shown.trim().replace(/\s+/g, ' ');
}
