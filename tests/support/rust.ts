/** Builds a Rust program against a generated SDK, in a crate outside the checkout. */
import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { root, targetDir, tempDir, writeFile } from './folders.js';
import { type Outcome, type RunOptions, run, succeed } from './process.js';

/** Builds `source` as the main.rs of a crate that depends on tokio, futures and the SDK's crates for `servers`. */
export function buildRust(sdk: string, servers: string[], source: string): Promise<string> {
  const crates = servers.map(
    (server) => `${server}-mcp = { path = ${JSON.stringify(path.join(sdk, 'rust', server))} }`,
  );
  const dependencies = ['[dependencies]', 'futures = "0.3"', 'tokio = { version = "1", features = ["full"] }'];
  return buildCrate([...dependencies, ...crates].join('\n'), { 'src/main.rs': source });
}

/** Builds a crate from its dependency tables and its files, and gives the program's path. A warning fails the build. */
export async function buildCrate(dependencies: string, files: Record<string, string>): Promise<string> {
  const dir = tempDir();
  // Test files run side by side, and must not overwrite each other's programs.
  const name = `program-${randomUUID()}`;
  const head = `[package]\nname = "${name}"\nedition = "2024"\n`;
  writeFile(dir, 'Cargo.toml', `${head}\n${dependencies}\n${makeWorkspace(dir, [])}`);
  for (const [file, text] of Object.entries(files)) writeFile(dir, file, text);

  const env = { CARGO_TARGET_DIR: targetDir, CARGO_INCREMENTAL: '0' };
  const build = run('cargo', ['build', '--offline', '--quiet', '--workspace', '--bin', name], {
    cwd: dir,
    env,
    timeoutMs: 900_000,
  });
  await succeed(build);
  const { stderr } = await build;
  if (/^warning/m.test(stderr)) throw new Error(stderr);

  const program = path.join(dir, 'program');
  fs.copyFileSync(path.join(targetDir, 'debug', name), program);
  removeArtifacts(name);
  return program;
}

/**
 * Prepares `dir` as a workspace that reuses the checkout's compiled dependencies, and gives the tables for its Cargo.toml.
 *
 * Cargo compiles a dependency again for each set of features, which takes minutes. It also merges the features of all
 * members, so a member that depends on what the checkout does gives every dependency the checkout's features. That member
 * is never built. It could hide a feature that a crate forgot to ask for, so OWN_FEATURES=1 leaves it out.
 */
export function makeWorkspace(dir: string, members: string[]): string {
  fs.copyFileSync(path.join(root, 'Cargo.lock'), path.join(dir, 'Cargo.lock'));
  const all = process.env.OWN_FEATURES ? members : [...members, addCheckoutFeatures(dir)];
  const quickJs = process.env.OWN_FEATURES ? '' : '[profile.dev.package.rquickjs-sys]\nopt-level = 1\n';
  const profile = `[profile.dev]\ndebug = false\n\n${quickJs}`;
  return `[workspace]\nresolver = "3"\nmembers = ${JSON.stringify(all)}\n\n${profile}`;
}

function addCheckoutFeatures(dir: string): string {
  const generator = `generator = { path = ${JSON.stringify(path.join(root, 'generator'))} }`;
  const dependencies = ['[dependencies]', generator, 'memory-stats = "1"', 'tracing-subscriber = "0.3"'];
  const head = '[package]\nname = "features"\nedition = "2024"\n';
  writeFile(dir, 'features/Cargo.toml', `${head}\n${dependencies.join('\n')}\n`);
  writeFile(dir, 'features/src/main.rs', 'fn main() {}\n');
  return 'features';
}

/** Builds a program as `buildRust` does, and runs it. */
export async function runRust(sdk: string, servers: string[], source: string, options?: RunOptions): Promise<Outcome> {
  return run(await buildRust(sdk, servers, source), [], options);
}

/** Each program is tens of megabytes, which would pile up in the target folder. */
function removeArtifacts(name: string): void {
  for (const dir of ['debug', 'debug/deps'].map((folder) => path.join(targetDir, folder))) {
    for (const file of fs.readdirSync(dir)) {
      if (file.replaceAll('_', '-').startsWith(name)) fs.rmSync(path.join(dir, file));
    }
  }
}
