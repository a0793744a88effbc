/** A BigInt in a message that the Node runtime sends arrives as an exact number. */
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { pathToFileURL } from 'node:url';
import { createClient } from '../../runtime/typescript/src/index.js';
import { EVERY } from './case.js';
import { createStage } from './stage.js';

const BIG = 2n ** 70n + 1n;

for (const { transport, revision } of EVERY) {
  test(`a BigInt goes out and comes back exactly [${transport} ${revision}]`, async (t) => {
    const stage = await createStage(transport, { revision, streams: revision < '2026' });
    const manifest = { format: 1, name: 'faulty', endpoint: stage.endpoint, protocolVersion: revision };
    const mcp = createClient([manifest], pathToFileURL(`${stage.dir}/`));
    t.after(() => mcp.closeMcp().finally(stage.stop));
    await stage.up?.();
    const request = await mcp.callMcpTool('faulty', 'mirror', { ids: [BIG] }, { bigInts: true });
    assert.deepEqual(request.params.arguments, { ids: [BIG] });
  });
}
