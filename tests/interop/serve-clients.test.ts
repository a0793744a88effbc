/** Others' clients search and execute through `toolbind serve`, and the conformance suite accepts it. */
import assert from 'node:assert/strict';
import path from 'node:path';
import { describe, it } from 'node:test';
import {
  binary,
  configFlags,
  connectHost,
  DEMOS,
  node22,
  readTree,
  root,
  run,
  startServe,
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

/** The server scenarios that need none of the suite's fixture tools, resources or prompts. */
const SCENARIOS = {
  '2025-11-25': [
    'server-initialize',
    'server-session-lifecycle',
    'ping',
    'tools-list',
    'server-sse-multiple-streams',
    'dns-rebinding-protection',
  ],
  '2026-07-28': [
    'server-stateless',
    'tools-list',
    'server-sse-multiple-streams',
    'dns-rebinding-protection',
    'caching',
    'http-header-validation',
  ],
};

/** Checks within them that do, and so must fail. */
const NEED_FIXTURES = {
  'server-stateless': [
    'sep-2575-server-rejects-undeclared-capability',
    'sep-2575-missing-capability-http-400',
    'sep-2575-http-server-no-independent-requests-on-stream',
    'sep-2575-server-no-log-without-loglevel',
  ],
  caching: ['prompts', 'resources', 'resources-templates'].map((list) => `sep-2549-${list}-list-caching-hints`),
};

describe('conformance', { concurrency: 2 }, () => {
  for (const [revision, scenarios] of Object.entries(SCENARIOS)) {
    for (const scenario of scenarios) {
      it(`${scenario} [${revision}]`, async (t) => {
        const [{ url }, out] = [await startServe(t, flags), tempDir()];
        const choice = ['--scenario', scenario, '--spec-version', revision];
        await suite(['server', '--url', url, ...choice, '-o', out]);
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
