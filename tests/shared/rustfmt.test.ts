/** The Rust of real catalogs passes rustfmt as it is generated. Nothing is compiled, so no catalog is left out. */
import assert from 'node:assert/strict';
import path from 'node:path';
import { test } from 'node:test';
import { run, succeed, tempDir, toolbind, writeFile } from '../support/index.js';
import { everyCatalog } from './support/kinds.js';

test('every catalog passes cargo fmt --all --check', async () => {
  const dir = tempDir();
  const catalogs = everyCatalog().map(({ server, text }) => writeFile(dir, `${server}.json`, text));
  await succeed(toolbind(['generate', '--out', path.join(dir, 'sdk'), '--lang', 'rust', '--catalog', ...catalogs]));
  writeFile(dir, 'Cargo.toml', '[workspace]\nresolver = "3"\nmembers = ["sdk/rust/*", "own"]\n');
  // The user's own crate is badly formatted, which shows that rustfmt ran and can fail.
  writeFile(dir, 'own/Cargo.toml', '[package]\nname = "own"\nedition = "2024"\n');
  writeFile(dir, 'own/src/main.rs', 'fn main( ) { }');

  const { stdout, stderr } = await run('cargo', ['fmt', '--all', '--check', '--', '--files-with-diff'], {
    cwd: dir,
    timeoutMs: 300_000,
  });
  assert.equal(stderr, '');
  assert.match(stdout, /^.*own\/src\/main\.rs\n$/);
});
