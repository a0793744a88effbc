/** Each place where a rule can be written, with each form of config file and each command. A denied tool never runs. */
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import {
  connectHost,
  editConfig,
  generateSdk,
  runInSandbox,
  serveMcp,
  tempDir,
  toolbind,
  writeFile,
} from '../support/index.js';

// Hosts keep rules in the home folder, and those of whoever runs the tests must not count.
process.env.HOME = tempDir();

/** Tries both tools, so a test sees that the server was in reach. */
const SCRIPT = `
  import { callMcpTool } from './client.js';
  for (const tool of ['wipe_all', 'look']) await callMcpTool('m', tool, {}).catch(() => {});`;

async function startServer(t) {
  const readOnly = { look: true, wipe_all: false };
  const called: string[] = [];
  const tool = ([name, readOnlyHint]) => ({ name, inputSchema: { type: 'object' }, annotations: { readOnlyHint } });
  const url = await serveMcp(t, {
    'tools/list': () => ({ tools: Object.entries(readOnly).map(tool) }),
    'tools/call': ({ name }) => {
      called.push(name as string);
      return { content: [{ type: 'text', text: '{"ran":true}' }] };
    },
  });
  /** The calls since it was last asked. */
  return { url, readOnly, calls: () => called.splice(0) };
}

function toml(value): string {
  if (value === null || Array.isArray(value) || typeof value !== 'object') return JSON.stringify(value);
  return `{ ${Object.entries(value).map(([key, inner]) => `"${key}" = ${toml(inner)}`)} }`;
}

function save(name: string, config: object): string {
  const dir = tempDir();
  // Only a file named .mcp.json reads this.
  fs.mkdirSync(path.join(dir, '.claude'));
  writeFile(dir, '.claude/settings.json', JSON.stringify({ permissions: { deny: ['mcp__m__wipe_all'] } }));
  const lines = Object.entries(config).map(([key, value]) => `${key} = ${toml(value)}\n`);
  return writeFile(dir, name, name.endsWith('.toml') ? lines.join('') : JSON.stringify(config));
}

const FORMS: [form: string, file: string, servers: (m: object) => object][] = [
  ['toolbind', 'toolbind.json', (m) => ({ mcpServers: { m } })],
  ['mcpServers', 'mcp.json', (m) => ({ mcpServers: { m } })],
  ['VS Code', 'mcp.json', (m) => ({ servers: { m } })],
  ['VS Code settings', 'settings.json', (m) => ({ mcp: { servers: { m } } })],
  ['Zed', 'settings.json', (m) => ({ context_servers: { m } })],
  ['opencode', 'opencode.json', (m) => ({ mcp: { m: { type: 'remote', ...m } } })],
  ['Codex', 'config.toml', (m) => ({ mcp_servers: { m } })],
];

interface Place {
  top?: object;
  entry?: object;
  flags?: string[];
  file?: string;
}

/** Each denies `wipe_all`. Most also have a second rule that allows it, which must not win. */
const PLACES: Record<string, Place> = {
  'policy.deny': { top: { policy: { deny: ['M.Wipe-All '] } }, flags: ['--allow', 'm.*'] },
  'policy.allow': { top: { policy: { allow: ['m.look'] } }, entry: { includeTools: ['look', 'wipe_all'] } },
  'policy.readOnly': { top: { policy: { readOnly: true } } },
  filter: { top: { settings: { m: { filter: ['l*'] } } }, entry: { includeTools: ['*o*', 'wipe_all'] } },
  entry: { top: { policy: { allow: ['m.*'] } }, entry: { disabledTools: ['Wipe All'] } },
  "Claude's settings": { top: { policy: { allow: ['m.*'] } }, file: '.mcp.json' },
  "Gemini's list": { top: { policy: { allow: ['m.*'] }, tools: { exclude: ['m__wipe_all'] } } },
  flag: { top: { policy: { allow: ['m.*'] } }, flags: ['--deny', 'm.wipeall'] },
};

for (const [form, name, servers] of FORMS) {
  test(`a rule holds wherever it is written in the form of ${form}`, { concurrency: 4 }, async (t) => {
    const check = ([place, { top, entry, flags = [], file = name }]: [string, Place]) =>
      t.test(place, async (t) => {
        const { url, calls } = await startServer(t);
        const config = ['--config', save(file, { ...servers({ url, ...entry }), ...top })];
        const sdk = ['--sdk', await generateSdk(['--lang', 'ts', ...config])];
        for (const source of [config, sdk]) {
          const { stderr } = await runInSandbox(SCRIPT, [...source, ...flags]);
          assert.deepEqual(calls(), ['look'], `run ${source[0]}: ${stderr}`);
        }
        await (await connectHost(t, [...config, ...flags])).execute(SCRIPT);
        assert.deepEqual(calls(), ['look'], 'serve');
        if (place === 'flag') return;
        // A policy is for scripts, so whoever types the call is told that it does not hold.
        const { stderr } = await toolbind(['call', 'm.wipe_all', ...config]);
        const isPolicy = place.startsWith('policy');
        assert.match(stderr, isPolicy ? /denies m.wipe_all to scripts only/ : /has no tool `wipe_all`/);
        assert.deepEqual(calls(), isPolicy ? ['wipe_all'] : []);
      });
    await Promise.all(Object.entries(PLACES).map(check));
  });

  test(`a misspelt or misplaced rule is refused in the form of ${form}`, async (t) => {
    const { url, calls } = await startServer(t);
    const policy = { deny: ['m.wipe_all'] };
    const slips: [string, Place][] = [
      ['polcy', { top: { polcy: policy } }],
      ['denied', { top: { policy: { denied: policy.deny } } }],
      ['deny', { top: policy }],
      ['permissions', { top: { permissions: policy } }],
      ['policy', { entry: { policy } }],
      ['readOnly', { entry: { readOnly: true } }],
    ];
    // A toolbind.json gets a warning for this one.
    if (form !== 'toolbind') slips.push(['policy', { top: { tools: { mine: { policy } } } }]);
    for (const [key, { top, entry }] of slips) {
      const file = save(name, { ...servers({ url, ...entry }), ...top });
      const { status, stderr } = await runInSandbox(SCRIPT, ['--config', file]);
      assert.deepEqual([status, calls(), stderr.includes(`\`${key}\``)], [2, [], true], stderr);
    }
  });
}

test('a glob that matches no tool gets a warning with the nearest', async (t) => {
  const config = [
    '--config',
    save('mcp.json', { mcpServers: { m: await startServer(t).then(({ url }) => ({ url })) } }),
  ];
  for (const source of [config, ['--sdk', await generateSdk(['--lang', 'ts', ...config])]]) {
    const { stderr } = await runInSandbox(SCRIPT, [
      ...source,
      '--deny',
      '*.wpie_*,m.Wipe-*',
      '--allow',
      'm.look,m.lok',
    ]);
    assert.deepEqual(stderr.trim().split('\n'), [
      'warning: the allow glob `m.lok` matches no tool; the nearest is `m.look`',
      'warning: the deny glob `*.wpie_*` matches no tool; the nearest is `m.wipe_all`',
    ]);
  }
});

test('other spellings of a rule hold, and one that holds nothing back is refused or gets a warning', async (t) => {
  const { url, calls } = await startServer(t);
  const sdk = await generateSdk(['--lang', 'ts', '--name', 'm', '--url', url]);
  const filter = (...filter) => ({ top: { settings: { m: { filter } } } });
  const [denied, both] = [['look'], ['wipe_all', 'look']];
  const rows: [Place, called: string[], said: RegExp, only?: string][] = [
    [{ top: { policy: { deny: ['mcp__m__wipe_all'] } } }, denied, /^$/],
    [{ top: { policy: { deny: ['wipe_all'] } } }, denied, /^$/],
    [{ top: { policy: { deny: ['n.wipe_al'] } } }, both, /matches no tool; write SERVER.TOOL/],
    [{ top: { policy: { allow: null } } }, both, /`policy.allow` of null/],
    [filter('!m.wipe_all'), denied, /^$/],
    [filter('!mcp__m__wipe_all'), denied, /^$/],
    [filter('look', 'm.peek', '!n.wipe_all'), denied, /`m.peek` matches no tool.*\n.*`!n.wipe_all` matches no tool/],
    [{ top: { filter: ['!wipe_all'] } }, [], /`filter` that would have no effect/, '--config'],
    [{ top: { setting: { m: { filter: ['!wipe_all'] } } } }, [], /`setting` that would have no effect/, '--config'],
    [{ entry: { filter: ['!wipe_all'] } }, [], /`filter` would have no effect.*settings/s, '--config'],
    [{ entry: { disableTools: ['wipe_all'] } }, [], /`disableTools` would have no effect/, '--config'],
    [{ entry: { allowedTools: ['look'] } }, both, /`allowedTools` toolbind does not read/],
    [{ entry: { disabled: false, disabledTools: [] } }, both, /^$/],
  ];
  for (const [{ top, entry }, called, said, only] of rows) {
    const config = { mcpServers: { m: { url, ...entry } }, ...top };
    writeFile(sdk, 'toolbind.json', JSON.stringify(config));
    const sources = { '--sdk': sdk, '--config': save('mcp.json', config) };
    for (const source of Object.entries(sources).filter(([flag]) => flag === (only ?? flag))) {
      // A bad entry of a host's file fails only the calls to its server, so the script lets that error through.
      const { stderr } = await runInSandbox(`${SCRIPT} ${called.length ? '' : 'await m.look();'}`, source);
      assert.deepEqual([calls(), said.test(stderr)], [called, true], `${JSON.stringify(config)} ${source}: ${stderr}`);
    }
  }
});

test('a toolbind.json of format 1 opens: a known key in an entry holds, and a near miss gets a warning', async (t) => {
  const { url, calls } = await startServer(t);
  const sdk = await generateSdk(['--lang', 'ts', '--name', 'm', '--url', url]);
  const [denied, both] = [['look'], ['wipe_all', 'look']];
  const filter = ['!wipe_all'];
  const rows: [Place, called: string[], said?: RegExp][] = [
    [{ entry: { disabledTools: ['wipe_all'] } }, denied],
    [{ entry: { excludeTools: ['wipe_all'] }, top: { settings: { m: { filter: ['*'] } } } }, denied],
    [{ entry: { includeTools: ['look', 'wipe_all'] }, top: { settings: { m: { filter } } } }, denied],
    [{ entry: { includeTools: [] } }, []],
    [{ entry: { filter } }, denied],
    [{ entry: { disabled: true } }, []],
    [{ entry: { enabled: false }, top: { policy: { allow: ['m.*'] } } }, []],
    [{ entry: { disableTools: ['wipe_all'] } }, both, /`disableTools` has no effect; write "settings": {"m"/],
    [{ entry: { disable: true } }, both, /`disable` has no effect; .*"disabled": true/],
    [{ entry: { filter: 'look', disabledTools: ['wipe_all'] } }, denied, /`filter` has no effect/],
    [{ top: { filter } }, both, /`filter` that has no effect there; write "settings"/],
    [{ top: { setting: { m: { filter } } } }, both, /`setting` that has no effect/],
    [{ top: { tools: { mine: { policy: { deny: ['m.*'] } } } } }, both, /`policy` that looks like a policy/],
    [{ top: { police: 'none' } }, both, /`police` that looks like a policy/],
  ];
  const write = ({ top, entry }: Place) =>
    writeFile(
      sdk,
      'toolbind.json',
      JSON.stringify({ format: 1, mcpServers: { m: { url, ...entry }, n: { url } }, ...top }),
    );
  for (const [place, called, said] of rows) {
    const file = write(place);
    for (const source of Object.entries({ '--sdk': sdk, '--config': file })) {
      const { status, stderr } = await runInSandbox(SCRIPT, source);
      const about = `${JSON.stringify(place)} ${source}: ${stderr}`;
      assert.deepEqual([status, calls(), said?.test(stderr) ?? true], [0, called, true], about);
    }
  }

  const file = write({ entry: { disabledTools: ['wipe_all'], disabled: true }, top: { filter, languages: ['ts'] } });
  const written = fs.readFileSync(file, 'utf8');
  for (const command of [
    ['generate', '--out', sdk],
    ['generate', '--out', sdk, '--config', file],
    ['diff', '--sdk', sdk],
  ]) {
    const { status, stderr } = await toolbind(command);
    assert.deepEqual([status, /`filter` that has no effect/.test(stderr)], [0, true], `${command}: ${stderr}`);
    assert.equal(fs.readFileSync(file, 'utf8'), written);
  }

  write({ entry: { disabledTools: ['wipe_all'] }, top: { languages: ['ts'] } });
  const host = save('mcp.json', { mcpServers: { m: { url, disabledTools: ['look'] } } });
  await toolbind(['generate', '--out', sdk, '--config', host]);
  assert.deepEqual(JSON.parse(fs.readFileSync(file, 'utf8')).settings.m.filter, ['!look']);
});

test('a deny holds for a server by its key, when it had to take another name', async (t) => {
  const { url, calls } = await startServer(t);
  const mcpServers = { m: { url }, M: { url } };
  const config = ['--config', save('mcp.json', { mcpServers, policy: { deny: ['M.wipe_all'] } })];
  const flags = ['--config', save('mcp.json', { mcpServers }), '--deny', 'mcp__M__wipe_all'];
  const sdk = await generateSdk(['--lang', 'ts', ...config]);
  const renamed = fs.readdirSync(path.join(sdk, 'catalogs')).find((file) => file !== 'm.json') ?? '';
  for (const source of [config, flags, ['--sdk', sdk]]) {
    const { stderr } = await runInSandbox(SCRIPT.replace("'m'", `'${path.parse(renamed).name}'`), source);
    assert.deepEqual(calls(), ['look'], stderr);
  }
});

test('generate says when it adds a cwd', async () => {
  const file = save('mcp.json', { mcpServers: { m: { command: process.execPath, args: ['server.mjs'] } } });
  writeFile(
    path.dirname(file),
    'server.mjs',
    `import { createInterface } from 'node:readline';
    const results = {
      initialize: { protocolVersion: '2025-06-18', capabilities: { tools: {} }, serverInfo: { name: 'm', version: '1' } },
      'tools/list': { tools: [] },
    };
    for await (const line of createInterface(process.stdin)) {
      const { id, method } = JSON.parse(line);
      const reply = results[method] ? { result: results[method] } : { error: { code: -32601, message: 'unknown' } };
      if (id !== undefined) console.log(JSON.stringify({ jsonrpc: '2.0', id, ...reply }));
    }`,
  );
  const args = ['generate', '--lang', 'ts', '--config', file, '--out', path.join(path.dirname(file), 'sdk')];
  assert.match((await toolbind(args)).stderr, /note: server `m` gets "cwd": "\.\."/);
  assert.doesNotMatch((await toolbind(args)).stderr, /cwd/);
});

for (const flag of ['--config', '--sdk']) {
  test(`under serve ${flag}, an edit holds from the next script on, and a broken one opens nothing`, async (t) => {
    const { url, calls } = await startServer(t);
    const sdk = await generateSdk(['--lang', 'ts', '--name', 'm', '--url', url]);
    const file = path.join(sdk, 'toolbind.json');
    const original = JSON.parse(fs.readFileSync(file, 'utf8'));
    const host = await connectHost(t, [flag, flag === '--sdk' ? sdk : file]);
    const edits: [object | string, string[]][] = [
      [{}, ['wipe_all', 'look']],
      [{ policy: { deny: ['m.wipe_all'] } }, ['look']],
      ['{ "mcpServers": ', []],
      [{ polcy: { deny: ['m.wipe_all'] } }, []],
      [{ settings: { m: { filter: ['!wipe_all'] } } }, ['look']],
      [{ mcpServers: { other: { url } } }, []],
      [{}, ['wipe_all', 'look']],
    ];
    for (const [edit, expected] of edits) {
      fs.writeFileSync(file, typeof edit === 'string' ? edit : JSON.stringify({ ...original, ...edit }));
      const { text } = await host.execute(SCRIPT);
      assert.deepEqual(calls(), expected, `${JSON.stringify(edit)}: ${text}`);
    }
    fs.rmSync(file);
    assert.match((await host.execute(SCRIPT)).text, /no script runs until the rules can be read/);
  });
}

test('read-only is what the server says now', async (t) => {
  const { url, readOnly, calls } = await startServer(t);
  readOnly.wipe_all = true;
  const sdk = await generateSdk(['--lang', 'ts', '--name', 'm', '--url', url]);
  const host = await connectHost(t, ['--sdk', sdk]);
  await host.call('execute_read_only', { code: SCRIPT });
  assert.deepEqual(calls(), ['wipe_all', 'look']);

  readOnly.wipe_all = false;
  await host.call('execute_read_only', { code: SCRIPT });
  await runInSandbox(SCRIPT, ['--sdk', sdk, '--read-only']);
  await toolbind(['learn', '--sdk', sdk]);
  editConfig(sdk, { policy: { readOnly: true } });
  await runInSandbox(SCRIPT, ['--sdk', sdk]);
  assert.deepEqual(calls(), ['look', 'look', 'look', 'look']);
});
