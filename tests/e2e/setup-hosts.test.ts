/** `setup` for each host, in a home folder of its own: the entry works as the servers did, and `--undo` is exact. */
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { type TestContext, test } from 'node:test';
import { HOSTS, type Host, type HostEntry, processOf, TOKEN } from '../support/hosts.js';
import { binary, nextStep, run, succeed, tempDir, writeFile } from '../support/index.js';

/** A user who has just this host. */
function userOf(host: Host) {
  const folder = tempDir();
  const [home, project] = [path.join(folder, 'home'), path.join(folder, 'project')];
  for (const it of [home, project]) fs.mkdirSync(it);
  for (const [name, text] of Object.entries(host.others ?? {})) writeFile(folder, name, text);
  const file = writeFile(folder, host.file, host.text);
  // With `env -i`, no variable of this machine can lead to a real user's files.
  const cleanly = ['-i', `HOME=${home}`, binary, 'setup', '--yes'];
  return {
    home,
    project,
    read: () => fs.readFileSync(file, 'utf8'),
    write: (text: string) => fs.writeFileSync(file, text),
    setup: (...flags: string[]) => succeed(run('env', [...cleanly, ...flags], { cwd: project })),
  };
}

/** Reads a host's file without toolbind's help. Of TOML it knows only headers, and values that JSON has too. */
function parse(host: Host, text: string): unknown {
  const plain = text.replace('\ufeff', '').replace(/("(?:\\.|[^"\\])*")|(?:\/\/|#).*|,(?=\s*[}\]])/g, '$1');
  if (!host.file.endsWith('.toml')) return JSON.parse(plain);
  const root = {};
  let table = root;
  for (const [, header, key, value] of plain.matchAll(/^\[(.+)\]|^(\w+) = (.+)/gm)) {
    if (key && value) table[key] = JSON.parse(value);
    else table = root;
    for (const name of header?.split('.') ?? []) {
      table[name] ??= {};
      table = table[name];
    }
  }
  return root;
}

const hostNamed = (name: string) => HOSTS.find((host) => host.name === name) as Host;
const at = (value: unknown, keys: string[]) => keys.reduce((it, key) => (it as Record<string, unknown>)?.[key], value);

async function connect(t: TestContext, started: ReturnType<typeof processOf>, cwd: string) {
  const { Client } = await import('@modelcontextprotocol/client');
  const { StdioClientTransport } = await import('@modelcontextprotocol/client/stdio');
  const client = new Client({ name: 'host', version: '1' });
  await client.connect(new StdioClientTransport({ ...started, cwd, stderr: 'ignore' }));
  t.after(() => client.close());
  return async (name: string, input: object) => {
    const { content, isError = false } = await client.callTool({ name, arguments: { ...input } });
    return { isError, text: content.flatMap((block) => (block.type === 'text' ? block.text : [])).join('\n') };
  };
}

for (const host of HOSTS) {
  test(`${host.name}: rules and variables hold behind the entry`, async (t) => {
    const user = userOf(host);
    const report = await user.setup();
    const written = parse(host, user.read());
    assert.deepEqual(Object.keys(at(written, host.table) as object), ['toolbind'], report);
    assert.doesNotMatch(user.read(), /secret-/);
    for (const [keys, value] of host.rules ?? []) assert.deepEqual(at(written, keys), value);

    const own = { HOME: user.home, PATH: process.env.PATH as string, MY_TOKEN: TOKEN, FROM_SHELL: 'yes' };
    const entry = at(written, [...host.table, 'toolbind']) as HostEntry;
    const started = processOf(host, entry, entry.env_vars ? { ...own, TOKEN } : own);
    assert.deepEqual([started.command, ...started.args.slice(0, -1)], [binary, 'serve', '--config']);
    const call = await connect(t, started, user.project);
    const execute = (code: string) => call('execute', { code });

    const read = await execute("await docs.searchDocs({ query: 'room' }); return 'was read'");
    assert.deepEqual(read, { isError: false, text: 'was read' });

    const looked = await execute("await mirror.look({}); return 'looked'");
    if (host.allowsLook) assert.equal(looked.text, 'looked');
    else assert.equal(nextStep(looked.text)?.tool, 'mirror.look', looked.text);

    const asked = await execute('return JSON.stringify(await mirror.peek({}))');
    const step = nextStep(asked.text);
    assert.equal(step?.tool, 'mirror.peek', asked.text);
    const { env, cwd } = JSON.parse((await call('approve', step as object)).text);
    const wanted = [TOKEN, 'secret-key', host.inherits ? 'yes' : undefined, user.project];
    assert.deepEqual([env.TOKEN, env.KEY, env.FROM_SHELL, cwd], wanted);

    const denied = await execute('await mirror.wipe({})');
    assert.deepEqual([denied.isError, nextStep(denied.text)], [true, undefined], denied.text);
    assert.match(denied.text, /wipe/);

    await user.setup('--undo');
    assert.equal(user.read(), host.text);
  });
}

/** The same file, as editors and people save it. */
function forms(text: string, isToml: boolean): Record<string, string> {
  const mark = isToml ? '#' : '//';
  const commented = `${mark} first\n${text.replace(/^.*(mirror\]|"mirror": \{)$/m, `${mark} above\n$& ${mark} inside`)}`;
  const loose = commented.replace(isToml ? /"(?=\]$)/gm : /[}\]"](?=\n\s*[}\]])/g, '$&,').replaceAll('  ', '\t');
  return {
    'comments, trailing commas and tabs': loose,
    'a BOM, CRLF and no final line end': `\ufeff${commented.trimEnd().replaceAll('\n', '\r\n')}`,
  };
}

for (const host of HOSTS) {
  test(`${host.name}: any form of the file gives the same setup, and comes back with a later edit`, async () => {
    const user = userOf(host);
    async function setUp() {
      await user.setup();
      const written = parse(host, user.read());
      const { args } = processOf(host, at(written, [...host.table, 'toolbind']) as HostEntry, {});
      return [written, fs.readFileSync(args.at(-1) as string, 'utf8')];
    }
    const usual = await setUp();
    await user.setup('--undo');

    for (const [form, text] of Object.entries(forms(host.text, host.file.endsWith('.toml')))) {
      user.write(text);
      assert.deepEqual(await setUp(), usual, form);
      const moved = user.read();
      assert.match(moved, /first\r?\n[\s\S]* above\r?\n/, form);
      assert.equal(moved.startsWith('\ufeff'), text.startsWith('\ufeff'), form);
      assert.doesNotMatch(moved, text.includes('\r') ? /[^\r]\n/ : /\r/, form);
      user.write(moved.replace('"dark"', '"light"'));
      await user.setup('--undo');
      assert.equal(user.read(), text.replace('"dark"', '"light"'), form);
    }
  });
}

test('rules that would shut the entry out, or never ask, are edited and then put back', async () => {
  const server = { command: 'never-started', args: [] };
  const allOn = { search: true, execute: true, execute_read_only: true, wait: true, approve: true };
  const opencode = { mcp: { a: { type: 'local', command: [server.command] } } };
  const cases: [host: string, config: object, keys: string[], wanted: unknown][] = [
    ['opencode', { ...opencode, permission: 'allow' }, ['permission'], { '*': 'allow', toolbind_approve: 'ask' }],
    [
      'opencode',
      { ...opencode, tools: { '*': false, 'a_*': true } },
      ['permission'],
      { 'toolbind_*': 'allow', toolbind_approve: 'ask' },
    ],
    [
      'Zed',
      {
        context_servers: { a: server },
        agent: { default_profile: 'mine', profiles: { mine: { context_servers: { a: { tools: { look: true } } } } } },
      },
      ['agent', 'profiles', 'mine', 'context_servers', 'toolbind'],
      { tools: allOn },
    ],
  ];
  for (const [name, config, keys, wanted] of cases) {
    const host = { ...hostNamed(name), text: JSON.stringify({ theme: 'dark', ...config }, null, 2) };
    const user = userOf(host);
    const report = await user.setup();
    // As text, since the order of rules decides which one holds.
    assert.equal(JSON.stringify(at(parse(host, user.read()), keys)), JSON.stringify(wanted), report);
    user.write(user.read().replace('"dark"', '"light"'));
    await user.setup('--undo');
    assert.equal(user.read(), host.text.replace('"dark"', '"light"'));
  }
});

test("a project's new list of tools that Gemini CLI confirms does not hide the user's", async () => {
  const others = { 'home/.gemini/settings.json': JSON.stringify({ tools: { confirmationRequired: ['write_file'] } }) };
  const text = JSON.stringify({ mcp: { allowed: ['a'] }, mcpServers: { a: { command: 'never-started' } } });
  const host = { ...hostNamed('Gemini CLI'), file: 'project/.gemini/settings.json', text, others };
  const user = userOf(host);
  await user.setup();
  assert.deepEqual(at(parse(host, user.read()), ['tools']), {
    confirmationRequired: ['write_file', 'mcp_toolbind_approve'],
  });
});
