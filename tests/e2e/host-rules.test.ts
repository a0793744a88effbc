// The rules that hosts keep in and beside their config files, and the variables that they give servers.
// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these are the hosts' variables
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { root, serveMcp, succeed, tempDir, toolbind, toolList, writeFile } from '../support/index.js';

/** Files by their path in a home folder. The first is the config. The project is `p`. */
type Files = Record<string, unknown>;
type Variables = Record<string, string>;

const script = path.join(root, 'tests/servers/mirror.mjs');
const m = { command: 'node', args: [script] };
const local = { type: 'local', command: ['node', script] };
const ALL = 'look peek wipe';
const NO_WIPE = 'look peek';

function save(files: Files, env: Variables = {}) {
  const HOME = tempDir();
  const cwd = path.join(HOME, 'p');
  fs.mkdirSync(cwd);
  const [config] = Object.entries(files).map(([name, contents]) =>
    writeFile(HOME, name, typeof contents === 'string' ? contents : JSON.stringify(contents).replaceAll('@P', cwd)),
  );
  const moved = { XDG_CONFIG_HOME: '', CLAUDE_CONFIG_DIR: '', CODEX_HOME: '', GEMINI_CLI_HOME: '' };
  const system = { GEMINI_CLI_SYSTEM_SETTINGS_PATH: path.join(HOME, 'system.json') };
  const run = (args: string[], input = '') =>
    toolbind([...args, '--config', config], { cwd, env: { HOME, ...moved, ...system, ...env }, input });
  return { run, config, cwd };
}

/** The tools of `m` that a script can call, and what toolbind said besides. */
async function callable(files: Files) {
  const source = `const ran = [];
    for (const tool of ['look', 'peek', 'wipe']) try { await m[tool](); ran.push(tool); } catch {}
    return ran.join(' ');`;
  const { stdout, stderr } = await save(files).run(['run', '-'], source);
  return { tools: stdout.trim(), stderr };
}

const claude = (settings: unknown, more: Files = {}) => ({
  'p/.mcp.json': { mcpServers: { m } },
  'p/.claude/settings.json': settings,
  ...more,
});
const gemini = (more: Files, settings = {}) => ({
  'p/.gemini/settings.json': { mcpServers: { m }, ...settings },
  ...more,
});
const policy = (...rules: string[]) =>
  gemini({ '.gemini/policies/mine.toml': rules.map((rule) => `[[rule]]\n${rule.replaceAll('; ', '\n')}\n`).join('') });
const zed = (agent: unknown, more: Files = {}) => ({
  'p/.zed/settings.json': { context_servers: { m }, agent },
  ...more,
});
const zedTool = (rule: unknown) => zed({ tool_permissions: { tools: { 'mcp:m:wipe': rule } } });
const opencode = (rules: object, global = {}) => ({
  'p/opencode.json': { mcp: { servers: { m: local } }, ...rules },
  '.config/opencode/opencode.json': global,
});
const rule = (action: string, effect: string, resource = '*') => ({ action, resource, effect });
const codex = (rest: string, more: Files = {}) => ({
  '.codex/config.toml': `[mcp_servers.m]\ncommand = "node"\nargs = [${JSON.stringify(script)}]\n${rest}\n`,
  ...more,
});
const DISABLED = /is disabled/;

/** A name, the files, the tools that stay, and what toolbind must say. Without the last, it must say nothing. */
const RULES: [string, Files, string, RegExp?][] = [
  ['Claude Code: rules for others', claude({ deniedMcpServers: [{ serverName: 'x' }, { serverUrl: '*' }] }), ALL],
  ['Claude Code: denied by name', claude({ deniedMcpServers: [{ serverName: 'm' }] }), '', /enable one in .*\.claude/],
  ['Claude Code: denied by command', claude({ deniedMcpServers: [{ serverCommand: ['node', script] }] }), '', DISABLED],
  ['Claude Code: an unknown denial', claude({ deniedMcpServers: [{ serverHash: 'x' }] }), '', /`deniedMcpServers`/],
  ['Claude Code: allowed by name', claude({ allowedMcpServers: [{ serverName: 'm' }] }), ALL],
  [
    'Claude Code: a name is not enough beside a command',
    claude({ allowedMcpServers: [{ serverName: 'm' }, { serverCommand: ['other'] }] }),
    '',
    DISABLED,
  ],
  [
    'Claude Code: turned off for the project',
    claude({}, { '.claude.json': { projects: { '@P': { disabledMcpServers: ['m'] } } } }),
    '',
    DISABLED,
  ],
  ['Claude Code: arguments', claude({ permissions: { deny: ['mcp__m__wipe(a:*)'] } }), NO_WIPE, /rule on arguments/],
  ['Claude Code: dontAsk', claude({ permissions: { defaultMode: 'dontAsk', allow: ['mcp__m__look'] } }), 'look'],
  ['Claude Code: an ask', claude({ permissions: { ask: ['mcp__m__wipe'] } }), ALL, /`m\.wipe`.*setup.*policy\.ask/s],
  ['Claude Code: a hook', claude({ hooks: { PreToolUse: [{ matcher: 'mcp__m__.*' }] } }), ALL, /a hook/],
  ['Claude Code: a broken file', claude('{"permissions":'), '', /settings\.json is not valid/],
  ['Gemini: disabled', gemini({ '.gemini/mcp-server-enablement.json': { M: { enabled: false } } }), '', DISABLED],
  ['Gemini: excluded by the user', gemini({ '.gemini/settings.json': { mcp: { excluded: ['m'] } } }), '', DISABLED],
  ['Gemini: system settings', gemini({ 'system.json': { tools: { exclude: ['mcp_m_wipe'] } } }), NO_WIPE],
  ['Gemini: an empty allow-list', gemini({}, { mcp: { allowed: [] } }), ALL],
  [
    'Gemini: the highest priority wins',
    policy(
      'toolName = "mcp_m_look"; decision = "allow"; priority = 9',
      'mcpName = "m"; decision = "deny"; priority = 1',
    ),
    'look',
  ],
  [
    'Gemini: rules for other tools and modes',
    policy('toolName = "wipe"; decision = "deny"', 'mcpName = "m"; decision = "deny"; modes = ["plan"]'),
    ALL,
  ],
  [
    'Gemini: a pattern',
    policy('mcpName = "m"; toolName = "wipe"; argsPattern = "x"; decision = "deny"'),
    NO_WIPE,
    /mine\.toml.*can't read/,
  ],
  ['Gemini: an unknown decision', policy('toolName = "mcp_*_wipe"; decision = "block"'), NO_WIPE, /can't read/],
  ['Gemini: a broken policy', policy('toolName = '), '', /mine\.toml is not valid/],
  ['Zed: the ask profile', zed({ default_profile: 'ask' }), ''],
  [
    'Zed: a profile that picks a tool',
    zed({ default_profile: 'p', profiles: { p: { context_servers: { m: { tools: { look: true } } } } } }),
    'look',
  ],
  [
    'Zed: deny by default',
    zed({ tool_permissions: { default: 'deny', tools: { 'mcp:m:look': { default: 'allow' } } } }),
    'look',
  ],
  ['Zed: a pattern', zedTool({ always_deny: [{ pattern: 'x' }] }), NO_WIPE, /always_deny/],
  [
    "Zed: a project can't undo the user's rule",
    zed({ default_profile: 'write' }, { '.config/zed/settings.json': { agent: { default_profile: 'minimal' } } }),
    '',
  ],
  ['opencode: the last rule wins', opencode({ permissions: [rule('m_*', 'deny'), rule('m_look', 'allow')] }), 'look'],
  ['opencode: a rule for files', opencode({ permissions: [rule('*', 'deny', '*.env')] }), ALL],
  ['opencode: an unknown effect', opencode({ permissions: [rule('m_wipe', 'block')] }), NO_WIPE, /can't read/],
  ['opencode: the global file', opencode({}, { permission: { m_wipe: 'deny' } }), NO_WIPE],
  [
    'opencode: files merge key by key',
    opencode({ permission: { 'm_*': 'allow' } }, { permission: { 'm_*': 'ask', m_wipe: 'deny' } }),
    NO_WIPE,
  ],
  ['opencode: the default agent', opencode({ agent: { build: { tools: { m_wipe: false } } } }), NO_WIPE],
  ['opencode: a tool policy', opencode({ policies: [rule('tool.use', 'deny', 'm_wipe:*')] }), NO_WIPE],
  [
    'opencode: the global policy wins',
    opencode({ policies: [rule('mcp.use', 'allow', 'm')] }, { policies: [rule('mcp.use', 'deny')] }),
    '',
    DISABLED,
  ],
  ['opencode: both forms', { 'p/opencode.json': { mcp: { servers: { x: local }, m: local, timeout: {} } } }, ALL],
  [
    'Codex: off in the project',
    codex('', { 'p/.codex/config.toml': '[mcp_servers.m]\nenabled = false' }),
    '',
    DISABLED,
  ],
  [
    "Codex: the project's list",
    codex('', { 'p/.codex/config.toml': '[mcp_servers.m]\ndisabled_tools = ["wipe"]' }),
    NO_WIPE,
  ],
  ['Codex: a prompt', codex('tools.wipe.approval_mode = "prompt"'), ALL, /Codex asks before it calls `m\.wipe`/],
  [
    'Cursor: a denial of its command line',
    {
      'p/.cursor/mcp.json': { mcpServers: { m } },
      '.cursor/cli-config.json': { permissions: { deny: ['Mcp(*:w*)'] } },
    },
    NO_WIPE,
  ],
  [
    'VS Code: no access',
    { 'p/.vscode/mcp.json': { servers: { m } }, 'p/.vscode/settings.json': { 'chat.mcp.access': 'none' } },
    '',
    DISABLED,
  ],
];

test("a host's rules hold, and one that can't be read is reported", { concurrency: 2 }, async (t) => {
  const check = async ([, files, expected, said]: (typeof RULES)[number]) => {
    const { tools, stderr } = await callable(files);
    assert.equal(tools, expected, stderr);
    assert.match(stderr, said ?? /^$/);
  };
  await Promise.all(RULES.map((row) => t.test(row[0], () => check(row))));
});

test('an ask that the policy repeats gets no warning', async () => {
  const files = { 'p/.mcp.json': { mcpServers: { m }, policy: { ask: ['m.w*'] } } };
  const { stderr, stdout } = await save(claude({ permissions: { ask: ['mcp__m__wipe'] } }, files)).run(
    ['run', '-'],
    'return 1',
  );
  assert.deepEqual([stdout, stderr], ['1\n', '']);
});

test('a denial holds under the name that the host gives a tool', async (t) => {
  const names = ['repo.delete', 'naïve', 'kept'];
  const url = await serveMcp(t, { 'tools/list': () => toolList(...names), 'tools/call': () => ({ content: [] }) });
  const { run } = save({
    'p/.mcp.json': { mcpServers: { 'my.m': { url } } },
    'p/.claude/settings.json': { permissions: { deny: ['mcp__my_m__repo_delete', 'mcp__my_m__na_ve'] } },
  });
  await succeed(run(['call', 'kept']));
  for (const name of names.slice(0, 2)) assert.match((await run(['call', name])).stderr, /no tool/);
});

test('a server that VS Code confines is not started', async () => {
  const STARTS = path.join(tempDir(), 'starts');
  const { run } = save({ 'p/.vscode/mcp.json': { servers: { m: { ...m, env: { STARTS }, sandboxEnabled: true } } } });
  assert.match((await run(['call', 'm.look'])).stderr, /VS Code confines/);
  assert.equal(fs.existsSync(STARTS), false);
});

test('variables work as in the host', async (t) => {
  const withValue = (A: string) => gemini({}, { mcpServers: { m: { ...m, env: { A } } } });
  const cases: [string, Files, string | undefined][] = [
    ['Codex skips an unset name', codex('env_vars = ["A"]'), undefined],
    ['Gemini fills in any name that is set', withValue('$lower v$V pa$word'), 'l vv pa$word'],
    ['opencode 2', { 'p/x.json': { mcp: { servers: { m: { ...local, environment: { A: '{env:V}' } } } } } }, 'v'],
  ];
  for (const [name, files, expected] of cases) {
    const { env } = JSON.parse(await succeed(save(files, { V: 'v', lower: 'l' }).run(['call', 'm.look'])));
    assert.equal(env.A, expected, name);
  }
  const url = await serveMcp(t, {
    'tools/list': () => toolList('look'),
    'tools/call': (_, { headers }) => ({ content: [], structuredContent: { a: headers['x-a'], b: headers['x-b'] } }),
  });
  const files = { 'p/config.toml': `[mcp_servers.m]\nurl = "${url}"\nenv_http_headers = { X-A = "UNSET", X-B = "V" }` };
  assert.deepEqual(JSON.parse(await succeed(save(files, { V: 'v' }).run(['call', 'm.look']))), { b: 'v' });
});
