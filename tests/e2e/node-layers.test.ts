/** What only layers on Node have. What they share with Rust's is in tests/faults/cases/layers.ts. */
import assert from 'node:assert/strict';
import { getEventListeners } from 'node:events';
import path from 'node:path';
import { test } from 'node:test';
import { pathToFileURL } from 'node:url';
import { createClient } from '../../runtime/typescript/src/index.js';
import { OLDER, TOOLS } from '../faults/case.js';
import { createStage } from '../faults/stage.js';
import {
  codeBlocks,
  configFlags,
  DEMOS,
  PATH,
  root,
  runScript,
  succeed,
  tempDir,
  toolbind,
  typecheck,
} from '../support/index.js';

const ID = 725653563933458433n;
const rebuild = async (_, next) => ({ ...(await next()) });
const reply = (result: string) => ({ texts: [`{"jsonrpc":"2.0","id":$ID,"result":${result}}`] });

async function connect(t) {
  const { endpoint, ledger } = await createStage('stdio', { revision: OLDER });
  const manifest = { format: 1, name: 'demo', endpoint, protocolVersion: OLDER, tools: TOOLS };
  const mcp = createClient([manifest], pathToFileURL(root));
  t.after(() => mcp.closeMcp());
  const call = (tool, input, ...layers) => mcp.callMcpTool('demo', tool, input, { layers });
  return { mcp, ledger, call };
}

test('a layer gets big integers exactly, and the caller gets them as it asked', async (t) => {
  const { mcp, call } = await connect(t);
  const input = reply(`{"content":[],"structuredContent":{"id":${ID}}}`);
  let cached;
  const cache = async (_, next) => (cached ??= await next());
  const rounded = await call('verbatim', input, rebuild, cache);
  assert.deepEqual([rounded, cached.structuredContent], [{ id: Number(ID) }, { id: ID }]);
  assert.deepEqual(await mcp.callMcpTool('demo', 'verbatim', {}, { layers: [cache], bigInts: true }), { id: ID });
  await assert.rejects(call('write', rounded, rebuild), { kind: 'invalid_arguments' });
});

test("a cursor past 2^53 in a layer's page comes back with every digit", async (t) => {
  const { mcp } = await connect(t);
  const fake = ({ arguments: { cursor } }) => ({
    structuredContent: { hits: [String(cursor)], next_cursor: cursor ? null : ID },
  });
  const items = [];
  for await (const item of mcp.pagedTool('demo', 'list').items({}, { layers: [fake] })) items.push(item);
  assert.deepEqual(items, ['undefined', String(ID)]);
});

test('a result that is not understood is still an error after a layer has rebuilt it', async (t) => {
  const { call } = await connect(t);
  await assert.rejects(call('verbatim', reply('{"toolResult":7}'), rebuild), {
    kind: 'protocol',
    message: /toolResult/,
  });
});

test("a layer's mistakes are loud, and send nothing", async (t) => {
  const { call, ledger } = await connect(t);
  const circular: Record<string, unknown> = {};
  circular.self = circular;
  const own = new Error('mine');
  for (const [layer, expected] of [
    [() => {}, { kind: 'protocol', message: /returned nothing/ }],
    [() => circular, { kind: 'protocol', message: /can't be written as JSON/ }],
    [(_, next) => next({ arguments: { n: Number.NaN } }), { kind: 'invalid_arguments', message: /`n` is NaN/ }],
    [(operation, next) => next(void operation.arguments.list.push(2)), TypeError],
    [(operation, next) => next(void Object.assign(operation, { name: 'read' })), TypeError],
    [undefined, TypeError],
    [() => Promise.reject(own), (error) => error === own],
  ]) {
    await assert.rejects(call('write', { list: [1] }, layer), expected);
  }
  assert.deepEqual(ledger.entries('received'), []);
});

test("the caller's input and a layer's result stay their own", async (t) => {
  const { call } = await connect(t);
  const [input, fixture] = [{ list: [1] }, { structuredContent: { list: [1] } }];
  (await call('write', input, () => fixture)).list.push(2);
  input.list.push(2);
  assert.deepEqual(fixture, { structuredContent: { list: [1] } });
});

test('aborting ends calls that a layer holds for ever, with one listener for all', async (t) => {
  const { mcp } = await connect(t);
  const controller = new AbortController();
  const options = { signal: controller.signal, layers: [() => new Promise<never>(() => {})] };
  const calls = Array.from({ length: 20 }, () => mcp.callMcpTool('demo', 'write', {}, options).catch((error) => error));
  assert.equal(getEventListeners(controller.signal, 'abort').length, 1);
  controller.abort('enough');
  assert.deepEqual(await Promise.all(calls), Array(20).fill('enough'));
});

test('a waiting call keeps its layers and its connection when the server is configured anew', async (t) => {
  const { mcp, call, ledger } = await connect(t);
  await call('write', {});
  mcp.configureMcp('demo', { layers: [(_, next) => next({ arguments: { via: 'old' } })] });
  let approve;
  const waiting = call('write', {}, (_, next) => new Promise((resolve) => (approve = resolve)).then(() => next()));
  mcp.configureMcp('demo', { env: { TENANT: 'other' }, layers: [() => ({ structuredContent: { via: 'new' } })] });
  assert.deepEqual(await call('write', {}), { via: 'new' });
  approve();
  assert.deepEqual(await waiting, { via: 'old' });
  assert.equal(ledger.entries('start').length, 1);
});

test("the manual's example prints what it says and passes tsc, and the sandbox refuses layers", async () => {
  const sdk = path.join(tempDir(), 'sdk');
  await succeed(toolbind(['--out', sdk, '--lang', 'ts', ...configFlags(DEMOS)], { env: { PATH } }));
  const [example] = codeBlocks('docs/layers.md', 'ts');
  const printed = [...example.matchAll(/\/\/ prints: (.*\n)/g)].map(([, line]) => line);
  assert.equal(printed.length, 3);
  assert.equal(await succeed(runScript(sdk, example, { env: { PATH } })), printed.join(''));
  await succeed(typecheck(sdk));

  const input = 'await docs.searchDocs({ query: "a" }, { layers: [] }).catch((error) => error.message)';
  const said = await succeed(toolbind(['run', '-', '--sdk', sdk, '--typecheck'], { env: { PATH }, input }));
  assert.match(said, /not sent: the call option `layers`/);
});
