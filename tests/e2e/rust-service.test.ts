/** The Rust example service, as a process, in front of a server that ties sessions to tokens. */
import assert from 'node:assert/strict';
import path from 'node:path';
import { test } from 'node:test';
import { targetDir } from '../support/folders.js';
import { startServer } from '../support/process.js';
import { startTenantServer } from '../support/tenants.js';

test('200 tenants at once get their own results, and no session outlives the service', async (t) => {
  const server = await startTenantServer();
  t.after(server.stop);
  const world = server.newWorld();
  const program = path.join(targetDir, 'debug/search-service');
  const service = await startServer(program, [], { env: { DOCS_MCP_URL: world.url } });
  t.after(service.stop);

  const search = async (token: string) => {
    const reply = await fetch(`${service.url}/search/matrix`, { headers: { authorization: `Bearer ${token}` } });
    return [reply.status, await reply.text()];
  };
  const tokens = Array.from({ length: 220 }, (_, at) => (at % 11 === 0 ? `expired-${at}` : `tenant-${at}`));
  const expected = tokens.map((token) => (token.startsWith('expired') ? [401, ''] : [200, `matrix for ${token}`]));
  assert.deepEqual(await Promise.all(tokens.map(search)), expected);

  process.kill(service.pid, 'SIGINT');
  await service.exited;
  const { opened, open, wrong } = await world.report();
  assert.deepEqual({ opened, open, wrong }, { opened: 200, open: [], wrong: [] });
  assert.doesNotMatch(service.output(), /expired-/);
});
