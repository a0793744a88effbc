// Generation from running servers: what is stored about them, and what is not.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import {
  binary,
  readTree,
  runScript,
  serveMcp,
  startDemo,
  succeed,
  tempDir,
  toolbind,
  toolList,
  writeFile,
} from '../support/index.js';

const servers = (sdk: string) => JSON.parse(readTree(sdk)['toolbind.json'] as string).mcpServers;
const stored = (sdk: string, server: string) =>
  JSON.parse(readTree(sdk)[`catalogs/${server}.json`] as string).tools.map((tool: { name: string }) => tool.name);

test('every page of tools/list is read, and the server gives its own name', async (t) => {
  const url = await serveMcp(t, {
    'tools/list': ({ cursor }) => (cursor === '' ? toolList('second') : { ...toolList('first'), nextCursor: '' }),
  });
  const sdk = tempDir();
  await succeed(toolbind(['--url', url, '--out', sdk]));
  assert.deepEqual(servers(sdk), { scripted: { url } });
  assert.deepEqual(stored(sdk, 'scripted'), ['first', 'second']);
});

test('--url wins over the variable, and the variable over a stored URL', async (t) => {
  const url = await serveMcp(t, { 'tools/list': () => toolList('typed') });
  const env = { API_MCP_URL: await serveMcp(t, { 'tools/list': () => toolList('variable') }) };
  const sdk = tempDir();
  await succeed(toolbind(['--url', url, '--name', 'api', '--out', sdk], { env }));
  assert.deepEqual(stored(sdk, 'api'), ['typed']);
  await succeed(toolbind(['--out', sdk], { env }));
  assert.deepEqual(stored(sdk, 'api'), ['variable']);
  assert.deepEqual(servers(sdk), { api: { url } });
});

test('a new endpoint replaces the old one, with a note, and a catalog keeps it', async (t) => {
  const url = await serveMcp(t, { 'tools/list': () => toolList('live') });
  const cwd = tempDir();
  await succeed(toolbind(['--name', 'api', '--', 'toolbind', 'demo', 'docs'], { cwd }));
  assert.match((await toolbind(['--name', 'api', '--url', url], { cwd })).stderr, /^note: .*new endpoint/);
  await succeed(toolbind(['--catalog', writeFile(cwd, 'api.json', JSON.stringify(toolList('saved')))], { cwd }));
  const sdk = path.join(cwd, 'generated');
  assert.deepEqual([servers(sdk), stored(sdk, 'api')], [{ api: { url } }, ['saved']]);
});

test('HTTP secrets are sent but not stored, and generated code reads them from the environment', async (t) => {
  const url = await serveMcp(t, {
    'tools/list': (_, request) => toolList(request.headers['x-key'] === 'hush-1' ? 'whoami' : 'refused'),
    'tools/call': (_, request) => ({ content: [{ type: 'text', text: `${request.headers['x-key']} ${request.url}` }] }),
  });
  const sdk = tempDir();
  const headers = ['--header', 'X-Key: hush-1', '--header', 'X-Team: t-${TEAM:-none}'];
  const { stdout, stderr } = await toolbind(['--url', `${url}?sig=hush-2`, ...headers, '--name', 'api', '--out', sdk]);
  assert.deepEqual(servers(sdk).api, {
    url: `${url}?sig=\${API_SIG}`,
    headers: { 'X-Key': '${API_X_KEY}', 'X-Team': 't-${TEAM:-none}' },
  });
  assert.match(stderr, /set API_SIG[\s\S]*set API_X_KEY/);
  assert.doesNotMatch(JSON.stringify([readTree(sdk), stdout, stderr]), /hush/);

  const script = `import { whoami } from './servers/api/index.js'; console.log(await whoami());`;
  assert.equal(await succeed(runScript(sdk, script, { env: { API_X_KEY: 'a', API_SIG: 'b' } })), 'a /mcp?sig=b\n');
  const unset = await toolbind(['--out', sdk], { env: { API_SIG: 'b' } });
  assert.equal(unset.status, 3);
  assert.match(unset.stderr, /API_X_KEY/);
});

test("a command's secrets reach it, but not the folder", async () => {
  const cwd = tempDir();
  writeFile(cwd, 'start.sh', 'test "$KEY $2" = "hush-1 hush-2" && exec toolbind demo docs');
  await succeed(toolbind(['--env', 'KEY=hush-1', '--', 'sh', 'start.sh', '--api-key', 'hush-2'], { cwd }));
  const sdk = path.join(cwd, 'generated');
  assert.deepEqual(servers(sdk).docs, {
    command: 'sh',
    args: ['start.sh', '--api-key', '${DOCS_API_KEY}'],
    env: { KEY: '${DOCS_KEY}' },
    cwd: '..',
  });
  assert.doesNotMatch(JSON.stringify(readTree(sdk)), /hush/);
  await succeed(toolbind(['--check', '--out', sdk], { env: { DOCS_KEY: 'hush-1', DOCS_API_KEY: 'hush-2' } }));
});

test('a literal written into toolbind.json stays there, and goes no further', async (t) => {
  const url = await serveMcp(t, { 'tools/list': () => toolList('ping') });
  const sdk = tempDir();
  const config = JSON.stringify({ mcpServers: { api: { type: 'http', url, headers: { 'X-Key': 'hush' } } } });
  writeFile(sdk, 'toolbind.json', config);
  assert.match((await toolbind(['--out', sdk])).stderr, /^warning: .*API_X_KEY/);
  const { 'toolbind.json': kept, ...generated } = readTree(sdk);
  assert.equal(kept, config);
  assert.deepEqual(stored(sdk, 'api'), ['ping']);
  assert.doesNotMatch(JSON.stringify(generated), /hush/);
});

test('the working folder is stored only where it matters', async () => {
  const base = tempDir();
  const cwd = path.join(base, 'project');
  fs.mkdirSync(cwd);
  fs.symlinkSync(binary, path.join(cwd, 'server'));
  await succeed(toolbind(['--out', '../sdk', '--', 'toolbind', 'demo', 'docs'], { cwd }));
  await succeed(toolbind(['--out', '../sdk', '--', './server', 'demo', 'rooms'], { cwd }));
  const { docs, rooms } = servers(path.join(base, 'sdk'));
  assert.deepEqual([docs.cwd, rooms.cwd], [undefined, '../project']);

  await succeed(toolbind(['--sdk', 'sdk', '--server', 'rooms', '--out', 'deep/copy'], { cwd: base }));
  assert.deepEqual(servers(path.join(base, 'deep/copy')), { rooms: { ...rooms, cwd: '../../project' } });
  await succeed(toolbind(['call', 'list_rooms', '--sdk', path.join(base, 'deep/copy')]));
});

test('on a refresh, a server that is down keeps its bindings', async (t) => {
  const docs = await startDemo('docs');
  t.after(docs.stop);
  let tools = toolList('old');
  const url = await serveMcp(t, { 'tools/list': () => tools });
  const sdk = tempDir();
  for (const source of [docs.url, url]) await succeed(toolbind(['--url', source, '--out', sdk]));
  const before = readTree(path.join(sdk, 'rust/docs'));

  await docs.stop();
  tools = toolList('new');
  const { status, stdout, stderr } = await toolbind(['--out', sdk]);
  assert.equal(status, 3);
  assert.match(stderr, /^error: .*docs/);
  assert.match(stdout, /docs .*not refreshed/);
  assert.deepEqual(readTree(path.join(sdk, 'rust/docs')), before);
  assert.deepEqual(stored(sdk, 'scripted'), ['new']);
  assert.equal((await toolbind(['--out', sdk, '--check'])).status, 3);
  await succeed(toolbind(['--out', sdk, '--check', '--server', 'scripted']));
});
