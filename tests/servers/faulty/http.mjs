/** Streamable HTTP on a loopback port: JSON replies, or an event stream once there is more than one message. */
import { randomUUID } from 'node:crypto';
import http from 'node:http';
import { json, text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { STATELESS } from './protocol.mjs';

const EVENT_STREAM = { 'content-type': 'text/event-stream' };
const event = (message) => `event: message\ndata: ${JSON.stringify(message)}\n\n`;

/** Gives the function that starts to listen. After `goAway`, it listens again, with its sessions intact. */
export function serveHttp(port, script, ledger, handle) {
  const sessions = new Set();
  /** What to do with the GET that resumes a stream, by the stream's last event id. */
  const suspended = new Map();
  /** The open GET stream of each session. */
  const ownStreams = new Map();
  const listens = [...(script.listens ?? [])];

  function refuse(response, { status, headers, body = '' }) {
    response.writeHead(status, headers).end(body);
  }

  /** Answers a GET without giving it anything new: with `quiet`, with `reset`, or with an HTTP status. */
  function putOff(response, how, retry = '') {
    if (how === 'quiet') response.writeHead(200, EVENT_STREAM).end(retry);
    else if (how === 'reset') response.destroy();
    else refuse(response, how);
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
      async endWithChunks(chunks) {
        for (const chunk of chunks) {
          stream().write(chunk);
          await sleep(10);
        }
        response.end();
      },
      async endOnOwnStream(message) {
        const session = request.headers['mcp-session-id'];
        response.writeHead(202).end();
        while (!ownStreams.has(session)) await sleep(20);
        ownStreams.get(session).write(event(message));
      },
      endSession: () => sessions.delete(request.headers['mcp-session-id']),
      refuse(fault) {
        if (fault.endsSession) sessions.delete(request.headers['mcp-session-id']);
        refuse(response, fault);
      },
      cut: () => stream().write('event: message\ndata: {"jsonrpc":', () => response.destroy()),
      suspend({ cuts = 1, forgets }, proceed) {
        const id = randomUUID();
        const resume = (next) => (cuts > 1 ? next.suspend({ cuts: cuts - 1 }, proceed) : proceed(next));
        if (!forgets) suspended.set(id, (...get) => resume(resumed(...get)));
        stream().write(`id: ${id}\nretry: 50\ndata: \n\nevent: message\ndata: {"jsonrpc":`, () => response.destroy());
      },
      poll({ id = randomUUID(), first = `id: ${id}\ndata: \n\n`, retryMs, polls = [], laterPolls }, proceed) {
        const left = [...polls];
        suspended.set(id, (poll, answer) => {
          ledger.record('polled', { at: performance.now() });
          const how = left.shift() ?? laterPolls;
          return how ? putOff(answer, how) : proceed(resumed(poll, answer));
        });
        ledger.record('closed-for-polling', { at: performance.now() });
        stream().end(retryMs === undefined ? first : `${first}retry: ${retryMs}\n\n`);
      },
      reset: () => response.destroy(),
      goAway() {
        server.close().closeAllConnections();
        ledger.record('away');
      },
      onHangUp: (listener) => response.on('close', listener),
    };
  }

  function resumed(request, response) {
    ledger.record('resumed');
    return createExchange(request, response.writeHead(200, EVENT_STREAM));
  }

  function resume(request, response) {
    const proceed = suspended.get(Buffer.from(request.headers['last-event-id'], 'latin1').toString());
    return proceed ? proceed(request, response) : refuse(response, { status: 400, body: 'Unknown event id' });
  }

  function listen(session, response) {
    ledger.record('listened');
    if (listens.length > 0) return putOff(response, listens.shift(), 'retry: 30\n\n');
    ownStreams.set(session, response);
    response.writeHead(200, EVENT_STREAM).write(': open\n\n');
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
      const reply = { jsonrpc: '2.0', id: (await json(request)).id, error: { code: -32000, message } };
      return createExchange(request, response).end(reply, status);
    }
    if (method !== 'POST' && session === undefined) return refuse(response, { status: 405 });
    if (method === 'GET' && 'last-event-id' in headers) return resume(request, response);
    if (method === 'GET') return listen(session, response);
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
    const isAccepted = message.method === undefined || (message.id === undefined && !script.onNotification);
    if (isAccepted) response.writeHead(202).end();
    await handle(message, { ...createExchange(request, response), requestText });
  }

  const server = http.createServer((request, response) => serve(request, response).catch(() => response.destroy()));
  server.keepAliveTimeout = 0;
  return () => new Promise((listening) => server.listen(port, '127.0.0.1', listening));
}
