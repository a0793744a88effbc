/** Each call of ../shared/cases/awkward-calls.json type-checks and arrives unchanged. */
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { assertCallsArrive, root } from '../support/index.js';

const read = (name) => JSON.parse(fs.readFileSync(path.join(root, '../shared/cases', name), 'utf8'));

test('awkward calls arrive unchanged', async (t) => {
  const calls = Object.entries(read('awkward-calls.json')).flatMap(([tool, inputs]) =>
    inputs.map((input) => [tool, input]),
  );
  await assertCallsArrive(t, read('awkward.json').tools, calls);
});
