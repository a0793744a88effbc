/** Values pass through generated Rust types, both those that are sent and those that replies are decoded into. */
import assert from 'node:assert/strict';
import { before, test } from 'node:test';
import { generateSdk, runRust, succeed, tempDir, writeFile } from '../support/index.js';
import { RustCrates } from '../support/rust-types.js';

const object = (properties: object, more = {}) => ({ type: 'object', properties, ...more });
const [string, integer, number] = ['string', 'integer', 'number'].map((type) => ({ type }));
const tagged = (kind: string, properties: object) =>
  object({ kind: { const: kind }, ...properties }, { required: ['kind'] });

interface Case {
  schema: object;
  /** JSON that comes back as it is, or a pair of what goes in and what comes back. */
  kept: (string | [string, string])[];
  refused?: [string, RegExp][];
}

const cases: Record<string, Case> = {
  'absent, null and a value': {
    schema: object({ plain: string, nullable: { type: ['string', 'null'] }, any: {}, list: { type: 'array' } }),
    kept: ['{}', '{"plain":"","nullable":null,"any":null,"list":[]}', '{"nullable":"a"}', ['{"plain":null}', '{}']],
    refused: [['{"nullable":1}', /expected a string/]],
  },
  'required fields under their wire names': {
    schema: object({ type: string, 'a-B': { type: ['integer', 'null'] } }, { required: ['type', 'a-B'] }),
    kept: ['{"type":"t","a-B":null}', ['{"type":"t","a-B":1,"unknown":1}', '{"type":"t","a-B":1}']],
    refused: [
      ['{"a-B":1}', /missing field `type`/],
      ['"text"', /expected/],
    ],
  },
  'whole numbers': {
    schema: object({ count: integer, skipped: number, any: {}, sizes: { type: 'array', items: number } }),
    kept: [
      ['{"count":7.0,"any":7.0,"sizes":[7.0,0.5]}', '{"count":7,"any":7.0,"sizes":[7,0.5]}'],
      ['{"count":-9223372036854775808.0}', '{"count":-9223372036854775808}'],
    ],
    refused: [['{"count":7.5}', /expected i64/]],
  },
  'typed extra keys': {
    schema: object({ name: string }, { additionalProperties: number }),
    kept: [['{"name":"n","a":1.0,"b":2.0,"extra":0.5}', '{"name":"n","a":1,"b":2,"extra":0.5}']],
    refused: [['{"a":"text"}', /expected f64/]],
  },
  'enums and unions': {
    schema: object({
      level: { enum: ['low', 'High'] },
      size: { type: ['string', 'number'] },
      shape: { oneOf: [tagged('circle', { radius: number }), tagged('square', { side: number })] },
    }),
    kept: [
      '{"level":"High","size":"s","shape":{"kind":"square","side":2}}',
      '{"level":"new","size":7,"shape":{"kind":"star","points":5}}',
    ],
  },
  'a union whose keys look like paths': {
    schema: object({ value: { anyOf: [object({ 'a/b': string }), object({ a: string })] } }),
    kept: ['{"value":{"a":"1","a/b":"2"}}'],
  },
};

const roles = ['input', 'output'] as const;
const types = Object.keys(cases).flatMap((tool) => roles.map((role) => ({ server: role, tool, role })));
let pass: Awaited<ReturnType<RustCrates['build']>>;

before(async () => {
  const catalog = (role: string) => {
    const tools = Object.entries(cases).map(([name, { schema }]) => ({ name, [`${role}Schema`]: schema }));
    return [role, JSON.stringify({ tools })];
  };
  pass = await (await RustCrates.generate('rust-types', Object.fromEntries(roles.map(catalog)))).build(types);
});

for (const [at, { tool, role }] of types.entries()) {
  test(`${tool}, in an ${role}`, async () => {
    const { kept, refused = [] } = cases[tool] as Case;
    for (const value of kept) {
      const [sent, json] = typeof value === 'string' ? [value, value] : value;
      assert.deepEqual(await pass([[at, sent]]), [{ json }]);
    }
    for (const [sent, reason] of refused) assert.match((await pass([[at, sent]]))[0]?.error ?? 'accepted', reason);
  });
}

test('types have short names, and setters take plain values', async () => {
  const box = tagged('box', { fit: { enum: ['shrink'] }, item: { type: 'array', items: object({ id: number }) } });
  const draw = object(
    { id: number, width: { type: ['number', 'null'] }, shape: { oneOf: [box, tagged('line', {})] } },
    { required: ['id'] },
  );
  const tools = [
    { name: 'draw', inputSchema: draw },
    { name: 'put_shape', inputSchema: object({ shape: object({ name: string }) }) },
  ];
  const sdk = await generateSdk(['--catalog', writeFile(tempDir(), 'canvas.json', JSON.stringify({ tools }))]);
  const program = `
    use canvas_mcp::*;
    fn main() {
        let shape = Shape::Box(ShapeBox::new().item(vec![Item::new().id(0.5)]));
        let put = PutShapeInput::new().shape(PutShape::new().name("n"));
        println!("{}", json!([DrawInput::new(7).width(2).shape(shape), DrawInput::new(7.0).width(2.5), put]));
    }`;
  assert.equal(
    await succeed(runRust(sdk, ['canvas'], program)),
    '[{"id":7,"width":2,"shape":{"kind":"box","item":[{"id":0.5}]}},{"id":7,"width":2.5},{"shape":{"name":"n"}}]\n',
  );
});
