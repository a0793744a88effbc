/** The command line of each runtime's driver. */
import path from 'node:path';
import { targetDir } from '../support/folders.js';

const rust = path.join(targetDir, 'debug/fault-driver');

export const DRIVERS = {
  node: [process.execPath, '--expose-gc', '--import', 'tsx', 'tests/faults/drivers/node.ts'],
  rust: [rust],
  sandbox: [rust, '--sandbox'],
};
