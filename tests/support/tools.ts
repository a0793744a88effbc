/** The third-party programs that `tests/tools/install` provides. */
import path from 'node:path';
import { root, targetDir } from './folders.js';

export const node22 = path.join(targetDir, 'node/bin/node');
export const deno = path.join(targetDir, 'deno/bin/deno');

/** The path of a program or file among the tools' packages, such as `.bin/conformance`. */
export function toolFile(name: string): string {
  return path.join(root, 'tests/tools/node_modules', name);
}
