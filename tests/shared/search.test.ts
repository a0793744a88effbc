/** How many of the tools that LiveMCPBench's tasks need are among the top five for one of the task's queries. */
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { connectHost, root, succeed, toolbind } from '../support/index.js';

const folder = path.join(root, '../shared/search');
const FOUND_BY_FIRST_RELEASE = 86;
const read = (file) => JSON.parse(fs.readFileSync(file, 'utf8'));

test('search finds the tools that tasks need', async (t) => {
  const catalogs = fs.readdirSync(path.join(folder, 'catalogs')).map((name) => path.join(folder, 'catalogs', name));
  const listed = JSON.parse(await succeed(toolbind(['search', '--json', '--catalog', ...catalogs])));
  const host = await connectHost(t, ['--catalog', ...catalogs]);
  const names = (await succeed(toolbind(['search', '--detail', 'names', '--catalog', ...catalogs]))).split('\n');
  const wireNames = new Map(listed.map(({ tool }, at) => [names[at], tool]));

  let [needed, found] = [0, 0];
  for (const { queries, tools } of read(path.join(folder, 'tasks.json'))) {
    const top = new Set();
    for (const query of queries) {
      for (const name of (await host.search({ query, detail: 'names' })).split('\n').slice(0, 5))
        top.add(wireNames.get(name));
    }
    needed += tools.length;
    found += tools.filter((tool) => top.has(tool)).length;
  }
  t.diagnostic(`${found} of ${needed} needed tools (${((100 * found) / needed).toFixed(1)}%)`);
  assert.ok(found >= FOUND_BY_FIRST_RELEASE);
});
