/** The client that the suite starts: `client.ts URL`. It plays its scenario through the fault driver in $DRIVER. */
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { startDriver } from '../../faults/driver.js';
import { generateSdk, loadManifests, tempDir } from '../../support/index.js';
import { SCENARIOS } from './scenarios.js';

const url = process.argv[2];
const scenario = SCENARIOS[process.env.MCP_CONFORMANCE_SCENARIO];

async function generate() {
  const sdk = await generateSdk(['--lang', 'ts', '--name', 'suite', '--url', url]);
  const manifests = await loadManifests(sdk);
  const { tools } = JSON.parse(fs.readFileSync(path.join(sdk, 'catalogs/suite.json'), 'utf8'));
  return { manifest: manifests[0], tools };
}

const { manifest, tools } = scenario.manifest
  ? { manifest: { format: 1, name: 'suite', endpoint: { url }, ...scenario.manifest }, tools: [] }
  : await generate();
const driver = startDriver(JSON.parse(process.env.DRIVER));
const send = (request) => driver.send({ client: 'suite', input: {}, ...request }).reply;

/** Gives the value of a request that succeeds, or that fails with the kind in `fails`. */
async function request({ fails, ...fields }) {
  const { value, error } = await send(fields);
  assert.equal(error?.kind, fails, `${JSON.stringify(fields)} gave ${JSON.stringify(error ?? value)}`);
  return value;
}

try {
  await request({ op: 'open', manifest, sdkDir: tempDir(), elicit: scenario.elicit, roots: scenario.roots });
  await scenario.play({
    tools,
    context: JSON.parse(process.env.MCP_CONFORMANCE_CONTEXT ?? '{}'),
    call: (tool, input = {}, fails) => request({ op: 'call', tool, input, fails }),
    read: (uri) => request({ op: 'read', uri }),
    list: (method) => request({ op: 'list', method }),
    prompt: (name) => request({ op: 'prompt', name }),
  });
  await request({ op: 'close' });
} finally {
  await driver.end('eof');
}
