// What the user wrote in toolbind.json outlives a generation from the same source.
// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these are toolbind's variables
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { editConfig, readTree, root, succeed, tempDir, toolbind, writeFile } from '../support/index.js';

const mirror = { command: 'node', args: [path.join(root, 'tests/servers/mirror.mjs')] };

function project() {
  const [cwd, sdk] = [tempDir(), tempDir()];
  const generate = async (...source) => {
    const running = toolbind(['--out', sdk, '--lang', 'ts', ...source], { cwd, env: { HOME: cwd } });
    await succeed(running);
    return (await running).stderr;
  };
  const fromHost = (entry) =>
    generate('--config', writeFile(cwd, 'mcp.json', JSON.stringify({ mcpServers: { m: { ...mirror, ...entry } } })));
  const text = () => readTree(sdk)['toolbind.json'];
  const tools = () => fs.readdirSync(path.join(sdk, 'typescript/servers/m')).filter((file) => file !== 'index.ts');
  return { sdk, generate, fromHost, text, tools, entry: () => JSON.parse(text()).mcpServers.m };
}

test("the user's filter and the host's add up, and repeating changes nothing", async () => {
  const cases = [
    [['!peek'], { disabledTools: ['wipe'] }],
    [['look', 'wipe'], { disabledTools: ['wipe'] }],
    [['!peek'], { includeTools: ['look', 'peek'] }],
    [['look', 'w*'], { includeTools: ['look', 'peek'] }],
  ];
  for (const [filter, host] of cases) {
    const { sdk, fromHost, text, tools } = project();
    const settings = `"m": { "timeoutMs": 9000, /* why */ "filter": ${JSON.stringify(filter)} } // mine`;
    writeFile(sdk, 'toolbind.json', `{\r\n  "settings": { ${settings}\r\n  },\r\n  "mcpServers": {}\r\n}\r\n`);
    await fromHost(host);
    assert.deepEqual(tools(), ['look.ts'], text());
    assert.match(text(), /"timeoutMs": 9000, \/\* why \*\/ "filter"[\s\S]*\/\/ mine/);
    assert.doesNotMatch(text(), /[^\r]\n/);
    const before = readTree(sdk);
    await fromHost(host);
    assert.deepEqual(readTree(sdk), before);
  }
});

test('a filter that the user has not touched follows the host', async () => {
  const { fromHost, tools } = project();
  await fromHost({ includeTools: ['look'] });
  await fromHost({ includeTools: ['peek'] });
  assert.deepEqual(tools(), ['peek.ts']);
});

test("an endpoint keeps the user's edits, and follows the host in the rest", async () => {
  const { sdk, fromHost, entry } = project();
  const env = (...names) => Object.fromEntries(names.map((name) => [name[0], `\${${name}:-x}`]));
  await fromHost({ env: env('A', 'B', 'C', 'D', 'E') });
  editConfig(sdk, { mcpServers: { m: { ...entry(), env: env('A_MINE', 'C', 'D', 'E_MINE', 'F_MINE') } } });
  assert.match(await fromHost({ env: env('A_NEW', 'B', 'C_NEW', 'G') }), /keeps your edits .*: env.A, env.B\n/);
  assert.deepEqual(entry().env, env('A_MINE', 'C_NEW', 'E_MINE', 'F_MINE', 'G'));
});

test('variables stay with a repeated command, and do not pass to another', async () => {
  const { sdk, generate, entry } = project();
  const command = ['--name', 'm', '--', mirror.command, ...mirror.args];
  await generate(...command);
  editConfig(sdk, { mcpServers: { m: { ...entry(), env: { KEY: '${KEY}' } } } });
  await generate(...command);
  assert.deepEqual(entry().env, { KEY: '${KEY}' });
  assert.match(await generate(...command, 'other'), /no longer has .*env.KEY/);
  assert.equal(entry().env, undefined);
});
