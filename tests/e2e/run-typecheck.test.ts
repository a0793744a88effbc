/** `toolbind run --typecheck` refuses a script that misuses a tool's types, and no script that is right. */
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { setTimeout as pause } from 'node:timers/promises';
import { binary, root, run, runInSandbox, succeed, tempDir, tsc, writeFile } from '../support/index.js';

const checked = (script: string, ...args: string[]) => runInSandbox(script, ['--tsc', tsc, ...args]);
const WRITE = `await rooms.setVolume({ roomId: 'room-01', level: 5 });\n`;
const SEARCH = `const page = await docs.searchDocs({ query: 'matrix' });\n`;

/** Each script has `§` where the mistake is. */
const wrong: [string, RegExp][] = [
  [`await docs.searchDocs({ §qury: 'matrix' })`, /'qury'.*'query'/],
  [`await docs.searchDocs({ query: 'matrix', §limit: 3 })`, /'limit'/],
  [`await docs.searchDocs({ §query: 7 })`, /'number' is not assignable to type 'string'/],
  [`await docs.searchDocs({ query: 'a', §detail: 'ful' })`, /"ful"/],
  [`await docs.searchDocs(§{})`, /'query' is missing/],
  [`await docs.§searchDocs()`, /Expected 1-2 arguments/],
  [`${SEARCH}return page.§results.length`, /'results' does not exist/],
  [`${SEARCH}console.log('é😀', page.hits.map((hit) => hit.§titel))`, /'titel'.*'title'/],
  [`for await (const hit of docs.searchDocs.items({ query: 'a' })) hit.§name`, /'name' does not exist/],
  [`const page = docs.searchDocs({ query: 'a' }); page.§hits`, /Promise/],
  [`for (const id of §rooms.listRooms.items()) id`, /Symbol\.iterator/],
  [`import * as d from './servers/docs/index.js';\n(await d.searchDocs({ query: 'a' })).§next`, /'next'/],
  [`import { listRooms } from './servers/rooms/listRooms.js';\n(await listRooms()).§ids`, /'ids'/],
  [`import * as d from '../sdk/typescript/servers/docs';\n(await d.searchDocs({ query: 'a' })).§next`, /'next'/],
  [`import { listRooms } from '../servers/rooms/listRooms.ts';\n(await listRooms()).§ids`, /'ids'/],
  [`let total = 0; return §totl`, /'totl'/],
  [`const §count: number = 'many'`, /'string' is not assignable to type 'number'/],
];
for (const [marked, message] of wrong) {
  test(`refuses, before any call: ${JSON.stringify(marked)}`, async () => {
    const lines = `\`\`\`ts\n${WRITE}${marked}\n\`\`\``.split('\n');
    const line = lines.findIndex((text) => text.includes('§'));
    const column = [...lines[line]].indexOf('§') + 1;
    const { status, stdout } = await checked(lines.join('\n').replace('§', ''), '--json');
    const { error, calls } = JSON.parse(stdout);
    assert.match(error.message, message);
    assert.deepEqual([status, calls, error.line, error.column], [1, [], line + 1, column]);
  });
}

const right = [
  `${SEARCH}if (!page.hits.length) return; return page.hits[0].snippet?.length ?? page.next_cursor.length > 0`,
  `${SEARCH}const byId = {}; for (const hit of page.hits) byId[hit.id] = hit; byId.count = 1; return byId.count`,
  `${SEARCH}const rows = page.hits.map(({ id }) => ({ id })); rows[0].first = true; return rows[0].first`,
  `const input = { query: 'matrix', detail: 'full' }; (await docs.searchDocs(input)).hits.length`,
  `for (const component of ['units', 'algebra']) await docs.searchDocs({ query: 'matrix', component }); 1`,
  `const input = {}; input.query = 'matrix'; (await docs.searchDocs(input)).hits.length`,
  `const room = await rooms.getRoomStatus({ roomId: 'room-01' }); Object.entries(room).sort((a, b) => b[1] - a[1]).map(([, v]) => v.length)`,
  `const room = await rooms.getRoomStatus({ roomId: 'room-01' }); for (const query of new Set(room.roomId.split('-'))) await docs.searchDocs({ query }); 1`,
  `try { await docs.getPage({ id: 'no' }) } catch (error) { if (error instanceof Error) return error.kind }`,
  `let value = 0; value = 'text'; function twice(a, b) { return a + a } await new Promise((done) => done()); twice(value)`,
  `const name = 'listRooms', event = new Date(5) - new Date(2); (await rooms[name]()).roomIds[event]`,
  `const docs = { own: 1 }; const page: ListRoomsOutput = await rooms.listRooms(); page.roomIds[docs.own]`,
  `import type { Hit } from './servers/docs/index.js'; import { McpError, closeMcp } from './client.js';
   enum Size { Small } const hits: Hit[] = []; await closeMcp(); [hits, Size.Small, McpError.name]`,
  `export default async function () { return typeof window === 'undefined' ? 'sandbox' : window.name }`,
  `async () => { ${SEARCH} return page.hits.length }`,
];
for (const script of right) {
  test(`lets through: ${JSON.stringify(script)}`, async () => {
    const expected = await succeed(runInSandbox(script));
    assert.notEqual(expected, '');
    assert.equal(await succeed(checked(script)), expected);
  });
}

test("every one of the sandbox's globals is known", async () => {
  const names = JSON.parse(await succeed(runInSandbox('Object.getOwnPropertyNames(globalThis)')));
  assert.ok(names.includes('URL'));
  const uses = names.map((name) => (/^[A-Z]/.test(name) ? `${name}.name` : name));
  await succeed(checked(`function unused() { return [${uses}] }`));
});

test('all mistakes are reported at once, up to a few', async () => {
  const { stderr } = await checked(SEARCH + [...'abcdefgh'].map((field) => `page.${field};`).join('\n'));
  assert.match(stderr, /^error: Property 'a'[\s\S]*also line 3, column 6: Property 'b'[\s\S]*and 2 more/);
});

test('a script learns nothing of other files through tsc', async () => {
  const file = writeFile(tempDir(), 'private.ts', `export type Key = 'hush'; declare global { type Leaked = 'hush' }`);
  // Had tsc loaded the file, each line would be a mistake whose message quotes it.
  const script = `/// <reference path="${file}" />
    const imported: import('${file}').Key = 'guess';
    const referred: Leaked = 'guess';`;
  assert.deepEqual(await checked(script), { status: 0, stdout: '', stderr: '' });
});

test('tsc comes from PATH, needs nothing beside it, and leaves nothing behind', async () => {
  const [TMPDIR, packages] = [fs.mkdtempSync(path.join(tempDir(), 'tmp')), path.join(root, 'node_modules/@typescript')];
  const native = path.join(packages, `typescript-${process.platform}-${process.arch}`, 'lib');
  const withPath = (PATH: string) =>
    run(binary, ['run', '-', '--typecheck'], { cwd: root, input: `${SEARCH}page.hitz`, env: { PATH, TMPDIR } });
  assert.match((await withPath(native)).stderr, /'hitz' does not exist/);
  assert.deepEqual(fs.readdirSync(TMPDIR), []);
  const { status, stderr } = await withPath(TMPDIR);
  assert.match(stderr, /needs `tsc`[\s\S]*--tsc/);
  assert.equal(status, 2);
});

function program(body: string): string {
  const file = writeFile(tempDir(), 'tsc', `#!/bin/sh\n${body}\n`);
  fs.chmodSync(file, 0o755);
  return file;
}

for (const [body, message] of [
  ['exit 0', /did not check it/],
  ['yes', /more than 4 MiB/],
]) {
  test(`a compiler that only does \`${body}\` lets no script run`, async () => {
    const { status, stdout, stderr } = await runInSandbox(`console.log('ran')`, ['--tsc', program(body)]);
    assert.match(stderr, message);
    assert.deepEqual([status, stdout], [1, '']);
  });
}

test('the time limit ends a compiler that hangs, with its children', async () => {
  const beat = path.join(tempDir(), 'beat');
  const hanging = program(`(for i in $(seq 600); do echo >> '${beat}'; sleep 0.05; done) & wait`);
  const { status, stderr } = await runInSandbox('1', ['--tsc', hanging, '--timeout', '2']);
  assert.match(stderr, /--timeout/);
  assert.equal(status, 1);
  const beats = fs.statSync(beat).size;
  await pause(300);
  assert.equal(fs.statSync(beat).size, beats);
});
