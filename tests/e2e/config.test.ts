// `--config`: the files that MCP hosts keep.
// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these are the hosts' variables
import assert from 'node:assert/strict';
import { EventEmitter, once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import {
  readTree,
  root,
  runScript,
  serveMcp,
  succeed,
  tempDir,
  toolbind,
  toolList,
  writeFile,
} from '../support/index.js';

const script = path.join(root, 'tests/servers/mirror.mjs');
const mirror = { command: 'node', args: [script] };
const HOME = tempDir();

/** Runs toolbind in a folder that has nothing to do with the config. */
const cli = (args, env = {}, input = '') => toolbind(args, { cwd: tempDir(), env: { HOME, ...env }, input });
const save = (config, name = 'config', dir = tempDir()) =>
  writeFile(dir, name, typeof config === 'string' ? config : JSON.stringify(config));
const look = async (file, env = {}, server = 'm') =>
  JSON.parse(await succeed(cli(['call', `${server}.look`, '--config', file], env)));
const generate = (file, sdk, env = {}, ...more) => cli(['--config', file, '--out', sdk, '--lang', 'ts', ...more], env);
const stored = (sdk) => JSON.parse(readTree(sdk)['toolbind.json']);
const bound = (sdk, server = 'm') =>
  Object.keys(readTree(path.join(sdk, 'typescript/servers', server)))
    .filter((file) => file !== 'index.ts')
    .sort();
const toml = (rest) => `[mcp_servers.m]\ncommand = "node"\nargs = [${JSON.stringify(script)}]\n${rest}\n`;
const withValue = (A) => ({ m: { ...mirror, env: { A } } });

test('each host is known by its content, and has its own variables', async (t) => {
  const inputs = [{ id: 'my-pick', default: 'first' }];
  const cases = [
    ['Claude Code', { mcpServers: withValue('${V}-${UNSET:-d}-$V') }, 'v-d-$V'],
    ['Cursor', { mcpServers: withValue('${env:V}${/}${userHome}') }, `v/${HOME}`],
    ['Gemini', { ui: {}, mcpServers: withValue('$V:${V} pa$word') }, 'v:v pa$word'],
    ['Gemini with no other sign', { mcpServers: withValue('Bearer $V') }, 'Bearer v'],
    ['a variable spelt like a part of its scheme', { mcpServers: withValue('Bearer $B') }, 'Bearer b'],
    ['VS Code', { inputs, servers: withValue('${input:v} ${input:my-pick}') }, 'v first'],
    ['VS Code settings', { 'editor.tabSize': 2, mcp: { inputs, servers: withValue('${input:my-pick}') } }, 'first'],
    ['a number', { servers: withValue(4000) }, '4000'],
    ['Zed', { context_servers: withValue('${V} $V') }, '${V} $V'],
    ['older Zed', { context_servers: { m: { command: { path: 'node', args: [script], env: { A: 'a' } } } } }, 'a'],
    ['opencode', { mcp: { m: { type: 'local', command: ['node', script], environment: { A: '{env:V}' } } } }, 'v'],
    ['Codex', toml('env = { A = "${V}" }'), '${V}'],
    ['Codex env_vars', toml('env_vars = ["A"]'), 'own'],
    ['toolbind', { format: 1, mcpServers: withValue('${V}') }, 'v'],
  ];
  for (const [host, config, expected] of cases) {
    await t.test(host, async () => {
      const { env } = await look(save(config), { V: 'v', A: 'own', B: 'b' });
      assert.deepEqual([env.A, env.V], [expected, undefined]);
    });
  }
});

test('URLs and headers under each of their keys', async (t) => {
  const url = await serveMcp(t, {
    'tools/list': () => toolList('look'),
    'tools/call': (_, { headers }) => ({ content: [], structuredContent: { key: headers['x-key'] } }),
  });
  const dir = tempDir();
  writeFile(dir, 'key', 'v\r\n');
  for (const config of [
    { mcpServers: { m: { serverUrl: url, headers: { 'X-Key': '${file:key}' } } } },
    { mcpServers: { m: { httpUrl: url, headers: { 'X-Key': '$V' } } } },
    { mcp: { m: { type: 'remote', url, headers: { 'X-Key': '{file:./key}' } } } },
    `[mcp_servers.m]\nurl = "${url}"\nenv_http_headers = { X-Key = "V" }`,
    `[mcp_servers.m]\nurl = "${url}"\nhttp_headers = { X-Key = "v" }`,
  ]) {
    assert.deepEqual(await look(save(config, 'config', dir), { V: 'v' }), { key: 'v' });
  }
});

test('paths start at the project, from any folder, and from an SDK that has moved with it', async () => {
  const base = tempDir();
  const project = path.join(base, 'my project');
  writeFile(project, 'tools/mirror.mjs', fs.readFileSync(script, 'utf8'));
  writeFile(project, '.env', '\ufeff# keys\r\nA=pa$word\r\nexport B="two words"\r\nC=file\r\n');
  const args = ['${workspaceFolder}/tools/mirror.mjs', '${workspaceFolder}:/data'];
  const servers = {
    m: { command: 'node', args },
    inner: { command: 'node', args: ['mirror.mjs'], cwd: 'tools' },
    dotenv: { ...mirror, envFile: '${workspaceFolder}/.env', env: { C: 'entry' } },
  };
  const file = save({ servers }, '.vscode/mcp.json', project);
  const { cwd, args: given } = await look(file);
  assert.deepEqual([cwd, given], [project, [`${project}:/data`]]);
  assert.equal((await look(file, {}, 'inner')).cwd, path.join(project, 'tools'));
  const { env } = await look(file, {}, 'dotenv');
  assert.deepEqual([env.A, env.B, env.C], ['pa$word', 'two words', 'entry']);

  await succeed(generate(file, path.join(project, 'lib/sdk')));
  const moved = path.join(base, 'moved');
  fs.renameSync(project, moved);
  const source = `import * as m from './servers/m/index.js'; import * as inner from './servers/inner/index.js';
    const [{ cwd, args }, other] = [await m.look(), await inner.look()];
    console.log(JSON.stringify([cwd, args, other.cwd]));`;
  const output = await succeed(runScript(path.join(moved, 'lib/sdk'), source, { env: { TOOLBIND_WORKSPACE: moved } }));
  assert.deepEqual(JSON.parse(output), [moved, [`${moved}:/data`], path.join(moved, 'tools')]);
});

test("a user's own file works in the current folder, with that project's servers", async () => {
  const [home, cwd] = [tempDir(), tempDir()];
  const projects = { [cwd]: { mcpServers: { m: mirror }, disabledMcpServers: ['off'] } };
  const file = save({ mcpServers: { off: mirror }, projects }, '.claude.json', home);
  const input = 'return [(await m.look()).cwd, typeof off].join()';
  const output = await succeed(toolbind(['run', '-', '--config', file], { cwd, env: { HOME: home }, input }));
  assert.equal(output, `${cwd},undefined\n`);
});

test('run and call start only the servers that they use', async () => {
  const STARTS = path.join(tempDir(), 'starts');
  const entry = (name) => ({ command: 'node', args: [script, name], env: { STARTS } });
  const file = save({ mcpServers: { a: entry('a'), b: entry('b'), c: entry('c'), bad: 7, off: { disabled: true } } });
  await succeed(cli(['run', '-', '--config', file], {}, 'await b.look(); await b.peek();'));
  await look(file, {}, 'c');
  assert.equal(fs.readFileSync(STARTS, 'utf8'), 'b\nc\n');
  assert.match((await cli(['call', 'look', '--config', file, '--server', 'off'])).stderr, /`off` is disabled in/);
  assert.match((await cli(['call', 'look', '--config', file, '--server', 'd'])).stderr, /no server `d`/);
});

test('a tool that a host has disabled stays out, also when the SDK is refreshed', async (t) => {
  const local = { m: { type: 'local', command: ['node', script] } };
  const profiles = { write: { context_servers: { m: { tools: { wipe: false, look: true } } } } };
  const cases = [
    ['includeTools', { mcpServers: { m: { ...mirror, includeTools: ['look', 'peek'] } } }],
    ['excludeTools', { mcpServers: { m: { ...mirror, includeTools: ['*'], excludeTools: ['wipe'] } } }],
    ['disabledTools', { mcpServers: { m: { ...mirror, disabledTools: ['wipe'] } } }],
    ['Codex', toml('enabled_tools = ["look", "peek", "wipe"]\ndisabled_tools = ["wipe"]')],
    ['opencode tools', { mcp: local, tools: { 'm*': false, m_look: true, '*_peek': true } }],
    ['opencode permission', { mcp: local, permission: { '*': 'ask', 'm_w*': 'deny', other_look: 'deny' } }],
    ['Zed profile', { context_servers: { m: mirror }, agent: { profiles } }],
    ['Claude Code', { mcpServers: { m: mirror } }, '.mcp.json'],
  ];
  for (const [host, config, name] of cases) {
    await t.test(host, async () => {
      const [dir, sdk] = [tempDir(), tempDir()];
      save({ permissions: { deny: ['mcp__m__wipe', 'mcp__other', 'Bash(rm:*)'] } }, '.claude/settings.json', dir);
      const file = save(config, name, dir);
      await succeed(generate(file, sdk));
      await succeed(cli(['--out', sdk]));
      assert.deepEqual(bound(sdk), ['look.ts', 'peek.ts']);
      for (const source of [`--config=${file}`, `--sdk=${sdk}`]) {
        assert.match((await cli(['call', 'm.wipe', source])).stderr, /has no tool `wipe`/);
      }
    });
  }
  const byName = "import { callMcpTool } from './client.js'; await callMcpTool('m', 'wipe', {})";
  const refused = await cli(['run', '-', '--config', save(cases[0][1])], {}, byName);
  assert.match(refused.stderr, /no tool.*wipe/);
});

test('a disabled tool whose name is slightly off gets a warning', async () => {
  const file = save({ mcpServers: { m: { ...mirror, disabledTools: [' Wipe.', 'peek', 'lok', 'unrelated'] } } });
  for (const { stderr } of [await generate(file, tempDir()), await cli(['call', 'm.look', '--config', file])]) {
    assert.deepEqual(stderr.match(/^warning: .*/gm), [
      'warning: server `m` has no tool " Wipe." to disable, so it is taken to mean `wipe`',
      'warning: server `m` has no tool "lok" to disable, and `look` stays on',
    ]);
  }
});

test('the order of keys in toolbind.json does not change the code', async () => {
  const sdk = tempDir();
  const write = (env) => save({ mcpServers: { m: { ...mirror, env } } }, 'toolbind.json', sdk);
  write({ A: '${A:-a}', B: '${B:-b}' });
  await succeed(cli(['--out', sdk]));
  write({ B: '${B:-b}', A: '${A:-a}' });
  await succeed(cli(['--out', sdk, '--check']));
});

test('a toolbind.json brings its settings and policy', async () => {
  const rules = { settings: { m: { filter: ['!peek'], timeoutMs: 9000 } }, policy: { deny: ['m.wipe'] } };
  const file = save({ mcpServers: { m: mirror }, ...rules });
  const sdk = tempDir();
  await succeed(generate(file, sdk));
  assert.deepEqual([stored(sdk).settings, stored(sdk).policy], [rules.settings, rules.policy]);
  for (const config of [file, path.join(sdk, 'toolbind.json')]) {
    const { stderr } = await cli(['run', '-', '--config', config], {}, 'await m.look(); await m.wipe()');
    assert.match(stderr, /denied by the rule `m.wipe`/);
  }
  await succeed(generate(path.join(sdk, 'toolbind.json'), sdk, {}, '--check'));
});

test('a bad entry fails only its server, and says why without its values', async () => {
  const bad = {
    unset: [{ ...mirror, env: { KEY: '${env:NOT_SET}' } }, /`unset`.*NOT_SET is not set.*`env.KEY`/],
    old: [{ type: 'sse', url: 'http://127.0.0.1:1/?k=hush' }, /`old`.*retired HTTP\+SSE/],
    args: [{ command: 'node', args: '--token hush' }, /`args` whose `args` is not a list/],
    text: ['hush', /`text` that is not an object/],
    editor: [{ ...mirror, env: { A: '${command:hush}' } }, /`editor` whose `env.A`.*only the editor/],
    filter: [{ ...mirror, disabledTools: 'hush' }, /`filter` whose `disabledTools`/],
    flag: [{ ...mirror, disabled: 'hush' }, /`flag` whose `disabled` is not true or false/],
    dotenv: [{ ...mirror, envFile: 'bad.env' }, /`dotenv` whose `envFile`.*number 2/],
    contents: [{ command: 'node', args: ['${file:bad.env}'] }, /`contents` whose `args` reads a file/],
  };
  const [dir, sdk] = [tempDir(), tempDir()];
  writeFile(dir, 'bad.env', 'A=1\nB="hush\n');
  const servers = { m: mirror, ...Object.fromEntries(Object.entries(bad).map(([name, [entry]]) => [name, entry])) };
  const file = save({ servers }, 'config', dir);
  const { status, stderr } = await generate(file, sdk);
  assert.equal(status, 3);
  for (const [, message] of Object.values(bad)) assert.match(stderr, message);
  assert.match(stderr, /`unset` was not added/);
  assert.doesNotMatch(stderr, /hush/);
  assert.deepEqual(Object.keys(stored(sdk).mcpServers), ['m']);
  assert.equal((await cli(['run', '-', '--config', file], {}, 'await old.look()')).status, 2);
});

test('a file that is of no use names the cause, and quotes nothing', async () => {
  const utf16 = save('');
  fs.writeFileSync(utf16, JSON.stringify({ mcpServers: { m: mirror } }), 'utf16le');
  for (const [file, message] of [
    [save('{\n"mcpServers": { "m": { "env": { "K": "hush }}}'), /not valid JSON.*line 2/],
    [save('[mcp_servers.m]\nenv = { K = hush }'), /not valid TOML.*line 2/],
    [save({ theme: 'hush' }), /has no MCP servers/],
    [save(''), /has no MCP servers/],
    [utf16, /UTF-16/],
    [path.join(HOME, 'missing.json'), /can't be read/],
  ]) {
    const { status, stderr } = await cli(['call', 'm.look', '--config', file]);
    assert.equal(status, 2);
    assert.match(stderr, message);
    assert.doesNotMatch(stderr, /hush/);
  }
});

test('no secret of the file reaches the SDK', async (t) => {
  const url = await serveMcp(t, { 'tools/list': () => toolList('look') });
  const [dir, sdk] = [tempDir(), tempDir()];
  writeFile(dir, '.env', 'FROM_FILE=hush${x}');
  const env = { A: 'hush', TOKEN: '${env:T:-hush}', DB: 'pg://me:hush@${DB_HOST:-db}/x', LOG: '${LOG:-info}' };
  const servers = {
    m: { command: 'node', args: [script, '--api-key', 'hush'], env, envFile: '.env' },
    web: { url: `${url}?key=hush`, headers: { Authorization: 'Bearer ${input:key}', 'X-Key': 'hush' } },
  };
  const file = save({ inputs: [{ id: 'key', password: true, default: 'hush' }], servers }, 'config', dir);
  const { status, stdout, stderr } = await generate(file, sdk, { KEY: 'hush' });
  assert.equal(status, 0, stderr);
  assert.doesNotMatch(stdout + stderr + Object.values(readTree(sdk)).join(), /hush/);
  assert.deepEqual(stored(sdk).mcpServers.m.env, {
    A: '${M_A}',
    TOKEN: '${T}',
    DB: 'pg://me:${M_PASSWORD}@${DB_HOST:-db}/x',
    LOG: '${LOG:-info}',
    FROM_FILE: '${M_FROM_FILE}',
  });
});

test('servers are contacted at once, and one that fails keeps its bindings', async (t) => {
  // Neither answers until both have been asked.
  const meeting = new EventEmitter();
  const both = once(meeting, 'full');
  let asked = 0;
  let tools = toolList('first');
  const list = async () => {
    if (++asked === 2) meeting.emit('full');
    await both;
    return tools;
  };
  const [a, b] = [await serveMcp(t, { 'tools/list': list }), await serveMcp(t, { 'tools/list': list })];
  const file = save({ mcpServers: { a: { url: a }, b: { url: '${B_URL}' } } });
  const sdk = tempDir();
  await succeed(generate(file, sdk, { B_URL: b }));
  tools = toolList('second');
  assert.equal((await generate(file, sdk)).status, 3);
  assert.deepEqual([bound(sdk, 'a'), bound(sdk, 'b')], [['second.ts'], ['first.ts']]);
});

test('names that collide get a number, in whatever order they come', async () => {
  const keys = ['My Notes', 'my-notes', 'my_notes', 'my-notes-2'];
  for (const order of [keys, keys.toReversed()]) {
    const file = save({
      mcpServers: Object.fromEntries(order.map((key) => [key, { ...mirror, args: [script, key] }])),
    });
    const sdk = tempDir();
    assert.match((await generate(file, sdk)).stderr, /"My Notes" is `my-notes-4`/);
    assert.deepEqual(
      Object.fromEntries(Object.entries(stored(sdk).mcpServers).map(([name, { args }]) => [name, args[1]])),
      {
        'my-notes': 'my-notes',
        'my-notes-2': 'my-notes-2',
        'my_notes-3': 'my_notes',
        'my-notes-4': 'My Notes',
      },
    );
    const picked = await succeed(cli(['call', 'look', '--config', file, '--server', 'My Notes']));
    assert.deepEqual(JSON.parse(picked).args, ['My Notes']);
  }
});

test('an empty toolbind.json is called empty', async () => {
  const sdk = path.dirname(save('\r\n', 'toolbind.json'));
  assert.match((await cli(['--out', sdk])).stderr, /toolbind.json is empty/);
});
