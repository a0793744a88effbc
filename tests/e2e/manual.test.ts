/** The manual's shell and TypeScript examples run as they are written there, and its links lead somewhere. */
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import {
  codeBlocks,
  connectHost,
  DEMOS,
  PATH,
  root,
  run,
  runScript,
  startDemo,
  startServer,
  succeed,
  tempDir,
  toolbind,
  typecheck,
  writeFile,
} from '../support/index.js';
import { NODE_PROJECTS, useInNodeProject } from '../support/node-project.js';
import { newUser, read, readJson } from '../support/setup.js';

const PAGES = ['README.md', ...fs.readdirSync(path.join(root, 'docs')).map((page) => `docs/${page}`)];
const [script, service] = codeBlocks('README.md', 'ts');
const [scriptsLine] = codeBlocks('README.md', 'text');

/** The README's block of shell commands that has these words. */
function readmeSteps(words: string): string {
  const block = codeBlocks('README.md', 'sh').find((lines) => lines.includes(words));
  assert.ok(block, `the README has no command with \`${words}\``);
  return block;
}

const shell = (cwd: string, lines: string) => succeed(run('bash', ['-ec', lines], { cwd, env: { PATH } }));
const prose = (file: string) => fs.readFileSync(file, 'utf8').replace(/^```.*?^```$/gms, '');

/** A folder with the files that the examples name. */
async function project(): Promise<string> {
  const cwd = tempDir();
  writeFile(cwd, 'script.ts', script);
  writeFile(cwd, 'arguments.json', '{"query": "matrix"}');
  for (const file of ['servers.json', '.mcp.json']) writeFile(cwd, file, JSON.stringify({ mcpServers: DEMOS }));
  await shell(cwd, 'toolbind --config servers.json && toolbind --config servers.json --out sdk');
  fs.copyFileSync(path.join(cwd, 'sdk/catalogs/docs.json'), path.join(cwd, 'docs.json'));
  return cwd;
}

test("the README's way to set up a host", async (t) => {
  const user = newUser();
  const file = user.host('project/.mcp.json', DEMOS);
  const before = read(file);
  // With no terminal to ask on, `setup` needs `--yes`.
  const lines = readmeSteps('toolbind setup').replace('toolbind setup', '$& --yes');
  const asUser = user.command(['-ec', lines], { program: 'bash' });
  assert.match(await succeed(run('env', asUser, { cwd: user.project })), /rooms +up/);

  const [, ...flags] = readJson(file).mcpServers.toolbind.args;
  const host = await connectHost(t, flags, { env: { TOOLBIND_HOME: user.state } });
  assert.equal((await host.execute(script)).text.trim(), scriptsLine.trim());
  await host.client.close();
  assert.match(await succeed(user.cli(['log', 'last'])), /rooms\.get_room_status/);
  await user.undo();
  assert.equal(read(file), before);
});

test("the README's way to generate an SDK, from an empty folder", async () => {
  const cwd = tempDir();
  writeFile(cwd, 'script.ts', script);
  const printed = await shell(cwd, readmeSteps('toolbind run'));
  assert.ok(printed.endsWith(`\n${scriptsLine}`), printed);
});

test("the README's way to write a service, on Node", async (t) => {
  const docs = await startDemo('docs');
  t.after(docs.stop);
  const cwd = tempDir();
  writeFile(cwd, 'main.mts', service);
  await shell(cwd, readmeSteps('generate --url').replace('http://127.0.0.1:8080/mcp', docs.url));
  // The folder finds the checkout's npm packages, so the step that installs them is left out.
  assert.equal(await shell(cwd, readmeSteps('main.mts').replace(/.*npm install.*/, '')), 'Matrices\nMatrices\n');
});

test('the host entry that is written by hand serves', async (t) => {
  const [, ...flags] = JSON.parse(codeBlocks('docs/setup.md', 'json')[0]).mcpServers.toolbind.args;
  const cwd = await project();
  const host = await connectHost(
    t,
    flags.map((flag) => flag.replace('/path/to', cwd)),
  );
  assert.equal((await host.execute(script)).text.trim(), scriptsLine.trim());
});

test("the pages' toolbind commands succeed", async (t) => {
  const needsOthers = /example\.com|github|npx /;
  const lines = PAGES.slice(1)
    .flatMap((page) => codeBlocks(page, 'sh').flatMap((block) => block.split('\n')))
    .filter((line) => /(^|\| |<\()toolbind /.test(line) && !needsOthers.test(line));
  assert.ok(lines.length >= 15, lines.join('\n'));
  const cwd = await project();
  for (const line of lines) {
    await t.test(line, async (t) => {
      if (!line.includes(' serve ')) return void (await shell(cwd, line));
      if (!line.includes('--http')) {
        const params = { protocolVersion: '2025-11-25', capabilities: {}, clientInfo: { name: 'host', version: '1' } };
        const request = JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'initialize', params });
        return assert.match(
          (await run('bash', ['-c', line], { cwd, env: { PATH }, input: `${request}\n` })).stdout,
          /"serverInfo"/,
        );
      }
      const command = `exec ${line.replace(/--http \d+/, '--http 0')}`;
      const server = await startServer('bash', ['-c', command], { cwd, env: { PATH } });
      t.after(server.stop);
      assert.equal((await fetch(new URL('/health', server.url))).status, 200);
    });
  }
});

test("the sandbox's and paging's scripts give their results", async () => {
  const cwd = await project();
  const result = (page) =>
    succeed(toolbind(['run', '-', '--typecheck'], { cwd, env: { PATH }, input: codeBlocks(page, 'ts')[0] }));
  assert.equal(await result('docs/sandbox.md'), '15 hits have a snippet\n');
  assert.equal(await result('docs/paging.md'), 'found room-12\n');
});

test('the TypeScript page runs on Node, and passes tsc', async (t) => {
  const docs = await startDemo('docs');
  t.after(docs.stop);
  const sdk = path.join(await project(), 'generated');
  const [first, errors, configuring] = codeBlocks('docs/typescript.md', 'ts');
  const configured = `const token = 'abc';\n${configuring.replace('https://docs.example.com/mcp', docs.url)}`;
  const lines = (await succeed(runScript(sdk, configured + first + errors))).trimEnd().split('\n');
  assert.equal(lines.length, 16);
  assert.match(lines[15], /^docs\.get_page: /);
  await succeed(typecheck(sdk));
});

for (const [name, kind] of Object.entries(NODE_PROJECTS)) {
  test(`a built SDK is a package for a Node project: ${name}`, async () => {
    // The link is what `npm install FOLDER` makes. tests/release/run has the real installs.
    const install =
      'npm run build --prefix generated/typescript; mkdir node_modules; ln -s ../generated/typescript node_modules/mcp-sdk';
    const cwd = tempDir();
    await useInNodeProject(cwd, kind, install, (lines) => shell(cwd, lines));
  });
}

test('relative links resolve, with their anchors', () => {
  const anchor = (heading) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-');
  const links = PAGES.flatMap((page) =>
    [...prose(path.join(root, page)).matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g)].map(([, to, fragment]) => ({
      page,
      file: path.join(root, to ? path.join(path.dirname(page), to) : page),
      fragment,
    })),
  );
  const broken = links.filter(({ file, fragment }) => {
    if (!fs.existsSync(file)) return true;
    return fragment && ![...prose(file).matchAll(/^#+ (.*)$/gm)].some(([, heading]) => anchor(heading) === fragment);
  });
  assert.deepEqual(broken, []);
  const fromReadme = links.filter(({ page }) => page === 'README.md').map(({ file }) => path.relative(root, file));
  assert.deepEqual(
    PAGES.slice(1).filter((page) => !fromReadme.includes(page)),
    [],
  );
});

test('every command has examples in its help, and a row in the manual', async () => {
  const listed = /^Commands:\n(.*?)\n\n/ms.exec(await succeed(toolbind(['--help'])))?.[1] ?? '';
  const commands = [...listed.matchAll(/^ {2}(\w+)/gm)].map(([, name]) => name).filter((name) => name !== 'help');
  assert.ok(commands.includes('generate'));
  const table = prose(path.join(root, 'docs/cli.md')).split('\n## ')[0];
  for (const command of commands) {
    assert.match(await succeed(toolbind([command, '--help'])), new RegExp(`Examples:\n.*toolbind ${command}`, 's'));
    assert.match(table, new RegExp(`\`(toolbind \\[?)?${command}\\b`));
  }
});
