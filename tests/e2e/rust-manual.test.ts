/** The manual's Rust programs build and run as they are written there. */
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { buildCrate, codeBlocks, root, run, startDemo, succeed } from '../support/index.js';

const [first, inMemory, buildScript, included] = codeBlocks('docs/rust.md', 'rust');
const manifests = (page) =>
  codeBlocks(page, 'toml').map((block) =>
    block.replaceAll('TOOLBIND', root).replace('"generated/', `"${root}/generated/`),
  );
const [dependencies, buildDependencies] = manifests('docs/rust.md');

async function output(t, manifest, files) {
  const docs = await startDemo('docs');
  t.after(docs.stop);
  return succeed(run(await buildCrate(manifest, files), [], { env: { DOCS_MCP_URL: docs.url } }));
}

test('a first program', async (t) => {
  assert.equal(await output(t, dependencies, { 'src/main.rs': first }), '4 of 15 hits\n');
});

test('an in-memory server', async () => {
  const manifest = `${dependencies}rmcp = { version = "3", default-features = false, features = ["server"] }`;
  await succeed(run(await buildCrate(manifest, { 'src/main.rs': inMemory }), []));
});

test('generating in build.rs', async (t) => {
  const catalog = fs.readFileSync(path.join(root, 'generated/catalogs/docs.json'), 'utf8');
  const files = { 'build.rs': buildScript, 'src/main.rs': included, 'docs.json': catalog };
  assert.equal(await output(t, buildDependencies, files), 'algebra/matrices\n');
});

test('embedding the sandbox', async (t) => {
  const files = { 'src/main.rs': codeBlocks('docs/sandbox.md', 'rust')[0] };
  const printed = await output(t, manifests('docs/sandbox.md')[0], files);
  assert.equal(printed, 'algebra/matrices, after 1 call\n');
});
