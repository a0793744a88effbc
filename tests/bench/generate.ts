/** Generating TypeScript as a whole process, beside `@cloudflare/codemode`, and for ten times the tools. */
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { root, run, succeed, tempDir, writeFile } from '../support/index.js';
import { bundle } from './bundle.js';
import { corpusFiles, medians, type Row, row, toolbind } from './support.js';

const CODEMODE = `
  import fs from 'node:fs';
  import path from 'node:path';
  import { generateTypesFromJsonSchema } from '@cloudflare/codemode';
  const [out, ...catalogs] = process.argv.slice(2);
  fs.mkdirSync(out);
  for (const file of catalogs) {
    const { tools } = JSON.parse(fs.readFileSync(file, 'utf8'));
    const types = generateTypesFromJsonSchema(Object.fromEntries(tools.map((tool) => [tool.name, tool])));
    fs.writeFileSync(path.join(out, path.basename(file, '.json') + '.d.ts'), types);
  }`;

const WORKERS_STUB = 'export class DurableObject {} export class RpcTarget {} export class WorkerEntrypoint {}';

/** A job that generates into a new folder each time. */
function intoNewFolder(generate: (out: string) => Promise<unknown>) {
  const dir = tempDir();
  let runs = 0;
  return () => generate(path.join(dir, String(++runs)));
}

function ours(catalogs: string[]) {
  const tools = catalogs.flatMap(toolsOf).length;
  return intoNewFolder(async (out) => {
    const report = await succeed(toolbind(['generate', '--lang', 'ts', '--out', out, '--catalog', ...catalogs]));
    assert.match(report, new RegExp(` ${tools} tools, `));
  });
}

async function codemode(catalogs: string[]) {
  const stub = writeFile(tempDir(), 'stub.mjs', WORKERS_STUB);
  const program = await bundle(CODEMODE, path.join(root, 'tests/tools'), { alias: { 'cloudflare:workers': stub } });
  return intoNewFolder((out) => succeed(run(process.execPath, [program, out, ...catalogs])));
}

function toolsOf(catalog: string): { name: string }[] {
  return JSON.parse(fs.readFileSync(catalog, 'utf8')).tools;
}

/** One server with a catalog's tools several times over. */
function repeated(catalog: string, times: number): string[] {
  const copy = (index: number) => toolsOf(catalog).map((tool) => ({ ...tool, name: `${tool.name}_v${index}` }));
  const tools = Array.from({ length: times }, (_, index) => copy(index)).flat();
  return [writeFile(tempDir(), 'many.json', JSON.stringify({ tools }))];
}

export async function measure(): Promise<Row[]> {
  const corpus = corpusFiles();
  const whole = await medians(15, ours(corpus), await codemode(corpus));
  const gitlab = path.join(root, '../shared/corpus/gitlab.json');
  const growth = await medians(10, ours(repeated(gitlab, 10)), ours(repeated(gitlab, 1)));
  return [
    row('TypeScript for the corpus, beside @cloudflare/codemode', whole, 'ms', 1),
    row('TypeScript for ten times the tools of gitlab', growth, 'ms', 11),
  ];
}
