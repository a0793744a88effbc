/** `tsx main.ts URL [PORT]` answers `GET /?q=WORDS` from the `docs` server at URL, with each caller's own token. */
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { connect } from '../../../generated/typescript/client.js';
import * as docs from '../../../generated/typescript/servers/docs/index.js';
import { search } from './search.js';

const [url, port = '0'] = process.argv.slice(2);
if (!url) throw new Error('usage: tsx main.ts URL [PORT]');

// When the program ends, this closes every user's session on the server.
await using manual = connect(docs, { url, clientInfo: { name: 'manual-search', version: '1.0.0' } });

const service = createServer(async (request, response) => {
  const query = new URLSearchParams(request.url?.split('?')[1]).get('q') ?? '';
  const { status, body } = await search(manual, query, request.headers.authorization);
  response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
});
await once(service.listen(Number(port), '127.0.0.1'), 'listening');
console.log(`http://127.0.0.1:${(service.address() as AddressInfo).port}`);

await Promise.race([once(process, 'SIGINT'), once(process, 'SIGTERM')]);
await once(service.close(), 'close');
