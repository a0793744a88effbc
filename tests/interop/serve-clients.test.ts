/** Others' clients search and execute through `toolbind serve`, and the conformance suite accepts it. */
import assert from 'node:assert/strict';
import path from 'node:path';
import { after, before, describe, it } from 'node:test';
import { archiveServer, promptOf } from '../support/archive.js';
import {
  binary,
  configFlags,
  connectHost,
  DEMOS,
  type HttpServer,
  node22,
  readTree,
  root,
  run,
  startServe,
  startServer,
  succeed,
  tempDir,
  toolFile,
  writeFile,
} from '../support/index.js';
import { python } from '../support/servers.js';
import { suite } from './conformance.js';

const CODE = 'let n = 0; for await (const _ of rooms.listRooms.items({})) n++; return `${n} rooms`';
const flags = configFlags(DEMOS);

/** Each takes a URL, or the flags for stdio, and gives the text of a search and of a script. */
const CLIENTS = {
  async TypeScript(t, where) {
    const host = await connectHost(t, where);
    return `${await host.search({ query: 'list rooms' })}\n${(await host.execute(CODE)).text}`;
  },
  Python(_, where) {
    const server = typeof where === 'string' ? [where] : [binary, 'serve', ...where];
    return succeed(
      run(python, [path.join(root, 'tests/interop/serve_host.py'), CODE, ...server], {
        env: { TOOLBIND_HOME: tempDir() },
      }),
    );
  },
  async Inspector(_, where) {
    const HOME = tempDir();
    const toolbind =
      typeof where === 'string' ? { type: 'http', url: where } : { command: binary, args: ['serve', ...where] };
    const config = writeFile(HOME, 'mcp.json', JSON.stringify({ mcpServers: { toolbind } }));
    async function call(tool, input) {
      const request = ['--method', 'tools/call', '--tool-name', tool, '--tool-args-json', JSON.stringify(input)];
      const line = [toolFile('.bin/mcp-inspector'), '--cli', '--config', config, '--server', 'toolbind', ...request];
      return JSON.parse(await succeed(run(node22, line, { env: { HOME } }))).content[0].text;
    }
    return `${await call('search', { query: 'list rooms' })}\n${await call('execute', { code: CODE })}`;
  },
};

describe('clients', { concurrency: 2 }, () => {
  for (const [name, use] of Object.entries(CLIENTS)) {
    for (const transport of ['stdio', 'HTTP']) {
      it(`${name} over ${transport}`, async (t) => {
        const text = await use(t, transport === 'HTTP' ? (await startServe(t, flags)).url : flags);
        assert.match(text, /function listRooms\(.*\n23 rooms\n?$/s);
      });
    }
  }
});

const PIXEL = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==';
const described = (name: string) => ({ name, description: `The suite's ${name}` });

/** The prompts and resources that the suite asks for by name. */
const FIXTURES = {
  prompts: [
    promptOf('test_simple_prompt', { type: 'text', text: 'Hello' }),
    promptOf('test_prompt_with_arguments', { type: 'text', text: '{arg1} and {arg2}' }, 'arg1', 'arg2'),
    promptOf(
      'test_prompt_with_embedded_resource',
      { type: 'resource', resource: { uri: '{resourceUri}', mimeType: 'text/plain', text: 'Embedded' } },
      'resourceUri',
    ),
    promptOf('test_prompt_with_image', { type: 'image', data: PIXEL, mimeType: 'image/png' }),
  ],
  resources: [
    { uri: 'test://static-text', ...described('text'), contents: { mimeType: 'text/plain', text: 'Plain' } },
    { uri: 'test://static-binary', ...described('image'), contents: { mimeType: 'image/png', blob: PIXEL } },
  ],
  resourceTemplates: [
    { uriTemplate: 'test://template/{id}/data', ...described('row'), contents: { text: 'Row {id}' } },
  ],
};

const PROMPTS_AND_RESOURCES = [
  'prompts-list',
  'prompts-get-simple',
  'prompts-get-with-args',
  'prompts-get-embedded-resource',
  'prompts-get-with-image',
  'resources-list',
  'resources-read-text',
  'resources-read-binary',
  'resources-templates-read',
];

/** The server scenarios that need none of the suite's fixture tools, and neither completion nor subscriptions. */
const SCENARIOS = {
  '2025-11-25': [
    'server-initialize',
    'server-session-lifecycle',
    'ping',
    'tools-list',
    'server-sse-multiple-streams',
    'dns-rebinding-protection',
    ...PROMPTS_AND_RESOURCES,
  ],
  '2026-07-28': [
    'server-stateless',
    'tools-list',
    'server-sse-multiple-streams',
    'dns-rebinding-protection',
    'caching',
    'http-header-validation',
    'sep-2164-resource-not-found',
    ...PROMPTS_AND_RESOURCES,
  ],
};

/** Checks within them that need those tools, and so must fail. */
const NEED_FIXTURES = {
  'server-stateless': [
    'sep-2575-server-rejects-undeclared-capability',
    'sep-2575-missing-capability-http-400',
    'sep-2575-http-server-no-independent-requests-on-stream',
    'sep-2575-server-no-log-without-loglevel',
  ],
};

describe('conformance', { concurrency: 2 }, () => {
  let serve: HttpServer;
  before(async () => {
    const source = configFlags({ ...DEMOS, fixtures: archiveServer(FIXTURES).entry });
    serve = await startServer(binary, ['serve', '--http', '0', ...source], { env: { TOOLBIND_HOME: tempDir() } });
  });
  after(() => serve.stop());

  for (const [revision, scenarios] of Object.entries(SCENARIOS)) {
    for (const scenario of scenarios) {
      it(`${scenario} [${revision}]`, async (t) => {
        const out = tempDir();
        const choice = ['--scenario', scenario, '--spec-version', revision];
        await suite(['server', '--url', serve.url, ...choice, '-o', out]);
        const checks = JSON.parse(Object.entries(readTree(out)).find(([file]) => file.endsWith('checks.json'))[1]);
        const having = (...statuses) => checks.filter(({ status }) => statuses.includes(status));
        const failed = having('FAILURE', 'WARNING');
        assert.deepEqual(
          failed.map(({ id }) => id),
          NEED_FIXTURES[scenario] ?? [],
          JSON.stringify(failed),
        );
        assert.notEqual(having('SUCCESS').length, 0);
        t.diagnostic(`${having('SUCCESS').length} passed; skipped: ${having('SKIPPED').map(({ id }) => id)}`);
      });
    }
  }
});
