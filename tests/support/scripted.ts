/** Small HTTP servers inside the test's own process, whose replies the test decides. */
import { once } from 'node:events';
import http from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import type { TestContext } from 'node:test';

/** Serves `listener` on loopback until the test ends, and gives its URL. */
export async function serveHttp(t: TestContext, listener: http.RequestListener): Promise<string> {
  const server = http.createServer(listener).listen(0, '127.0.0.1');
  t.after(() => server.close().closeAllConnections());
  await once(server, 'listening');
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}/mcp`;
}

/** `json` is the whole message, as it was written. */
type Method = (params: Record<string, unknown>, request: http.IncomingMessage, json: string) => unknown;

/** An MCP server named `scripted`, on 2025-11-25. Each method gives its JSON-RPC result. */
export function serveMcp(t: TestContext, methods: Record<string, Method>): Promise<string> {
  const initialize: Method = () => ({
    protocolVersion: '2025-11-25',
    capabilities: { tools: {} },
    serverInfo: { name: 'scripted', version: '1' },
  });
  return serveHttp(t, async (request, response) => {
    if (request.method !== 'POST') return void response.writeHead(405).end();
    const json = await text(request);
    const { id, method, params } = JSON.parse(json);
    if (id === undefined) return void response.writeHead(202).end();
    const answer = ({ initialize, ...methods } as Record<string, Method>)[method];
    const reply = answer
      ? { result: await answer(params ?? {}, request, json) }
      : { error: { code: -32601, message: 'Method not found' } };
    response
      .writeHead(200, { 'content-type': 'application/json' })
      .end(JSON.stringify({ jsonrpc: '2.0', id, ...reply }));
  });
}

/** A `tools/list` result whose tools have these names, and take any object. */
export function toolList(...names: string[]): { tools: object[] } {
  return { tools: names.map((name) => ({ name, inputSchema: { type: 'object' } })) };
}
