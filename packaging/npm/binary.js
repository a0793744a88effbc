/** Finds the binary in this platform's package, or says why there is none. */
import fs from 'node:fs';
import { createRequire } from 'node:module';
import path from 'node:path';

const require = createRequire(import.meta.url);
const { version, optionalDependencies } = require('./package.json');
const name = `@toolbind/${process.platform}-${process.arch}`;

const BUILD_IT = 'build toolbind from its source, with cargo';
const INSTALL_IT = `install toolbind again, with version ${version} of that package and without --omit=optional`;

const failure = (what, help) => new Error(`${what}\n  help: ${help}`);

/** Node's report takes a while to make, so this is asked only after something has failed. */
function muslFailure() {
  if (process.platform !== 'linux') return undefined;
  process.report.excludeNetwork = true;
  if (process.report.getReport().header.glibcVersionRuntime) return undefined;
  return failure(
    "toolbind's binary for Linux needs glibc, but this system has another C library, such as musl",
    BUILD_IT,
  );
}

/** @returns {string} */
export function findBinary() {
  if (!(name in optionalDependencies)) {
    const known = Object.keys(optionalDependencies).map((known) => path.posix.basename(known));
    throw failure(`toolbind has no binary for ${path.posix.basename(name)}, only for ${known.join(', ')}`, BUILD_IT);
  }
  let manifest;
  try {
    manifest = require.resolve(`${name}/package.json`);
  } catch (error) {
    if (error.code !== 'MODULE_NOT_FOUND') throw error;
    throw muslFailure() ?? failure(`the package ${name}, which holds toolbind's binary, is not installed`, INSTALL_IT);
  }
  const found = require(manifest).version;
  if (found !== version) throw failure(`toolbind is version ${version}, but ${name} is ${found}`, INSTALL_IT);
  return path.join(path.dirname(manifest), 'bin', process.platform === 'win32' ? 'toolbind.exe' : 'toolbind');
}

/**
 * Explains why the binary did not start.
 * @param {string} binary
 * @param {NodeJS.ErrnoException} error
 * @returns {Error}
 */
export function startFailure(binary, error) {
  const what = `can't start ${binary}: ${error.code}`;
  // The file that is missing is then glibc's loader. Some package managers install the package on any Linux.
  if (error.code === 'ENOENT' && fs.existsSync(binary)) return muslFailure() ?? failure(what, BUILD_IT);
  return failure(what, 'install toolbind again, on a disk from which programs may run');
}
