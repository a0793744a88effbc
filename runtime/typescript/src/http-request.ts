/** One HTTP request and its reply, whether `node:http` or `fetch` carries them. */
import { MAX_REPLY_BYTES, mayHaveRun, tooLarge } from './fault.js';
import { readRetryAfter } from './status.js';

export interface HttpRequestOptions {
  method: string;
  /** Their names are in lower case. */
  headers: Record<string, string>;
  signal?: AbortSignal;
  /** The request should not keep the process alive. */
  isBackground?: boolean;
}

export interface HttpRequest {
  /** Follows no redirect. It rejects with a `Fault` that says whether the request can have reached the server. */
  send(body: string | undefined): Promise<HttpReply>;
  cancel(): void;
  /** From now on it does not keep the process alive. Not every platform can do that. */
  moveToBackground?(): void;
}

export interface HttpReply {
  status: number;
  /** Their names are in lower case. */
  headers: Record<string, string>;
  /** Delivers the body as it arrives, starting on a later tick. `isWhole` is false if the body was cut off. */
  read(onChunk: (chunk: Uint8Array) => void, onEnd: (isWhole: boolean) => void): void;
}

export function readBody(reply: HttpReply): Promise<Uint8Array<ArrayBuffer>> {
  return new Promise((resolve, reject) => {
    const chunks: Uint8Array[] = [];
    let length = 0;
    reply.read(
      (chunk) => {
        length += chunk.length;
        if (length > MAX_REPLY_BYTES) reject(tooLarge());
        else chunks.push(chunk);
      },
      (isWhole) => (isWhole ? resolve(joined(chunks)) : reject(mayHaveRun('the connection was lost during the reply'))),
    );
  });
}

function joined(chunks: Uint8Array[]): Uint8Array<ArrayBuffer> {
  const whole = new Uint8Array(chunks.reduce((sum, chunk) => sum + chunk.length, 0));
  let at = 0;
  for (const chunk of chunks) {
    whole.set(chunk, at);
    at += chunk.length;
  }
  return whole;
}

export function retryAfterMs({ headers }: HttpReply): number | undefined {
  return readRetryAfter(headers['retry-after']);
}
