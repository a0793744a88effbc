/** Builders and `maybe_` setters, in one program that compiles and one that must not. */
import assert from 'node:assert/strict';
import { before, test } from 'node:test';
import { buildRust, codeBlocks, generateSdk, runRust, succeed, tempDir, writeFile } from '../support/index.js';

const object = (properties: object, required: string[] = [], more = {}) => ({
  type: 'object',
  properties,
  required,
  ...more,
});
const [string, integer, number] = ['string', 'integer', 'number'].map((type) => ({ type }));
const list = (items: object) => ({ type: 'array', items });
const nullable = (schema: object) => ({ anyOf: [schema, { type: 'null' }] });
const each = (names: string[], value: unknown) => Object.fromEntries(names.map((name) => [name, value]));
const ref = (name: string) => ({ $ref: `#/$defs/${name}` });

const PULL = ['base', 'head', 'owner', 'repo', 'title'];
const AWKWARD = ['build', 'type', 'str', 'wire', 'marker', 'required', 'a1', 'a_1', 'value', 'set'];
const WIDE = Array.from({ length: 101 }, (_, at) => `field${at}`);
const $defs = {
  Level: { enum: ['low', 'high'] },
  Id: { type: ['string', 'integer'] },
  Point: { type: 'array', prefixItems: [number, ref('Level')], minItems: 2, maxItems: 2 },
  Set: object({ name: string, size: integer }, ['name']),
  SetBuilder: object({ tool: string }),
  HasSet: object({ other: string }),
  Tree: object({ left: nullable(ref('Tree')), right: ref('Tree') }),
  Endless: object({ next: ref('Endless') }, ['next']),
};
const inputs = {
  create_pull_request: object({ ...each(PULL, string), body: string, reviewers: list(string) }, PULL),
  edit: object({
    type: nullable(string),
    count: integer,
    id: number,
    ids: list(number),
    draft: { type: 'boolean' },
    any: {},
    levels: nullable(list(ref('Level'))),
    level: nullable(ref('Level')),
    keys: list(ref('Id')),
    sizes: { type: 'object', additionalProperties: integer },
    tree: ref('Tree'),
    endless: ref('Endless'),
  }),
  nested: object(
    { kind: { const: 'k' }, set: ref('Set'), point: ref('Point'), id: ref('Id'), due: nullable(string) },
    ['kind', 'set', 'point', 'id', 'due'],
    { additionalProperties: number },
  ),
  awkward: object(
    { ...each([...AWKWARD, 'builder', 'body', 'maybe_body'], string), a: ref('SetBuilder'), b: ref('HasSet') },
    AWKWARD,
  ),
  wide: object(each(WIDE, string), WIDE),
};
const outputSchema = { ...object({ sets: list(ref('Set')), total: integer }, ['sets']), $defs };

const pull = { base: 'b', head: 'h', owner: 'o', repo: 'r', title: 't' };
const PULL_BUILDER = 'CreatePullRequestInput::builder().title("t").repo("r").owner("o").head("h").base("b")';
const edit = (setters: string) => `EditInput::builder()${setters}.build()`;

/** A Rust expression, and its JSON or why it can't be written. */
const CASES: Record<string, [string, unknown][]> = {
  'required fields go by name, in any order': [
    [`${PULL_BUILDER}.build()`, pull],
    [`${PULL_BUILDER}.title(String::from("again")).build()`, { ...pull, title: 'again' }],
    [
      'NestedInput::builder().due(None).id(7).point(Point(1.0, Level::Low)).extra("n", 2u64).set(Set::builder().name("s").build()).build()',
      { kind: 'k', set: { name: 's' }, point: [1, 'low'], id: 7, due: null, n: 2 },
    ],
  ],
  "the manual's example": [
    [
      `{ let body = Some("text"); ${codeBlocks('docs/rust-types.md', 'rust')[0]} input }`,
      {
        ...{ owner: 'acme', repo: 'api', head: 'fix-login', base: 'main', title: 'Fix the login' },
        ...{ body: 'text', reviewers: ['ada', 'grace'] },
      },
    ],
  ],
  '`maybe_` leaves a field out, and a plain setter sends null': [
    [edit('.type_("a").maybe_type(None::<String>).maybe_any(None::<i32>).maybe_draft(None)'), {}],
    [edit('.type_(None).level(Maybe::Null).any(None::<i32>)'), { type: null, level: null, any: null }],
    [edit('.maybe_type(Some("a")).maybe_level(Some("low"))'), { type: 'a', level: 'low' }],
    ['EditInput::new().type_("a").maybe_type(None::<&str>).maybe_levels(Some(["low"]))', { levels: ['low'] }],
    ['EditInput::new().type_(None).ids(vec![]).count("7".parse().unwrap())', { type: null, ids: [], count: 7 }],
  ],
  'setters take what people have': [
    [`${PULL_BUILDER}.reviewers(&["a".to_owned()][..]).build()`, { ...pull, reviewers: ['a'] }],
    [`${PULL_BUILDER}.reviewers(&std::collections::BTreeSet::from(["a"])).build()`, { ...pull, reviewers: ['a'] }],
    [edit('.count(3usize).id(1u64 << 53).ids([0.5, 2.0])'), { count: 3, id: 2 ** 53, ids: [0.5, 2] }],
    [
      edit('.levels(["low"]).level("high").keys([7]).sizes([("a", 1u32)])'),
      { levels: ['low'], level: 'high', keys: [7], sizes: { a: 1 } },
    ],
    [
      edit('.tree(Tree::builder().left(Tree::new()).maybe_right(Some(Tree::new())).build())'),
      { tree: { left: {}, right: {} } },
    ],
  ],
  'a number that would change is an error': [
    [edit('.count(u64::MAX)'), /`count` was given an integer that does not fit/],
    [edit('.sizes([("a", i128::MIN)])'), /`sizes` was given an integer that does not fit/],
    [edit('.id((1u64 << 53) + 1)'), /`id` was given .* past 2\^53/],
    [edit('.maybe_ids(Some([1, -(1i64 << 53) - 1]))'), /`ids` was given .* past 2\^53/],
    ['EditInput::new().id(f64::NAN)', /`id` was given NaN/],
    ['Set::builder().name("s").size(u64::MAX).build()', /an integer that does not fit/],
    [`${edit('.count(i64::MIN)')}.count.unwrap().to_string()`, '-9223372036854775808'],
    ['too_large.unwrap_err().kind() == ErrorKind::InvalidArguments', true],
  ],
  "a server's names win": [
    [
      `AwkwardInput::builder_().build_("x").type_("x").str("x").wire("x").marker("x").required("x").a1("x").a_1("x")
        .value("x").set("x").maybe_body_(Some("1")).maybe_body("2").b(HasSet::new()).build().builder("3")`,
      { ...each(AWKWARD, 'x'), body: '1', maybe_body: '2', builder: '3', b: {} },
    ],
    ['{ let builder: builders::SetBuilder_ = Set::builder(); builder.name("s").build() }', { name: 's' }],
  ],
  'a result has a builder': [
    ['NestedOutput::builder().sets([Set::new("s")]).total(1usize).build()', { sets: [{ name: 's' }], total: 1 }],
  ],
  'enums parse': [['["high".parse(), "new".parse()] == [Ok(Level::High), Ok(Level::Unlisted("new".into()))]', true]],
};

let sdk: string;
let lines: string[];

before(async () => {
  const tools = Object.entries(inputs).map(([name, schema]) => ({
    name,
    inputSchema: { ...schema, $defs },
    ...(name === 'nested' && { outputSchema }),
  }));
  const catalog = writeFile(tempDir(), 'forge.json', JSON.stringify({ tools }));
  sdk = await generateSdk(['--lang', 'rust', '--catalog', catalog]);
  const shown = Object.values(CASES).flatMap((cases) => cases.map(([code]) => `show(${code});`));
  const program = `
    use forge_mcp::*;

    fn show(value: impl runtime::serde::Serialize) {
        println!("{}", runtime::serde_json::to_string(&value).unwrap_or_else(|error| json!(error.to_string()).to_string()));
    }

    #[tokio::main]
    async fn main() {
        let client = Client::fake().edit(|_| Ok(json!("sent"))).build();
        let too_large = client.edit(${edit('.id(u64::MAX)')}).await;
        ${shown.join('\n')}
    }`;
  lines = (await succeed(runRust(sdk, ['forge'], program))).split('\n');
});

let next = 0;
for (const [name, cases] of Object.entries(CASES)) {
  const first = next;
  next += cases.length;
  test(name, () => {
    for (const [at, [code, expected]] of cases.entries()) {
      const value = JSON.parse(lines[first + at] as string);
      if (expected instanceof RegExp) assert.match(value, expected, code);
      else assert.deepEqual(value, expected, code);
    }
  });
}

test('a missing required field does not compile, and the error names it', async () => {
  const program = `
    use forge_mcp::*;
    fn main() {
        CreatePullRequestInput::builder().owner("o").repo("r").head("h").body("text").build();
        ${edit('.ids(None::<f64>)')};
    }`;
  await assert.rejects(buildRust(sdk, ['forge'], program), ({ message }: Error) => {
    assert.deepEqual(message.replaceAll('std::option::', '').match(/^error\[.*/gm), [
      'error[E0277]: the required field `base` is not set',
      codeBlocks('docs/rust-types.md', 'text')[0]?.trim(),
      'error[E0277]: a field of type `Vec<f64>` does not accept `Option<f64>`',
    ]);
    return true;
  });
});
