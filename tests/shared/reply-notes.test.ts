/** A run's notes quote exactly those replies of ../shared/everyday/replies.json that read as errors. */
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { connectHost, root, serveMcp } from '../support/index.js';

const read = (file) => JSON.parse(fs.readFileSync(path.join(root, '../shared/everyday', file), 'utf8'));

function outputSchemaOf(from) {
  const [server, name] = from.split('.');
  return read(`catalogs/${server}.json`).tools.find((tool) => tool.name === name).outputSchema;
}

test('the replies of everyday servers', async (t) => {
  const cases = read('replies.json');
  assert.ok(cases.some((each) => each.readsAsError));
  const tools = cases.map(({ from }, at) => ({
    name: `tool${at}`,
    inputSchema: { type: 'object' },
    outputSchema: from && outputSchemaOf(from),
  }));
  const url = await serveMcp(t, {
    'tools/list': () => ({ tools }),
    'tools/call': ({ name }) => cases[tools.findIndex((tool) => tool.name === name)].result,
  });
  const host = await connectHost(t, ['--name', 'everyday', '--url', url]);

  for (const [at, { name, result, readsAsError = false }] of cases.entries()) {
    const { text, isError } = await host.execute(`await everyday.tool${at}(); 'done'`);
    assert.equal(isError, false, `${name}: ${text}`);
    assert.equal(text.includes('reads as an error'), readsAsError, `${name}: ${text}`);
    if (readsAsError) assert.ok(text.includes(result.content[0].text.split('\n')[0]), `${name}: ${text}`);
    else if (name === 'the body beside metadata') assert.match(text, /leaves out.*\.text\(/);
    else assert.equal(text, 'done', name);
  }
});
