/** The example service in TypeScript, its unit tests, and the types that such a service leans on. */
import assert from 'node:assert/strict';
import { test } from 'node:test';
import {
  bundle,
  codeBlocks,
  configFlags,
  DEMOS,
  generateSdk,
  root,
  run,
  runScript,
  startServer,
  succeed,
  tsc,
  typecheck,
  WITH_PACKAGES,
  writeFile,
} from '../support/index.js';
import { startTenantServer } from '../support/tenants.js';

const EXAMPLE = 'examples/services/typescript';
const TENANTS = 200;

test('the example serves 200 tenants at once, each on its own session, and leaves none open', async (t) => {
  const tenants = await startTenantServer();
  t.after(tenants.stop);
  const world = tenants.newWorld();
  const service = await startServer(process.execPath, [await bundle(`${EXAMPLE}/main.ts`, WITH_PACKAGES), world.url]);
  t.after(service.stop);
  async function ask(name: string) {
    const response = await fetch(`${service.url}/?q=matrix`, { headers: { authorization: `Bearer ${name}` } });
    return [response.status, await response.json()];
  }

  const names = Array.from({ length: TENANTS }, (_, at) => [`user-${at}`, at % 20 ? `user-${at}` : `expired-${at}`]);
  const expected = (name: string) =>
    name.startsWith('expired') ? [401, { error: 'auth' }] : [200, { titles: [`matrix for ${name}`] }];
  assert.deepEqual(await Promise.all(names.flat().map(ask)), names.flat().map(expected));
  assert.equal((await world.report()).open.length, TENANTS);

  process.kill(service.pid, 'SIGTERM');
  assert.deepEqual(await service.exited, [0, null]);
  const { opened, open, wrong } = await world.report();
  assert.deepEqual({ opened, open, wrong }, { opened: TENANTS, open: [], wrong: [] });
});

test("the example's unit tests pass, and it passes tsc", async () => {
  await succeed(run(tsc, ['-p', EXAMPLE], { cwd: root }));
  const file = await bundle(`${EXAMPLE}/search.test.ts`, WITH_PACKAGES);
  // With the variable of this test run, the child would report to it in a binary form.
  const report = await succeed(run('env', ['-u', 'NODE_TEST_CONTEXT', process.execPath, '--test-reporter=tap', file]));
  assert.match(report, /^# pass 4$/m);
});

const TYPES = `import { connect, type FakeTools, fake, type McpHandle } from './client.js';
import * as docs from './servers/docs/index.js';
import * as rooms from './servers/rooms/index.js';

export const asModule: typeof docs = connect(docs);
export const disposable: AsyncDisposable = connect(docs);
export const some: McpHandle<Pick<typeof docs, 'getPage'>> = connect({ getPage: docs.getPage });
export const answers: FakeTools<typeof rooms> = { listRooms: ({ cursor }) => ({ roomIds: [cursor ?? ''] }) };
export const again: typeof docs = connect(fake(docs), { headers: { a: 'b' } });
// @ts-expect-error: there is no such tool
fake(docs, { search: () => null });
// @ts-expect-error: the result lacks a field
fake(docs, { searchDocs: () => ({ hits: [] }) });
// @ts-expect-error: the input has no such field
fake(docs, { getPage: ({ query }) => query });
// @ts-expect-error: an optional input is typed too
fake(rooms, { listRooms: ({ query }) => ({ roomIds: [query] }) });
// @ts-expect-error: the input is still checked
connect(docs).searchDocs({});
// @ts-expect-error: a missing token must not compile
docs.getPage({ id: '' }, { headers: { authorization: process.env.TOKEN } });
// @ts-expect-error: the limits are the server's
connect(docs, { maxSessions: 1 });
`;

test("handles and fakes are typed, and the manual's examples of them run", async (t) => {
  const tenants = await startTenantServer();
  t.after(tenants.stop);
  const world = tenants.newWorld();
  const sdk = await generateSdk([...configFlags(DEMOS), '--lang', 'ts']);
  const blocks = codeBlocks('docs/typescript.md', 'ts');
  const [perCall, handle, faked] = ['meta:', 'await using', 'fake(docs'].map((mark) =>
    blocks.find((code) => code.includes(mark)),
  );
  const start = `import * as docs from './servers/docs/index.js';\nconst [token, requestId] = ['abc', '7'];\n`;
  const script = [start, perCall, handle, faked].join('');
  const printed = await succeed(runScript(sdk, script, { env: { DOCS_MCP_URL: world.url } }));
  assert.equal(printed, 'matrix for abc\nAbout matrix\n');
  const { opened, closed } = await world.report();
  assert.deepEqual({ opened, closed }, { opened: 2, closed: 1 });
  writeFile(sdk, 'typescript/types-of-handles.ts', TYPES);
  await succeed(typecheck(sdk));
});
