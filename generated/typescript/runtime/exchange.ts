import type { ClientRequest, IncomingMessage } from 'node:http';
import { MAX_REPLY_BYTES, mayHaveRun, notSent, tooLarge } from './fault.js';
import { connectFault } from './network.js';

/** Sends one HTTP request. A failure says whether any of it can have reached the server. */
export function exchange(request: ClientRequest, body: string | undefined): Promise<IncomingMessage> {
  return new Promise((resolve, reject) => {
    let sent = false;
    const send = (): void => {
      if (request.destroyed || request.socket?.writable === false) return;
      sent = true;
      request.end(body);
    };
    request.once('socket', (socket) => {
      if (socket.connecting) socket.once(request.protocol === 'https:' ? 'secureConnect' : 'connect', send);
      // The server may have closed this idle socket while we were busy. After two turns of the event loop, Node has
      // noticed that, and we fail before sending anything.
      else setImmediate(() => setImmediate(send));
    });
    request.once('response', resolve).on('error', (error: NodeJS.ErrnoException) => {
      if (sent) reject(mayHaveRun(`the connection was lost (${error.code ?? 'no reason given'})`));
      else
        reject(request.reusedSocket ? notSent('the server had closed the connection') : connectFault(request, error));
    });
  });
}

export function readBody(reply: IncomingMessage): Promise<Buffer<ArrayBuffer>> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    let length = 0;
    reply.on('data', (chunk: Buffer) => {
      length += chunk.length;
      if (length > MAX_REPLY_BYTES) reject(tooLarge());
      else chunks.push(chunk);
    });
    reply.once('end', () => resolve(Buffer.concat(chunks)));
    reply.once('error', () => reject(mayHaveRun('the connection was lost during the reply')));
  });
}

export function retryAfterMs({ headers }: IncomingMessage): number | undefined {
  const value = headers['retry-after'] ?? '';
  const delay = /^\d+$/.test(value) ? Number(value) * 1000 : Date.parse(value) - Date.now();
  return Number.isNaN(delay) ? undefined : Math.max(0, delay);
}
