/** The packed SDK's `fetch` entry in Deno, which may use only the network, and only to reach the test's servers. */
import assert from 'node:assert/strict';
import { test } from 'node:test';
import {
  codeBlocks,
  configFlags,
  deno,
  editConfig,
  generateSdk,
  run,
  serveHttp,
  startDemo,
  succeed,
  tempDir,
  writeFile,
} from '../support/index.js';
import { packSdk, projectWith } from '../support/packed.js';
import { startEverything } from '../support/servers.js';

const PROGRAM = `import { closeMcp, configureMcp, toolbind } from '@acme/tools/fetch/client';
import * as docs from '@acme/tools/fetch/servers/docs';
import * as everything from '@acme/tools/fetch/servers/everything';

const [cutting, stopped] = Deno.args;
const kind = (call) => call.then(() => 'no error', (error) => error.kind);
const seen = { titles: 0, steps: 0 };
for await (const hit of docs.searchDocs.items({ query: 'matrix' })) if (hit.title) seen.titles++;
seen.echo = await everything.echo({ message: 'héllo' });
await everything.triggerLongRunningOperation({ duration: 0.2, steps: 2 }, { onProgress: () => seen.steps++ });
seen.data = [toolbind.parse('a,b\\n1,2', 'csv'), toolbind.parse('a: 1', 'yaml'), toolbind.parse('|a|\\n|-|\\n|1|')];
configureMcp('everything', { url: cutting });
seen.cut = await kind(everything.toggleSimulatedLogging());
configureMcp('everything', { url: stopped });
seen.stopped = await kind(everything.toggleSimulatedLogging());
await closeMcp();
console.log(JSON.stringify(seen));`;

test('the `fetch` entry in Deno', async (t) => {
  const [docs, everything, stopped] = await Promise.all([startDemo('docs'), startEverything(), startDemo('rooms')]);
  t.after(() => Promise.all([docs.stop(), everything.stop()]));
  const sdk = await generateSdk([
    ...['--lang', 'ts'],
    ...configFlags({ docs: { url: docs.url }, everything: { url: everything.url } }),
  ]);
  editConfig(sdk, JSON.parse(codeBlocks('docs/bundling.md', 'json')[0]));
  await generateSdk([], sdk);
  const cwd = await projectWith(await packSdk(sdk), '@acme/tools');
  writeFile(cwd, 'package.json', JSON.stringify({ type: 'module', dependencies: { '@acme/tools': '1.2.0' } }));

  function inDeno(program: string, ...urls: string[]): Promise<string> {
    const hosts = [docs.url, everything.url, ...urls].map((url) => new URL(url).host);
    const flags = ['--no-prompt', '--cached-only', '--node-modules-dir=manual', `--allow-net=${hosts.join(',')}`];
    const env = { DENO_NO_UPDATE_CHECK: '1', DENO_DIR: tempDir(), OTEL_DENO: 'false' };
    return succeed(run(deno, ['run', ...flags, writeFile(cwd, 'main.js', program), ...urls], { cwd, env }));
  }

  await t.test('pages, streams and reads formats, and sends no write twice', async (t) => {
    let writes = 0;
    const cutting = await serveHttp(t, async (request, response) => {
      const { id, method } = JSON.parse(Buffer.concat(await request.toArray()).toString() || '{}');
      const result = { protocolVersion: '2025-11-25', capabilities: {}, serverInfo: { name: 'cutting', version: '1' } };
      if (method === 'tools/call') {
        writes++;
        request.socket.destroy();
      } else if (method === 'initialize') {
        response.setHeader('content-type', 'application/json').end(JSON.stringify({ jsonrpc: '2.0', id, result }));
      } else {
        response.writeHead(method?.startsWith('notifications/') ? 202 : 405).end();
      }
    });
    await stopped.stop();
    assert.deepEqual(JSON.parse(await inDeno(PROGRAM, cutting, stopped.url)), {
      titles: 15,
      steps: 2,
      echo: 'Echo: héllo',
      data: [[{ a: '1', b: '2' }], { a: 1 }, [{ a: '1' }]],
      cut: 'outcome_unknown',
      stopped: 'unreachable',
    });
    assert.equal(writes, 1);
  });

  await t.test("runs the manual's Worker", async () => {
    writeFile(cwd, 'worker.js', codeBlocks('docs/bundling.md', 'js')[0]);
    const program = `import worker from './worker.js';
      const response = await worker.fetch(new Request('http://worker.test/?q=matrix'), { DOCS_URL: '${docs.url}', DOCS_TOKEN: 'abc' });
      console.log((await response.json()).length);`;
    assert.equal(await inDeno(program), '4\n');
  });
});
