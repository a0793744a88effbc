/** What stands between a client and a server in a company, on loopback: a proxy, and TLS with a private authority. */
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import https from 'node:https';
import net from 'node:net';
import path from 'node:path';
import { tempDir, writeFile } from '../support/folders.js';

/** Linux and macOS take this address for the machine itself, but to a client it is not loopback, so a proxy applies. */
export const NOT_LOOPBACK = '0.0.0.0';
export const PROXY_LOGIN = 'me:open/sesame';

/** Makes an authority, and a certificate for each way to be right or wrong. Gives the path of a file by its name. */
export function makeCertificates(): (name: string) => string {
  const dir = tempDir();
  const openssl = (words: string) => execFileSync('openssl', words.split(' '), { cwd: dir, stdio: 'pipe' });
  const names = `subjectAltName=IP:127.0.0.1,IP:${NOT_LOOPBACK}`;
  openssl('ecparam -genkey -name prime256v1 -noout -out key');
  openssl('ecparam -genkey -name prime256v1 -noout -out ca-key');
  openssl('req -x509 -key ca-key -days 2 -subj /CN=authority -out ca');
  openssl(`req -x509 -key key -days 2 -subj /CN=self -addext ${names} -out self-signed`);
  openssl('req -new -key key -subj /CN=server -out request');
  for (const [name, days, extension] of [
    ['good', 2, names],
    ['expired', -1, names],
    ['misnamed', 2, 'subjectAltName=DNS:other.example'],
  ]) {
    writeFile(dir, 'extension', `${extension}`);
    openssl(`x509 -req -in request -CA ca -CAkey ca-key -set_serial 1 -days ${days} -extfile extension -out ${name}`);
  }
  writeFile(dir, 'damaged', '-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n');
  return (name) => path.join(dir, name);
}

interface RelayOptions {
  /** The paths of a certificate and its key, to listen with TLS. */
  tls?: { cert: string; key: string };
  wantsLogin?: boolean;
}

/** Passes every request and tunnel on to one port, whichever host it names, and records what it saw. */
export async function startRelay(port: number, { tls, wantsLogin }: RelayOptions = {}) {
  const seen: http.IncomingMessage[] = [];
  const admits = (request: http.IncomingMessage): boolean => {
    seen.push(request);
    return !wantsLogin || request.headers['proxy-authorization'] === `Basic ${btoa(PROXY_LOGIN)}`;
  };
  const server = tls
    ? https.createServer({ cert: fs.readFileSync(tls.cert), key: fs.readFileSync(tls.key) })
    : http.createServer();
  server.on('request', (request, response) => {
    if (!admits(request)) return response.writeHead(407).end(request.headers['proxy-authorization']);
    const { method, headers, url } = request;
    const onward = http.request({ host: '127.0.0.1', port, path: new URL(url, 'http://x').pathname, method, headers });
    onward.on('response', (reply) => reply.pipe(response.writeHead(reply.statusCode, reply.headers)));
    request.pipe(onward.on('error', () => response.destroy()));
  });
  server.on('connect', (request, socket) => {
    socket.on('error', () => {});
    if (!admits(request)) return socket.end('HTTP/1.1 407 Proxy Authentication Required\r\n\r\n');
    socket.write('HTTP/1.1 200 OK\r\n\r\n');
    socket.pipe(net.connect(port, '127.0.0.1').on('error', () => socket.destroy())).pipe(socket);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return { port: (server.address() as net.AddressInfo).port, seen, stop: () => server.close().closeAllConnections() };
}
