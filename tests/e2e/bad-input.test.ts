// Bad input gets one message with its cause and the next step, and leaves the folder as it was.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { type TestContext, test } from 'node:test';
import {
  readTree,
  serveHttp,
  serveMcp,
  startDemo,
  succeed,
  tempDir,
  toolbind,
  toolList,
  writeFile,
} from '../support/index.js';

const cwd = tempDir();
writeFile(cwd, 'shop.json', JSON.stringify(toolList('buy')));
writeFile(cwd, 'other/shop.json', JSON.stringify(toolList('buy')));
writeFile(cwd, 'page.json', '<html>');
writeFile(cwd, 'package.json', '{"name": "not-a-catalog"}');
writeFile(cwd, 'crash.cjs', "console.error('bad key', process.env.KEY, '\\nthe last line'); process.exit(1)");
await succeed(toolbind(['--catalog', 'shop.json'], { cwd }));
const before = readTree(cwd);

const reply = (t: TestContext, status: number, type: string, body: string) =>
  serveHttp(t, (_, response) => response.writeHead(status, { 'content-type': type }).end(body));

async function stoppedServer() {
  const server = await startDemo('docs');
  await server.stop();
  return server.url;
}

type Args = string[] | ((t: TestContext) => Promise<string[]>);
// Every secret here has `hush` in it.
const cases: [string, Args, number, RegExp][] = [
  [
    'a refused connection',
    async () => ['--url', `${(await stoppedServer()).replace('//', '//me:hush@')}?k=hush`],
    3,
    /refused/i,
  ],
  [
    'a URL that serves HTML',
    async (t) => ['--url', await reply(t, 200, 'text/html', '<html>Hi</html>')],
    3,
    /HTML|web page/,
  ],
  [
    '401',
    async (t) => ['--url', await reply(t, 401, 'text/plain', 'hush-hush?'), '-H', 'Authorization: Bearer hush-hush'],
    3,
    /401/,
  ],
  [
    'a command that is not installed',
    ['--', 'no-such-program', '--token', 'hush'],
    3,
    /command: no-such-program --token \[hidden\]/,
  ],
  [
    'a server that exits at start',
    ['--env', 'KEY=hush-hush', '--', process.execPath, 'crash.cjs'],
    3,
    /stderr: +bad key[\s\S]*the last line/,
  ],
  [
    'a tools/list cursor that repeats',
    async (t) => ['--url', await serveMcp(t, { 'tools/list': () => ({ ...toolList('a'), nextCursor: 'again' }) })],
    3,
    /cursor/,
  ],
  ['a catalog that is not JSON', ['--catalog', 'shop.json', 'page.json'], 2, /page\.json: not valid JSON/],
  ['a catalog without tools', ['--catalog', 'package.json'], 2, /package\.json: no `tools`/],
  ['a missing catalog', ['--catalog', 'gone.json'], 2, /gone\.json: No such file/],
  ['two catalogs of one name', ['--catalog', 'shop.json', 'other/shop.json'], 2, /both name a server `shop`/],
  ['one name for two servers', ['--name', 'x', '--catalog', 'shop.json', 'page.json'], 2, /single server/],
  ['a URL without a scheme', ['--url', 'localhost:8080/mcp?k=hush'], 2, /must start with http/],
  [
    'a header without a colon',
    async () => ['--url', await stoppedServer(), '--header', 'Bearer hush'],
    2,
    /Name: value/,
  ],
  ['a header for a command', ['--header', 'K: hush', '--', 'true'], 2, /needs --url/],
  ['an --env without a value', ['--env', 'hush', '--', 'true'], 2, /NAME=value/],
  ['a --runtime that is no crate', ['--catalog', 'shop.json', '--runtime', 'other'], 2, /no Cargo\.toml/],
  [
    'a --runtime with a password',
    ['--catalog', 'shop.json', '--runtime', 'https://me:hush@git.example/r'],
    2,
    /password/,
  ],
  ['a --runtime with a token', ['--catalog', 'shop.json', '--runtime', 'https://hush@git.example/r'], 2, /token/],
  [
    'a --runtime whose password has a slash',
    ['--catalog', 'shop.json', '--runtime', 'ssh://me:a/hush@git.example/r'],
    2,
    /password/,
  ],
];

for (const [name, source, expected, cause] of cases) {
  test(name, async (t) => {
    const args = Array.isArray(source) ? source : await source(t);
    const runs = ['generated', 'new/sdk'].map((out) => toolbind(['--out', out, ...args], { cwd }));
    for (const { status, stdout, stderr } of await Promise.all(runs)) {
      assert.match(stderr, /^error: .+\n( {2}.*\n)* {2}help: .+\n$/);
      assert.match(stderr, cause);
      assert.doesNotMatch(stderr, /hush/);
      assert.deepEqual([status, stdout], [expected, ''], stderr);
    }
    assert.deepEqual(readTree(cwd), before);
    assert.equal(fs.existsSync(`${cwd}/new`), false);
  });
}

test('no source and no SDK', async () => {
  const { status, stderr } = await toolbind([], { cwd: tempDir() });
  assert.equal(status, 2);
  assert.match(stderr, /help: pass --url/);
});
