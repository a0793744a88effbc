/** The Rust of real catalogs compiles cleanly, and its types keep every valid value. */
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { type Passage, RustCrates, type TypeOfTool } from '../support/rust-types.js';
import { changes } from './support/changes.js';
import { everyCatalog, kindsOf, quickCatalogs, toolsOf } from './support/kinds.js';
import { corpusSamples, type Schema, samplesOf, suiteGroups } from './support/samples.js';

interface Case extends TypeOfTool {
  label: string;
  schema: Schema;
  valid: unknown[];
  invalid: unknown[];
}

/** An output whose only property is a required `result` has the type of what is inside. */
function isWrapped({ role, schema }: Case): boolean {
  const keys = Object.keys(schema.properties ?? {});
  return role === 'output' && String(keys) === 'result' && [schema.required].flat().includes('result');
}

const catalogs = process.env.SHARED_QUICK ? quickCatalogs() : everyCatalog();
const samples = process.env.SHARED_QUICK
  ? catalogs.flatMap((catalog) => (catalog.set === 'corpus' ? samplesOf(catalog.server, toolsOf(catalog)) : []))
  : corpusSamples();

const corpus: Case[] = samples.map((sample) => {
  return { ...sample, label: `${sample.server} ${sample.tool} ${sample.role}`, valid: sample.values, invalid: [] };
});

const groups = suiteGroups();
const suite: Case[] = groups.map(({ name, dialect, file, description, ...group }) => {
  return { ...group, server: 'suite', tool: name, role: 'input', label: `${dialect} ${file}: ${description}` };
});
const cases = [...corpus, ...suite];

test('the Rust of real catalogs', async (t) => {
  t.diagnostic(`${catalogs.length} catalogs, and the suite`);
  const crates = await RustCrates.generate('types-rust', {
    ...Object.fromEntries(catalogs.map(({ server, text }) => [server, text])),
    suite: JSON.stringify({ tools: groups.map(({ name, schema }) => ({ name, inputSchema: schema })) }),
  });

  let program: Awaited<ReturnType<RustCrates['build']>> | undefined;
  await t.test('passes clippy', async () => {
    program = await crates.build(cases);
  });

  async function pass(some: Case[], which: 'valid' | 'invalid') {
    assert.ok(program, 'the crates did not compile');
    const trials = some.flatMap((of) => of[which].map((value) => ({ of, value })));
    assert.ok(trials.length > 500);
    const inside = ({ of, value }: (typeof trials)[0]) => (isWrapped(of) ? (value as Schema).result : value);
    const passages = await program(trials.map((trial) => [cases.indexOf(trial.of), JSON.stringify(inside(trial))]));
    return trials.map((trial, at) => ({ ...trial, ...(passages[at] as Passage) }));
  }

  async function assertKept(some: Case[]): Promise<number> {
    const trials = await pass(some, 'valid');
    const faults = trials.flatMap(({ of, value, json, error }) => {
      if (json === undefined) return `${of.label}: refused: ${error}`;
      const back = isWrapped(of) ? { ...(value as Schema), result: JSON.parse(json) } : JSON.parse(json);
      return changes(of.schema, value, back).map((change) => `${of.label}: ${change}`);
    });
    assert.ok(!faults.length, [...new Set(faults)].join('\n'));
    return trials.length;
  }

  await t.test('keeps every sample of the corpus', async (t) => {
    t.diagnostic(`${await assertKept(corpus)} values of ${corpus.length} schemas`);
  });

  await t.test('keeps every valid value of the suite', async (t) => {
    t.diagnostic(`${await assertKept(suite)} values of ${suite.length} schemas`);
  });

  await t.test('rejects invalid values of the suite', async (t) => {
    const trials = await pass(suite, 'invalid');
    const rejected = trials.filter(({ error }) => error !== undefined).length;
    t.diagnostic(`${rejected} of ${trials.length} (${((100 * rejected) / trials.length).toFixed(1)}%)`);
    assert.ok(rejected >= 202, 'fewer than docs/types.md says');
  });

  await t.test("has no doctest, since a server's text stays text", async () => {
    assert.deepEqual(await crates.doctests(), { crates: catalogs.length + 1, tests: 0 });
  });

  await t.test('passes cargo doc', () => crates.document());
});

test('the quick choice of tools has every kind of schema that a catalog has', (t) => {
  const tools = quickCatalogs().flatMap(toolsOf);
  const kinds = kindsOf(tools);
  assert.deepEqual(kinds, kindsOf(everyCatalog().flatMap(toolsOf)));
  t.diagnostic(`${kinds.size} kinds in ${tools.length} tools`);
});

test('kinds are found at any depth, and apart for inputs and outputs', () => {
  const inputSchema = { properties: { enum: { items: [{ type: ['string', 'null'] }, { enum: [1, 'a'] }, {}] } } };
  const outputSchema = { oneOf: [{ $ref: '#/$defs/a' }], $defs: { a: { additionalProperties: { $ref: '#' } } } };
  assert.deepEqual([...kindsOf([{ name: 'tool', inputSchema, outputSchema }])].sort(), [
    'input, any value',
    'input, enum of number|string',
    'input, items: array',
    'input, properties: object',
    'input, type null|string',
    'output, $defs: object',
    'output, $ref: string',
    'output, additionalProperties: object',
    'output, oneOf with a reference',
    'output, oneOf: array',
    'output, recursion',
  ]);
});

test('only a key that the schema never mentions may be dropped', () => {
  const schema = {
    properties: { a: { $ref: '#/$defs/a' }, free: { type: 'object' } },
    anyOf: [{ required: ['b'] }, { patternProperties: { '^x': {} } }],
    $defs: { a: { items: { properties: { c: {} } } } },
  };
  const sent = { a: [{ c: 1, other: 1 }], b: 1, x1: 1, free: { d: 1 }, other: 1 };
  assert.deepEqual(changes(schema, sent, { a: [{}], free: {}, e: null }), [
    '/a/0/c was dropped',
    '/b was dropped',
    '/x1 was dropped',
    '/free/d was dropped',
    '/e was added',
  ]);
});
