/** An argument that the schema does not know gets a note, and a misspelt one stops a write. */
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { connectHost, generateSdk, runInSandbox, serveMcp, toolbind } from '../support/index.js';

const object = (properties, more = {}) => ({ type: 'object', properties, ...more });
const options = object({ dryRun: { type: 'boolean' } });
const inside = (schema, more = {}) => object({ at: schema }, more);
const tagged = (kind, properties) => object({ kind: { const: kind }, ...properties });
const misspelt = { dry_run: true };
const nested = (depth) => (depth ? { next: nested(depth - 1) } : misspelt);
const node = { $ref: '#/$defs/node' };
const branch = (name) => object({ next: node, [name]: {}, dryRun: {} });

/** A schema, the arguments, and what becomes of them. */
const cases = {
  declared: [options, { dryRun: true }, 'sent'],
  snake: [options, misspelt, 'refused dry_run'],
  upper: [options, { 'DRY-RUN': true }, 'refused DRY-RUN'],
  contradicted: [options, { dryRun: false, dry_run: true }, 'refused dry_run'],
  repeated: [options, { dryRun: true, dry_run: true }, 'noted dry_run'],
  other: [options, { force: true }, 'noted force'],
  noArguments: [object({}), { force: true }, 'noted force'],
  deep: [inside(inside(options)), { at: { at: misspelt } }, 'refused at.at.dry_run'],
  items: [inside({ type: 'array', items: options }), { at: [{ x: 1 }, { x: 2 }] }, 'noted at[].x'],
  tuple: [inside({ prefixItems: [{}, options] }), { at: [{ x: 1 }, misspelt] }, 'refused at[].dry_run'],
  map: [inside({ additionalProperties: options }), { at: { any: misspelt } }, 'refused at.any.dry_run'],
  ref: [inside({ $ref: '#/$defs/a%20b' }, { $defs: { 'a b': options } }), { at: misspelt }, 'refused at.dry_run'],
  allOf: [{ allOf: [object({ a: {} }), options] }, { a: 1, ...misspelt }, 'refused dry_run'],
  optional: [inside({ anyOf: [options, { type: 'null' }] }), { at: misspelt }, 'refused at.dry_run'],
  eitherKey: [{ ...options, anyOf: [{ required: ['a'] }, {}] }, { a: 1, ...misspelt }, 'refused dry_run'],
  otherBranch: [{ oneOf: [tagged('a', { x: {} }), tagged('b', { y: {} })] }, { kind: 'a', y: 1 }, 'noted y'],
  untagged: [{ anyOf: [options, object({ dry_run: {} })] }, misspelt, 'sent'],
  freeForm: [inside({ type: 'object' }), { at: misspelt }, 'sent'],
  emptyProperties: [inside(object({})), { at: misspelt }, 'sent'],
  freeAlternative: [inside({ anyOf: [options, { type: 'object' }] }), { at: misspelt }, 'sent'],
  additional: [{ ...options, additionalProperties: true }, misspelt, 'sent'],
  pattern: [{ ...options, patternProperties: { '^x-': {} } }, { 'x-a': 1, 'y-a': 1 }, 'noted y-a'],
  conditional: [{ ...options, if: { required: ['a'] }, else: object({ b: {} }) }, { b: 1 }, 'sent'],
  foreignRef: [{ ...options, allOf: [{ $ref: 'urn:other' }] }, misspelt, 'sent'],
  // Every level has three routes to the next, and only the last level is wrong.
  recursive: [
    { ...node, $defs: { node: { anyOf: [branch('a'), branch('b'), branch('c')] } } },
    nested(25),
    `refused ${'next.'.repeat(25)}dry_run`,
  ],
};

async function serve(t) {
  const called = [];
  const tools = Object.entries(cases).map(([name, [inputSchema]]) => ({ name, inputSchema }));
  tools.push({ name: 'look', inputSchema: options, annotations: { readOnlyHint: true } });
  const url = await serveMcp(t, {
    'tools/list': () => ({ tools }),
    'tools/call': ({ name }) => {
      called.push(name);
      return { content: [{ type: 'text', text: '{"done": true}' }] };
    },
  });
  return { source: ['--name', 's', '--url', url], called };
}

test('a script is told of each unknown key, and of no other', async (t) => {
  const { source, called } = await serve(t);
  const script = `const refused = {};
    for (const [name, [, input]] of Object.entries(${JSON.stringify(cases)})) {
      await callMcpTool('s', name, input).catch((error) => { refused[name] = error.kind + error.message; });
    }
    return refused`;
  const { result, notes } = JSON.parse((await runInSandbox(script, ['--json', ...source])).stdout);
  for (const [name, [, , expected]] of Object.entries(cases)) {
    const noted = notes.filter((note) => note.startsWith(`s.${name}:`)).map((note) => `noted ${note.split('`')[1]}`);
    const refused = result[name]?.replace(/^invalid_arguments.*?`(.*?)`; write `dryRun`$/, 'refused $1');
    assert.equal(refused ?? (noted.join() || 'sent'), expected, name);
    assert.equal(called.includes(name), !refused, name);
  }
});

test('notes are shown once, within bounds, also when the script fails', async (t) => {
  const { source } = await serve(t);
  const twice = 'await s.look({ dry_run: true }); await s.look({ dry_run: false });';
  const failed = await runInSandbox(`${twice} throw new Error('oops')`, source);
  assert.equal(failed.stderr.match(/^note: s\.look: .*`dry_run`.*write `dryRun`$/gm)?.length, 1);

  const host = await connectHost(t, source);
  const many = await host.execute("for (let n = 0; n < 15; n++) await s.look({ [n + '\\n'.repeat(5000)]: 1 }); 'done'");
  const lines = many.text.split('\n');
  assert.deepEqual([lines.length, lines[0], lines[11]], [12, 'done', 'note: more notes like these were left out']);
  assert.ok(many.text.length < 4000);
});

test('`call` and `learn` do the same', async (t) => {
  const { source, called } = await serve(t);
  const sdk = await generateSdk(['--lang', 'ts', ...source]);
  for (const command of ['call', 'learn']) {
    const refused = await toolbind([command, 's.snake', JSON.stringify(misspelt), '--sdk', sdk]);
    assert.match(refused.stderr, /not sent: .*`dry_run`; write `dryRun`/);
    const noted = await toolbind([command, 's.look', JSON.stringify(misspelt), '--sdk', sdk]);
    assert.match(noted.stderr, /^note: s\.look: .*`dry_run`/m);
    assert.deepEqual([refused.status, noted.status, called.splice(0)], [2, 0, ['look']]);
  }
});
