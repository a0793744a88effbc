/** `bundle-tests.ts DIR FILE...` bundles each test file into DIR, under its path in the checkout, for `tests/node`. */
import { runEsbuild } from './bundle.js';

const [outdir, ...entryPoints] = process.argv.slice(2);
await runEsbuild({ entryPoints, outdir, outbase: '.', outExtension: { '.js': '.mjs' } });
