/** Prompts and resources in scripts and in a generated SDK: their rules, their names and their fakes. */
import assert from 'node:assert/strict';
import path from 'node:path';
import { type TestContext, test } from 'node:test';
import {
  codeBlocks,
  configFlags,
  generateSdk,
  root,
  runInSandbox,
  runScript,
  serveMcp,
  succeed,
  tempDir,
  toolList,
  typecheck,
  writeFile,
} from '../support/index.js';

const PAGE = 'docs/resources.md';

/** A server with no tools. `asked` has the method of each request for its resources and prompts. */
async function serveLibrary(t: TestContext, more = {}) {
  const asked: string[] = [];
  const results = {
    'resources/read': { contents: [{ uri: 'log://a', text: 'A' }] },
    'resources/list': { resources: [{ uri: 'log://a', name: 'a' }] },
    'resources/templates/list': { resourceTemplates: [] },
    'prompts/get': { messages: [] },
    'prompts/list': { prompts: [{ name: 'review' }] },
  };
  const methods = Object.entries(results).map(([method, result]) => [method, () => asked.push(method) && result]);
  const url = await serveMcp(t, {
    initialize: () => ({
      protocolVersion: '2025-11-25',
      capabilities: { resources: {}, prompts: {} },
      serverInfo: { name: 'library', version: '1' },
    }),
    ...Object.fromEntries(methods),
    ...more,
  });
  return { url, asked, source: ['--name', 'library', '--url', url] };
}

const EVERY_REQUEST = `const requests = {
    'resources/read': () => readMcpResource('library', 'log://a'),
    'resources/list': () => listMcpResources('library'),
    'resources/templates/list': () => listMcpResourceTemplates('library'),
    'prompts/get': () => getMcpPrompt('library', 'review'),
    'prompts/list': () => listMcpPrompts('library'),
  };
  for (const [method, request] of Object.entries(requests)) {
    await request().then(() => console.log(method), (error) => { if (error.kind !== 'denied') throw error; });
  }`;
const RESOURCES = ['resources/read', 'resources/list', 'resources/templates/list'];
const PROMPTS = ['prompts/get', 'prompts/list'];

/** Flags, and the methods that they let through. */
const RULES: [string[], string[]][] = [
  [
    ['--read-only', '--ask-writes'],
    [...RESOURCES, ...PROMPTS],
  ],
  [['--deny', 'library.resources/read'], PROMPTS],
  [['--deny', 'library.prompts/get'], RESOURCES],
  [
    ['--deny', 'library.prompts/list'],
    [...RESOURCES, 'prompts/get'],
  ],
  [['--allow', 'library.resources/templates/list'], ['resources/templates/list']],
  [['--allow', 'library.prompts/get'], PROMPTS],
  [['--ask', 'library.prompts/*'], RESOURCES],
];

for (const [flags, allowed] of RULES) {
  test(`a script's prompts and resources under ${flags.join(' ')}`, async (t) => {
    const { source, asked } = await serveLibrary(t);
    const { status, stdout, stderr } = await runInSandbox(EVERY_REQUEST, [...flags, ...source]);
    assert.equal(status, 0, stderr);
    assert.deepEqual([stdout.trim().split('\n'), asked], [allowed, allowed]);
    assert.doesNotMatch(stderr, /matches no tool/);
  });
}

test("a script's timeout holds for a resource", async (t) => {
  const { source } = await serveLibrary(t, { 'resources/read': () => new Promise(() => {}) });
  const script = `await listMcpPrompts('library');
    return await readMcpResource('library', 'log://a', { timeoutMs: 50 }).catch((error) => error.message);`;
  assert.match(await succeed(runInSandbox(script, source)), /the timeout is 50ms/);
});

test("a server's global and a script's own names win over the functions", async (t) => {
  const { url } = await serveLibrary(t, {
    'tools/list': () => toolList('ping'),
    'tools/call': () => ({ content: [{ type: 'text', text: 'pong' }] }),
  });
  const script = `import { listMcpPrompts as prompts } from './client.js';
    const listMcpResources = 'mine';
    const [{ name }] = await prompts('list-mcp-prompts');
    const { messages } = await getMcpPrompt.call(null, 'list-mcp-prompts', name);
    console.log(await listMcpPrompts.ping(), listMcpResources, name, messages.length);`;
  const flags = ['--typecheck', ...configFlags({ 'list-mcp-prompts': { url } })];
  assert.equal(await succeed(runInSandbox(script, flags)), 'pong mine review 0\n');
});

test("a script can give a server's global or module in place of its name", async (t) => {
  const { url } = await serveLibrary(t, { 'tools/list': () => toolList('ping') });
  const script = `import * as functions from './servers/library/index.js';
    const [{ name }] = await listMcpPrompts(library);
    console.log(name, (await getMcpPrompt(functions, name)).messages.length);`;
  const flags = ['--typecheck', ...configFlags({ library: { url } })];
  assert.equal(await succeed(runInSandbox(script, flags)), 'review 0\n');
});

test("the manual's script runs", async () => {
  const printed = await succeed(runInSandbox(codeBlocks(PAGE, 'ts')[0], ['--typecheck']));
  assert.equal(printed, codeBlocks(PAGE, 'text')[0]);
});

test('an SDK fakes them, leaves a tool its name, and keeps a switch on the kind exhaustive', async () => {
  const clash = writeFile(tempDir(), 'clash.json', JSON.stringify(toolList('get_mcp_prompt')));
  const sdk = await generateSdk(['--lang', 'ts', '--catalog', path.join(root, 'generated/catalogs/rooms.json'), clash]);
  const script = `import assert from 'node:assert/strict';
    import { connect, fake, getMcpPromptMcp, type Layer, listMcpPrompts, readMcpResource } from './client.js';
    import * as clash from './servers/clash/index.js';
    export * from './client.js';
    export * from './servers/clash/index.js';

    const seen: unknown[] = [];
    const layer: Layer = ({ kind, name, isList, readOnly }, next) => {
      seen.push([kind, name, isList, readOnly]);
      switch (kind) {
        case 'tool':
        case 'resource':
        case 'prompt':
          return next();
      }
    };
    const faked = fake(clash, { getMcpPrompt: () => 'the tool' }, {
      getMcpPrompt: (name, { code }) => ({ description: name + code, messages: [] }),
      readMcpResource: (uri, call) => [{ uri, text: call.headers?.tenant ?? '' }],
    });
    const mine = connect(faked, { layers: [layer], headers: { tenant: 'ann' } });
    assert.equal(await mine.getMcpPrompt(), 'the tool');
    assert.deepEqual(await getMcpPromptMcp(mine, 'review', { code: '1' }), { description: 'review1', messages: [] });
    assert.deepEqual(await readMcpResource(mine, 'log://a'), [{ uri: 'log://a', text: 'ann' }]);
    await assert.rejects(listMcpPrompts(mine), { kind: 'denied', help: /listMcpPrompts/ });
    assert.deepEqual(seen.slice(1), [
      ['prompt', 'review', undefined, true],
      ['resource', 'log://a', undefined, true],
      ['prompt', 'prompts/list', true, true],
    ]);
    assert.throws(() => fake(clash, {}, { listPrompts: () => [] } as object), /no function \`listPrompts\`/);`;
  await succeed(runScript(sdk, script));
  await succeed(runScript(sdk, codeBlocks(PAGE, 'ts')[2]));
  await succeed(typecheck(sdk));
});
