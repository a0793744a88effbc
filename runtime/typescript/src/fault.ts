import {
  InsufficientScopeError,
  OAuthClientFlowError,
  OAuthError,
  ProtocolError,
  SdkError,
  SdkErrorCode,
  SdkHttpError,
  UnauthorizedError,
} from '@modelcontextprotocol/client';
import type { ErrorKind, Refusal } from './error.js';
import { isObject } from './json.js';
import { NO_CODE } from './message.js';
import { neededLinks, SHOW_THE_LINK } from './needed-links.js';
import { advice, excerpt, type HttpFailure, hintsAtLostSession, provesLostSession, readHttpFailure } from './status.js';

export const MAX_REPLY_BYTES = 64 * 1024 * 1024;
const INVALID_PARAMS = -32602;
const GIVE_CREDENTIALS = 'set them in `headers`, or pass an `authProvider` to configureMcp';

interface FaultDetails {
  /** The cause may pass, so another try may succeed. */
  transient?: boolean;
  /** The connection is of no use to later calls. */
  disconnects?: boolean;
  /** The server was only out of reach, and has not said that the session is gone. A task stays in that session. */
  isOutage?: boolean;
  /** Set if the fault is a JSON-RPC error, and not a failure of HTTP that has one as its body. */
  code?: number | undefined;
  /** What the caller's error says of the server's answer. */
  refusal?: Refusal;
  help?: string | undefined;
}

/**
 * Why one try failed; the caller sees an `McpError` made from the last one. Its kind says whether the request may have
 * run. Calls that fail for the same reason at the same time share one Fault.
 */
export class Fault extends Error {
  readonly kind: ErrorKind;
  readonly details: FaultDetails;
  /**
   * Scales the wait before a retry. Calls that share this fault wait equally long, and so share one attempt to
   * reconnect.
   */
  readonly jitter = 0.75 + Math.random() / 2;

  constructor(kind: ErrorKind, message: string, details: FaultDetails = {}) {
    super(message);
    this.kind = kind;
    this.details = details;
  }
}

export function notSent(message: string, details?: FaultDetails): Fault {
  return new Fault('unreachable', message, { transient: true, ...details });
}

export function mayHaveRun(message: string, details?: FaultDetails): Fault {
  return new Fault('outcome_unknown', message, { transient: true, ...details });
}

export function endsSession({ details }: Fault): boolean {
  return details.disconnects === true && !details.isOutage;
}

export function tooLarge(): Fault {
  return new Fault('protocol', `a reply is larger than the limit of ${MAX_REPLY_BYTES / 1024 / 1024} MiB`, {
    help: 'ask for less at a time',
  });
}

/** The fault in a JSON-RPC error that names no request, if the message is one. */
export function errorWithoutId(message: unknown): Fault | undefined {
  if (!isObject(message) || message.id != null || !isObject(message.error)) return undefined;
  const { code, message: text, data } = message.error;
  if (typeof code !== 'number') return undefined;
  return new Fault('protocol', withCode(`the server reported an error without a request id: ${text}`, code), {
    code,
    refusal: rpcRefusal(code, data),
  });
}

/** The fault in an HTTP reply that is not a success. */
export function statusFault(failure: HttpFailure, sessionIsLost: boolean, retryAfterMs?: number): Fault {
  const { kind, message, details } = faultOfStatus(failure, sessionIsLost, retryAfterMs);
  const refusal = { ...rpcRefusal(failure.code, failure.data), status: failure.status, retryAfterMs };
  return withNeededLinks(new Fault(kind, message, { ...details, refusal }), failure);
}

/** Whether the caller can safely send the call again, and has reason to. `fault.rs` in Rust has the same rules. */
export function isRetryable({ kind, details }: Fault, repeatable: boolean): boolean {
  const { status = 0, retryAfterMs } = details.refusal ?? {};
  // These say that the server will never take such a request.
  if (status === 501 || status === 505) return false;
  if (details.transient) return repeatable || kind !== 'outcome_unknown';
  // Some frameworks answer 408 when their own handler is slow, so the call may have run.
  if (status === 408) return repeatable;
  // The server has said that its refusal will pass. Some report a rate limit as a 403.
  return status >= 400 && retryAfterMs !== undefined && (repeatable || kind === 'auth');
}

function withNeededLinks(fault: Fault, { code, data }: { code: number | undefined; data?: unknown }): Fault {
  const links = neededLinks(code, data);
  return links ? new Fault(fault.kind, fault.message + links, { ...fault.details, help: SHOW_THE_LINK }) : fault;
}

function faultOfStatus(failure: HttpFailure, sessionIsLost: boolean, retryAfterMs?: number): Fault {
  const { status, message, code } = failure;
  const answered = quoting(`the server answered HTTP ${status}`, message);
  const help = advice(status, retryAfterMs);
  if (status === 401) return authFault(answered);
  if (status === 403) return authFault(answered, { help: `${help}; to use others, ${GIVE_CREDENTIALS}` });
  if (status === 407) return proxyWantsALogin();
  if (status === 429) return notSent(answered, { help });
  // These often come from a gateway, whose page can mention a session for any reason.
  const isOutage = status >= 502 && status <= 504;
  if (status >= 500) return mayHaveRun(answered, { help, disconnects: sessionIsLost, isOutage });
  if (sessionIsLost)
    return notSent(quoting(`the session has expired (HTTP ${status})`, message), { disconnects: true });
  if (status < 400) {
    return new Fault('unreachable', `a redirect (HTTP ${status}) was not followed`, {
      help: 'only 307 and 308 within the same origin are followed: use the final URL',
    });
  }
  if (code !== undefined) return rpcFault(code, message);
  const kind = status === 404 || status === 405 ? 'unreachable' : 'protocol';
  return new Fault(kind, answered, { help });
}

/** A successful HTTP reply that holds no reply to its request. */
export function notMcp(contentType: string, body: string): Fault {
  return new Fault('protocol', quoting(`the reply (${contentType}) is not an MCP reply to this request`, body), {
    help: "check that the URL is the server's MCP endpoint, which often ends in /mcp",
  });
}

function quoting(ours: string, theirs: string): string {
  return [ours, excerpt(theirs)].filter(Boolean).join(': ');
}

export function proxyWantsALogin(): Fault {
  return new Fault('unreachable', 'the proxy wants a login, or refused ours (HTTP 407)', {
    refusal: { status: 407 },
    help: 'write HTTPS_PROXY and HTTP_PROXY as http://USER:PASSWORD@HOST:PORT, with the password URL-encoded',
  });
}

export function retiredTransport(status?: number): Fault {
  return new Fault('unreachable', 'the server speaks the retired HTTP+SSE transport, which is not supported', {
    refusal: { status },
    help: 'use its Streamable HTTP endpoint, which often ends in /mcp, or start it over stdio',
  });
}

/** Converts any error of the official client to a fault. For an error that we don't know, the call may have run. */
export function toFault(error: unknown, hadSession = false): Fault {
  return knownFault(error, hadSession) ?? mayHaveRun(messageOf(error));
}

/**
 * An error that neither we nor the official client raised must come from the program's auth provider: report it as
 * `auth`.
 */
export function blameProvider(error: unknown): never {
  throw knownFault(error, false) ? error : authFault(`the auth provider failed: ${messageOf(error)}`);
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

function knownFault(error: unknown, hadSession: boolean): Fault | undefined {
  if (error instanceof Fault) return error;
  if (!(error instanceof Error)) return undefined;
  if (error instanceof ProtocolError) return withNeededLinks(rpcFault(error.code, error.message, error.data), error);
  if (error instanceof SdkHttpError) return httpFault(error, hadSession);
  if (error instanceof InsufficientScopeError) return authFault(error.message, { refusal: { status: 403 } });
  if (isAuthError(error)) return authFault(error.message);
  if (error instanceof SdkError) return sdkFault(error);
  if (error.name === 'SyntaxError' || error.name === 'ZodError') {
    return new Fault('protocol', 'the reply is not a JSON-RPC message');
  }
  return undefined;
}

function httpFault(error: SdkHttpError, hadSession: boolean): Fault {
  const failure = readHttpFailure(error.status, String(error.data.text ?? ''));
  // A write is never sent again after a 5xx, so a wrong guess is harmless, and a hint is enough to start a new session.
  const isLost = failure.status >= 500 ? hintsAtLostSession(failure) : provesLostSession(failure);
  return statusFault(failure, hadSession && isLost);
}

function sdkFault(error: SdkError): Fault {
  switch (error.code) {
    case SdkErrorCode.EraNegotiationFailed:
      return error.cause ? toFault(error.cause) : mayHaveRun(error.message);
    case SdkErrorCode.NotConnected:
      return notSent('the connection was closed', { disconnects: true });
    case SdkErrorCode.ConnectionClosed:
      return mayHaveRun('the connection was lost', { disconnects: true });
    case SdkErrorCode.RequestTimeout:
      return mayHaveRun('the server did not answer');
    case SdkErrorCode.ClientHttpUnexpectedContent:
      return new Fault('protocol', `the reply is not MCP (${error.message})`, {
        help: "check that the URL is the server's MCP endpoint, which often ends in /mcp",
      });
    default:
      return new Fault('protocol', error.message);
  }
}

function rpcFault(code: number, message: string, data?: unknown): Fault {
  const details = { code, refusal: rpcRefusal(code, data) };
  if (code === INVALID_PARAMS) return new Fault('invalid_arguments', message, details);
  return new Fault('protocol', withCode(message, code), details);
}

function rpcRefusal(code: number | undefined, data: unknown): Refusal {
  return { code: code === NO_CODE ? undefined : code, data };
}

function withCode(message: string, code: number): string {
  return code === NO_CODE ? message : `${message} (${code})`;
}

function isAuthError(error: Error): boolean {
  return [UnauthorizedError, OAuthError, OAuthClientFlowError].some((type) => error instanceof type);
}

function authFault(message: string, details?: FaultDetails): Fault {
  return new Fault('auth', `not authorised: ${message}`, {
    help: 'check the credentials in `headers`, or pass an `authProvider` to configureMcp',
    ...details,
  });
}
