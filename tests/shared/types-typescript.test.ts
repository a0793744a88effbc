import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { countTokens } from 'gpt-tokenizer/encoding/o200k_base';
import { readTree, succeed, typecheck } from '../support/index.js';
import { catalogFiles, corpusSamples, readJson, suiteGroups } from './support/samples.js';
import { decode, generateTypeScript, refusals } from './support/typescript.js';

const corpus = catalogFiles().filter(({ set }) => set === 'corpus');
const texts = (files) => Object.fromEntries(files.map(({ server, file }) => [server, fs.readFileSync(file, 'utf8')]));
const corpusSdk = await generateTypeScript(texts(corpus));
const serverFiles = (server) => readTree(path.join(corpusSdk.dir, 'typescript/servers', server));
const explain = (refused) =>
  [...refused].map(([trial, error]) => `${trial.label ?? trial.tool}: ${error.slice(0, 600)}`);

test('every catalog gives TypeScript that passes strict tsc', async () => {
  const files = catalogFiles();
  const sdk = await generateTypeScript(texts(files));
  assert.equal(sdk.manifests.length, files.length);
  for (const { server, file } of files.filter(({ set }) => set !== 'awkward')) {
    const names = (tools) => new Set(tools.map(({ name }) => name));
    assert.deepEqual(names(sdk.manifests.find(({ name }) => name === server).tools), names(readJson(file).tools));
  }
  await succeed(typecheck(sdk.dir));
});

test('the types accept valid values of every corpus schema', async (t) => {
  const samples = corpusSamples();
  const trials = samples.flatMap(({ values, schema: _, ...where }) => values.map((value) => ({ ...where, value })));
  for (const trial of trials.filter(({ role }) => role === 'output')) {
    const decoded = decode(corpusSdk, trial);
    const unwrapped = Object.keys(trial.value).join() === 'result' && !Object.hasOwn(decoded ?? {}, 'result');
    assert.deepEqual(unwrapped ? { result: decoded } : decoded, trial.value, trial.tool);
  }
  const wrong = { server: 'time', tool: 'get_current_time', role: 'input', value: { timezone: 7 } };
  const refused = await refusals(corpusSdk, [wrong, ...trials]);
  assert.ok(refused.delete(wrong), 'a wrong value is refused');
  assert.deepEqual(explain(refused), []);
  t.diagnostic(`${trials.length} values of ${samples.length} schemas are accepted`);
});

test('no valid value of the JSON Schema Test Suite is refused', async (t) => {
  const groups = suiteGroups();
  const tools = groups.map(({ name, schema }) => ({ name, inputSchema: schema, outputSchema: schema }));
  const sdk = await generateTypeScript({ suite: JSON.stringify({ tools }) });
  const trials = (verdict, role) =>
    groups.flatMap((group) =>
      group[verdict].map((value) => {
        const label = `${group.dialect}/${group.file}: ${group.description}: ${JSON.stringify(value)}`;
        return { server: 'suite', tool: group.name, role, value, label };
      }),
    );
  const valid = [...trials('valid', 'input'), ...trials('valid', 'output')];
  const invalid = trials('invalid', 'input');
  const refused = await refusals(sdk, [...valid, ...invalid]);
  const rejected = invalid.filter((trial) => refused.delete(trial));
  assert.deepEqual(explain(refused), []);
  assert.ok(rejected.length >= 388, 'fewer than docs/types.md says');
  const share = ((100 * rejected.length) / invalid.length).toFixed(1);
  t.diagnostic(`${groups.length} schemas, ${valid.length / 2} valid values`);
  t.diagnostic(`the types reject ${rejected.length} of ${invalid.length} invalid values (${share}%)`);
});

/** The descriptions in a schema, and in the definitions that it uses. */
function descriptions(node, root = node, seen = new Set()) {
  if (typeof node !== 'object' || node === null || seen.has(node)) return [];
  seen.add(node);
  const steps = typeof node.$ref === 'string' ? node.$ref.split('/').slice(1) : undefined;
  const inner = [
    steps?.reduce((parent, step) => parent?.[decodeURIComponent(step)], root),
    ...['properties', 'patternProperties', 'dependentSchemas'].flatMap((key) => Object.values(node[key] ?? {})),
    ...['items', 'prefixItems', 'additionalItems', 'allOf', 'anyOf', 'oneOf'].flatMap((key) => node[key]),
    ...['additionalProperties', 'propertyNames', 'contains', 'not', 'if', 'then', 'else'].map((key) => node[key]),
  ];
  const own = typeof node.description === 'string' ? [node.description] : [];
  return [...own, ...inner.flatMap((child) => descriptions(child, root, seen))];
}

test("every description is in its tool's file or in the shared types", (t) => {
  const squeeze = (text) => text.replace(/[\s\p{Cc}\p{Cf}\\]/gu, '');
  const lost = [];
  let count = 0;
  for (const { server, file } of corpus) {
    const files = serverFiles(server);
    const shared = squeeze(files['types.ts'] ?? '');
    const entries = corpusSdk.manifests.find(({ name }) => name === server).tools;
    for (const tool of readJson(file).tools) {
      const own = squeeze(files[`${entries.find(({ name }) => name === tool.name).function}.ts`]);
      for (const text of [
        tool.description ?? '',
        ...[tool.inputSchema, tool.outputSchema].flatMap((s) => descriptions(s)),
      ]) {
        count++;
        if (!own.includes(squeeze(text)) && !shared.includes(squeeze(text)))
          lost.push(`${server} ${tool.name}: ${text}`);
      }
    }
  }
  assert.deepEqual(lost, []);
  t.diagnostic(`${count} descriptions are kept`);
});

test("the corpus's declarations cost at most 0.80 of the tokens of its JSON", (t) => {
  const tokens = (text) => countTokens(text, { disallowedSpecial: new Set() });
  let declared = 0;
  let json = 0;
  for (const { server, file } of corpus) {
    for (const text of Object.values(serverFiles(server))) declared += tokens(text);
    const tools = readJson(file).tools.map(({ name, description, inputSchema, outputSchema }) => ({
      name,
      description,
      inputSchema,
      outputSchema,
    }));
    json += tokens(JSON.stringify(tools));
  }
  t.diagnostic(`${declared} tokens of TypeScript, ${json} of JSON: ${(declared / json).toFixed(3)}`);
  assert.ok(declared <= 0.8 * json);
});
