/** `Intl` and the locale methods give what Node gives, or say that they can't. */
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { codeBlocks, root, runInSandbox, succeed, tsc } from '../support/index.js';
import { COMMON, EVERY_FORM, MISTAKES } from './sandbox-intl/common.js';
import { assertSameAsNode } from './sandbox-intl/compare.js';
import { randomDates, ZONE_NAMES } from './sandbox-intl/dates.js';
import { CURRENCY_SYMBOLS, randomNumbers } from './sandbox-intl/numbers.js';

/** Words and punctuation change a little with each version of CLDR, the source of Node's facts about locales. */
const { cldr } = process.versions;
const withSameFacts = { skip: !cldr?.startsWith('48.') && `the tables are of CLDR 48, and this Node has ${cldr}` };

test('the forms that models write all give the answer of Node, and their mistakes throw', async () => {
  await assertSameAsNode([...COMMON, ...MISTAKES]);
});

test('seeded dates give the answer of Node, or are refused', withSameFacts, async (t) => {
  t.diagnostic(await assertSameAsNode(randomDates(14, 3000), { mayRefuse: 0.3 }));
});

test('seeded numbers give the answer of Node, or are refused', withSameFacts, async (t) => {
  t.diagnostic(await assertSameAsNode(randomNumbers(14, 3000), { mayRefuse: 0.2 }));
});

test("the tables of zones' names, zones' aliases and currencies are Node's", withSameFacts, async (t) => {
  const source = fs.readFileSync(path.join(root, 'runtime/sandbox/src/js/intl/zone-aliases.js'), 'utf8');
  const names = /ALIASES = `([^`]+)`/.exec(source)?.[1].trim().split(/\s+/) ?? [];
  assert.ok(names.includes('Asia/Kolkata'));
  const aliases = names.map((name) => ({
    code: `Intl.DateTimeFormat('en', { timeZone: '${name}' }).resolvedOptions()`,
  }));
  t.diagnostic(await assertSameAsNode([...ZONE_NAMES, ...aliases, ...CURRENCY_SYMBOLS], { mayRefuse: 0.01 }));
});

test('`toString` names the local zone as Node does', withSameFacts, async () => {
  const years = [-5, 1850, 1944, 1969, 1975, 2012, 2024];
  const cases = years.flatMap((year) => [0, 6].map((month) => ({ code: `String(new Date(${year}, ${month}, 15))` })));
  for (const zone of ['Europe/Dublin', 'America/Chicago', 'Etc/GMT+5']) await assertSameAsNode(cases, { zone });
});

test("the list of zones is Node's, but for the few that one tz database has and the other lacks", async () => {
  const ours: string[] = JSON.parse(await succeed(runInSandbox("Intl.supportedValuesOf('timeZone')")));
  const nodes = Intl.supportedValuesOf('timeZone');
  const odd = [...ours, ...nodes].filter((name) => !ours.includes(name) || !nodes.includes(name));
  assert.ok(odd.length <= 10, odd.join());
  assert.deepEqual(ours, [...new Set(ours)].sort());
});

test('what is not supported throws, with a way on and its place in the script', async () => {
  const refusals: [string, RegExp][] = [
    ["(1).toLocaleString('ja-JP')", /the locale 'ja-JP' is not supported in the sandbox; use one of en-US, en-GB/],
    ["new Date().toLocaleDateString('en', { year: 'numeric', day: 'numeric' })", /only year and day .*formatToParts/],
    ["new Date().toLocaleString('en', { calendar: 'hebrew' })", /`calendar: "hebrew"` .*; leave that option out/],
    ["new Intl.NumberFormat('en', { style: 'unit', unit: 'byte' })", /`style: 'unit'` .*; format the number/],
    ["new Intl.RelativeTimeFormat('en')", /Intl.RelativeTimeFormat is not supported .*; subtract the dates/],
    ["'å'.localeCompare('z', 'sv')", /sorting in Swedish is not supported/],
    ['Temporal.Now.instant()', /Temporal is not defined.*use Date, and Intl.DateTimeFormat/s],
  ];
  for (const [code, message] of refusals) {
    const { error } = JSON.parse((await runInSandbox(`\n${code}`, ['--json'])).stdout);
    assert.match(`${error.message} ${error.help}`, message);
    assert.equal(error.line, 2, code);
  }
});

test('where Node 20 departs from the standard, the sandbox follows the standard', async () => {
  const script = `[
    new Date('2024-01-15T00:30Z').toLocaleTimeString('en-US', { hour12: false }),
    new Date('2024-01-15T12:30Z').toLocaleTimeString('en-GB', { hour12: true }),
    new Date('2024-01-15T00:30Z').toLocaleTimeString('sv-SE', { timeZone: '-03:30' }),
  ]`;
  assert.deepEqual(JSON.parse(await succeed(runInSandbox(script))), ['00:30:00', '12:30:00 pm', '21:00:00']);
});

test('what ran before there was Intl, though not so on Node, gives the same result', async () => {
  const script = `[String(new Date(0)), new Date(0).toTimeString(), (1234.5).toLocaleString(null, null)]`;
  const expected = ['Thu Jan 01 1970 00:00:00 GMT+0000', '00:00:00 GMT+0000', '1,234.5'];
  assert.deepEqual(JSON.parse(await succeed(runInSandbox(script))), expected);
});

test("the common forms and the manual's example pass the type check", async () => {
  const script = `${EVERY_FORM};\n${codeBlocks('docs/dates.md', 'ts')[0]}`;
  assert.equal(await succeed(runInSandbox(script, ['--tsc', tsc])), codeBlocks('docs/dates.md', 'text')[0]);
});
