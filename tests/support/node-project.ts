/** Someone's own Node project, which compiles with tsc and uses an SDK as a package. */
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { writeFile } from './folders.js';
import { codeBlocks } from './manual.js';

export const NODE_PROJECTS = {
  ESM: { type: 'module', module: 'NodeNext' },
  CommonJS: { type: 'commonjs', module: 'NodeNext' },
  'CommonJS with `module: CommonJS`': { type: 'commonjs', module: 'CommonJS' },
};

/** Makes the project in `dir`, runs `install` there, and checks that the manual's program compiles and runs. */
export async function useInNodeProject(
  dir: string,
  { type, module }: { type: string; module: string },
  install: string,
  shell: (script: string) => Promise<string>,
): Promise<void> {
  const compilerOptions = { module, strict: true, skipLibCheck: true, types: ['node'], rootDir: 'src', outDir: 'dist' };
  writeFile(dir, 'package.json', JSON.stringify({ name: 'theirs', type }));
  writeFile(dir, 'tsconfig.json', JSON.stringify({ compilerOptions, include: ['src'] }));
  writeFile(dir, 'src/main.ts', codeBlocks('docs/typescript.md', 'ts').find((code) => code.includes('mcp-sdk')) ?? '');
  // A relative command works only if the built package still knows where the SDK folder is.
  fs.chmodSync(writeFile(dir, 'server', '#!/bin/sh\nexec toolbind demo docs\n'), 0o755);
  await shell(`toolbind generate --lang ts -- ./server\n${install}\nnpx --no tsc`);
  assert.equal(await shell('cd src && node ../dist/main.js'), '4 hits\n');
}
