/** Streamable HTTP on a loopback port: JSON replies, or an event stream once there is more than one message. */
import { randomUUID } from 'node:crypto';
import http from 'node:http';
import { json, text } from 'node:stream/consumers';
import { STATELESS } from './protocol.mjs';

const EVENT_STREAM = { 'content-type': 'text/event-stream' };
const event = (message) => `event: message\ndata: ${JSON.stringify(message)}\n\n`;

export function serveHttp(port, script, ledger, handle) {
  const sessions = new Set();
  /** What to do with the GET that resumes a stream, by the stream's last event id. */
  const suspended = new Map();

  function refuse(response, { status, headers, body = '' }) {
    response.writeHead(status, headers).end(body);
  }

  function createExchange(request, response) {
    const stream = () => (response.headersSent ? response : response.writeHead(200, EVENT_STREAM));
    return {
      headers: request.headers,
      send: (message) => stream().write(event(message)),
      end: (message, status = 200) =>
        new Promise((written) => {
          if (response.headersSent || (script.streams && status === 200)) stream().end(event(message), written);
          else response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(message), written);
        }),
      endVerbatim(texts) {
        if (texts.length === 1 && !script.streams) {
          return response.writeHead(200, { 'content-type': 'application/json' }).end(texts[0]);
        }
        for (const piece of texts.flatMap((data) => ['data: ', data, '\r\n\r\n'])) stream().write(piece);
        response.end();
      },
      refuse(fault) {
        if (fault.endsSession) sessions.delete(request.headers['mcp-session-id']);
        refuse(response, fault);
      },
      cut: () => stream().write('event: message\ndata: {"jsonrpc":', () => response.destroy()),
      suspend({ cuts = 1, forgets }, proceed) {
        const id = randomUUID();
        const resume = (next) => (cuts > 1 ? next.suspend({ cuts: cuts - 1 }, proceed) : proceed(next));
        if (!forgets) suspended.set(id, resume);
        stream().write(`id: ${id}\nretry: 50\ndata: \n\nevent: message\ndata: {"jsonrpc":`, () => response.destroy());
      },
      reset: () => response.destroy(),
      onHangUp: (listener) => response.on('close', listener),
    };
  }

  function resume(request, response) {
    const proceed = suspended.get(request.headers['last-event-id']);
    if (!proceed) return refuse(response, { status: 400, body: 'Unknown event id' });
    ledger.record('resumed');
    return proceed(createExchange(request, response.writeHead(200, EVENT_STREAM)));
  }

  async function serve(request, response) {
    const { headers, method, url } = request;
    ledger.record('request', { method, url, authorization: headers.authorization });
    if (url === '/moved') return refuse(response, { status: 307, headers: { location: '/mcp' } });
    if (url === '/elsewhere') {
      return refuse(response, { status: 307, headers: { location: `http://localhost:${port}/landed` } });
    }
    if (url === '/landed') ledger.record('left-origin');
    if (script.retiredSse && method === 'GET') {
      return response.writeHead(200, EVENT_STREAM).write('event: endpoint\ndata: /messages?sessionId=1\n\n');
    }
    if (script.everyRequest) return refuse(response, script.everyRequest);
    if (script.authorization && headers.authorization !== script.authorization)
      return refuse(response, { status: 401 });

    const session = headers['mcp-session-id'];
    if (session !== undefined && !sessions.has(session)) {
      if (!script.lostSession || method !== 'POST') return refuse(response, { status: 404 });
      const { status, message } = script.lostSession;
      const body = JSON.stringify({ jsonrpc: '2.0', id: (await json(request)).id, error: { code: -32000, message } });
      return refuse(response, { status, body });
    }
    if (method !== 'POST' && session === undefined) return refuse(response, { status: 405 });
    if (method === 'GET' && 'last-event-id' in headers) return resume(request, response);
    if (method === 'GET') return response.writeHead(200, EVENT_STREAM).write(': open\n\n');
    if (method === 'DELETE') {
      sessions.delete(session);
      ledger.record('session-ended');
      return response.end();
    }

    const requestText = await text(request);
    const message = JSON.parse(requestText);
    if (message.method === 'initialize' && script.revision !== STATELESS) {
      const id = randomUUID();
      sessions.add(id);
      response.setHeader('mcp-session-id', id);
    }
    if (message.id === undefined || message.method === undefined) response.writeHead(202).end();
    await handle(message, { ...createExchange(request, response), requestText });
  }

  const server = http.createServer((request, response) => serve(request, response).catch(() => response.destroy()));
  server.keepAliveTimeout = 0;
  return new Promise((listening) => server.listen(port, '127.0.0.1', listening));
}
