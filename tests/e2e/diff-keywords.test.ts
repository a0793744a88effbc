/** `toolbind diff` on the keywords that types leave out, with Ajv as the judge of what a schema accepts. */
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { Ajv2020 } from 'ajv/dist/2020.js';
import { changesBetween } from '../support/drift.js';

const [string, integer] = [{ type: 'string' }, { type: 'integer' }];
const object = (properties, more = {}) => ({ type: 'object', properties, ...more });
const list = (more = {}) => ({ type: 'array', items: string, ...more });
const pair = (more = {}) => object({ a: string, b: string }, more);

test('a keyword that may refuse a call is breaking, wherever it stands', async () => {
  const rules: [object, object, string][] = [
    [string, { not: { const: 'a' } }, 'not'],
    [pair({ if: { required: ['a'] } }), { else: { required: ['b'] } }, 'else'],
    [list(), { uniqueItems: true }, 'uniqueItems'],
    [list(), { contains: { const: 'a' } }, 'contains'],
    [list(), { unevaluatedItems: false }, 'unevaluatedItems'],
    [pair(), { dependentRequired: { a: ['b'] } }, 'dependentRequired'],
    [pair(), { propertyNames: { maxLength: 1 } }, 'propertyNames'],
    [pair(), { patternProperties: { '^a': { minLength: 1 } } }, 'patternProperties'],
    [pair(), { unevaluatedProperties: false }, 'unevaluatedProperties'],
    [pair(), { minProperties: 1 }, 'minProperties'],
    [pair(), { additionalProperties: false }, 'additionalProperties'],
    [integer, { format: 'int32' }, 'format'],
    [string, { format: 'uuid', pattern: 'a'.repeat(100) }, 'format'],
    [string, { 'x-mcp-header': 'Region' }, 'x-mcp-header'],
    [string, { madeUp: 1 }, 'madeUp'],
  ];
  const places = [
    (x) => object({ x }),
    (x) => object({ x: { $ref: '#/$defs/X' } }, { $defs: { X: x } }),
    (x) => object({ x: { anyOf: [{ type: 'null' }, { type: 'array', items: x }] } }),
  ];
  const cases = rules.flatMap(([base, rule, keyword]) =>
    places.map((place) => ({ keyword, plain: place(base), strict: place({ ...base, ...rule }) })),
  );
  const [added, removed, inResult] = await Promise.all([
    changesBetween(cases.map((it) => [{ inputSchema: it.plain }, { inputSchema: it.strict }])),
    changesBetween(cases.map((it) => [{ inputSchema: it.strict }, { inputSchema: it.plain }])),
    changesBetween(cases.map((it) => [{ outputSchema: it.plain }, { outputSchema: it.strict }])),
  ]);
  cases.forEach(({ keyword }, at) => {
    const shown = JSON.stringify([keyword, added[at], removed[at], inResult[at]]);
    assert.ok(
      added[at]?.some((line) => line.startsWith('!') && line.includes(keyword)),
      shown,
    );
    assert.ok(removed[at]?.length && inResult[at]?.length, shown);
    assert.ok(!inResult[at]?.some((line) => line.startsWith('!')), shown);
  });
});

test('a change beside or within a rule is told as what it is', async () => {
  const banned = (value) => object({ x: { not: { $ref: '#/$defs/B' } } }, { $defs: { B: { const: value } } });
  const deep = (leaf) => Array.from({ length: 70 }).reduce((items) => ({ type: 'array', items }), leaf);
  const x = (schema) => object({ x: schema });
  const needs = (key) => ({ required: [key] });
  const sealed = { unevaluatedProperties: false };
  const table: [object, object, ...string[]][] = [
    [banned('a'), banned('b'), '!input.x: `not` changed'],
    [banned('a'), { ...banned('a'), title: 'T', $defs: { B: { const: 'a', title: 'B' }, Unused: string } }],
    [x(list({ uniqueItems: true })), x(list()), 'input.x: `uniqueItems` removed'],
    [x(list()), x(list({ uniqueItems: false }))],
    [x(string), x({ ...string, 'x-order': 1 }), 'input.x: `x-order` added'],
    [x(deep(string)), x(deep(integer)), `!input.x${'[]'.repeat(70)}: \`type\` changed`],
    [pair(sealed), object({ a: string, b: string, c: string }, sealed), 'input.c: added'],
    [
      pair({ anyOf: [needs('a'), needs('b')] }),
      pair({ oneOf: [needs('a'), needs('b')] }),
      '!input: `oneOf` is stricter',
    ],
    [
      x({ oneOf: [{ not: string }, { properties: { a: string } }] }),
      x({ oneOf: [{ not: string }, {}] }),
      '!input.x: `oneOf` is stricter',
      'input.x.a: `properties` changed',
    ],
    [pair({ oneOf: [needs('a'), needs('b')] }), pair({ oneOf: [needs('b'), needs('a')], title: 'T' })],
    [
      x({ anyOf: [list({ maxItems: 1 }), { type: 'array', items: integer, maxItems: 2 }] }),
      x({ anyOf: [list({ maxItems: 2 }), { type: 'array', items: integer, maxItems: 1 }] }),
      '!input.x: `maxItems` changed',
    ],
  ];
  const found = await changesBetween(table.map(([was, is]) => [{ inputSchema: was }, { inputSchema: is }]));
  const withoutNotes = (lines) => lines.filter((line) => !line.includes('now needs'));
  assert.deepEqual(
    found.map(withoutNotes),
    table.map((row) => row.slice(2)),
  );
});

test('a change in a definition that is used in many places is told once', async () => {
  const link = { $ref: '#/$defs/D' };
  const uses = { inner: object({ a: link }), second_in_the_alphabet: link, first_in_the_alphabet: link };
  const tool = (D) => ({ inputSchema: object(uses, { $defs: { D } }) });
  const table: [object, string][] = [
    [object({ a: integer, b: string }), '.a: now integer, was string'],
    [pair({ required: ['b'] }), '.b: now required'],
    [pair({ minProperties: 1 }), ': `minProperties` added'],
  ];
  assert.deepEqual(
    await changesBetween(table.map(([is]) => [tool(pair()), tool(is)])),
    table.map(([, line]) => [`!input.second_in_the_alphabet${line}`]),
  );
});

test('where Ajv tells a schema from its mutation, so does diff', async () => {
  let seed = Number(process.env.SEED ?? 1);
  const below = (limit) => {
    seed = (seed * 48271) % 2147483647;
    return seed % limit;
  };
  const pick = (options) => options[below(options.length)];
  const scalars = [null, true, 0, 1, 2, 1.5, '', 'a', 'ab'];
  const types = ['string', 'integer', 'number', 'array', 'object', 'null'];
  const keyword = (depth, refers) => {
    const inner = () => schema(depth - 1, refers);
    const key = () => pick(['a', 'b']);
    const flat = [
      () => ({ type: pick([pick(types), [pick(types), 'boolean']]) }),
      () => ({ enum: [pick(scalars.slice(0, 5)), pick(scalars.slice(5))] }),
      () => ({ const: pick([...scalars, [1], { a: 1 }]) }),
      () => ({ [pick(['minimum', 'exclusiveMaximum', 'multipleOf'])]: 1 + below(2) }),
      () => ({ [pick(['min', 'max']) + pick(['Length', 'Items', 'Properties'])]: below(3) }),
      () => pick([{ pattern: pick(['^a', 'b']) }, { uniqueItems: true }, { dependentRequired: { [key()]: [key()] } }]),
      () => ({ required: [key()] }),
      () => ({ [pick(['additionalProperties', 'unevaluatedProperties', 'unevaluatedItems', 'items'])]: false }),
      () => (refers ? { $ref: '#/$defs/D' } : {}),
    ];
    const nested = [
      // Both keys at once, since a new optional property counts as refusing nothing.
      () => ({ properties: { a: inner(), b: inner() } }),
      () => ({ [pick(['anyOf', 'oneOf', 'allOf', 'prefixItems'])]: [inner(), inner()] }),
      () => ({ [pick(['anyOf', 'oneOf'])]: [inner(), inner()] }),
      () => ({ [pick(['not', 'items', 'contains', 'propertyNames', 'additionalProperties'])]: inner() }),
      () => ({ if: inner(), [pick(['then', 'else'])]: inner() }),
      () => ({ [pick(['patternProperties', 'dependentSchemas'])]: { [key()]: inner() } }),
    ];
    return pick(depth > 0 && below(2) ? nested : flat)();
  };
  let made: [object, boolean][] = [];
  const schema = (depth, refers) => {
    const node = Object.assign({}, ...Array.from({ length: 1 + below(3) }, () => keyword(depth, refers)));
    made.push([node, refers]);
    return node;
  };
  const value = (depth) => {
    const inner = () => Array.from({ length: below(3) }, () => value(depth - 1));
    const kind = depth > 0 ? below(3) : 0;
    if (kind === 0) return pick(scalars);
    return kind === 1 ? inner() : Object.fromEntries(inner().map((it) => [pick(['a', 'b', 'cc']), it]));
  };
  const values = [...scalars, ...Array.from({ length: 300 }, () => value(2))].map((x) => ({ x }));
  const ajv = new Ajv2020({ strict: false, validateSchema: false, code: { optimize: false } });
  const accepted = (root) => {
    const accepts = ajv.compile(root);
    return values.map((it) => {
      try {
        return accepts(it);
      } catch {
        // Ajv's code throws on some mixes of `patternProperties` and a union. Such a value has no verdict.
        return undefined;
      }
    });
  };

  const cases = Array.from({ length: 300 }, () => {
    made = [];
    const is = object({ x: schema(2, true) }, { $defs: { D: schema(1, false) } });
    const was = structuredClone(is);
    const [node, refers] = pick(made);
    if (below(3) === 0) delete node[pick(Object.keys(node))];
    else Object.assign(node, keyword(1, refers));
    const [before, after] = [accepted(was), accepted(is)];
    const turns = (from) => before.some((ok, at) => ok === from && after[at] === !from);
    const differs = turns(true) || turns(false);
    const declares = (root) => JSON.stringify(root).split('"properties"').length;
    const refuses = declares(is) <= declares(was) && turns(true);
    return { was, is, differs, refuses };
  });
  const found = await changesBetween(cases.map(({ was, is }) => [{ inputSchema: was }, { inputSchema: is }]));
  const missed = cases
    .map((it, at) => ({ ...it, lines: found[at] ?? [] }))
    .filter(({ differs, refuses, lines }) => (differs && !lines.length) || (refuses && !lines[0]?.startsWith('!')));
  assert.deepEqual(
    missed.map((it) => JSON.stringify(it)),
    [],
  );
  assert.ok(cases.filter((it) => it.refuses).length > 30, 'too few mutations refuse a value');
});
