/** The TypeScript SDK in a bundle, and as a packed package. tests/interop runs its `fetch` entry in Deno. */
import assert from 'node:assert/strict';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { after, test } from 'node:test';
import vm from 'node:vm';
import { type BuildOptions, build } from 'esbuild';
import {
  binary,
  codeBlocks,
  configFlags,
  editConfig,
  generateSdk,
  readTree,
  run,
  serveMcp,
  startDemo,
  succeed,
  toolList,
  tsc,
  typecheck,
  writeFile,
} from '../support/index.js';
import { NODE_PROJECTS } from '../support/node-project.js';
import { packSdk, projectWith } from '../support/packed.js';

const docs = await startDemo('docs');
// No `node_modules` is above this folder, so a bundle in it has only what it holds.
const elsewhere = fs.mkdtempSync(path.join(os.tmpdir(), 'toolbind-bundles-'));
after(async () => {
  fs.rmSync(elsewhere, { recursive: true });
  await docs.stop();
});
const servers = { docs: { url: docs.url }, rooms: { command: binary, args: ['demo', 'rooms'] } };
const sdk = await generateSdk(['--lang', 'ts', ...configFlags(servers)]);

async function bundled(contents: string, options: BuildOptions = {}): Promise<string> {
  const stdin = { contents, resolveDir: path.join(sdk, 'typescript'), loader: 'ts' } as const;
  const built = await build({ stdin, bundle: true, platform: 'node', format: 'esm', write: false, ...options });
  assert.deepEqual(built.warnings, []);
  return built.outputFiles?.[0].text ?? '';
}

function runBundle(text: string, extension = 'mjs'): Promise<string> {
  return succeed(run(process.execPath, [writeFile(elsewhere, `app/dist/main.${extension}`, text)], { cwd: elsewhere }));
}

const PARSED = `[toolbind.parse('a,b\\n1,2', 'csv'), toolbind.parse('a: [1]', 'yaml'), toolbind.parse('|a|\\n|-|\\n|1|')]`;
const EXPECTED = [[{ a: '1', b: '2' }], { a: [1] }, [{ a: '1' }]];

for (const [format, extension] of [
  ['esm', 'mjs'],
  ['cjs', 'cjs'],
] as const) {
  test(`a bundle calls over HTTP and stdio, and reads every format: ${format}`, async (t) => {
    const table = await serveMcp(t, { 'tools/call': () => ({ content: [{ type: 'text', text: 'a;b\n3;4' }] }) });
    const program = `import { configureMcp, toolbind } from './client.js';
      import * as docs from './servers/docs/index.js';
      import { listRooms } from './servers/rooms/listRooms.js';
      async function main() {
        const { hits } = await docs.searchDocs({ query: 'matrix' });
        // This starts at the folder above the bundle's.
        configureMcp('rooms', { cwd: 'dist' });
        const rooms = await listRooms.raw();
        configureMcp('docs', { url: '${table}' });
        const rows = await docs.getPage.data({ id: 'any' }, { format: 'csv' });
        console.log(JSON.stringify([hits.length, rooms.content.length > 0, rows, ${PARSED}]));
      }
      main();`;
    const printed = await runBundle(await bundled(program, { format, minify: true }), extension);
    assert.deepEqual(JSON.parse(printed), [4, true, [{ a: '3', b: '4' }], EXPECTED]);
  });
}

test('a bundle holds only the servers that it imports, and still knows the names of the others', async () => {
  const program = `import { closeMcp, configureMcp } from './client.js';
    configureMcp('docs', { layers: [() => ({ content: [{ type: 'text', text: 'set before the import' }] })] });
    configureMcp('rooms', { timeoutMs: 1000 });
    try { configureMcp('room', {}); } catch (error) { console.log(error.help); }
    const docs = await import('./servers/docs/index.js');
    console.log(await docs.getPage({ id: 'any' }));
    await closeMcp('rooms');`;
  const text = await bundled(program);
  assert.deepEqual([text.includes('search_docs'), text.includes('list_rooms')], [true, false]);
  assert.equal(text.includes(JSON.stringify(binary)), false, "the other server's endpoint is left out too");
  assert.equal(await runBundle(text), 'this SDK has: docs, rooms\nset before the import\n');
});

test('a bundle that calls by name holds every server', async () => {
  const program = `import { callMcpTool, configureMcp } from './client.js';
    configureMcp('rooms', { cwd: '.' });
    console.log(typeof await callMcpTool('rooms', 'list_rooms'));`;
  assert.equal(await runBundle(await bundled(program)), 'object\n');
});

test('the `fetch` entry imports nothing of Node, and runs with only the globals of the web', async () => {
  const program = `import { closeMcp, toolbind } from './fetch/client.js';
    import * as docs from './fetch/servers/docs.js';
    import * as rooms from './fetch/servers/rooms.js';
    globalThis.outcome = (async () => {
      const { hits } = await docs.searchDocs({ query: 'matrix' });
      const refusal = await rooms.listRooms().catch((error) => error.kind + ' ' + error.message);
      await closeMcp();
      return JSON.stringify([hits.length, ${PARSED}, refusal]);
    })();`;
  // For a browser, esbuild fails on any module of Node.
  const text = await bundled(program, { platform: 'browser', format: 'iife' });
  const names = `fetch URL URLSearchParams Headers Request Response AbortController AbortSignal DOMException EventTarget
    Event ReadableStream TransformStream TextDecoderStream TextDecoder TextEncoder setTimeout clearTimeout queueMicrotask
    Blob performance atob btoa crypto console structuredClone`;
  const web = Object.fromEntries(names.split(/\s+/).map((name) => [name, globalThis[name]]));
  vm.runInNewContext(text, web);
  const [hits, parsed, refusal] = JSON.parse(await web.outcome);
  assert.deepEqual([hits, parsed], [4, EXPECTED]);
  assert.match(refusal, /^unreachable rooms\.list_rooms: .*can't start a process/);
});

test("new names step aside for a server's own", async (t) => {
  const url = await serveMcp(t, { 'tools/list': () => toolList('connect', 'client', 'manifest', 'factories') });
  const own = await generateSdk(['--lang', 'ts', '--name', 'fetch', '--url', url]);
  writeFile(own, 'typescript/all.ts', `export * from './client.js';\nexport * from './servers/fetch/index.js';`);
  const program = `import * as all from './all.js';
    import * as server from './fetch/servers/fetch.js';
    await all.connect.text();
    await all.connectMcp(server, { url: '${url}' }).client.text();
    all.fake(server, {});`;
  writeFile(own, 'typescript/main.ts', program);
  await succeed(typecheck(own));
});

test('`npm pack` gives a package that type-checks and runs in other projects', async (t) => {
  const named = await generateSdk(['--lang', 'ts', '--name', 'docs', '--url', docs.url]);
  const [settings] = codeBlocks('docs/bundling.md', 'json');
  editConfig(named, JSON.parse(settings));
  await generateSdk([], named);
  writeFile(named, 'typescript/private-script.ts', 'export {};');
  writeFile(named, 'typescript/dist/manifests/removed.js', 'export {};');
  const archive = await packSdk(named);
  assert.equal(path.basename(archive), 'acme-tools-1.2.0.tgz');

  const program = `${codeBlocks('docs/bundling.md', 'ts').find((code) => code.includes("'@acme/tools'"))}
    import type * as overFetch from '@acme/tools/fetch/servers/docs';
    export const same: typeof overFetch.searchDocs = docs.searchDocs;
    // @ts-expect-error The types are the tool's own.
    export const wrong: overFetch.SearchDocsInput = { query: 1 };`;
  for (const [kind, { type, module }] of Object.entries(NODE_PROJECTS)) {
    await t.test(kind, async () => {
      const cwd = await projectWith(archive, '@acme/tools', type);
      const files = Object.keys(readTree(path.join(cwd, 'node_modules/@acme/tools')));
      assert.doesNotMatch(files.join('\n'), /private-script|removed|(?<!\.d)\.ts$/m);
      const compilerOptions = { module, strict: true, types: ['node'], outDir: 'dist' };
      writeFile(cwd, 'tsconfig.json', JSON.stringify({ compilerOptions }));
      writeFile(cwd, 'main.ts', program);
      await succeed(run(tsc, [], { cwd }));
      assert.equal(await succeed(run(process.execPath, ['dist/main.js'], { cwd })), '4 hits\n');
    });
  }
});
