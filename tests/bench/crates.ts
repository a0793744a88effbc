/** The generated crates whose `cargo check` is timed. */
import fs from 'node:fs';
import path from 'node:path';
import { root, run, succeed, targetDir, tempDir } from '../support/index.js';
import { releaseBinary } from './support.js';

export const SERVERS = ['github', 'gitlab', 'rootly'];

export const catalogOf = (server: string) => path.join(root, `../shared/corpus/${server}.json`);

/** Checks one crate anew. Its dependencies stay as they are, and no incremental state is used. */
export function check(crate: string, ...flags: string[]) {
  const now = new Date();
  fs.utimesSync(path.join(crate, 'src/lib.rs'), now, now);
  const env = { CARGO_TARGET_DIR: targetDir, CARGO_INCREMENTAL: '0', CARGO_PROFILE_DEV_DEBUG: 'false' };
  return run('cargo', ['check', '--quiet', ...flags], { cwd: crate, env, timeoutMs: 1_800_000 });
}

/** Gives a server's crate in an SDK folder the checkout's lock file, and checks its dependencies. */
export async function preparedCrate(sdk: string, server: string): Promise<string> {
  const crate = path.join(sdk, 'rust', server);
  fs.copyFileSync(path.join(root, 'Cargo.lock'), path.join(crate, 'Cargo.lock'));
  await succeed(check(crate));
  return crate;
}

/** Generating is not timed here, so `TOOLBIND` may name a debug build. */
export async function generatedCrate(server: string): Promise<string> {
  const sdk = path.join(tempDir(), 'sdk');
  const flags = ['--out', sdk, '--lang', 'rust', '--runtime', path.join(root, 'runtime/rust')];
  await succeed(run(process.env.TOOLBIND ?? releaseBinary, ['generate', ...flags, '--catalog', catalogOf(server)]));
  return preparedCrate(sdk, server);
}
