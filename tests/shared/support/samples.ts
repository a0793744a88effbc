/** The catalogs in ../shared, and values for their schemas. */
import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { Ajv } from 'ajv';
import { Ajv2020 } from 'ajv/dist/2020.js';
import { type GenerateOptions, generateSync } from 'json-schema-faker';
import { root, targetDir, writeFile } from '../../support/folders.js';

const sharedDir = path.resolve(root, '../shared');

export type Schema = Record<string, unknown>;

export interface Tool {
  name: string;
  inputSchema?: Schema;
  outputSchema?: Schema;
}

export interface CatalogFile {
  /** Unique among all the files, which their stems are not. In the corpus it is the stem. */
  server: string;
  file: string;
  set: 'corpus' | 'search' | 'awkward';
}

export interface Sample {
  server: string;
  /** The wire name. */
  tool: string;
  role: 'input' | 'output';
  schema: Schema;
  /** As on the wire, so an output may be inside `{"result": ...}`. Never empty. */
  values: unknown[];
}

export interface SuiteGroup {
  /** A tool name, unique in the suite. */
  name: string;
  dialect: keyof typeof DIALECTS;
  /** The suite's file, without `.json`. */
  file: string;
  description: string;
  /** An object whose one required property, `value`, has the suite's schema. */
  schema: Schema;
  /** Each is `{value: ...}`. */
  valid: { value: unknown }[];
  invalid: { value: unknown }[];
}

const DIALECTS = {
  draft7: 'http://json-schema.org/draft-07/schema#',
  'draft2020-12': 'https://json-schema.org/draft/2020-12/schema',
};

const MINIMAL: GenerateOptions = { optionalsProbability: 0, maxDefaultItems: 1, maxDepth: 20 };
const SOME: GenerateOptions = { optionalsProbability: 0.5, maxDefaultItems: 2, maxDepth: 8 };
const FULL: GenerateOptions = { alwaysFakeOptionals: true, maxDefaultItems: 2, maxDepth: 12 };
/** Seeds to try for each kind of value, and for a schema that has none by then. */
const SEEDS = 12;
const LAST_SEED = 2000;

export const readJson = (file: string) => JSON.parse(fs.readFileSync(file, 'utf8'));

function jsonFiles(folder: string): string[] {
  const dir = path.join(sharedDir, folder);
  const names = fs.readdirSync(dir).filter((name) => name.endsWith('.json'));
  return names.sort().map((name) => path.join(dir, name));
}

/** All 107 catalogs. */
export function catalogFiles(): CatalogFile[] {
  const corpus = jsonFiles('corpus');
  const search = jsonFiles('search/catalogs');
  assert.deepEqual([corpus.length, search.length], [36, 70], 'the number of catalogs in ../shared');
  return [
    ...corpus.map((file) => ({ server: path.basename(file, '.json'), file, set: 'corpus' as const })),
    ...search.map((file) => ({ server: `search-${path.basename(file, '.json')}`, file, set: 'search' as const })),
    { server: 'awkward', file: path.join(sharedDir, 'cases/awkward.json'), set: 'awkward' },
  ];
}

/** Valid values for every input and output schema of the corpus: minimal, with some optionals and with all. */
export function corpusSamples(): Sample[] {
  const corpus = catalogFiles().filter(({ set }) => set === 'corpus');
  const hash = createHash('sha256');
  const makers = [fileURLToPath(import.meta.url), path.join(root, 'package-lock.json')];
  for (const file of [...makers, ...corpus.map(({ file }) => file)]) hash.update(fs.readFileSync(file));
  const cache = path.join(targetDir, `samples-${hash.digest('hex').slice(0, 16)}.json`);
  if (fs.existsSync(cache)) return readJson(cache);

  const samples = corpus.flatMap(({ server, file }) => samplesOf(server, readJson(file).tools));
  // Test files run side by side, and must not read half a cache.
  fs.renameSync(writeFile(targetDir, `samples-${process.pid}.tmp`, JSON.stringify(samples)), cache);
  return samples;
}

/** The samples of some tools, made anew. */
export function samplesOf(server: string, tools: Tool[]): Sample[] {
  const samples: Sample[] = [];
  for (const tool of tools) {
    for (const role of ['input', 'output'] as const) {
      const schema = tool[`${role}Schema`];
      if (schema) samples.push({ server, tool: tool.name, role, schema, values: validValues(schema) });
    }
  }
  const without = samples.filter(({ values }) => !values.length).map((s) => `${s.server} ${s.tool} ${s.role}`);
  assert.deepEqual(without, [], 'schemas without a valid value');
  return samples;
}

const lenient = { strict: false, validateSchema: false, validateFormats: false, addUsedSchema: false } as const;

/** A validator in the schema's dialect, which is 2020-12 unless it names an older one. Formats only annotate. */
export function validator(schema: Schema): (value: unknown) => boolean {
  const Dialect = /draft-0/.test(String(schema.$schema)) ? Ajv : Ajv2020;
  const ajv = new Dialect({ ...lenient, meta: false, unicodeRegExp: false, ownProperties: true, inlineRefs: false });
  return ajv.compile(schema);
}

/** The faker gives up a pattern whose first matches are too short, so it is told how long to make them. */
function withLengthInPattern(_key: string, node: { pattern?: unknown; minLength?: number } | null): unknown {
  if (typeof node?.pattern !== 'string' || !node.minLength) return node;
  return { ...node, pattern: node.pattern.replace(/^(\^\[[^\]]+\])[+*]\$$/, `$1{${node.minLength}}$$`) };
}

function validValues(schema: Schema): unknown[] {
  const isValid = validator(schema);
  const forFaker = JSON.stringify(schema, withLengthInPattern);
  const found = new Set<string>();
  const attempt = (options: GenerateOptions, seed: number): boolean => {
    let text: string;
    try {
      text = JSON.stringify(generateSync(JSON.parse(forFaker), { ...options, seed }));
    } catch {
      return false;
    }
    if (!text || !isValid(JSON.parse(text))) return false;
    found.add(text);
    return true;
  };
  for (const [at, options] of [MINIMAL, SOME, FULL, FULL].entries()) {
    for (let seed = 1; seed <= SEEDS && !attempt(options, at * SEEDS + seed); seed++);
  }
  for (let seed = 1; seed <= LAST_SEED && !found.size; seed++) attempt(seed % 2 ? MINIMAL : SOME, seed);
  return [...found].map((text) => JSON.parse(text));
}

/** Every group of the JSON Schema Test Suite, in both dialects. */
export function suiteGroups(): SuiteGroup[] {
  const groups: SuiteGroup[] = [];
  for (const dialect of ['draft7', 'draft2020-12'] as const) {
    for (const source of jsonFiles(`json-schema-suite/${dialect}`)) {
      const file = path.basename(source, '.json');
      for (const { description, schema, tests } of readJson(source)) {
        const values = (valid: boolean) =>
          (tests as { valid: boolean; data: unknown }[])
            .filter((t) => t.valid === valid)
            .map((t) => ({ value: t.data }));
        const value = relocated(schema, dialect);
        groups.push({
          name: `case${groups.length}`,
          dialect,
          file,
          description,
          schema: { $schema: DIALECTS[dialect], type: 'object', properties: { value }, required: ['value'] },
          valid: values(true),
          invalid: values(false),
        });
      }
    }
  }
  assert.ok(groups.length > 500, 'the number of groups in the suite');
  return groups;
}

/** A schema as it must read under `/properties/value`. Pointers within an `$id` are relative to that, and stay. */
function relocated(node: unknown, dialect: SuiteGroup['dialect'], keysAreNames = false): unknown {
  if (Array.isArray(node)) return node.map((item) => relocated(item, dialect));
  if (typeof node !== 'object' || node === null) return node;
  const { $id, $ref } = node as Schema;
  if (typeof $id === 'string' && !$id.startsWith('#') && !(dialect === 'draft7' && $ref)) return node;
  const entries = Object.entries(node).flatMap(([key, value]) => {
    if (keysAreNames) return [[key, relocated(value, dialect)]];
    if (key === '$schema') return [];
    if (['enum', 'const', 'default', 'examples'].includes(key)) return [[key, value]];
    if (key === '$ref' || key === '$dynamicRef') return [[key, value.replace(/^#(?=\/|$)/, '#/properties/value')]];
    return [
      [key, relocated(value, dialect, /^(\$defs|definitions|properties|patternProperties|dependen.*)$/.test(key))],
    ];
  });
  return Object.fromEntries(entries);
}
