/**
 * Notion's and GitLab's servers declare no output schema. They run here over stdio, against a mock of their REST APIs.
 *
 * Notion's contacts another host only when it serves HTTP, and GitLab's only for the update check that is turned off.
 */
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import {
  editConfig,
  generateSdk,
  node22,
  readTree,
  root,
  run,
  runInSandbox,
  runRust,
  runScript,
  serveHttp,
  succeed,
  tempDir,
  toolbind,
  toolFile,
  typecheck,
  writeFile,
} from '../support/index.js';
import { MARK, NUMBERS, restMock } from './rest-mock.js';

const guard = ['--import', path.join(root, 'tests/servers/only-mock.mjs')];
const NAMES = NUMBERS.map((n) => `${MARK} ${n}`);

const SCRIPT = `import { closeMcp } from './client.js';
import * as gitlab from './servers/gitlab/index.js';
import * as notion from './servers/notion/index.js';

async function report<Item>(walk: AsyncIterable<Item>, name: (item: Item) => unknown) {
  const names = [];
  try { for await (const item of walk) names.push(name(item)); } catch (error: any) { names.push(error.kind); }
  console.log(JSON.stringify(names));
}
await report(notion.apiGetUsers.items(), (user) => user.name);
await report(notion.apiPostSearch.items({ query: 'all' }), (page) => page.url);
await report(notion.apiRetrieveAPageProperty.items({ page_id: 'p', property_id: 'title' }), (part) => part.title.plain_text);
await report(gitlab.listLabels.items({ project_id: '1' }), (label) => label.name);
await report(gitlab.getRepositoryTree.items({ project_id: '1', pagination: 'keyset' }), (file) => file.name);
await report(notion.apiPostSearch.items({ query: 'busy' }), (page) => page.url);
await report(notion.apiPostSearch.pages({ query: 'busy' }), (page) => page.object);
await closeMcp();`;

const PROGRAM = `use futures::StreamExt;
use gitlab_mcp::{GetRepositoryTreeInput, ListLabelsInput};
use notion_mcp::{ApiGetUsersInput, ApiPostSearchInput, ApiRetrieveAPagePropertyInput, Value, json, runtime::CallStream};

async fn report(walk: CallStream<Value>, name: &str) {
    let names = walk.map(|item| item.map_or_else(|error| json!(error.kind()), |item| json!(item.pointer(name))));
    println!("{}", json!(names.collect::<Vec<_>>().await));
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let (notion, gitlab) = (notion_mcp::Client::new()?, gitlab_mcp::Client::new()?);
    report(notion.api_get_users(ApiGetUsersInput::new()).items(), "/name").await;
    report(notion.api_post_search(ApiPostSearchInput::new().query("all")).items(), "/url").await;
    let title = ApiRetrieveAPagePropertyInput::new("p", "title");
    report(notion.api_retrieve_a_page_property(title).items(), "/title/plain_text").await;
    report(gitlab.list_labels(ListLabelsInput::new("1")).items(), "/name").await;
    report(gitlab.get_repository_tree(GetRepositoryTreeInput::new("1").pagination("keyset")).items(), "/name").await;
    report(notion.api_post_search(ApiPostSearchInput::new().query("busy")).items(), "/url").await;
    report(notion.api_post_search(ApiPostSearchInput::new().query("busy")).pages(), "/object").await;
    Ok(())
}`;

const typedScript = (field) => `import { closeMcp } from './client.js';
import * as gitlab from './servers/gitlab/index.js';
import * as notion from './servers/notion/index.js';

for await (const user of notion.apiGetUsers.items()) console.log(JSON.stringify(user.${field}));
for await (const label of gitlab.listLabels.items({ project_id: '1' })) console.log(JSON.stringify(label.${field}));
await closeMcp();`;

const typedProgram = (field) => `use futures::TryStreamExt;

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let users = notion_mcp::Client::new()?.api_get_users(notion_mcp::ApiGetUsersInput::new()).items();
    let labels = gitlab_mcp::Client::new()?.list_labels(gitlab_mcp::ListLabelsInput::new("1")).items();
    users.try_collect::<Vec<_>>().await?.into_iter().for_each(|user| println!("{:?}", user.${field}.unwrap()));
    labels.try_collect::<Vec<_>>().await?.into_iter().for_each(|label| println!("{:?}", label.${field}.unwrap()));
    Ok(())
}`;

/** A copy of the SDK that is quick to compile. The crates with every tool are compiled once, after learning. */
async function withWalkedToolsOnly(sdk) {
  const copy = path.join(tempDir(), 'sdk');
  fs.cpSync(sdk, copy, { recursive: true });
  const notion = { filter: ['API-get-users', 'API-post-search', 'API-retrieve-a-page-property'] };
  editConfig(copy, { settings: { notion, gitlab: { filter: ['list_labels', 'get_repository_tree'] } } });
  return generateSdk([], copy);
}

async function printed(running) {
  const lines = (await succeed(running)).trimEnd().split('\n');
  return lines.map((line) => JSON.parse(line));
}

test('the guard refuses and records a connection to anything but the mock', async (t) => {
  const [MOCK_URL, other] = [await serveHttp(t, restMock), await serveHttp(t, restMock)];
  const env = { MOCK_URL, ATTEMPTS: writeFile(tempDir(), 'attempts', '') };
  const script = `fetch('${MOCK_URL}').then(() => fetch('${other}'))`;
  assert.equal((await run(node22, [...guard, '-e', script], { env })).status, 1);
  assert.equal(fs.readFileSync(env.ATTEMPTS, 'utf8'), `mock\nrefused ${new URL(other).host}\n`);
});

test("Notion's and GitLab's servers", async (t) => {
  const { origin } = new URL(await serveHttp(t, restMock));
  const env = {
    MOCK_URL: origin,
    ATTEMPTS: writeFile(tempDir(), 'attempts', ''),
    NO_PROXY: '127.0.0.1',
    BASE_URL: origin,
    NOTION_TOKEN: 'made-up',
    GITLAB_API_URL: `${origin}/api/v4`,
    GITLAB_PERSONAL_ACCESS_TOKEN: 'made-up',
    GITLAB_DISABLE_VERSION_CHECK: 'true',
  };
  Object.assign(process.env, env);
  const references = Object.keys(env).flatMap((name) => ['--env', `${name}=\${${name}}`]);
  const source = (name, program) => ['--name', name, ...references, '--', node22, ...guard, toolFile(program)];
  const sdk = await generateSdk(source('notion', '@notionhq/notion-mcp-server/bin/cli.mjs'));
  await generateSdk(source('gitlab', '@zereight/mcp-gitlab/build/index.js'), sdk);

  // Notion's server sends the API's refusal as an ordinary result, which must not pass for the end.
  const walks = [...Array(5).fill(NAMES), [...NAMES.slice(0, 3), 'paging'], ['list', 'paging']];
  const runtimes = {
    'on Node': () => runScript(sdk, SCRIPT),
    'in the sandbox': () => runInSandbox(SCRIPT, ['--sdk', sdk]),
    'in Rust': async () => runRust(await withWalkedToolsOnly(sdk), ['notion', 'gitlab'], PROGRAM),
  };
  for (const [where, start] of Object.entries(runtimes)) {
    await t.test(`page to the end ${where}`, async () => assert.deepEqual(await printed(start()), walks));
  }

  await t.test('learn their types, and no value', async () => {
    await succeed(toolbind(['learn', 'notion.API-get-users', '{}', '--sdk', sdk]));
    await succeed(toolbind(['learn', 'gitlab.list_labels', '{"project_id": "1"}', '--sdk', sdk]));
    for (const [file, text] of Object.entries(readTree(sdk))) assert.ok(!text.includes(MARK), file);
    assert.equal(await succeed(toolbind(['diff', '--sdk', sdk])), 'gitlab: no changes\nnotion: no changes\n');
  });

  await t.test('a misspelt field then fails to compile in TypeScript', async () => {
    assert.deepEqual(await printed(runScript(sdk, typedScript('name'))), [...NAMES, ...NAMES]);
    writeFile(sdk, 'typescript/misspelt.ts', typedScript('nmae'));
    const errors = (await typecheck(sdk)).stdout.match(/^\S.*/gm) ?? [];
    assert.deepEqual(
      errors.map((line) => /^\S*misspelt\.ts.*Property 'nmae' does not exist/.test(line) || line),
      [true, true],
    );
  });

  await t.test('and in Rust', async () => {
    const servers = ['notion', 'gitlab'];
    assert.deepEqual(await printed(runRust(sdk, servers, typedProgram('name'))), [...NAMES, ...NAMES]);
    await assert.rejects(runRust(sdk, servers, typedProgram('nmae')), /no field `nmae`.*no field `nmae`/s);
  });

  await t.test('contact nothing but the mock', () => {
    assert.deepEqual(new Set(fs.readFileSync(env.ATTEMPTS, 'utf8').trimEnd().split('\n')), new Set(['mock']));
  });
});
