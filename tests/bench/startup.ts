/**
 * How long `toolbind run` takes with 2 tools, and with every catalog of a folder.
 *
 *     node --import tsx tests/bench/startup.ts [BINARY] [CATALOGS]
 */
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { root, targetDir, tempDir } from '../support/index.js';

const RUNS = 31;
const [binary = path.join(targetDir, 'release/toolbind'), corpus = path.join(root, '../shared/corpus')] =
  process.argv.slice(2);

function toolbind(args: string[], input = ''): string {
  return execFileSync(binary, args, { input, encoding: 'utf8', stdio: 'pipe' });
}

function load(file: string) {
  const saved = JSON.parse(fs.readFileSync(file, 'utf8'));
  return { file, name: path.basename(file, '.json'), tools: (saved.result ?? saved).tools ?? saved };
}

function generate(catalogs: string[]): string[] {
  const sdk = path.join(tempDir(), 'sdk');
  toolbind(['generate', '--out', sdk, '--lang', 'ts', '--catalog', ...catalogs]);
  return ['--sdk', sdk];
}

const small = path.join(root, 'generated/catalogs/docs.json');
const names = fs.readdirSync(corpus).filter((name) => name.endsWith('.json'));
const catalogs = names.map((name) => load(path.join(corpus, name)));
const files = catalogs.map(({ file }) => file);
const total = catalogs.reduce((sum, { tools }) => sum + tools.length, 0);
const largest = catalogs.reduce((a, b) => (b.tools.length > a.tools.length ? b : a));
const [smallSdk, wholeSdk] = [generate([small]), generate(files)];

// No server runs, so the call is bound and checked, and then fails.
const oneCall = (server: string, tool: string) => `
  import { callMcpTool } from './client.js';
  await callMcpTool(${JSON.stringify(server)}, ${JSON.stringify(tool)}).catch((error) => error.kind)`;

const cases: [label: string, source: string[], script: string][] = [
  ['empty script, SDK of 2 tools', smallSdk, ''],
  [`empty script, SDK of ${total} tools`, wholeSdk, ''],
  [`empty script, catalogs of ${total} tools`, ['--catalog', ...files], ''],
  ['one call, SDK of 2 tools', smallSdk, oneCall('docs', 'get_page')],
  [
    `one call to ${largest.name} (${largest.tools.length} tools), SDK of ${total} tools`,
    wholeSdk,
    oneCall(largest.name, largest.tools[0].name),
  ],
];

// The cases take turns, so that a busy moment falls on all of them.
const times = cases.map((): number[] => []);
for (let round = 0; round < RUNS; round++) {
  for (const [index, [, source, script]] of cases.entries()) {
    const start = performance.now();
    toolbind(['run', '-', ...source], script);
    times[index].push(performance.now() - start);
  }
}
for (const [index, [label]] of cases.entries()) {
  const sorted = times[index].sort((a, b) => a - b);
  console.log(`${label}: median ${sorted[RUNS >> 1].toFixed(1)} ms, best ${sorted[0].toFixed(1)} ms`);
}
