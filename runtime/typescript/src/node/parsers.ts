import { createRequire } from 'node:module';
import type { ParserFormat } from '../formats/packages.js';
import { runtimeUrl } from '../location.js';

const PATHS = { csv: 'csv-parse/sync', markdown: 'markdown-it', yaml: 'js-yaml' };

/** The copy that a bundler put in, and then the one that is installed where the program runs. */
export function* findParsers(format: ParserFormat): Generator<object> {
  const bundled = fromBundle(format);
  if (bundled) yield bundled;
  try {
    yield createRequire(runtimeUrl())(PATHS[format]);
  } catch (error) {
    if ((error as { code?: unknown }).code !== 'MODULE_NOT_FOUND') throw error;
  }
}

/**
 * A bundler such as esbuild follows a `require` of a literal name, and runs the package only when the call is reached.
 * Inside a `try`, it also accepts that the package is not installed. Outside a bundle, there is no `require` here.
 */
function fromBundle(format: ParserFormat): object | undefined {
  try {
    if (format === 'csv') return require('csv-parse/sync');
    return format === 'yaml' ? require('js-yaml') : require('markdown-it');
  } catch {
    return undefined;
  }
}
