/** A load balancer that sends each request to the next replica, whatever its connection or session. */
import http from 'node:http';
import { pipeline } from 'node:stream';
import type { TestContext } from 'node:test';
import { serveHttp } from '../support/index.js';

/** Serves until the test ends, and gives the URL for hosts. */
export function startRoundRobin(t: TestContext, replicas: { url: string }[]): Promise<string> {
  let requests = 0;
  return serveHttp(t, (request, response) => {
    const target = new URL(replicas[requests++ % replicas.length].url);
    const headers = { ...request.headers, host: target.host };
    const onward = http.request(target, { method: request.method, headers, agent: false }, (reply) => {
      response.writeHead(reply.statusCode as number, reply.headers).flushHeaders();
      pipeline(reply, response, () => {});
    });
    onward.on('error', () => response.destroy());
    // On 2026-07-28, closing the connection is how a host cancels.
    response.on('close', () => onward.destroy());
    request.pipe(onward);
  });
}
