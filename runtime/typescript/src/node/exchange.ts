import type { ClientRequest, IncomingMessage } from 'node:http';
import { mayHaveRun, notSent } from '../fault.js';
import type { HttpReply, HttpRequest, HttpRequestOptions } from '../http-request.js';
import { connectFault, open } from './network.js';

/**
 * A request over `node:http`. The global `fetch` can't say whether a request left, gives up on any reply after five
 * minutes, and keeps the process alive while the server's own stream is open.
 */
export function nodeRequest(url: URL, { isBackground, ...options }: HttpRequestOptions): HttpRequest {
  const request = open(url, options);
  const moveToBackground = (): void => {
    if (request.socket) request.socket.unref();
    else request.once('socket', (socket) => socket.unref());
  };
  if (isBackground) moveToBackground();
  return {
    send: (body) => exchange(request, body).then(toReply),
    cancel: () => void request.destroy(),
    moveToBackground,
  };
}

/** Sends one HTTP request. A failure says whether any of it can have reached the server. */
function exchange(request: ClientRequest, body: string | undefined): Promise<IncomingMessage> {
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

function toReply(reply: IncomingMessage): HttpReply {
  return {
    status: reply.statusCode ?? 0,
    headers: Object.fromEntries(Object.entries(reply.headers).map(([name, value]) => [name, String(value)])),
    read(onChunk, onEnd) {
      // A reply that was cut before anybody read it has had its `close` event already.
      if (reply.destroyed) setImmediate(onEnd, false);
      else reply.on('data', onChunk).once('close', () => onEnd(reply.readableEnded));
    },
  };
}
