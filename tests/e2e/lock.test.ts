/** What a server adds changes no Rust type that programs already use. */
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { generateSdk, readTree, tempDir, toolbind, writeFile } from '../support/index.js';

const string = { type: 'string' };
const object = (properties, ...required) => ({ type: 'object', properties, required });
const ref = (name) => ({ $ref: `#/$defs/${name}` });
const catalog = (tools) => writeFile(tempDir(), 'shop.json', JSON.stringify(tools));

/** Generates, and gives the type of each field, variant and method by its name. */
async function generate(sdk, tools) {
  await generateSdk(['--catalog', catalog(tools), '--lang', 'rust'], sdk);
  const files = readTree(sdk);
  const types: Record<string, string> = {};
  for (const [, owner, body] of `${files['rust/shop/src/types.rs']}`.matchAll(/^pub \w+ (\w+) \{\n(.*?)^\}/gms)) {
    for (const [, name, type] of `${body}`.matchAll(/^ +(?:pub )?(\w+)(?:: |\()(.*?)\)?,$/gm)) {
      types[`${owner}.${name}`] = `${type}`;
    }
  }
  for (const [, name, type] of `${files['rust/shop/src/lib.rs']}`.matchAll(/fn (\w+)\([^)]*\) -> (Call<.*>) \{/g)) {
    types[`${name}()`] = `${type}`;
  }
  return types;
}

function assertKept(before, after) {
  assert.deepEqual(Object.fromEntries(Object.keys(before).map((name) => [name, after[name]])), before);
}

/** An issue and a project that hold each other, or would with `lead`. */
const tracker = (root, project: object = { lead: ref('Issue') }) => ({
  name: 'get',
  outputSchema: { ...object(root), $defs: { Issue: object({ project: ref('Project') }), Project: object(project) } },
});
const issue = { issue: ref('Issue') };

test('boxes stay where they are, and a new cycle is broken at the new field', async () => {
  const sdk = tempDir();
  const before = await generate(sdk, [tracker(issue)]);
  assert.deepEqual([before['Issue.project'], before['Project.lead']], ['Option<Project>', 'Option<Box<Issue>>']);
  assertKept(before, await generate(sdk, [tracker({ ...issue, area: ref('Project') })]));
  assertKept(before, await generate(sdk, [tracker(issue), { ...tracker({ area: ref('Project') }), name: 'a' }]));

  const other = tempDir();
  const open = await generate(other, [tracker(issue, { id: string })]);
  const closed = await generate(other, [
    tracker({ ...issue, area: ref('Project') }, { id: string, lead: ref('Issue') }),
  ]);
  assertKept(open, closed);
  assert.equal(closed['Project.lead'], 'Option<Box<Issue>>');
});

test('a lock that records no boxes keeps those of the saved catalog', async () => {
  const sdk = tempDir();
  const both = { ...issue, area: ref('Project') };
  const before = await generate(sdk, [tracker(both)]);
  assert.equal(before['Issue.project'], 'Option<Box<Project>>');
  const lock = `${readTree(sdk)['toolbind.lock']}`;
  const older = JSON.stringify(
    JSON.parse(lock, (key, it) => (key === 'boxed' || key === 'layoutFormat' ? undefined : it)),
  );
  writeFile(sdk, 'toolbind.lock', older);
  await generate(sdk, [tracker(both)]);
  assert.equal(readTree(sdk)['toolbind.lock'], lock);

  // Only the saved catalog has the earlier order of fields.
  writeFile(sdk, 'toolbind.lock', older);
  assertKept(before, await generate(sdk, [tracker({ area: ref('Project'), ...issue })]));

  writeFile(sdk, 'toolbind.lock', lock.replace('"layoutFormat": 1', '"layoutFormat": 2'));
  const { status, stderr } = await toolbind(['generate', '--out', sdk]);
  assert.equal(status, 2);
  assert.match(stderr, /layout format 2.*\n.*upgrade/);
});

test('a lock that was edited to box nothing still gives types of a size', async () => {
  const sdk = tempDir();
  await generate(sdk, [tracker(issue)]);
  writeFile(sdk, 'toolbind.lock', `${readTree(sdk)['toolbind.lock']}`.replace('".lead": true', '".lead": false'));
  assert.match(Object.values(await generate(sdk, [tracker(issue)])).join(), /Box<(Issue|Project)>/);
});

test('an added field renames no variant, takes no shared name, and leaves a paged item its type', async () => {
  const union = (name, ...anyOf) => ({ name, outputSchema: { anyOf: [...anyOf, string] } });
  const hits = { type: 'array', items: object({ id: string }) };
  const tools = (more, ...required) => [
    union('plain', object({ a: string, ...more }, ...required), object({ b: string })),
    union('titled', { ...object({ c: string, ...(more.z && { kind: { const: 'k' } }) }), title: 'Card' }),
    union('listed', { type: 'array', items: object({ d: string, ...more }, ...required) }),
    { name: 'first', inputSchema: object({ start: object({ x: string, ...more }, ...required) }) },
    { name: 'second', inputSchema: object({ end: object({ x: string }) }) },
    {
      name: 'search',
      inputSchema: object({ cursor: string }),
      outputSchema: object({ hits, ...(more.z && { tips: hits }) }),
    },
  ];
  const sdk = tempDir();
  const { 'FirstInput.start': start, ...before } = await generate(sdk, tools({}));
  assert.equal(before['search()'], 'Call<SearchOutput, Paged<Hit>>');
  const after = await generate(sdk, tools({ z: string }, 'z'));
  assertKept(before, after);
  assert.notEqual(after['FirstInput.start'], start);
  const files = readTree(sdk);
  await generate(sdk, tools({ z: string }, 'z'));
  assert.deepEqual(readTree(sdk), files);
});
