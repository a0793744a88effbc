/** Rust's typed fakes, and the spans of both runtimes. They share a file so that cargo runs once. */
import assert from 'node:assert/strict';
import { AsyncLocalStorage } from 'node:async_hooks';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { pathToFileURL } from 'node:url';
import { createClient } from '../../runtime/typescript/src/index.js';
import { traceMcp } from '../../runtime/typescript/src/tracing.js';
import { OLDER, TOOLS } from '../faults/case.js';
import { createStage } from '../faults/stage.js';
import {
  buildCrates,
  codeBlocks,
  generateSdk,
  root,
  run,
  runScript,
  succeed,
  tempDir,
  typecheck,
  writeFile,
} from '../support/index.js';

const CHECKS = {
  paging: 'pages, and an error or a circle ends the walk',
  values: 'gives back each kind of value, in each form',
  errors: "fails with any error, and a tool's failure is a result",
  missing: 'fails a call that it has no closure for',
  whole_results: 'gives whole results and resources',
  offers: 'gives lists and prompts',
  misfits: 'refuses JSON that its type would not keep',
  layers: 'comes after every layer',
  headers: "sees the tenant's and the call's headers",
  refusals: 'does not answer a call whose header or `_meta` is refused, nor does a layer',
  names: "leaves a tool its name where that is also one of the builder's",
};

const DOCS = path.join(root, 'generated/catalogs/docs.json');
const EMPTY = { type: 'object', properties: {}, additionalProperties: false };
const titled = (title) => ({ title, type: 'object', properties: { [title]: { type: 'string' } } });
const ODD_TOOLS = [
  ...['fake', 'fakes', 'build', 'raw', 'layer', 'resources', 'prompt', 'with_header'].map((name) => ({
    name,
    inputSchema: EMPTY,
  })),
  {
    name: 'wrapped',
    inputSchema: EMPTY,
    outputSchema: { type: 'object', properties: { result: { type: 'string' } }, required: ['result'] },
  },
  {
    name: 'typed',
    inputSchema: { type: 'object', properties: { fake: titled('Fake'), handler: titled('Handler') } },
  },
];

const source = (name) => fs.readFileSync(path.join(root, 'tests/e2e/fakes', name), 'utf8');
const once = (make) => {
  let made;
  return () => (made ??= make());
};

const sdk = once(() => {
  const odd = writeFile(tempDir(), 'odd.json', JSON.stringify({ tools: ODD_TOOLS }));
  return generateSdk(['--lang', 'rust', '--catalog', DOCS, odd]);
});

const program = once(async () => {
  const folder = path.join(await sdk(), 'rust');
  const dependencies = [
    '[dependencies]\nfutures = "0.3"\ntokio = { version = "1", features = ["full"] }',
    'tracing = "0.1"\ntracing-subscriber = "0.3"',
    ...['docs', 'odd'].map((name) => `${name}-mcp = { path = ${JSON.stringify(path.join(folder, name))} }`),
  ].join('\n');
  const main = `mod manual; mod spans; mod typed;
    #[tokio::main]
    async fn main() {
        let args: Vec<_> = std::env::args().collect();
        match args[1].as_str() {
            ${Object.keys(CHECKS)
              .map((name) => `"${name}" => typed::${name}().await,`)
              .join('\n')}
            "manual" => manual::run().await.unwrap(),
            "spans" => spans::print(&args[2], &args[3]).await,
            other => panic!("no check {other}"),
        }
    }`;
  const manual = codeBlocks('docs/testing.md', 'rust')[0].replace(/#\[tokio::test]\nasync fn \w+/, 'pub async fn run');
  const files = {
    'src/main.rs': main,
    'src/manual.rs': manual,
    'src/spans.rs': source('spans.rs'),
    'src/typed.rs': source('typed.rs'),
  };
  return (await buildCrates({ main: { dependencies, files } })).main;
});

for (const [check, title] of Object.entries({ ...CHECKS, manual: "passes the manual's test" })) {
  test(`a Rust fake ${title}`, async () => {
    await succeed(run(await program(), [check]));
  });
}

test("a Node fake passes the manual's test, and tsc", async () => {
  const folder = await generateSdk(['--lang', 'ts', '--catalog', DOCS]);
  await succeed(runScript(folder, codeBlocks('docs/testing.md', 'ts')[0]));
  await succeed(typecheck(folder));
});

const SECRET = 'sk-4f9a8b7c6d5e4f3a2b1c';
const common = (name, method) => ({
  'otel.name': name,
  'otel.kind': 'client',
  'toolbind.server': 'demo',
  'mcp.method.name': method,
});
const toolSpan = (name, more = {}) => ({
  ...common(`tools/call ${name}`, 'tools/call'),
  'gen_ai.operation.name': 'execute_tool',
  'gen_ai.tool.name': name,
  ...more,
});
const resourceSpan = (more = {}) => ({ ...common('resources/read', 'resources/read'), ...more });
const failed = (type) => ({ 'error.type': type, 'otel.status_code': 'ERROR' });
const refused = (code) => ({ ...failed(code), 'rpc.response.status_code': code });

/** Each call, and all the spans that it gives. */
const CALLS = [
  [{ tool: 'read', input: { who: 'ann' } }, toolSpan('read')],
  [
    { tool: 'read', input: { who: 'ann', key: SECRET }, arguments: true },
    toolSpan('read', { 'gen_ai.tool.call.arguments': '{"who":"ann","key":"[hidden]"}' }),
  ],
  [{ tool: 'list', input: {}, how: 'paged' }, toolSpan('list'), toolSpan('list'), toolSpan('list')],
  [{ tool: 'given', input: { result: { isError: true, content: [] } } }, toolSpan('given', failed('tool_error'))],
  [{ tool: 'absent', input: {} }, toolSpan('absent', refused('-32602'))],
  [{ tool: 'write', input: {}, how: 'denied' }, toolSpan('write', failed('denied'))],
  [{ tool: 'write', input: {}, how: 'cancelled' }, toolSpan('write', failed('cancelled'))],
  [{ uri: 'log://today' }, resourceSpan()],
  [
    { uri: 'log://missing', arguments: true },
    resourceSpan({ 'mcp.resource.uri': 'log://missing', ...refused('-32002') }),
  ],
  [
    { prompt: 'review', input: { who: 'ann' }, arguments: true },
    { ...common('prompts/get review', 'prompts/get'), 'gen_ai.prompt.name': 'review', ...refused('-32601') },
  ],
  [
    { list: 'resources', arguments: true },
    { ...common('resources/list', 'resources/list'), ...refused('-32601') },
  ],
  [{ list: 'prompts', how: 'undeclared' }, common('prompts/list', 'prompts/list')],
];
const expectedSpans = CALLS.map(([, ...spans]) => spans);

async function manifest() {
  const { endpoint } = await createStage('stdio', { revision: OLDER });
  const withSecret = { ...endpoint, env: { API_KEY: SECRET } };
  return { format: 1, name: 'demo', endpoint: withSecret, protocolVersion: OLDER, tools: TOOLS };
}

test("Rust gives each call its span, and the connection keeps no request's span open", async () => {
  const args = [await manifest(), CALLS.map(([call]) => call)].map((each) => JSON.stringify(each));
  const lines = (await succeed(run(await program(), ['spans', ...args]))).trimEnd().split('\n');
  const ids = [];
  const spans = lines.map((line, at) => {
    const closed = JSON.parse(line);
    assert.ok(
      closed.some(({ name }) => name === 'request'),
      line,
    );
    const calls = closed.filter(({ name }) => name === 'mcp.call');
    return calls.map(({ parent, fields }) => {
      const { 'jsonrpc.request.id': id, 'mcp.protocol.version': version, 'network.transport': by, ...rest } = fields;
      const wasSent = !['denied', 'cancelled', 'undeclared'].includes(CALLS[at][0].how);
      const expected = wasSent ? [true, OLDER, 'pipe'] : [false, undefined, undefined];
      assert.deepEqual([parent, id !== undefined, version, by], ['request', ...expected]);
      if (wasSent) ids.push(id);
      return rest;
    });
  });
  assert.deepEqual(spans, expectedSpans);
  assert.equal(new Set(ids).size, ids.length);
});

/** A tracer that keeps each ended span, in the form in which Rust records one. */
function recordingTracer() {
  const [ended, active] = [[], new AsyncLocalStorage()];
  const startActiveSpan = (name, { kind, attributes }, work) => {
    const fields = { 'otel.name': name, 'otel.kind': ['internal', 'server', 'client'][kind], ...attributes };
    const span = {
      setAttribute: (key, value) => Object.assign(fields, { [key]: value }),
      setStatus: ({ code }) => Object.assign(fields, { 'otel.status_code': ['UNSET', 'OK', 'ERROR'][code] }),
      end: () => ended.push({ ...fields }),
    };
    return active.run(name, work, span);
  };
  return { ended, active, startActiveSpan };
}

async function makeOnNode(mcp, { tool, input, uri, prompt, list, how }, trace) {
  if (uri) return mcp.readMcpResource('demo', uri, { layers: [trace] });
  if (prompt) return mcp.getMcpPrompt('demo', prompt, input, { layers: [trace] });
  if (list) return mcp[list === 'prompts' ? 'listMcpPrompts' : 'listMcpResources']('demo', { layers: [trace] });
  if (how === 'paged') {
    for await (const _ of mcp.pagedTool('demo', tool).items(input, { layers: [trace] }));
    return;
  }
  const controller = new AbortController();
  const last = (operation, next) => {
    if (how === 'denied') throw operation.error('denied', 'no');
    if (how !== 'cancelled') return next();
    // It never answers, so only the abort can end the span.
    controller.abort();
    return new Promise(() => {});
  };
  return mcp.callMcpTool('demo', tool, input, { layers: [trace, last], signal: controller.signal });
}

test('the Node layer gives the same spans', async (t) => {
  const mcp = createClient([await manifest()], pathToFileURL(root));
  t.after(() => mcp.closeMcp());
  const tracer = recordingTracer();
  const spans = [];
  for (const [call] of CALLS) {
    await Promise.allSettled([makeOnNode(mcp, call, traceMcp(tracer, { arguments: call.arguments }))]);
    await new Promise(setImmediate);
    spans.push(tracer.ended.splice(0));
  }
  assert.deepEqual(spans, expectedSpans);
});

test("on Node, later layers run in the call's span, and what they throw passes through", async () => {
  const mcp = createClient([await manifest()], pathToFileURL(root));
  const tracer = recordingTracer();
  const later = () => Promise.reject(new RangeError(`in ${tracer.active.getStore()}`));
  const call = mcp.callMcpTool('demo', 'read', {}, { layers: [traceMcp(tracer), later] });
  await assert.rejects(call, new RangeError('in tools/call read'));
  assert.deepEqual(tracer.ended, [toolSpan('read', failed('_OTHER'))]);
  assert.throws(() => traceMcp({}), /pass a tracer/);
});
