/** A config of each MCP host as a user has it, and how that host starts a server from it. */
import path from 'node:path';
import { root } from './folders.js';
import { binary } from './toolbind.js';

export interface Host {
  name: string;
  /** Under the test's folder, which has `home` and `project`. */
  file: string;
  /**
   * Has the server `mirror`, whose tool `wipe` is denied and whose `TOKEN` is `secret-token`, and the server `docs`,
   * whose tools only read.
   */
  text: string;
  /** The keys down to the table of servers. */
  table: string[];
  /** The host's other files. */
  others?: Record<string, string>;
  /** Whether the files allow `mirror.look` without asking. Other hosts keep such a rule in the app. */
  allowsLook?: boolean;
  /** Whether a server gets all of the host's variables. */
  inherits: boolean;
  /** What the host puts in the place of its variables. */
  expansions?: Record<string, string>;
  /** What the file must have after the setup, so that the host offers the entry and asks before `approve`. */
  rules?: [path: string[], value: unknown][];
}

export const TOKEN = 'secret-token';

const quoted = JSON.stringify;
const [node, script] = [quoted(process.execPath), quoted(path.join(root, 'tests/servers/mirror.mjs'))];
const docs = `"docs": { "command": ${quoted(binary)}, "args": ["demo", "docs"] }`;

/** The inside of a table of servers. `more` is further keys of `mirror`. */
const servers = (token: string, more = '') => `
    "mirror": {
      "command": ${node},
      "args": [${script}],${more && `\n      ${more},`}
      "env": { "TOKEN": "${token}", "KEY": "secret-key" }
    },
    ${docs}
  `;
const file = (key: string, inside: string, more = '') =>
  `{\n  "theme": "dark",\n  "${key}": {${inside}}${more && `,\n  ${more}`}\n}\n`;
const opencodeServers = `
    "mirror": {
      "type": "local",
      "command": [${node}, ${script}],
      "environment": { "TOKEN": "{env:MY_TOKEN}", "KEY": "secret-key" }
    },
    "docs": { "type": "local", "command": [${quoted(binary)}, "demo", "docs"] }
  `;
const variable = (name: string) => `$\{${name}}`;
const claudeRules = quoted({ permissions: { allow: ['mcp__mirror__look'], deny: ['mcp__mirror__wipe'] } });
const noWipe = '"disabledTools": ["wipe"]';
const appData = process.platform === 'darwin' ? 'home/Library/Application Support' : 'home/.config';

export const HOSTS: Host[] = [
  {
    name: 'Claude Code, for a project',
    file: 'project/.mcp.json',
    text: file('mcpServers', servers(variable('MY_TOKEN'))),
    table: ['mcpServers'],
    others: {
      'project/.claude/settings.json': claudeRules,
      'project/.claude/settings.local.json': quoted({ enableAllProjectMcpServers: true }),
    },
    allowsLook: true,
    inherits: true,
    expansions: { [variable('MY_TOKEN')]: TOKEN },
  },
  {
    name: 'Claude Code, for the user',
    file: 'home/.claude.json',
    text: file('mcpServers', servers(variable('MY_TOKEN'))),
    table: ['mcpServers'],
    others: { 'home/.claude/settings.json': claudeRules },
    allowsLook: true,
    inherits: true,
    expansions: { [variable('MY_TOKEN')]: TOKEN },
  },
  {
    name: 'Claude Desktop',
    file: `${appData}/Claude/claude_desktop_config.json`,
    text: file('mcpServers', servers(TOKEN, noWipe)),
    table: ['mcpServers'],
    inherits: false,
  },
  {
    name: 'Codex',
    file: 'home/.codex/config.toml',
    text: `theme = "dark"

[mcp_servers.mirror]
command = ${node}
args = [${script}]
env_vars = ["TOKEN"]
disabled_tools = ["wipe"]

[mcp_servers.mirror.env]
KEY = "secret-key"

[mcp_servers.mirror.tools.look]
approval_mode = "approve"

[mcp_servers.docs]
command = ${quoted(binary)}
args = ["demo", "docs"]
`,
    table: ['mcp_servers'],
    allowsLook: true,
    inherits: false,
    rules: [[['mcp_servers', 'toolbind', 'tools', 'approve', 'approval_mode'], 'prompt']],
  },
  {
    name: 'Cursor',
    file: 'project/.cursor/mcp.json',
    text: file('mcpServers', servers(variable('env:MY_TOKEN'), noWipe)),
    table: ['mcpServers'],
    inherits: true,
    expansions: { [variable('env:MY_TOKEN')]: TOKEN },
  },
  {
    name: 'Gemini CLI',
    file: 'home/.gemini/settings.json',
    text: file(
      'mcpServers',
      servers('$MY_TOKEN', '"excludeTools": ["wipe"]'),
      '"mcp": { "allowed": ["mirror", "docs"] },\n  "tools": { "confirmationRequired": ["mcp_mirror_peek"] }',
    ),
    table: ['mcpServers'],
    allowsLook: true,
    inherits: true,
    expansions: { [variable('MY_TOKEN')]: TOKEN, $MY_TOKEN: TOKEN },
    rules: [
      [
        ['mcp', 'allowed'],
        ['mirror', 'docs', 'toolbind'],
      ],
      [['tools', 'confirmationRequired', '1'], 'mcp_toolbind_approve'],
    ],
  },
  {
    name: 'opencode',
    file: 'home/.config/opencode/opencode.json',
    text: file('mcp', opencodeServers, '"permission": { "mirror_peek": "ask", "mirror_wipe": "deny" }'),
    table: ['mcp'],
    allowsLook: true,
    inherits: true,
    expansions: { '{env:MY_TOKEN}': TOKEN },
    rules: [[['permission', 'toolbind_approve'], 'ask']],
  },
  {
    name: 'opencode 2',
    file: 'project/opencode.jsonc',
    text: file(
      'mcp',
      ` "servers": {${opencodeServers}} `,
      `"permissions": [
    { "action": "*", "resource": "*", "effect": "deny" },
    { "action": "docs_*", "resource": "*", "effect": "allow" },
    { "action": "mirror_look", "resource": "*", "effect": "allow" },
    { "action": "mirror_peek", "resource": "*", "effect": "ask" }
  ]`,
    ),
    table: ['mcp', 'servers'],
    allowsLook: true,
    inherits: true,
    expansions: { '{env:MY_TOKEN}': TOKEN },
    rules: [
      [['permissions', '4'], { action: 'toolbind_*', resource: '*', effect: 'allow' }],
      [['permissions', '5'], { action: 'toolbind_approve', resource: '*', effect: 'ask' }],
    ],
  },
  {
    name: 'Roo Code',
    file: 'project/.roo/mcp.json',
    text: file('mcpServers', servers(TOKEN, `"alwaysAllow": ["look"], ${noWipe}`)),
    table: ['mcpServers'],
    allowsLook: true,
    inherits: false,
  },
  {
    name: 'VS Code',
    file: 'project/.vscode/mcp.json',
    text: file(
      'servers',
      servers(variable('input:api-token'), noWipe),
      '"inputs": [{ "type": "promptString", "id": "api-token", "password": true }]',
    ),
    table: ['servers'],
    inherits: true,
    expansions: { [variable('input:api-token')]: TOKEN },
  },
  {
    name: 'Windsurf',
    file: 'home/.codeium/windsurf/mcp_config.json',
    text: file('mcpServers', servers(variable('env:MY_TOKEN'), noWipe)),
    table: ['mcpServers'],
    inherits: true,
    expansions: { [variable('env:MY_TOKEN')]: TOKEN },
  },
  {
    name: 'Zed',
    file: 'home/.config/zed/settings.json',
    text: file(
      'context_servers',
      servers(TOKEN),
      `"agent": {
    "tool_permissions": {
      "default": "allow",
      "tools": { "mcp:mirror:peek": { "default": "confirm" }, "mcp:mirror:wipe": { "default": "deny" } }
    }
  }`,
    ),
    table: ['context_servers'],
    allowsLook: true,
    inherits: true,
    rules: [[['agent', 'tool_permissions', 'tools', 'mcp:toolbind:approve'], { default: 'confirm' }]],
  },
];

export interface HostEntry {
  command: string | string[];
  args?: string[];
  env?: Record<string, string>;
  environment?: Record<string, string>;
  env_vars?: string[];
}

/** The process that `host` starts for an entry, if its own variables are `own`. */
export function processOf(host: Host, entry: HostEntry, own: Record<string, string>) {
  const [command, ...args] = [entry.command, entry.args ?? []].flat() as [string, ...string[]];
  const passed = host.inherits ? Object.keys(own) : ['HOME', 'PATH', ...(entry.env_vars ?? [])];
  const env = Object.fromEntries(Object.entries(own).filter(([name]) => passed.includes(name)));
  for (const [name, value] of Object.entries(entry.env ?? entry.environment ?? {})) {
    env[name] = host.expansions?.[value] ?? value;
  }
  return { command, args, env };
}
