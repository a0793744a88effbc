/** Builds a Rust program against a generated SDK, in a crate outside the checkout. */
import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { root, targetDir, tempDir, writeFile } from './folders.js';
import { type Outcome, type RunOptions, run, succeed } from './process.js';

/** A program's dependency tables, and its files by path. */
export interface Crate {
  dependencies: string;
  files: Record<string, string>;
}

/** `source` as the main.rs of a crate that depends on tokio, futures and the SDK's crates for `servers`. */
function crateOn(sdk: string, servers: string[], source: string): Crate {
  const crates = servers.map(
    (server) => `${server}-mcp = { path = ${JSON.stringify(path.join(sdk, 'rust', server))} }`,
  );
  const dependencies = ['[dependencies]', 'futures = "0.3"', 'tokio = { version = "1", features = ["full"] }'];
  return { dependencies: [...dependencies, ...crates].join('\n'), files: { 'src/main.rs': source } };
}

/** Builds a program against the SDK's crates for `servers`, and gives its path. */
export async function buildRust(sdk: string, servers: string[], source: string): Promise<string> {
  tellRuntimesApart(sdk);
  return (await buildCrates({ main: crateOn(sdk, servers, source) })).main;
}

/**
 * Marks the version of an SDK's own copy of the runtime, if it has one. The workspace also holds the checkout's runtime
 * (see `makeWorkspace`), and a lock file can't hold two local packages with the same name and version.
 */
function tellRuntimesApart(sdk: string): void {
  const manifest = path.join(sdk, 'rust/toolbind-runtime/Cargo.toml');
  if (!fs.existsSync(manifest)) return;
  const text = fs.readFileSync(manifest, 'utf8');
  fs.writeFileSync(manifest, text.replace(/^version = "([\d.]+)"/m, 'version = "$1+copy"'));
}

/** Builds crates in one run of cargo, and gives each program's path under its crate's key. A warning fails the build. */
export async function buildCrates<Key extends string>(crates: Record<Key, Crate>): Promise<Record<Key, string>> {
  const keys = Object.keys(crates) as Key[];
  const dir = tempDir();
  // Test files run side by side, and must not overwrite each other's programs.
  const prefix = `program-${randomUUID()}`;
  const name = (key: Key) => `${prefix}-${key}`;
  for (const key of keys) {
    const { dependencies, files } = crates[key];
    writeFile(dir, `${key}/Cargo.toml`, `[package]\nname = "${name(key)}"\nedition = "2024"\n\n${dependencies}\n`);
    for (const [file, text] of Object.entries(files)) writeFile(dir, `${key}/${file}`, text);
  }
  writeFile(dir, 'Cargo.toml', makeWorkspace(dir, keys));

  // CI's wrapper would hold the tests' programs to clippy.
  const env = { CARGO_TARGET_DIR: targetDir, CARGO_INCREMENTAL: '0', RUSTC_WORKSPACE_WRAPPER: '' };
  const args = ['build', '--offline', '--quiet', '--workspace', ...keys.flatMap((key) => ['--bin', name(key)])];
  const build = run('cargo', args, { cwd: dir, env, timeoutMs: 900_000 });
  await succeed(build);
  const { stderr } = await build;
  if (/^warning/m.test(stderr)) throw new Error(stderr);

  const programs = {} as Record<Key, string>;
  for (const key of keys) {
    programs[key] = path.join(dir, key, 'program');
    fs.copyFileSync(path.join(targetDir, 'debug', name(key)), programs[key]);
  }
  removeArtifacts(prefix);
  return programs;
}

/**
 * Prepares `dir` as a workspace that reuses the checkout's compiled dependencies, and gives the tables for its Cargo.toml.
 *
 * Cargo compiles a dependency again for each set of features, which takes minutes. It also merges the features of all
 * members, so a copy of the checkout's `tests/features` gives every dependency the checkout's features. That member is
 * never built. It could hide a feature that a crate forgot to ask for, so OWN_FEATURES=1 leaves it out.
 */
export function makeWorkspace(dir: string, members: string[]): string {
  fs.copyFileSync(path.join(root, 'Cargo.lock'), path.join(dir, 'Cargo.lock'));
  const all = process.env.OWN_FEATURES ? members : [...members, addCheckoutFeatures(dir)];
  const quickJs = process.env.OWN_FEATURES ? '' : '[profile.dev.package.rquickjs-sys]\nopt-level = 1\n';
  const profile = `[profile.dev]\ndebug = false\n\n${quickJs}`;
  return `[workspace]\nresolver = "3"\nmembers = ${JSON.stringify(all)}\n\n${profile}`;
}

function addCheckoutFeatures(dir: string): string {
  const manifest = fs.readFileSync(path.join(root, 'tests/features/Cargo.toml'), 'utf8');
  writeFile(dir, 'features/Cargo.toml', manifest.replaceAll('"../../', `"${root}`));
  writeFile(dir, 'features/main.rs', 'fn main() {}\n');
  return 'features';
}

/** Builds a program as `buildRust` does, and runs it. */
export async function runRust(sdk: string, servers: string[], source: string, options?: RunOptions): Promise<Outcome> {
  return run(await buildRust(sdk, servers, source), [], options);
}

/** Each program is tens of megabytes, which would pile up in the target folder. */
function removeArtifacts(prefix: string): void {
  for (const dir of ['debug', 'debug/deps'].map((folder) => path.join(targetDir, folder))) {
    for (const file of fs.readdirSync(dir)) {
      if (file.replaceAll('_', '-').startsWith(prefix)) fs.rmSync(path.join(dir, file));
    }
  }
}
