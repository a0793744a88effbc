/** Sorts schemas into kinds, and chooses few tools that have every kind between them. */
import fs from 'node:fs';
import { type CatalogFile, catalogFiles, type Schema, type Tool } from './samples.js';

const SCHEMAS_BY_NAME = ['properties', 'patternProperties', '$defs', 'definitions', 'dependentSchemas'];
const UNIONS = ['anyOf', 'oneOf', 'allOf'];
const SCHEMAS = [
  ...UNIONS,
  'items',
  'prefixItems',
  'additionalProperties',
  'propertyNames',
  'not',
  'if',
  'then',
  'else',
];
/** The keywords that can decide a Rust type. Bounds, patterns and the like only reach its documentation. */
const KEYWORDS = [...SCHEMAS_BY_NAME, ...SCHEMAS, '$ref', 'required', 'const', 'nullable', 'deprecated'];
/** Corpus catalogs below this many bytes are compiled whole. */
const SMALL = 25_000;

function jsonType(value: unknown): string {
  if (value === null) return 'null';
  return Array.isArray(value) ? 'array' : typeof value;
}

const isObject = (value: unknown): value is Schema => jsonType(value) === 'object';
const distinct = (names: unknown[]): string => [...new Set(names)].sort().join('|');

function children(schema: Schema): Schema[] {
  const named = SCHEMAS_BY_NAME.flatMap((keyword) => Object.values(schema[keyword] ?? {}));
  return [...named, ...SCHEMAS.flatMap((keyword) => schema[keyword])].filter(isObject);
}

/** Every schema at or under `schema`, without following references. */
const subschemas = (schema: Schema): Schema[] => [schema, ...children(schema).flatMap(subschemas)];

function target({ $ref }: Schema, root: Schema): Schema | undefined {
  if (typeof $ref !== 'string') return undefined;
  const steps = $ref.split('/').slice(1);
  const found = steps.reduce((parent, step) => parent?.[decodeURIComponent(step)], root);
  return isObject(found) ? found : undefined;
}

function leadsBackToItself(reference: Schema, root: Schema): boolean {
  // A set's loop also visits what is added on the way.
  const reached = new Set([target(reference, root)]);
  for (const schema of reached) {
    if (schema) for (const next of [...children(schema), target(schema, root)]) reached.add(next);
  }
  return reached.has(reference);
}

function ownKinds(schema: Schema, root: Schema): string[] {
  const kinds = KEYWORDS.filter((keyword) => keyword in schema).map((key) => `${key}: ${jsonType(schema[key])}`);
  if ('type' in schema) kinds.push(`type ${distinct([schema.type].flat())}`);
  if (Array.isArray(schema.enum)) kinds.push(`enum of ${distinct(schema.enum.map(jsonType))}`);
  if (!kinds.length) kinds.push('any value');
  for (const union of UNIONS) {
    const branches = [schema[union]].flat().filter(isObject);
    kinds.push(
      ...branches.map((branch) => `${union} with ${branch.$ref ? 'a reference' : (branch.type ?? 'no type')}`),
    );
    if (branches.filter(({ type }) => type === 'object').length > 1) kinds.push(`${union} of several objects`);
    if (branches.length && schema.properties) kinds.push(`${union} beside properties`);
  }
  if (schema.properties && isObject(schema.additionalProperties)) kinds.push('typed extra keys beside properties');
  if (schema.$ref && leadsBackToItself(schema, root)) kinds.push('recursion');
  return kinds;
}

/** Such as `input, type null|string`. An input and an output count apart, since their Rust differs. */
export function kindsOf(tools: Tool[]): Set<string> {
  const kinds = new Set<string>();
  for (const tool of tools) {
    for (const role of ['input', 'output'] as const) {
      const root = tool[`${role}Schema`];
      if (!isObject(root)) continue;
      for (const kind of subschemas(root).flatMap((schema) => ownKinds(schema, root))) kinds.add(`${role}, ${kind}`);
    }
  }
  return kinds;
}

export interface Catalog extends Pick<CatalogFile, 'server' | 'set'> {
  /** The catalog's JSON. */
  text: string;
}

export const toolsOf = ({ text }: Catalog): Tool[] => JSON.parse(text).tools;

export function everyCatalog(): Catalog[] {
  return catalogFiles().map(({ server, set, file }) => ({ server, set, text: fs.readFileSync(file, 'utf8') }));
}

/** What fits in CI's time: awkward.json, the corpus's small catalogs, and one catalog of tools with the kinds they lack. */
export function quickCatalogs(): Catalog[] {
  const all = everyCatalog();
  const small = all.filter(({ set, text }) => set === 'corpus' && Buffer.byteLength(text) < SMALL);
  // The awkward cases are made up, so a kind that only they have is still taken from a real server.
  const covered = kindsOf(small.flatMap(toolsOf));
  const awkward = all.filter(({ set }) => set === 'awkward');
  const others = all
    .filter((catalog) => !small.includes(catalog) && !awkward.includes(catalog))
    .flatMap((catalog) => toolsOf(catalog).map((tool) => ({ ...tool, name: `${catalog.server}-${tool.name}` })))
    .map((tool) => ({ tool, size: JSON.stringify(tool).length }))
    .sort((a, b) => a.size - b.size);
  const tools: Tool[] = [];
  for (const { tool } of others) {
    const before = covered.size;
    for (const kind of kindsOf([tool])) covered.add(kind);
    if (covered.size > before) tools.push(tool);
  }
  return [...small, ...awkward, { server: 'rare-kinds', set: 'corpus', text: JSON.stringify({ tools }) }];
}
