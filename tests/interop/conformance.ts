/** Runs the official conformance suite. It starts once for each scenario, which takes half as long from a bundle. */
import path from 'node:path';
import { bundle, node22, root, run, toolFile, WITH_PACKAGES } from '../support/index.js';

const program = await bundle(toolFile('@modelcontextprotocol/conformance/dist/index.js'), {
  ...WITH_PACKAGES,
  minifyWhitespace: true,
});
const loopbackOnly = path.join(root, 'tests/interop/conformance-client/loopback.mjs');

export function suite(args: string[], env: Record<string, string> = {}) {
  return run(node22, ['--import', loopbackOnly, program, ...args], { cwd: root, env });
}
