// The main job, end to end: generate from a running server, then compile and run programs against it.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { root, runRust, runScript, startDemo, succeed, tempDir, toolbind, typecheck } from '../support/index.js';

const TYPESCRIPT = `
import * as docs from './servers/docs/index.js';
import { closeMcp } from './client.js';

let cursor: string | undefined;
let count = 0;
do {
  const page = await docs.searchDocs({ query: 'matrix', cursor });
  count += page.hits.length;
  cursor = page.next_cursor ?? undefined;
} while (cursor);

const ids = new Set<string>();
for await (const hit of docs.searchDocs.items({ query: 'matrix' })) ids.add(hit.id);
console.log(count, ids.size, ids.has('algebra/matrices'));
await closeMcp();
`;

const RUST = `
use docs_mcp::{Client, Detail, SearchDocsInput};
use futures::TryStreamExt;

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let docs = Client::new()?;
    let input = SearchDocsInput::new("matrix").detail(Detail::Full);
    let page = docs.search_docs(input.clone()).await?;
    let hits = docs.search_docs(input).items().try_collect::<Vec<_>>().await?;
    println!("{} {} {}", page.hits.len(), hits.len(), hits.starts_with(&page.hits));
    Ok(())
}
`;

test('both languages page through a server over HTTP', async (t) => {
  const docs = await startDemo('docs');
  t.after(docs.stop);
  // With no --runtime, so that the SDK's own copy of the runtime is what gets compiled.
  const sdk = tempDir();
  await succeed(toolbind(['--url', docs.url, '--out', sdk]));

  await t.test('TypeScript', async () => {
    assert.equal(await succeed(runScript(sdk, TYPESCRIPT, { env: { NO_COLOR: '1' } })), '15 15 true\n');
    await succeed(typecheck(sdk));
  });
  await t.test('Rust', async () => {
    assert.equal(await succeed(runRust(sdk, ['docs'], RUST)), '4 15 true\n');
  });
});

test('generated/ is up to date; `toolbind generate` in the root of the checkout updates it', async () => {
  assert.equal(await succeed(toolbind(['--check'], { cwd: root })), 'generated is up to date\n');
});
