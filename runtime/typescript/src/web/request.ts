/** An HTTP request over the global `fetch`. */
import { toBase64 } from '../bytes.js';
import { type Fault, mayHaveRun, notSent } from '../fault.js';
import type { HttpReply, HttpRequest, HttpRequestOptions } from '../http-request.js';

/** The codes with which Node and Bun say that no connection was made. */
const NEVER_CONNECTED = ['ECONNREFUSED', 'ENOTFOUND', 'EAI_AGAIN', 'UND_ERR_CONNECT_TIMEOUT', 'ConnectionRefused'];
/** Deno has no codes, and says it in these words. */
const NEVER_CONNECTED_IN_DENO = ': client error (Connect)';

export function fetchRequest(url: URL, { method, headers, signal }: HttpRequestOptions): HttpRequest {
  const controller = new AbortController();
  const cancel = (): void => controller.abort();
  signal?.addEventListener('abort', cancel);
  // `fetch` refuses a URL with a login in it.
  const bare = Object.assign(new URL(url), { username: '', password: '' });
  const init = { method, headers: { ...basicLogin(url), ...headers }, signal: controller.signal };
  return {
    // If a connection is cut, Deno sends a string again on its own, and a write could run twice. It sends a Blob once.
    send: (body) =>
      fetch(bare, { ...init, body: body === undefined ? null : new Blob([body]), redirect: 'manual' }).then(
        toReply,
        (error) => {
          throw toFault(error);
        },
      ),
    cancel,
  };
}

function basicLogin({ username, password }: URL): Record<string, string> {
  if (!username && !password) return {};
  // A URL holds only ASCII, so each character or escape is one byte.
  const pieces = `${username}:${password}`.match(/%[\da-f]{2}|./gi) ?? [];
  const byte = (piece: string): number =>
    piece.length > 1 ? Number.parseInt(piece.slice(1), 16) : piece.charCodeAt(0);
  return { authorization: `Basic ${toBase64(Uint8Array.from(pieces, byte))}` };
}

/**
 * `fetch` has no standard way to say whether a request left, so a request may have run unless the platform says that it
 * never connected. The error's own text is not shown, since it may quote a URL with a secret.
 */
function toFault(error: unknown): Fault {
  const reasons = [error, (error as Error | undefined)?.cause] as ({ code?: unknown; message?: unknown } | undefined)[];
  const neverConnected = reasons.some(
    (reason) =>
      NEVER_CONNECTED.includes(String(reason?.code)) || String(reason?.message).includes(NEVER_CONNECTED_IN_DENO),
  );
  const help = 'check that the server is running, its URL, and that this program may use the network';
  return neverConnected
    ? notSent("can't connect", { disconnects: true, isOutage: true, help })
    : mayHaveRun('the connection failed or was lost', { help });
}

function toReply(response: Response): HttpReply {
  const headers: Record<string, string> = {};
  response.headers.forEach((value, name) => {
    headers[name] = value;
  });
  return {
    status: response.status,
    headers,
    read(onChunk, onEnd) {
      setTimeout(() => deliver(response, onChunk).then(onEnd), 0);
    },
  };
}

/** Gives whether the whole body arrived. */
async function deliver({ body }: Response, onChunk: (chunk: Uint8Array) => void): Promise<boolean> {
  if (!body) return true;
  try {
    const reader = body.getReader();
    for (let next = await reader.read(); !next.done; next = await reader.read()) onChunk(next.value);
    return true;
  } catch {
    return false;
  }
}
