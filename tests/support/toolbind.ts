/** The toolbind binary, as `cargo build` leaves it. */
import fs from 'node:fs';
import path from 'node:path';
import { root, targetDir, tempDir } from './folders.js';
import { type HttpServer, type Outcome, type RunOptions, run, startServer, succeed } from './process.js';

export const binary = path.join(targetDir, 'debug', 'toolbind');
/** With toolbind and the npm programs first, so that `-- toolbind demo docs` and `--typecheck` work. */
export const PATH = [path.dirname(binary), path.join(root, 'node_modules/.bin'), process.env.PATH].join(path.delimiter);

export function toolbind(args: string[], options: RunOptions = {}): Promise<Outcome> {
  return run(binary, args, { ...options, env: { PATH, ...options.env } });
}

/** Starts an example server over HTTP. Pass the port of a stopped one to restart it. */
export function startDemo(name: 'docs' | 'rooms', port = 0): Promise<HttpServer> {
  return startServer(binary, ['demo', name, '--http', String(port)]);
}

/**
 * Generates from a source into a new SDK folder, or into `sdk`, and gives the folder.
 * Its crates use the checkout's runtime, which is already compiled.
 */
export async function generateSdk(source: string[], sdk = path.join(tempDir(), 'sdk')): Promise<string> {
  await succeed(toolbind(['generate', '--out', sdk, '--runtime', path.join(root, 'runtime/rust'), ...source]));
  return sdk;
}

/** Replaces top-level keys of an SDK's toolbind.json. A function gets the config as it is. */
export function editConfig(sdk: string, edit: object | ((config) => object)): void {
  const file = path.join(sdk, 'toolbind.json');
  const config = JSON.parse(fs.readFileSync(file, 'utf8'));
  fs.writeFileSync(file, JSON.stringify({ ...config, ...(typeof edit === 'function' ? edit(config) : edit) }));
}
