/** The manual's Rust programs build and run as they are written there. */
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { before, test } from 'node:test';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { buildCrates, codeBlocks, DEMOS, root, run, startDemo, succeed, tempDir, writeFile } from '../support/index.js';
import { startTenantServer } from '../support/tenants.js';

const [first, inMemory, buildScript, included] = codeBlocks('docs/rust.md', 'rust');
const [tenants, ownClient] = codeBlocks('docs/services.md', 'rust');
const manifests = (page) =>
  codeBlocks(page, 'toml').map((block) =>
    block.replaceAll('TOOLBIND', root).replace('"generated/', `"${root}/generated/`),
  );
const [dependencies, buildDependencies] = manifests('docs/rust.md');
const rmcp = 'rmcp = { version = "3", default-features = false, features = ["server"] }';
const catalog = fs.readFileSync(path.join(root, 'generated/catalogs/docs.json'), 'utf8');

const CRATES = {
  readme: { dependencies: manifests('README.md')[0], files: { 'src/main.rs': codeBlocks('README.md', 'rust')[0] } },
  first: { dependencies, files: { 'src/main.rs': first } },
  memory: { dependencies: dependencies + rmcp, files: { 'src/main.rs': inMemory } },
  tenants: { dependencies, files: { 'src/main.rs': `${tenants}\n#[allow(dead_code)]\nmod own {\n${ownClient}}\n` } },
  script: {
    dependencies: buildDependencies,
    files: { 'build.rs': buildScript, 'src/main.rs': included, 'docs.json': catalog },
  },
  sandbox: {
    dependencies: manifests('docs/sandbox.md')[0],
    files: { 'src/main.rs': codeBlocks('docs/sandbox.md', 'rust')[0] },
  },
  gateway: {
    dependencies: manifests('docs/layers.md')[0],
    files: { 'src/main.rs': codeBlocks('docs/layers.md', 'rust')[0] },
  },
};

const programs = {};
before(async () => {
  // Crates that are built together lend each other their features.
  const groups = process.env.OWN_FEATURES ? Object.entries(CRATES).map(([key, crate]) => ({ [key]: crate })) : [CRATES];
  for (const group of groups) Object.assign(programs, await buildCrates(group));
});

async function output(t, program) {
  const docs = await startDemo('docs');
  t.after(docs.stop);
  return succeed(run(program, [], { env: { DOCS_MCP_URL: docs.url } }));
}

test("the README's service", async (t) => {
  assert.equal(await output(t, programs.readme), 'Matrices\nMatrices\n');
});

test('a first program', async (t) => {
  assert.equal(await output(t, programs.first), '4 of 15 hits\n');
});

test('an in-memory server', async () => {
  await succeed(run(programs.memory, []));
});

test('a client for each tenant', async (t) => {
  const server = await startTenantServer();
  t.after(server.stop);
  const env = { DOCS_MCP_URL: server.newWorld().url };
  assert.equal(await succeed(run(programs.tenants, [], { env })), 'matrix for ann\nmatrix for bob\n');
});

test('generating in build.rs', async (t) => {
  assert.equal(await output(t, programs.script), 'algebra/matrices\n');
});

test('embedding the sandbox', async (t) => {
  assert.equal(await output(t, programs.sandbox), 'algebra/matrices, after 1 call\n');
});

test('embedding the gateway, with a layer of its own', async (t) => {
  const cwd = tempDir();
  writeFile(cwd, 'servers.json', JSON.stringify({ mcpServers: DEMOS }));
  const host = new Client({ name: 'host', version: '1' });
  const env = { TOOLBIND_HOME: process.env.TOOLBIND_HOME as string };
  await host.connect(new StdioClientTransport({ command: programs.gateway, cwd, env }));
  t.after(() => host.close());
  const code = `
    await rooms.setVolume({ roomId: 'room-01', level: 37 });
    const refusal = await rooms.setVolume({ roomId: 'room-01', level: 80 }).catch((error) => error);
    const { volume } = await rooms.getRoomStatus({ roomId: 'room-01' });
    return [refusal.kind, refusal.message, volume];`;
  const { content } = await host.callTool({ name: 'execute', arguments: { code } });
  assert.deepEqual(content, [
    { type: 'text', text: '["denied","rooms.set_volume: the volume stays at 50 or below",37]' },
  ]);
});
