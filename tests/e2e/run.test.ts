/** `toolbind run` as a command: its input, its output, its limits' flags and its exit status. */
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { text } from 'node:stream/consumers';
import { test } from 'node:test';
import {
  binary,
  generateSdk,
  root,
  run,
  runInSandbox,
  serveHttp,
  serveShop,
  succeed,
  tempDir,
  toolbind,
  writeFile,
} from '../support/index.js';
import { python } from '../support/servers.js';

const cwd = tempDir();
const sdk = ['--sdk', path.join(root, 'generated')];
const runFile = (file: string, ...args: string[]) => toolbind(['run', file, ...sdk, ...args], { cwd });

test('logs and the result go to standard output, and warnings to standard error', async () => {
  const script = `console.log('one'); console.warn('careful'); console.error('oh'); console.log('two'); return { n: 1 }`;
  assert.deepEqual(await runInSandbox(script), { status: 0, stdout: 'one\ntwo\n{"n":1}\n', stderr: 'careful\noh\n' });
});

test('a file with a BOM and CRLF gives what a clean one gives', async () => {
  const clean = 'const text = `a\nb`;\nconsole.log(JSON.stringify(text));\n  throw new Error(text);\n';
  writeFile(cwd, 'clean.ts', clean);
  writeFile(cwd, 'windows.ts', `\ufeff${clean.replaceAll('\n', '\r\n')}`);
  const expected = await runFile('clean.ts');
  assert.equal(expected.stdout, '"a\\nb"\n');
  assert.match(expected.stderr, /line 4/);
  assert.deepEqual(await runFile('windows.ts'), expected);
});

fs.writeFileSync(path.join(cwd, 'utf16.ts'), Buffer.from('\ufeffreturn 1', 'utf16le'));
writeFile(cwd, 'fine.ts', 'console.log("ran")');
const refusals: [string[], number, RegExp][] = [
  [['utf16.ts'], 2, /utf16\.ts is not UTF-8/],
  [['gone.ts'], 2, /can't read the script gone\.ts: No such file/],
  [['.'], 2, /can't read the script \.: Is a directory/],
  [['/dev/zero'], 1, /size limit.*--max-script-size/],
  [['fine.ts', '--max-script-size', '17'], 1, /size limit of 17 bytes.*--max-script-size/],
  [['fine.ts', '--timeout', '0'], 2, /number of seconds/],
  [['fine.ts', '--timeout', 'inf'], 2, /number of seconds/],
  [['fine.ts', '--max-memory', 'lots'], 2, /expected a size/],
  [['fine.ts', '--concurrency', '0'], 2, /--concurrency/],
  [['fine.ts', '--trace', 'gone/calls.jsonl'], 2, /can't open the trace/],
  [['fine.ts', '--server', 'dogs'], 2, /no server `dogs`/],
];
for (const [[file, ...args], expected, message] of refusals) {
  test(`run ${[file, ...args].join(' ')} exits ${expected}`, async () => {
    const { status, stdout, stderr } = await runFile(file, ...args);
    assert.match(stderr, message);
    assert.deepEqual([status, stdout], [expected, '']);
  });
}

test('a script that just fits its size limit runs', async () => {
  assert.equal(await succeed(runFile('fine.ts', '--max-script-size', '18')), 'ran\n');
});

const limits: [string, string, string][] = [
  ['--timeout', '0.5', 'await new Promise((done) => setTimeout(done, 1500))'],
  ['--max-memory', '16MB', 'new Uint8Array(40e6).length'],
  ['--max-output', '1KB', `console.log('x'.repeat(2000))`],
  ['--max-calls', '2', 'for (const _ of [1, 2, 3]) await rooms.listRooms()'],
];
for (const [flag, value, script] of limits) {
  test(`${flag} stops a script that the default lets through, and is named`, async () => {
    await succeed(runInSandbox(script));
    const { status, stderr } = await runInSandbox(script, [flag, value]);
    assert.match(stderr, new RegExp(`^error: .*${flag}`));
    assert.equal(status, 1);
  });
}

test('--json gives one object, whether the script succeeds or not', async () => {
  const start = `console.log('hello'); const page = await rooms.listRooms();`;
  const done = JSON.parse(await succeed(runInSandbox(`${start} return { rooms: page.roomIds.length }`, ['--json'])));
  assert.deepEqual([done.output, done.result, done.error ?? null], ['hello\n', { rooms: 10 }, null]);
  assert.deepEqual(
    done.calls.map(({ server, tool }) => [server, tool]),
    [['rooms', 'list_rooms']],
  );

  const failed = await runInSandbox(`${start}\nthrow new Error('no luck')`, ['--json']);
  const { output, error, calls } = JSON.parse(failed.stdout);
  assert.deepEqual([failed.status, output, error.line, calls.length], [1, 'hello\n', 2, 1]);
  assert.match(error.message, /no luck/);

  const refused = await runInSandbox(start, ['--json', '--max-script-size', '5']);
  assert.match(JSON.parse(refused.stdout).error.message, /--max-script-size/);
});

test('--trace appends each call with its whole arguments, refused ones too', async (t) => {
  const { source } = await serveShop(t);
  const trace = path.join(cwd, 'calls.jsonl');
  const script = `await shop.listItems({ note: 'a\\n'.repeat(5000) }); await shop.deleteItem({ id: 7 }).catch(() => {})`;
  for (const _ of [1, 2]) await succeed(runInSandbox(script, ['--read-only', '--trace', trace, ...source]));
  const lines = fs
    .readFileSync(trace, 'utf8')
    .trimEnd()
    .split('\n')
    .map((line) => JSON.parse(line));
  const once = [
    ['shop', 'list_items', { note: 'a\n'.repeat(5000) }, 'ok'],
    ['shop', 'delete_item', { id: 7 }, 'denied'],
  ];
  assert.deepEqual(
    lines.map((line) => [line.server, line.tool, line.arguments, line.status]),
    [...once, ...once],
  );
  assert.equal(fs.statSync(trace).mode & 0o077, 0);

  const full = await runInSandbox('await shop.listItems()', ['--trace', '/dev/full', ...source]);
  assert.match(full.stderr, /trace \/dev\/full lacks calls/);
  assert.equal(full.status, 1);
});

test('a failed script keeps its output, and its writes are named', async () => {
  const script = `console.log('so far'); await rooms.setVolume({ roomId: 'room-01', level: 5 }); await docs.getPage({ id: 'no' })`;
  const { status, stdout, stderr } = await runInSandbox(script);
  assert.deepEqual([status, stdout], [1, 'so far\n']);
  assert.match(stderr, /^error: .*There is no page "no"[\s\S]*^note: [\s\S]*rooms\.set_volume/m);
});

test("a server that can't be reached, or refuses the credentials, exits 3 unless the script catches that", async (t) => {
  const saved = ['--catalog', 'generated/catalogs/rooms.json'];
  const unreachable = await runInSandbox('await rooms.listRooms()', saved);
  assert.match(unreachable.stderr, /ROOMS_MCP_URL/);
  assert.equal(unreachable.status, 3);

  const env = { ROOMS_MCP_URL: await serveHttp(t, (_, response) => response.writeHead(401).end()) };
  assert.equal((await runInSandbox('await rooms.listRooms()', saved, { env })).status, 3);
  assert.equal(await succeed(runInSandbox('rooms.listRooms().catch((e) => e.kind)', saved, { env })), 'auth\n');
  assert.equal((await runInSandbox('1', ['--url', env.ROOMS_MCP_URL])).status, 3);
});

test('a command is started once, for listing and calling, and goes by its own name', async () => {
  const starts = path.join(tempDir(), 'starts');
  const counted = ['--', 'sh', '-c', 'echo >> "$0"; exec toolbind demo rooms', starts];
  const script = `rooms.getRoomStatus({ roomId: 'attic' }).catch((error) => error.server)`;
  assert.equal(await succeed(runInSandbox(script, counted)), 'rooms\n');
  assert.equal(fs.readFileSync(starts, 'utf8'), '\n');
  const { stderr } = await toolbind(['call', 'rooms.get_room_status', '{"roomId": "attic"}', ...counted]);
  assert.match(stderr, /^error: rooms\.get_room_status: There is no room/);
  assert.equal(fs.readFileSync(starts, 'utf8'), '\n\n');
});

test("a server's files are read only when a script uses it", async () => {
  const broken = await generateSdk(['--lang', 'ts', '--', 'toolbind', 'demo', 'rooms']);
  await generateSdk(['--', 'toolbind', 'demo', 'docs'], broken);
  const catalog = writeFile(broken, 'catalogs/docs.json', 'not JSON');
  const lock = JSON.parse(fs.readFileSync(path.join(broken, 'toolbind.lock'), 'utf8'));
  lock.servers.rooms.tools.list_rooms.name = 'all_rooms';
  writeFile(broken, 'toolbind.lock', JSON.stringify({ ...lock, servers: { ...lock.servers, docs: 'not a lock' } }));

  assert.equal(await succeed(runInSandbox('(await rooms.allRooms()).roomIds[0]', ['--sdk', broken])), 'room-01\n');
  await succeed(toolbind(['call', 'rooms.allRooms', '--sdk', broken]));
  writeFile(broken, 'toolbind.lock', 'not JSON');
  for (const [source, message] of [
    [['--sdk', broken], /toolbind\.lock is not valid/],
    [['--catalog', catalog], /docs\.json: not valid JSON/],
  ]) {
    assert.equal(await succeed(runInSandbox('1 + 1', source)), '2\n');
    const { status, stderr } = await runInSandbox(`await docs.getPage({ id: 'a' })`, source);
    assert.match(stderr, message);
    assert.equal(status, 2);
  }
});

test('no server takes the global of another, or one of the sandbox', async () => {
  const listing =
    'const names = []; for (let o = globalThis; o; o = Object.getPrototypeOf(o)) names.push(...Object.getOwnPropertyNames(o)); names';
  const own = JSON.parse(await succeed(runInSandbox(listing))).filter((name) => /^[a-z]/.test(name));
  // These give way to a server of the same name, whose scripts are older than they are.
  const yielding = ['toolbind', 'getMcpPrompt', 'listMcpPrompts', 'listMcpResources', 'listMcpResourceTemplates'];
  const builtIn = own.filter((name) => !['docs', 'rooms'].includes(name) && !/[A-Z]{2}|NaN/.test(name));
  assert.ok(builtIn.includes('console') && builtIn.includes('setTimeout'));

  const dir = tempDir();
  const globals = { 'a-b': 'aB', a_b: 'aB3', 'a-b2': 'aB2', class: 'class_' };
  for (const name of builtIn) {
    globals[name.replace(/[A-Z]/g, '-$&').toLowerCase()] = yielding.includes(name) ? name : `${name}_`;
  }
  const catalogs = Object.keys(globals).map((name) => writeFile(dir, `${name}.json`, '[{"name": "who"}]'));
  const calls = Object.values(globals).map((name) => `await ${name}.who().catch((error) => error.server)`);
  const answers = await succeed(runInSandbox(`return [${calls}]`, ['--catalog', ...catalogs]));
  assert.deepEqual(JSON.parse(answers), Object.keys(globals));
});

test("output is the script's own bytes in a pipe, and harmless on a terminal", async () => {
  const awkward = 'a\u001b[2Jb\u202ec\rd';
  const file = writeFile(cwd, 'awkward.ts', `const text = ${JSON.stringify(awkward)}; console.log(text); return text`);
  assert.equal(await succeed(runFile(file)), `${awkward}\n${awkward}\n`);
  const onTerminal = ['-c', 'import pty, sys; pty.spawn(sys.argv[1:])', binary, 'run', file, ...sdk];
  assert.equal(await succeed(run(python, onTerminal)), 'a\\u001b[2Jb\\u202ec\\u000dd\r\n'.repeat(2));
});

test('a closed pipe is no failure', async () => {
  const child = spawn(binary, ['run', 'fine.ts', ...sdk], { cwd });
  child.stdout.destroy();
  const [stderr, [status]] = await Promise.all([text(child.stderr), once(child, 'exit')]);
  assert.deepEqual([status, stderr], [0, '']);
});

for (const signal of ['SIGINT', 'SIGTERM']) {
  test(`output streams, and ${signal} cancels the script, reports and closes the server`, async () => {
    const pidFile = path.join(tempDir(), 'pid');
    const script = `await rooms.setVolume({ roomId: 'room-01', level: 5 }); console.log('busy'); for (;;) {}`;
    const server = ['--', 'sh', '-c', 'echo $$ > "$0"; exec "$1" demo rooms', pidFile, binary];
    const child = spawn(binary, ['run', writeFile(cwd, 'busy.ts', script), ...server], { detached: true });
    assert.equal(String(await once(child.stdout, 'data')), 'busy\n');
    // A terminal signals the whole process group.
    process.kill(-child.pid, signal);
    const [stderr, [status]] = await Promise.all([text(child.stderr), once(child, 'exit')]);
    assert.match(stderr, /^error: .*cancelled[\s\S]*rooms\.set_volume/);
    assert.equal(status, 1);
    assert.throws(() => process.kill(Number(fs.readFileSync(pidFile, 'utf8')), 0), { code: 'ESRCH' });
  });
}
