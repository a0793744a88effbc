// How generation treats what is already in the SDK folder.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { loadManifests, readTree, succeed, tempDir, toolbind, toolList, writeFile } from '../support/index.js';

/** A project whose `generated` folder has the server `shop`, with the tools `buy` and `sell`. */
async function project() {
  const cwd = tempDir();
  const sdk = path.join(cwd, 'generated');
  const generate = (...args: string[]) => toolbind(args, { cwd });
  const catalog = (name: string, ...tools: string[]) =>
    writeFile(cwd, `${name}.json`, JSON.stringify(toolList(...tools)));
  const edit = (file: string, change: (text: string) => string) =>
    writeFile(sdk, file, change(fs.readFileSync(path.join(sdk, file), 'utf8')));
  const refuses = async (args: string[], message: RegExp) => {
    const before = readTree(cwd);
    const { status, stderr } = await generate(...args);
    assert.match(stderr, message);
    assert.equal(status, 2);
    assert.deepEqual(readTree(cwd), before);
  };
  await succeed(generate('--catalog', catalog('shop', 'buy', 'sell')));
  return { cwd, sdk, generate, catalog, edit, refuses };
}

const inodes = (dir: string) => Object.keys(readTree(dir)).map((file) => fs.statSync(path.join(dir, file)).ino);
const asWindowsSaves = (text: string) => text.replaceAll('\n', '\r\n');

test('the same catalog gives the same bytes, and rewrites nothing', async () => {
  const [{ sdk, generate }, other] = await Promise.all([project(), project()]);
  assert.deepEqual(readTree(sdk), readTree(other.sdk));
  const before = inodes(sdk);
  assert.match(await succeed(generate()), /1 server, 2 tools, 0 warnings; already up to date/);
  assert.deepEqual(inodes(sdk), before);
});

test('a second server joins the first, and goes when it is taken out of toolbind.json', async () => {
  const { sdk, generate, catalog, edit } = await project();
  const before = readTree(sdk);
  assert.match(await succeed(generate('--catalog', catalog('My Bank', 'pay'))), /2 servers, 3 tools/);
  assert.ok(readTree(sdk)['rust/my-bank/Cargo.toml']);

  edit('toolbind.json', () => before['toolbind.json'] as string);
  await succeed(generate());
  assert.deepEqual(readTree(sdk), before);
  assert.equal(fs.existsSync(path.join(sdk, 'rust/my-bank')), false);
});

test("stale files go, and the user's stay", async () => {
  const { sdk, generate, catalog } = await project();
  writeFile(sdk, 'rust/shop/notes.txt', 'mine');
  await succeed(generate('--catalog', catalog('shop', 'buy'), '--lang', 'ts'));
  await succeed(generate());
  assert.deepEqual(fs.readdirSync(path.join(sdk, 'typescript/servers/shop')).sort(), ['buy.ts', 'index.ts']);
  assert.deepEqual(readTree(path.join(sdk, 'rust')), { 'shop/notes.txt': 'mine' });
});

test('toolbind.json keeps its comments, settings, BOM and line ends', async () => {
  const { sdk, generate, catalog, edit } = await project();
  const mine = ['// my note', '"settings": { "shop": { "timeoutMs": 4321 } }, /* why */', '"mine": [1,   2],'];
  edit('toolbind.json', (text) => `\ufeff${asWindowsSaves(text.replace('{', `{\n  ${mine.join('\n  ')}`))}`);
  await succeed(generate('--catalog', catalog('bank', 'pay')));

  const text = readTree(sdk)['toolbind.json'] as string;
  for (const line of [...mine, '"bank": {}']) assert.ok(text.includes(line), text);
  assert.ok(text.startsWith('\ufeff'));
  assert.doesNotMatch(text, /[^\r]\n/);
  const manifests = await loadManifests(sdk);
  assert.equal(manifests.find((manifest: { name: string }) => manifest.name === 'shop').timeoutMs, 4321);
});

test('--check writes nothing, and takes a CRLF checkout as up to date', async () => {
  const { sdk, generate, catalog, edit } = await project();
  for (const file of Object.keys(readTree(sdk))) edit(file, asWindowsSaves);
  const before = readTree(sdk);
  await succeed(generate('--check'));

  const { status, stdout } = await generate('--check', '--catalog', catalog('shop', 'buy', 'rent'));
  assert.equal(status, 1);
  assert.match(stdout, /add +typescript\/servers\/shop\/rent\.ts/);
  assert.match(stdout, /remove +typescript\/servers\/shop\/sell\.ts/);
  assert.deepEqual(readTree(sdk), before);

  edit('typescript/client.ts', (text) => `${text}// edited\n`);
  assert.equal((await generate('--check')).status, 1);
});

test('a file that is not ours is never overwritten', async () => {
  const { cwd, sdk, catalog, refuses } = await project();
  writeFile(sdk, 'typescript/servers/shop/rent.ts', 'mine');
  await refuses(['--catalog', catalog('shop', 'rent')], /rent\.ts is in the way/);
  writeFile(cwd, 'README.md', 'mine');
  await refuses(['--catalog', 'shop.json', '--out', '.'], /README\.md is in the way/);
  await refuses(['--catalog', 'shop.json', '--out', 'README.md'], /is a file, not a folder/);
});

test('neither the lock nor a link leads out of the folder', async () => {
  const { cwd, sdk, generate, catalog, edit, refuses } = await project();
  const lock = readTree(sdk)['toolbind.lock'] as string;
  for (const entry of ['../shop.json', path.join(cwd, 'shop.json'), 'rust/../../shop.json']) {
    edit('toolbind.lock', () => lock.replace('"files": [', `"files": [${JSON.stringify(entry)},`));
    await refuses([], /toolbind\.lock lists /);
  }
  edit('toolbind.lock', () => lock);

  const outside = path.join(cwd, 'outside');
  fs.renameSync(path.join(sdk, 'rust'), outside);
  fs.symlinkSync(outside, path.join(sdk, 'rust'));
  const before = readTree(outside);
  await refuses(['--catalog', catalog('shop', 'rent')], /rust is a symbolic link/);
  await succeed(generate('--lang', 'ts'));
  assert.deepEqual(readTree(outside), before);
});

test('a newer format is refused in each stored file', async () => {
  const { edit, refuses } = await project();
  for (const file of ['toolbind.json', 'toolbind.lock', 'catalogs/shop.json']) {
    edit(file, (text) => text.replace('"format": 1', '"format": 2'));
    await refuses([], new RegExp(`${file} .*format 2[\\s\\S]*upgrade`));
    edit(file, (text) => text.replace('"format": 2', '"format": 1'));
  }
});

test('a faulty toolbind.json is refused with its cause', async () => {
  const { edit, refuses } = await project();
  const faults: [string, RegExp][] = [
    ['{\n"mcpServers": {', /is not valid: .*line 2/],
    ['{"servers": {"shop": {}}}', /has no `mcpServers`/],
    ['{"mcpServers": {"../up": {}}}', /rename it to "up"/],
    ['{"mcpServers": {"shop": {"url": "a", "command": "b"}}}', /both `url` and `command`/],
    ['{"mcpServers": {"shop": {}}, "settings": {"shop": {"timeout": 1}}}', /`timeout`.*`timeoutMs`/],
    ['{"mcpServers": {"shop": {}}, "languages": ["go"]}', /`go`/],
  ];
  for (const [text, message] of faults) {
    edit('toolbind.json', () => text);
    await refuses([], message);
  }
});
