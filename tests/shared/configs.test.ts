/** Each file of ../shared/cases/configs gives the servers that its README states, however it was saved. */
import assert from 'node:assert/strict';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import path from 'node:path';
import { test } from 'node:test';
import { binary, readTree, root, startDemo, succeed, tempDir, toolbind, writeFile } from '../support/index.js';

const folder = path.join(root, '../shared/cases/configs');
const samples = fs.readdirSync(folder).filter((name) => name !== 'README.md');
const script = `const [{ roomIds }, { hits }] = [await rooms.listRooms(), await docs.searchDocs({ query: 'matrix' })];
  return [roomIds.length, hits.length, typeof off].join();`;

const commented = (text, name) => text.replaceAll('\n', name.endsWith('.toml') ? ' # note\n' : ' /* a */ // note\n');
const windows = (text) => `\ufeff${text.replaceAll('\n', '\r\n')}`;
const forms = {
  'as it is': (text) => text,
  'with a BOM and CRLF': windows,
  'with comments, a BOM and CRLF': (text, name) => windows(commented(text, name)),
};

/** Puts the example server at the samples' address, and gives the path and header of each request. */
async function serveDocs(t) {
  const docs = await startDemo('docs');
  t.after(() => docs.stop());
  const seen = new Set();
  const front = http.createServer((request, response) => {
    seen.add(`${request.url} ${request.headers.authorization}`);
    const headers = { ...request.headers, host: new URL(docs.url).host };
    const onward = http.request(docs.url, { method: request.method, headers }, (reply) =>
      reply.pipe(response.writeHead(reply.statusCode, reply.headers)),
    );
    request.pipe(onward.on('error', () => response.destroy()));
  });
  await once(front.listen(8000, '127.0.0.1'), 'listening').catch((error) =>
    assert.fail(`the samples name 127.0.0.1:8000, and that port is not free: ${error.message}`),
  );
  t.after(() => front.close().closeAllConnections());
  return seen;
}

test('the sample configs', async (t) => {
  assert.ok(samples.length >= 7);
  const seen = await serveDocs(t);
  // The `toolbind` on PATH notes how it was started, and then is the real one.
  const bin = tempDir();
  const log = path.join(bin, 'starts');
  fs.chmodSync(
    writeFile(bin, 'toolbind', `#!/bin/sh\necho "$* $ROOMS_TOKEN" >> '${log}'\nexec '${binary}' "$@"\n`),
    0o755,
  );
  const PATH = bin + path.delimiter + process.env.PATH;

  for (const name of samples) {
    const variables = name === 'zed.json' ? {} : { ROOMS_TOKEN: 't', DOCS_TOKEN: 'k' };
    const env = { PATH, DOCS_URL: undefined, ROOMS_TOKEN: undefined, DOCS_TOKEN: undefined, ...variables };
    const observed = async (args, input) => {
      seen.clear();
      fs.writeFileSync(log, '');
      const output = await succeed(toolbind(args, { env, input }));
      assert.deepEqual([...seen], ['/mcp Bearer k']);
      assert.equal(fs.readFileSync(log, 'utf8'), 'demo rooms t\n');
      return output;
    };
    let clean: unknown;
    for (const [form, save] of Object.entries(forms)) {
      await t.test(`${name} ${form}`, async () => {
        const project = tempDir();
        const file = writeFile(project, name, save(fs.readFileSync(path.join(folder, name), 'utf8'), name));
        assert.equal(await observed(['run', '-', '--config', file], script), '10,4,undefined\n');

        const sdk = path.join(project, 'sdk');
        await observed(['generate', '--config', file, '--out', sdk, '--lang', 'ts'], '');
        const files = readTree(sdk);
        assert.deepEqual(Object.keys(JSON.parse(files['toolbind.json']).mcpServers), ['rooms', 'docs']);
        assert.ok(!Object.values(files).join().includes('Bearer k'));
        clean ??= files;
        assert.deepEqual(files, clean);
      });
    }
  }
});
