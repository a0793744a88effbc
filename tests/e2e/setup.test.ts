// `toolbind setup`: the preview, the files that it writes, a second setup, and undo.
// setup-hosts.test.ts has each host's own format and rules.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { describe, test } from 'node:test';
import { binary, DEMOS, readTree, run, serveHttp, serveMcp, succeed, toolList, writeFile } from '../support/index.js';
import { advisedCommand, BROWSER, Provider } from '../support/oauth.js';
import { addServer, configOf, edit, newUser, read, readJson, serversOf } from '../support/setup.js';
import { openTerminal } from '../support/terminal.js';

const { docs, rooms } = DEMOS;
const mode = (file: string) => fs.statSync(file).mode & 0o777;
/** The demo server, which first runs a shell command. */
const docsAfter = (command: string) => ({ command: 'sh', args: ['-c', `${command}; exec '${binary}' demo docs`] });
const searchIn = (config: string) => ['call', 'docs.search_docs', '{"query":"a"}', '--config', config];

describe('asking', () => {
  test('a dry run, and a run with no terminal, show the plan without secrets and touch nothing', async () => {
    const user = newUser();
    const started = { ...docsAfter('touch started'), env: { TOKEN: 'made-up-secret' } };
    user.host('project/.mcp.json', { started, 'old\n  moves   \u001b[2J': { type: 'sse', url: 'made-up-secret' } });
    const before = user.files();
    const shown = await succeed(user.cli(['setup', '--dry-run']));
    assert.deepEqual(shown.match(/^ {2}moves .*/gm), ['  moves   started']);
    assert.match(shown, /stays {3}old\\n.*HTTP\+SSE/);
    assert.ok(!shown.includes('made-up-secret') && !shown.includes('\u001b'), shown);
    const refused = await user.cli(['setup'], { input: 'y\n' });
    assert.equal(refused.status, 2);
    assert.match(refused.stderr, /no terminal.*--yes/s);
    assert.deepEqual(user.files(), before);
    assert.deepEqual(fs.readdirSync(user.home), []);
  });

  test('on a terminal it takes a yes, and does not overwrite a file that was saved meanwhile', async (t) => {
    const user = newUser();
    const file = user.host('project/.mcp.json', { docs });
    const ask = async (answer: string, meanwhile = () => {}) => {
      const command = ['sh', '-c', 'cd "$0" && exec env "$@"', user.project, ...user.command(['setup'])];
      const terminal = openTerminal(t, command);
      await terminal.see('[y/N]');
      meanwhile();
      terminal.type(`${answer}\n`);
      return terminal.end();
    };
    assert.equal((await ask('')).status, 1);
    assert.match((await ask('y', () => addServer(file, 'rooms', rooms))).rest, /changed while toolbind ran/);
    assert.deepEqual(user.files(), { 'project/.mcp.json': read(file) });
    assert.deepEqual(serversOf(file), ['rooms', 'docs']);
    assert.equal((await ask('y')).status, 0);
    assert.deepEqual(serversOf(file), ['toolbind']);
  });

  test('the preview gives the rules that are in force', async () => {
    const user = newUser();
    const entry = { type: 'local', command: [binary, 'demo', 'docs'] };
    const tools = { '*': false, 'all_*': true, some_get_page: true, 'most_*': true, most_get_page: false };
    const mcp = { all: entry, some: entry, most: entry };
    writeFile(user.project, 'opencode.json', JSON.stringify({ mcp, tools }));
    const shown = (await user.setup('--dry-run')).match(/(?<=moves {3}).*?(?=; approved|$)/gm);
    assert.deepEqual(shown, ['all', 'some; only: get_page', 'most; denied: get_page']);
  });

  test('with nothing to move, it says so', async () => {
    const user = newUser();
    writeFile(user.project, '.vscode/mcp.json', '// no servers yet\n');
    writeFile(user.project, '.vscode/settings.json', '{ "editor.tabSize": ');
    for (const [flags, message] of [
      [[], /no MCP server to move/],
      [['--config', 'missing.json'], /missing\.json is not a file/],
      [['--config', user.host('project/toolbind.json', { docs })], /toolbind's own/],
    ] as const) {
      const { status, stderr } = await user.cli(['setup', '--yes', ...flags]);
      assert.equal(status, 2);
      assert.match(stderr, message);
    }
    assert.match(await user.undo(), /Nothing to undo/);
  });
});

describe('the files', () => {
  test('secrets go only to private files, and the host keeps its link and mode', async () => {
    const user = newUser();
    const real = user.host('dotfiles/mcp.json', { docs: { ...docs, env: { TOKEN: 'made-up-secret' } } });
    fs.chmodSync(real, 0o640);
    const file = path.join(user.project, '.mcp.json');
    fs.symlinkSync(real, file);
    const before = user.files();
    await user.setup();
    const config = configOf(file);
    const { command, args } = readJson(file).mcpServers.toolbind;
    assert.deepEqual([command, ...args], [fs.realpathSync(binary), 'serve', '--config', config]);
    assert.ok(fs.lstatSync(file).isSymbolicLink());
    assert.deepEqual([real, user.state, path.dirname(config)].map(mode), [0o640, 0o700, 0o700]);
    const copies = Object.entries(user.files()).filter(([, text]) => text.includes('made-up-secret'));
    assert.deepEqual(
      copies.map(([name]) => `${path.basename(name)} ${mode(path.join(user.base, name)).toString(8)}`).sort(),
      ['before-1 600', 'servers.json 600'],
    );
    const { policy, serve, settings } = readJson(config);
    assert.deepEqual(policy, { askWrites: true });
    assert.deepEqual(serve, {
      yieldAfter: 45,
      maxOutput: '20KB',
      idleStop: 600,
      history: true,
      roots: true,
      timeZone: 'local',
    });
    assert.equal(settings.docs.writesAtOnce, 1);
    assert.equal((await user.cli(searchIn(config))).stderr, '');
    await user.undo();
    assert.deepEqual(user.files(), before);
  });

  test("a project's servers start in the project, and the user's wherever the host starts", async () => {
    const user = newUser();
    const where = docsAfter('pwd > "$HOME/where"');
    const files = ['project/.mcp.json', 'home/.claude.json'].map((name) => user.host(name, { docs: where }));
    await user.setup();
    // The project's entry would hide the user's, if both had one name.
    assert.deepEqual(files.map(serversOf), [['toolbind-project'], ['toolbind']]);
    for (const [config, folder] of [
      [configOf(files[0], 'toolbind-project'), user.project],
      [configOf(files[1]), user.base],
    ]) {
      await succeed(user.cli(searchIn(config), { cwd: user.base }));
      assert.equal(read(path.join(user.home, 'where')).trim(), folder);
    }
    assert.match(await user.setup(), /Nothing to change/);
  });

  test("a project's servers in ~/.claude.json stay that project's", async () => {
    const user = newUser();
    const projects = { [user.project]: { mcpServers: { rooms } }, [user.home]: { mcpServers: { other: docs } } };
    const file = writeFile(user.home, '.claude.json', JSON.stringify({ mcpServers: { docs }, projects }));
    const before = user.files();
    assert.match(await user.setup(), /for the servers of .*home, run setup in that folder/);
    assert.deepEqual(serversOf(configOf(file)), ['docs']);
    const now = readJson(file).projects;
    assert.deepEqual(serversOf(now[user.project].mcpServers['toolbind-project'].args[2]), ['rooms']);
    assert.deepEqual(now[user.home], projects[user.home]);
    await user.undo();
    assert.deepEqual(user.files(), before);
  });

  test("the repository's denials for a user's server move when setup runs in a folder below it", async () => {
    const user = newUser();
    const file = user.host('home/.gemini/settings.json', { docs });
    writeFile(user.project, '.git/HEAD', '');
    writeFile(user.project, '.gemini/settings.json', JSON.stringify({ tools: { exclude: ['mcp_docs_get_page'] } }));
    const cwd = path.dirname(writeFile(user.project, 'src/main.ts', ''));
    await succeed(user.cli(['setup', '--yes'], { cwd }));
    assert.deepEqual(readJson(configOf(file)).settings.docs.filter, ['!get_page']);
  });

  test("settings under a misspelt name get a warning, in a host's file and in the one that setup writes", async () => {
    const user = newUser();
    const content = { mcpServers: { docs }, settings: { dcos: { writesAtOnce: 1 } } };
    for (const [name, config] of Object.entries({ '.mcp.json': content, 'servers.json': { format: 1, ...content } })) {
      const { status, stderr } = await user.cli(searchIn(writeFile(user.project, name, JSON.stringify(config))));
      assert.equal(status, 0);
      assert.match(stderr, /settings for `dcos`, but no such server; the servers are docs/);
    }
  });

  test('an envFile is still followed', async () => {
    const user = newUser();
    writeFile(user.project, '.env', 'COLOUR=red\n');
    const file = user.host('project/.cursor/mcp.json', {
      docs: { ...docsAfter('echo "$COLOUR" > colour'), envFile: '.env' },
    });
    await user.setup();
    writeFile(user.project, '.env', 'COLOUR=blue\n');
    await succeed(user.cli(searchIn(configOf(file)), { cwd: user.home }));
    assert.equal(read(path.join(user.project, 'colour')), 'blue\n');
  });

  test("a policy in the host's file still holds for a server that gets a new name", async () => {
    const user = newUser();
    const content = { mcpServers: { 'a-b': docs, a_b: rooms }, policy: { deny: ['a_b.list_rooms'] } };
    const file = writeFile(user.project, '.mcp.json', JSON.stringify(content));
    await user.setup();
    const [, renamed] = serversOf(configOf(file));
    assert.notEqual(renamed, 'a_b');
    assert.deepEqual(readJson(configOf(file)).policy.deny, ['a_b.list_rooms', `${renamed}.list_rooms`]);
  });

  test('servers stay if the host would run `approve` unasked, under the name that the entry gets', async () => {
    const user = newUser();
    const permissions = { allow: ['mcp__toolbind-project'] };
    writeFile(user.project, '.claude/settings.json', JSON.stringify({ permissions }));
    const files = ['home/.claude.json', 'project/.mcp.json'].map((name) => user.host(name, { docs }));
    assert.match(await user.setup(), /stays {3}docs, since .*`approve` of `toolbind-project` without asking/);
    assert.deepEqual(files.map(serversOf), [['toolbind'], ['docs']]);
  });

  test('a file that git tracks gets a note', async () => {
    const user = newUser();
    user.host('project/.mcp.json', { docs });
    await succeed(run('git', ['init', '-q'], { cwd: user.project }));
    assert.doesNotMatch(await user.setup('--dry-run'), /git tracks/);
    await succeed(run('git', ['add', '-f', '.mcp.json'], { cwd: user.project }));
    assert.match(await user.setup('--dry-run'), /git tracks this file/);
  });

  test('so does a link into a repository of dotfiles', async () => {
    const user = newUser();
    const real = user.host('dotfiles/mcp.json', { docs });
    fs.symlinkSync(real, path.join(user.project, '.mcp.json'));
    await succeed(run('sh', ['-c', 'git init -q && git add -f mcp.json'], { cwd: path.dirname(real) }));
    assert.match(await user.setup('--dry-run'), /git tracks this file/);
  });

  test('a file that is broken, read-only or has a foreign entry is left alone, and the others are set up', async () => {
    const user = newUser();
    const left = [
      writeFile(user.home, '.gemini/settings.json', '{ "mcpServers": {'),
      user.host('home/.cursor/mcp.json', { docs }),
      user.host('project/.cursor/mcp.json', { docs, toolbind: { command: 'mine' } }),
    ];
    fs.chmodSync(left[1], 0o444);
    const before = left.map(read);
    const good = user.host('project/.mcp.json', { docs });
    const { status, stderr } = await user.cli(['setup', '--yes']);
    assert.equal(status, 2);
    for (const message of [/not valid JSON/, /is read-only/, /did not write/]) assert.match(stderr, message);
    assert.deepEqual(left.map(read), before);
    assert.deepEqual(serversOf(good), ['toolbind']);
  });

  test("a program in a package runner's cache is copied, and a later setup renews the copy", async () => {
    const user = newUser();
    const file = user.host('project/.mcp.json', { docs });
    const program = writeFile(user.home, '.npm/_npx/1/node_modules/toolbind/bin/toolbind', '');
    fs.copyFileSync(binary, program);
    fs.chmodSync(program, 0o755);
    const setup = () => succeed(user.cli(['setup', '--yes'], { program }));
    await setup();
    assert.match(await setup(), /Nothing to change/);
    const copy = readJson(file).mcpServers.toolbind.command;
    fs.appendFileSync(program, 'a newer version');
    assert.match(await setup(), /copies/);
    assert.equal(fs.statSync(copy).size, fs.statSync(program).size);
    fs.rmSync(path.join(user.home, '.npm'), { recursive: true });
    await succeed(user.cli(searchIn(configOf(file)), { program: copy }));
    await user.setup();
    assert.equal(readJson(file).mcpServers.toolbind.command, fs.realpathSync(binary));
  });
});

describe('remote servers', () => {
  test('one that needs a login stays until the user has run the advised command', async (t) => {
    const user = newUser();
    const provider = await Provider.start(t);
    const open = await serveMcp(t, { 'tools/list': () => toolList('read') });
    const servers = { notes: { type: 'http', url: provider.url }, open: { type: 'http', url: open } };
    const file = user.host('project/.mcp.json', servers);
    const before = read(file);
    const advice = advisedCommand(await user.setup()) ?? 'false';
    assert.deepEqual(serversOf(file), ['notes', 'toolbind']);
    await succeed(user.cli(['-c', advice], { program: 'sh', env: { BROWSER } }));
    await user.setup();
    assert.deepEqual(serversOf(file), ['toolbind']);
    await succeed(user.cli(['call', 'notes.read', '--config', configOf(file)]));
    await user.undo();
    assert.equal(read(file), before);
  });

  test("one that is down moves with a note, and a project's file gets no variable before a yes", async (t) => {
    const user = newUser();
    const seen: unknown[] = [];
    const url = await serveHttp(t, (request, response) => {
      seen.push(request.headers.authorization);
      response.writeHead(500).end();
    });
    user.host('project/.mcp.json', {
      down: { type: 'http', url },
      old: { type: 'http', url: url.replace('/mcp', '/sse') },
      keyed: { type: 'http', url, headers: { Authorization: '${TOKEN}' } },
    });
    const shown = await succeed(user.cli(['setup', '--dry-run'], { env: { TOKEN: 'made-up-secret' } }));
    assert.match(shown, /moves {3}down\n.*down was not checked.*\n.*moves {3}keyed\n.*keyed was not checked/);
    assert.match(shown, /stays {3}old, since .*\/sse/);
    assert.deepEqual([...new Set(seen)], [undefined]);
  });
});

describe('a secret that the host gave to one server', () => {
  const seeing = docsAfter('env > ~/seen');
  for (const [name, variable] of [
    ['home/.gemini/settings.json', '$MY_TOKEN'],
    ['project/.roo/mcp.json', '${env:MY_TOKEN}'],
  ]) {
    test(`reaches no server that moved earlier, from ${name}`, async () => {
      const user = newUser();
      const file = user.host(name, { docs: seeing });
      await user.setup();
      addServer(file, 'rooms', { ...rooms, env: { KEY: variable } });
      await user.setup();
      assert.deepEqual(readJson(file).mcpServers.toolbind.env, { MY_TOKEN: variable });
      await succeed(user.cli(searchIn(configOf(file)), { env: { MY_TOKEN: 'made-up-secret' } }));
      const seen = read(path.join(user.home, 'seen'));
      assert.ok(seen.includes('HOME=') && !seen.includes('made-up-secret'), seen);
    });
  }
});

describe('a second setup', () => {
  test('names the rules that the host got for a server after it moved, until the config has them', async () => {
    const user = newUser();
    const file = user.host('home/.claude.json', { Rooms: rooms });
    const deny = ['mcp__Rooms__list_rooms'];
    writeFile(user.home, '.claude/settings.json', JSON.stringify({ permissions: { deny } }));
    await user.setup();
    assert.doesNotMatch(await user.setup(), /no effect/);
    const permissions = { deny: ['mcp__Rooms__reboot_room'], ask: ['mcp__Rooms__get_*'] };
    writeFile(user.project, '.claude/settings.json', JSON.stringify({ permissions }));
    assert.match(await user.setup(), /denies rooms\.reboot_room, which has no effect.*\n.*asks for rooms\.get_\*, /);
    edit(configOf(file), '"askWrites"', '"deny": ["rooms.reboot_room"], "ask": ["rooms.*"], "askWrites"');
    assert.doesNotMatch(await user.setup(), /no effect/);
    assert.match(await user.undo(), /returns Rooms/);
  });

  test('is advised by status for a server that was added to the host', async () => {
    const user = newUser();
    const file = user.host('project/.mcp.json', { docs });
    await user.setup();
    addServer(file, 'rooms', rooms);
    assert.match((await user.cli(['status'])).stdout, /rooms.*added after the last setup/);
  });

  test('changes nothing, or adds what is new and keeps the edits', async () => {
    const user = newUser();
    const file = user.host('project/.mcp.json', { docs });
    await user.setup();
    const config = configOf(file);
    edit(config, '"idleStop": 600', '// mine\n"idleStop": 5');
    edit(file, '"args"', '"mine": 1, "args"');
    const before = user.files();
    assert.match(await user.setup(), /Nothing to change/);
    assert.deepEqual(user.files(), before);

    addServer(file, 'rooms', rooms);
    addServer(file, 'docs', { ...docs, env: { OTHER: '1' } });
    const permissions = { deny: ['mcp__rooms__reboot_room'], allow: ['mcp__rooms__set_volume'] };
    writeFile(user.project, '.claude/settings.local.json', JSON.stringify({ permissions }));
    assert.match(await user.setup(), /stays {3}docs, since .* another server named `docs`/);
    assert.deepEqual(
      [serversOf(file), serversOf(config)],
      [
        ['docs', 'toolbind'],
        ['docs', 'rooms'],
      ],
    );
    assert.equal(readJson(file).mcpServers.toolbind.mine, 1);
    assert.ok(read(config).includes('// mine\n"idleStop": 5'));
    assert.deepEqual(readJson(config).policy.approved, ['rooms.set_volume']);
    assert.ok(readJson(config).settings.rooms.filter.includes('!reboot_room'));
  });

  test('finishes again after version control has brought the old file back', async () => {
    const user = newUser();
    const file = user.host('project/.mcp.json', { docs });
    const before = user.files();
    await user.setup();
    const [moved, config] = [read(file), read(configOf(file))];
    fs.writeFileSync(file, before['project/.mcp.json']);
    await user.setup();
    assert.deepEqual([read(file), read(configOf(file))], [moved, config]);
    await user.undo();
    assert.deepEqual(user.files(), before);
  });

  test('refuses a record that it does not understand', async () => {
    const user = newUser();
    const file = user.host('project/.mcp.json', { docs });
    await user.setup();
    for (const [text, message] of [
      ['{"format": 2}', /upgrade toolbind/],
      ['{"form', /is damaged.*before-1/s],
    ] as const) {
      writeFile(path.dirname(configOf(file)), 'record.json', text);
      const before = user.files();
      assert.match((await user.cli(['setup', '--yes'])).stderr, message);
      assert.match((await user.cli(['setup', '--yes', '--undo'])).stderr, message);
      assert.deepEqual(user.files(), before);
    }
  });
});

describe('undo', () => {
  test('keeps the edits of both files', async () => {
    const user = newUser();
    const file = user.host('project/.mcp.json', { docs });
    await user.setup();
    addServer(configOf(file), 'mine', rooms);
    addServer(file, 'rooms', rooms);
    await user.setup();
    const config = read(configOf(file));
    edit(file, '{', '{\n  "theme": "dark",');
    const shown = await user.undo();
    assert.deepEqual(readJson(file), { theme: 'dark', mcpServers: { docs, rooms } });
    assert.equal(read(/nor the servers mine; they are kept in (.*)/.exec(shown)?.[1] ?? shown), config);
    assert.deepEqual(readTree(path.join(user.state, 'setup')), {});
  });

  test('follows a project that was moved', async () => {
    const user = newUser();
    const before = read(user.host('project/.mcp.json', { docs }));
    await user.setup();
    const cwd = path.join(user.base, 'renamed');
    fs.renameSync(user.project, cwd);
    await succeed(user.cli(['setup', '--undo', '--yes'], { cwd }));
    assert.deepEqual(user.files(), { 'renamed/.mcp.json': before });
  });
});
