/** The client that the suite starts: `client.ts RUNTIME URL`. It does what its scenario asks, through a fault driver. */
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { startDriver } from '../../faults/driver.js';
import { DRIVERS } from '../../faults/runtimes.js';
import { generateSdk, tempDir } from '../../support/index.js';
import { SCENARIOS } from './scenarios.js';

const [runtime, url] = process.argv.slice(2);
const scenario = SCENARIOS[process.env.MCP_CONFORMANCE_SCENARIO];

async function generate() {
  const sdk = await generateSdk(['--lang', 'ts', '--name', 'suite', '--url', url]);
  const { manifests } = await import(pathToFileURL(path.join(sdk, 'typescript/manifest.ts')).href);
  const { tools } = JSON.parse(fs.readFileSync(path.join(sdk, 'catalogs/suite.json'), 'utf8'));
  return { manifest: manifests[0], tools };
}

const { manifest, tools } = scenario.manifest
  ? { manifest: { format: 1, name: 'suite', endpoint: { url }, ...scenario.manifest }, tools: [] }
  : await generate();
const driver = startDriver(DRIVERS[runtime]);
const send = (request) => driver.send({ client: 'suite', input: {}, ...request }).reply;

/** Gives the value of a request that succeeds, or that fails with the kind in `fails`. */
async function request({ fails, ...fields }) {
  const { value, error } = await send(fields);
  assert.equal(error?.kind, fails, `${JSON.stringify(fields)} gave ${JSON.stringify(error ?? value)}`);
  return value;
}

try {
  await request({ op: 'open', manifest, sdkDir: tempDir(), elicit: scenario.elicit });
  await scenario.play({
    tools,
    context: JSON.parse(process.env.MCP_CONFORMANCE_CONTEXT ?? '{}'),
    call: (tool, input = {}, fails) => request({ op: 'call', tool, input, fails }),
    read: (uri) => request({ op: 'read', uri }),
  });
  await request({ op: 'close' });
} finally {
  await driver.end('eof');
}
