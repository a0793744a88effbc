/**
 * Turns TypeScript into files that plain Node runs. The tests start hundreds of Node processes, and tsx would add over
 * half a second to each, or two seconds to one that loads the MCP client.
 */
import fs from 'node:fs';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import type { BuildOptions, Plugin } from 'esbuild';
import { root, tempDir } from './folders.js';

/** Code finds other files from `import.meta.url`, so that stays the address of its source. */
const keepAddresses: Plugin = {
  name: 'keep-addresses',
  setup({ onLoad, esbuild }) {
    onLoad({ filter: /\.(ts|m?js)$/ }, async ({ path: file }) => {
      const source = fs.readFileSync(file, 'utf8');
      if (!source.includes('import.meta.url')) return undefined;
      const define = { 'import.meta.url': JSON.stringify(pathToFileURL(file).href) };
      return {
        contents: (await esbuild.transform(source, { define, loader: file.endsWith('.ts') ? 'ts' : 'js' })).code,
      };
    });
  },
};

/** Also takes in the npm packages, which halves the time to load them. Those in CommonJS need a `require`. */
export const WITH_PACKAGES: BuildOptions = {
  packages: 'bundle',
  banner: { js: "const require = (await import('node:module')).createRequire(import.meta.url);" },
};

/** Bundles a file, named from the checkout's root, and gives the path of the result. */
export async function bundle(file: string, options: BuildOptions = {}): Promise<string> {
  const outfile = path.join(tempDir(), 'bundle.mjs');
  await runEsbuild({ entryPoints: [file], outfile, ...options });
  return outfile;
}

/** Its output must lie below a node_modules folder, since it still imports the npm packages. */
export async function runEsbuild(options: BuildOptions): Promise<void> {
  const { build } = await import('esbuild');
  await build({
    absWorkingDir: root,
    bundle: true,
    packages: 'external',
    platform: 'node',
    format: 'esm',
    target: `node${process.versions.node}`,
    keepNames: true,
    logLevel: 'error',
    plugins: [keepAddresses],
    ...options,
  });
}
