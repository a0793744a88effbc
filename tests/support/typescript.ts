/** Runs and type-checks TypeScript against a generated SDK. */
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { bundle } from './bundle.js';
import { root, writeFile } from './folders.js';
import { type Outcome, type RunOptions, run } from './process.js';

export const tsc = path.join(root, 'node_modules/.bin/tsc');

let scripts = 0;

/** Saves a script in the SDK's `typescript/` folder, and runs it from there with tsx. */
export function runScript(sdk: string, source: string, options: RunOptions = {}): Promise<Outcome> {
  const cwd = path.join(sdk, 'typescript');
  const script = writeFile(cwd, `script-${++scripts}.ts`, source);
  return run(process.execPath, ['--import', 'tsx', script], { cwd, ...options });
}

/** The manifests that the SDK's TypeScript gives to the Node runtime. */
export async function loadManifests(sdk: string) {
  const { manifests } = await import(pathToFileURL(await bundle(path.join(sdk, 'typescript/manifest.ts'))).href);
  return manifests;
}

/** Checks the SDK's `typescript/` folder under its own tsconfig.json. */
export function typecheck(sdk: string): Promise<Outcome> {
  return run(tsc, ['--noEmit', '-p', path.join(sdk, 'typescript')]);
}
