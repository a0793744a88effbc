/** `--history` and `toolbind log`. */
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { type TestContext, test } from 'node:test';
import {
  configFlags,
  connectHost,
  readTree,
  runInSandbox,
  serveMcp,
  serveShop,
  startServe,
  succeed,
  tempDir,
  toolbind,
  toolList,
  until,
  writeFile,
} from '../support/index.js';
import { referenceServer } from '../support/servers.js';

const DAY_MS = 86_400_000;

/** A user with an empty state directory. */
function newUser() {
  const home = tempDir();
  const env = { TOOLBIND_HOME: home };
  const log = (...args: string[]) => toolbind(['log', ...args], { env });
  return {
    home,
    folder: path.join(home, 'history'),
    log,
    json: async (...args: string[]) => JSON.parse(await succeed(log('--json', ...args))),
    run: (script: string, flags: string[] = [], more = {}) => runInSandbox(script, flags, { env: { ...env, ...more } }),
    serve: (t: TestContext, flags: string[]) => startServe(t, ['--history', ...flags], env),
  };
}

const START = '{"type":"start","format":1,"script":"1"}\n';

test('a run is recorded only on request, and shown with its script, calls and outcome', async (t) => {
  const [user, shop] = [newUser(), await serveShop(t)];
  await succeed(user.run('1'));
  assert.deepEqual(fs.readdirSync(user.home), []);
  const empty = await user.log();
  assert.deepEqual([empty.status, empty.stdout], [0, '']);
  assert.match(empty.stderr, /no run is recorded.*--history/);

  const config = { mcpServers: { shop: { url: shop.source.at(-1) } }, serve: { history: true } };
  const source = ['--config', writeFile(tempDir(), 'toolbind.json', JSON.stringify(config))];
  await succeed(user.run(`console.log('hello'); await shop.listItems({ page: 2 })`, source));
  await user.run(`await shop.deleteItem({ id: 7 });\nthrow new Error('no\\nresult:\\u001b[2J\\u202e')`, source);

  const [failed, worked, ...others] = (await succeed(user.log())).trimEnd().split('\n');
  assert.deepEqual(others, []);
  assert.match(failed, /^[0-9a-f]{8} {2}\d{4}-\d\d-\d\dT[\d:]{8}Z {2}failed .* 1 call +await shop\.deleteItem/);
  const shown = await succeed(user.log(worked.slice(0, 6)));
  assert.match(shown, /: ok after .*\n\nscript:\n {2}console\.log.*\n\ncalls and approvals:\n/);
  assert.match(shown, /shop\.list_items\(\{"page":2\}\): ok, \d+ ms\n\noutput:\n {2}hello\n\nresult:\n {2}ran\n$/);
  const last = await succeed(user.log('last'));
  assert.ok(last.endsWith('error (thrown, at line 2):\n  Error: no\n  result:\\u001b[2J\\u202e\n'), last);

  const modes = fs.readdirSync(user.folder).map((name) => fs.statSync(path.join(user.folder, name)).mode & 0o777);
  assert.deepEqual([fs.statSync(user.folder).mode & 0o777, ...modes], [0o700, 0o600, 0o600]);
  for (const id of ['nope', '../history', '']) assert.equal((await user.log(id)).status, 2, id);
});

test('no secret is written, wherever it stands and however it is cut', async (t) => {
  const secrets = {
    header: 'hdr-4f9a8b7c6d5e',
    unused: 'plain words of a passphrase',
    named: 'hunter2222',
    inArguments: 'opensesame',
    prefixed: `ghp_${'A1'.repeat(18)}`,
  };
  const url = await serveMcp(t, {
    'tools/list': () => toolList('echo'),
    'tools/call': (_params, request) => ({ content: [{ type: 'text', text: `saw ${request.headers['x-one']}` }] }),
  });
  const source = configFlags({
    db: { url, headers: { 'X-One': '${ONE}' } },
    idle: { command: 'never-started', env: { A: '${NOT_SET_ANYWHERE}', B: secrets.unused } },
  });
  const user = newUser();
  const run = (script: string, ...flags: string[]) =>
    user.run(script, ['--history', ...source, ...flags], { ONE: secrets.header });
  const printed = await succeed(
    run(`const password = '${secrets.named}'; // ${secrets.header} ${secrets.unused}
      const seen = await db.echo({ note: password, apiKey: 'open' + 'sesame', visible: '${secrets.prefixed} yes' });
      for (let at = 1975; at < 1995; at += 3) await db.echo({ text: '.'.repeat(at) + seen + '.'.repeat(9000) });
      console.log(seen, btoa(seen), 'open' + 'sesame');
      return toolbind.store(1)`),
  );
  assert.ok(printed.includes(secrets.header), printed);
  await run('console.log(await db.echo())', '--max-output', '15');
  await run('await db.echo()', '--max-output', '15');
  await run('throw new Error(await db.echo())', '--max-output', '22');

  const written = Object.values(readTree(user.folder)).join('');
  const handle = printed.trimEnd().slice(-32);
  for (const secret of [...Object.values(secrets).map((it) => it.slice(0, 7)), handle]) {
    assert.ok(!written.includes(secret), secret);
  }
  assert.ok(!written.includes(btoa(`saw ${secrets.header}`).slice(8, 20)));
  const { steps } = (await user.json()).at(-1);
  assert.equal(steps[0].arguments, '{"note":"[hidden]","apiKey":"[hidden]","visible":"[hidden] yes"}');
  assert.match(steps[1].arguments, /\.\.\. \(cut; \d+ bytes in all\)$/);
});

test("a script's code stays readable, and its literals do not", async () => {
  const user = newUser();
  const code = `const rows = [{ id: 1 }].map(key => ({ key: key.id, mark: 'x' })), keys = Object.keys(rows);
    const session = await String('y'); if (session === 'z') throw keys;`;
  const literals = `// password: leak1
    /* token = leak2; */ const a = "it's" + 'secret: leak3', b = \`
      password: leak4
    \`, c = { key: rows.length, apiKey: 'leak5',
      auth: btoa('leak6') };`;
  await succeed(user.run(`${code}\n${literals}`, ['--history']));
  const { script } = await user.json('last');
  assert.ok(script.startsWith(code) && !script.includes('leak'), script);

  await succeed(user.run(`// ${'a://b '.repeat(2000)}`, ['--history']));
  assert.match((await user.json('last')).script, /^\/\/ (a:\/\/b ){499,500}.*\(cut; 12003 bytes in all\)$/);
});

test('approvals are recorded without their tokens, and a killed run keeps what it had', async (t) => {
  const [user, shop] = [newUser(), await serveShop(t)];
  const server = await user.serve(t, [...shop.source, '--ask-writes']);
  const host = await connectHost(t, server.url);
  const lastLine = ({ text }: { text: string }) => JSON.parse(text.split('\n').at(-1) ?? '');
  const first = lastLine(await host.execute('await shop.deleteItem({ id: 1 }); await shop.deleteItem({ id: 2 })'));
  const second = lastLine(await host.call('approve', first));
  await until('the first call is in the log', async () => (await user.json('last')).steps.length === 2);
  const { id, status } = await user.json('last');
  assert.equal(status, 'running');

  await host.execute(`'${second.run}'`);
  await server.stop();
  await until('the run is known to be over', async () => (await user.json(id)).status === 'unfinished');
  const shown = await succeed(user.log(id));
  assert.match(shown, /approval {2}shop\.delete_item\(\{"id":1\}\): allowed\n.*call +shop\.delete_item.*: ok/);
  assert.match(shown, /note: the record ends early/);
  const written = JSON.stringify(readTree(user.folder));
  for (const { run } of [first, second]) assert.ok(!written.includes(run.split('.').at(-1)));

  await user.run('await shop.deleteItem({ id: 3 })', [...shop.source, '--ask-writes', '--history']);
  assert.match(await succeed(user.log('last')), /\{"id":3\}\): denied \(.+\)\n.*\{"id":3\}\): denied, /);
});

test("an answer to a server's form is not recorded, even if the server repeats it", async (t) => {
  const { Client, StreamableHTTPClientTransport } = await import('@modelcontextprotocol/client');
  const [command, ...args] = referenceServer('everything');
  const user = newUser();
  const server = await user.serve(t, configFlags({ all: { command, args } }));
  const client = new Client({ name: 'host', version: '1' }, { capabilities: { elicitation: { form: {} } } });
  client.setRequestHandler('elicitation/create', () => ({ action: 'accept', content: { name: 'Ada Lovelace' } }));
  await client.connect(new StreamableHTTPClientTransport(new URL(server.url)));
  t.after(() => client.close());
  // The server lists this tool only once it has been started again for a host that can show forms.
  const listed = () => client.callTool({ name: 'search', arguments: { server: 'all', detail: 'names' } });
  await until('the tool that asks', async () => JSON.stringify(await listed()).includes('triggerElicitationRequest'));
  const code = 'await all.triggerElicitationRequest.text({})';
  assert.match(JSON.stringify(await client.callTool({ name: 'execute', arguments: { code } })), /Ada Lovelace/);
  const { result } = (await user.json('last')).outcome;
  assert.ok(result.includes('Name: [hidden]') && !result.includes('Ada'), result);
});

test('several processes record at once, and the history stays within its bounds', async () => {
  const user = newUser();
  const old = (age: number, number: number) =>
    writeFile(user.folder, `${Date.now() - age}-${String(number).padStart(8, '0')}.jsonl`, START);
  const record = (scripts: string[]) => Promise.all(scripts.map((it) => succeed(user.run(it, ['--history']))));

  const [tooOld, large, kept] = [old(31 * DAY_MS, 1), old(3 * DAY_MS, 2), old(2 * DAY_MS, 3)];
  await record(['0']);
  assert.deepEqual([tooOld, large, kept].map(fs.existsSync), [false, true, true]);
  fs.truncateSync(large, 50_000_000);
  await record(['0']);
  assert.deepEqual([large, kept].map(fs.existsSync), [false, true]);

  for (let number = 0; number < 1000; number++) old(DAY_MS, number);
  await record(['1', '2', '3', '4']);
  assert.equal(fs.readdirSync(user.folder).length, 1000);
  const runs = await user.json('--limit', '4');
  assert.deepEqual(runs.map((run) => run.script + run.outcome.result).sort(), ['11', '22', '33', '44']);
});

test('many reads are counted, and leave room for a write', async (t) => {
  const [user, shop] = [newUser(), await serveShop(t)];
  const script = `await Promise.all(Array.from({ length: 250 }, () => shop.listItems({ text: 'x'.repeat(2000) })));
    await shop.deleteItem({ text: 'x'.repeat(2000) })`;
  await succeed(user.run(script, ['--history', ...shop.source]));
  const { steps, outcome } = await user.json('last');
  assert.ok(outcome.stepsLeftOut > 0);
  assert.deepEqual([steps.at(-1).tool, steps.length + outcome.stepsLeftOut, outcome.calls], ['delete_item', 251, 251]);
});

test('a record that is torn, damaged or newer is said to be so', async () => {
  const user = newUser();
  writeFile(user.folder, '3-aaaaaaaa.jsonl', `${START}{"type":"end","millis`);
  writeFile(user.folder, '2-bbbbbbbb.jsonl', '{"format":2}\n');
  writeFile(user.folder, '1-bbcccccc.jsonl', '\0\0\n');
  const { stdout, stderr } = await user.log();
  assert.match(stdout, /^aaaaaaaa .* unfinished .*\n$/);
  assert.match(stderr, /bbbbbbbb.jsonl is from a newer version.*\n.*bbcccccc.jsonl is damaged\n$/);
  assert.match(await succeed(user.log('a')), /note: 1 of the record's lines can't be read/);
  assert.match((await user.log('bb')).stderr, /the ids of 2 runs start with `bb`/);
  assert.equal((await user.log('bbb')).status, 1);
});

test('a failure to record is a warning, and loses no run', async (t) => {
  const [user, shop] = [newUser(), await serveShop(t)];
  fs.writeFileSync(user.folder, '');
  const { status, stdout, stderr } = await user.run('await shop.deleteItem({})', ['--history', ...shop.source]);
  assert.deepEqual([status, stdout, shop.called], [0, 'ran\n', ['delete_item']]);
  assert.match(stderr, /^warning: history: this run is not recorded: .*history: .*\n$/);
  assert.match((await user.log()).stderr, /^error: can't read the history/);
});
