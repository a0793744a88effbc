/** What a model reads from `serve` on the ten everyday servers: how much, and whether it has the tools that it needs. */
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { countTokens } from 'gpt-tokenizer/encoding/o200k_base';
import { connectHost, declaredTools, root, run, succeed, tempDir, tsc, writeFile } from '../support/index.js';
import { HELD_OUT, TUNED } from './support/searches.js';

const folder = path.join(root, '../shared/everyday');
const catalogs = fs.readdirSync(path.join(folder, 'catalogs')).map((name) => path.join(folder, 'catalogs', name));
const recorded: { query: string; needs: string[] }[] = JSON.parse(
  fs.readFileSync(path.join(folder, 'searches.json'), 'utf8'),
);

/** `releasedBytes` is the size of the first release's replies, and `least` how many replies must declare every need. */
const SETS = [
  {
    name: 'recorded',
    searches: Object.fromEntries(recorded.map(({ query, needs }) => [query, needs])),
    releasedBytes: 47_967,
    least: recorded.length,
  },
  { name: 'tuned', searches: TUNED, releasedBytes: 594_689, least: 144 },
  { name: 'held out', searches: HELD_OUT, releasedBytes: 210_056, least: 47 },
];

test('replies are short, declare the tools that are needed, and compile', async (t) => {
  const host = await connectHost(t, ['--catalog', ...catalogs]);
  const [dir, files] = [tempDir(), [] as string[]];
  for (const { name, searches, releasedBytes, least } of SETS) {
    let bytes = 0;
    const incomplete: string[] = [];
    for (const [query, needs] of Object.entries(searches)) {
      // A saved catalog has no server behind it. A reply from live servers lacks the line that says so.
      const reply = (await host.search({ query })).replace(/\n\/\/ Down, .*$/, '');
      bytes += Buffer.byteLength(reply);
      const declared = declaredTools(reply).flatMap((tool) => [tool, tool.split('.')[1]]);
      if (!needs.every((need) => declared.includes(need))) incomplete.push(query);
      files.push(writeFile(dir, `${files.length}.ts`, `${reply}\nexport {}`));
    }
    const [count, share] = [Object.keys(searches).length, bytes / releasedBytes];
    const complete = count - incomplete.length;
    t.diagnostic(`${name}: ${bytes} bytes (${(100 * share).toFixed(1)}%), ${complete} of ${count} with every need`);
    assert.ok(share <= 0.6, name);
    assert.ok(complete >= least, `${name} lacks a need for: ${incomplete.join('; ')}`);
  }
  await succeed(run(tsc, ['--noEmit', '--strict', '--ignoreConfig', ...files]));
});

test('the fixed cost is at most 400 tokens with ten servers', async (t) => {
  const { client } = await connectHost(t, ['--catalog', ...catalogs]);
  const tokens = countTokens(JSON.stringify((await client.listTools()).tools)) + countTokens(client.getInstructions());
  t.diagnostic(`${tokens} tokens`);
  assert.ok(tokens <= 400);
});
