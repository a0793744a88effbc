/** The command line of each runtime's driver. */
import path from 'node:path';
import { buildSync } from 'esbuild';
import { root, targetDir, tempDir } from '../support/folders.js';

const rust = path.join(targetDir, 'debug/fault-driver');

// Many cases start a driver of their own, and a bundle starts in a quarter of the time that tsx takes.
const node = path.join(tempDir(), 'driver.mjs');
buildSync({
  entryPoints: [path.join(root, 'tests/faults/drivers/node.ts')],
  outfile: node,
  bundle: true,
  packages: 'external',
  platform: 'node',
  format: 'esm',
  target: `node${process.versions.node}`,
  keepNames: true,
});

export const DRIVERS = {
  node: [process.execPath, '--expose-gc', node],
  rust: [rust],
  sandbox: [rust, '--sandbox'],
};
