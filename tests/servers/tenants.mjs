// An HTTP server that ties each session to the credentials that opened it: the headers Authorization, Cookie, X-Api-Key
// and X-Tenant-Id. It prints its address. Each first path segment is a separate world, so that tests can share it.
//
//   /WORLD/mcp           MCP 2025-11-25, or 2026-07-28 (no sessions) if the world's name starts with `stateless`
//   /WORLD/report        { opened, closed, open, wrong, held, handshakes }
//   /WORLD/release       Answers the calls to `hold`, and each `initialize` whose Authorization contains `slow`
//   /WORLD/expire?token= From now on, this Authorization gets a 401, as does any that contains `expired`
//
// `open` has the Authorization of each open session, and `wrong` each request that came on another's session.
import { randomUUID } from 'node:crypto';
import http from 'node:http';
import { json } from 'node:stream/consumers';

const CREDENTIALS = ['authorization', 'cookie', 'x-api-key', 'x-tenant-id'];
const CLIENT_INFO = 'io.modelcontextprotocol/clientInfo';
const worlds = new Map();

const data = (value) => ({ content: [{ type: 'text', text: JSON.stringify(value) }], structuredContent: value });
const failure = (text) => ({ content: [{ type: 'text', text }], isError: true });

const TOOLS = {
  whoami: (_, caller) => data(caller),
  hold: (_, caller, world) => new Promise((resolve) => world.held.push(() => resolve(data(caller)))),
  leak: (_, { headers }) => failure(`no access for ${CREDENTIALS.map((name) => headers[name] ?? '').join(' ')}`),
  // Three pages of one item. A cursor is valid only in the session that gave it.
  list({ cursor }, caller) {
    const [page, session] = cursor ? JSON.parse(atob(cursor)) : [1, caller.session];
    if (session !== caller.session) return failure('the cursor is from another session');
    return data({ items: [caller], next_cursor: page < 3 ? btoa(JSON.stringify([page + 1, session])) : null });
  },
  // As in the `docs` example server. The one hit's title names the caller.
  search_docs: ({ query }, { headers }) =>
    data({
      hits: [{ id: query, title: `${query} for ${headers.authorization?.split(' ').pop()}` }],
      next_cursor: null,
    }),
};

function worldNamed(name) {
  if (!worlds.has(name)) {
    const counts = { opened: 0, closed: 0, wrong: [], held: [], handshakes: [] };
    worlds.set(name, { ...counts, stateless: name.startsWith('stateless'), sessions: new Map(), expired: new Set() });
  }
  return worlds.get(name);
}

function send(response, status, body, headers = {}) {
  response.writeHead(status, { 'content-type': 'application/json', ...headers }).end(body && JSON.stringify(body));
}

async function serveMcp(world, request, response) {
  const { headers, method: verb } = request;
  const { id, method, params } = verb === 'POST' ? await json(request) : {};
  const answer = (result, extra) => {
    const typed = world.stateless ? { resultType: 'complete', ...result } : result;
    send(response, 200, { jsonrpc: '2.0', id, result: typed }, extra);
  };
  const refuse = (status, code, message) => send(response, status, { jsonrpc: '2.0', id, error: { code, message } });
  const { authorization = null } = headers;
  if (authorization?.includes('expired') || world.expired.has(authorization)) {
    return send(response, 401, { error: `${authorization} is not valid` }, { 'www-authenticate': 'Bearer' });
  }

  const owner = JSON.stringify(CREDENTIALS.map((name) => headers[name]));
  const about = { capabilities: { tools: {} }, serverInfo: { name: 'tenants', version: '1' } };
  if (method === 'server/discover') {
    if (!world.stateless) return refuse(200, -32601, 'Method not found');
    world.handshakes.push(headers);
    return answer({ ...about, supportedVersions: ['2026-07-28'], ttlMs: 0, cacheScope: 'private' });
  }
  if (method === 'initialize') {
    const sessionId = randomUUID();
    world.handshakes.push(headers);
    world.sessions.set(sessionId, { number: ++world.opened, owner, authorization, client: params.clientInfo });
    if (authorization?.includes('slow')) await new Promise((resolve) => world.held.push(resolve));
    return answer({ ...about, protocolVersion: '2025-11-25' }, { 'mcp-session-id': sessionId });
  }

  const session = world.sessions.get(headers['mcp-session-id']);
  if (!world.stateless) {
    if (!session) return send(response, 404, { error: 'session not found' });
    if (session.owner !== owner) {
      world.wrong.push({ request: method ?? verb, by: owner, on: session.owner });
      return send(response, 403, { error: 'this belongs to someone else' });
    }
  }
  if (verb === 'DELETE') {
    world.closed += Number(world.sessions.delete(headers['mcp-session-id']));
    return send(response, 200);
  }
  if (verb !== 'POST') return send(response, 405);
  if (id === undefined) return send(response, 202);
  if (method !== 'tools/call') return refuse(200, -32601, 'Method not found');
  const meta = params._meta ?? {};
  const caller = { session: session?.number ?? null, headers, meta, client: session?.client ?? meta[CLIENT_INFO] };
  answer(await TOOLS[params.name](params.arguments ?? {}, caller, world));
}

const server = http.createServer((request, response) => {
  const { pathname, searchParams } = new URL(request.url, 'http://127.0.0.1');
  const [, name, action] = pathname.split('/');
  const world = worldNamed(name);
  // Reading a request fails if its client has gone, and then nobody is left to answer.
  if (action === 'mcp') return serveMcp(world, request, response).catch(() => response.destroy());
  if (action === 'release') for (const release of world.held.splice(0)) release();
  if (action === 'expire') world.expired.add(searchParams.get('token'));
  const { opened, closed, wrong, handshakes } = world;
  const open = [...world.sessions.values()].map((session) => session.authorization);
  send(response, 200, { opened, closed, open, wrong, held: world.held.length, handshakes });
});
// On a busy machine, the default of five seconds can end a connection just as a client reuses it.
server.keepAliveTimeout = 120_000;
server.listen({ port: 0, host: '127.0.0.1', backlog: 2048 }, () =>
  console.log(`http://127.0.0.1:${server.address().port}`),
);
