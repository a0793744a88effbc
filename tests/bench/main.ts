/** Measures the groups named by the arguments, or all of them, and prints one table. */
import os from 'node:os';
import type { Row } from './support.js';

const GROUPS = ['rust', 'typescript', 'sandbox', 'cache', 'generate', 'check'];
/** Parts of a group that can be measured alone, since the rest of it is slow. */
const PARTS = ['check-growth'];

// Node reads these certificates at each start, which would slow down only the baselines.
delete process.env.NODE_EXTRA_CA_CERTS;

const chosen = process.argv.length > 2 ? process.argv.slice(2) : GROUPS;
const unknown = chosen.find((group) => !GROUPS.includes(group) && !PARTS.includes(group));
if (unknown !== undefined) {
  console.error(`error: there is no group \`${unknown}\`; choose among ${[...GROUPS, ...PARTS].join(', ')}`);
  process.exit(2);
}

const rows: Row[] = [];
for (const group of chosen) {
  console.error(`measuring ${group}`);
  const { measure } = await import(`./${group}.js`);
  rows.push(...(await measure()));
}

const holds = (row: Row) => row.ours / row.baseline <= row.most;
const figure = (value: number, unit: string) =>
  `${value.toLocaleString('en', value < 100 ? { maximumSignificantDigits: 3 } : { maximumFractionDigits: 0 })} ${unit}`;

function cells(row: Row): string[] {
  const verdict = row.most === Infinity ? ['', ''] : [String(row.most), holds(row) ? 'yes' : 'NO'];
  const ratio = (row.ours / row.baseline).toPrecision(3);
  return [row.work, figure(row.ours, row.unit), figure(row.baseline, row.unit), ratio, ...verdict];
}

const head = ['Work', 'toolbind', 'Baseline', 'Ratio', 'At most', 'Holds'];
const body = rows.map(cells);
const widths = head.map((title, column) => Math.max(title.length, ...body.map((line) => line[column].length)));
console.log(`${os.availableParallelism()} cores of ${os.cpus()[0].model}, ${os.type()}, Node ${process.version}\n`);
for (const line of [head, widths.map((width) => '-'.repeat(width)), ...body]) {
  console.log(`| ${line.map((cell, column) => cell.padEnd(widths[column])).join(' | ')} |`);
}
process.exitCode = rows.every(holds) ? 0 : 1;
