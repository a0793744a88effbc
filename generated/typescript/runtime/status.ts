/** What the body of an HTTP failure says. `status.rs` of the Rust runtime has the same rules. */
import { isObject, parseJson } from './json.js';
import { toError } from './message.js';

const EXCERPT_CHARS = 500;
/** How the MCP SDKs begin their message about a session that they don't have. */
const SESSION_IS_GONE =
  /^(bad request: )?(no valid session|invalid session id|invalid or missing session id|session not found|server not initialized)/i;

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
  const reply = parseJson(body);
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
  return status === 404 || ((status === 400 || status >= 500) && /session|not initialized/i.test(message));
}

/** The start of a server's text, on one line. An HTML page gives nothing. */
export function excerpt(text: string): string {
  if (/^\s*<(!doctype|html)/i.test(text)) return '';
  const start = text.slice(0, EXCERPT_CHARS);
  // A secret that was cut in two would no longer be recognised and hidden, so the cut is between words.
  const shown = start === text ? text : `${start.replace(/[!#-~]*$|[\ud800-\udbff]$/, '')}…`;
  return shown.trim().replace(/\s+/g, ' ');
}
