/** Every case of ../shared/cases/paging.json gives its result. */
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { assertPaging, root } from '../support/index.js';

test('the paging conventions of real APIs', async (t) => {
  const { cases } = JSON.parse(fs.readFileSync(path.join(root, '../shared/cases/paging.json'), 'utf8'));
  assert.notEqual(cases.length, 0);
  await assertPaging(t, cases);
});
