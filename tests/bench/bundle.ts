/** Turns a program into one file of JavaScript, so that no loader runs while it is measured. */
import path from 'node:path';
import { type BuildOptions, build } from 'esbuild';
import { tempDir } from '../support/index.js';

export async function bundle(contents: string, resolveDir: string, options: BuildOptions): Promise<string> {
  const outfile = path.join(tempDir(), 'program.mjs');
  await build({ stdin: { contents, resolveDir }, outfile, bundle: true, platform: 'node', format: 'esm', ...options });
  return outfile;
}
