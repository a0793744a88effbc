/** Rust programs of the released commit build on this one, and a token file passes between the two. */
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { createInterface } from 'node:readline';
import { test } from 'node:test';
import { buildCrates, codeBlocks, root, run, startDemo, succeed, tempDir, toolbind } from '../support/index.js';
import { Provider } from '../support/oauth.js';
import { edit, read } from '../support/setup.js';
import { releasedProject, unpackRelease } from './released.js';

const runtime = path.join(root, 'runtime/rust');

/** The programs of the release's manual, as crates that depend on the project's SDK and on this checkout. */
function manualsCrates(project: string) {
  const blocks = (page: string, language: string) => codeBlocks(path.join(project, 'docs', page), language);
  const manifests = (page: string) =>
    blocks(page, 'toml').map((block) =>
      block.replaceAll('TOOLBIND', root).replace('"generated/', `"${project}/generated/`),
    );
  const [first, inMemory, buildScript, included] = blocks('rust.md', 'rust');
  const [dependencies, buildDependencies] = manifests('rust.md');
  const rmcp = 'rmcp = { version = "3", default-features = false, features = ["server"] }';
  const catalog = read(path.join(project, 'generated/catalogs/docs.json'));
  return {
    first: { dependencies, files: { 'src/main.rs': first } },
    memory: { dependencies: dependencies + rmcp, files: { 'src/main.rs': inMemory } },
    script: {
      dependencies: buildDependencies,
      files: { 'build.rs': buildScript, 'src/main.rs': included, 'docs.json': catalog },
    },
    sandbox: { dependencies: manifests('sandbox.md')[0], files: { 'src/main.rs': blocks('sandbox.md', 'rust')[0] } },
  };
}

test("the release's Rust programs build and run, before and after regenerating", async (t) => {
  const docs = await startDemo('docs');
  t.after(docs.stop);
  const cwd = await releasedProject();
  const assertAllWork = async () => {
    const outputs: Record<string, string> = {};
    for (const [name, program] of Object.entries(await buildCrates(manualsCrates(cwd)))) {
      outputs[name] = await succeed(run(program, [], { env: { DOCS_MCP_URL: docs.url } }));
    }
    assert.deepEqual(outputs, {
      first: '4 of 15 hits\n',
      memory: '',
      script: 'algebra/matrices\n',
      sandbox: 'algebra/matrices, after 1 call\n',
    });
  };

  // Through the project's link, cargo would take the runtime for a second package of the same name.
  edit(path.join(cwd, 'generated/rust/docs/Cargo.toml'), '../../../runtime/rust', runtime);
  await t.test("the release's crate on this runtime", assertAllWork);
  await succeed(toolbind(['generate', '--runtime', runtime], { cwd }));
  await t.test('the regenerated crate', assertAllWork);
});

async function buildReleasedClient(): Promise<string> {
  const released = path.join(await unpackRelease('runtime/rust'), 'runtime/rust');
  // The program's workspace also holds the checkout's runtime, and a lock file can't hold two of one version.
  edit(path.join(released, 'Cargo.toml'), 'version = "0.1.0"', 'version = "0.0.1"');
  const dependencies = `[dependencies]
tokio = { version = "1", features = ["full"] }
toolbind-runtime = { path = ${JSON.stringify(released)} }`;
  const files = { 'src/main.rs': read(path.join(root, 'tests/release/released-client.rs')) };
  return (await buildCrates({ client: { dependencies, files } })).client;
}

/** Plays the user who approves the login of the released client. */
async function logIn(client: string, url: string, env: Record<string, string>): Promise<void> {
  const child = spawn(client, ['login', url], { env: { ...process.env, ...env }, stdio: ['pipe', 'pipe', 'inherit'] });
  const exited = once(child, 'exit');
  for await (const link of createInterface(child.stdout)) {
    child.stdin.end(`${(await fetch(link, { redirect: 'manual' })).headers.get('location')}\n`);
  }
  assert.deepEqual(await exited, [0, null]);
}

test("the release's token file is used and renewed, and the release still reads it then", async (t) => {
  const client = await buildReleasedClient();
  const provider = await Provider.start(t);
  const env = { TOOLBIND_HOME: tempDir() };
  const callNow = () => toolbind(['call', 'read', '--name', 'notes', '--url', provider.url], { env });
  const callAsReleased = () => run(client, ['call', provider.url], { env });
  const assertCalls = async (call: typeof callNow, refreshes: number) => {
    assert.deepEqual(JSON.parse(await succeed(call())), { scope: 'notes:read' });
    assert.equal(provider.seen.refreshes, refreshes);
  };

  await logIn(client, provider.url, env);
  await assertCalls(callNow, 0);
  provider.accessTokens.clear();
  await assertCalls(callNow, 1);
  await assertCalls(callAsReleased, 1);
  provider.accessTokens.clear();
  await assertCalls(callAsReleased, 2);
  await assertCalls(callNow, 2);

  await succeed(toolbind(['logout', '--url', provider.url], { env }));
  assert.equal(provider.refreshTokens.size, 0);
  const left = fs.readdirSync(path.join(env.TOOLBIND_HOME, 'tokens')).filter((name) => name.endsWith('.json'));
  assert.deepEqual(left, []);
});
