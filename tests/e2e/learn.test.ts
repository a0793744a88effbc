/** `toolbind learn` and `run --learn` turn replies into types that catch mistakes, store no data and fail no call. */
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { type TestContext, test } from 'node:test';
import {
  buildRust,
  editConfig,
  generateSdk,
  readTree,
  runInSandbox,
  runRust,
  runScript,
  serveMcp,
  succeed,
  toolbind,
  tsc,
  typecheck,
  writeFile,
} from '../support/index.js';

const text = (value: unknown) => ({
  content: [{ type: 'text', text: typeof value === 'string' ? value : JSON.stringify(value) }],
});
const inString = (value: unknown) => ({ ...text(value), structuredContent: { result: JSON.stringify(value) } });
const object = (properties = {}, required: string[] = []) => ({ type: 'object', properties, required });
const read = (name: string, more = {}) => ({
  name,
  inputSchema: object(),
  annotations: { readOnlyHint: true },
  ...more,
});

const tools = [
  read('get_profile'),
  read('get_stats', { outputSchema: object({ result: { type: 'string' } }, ['result']) }),
  read('get_free_form', { outputSchema: { type: 'object' } }),
  read('get_motd'),
  read('get_picture'),
  read('list_tickets', { inputSchema: object({ cursor: { type: 'string' } }) }),
  read('get_ticket', { inputSchema: object({ id: { type: 'integer' } }, ['id']) }),
  read('get_either', {
    inputSchema: { ...object({ a: {}, b: {} }), anyOf: [{ required: ['a'] }, { required: ['b'] }] },
  }),
  read('get_declared', { outputSchema: object({ ok: { type: 'boolean' } }) }),
  read('get_private'),
  { name: 'wipe', inputSchema: object(), annotations: { readOnlyHint: false, idempotentHint: true } },
  { name: 'unmarked', inputSchema: object() },
];

/** Each value, and each key that is data, has `zq` or 48151623 in it. */
const replies = (): Record<string, (input: Record<string, unknown>) => unknown> => ({
  get_profile: () =>
    text({
      login: 'zq-login',
      karma: 48151623,
      address: { city: 'zq-city' },
      friends: { 'zq@example.com': { since: 48151623 } },
      files: { 'zq/notes.txt': 'zq' },
      teams: { zqred: { size: 1 }, zqblue: { size: 2 } },
    }),
  get_stats: () => inString({ visits: 48151623, top: 'zq' }),
  get_free_form: () => ({ content: [], structuredContent: { mood: 'zq' } }),
  get_motd: () => text('zq of the day'),
  get_picture: () => ({ content: [{ type: 'image', data: 'zqzq', mimeType: 'image/zq' }] }),
  list_tickets: ({ cursor }) =>
    text(cursor ? { tickets: [{ title: 'zq2', late: true }] } : { tickets: [{ title: 'zq1' }], next_cursor: 'zq' }),
  get_ticket: ({ id }) =>
    [
      text({ id: 1, owner: { name: 'zq' }, author: { name: 'zq' }, ref: { url: 'zq', rank: 1 } }),
      text({ id: 2, owner: null, author: { name: 'zq' }, ref: 'zq' }),
      text({ id: 3, author: { name: 5 }, ref: { rank: 2 }, closed: true }),
    ][Number(id) - 1] ?? { ...text({ complaint: 'zq' }), isError: true },
});

async function setUp(t: TestContext) {
  const [called, answers] = [[] as string[], replies()];
  const url = await serveMcp(t, {
    'tools/list': () => {
      called.push('tools/list');
      return { tools };
    },
    'tools/call': ({ name, arguments: input }) => {
      called.push(name as string);
      return answers[name as string]?.(input as Record<string, unknown>) ?? text('ran');
    },
  });
  const sdk = await generateSdk(['--name', 'desk', '--url', url]);
  const configure = (more: object) => editConfig(sdk, more);
  const learn = (...args: string[]) => toolbind(['learn', '--sdk', sdk, ...args]);
  called.length = 0;
  return { sdk, called, answers, configure, learn };
}

const IMPORT = `import * as desk from './servers/desk/index.js';\n`;
/** The value of an expression, which must be the same on Node and in the sandbox. */
async function evaluate(sdk: string, expression: string) {
  const sandboxed = JSON.parse(await succeed(runInSandbox(`return ${expression}`, ['--sdk', sdk])));
  const onNode = await succeed(runScript(sdk, `${IMPORT}console.log(JSON.stringify(${expression}));`));
  assert.deepEqual(JSON.parse(onNode), sandboxed);
  return sandboxed;
}

test('alone, it calls only allowed read-only tools that need no argument, and stores no data', async (t) => {
  const { sdk, called, configure, learn } = await setUp(t);
  configure({ policy: { deny: ['desk.get_private'] } });
  assert.match(await succeed(learn()), /12 tools, 6 with a typed result, 1 paged/);
  const harmless = ['get_free_form', 'get_motd', 'get_picture', 'get_profile', 'get_stats', 'list_tickets'];
  // The server is asked first, since a tool may have become a write.
  assert.deepEqual(called, ['tools/list', ...harmless]);

  const files = readTree(sdk);
  assert.equal(JSON.parse(files['learned/desk.json']).format, 1);
  assert.match(files['typescript/servers/desk/getProfile.ts'], /Learned from sample replies/);
  assert.match(files['rust/desk/src/types.rs'], /Learned from sample replies/);
  for (const [file, content] of Object.entries(files)) assert.doesNotMatch(content, /zq|48151623/i, file);

  await succeed(toolbind(['generate', '--out', sdk]));
  await succeed(learn());
  assert.deepEqual(readTree(sdk), files);
});

test('TypeScript refuses a misspelt field, and takes a reply that differs', async (t) => {
  const { sdk, answers, learn } = await setUp(t);
  const misspelt = [
    '(await desk.getProfile()).address.ctiy',
    '(await desk.getProfile()).friends.someone.snice',
    '(await desk.getStats()).vistis',
    '(await desk.getFreeForm()).modo',
    '(await desk.getMotd()).lenght',
    '(await desk.getPicture())[0].mimeTpye',
    'for await (const ticket of desk.listTickets.items()) ticket.titel',
  ].join(';\n');
  const right = misspelt.replace(/ctiy|snice|vistis|modo|lenght|mimeTpye|titel/g, (wrong) => {
    const names = ['city', 'since', 'visits', 'mood', 'length', 'mimeType', 'title'];
    return names.find((name) => [...name].sort().join() === [...wrong].sort().join()) ?? wrong;
  });
  await succeed(learn());
  writeFile(sdk, 'typescript/servers/use.ts', `import * as desk from './desk/index.js';\n${right}`);
  await succeed(typecheck(sdk));
  writeFile(sdk, 'typescript/servers/use.ts', `import * as desk from './desk/index.js';\n${misspelt}`);
  assert.equal((await typecheck(sdk)).stdout.match(/Property '\w+' does not exist/g)?.length, 7);
  const checked = await runInSandbox('return (await desk.getProfile()).lgoin', ['--sdk', sdk, '--tsc', tsc]);
  assert.deepEqual([checked.status, /'lgoin' does not exist/.test(checked.stderr)], [1, true]);

  assert.deepEqual(await evaluate(sdk, 'await desk.getStats()'), { visits: 48151623, top: 'zq' });
  answers.get_profile = () => text({ login: 7, address: null });
  answers.get_stats = () => ({ content: [], structuredContent: { result: 'none today' } });
  const differing = await evaluate(sdk, '[await desk.getProfile(), await desk.getStats()]');
  assert.deepEqual(differing, [{ login: 7, address: null }, 'none today']);

  // The samples had `tickets` and `next_cursor`, and paging must not rely on them.
  answers.list_tickets = ({ cursor }) => text(cursor ? { rows: [2] } : { rows: [1], nextCursor: 'on' });
  const walk = 'const all = []; for await (const row of desk.listTickets.items()) all.push(row); return all';
  assert.deepEqual(await evaluate(sdk, `await (async () => { ${walk} })()`), [1, 2]);
});

test('Rust refuses a misspelt field, and takes a reply that differs', async (t) => {
  const { sdk, answers, learn } = await setUp(t);
  await succeed(learn());
  await succeed(learn('desk.get_ticket', '{"id": 1}', '{"id": 2}'));
  answers.get_profile = () => text({ login: 7, karma: 1.5, address: ['Paris'], added: true });
  answers.get_motd = () => text('[1]');
  const program = `
    use desk_mcp::{runtime::serde, *};
    use futures::TryStreamExt;

    #[derive(serde::Deserialize)]
    #[serde(crate = "self::serde")]
    struct Own { visits: u32 }

    #[tokio::main]
    async fn main() -> Result<(), Error> {
        let desk = Client::new()?;
        let profile = desk.get_profile(GetProfileInput::new()).await?;
        assert_eq!((profile.login, profile.karma, profile.address), (None, Some(1.5), None));
        assert_eq!(profile.extra["added"], true);
        assert_eq!(desk.get_motd(GetMotdInput::new()).await?, "[1]");
        assert_eq!(desk.get_stats(GetStatsInput::new()).await?.top.as_deref(), Some("zq"));
        assert_eq!(desk.get_stats(GetStatsInput::new()).decode::<Own>().await?.visits, 48151623);
        let ticket = desk.get_ticket(GetTicketInput::new(3)).await?;
        assert!(matches!(ticket.ref_, Some(Ref::Object(RefObject { rank: Some(2.0), .. }))));
        assert_eq!((ticket.owner, ticket.author.unwrap().name), (None, None));
        let tickets: Vec<Ticket> = desk.list_tickets(ListTicketsInput::new()).items().try_collect().await?;
        println!("{:?}", Vec::from_iter(tickets.into_iter().filter_map(|ticket| ticket.title)));
        Ok(())
    }`;
  assert.equal(await succeed(runRust(sdk, ['desk'], program)), '["zq1", "zq2"]\n');
  await assert.rejects(buildRust(sdk, ['desk'], program.replace('.karma', '.kamra')), /no field `kamra`/);
});

test('samples merge over runs and keep their names, and a failed call teaches nothing', async (t) => {
  const { sdk, learn } = await setUp(t);
  const names = () => readTree(sdk)['rust/desk/src/types.rs'].match(/(struct|enum|type) \w+|\w+\(Ref\w+\)/g);
  await succeed(learn('desk.getTicket', '{"id": 1}', '{"id": 2}'));
  const before = names();
  const { status, stderr } = await learn('desk.get_ticket', '{"id": 9}', '{"id": 3}');
  assert.deepEqual([status, /desk\.get_ticket: .*complaint/.test(stderr)], [5, true]);
  assert.deepEqual(
    names()?.filter((name) => name !== 'enum AuthorName'),
    before,
  );

  const ticket = JSON.parse(readTree(sdk)['learned/desk.json']).tools.get_ticket;
  assert.deepEqual(Object.keys(ticket.fields), ['author', 'closed', 'id', 'owner', 'ref']);
  assert.deepEqual(ticket.optional, ['closed', 'owner']);
  assert.deepEqual(ticket.fields.author.fields.name.types, ['string', 'number']);
});

test('the types within a result keep their names when it turns out to be null or prose at times', async (t) => {
  const { sdk, answers, learn } = await setUp(t);
  // Builders are in a module of their own, and a result that stops being a struct has none.
  const names = () => new Set(readTree(sdk)['rust/desk/src/types.rs'].match(/(?<=^pub (struct|enum|type) )\w+/gm));
  answers.get_motd = () => text([{ author: { home: { city: 'a' } } }]);
  await succeed(learn());
  for (const reply of [{ content: [] }, text('nothing today')]) {
    const before = names();
    answers.get_profile = answers.get_motd = () => reply;
    await succeed(learn());
    const after = names();
    assert.deepEqual(
      [...before].filter((name) => !after.has(name)),
      [],
    );
  }
  assert.match(readTree(sdk)['typescript/servers/desk/getProfile.ts'], /Output = string \| \{.*\} \| null/s);
});

test('run --learn learns from every page, also of a script that fails, and makes no call of its own', async (t) => {
  const { sdk, called } = await setUp(t);
  const script =
    'for await (const ticket of desk.listTickets.items()) console.log(ticket.title); throw new Error("no")';
  await runInSandbox(script, ['--sdk', sdk]);
  assert.equal(fs.existsSync(path.join(sdk, 'learned')), false);
  called.length = 0;

  const { status, stdout, stderr } = await runInSandbox(script, ['--sdk', sdk, '--learn']);
  assert.deepEqual([status, stdout, called], [1, 'zq1\nzq2\n', ['list_tickets', 'list_tickets']]);
  assert.match(stderr, /learned from desk\.list_tickets/);
  assert.match(readTree(sdk)['typescript/servers/desk/listTickets.ts'], /late\?: boolean/);
  await succeed(toolbind(['generate', '--out', sdk, '--check']));
});

test('an output schema in toolbind.json wins and is checked, also for JSON sent as text', async (t) => {
  const { sdk, called, configure, learn } = await setUp(t);
  await succeed(learn());
  const schema = (key: string) => ({ outputSchema: object({ [key]: { type: 'number' } }, [key]) });
  configure({ settings: { desk: { tools: { get_stats: schema('visits'), get_profile: schema('login') } } } });
  await succeed(toolbind(['generate', '--out', sdk]));
  assert.doesNotMatch(readTree(sdk)['typescript/servers/desk/getStats.ts'], /learned|top/i);
  const both = '[(await desk.getStats()).visits, await desk.getProfile().catch((error) => [error.kind, error.path])]';
  assert.deepEqual(await evaluate(sdk, both), [48151623, ['decode', 'login']]);

  called.length = 0;
  const { status, stderr } = await learn('desk.get_stats');
  assert.deepEqual([status, /declares its result/.test(stderr), called], [2, true, []]);
});

test('bad input is refused before any call', async (t) => {
  const { sdk, called, learn } = await setUp(t);
  const refused = async (running: ReturnType<typeof learn>, message: RegExp) => {
    const { status, stderr } = await running;
    assert.match(stderr, message);
    assert.deepEqual([status, called], [2, []]);
  };
  await refused(learn('desk.get_ticket', '{"id": 1}', '{id: 2}'), /not JSON/);
  await refused(learn('desk.get_tikcet'), /nearest: +desk\.get_ticket/);
  await refused(toolbind(['learn', '--', 'toolbind', 'demo', 'rooms']), /kept in an SDK folder/);
  writeFile(sdk, 'learned/desk.json', '{"format": 2}');
  await refused(learn(), /desk\.json has format 2/);
  writeFile(sdk, 'learned/desk.json', '{"tools": {"get_motd": {"types": ["strnig"]}}}');
  await refused(learn(), /desk\.json is not valid/);
});
