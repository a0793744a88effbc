/** Whatever a server calls things or says of them, the code compiles, and every name is sent as it was given. */
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { assertCallsArrive, generateSdk, readTree, succeed, tempDir, typecheck, writeFile } from '../support/index.js';

const NAMES = [
  ...`self Self super async await type r#type gen default delete class eval arguments null undefined true then
  __proto__ constructor toString valueOf hasOwnProperty length name raw pages items call apply
  new clone extra builder mcp from into eq ne fmt hash drop try_from borrow as_ref to_owned to_string type_id serialize
  value serde wire std core runtime types index client manifest tool Client Error Value Result Option Box String Vec
  Promise Array Date Map Record Object Function Symbol AsyncIterable Untyped McpError JSON Unlisted Maybe D S T
  any never unknown string number object keyof i64 str bool u8
  a_b aB a-b A_B a.b a__b _a_b ab AB _ __ - -- + 1 1a 01 CON nul.txt ../up /root C:\\x a/b ~ % İ ı ß ǆ 名 名前 😀`.split(
    /\s+/,
  ),
  ...[
    '',
    ' ',
    'a b',
    'a\nb',
    'a\0b',
    '"',
    "'",
    '\\',
    '*/',
    '`${x}`',
    '{{x}}',
    '"#',
    '\u2028',
    '\u202e',
    'x'.repeat(300),
  ],
  `${'x'.repeat(300)}y`,
].filter((name) => name !== '');
const TEXT =
  'Ends */ here. "# \\ ${x} {{y}} <b> [z] \u202e\u2028\r\0\n```\nfail!\n```\n\n    fail!\n@deprecated // @ts-nocheck';

const entries = (value) => Object.fromEntries(NAMES.map((name, index) => [name, value(name, index)]));
const pointer = (name) => `#/$defs/${encodeURIComponent(name.replaceAll('~', '~0').replaceAll('/', '~1'))}`;
const object = (properties, more = {}) => ({ type: 'object', description: TEXT, properties, ...more });

test('as tools, properties, types and enum values', async (t) => {
  const text = { type: 'string', description: TEXT, default: TEXT };
  const own = (_, index) => object({ [`field${index}`]: { type: 'integer' } });
  const tagged = NAMES.slice(0, 60).map((name) => object({ tag: { const: name } }, { required: ['tag'], title: name }));
  const inputs = {
    'optional fields': [object(entries(() => text)), entries((name) => name)],
    'absent fields': [object(entries(() => text)), {}],
    'required fields': [
      object(
        entries(() => text),
        { required: NAMES },
      ),
      entries((name) => name),
    ],
    'inline types': [object(entries(own)), entries((_, index) => ({ [`field${index}`]: index }))],
    definitions: [
      object(
        entries((name) => ({
          type: 'array',
          items: { anyOf: [{ $ref: pointer(name) }, { type: 'array', items: { $ref: pointer(name) } }] },
        })),
        { $defs: entries(own) },
      ),
      entries((_, index) => [{ [`field${index}`]: index }]),
    ],
    'enum values': [object({ all: { type: 'array', items: { enum: NAMES } } }), { all: NAMES }],
    variants: [
      object({ all: { type: 'array', items: { oneOf: tagged } } }),
      { all: NAMES.slice(0, 60).map((tag) => ({ tag })) },
    ],
    ...entries((_, index) => [object({ index: { type: 'integer' } }), { index }]),
  };
  const tools = Object.entries(inputs).map(([name, [inputSchema]]) => ({ name, description: TEXT, inputSchema }));
  const sdk = await assertCallsArrive(
    t,
    tools,
    Object.entries(inputs).map(([name, [, input]]) => [name, input]),
  );

  assert.deepEqual(fs.readdirSync(path.dirname(sdk)), ['sdk']);
  const files = Object.keys(readTree(sdk));
  assert.equal(new Set(files.map((file) => file.toLowerCase())).size, files.length);
});

test('as servers', async () => {
  const dir = tempDir();
  const catalog = writeFile(dir, 'catalog.json', JSON.stringify({ instructions: TEXT, tools: [{ name: 'ping' }] }));
  const sdk = path.join(dir, 'sdk');
  for (const name of ['../up', 'CON', '3d', 'class', '名前', '*/', 'runtime', 'node_modules', 'a-b', 'a_b']) {
    await generateSdk(['--catalog', catalog, '--name', name], sdk);
  }
  assert.deepEqual(fs.readdirSync(dir), ['catalog.json', 'sdk']);
  assert.equal(fs.readdirSync(path.join(sdk, 'typescript/servers')).length, 10);
  await succeed(typecheck(sdk));
});
