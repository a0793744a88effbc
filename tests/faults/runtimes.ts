/** The command line of each runtime's driver. */
import path from 'node:path';
import { bundle, WITH_PACKAGES } from '../support/bundle.js';
import { targetDir } from '../support/folders.js';

const rust = path.join(targetDir, 'debug/fault-driver');
const node = await bundle('tests/faults/drivers/node.ts', WITH_PACKAGES);

export const DRIVERS = {
  node: [process.execPath, '--expose-gc', node],
  rust: [rust],
  sandbox: [rust, '--sandbox'],
};
