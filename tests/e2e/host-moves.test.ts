// What `setup` learns from a host's files: which rules and variables move with a server, and why one stays.
// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these are the hosts' variables
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { binary, run, tempDir, writeFile } from '../support/index.js';

/** Files by their path in a home folder. The first is the config. `@` stands for that folder, and the project is `p`. */
type Files = Record<string, unknown>;

const m = { command: 'server' };
const withoutComments = (text: string) => JSON.parse(text.replace(/("(?:\\.|[^"\\])*")|\/\/.*/g, '$1'));

/** Runs `setup`, and gives what it said, the host's file, and the config behind the entry if it wrote one. */
async function setUp(files: Files) {
  const home = tempDir();
  const cwd = path.join(home, 'p');
  fs.mkdirSync(cwd);
  const [file] = Object.entries(files).map(([name, contents]) =>
    writeFile(home, name, (typeof contents === 'string' ? contents : JSON.stringify(contents)).replaceAll('@', home)),
  );
  // With `env -i`, no variable of this machine can lead to a real user's files.
  const { stdout, stderr } = await run('env', ['-i', `HOME=${home}`, binary, 'setup', '--yes', '--config', file], {
    cwd,
  });
  const text = fs.readFileSync(file, 'utf8');
  const own = /"--config",\s*"([^"]+)"/.exec(text)?.[1];
  return { home, said: stdout + stderr, text, config: own && withoutComments(fs.readFileSync(own, 'utf8')) };
}

test('a server stays if its host does something for it that toolbind would lose', async () => {
  const claude = (entry: object, settings = {}) => ({
    'p/.mcp.json': { mcpServers: { m: entry } },
    'p/.claude/settings.json': settings,
  });
  const cases: [Files, RegExp][] = [
    [claude(m, { permissions: { ask: ['mcp__m__wipe(a:*)'] } }), /a rule on arguments/],
    [claude(m, { hooks: { PreToolUse: [{ matcher: 'mcp__m__.*' }] } }), /a hook/],
    [claude(m, { hooks: { PreToolUse: [{ matcher: 'Bash|.*wipe.*' }] } }), /a hook/],
    [claude(m, { hooks: { PostToolUse: [{ matcher: 'mcp__(m|n)__.*' }] } }), /a hook/],
    [{ '.gemini/settings.json': { mcpServers: { m }, hooks: { AfterTool: [{ matcher: '^mcp_' }] } } }, /a hook/],
    [
      {
        '.codeium/windsurf/mcp_config.json': { mcpServers: { m } },
        'p/.windsurf/hooks.json': { hooks: { pre_mcp_tool_use: [{ command: 'check' }] } },
      },
      /a hook/,
    ],
    [
      {
        '.codex/config.toml': '[mcp_servers.m]\ncommand = "server"\n',
        'p/.codex/config.toml': '[mcp_servers.m.env]\nDATABASE = "test"\n',
      },
      /a part of its entry/,
    ],
    [claude(m, { allowedMcpServers: [{ serverName: 'm' }] }), /from starting `toolbind`/],
    [claude({ url: 'http://127.0.0.1:1/mcp', headersHelper: 'token' }), /`headersHelper`/],
    [claude({ command: 'npx', args: ['toolbind', 'serve'] }), /toolbind itself/],
    [{ '.claude.json': { mcpServers: { m }, projects: { '@/p': { disabledMcpServers: ['m'] } } } }, /for one project/],
    [{ '.cursor/mcp.json': { mcpServers: { m: { ...m, envFile: '.env' } } } }, /`envFile`/],
    [
      { 'p/opencode.json': { mcp: { m: { command: ['server'] } }, agent: { plan: { tools: { m_wipe: false } } } } },
      /only for the agent `plan`/,
    ],
  ];
  for (const [files, reason] of cases) {
    const { said, config } = await setUp(files);
    assert.match(said, reason);
    assert.equal(config, undefined, said);
  }
});

test("a user's server takes along what any project denies or asks, but not what one allows", async () => {
  const { config, said } = await setUp({
    '.claude.json': { mcpServers: { m }, projects: { '@/other': {} } },
    '.claude/settings.json': { permissions: { allow: ['mcp__m__look'] } },
    'p/.claude/settings.json': { permissions: { allow: ['mcp__m'], ask: ['mcp__m__peek'] } },
    'other/.claude/settings.json': { permissions: { deny: ['mcp__m__wipe'] } },
  });
  assert.deepEqual([config.policy.approved, config.policy.ask], [['m.look'], ['m.peek']]);
  assert.deepEqual([config.settings.m.filter, config.mcpServers.m.cwd], [['!wipe'], undefined]);
  assert.match(said, /other has for `m` will hold in every project/);
});

test('what the host will no longer do for a server that moves gets a note', async () => {
  const { said, config } = await setUp({
    'p/.mcp.json': { mcpServers: { m, n: m } },
    'p/.claude/settings.json': {
      enabledMcpjsonServers: ['m'],
      hooks: { PreToolUse: [{}, { matcher: '*' }, { matcher: 'Edit|Notebook.*' }, { matcher: 'mcp__other__.*' }] },
    },
    '.claude.json': { mcpServers: { m } },
  });
  assert.deepEqual(Object.keys(config.mcpServers), ['m', 'n']);
  const notes = said.match(/a hook for every tool|not yet let Claude Code start `.`|`.` will no longer hide/g);
  assert.deepEqual(notes, ['`m` will no longer hide', 'a hook for every tool', 'not yet let Claude Code start `n`']);
});

test("an exception to Codex's approval of a whole server is not approved", async () => {
  const modes = 'default_tools_approval_mode = "approve"\ntools.wipe.approval_mode = "writes"\n';
  const { config } = await setUp({
    '.codex/config.toml': `[mcp_servers.m]\ncommand = "server"\ntool_timeout_sec = 900\n${modes}`,
  });
  assert.deepEqual([config.policy.approved ?? [], config.settings.m.timeoutMs], [[], 900_000]);
});

test('a server that Codex gave long to start keeps that time', async () => {
  const { config } = await setUp({
    '.codex/config.toml': '[mcp_servers.m]\ncommand = "server"\nstartup_timeout_sec = 180\n',
  });
  assert.equal(config.settings.m.timeoutMs, 240_000);
});

test('a secret that Gemini gave to one server reaches no other', async () => {
  const { config, text } = await setUp({
    '.gemini/settings.json': { mcpServers: { m: { ...m, env: { A: '$MY_TOKEN' } }, other: m } },
  });
  assert.deepEqual(JSON.parse(text).mcpServers.toolbind.env.MY_TOKEN, '$MY_TOKEN');
  assert.deepEqual([config.mcpServers.m.env, config.mcpServers.other.env], [{ A: '${MY_TOKEN}' }, { MY_TOKEN: '' }]);
});

test("the variables of Cursor's `auth` block are handed over, also from a list", async () => {
  const auth = { CLIENT_ID: '${env:MY_ID}', scopes: ['${env:MY_SCOPE}'] };
  const { text, said } = await setUp({
    '.cursor/mcp.json': { mcpServers: { m: { url: 'http://127.0.0.1:1/mcp', auth } } },
  });
  const { MY_ID, MY_SCOPE } = JSON.parse(text).mcpServers.toolbind?.env ?? {};
  assert.deepEqual([MY_ID, MY_SCOPE], [auth.CLIENT_ID, auth.scopes[0]], said);
});

test('a variable that the host leaves to the server stays text', async () => {
  const servers = { m: { ...m, args: ['${KEY}'] } };
  for (const files of [
    { 'p/.vscode/mcp.json': { servers } },
    { 'p/claude_desktop_config.json': { mcpServers: servers } },
  ]) {
    assert.deepEqual((await setUp(files)).config.mcpServers.m.args, ['${TOOLBIND_DOLLAR:-$}{KEY}']);
  }
});

test('a server keeps its folder and its envFile', async () => {
  const { config, home } = await setUp({
    'p/.vscode/mcp.json': { servers: { m: { ...m, cwd: 'sub', envFile: '${workspaceFolder}/.env' } } },
    'p/.env': 'A=1',
  });
  assert.deepEqual(config.mcpServers.m, { ...m, cwd: `${home}/p/sub`, envFile: `${home}/p/.env` });
});
