/** Every case of ../shared/cases/paging.json gives its result. */
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { assertPaging, root, succeed, tempDir, toolbind } from '../support/index.js';

test('the paging conventions of real APIs', async (t) => {
  const { cases } = JSON.parse(fs.readFileSync(path.join(root, '../shared/cases/paging.json'), 'utf8'));
  assert.notEqual(cases.length, 0);
  await assertPaging(t, cases);
});

test('the corpus has as many paged tools as the manual says', async () => {
  const corpus = path.join(root, '../shared/corpus');
  const catalogs = fs.readdirSync(corpus).flatMap((file) => (file.endsWith('.json') ? [path.join(corpus, file)] : []));
  const report = await succeed(toolbind(['--out', tempDir(), '--lang', 'ts', '--catalog', ...catalogs]));
  const paged = [...report.matchAll(/(\d+) paged/g)].reduce((sum, [, count]) => sum + Number(count), 0);
  assert.match(fs.readFileSync(path.join(root, 'docs/paging.md'), 'utf8'), new RegExp(`\\b${paged} of the 2,023`));
});
