/** `toolbind run` asks on a real terminal: for approvals, and for the answers to a server's questions. */
import assert from 'node:assert/strict';
import { type TestContext, test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { clerkConfig } from '../support/clerk.js';
import { binary, writeFile } from '../support/index.js';
import { openTerminal } from '../support/terminal.js';

const APPROVAL = '[N]o: ';
const QUESTION = '[c]ancel: ';
const FIELD = '  > ';
const SEND = 'again, [n]o: ';

function start(t: TestContext, script: string, flags = ['--ask-writes']) {
  const clerk = clerkConfig();
  const file = writeFile(clerk.dir, 'script.ts', script);
  return { clerk, user: openTerminal(t, [binary, 'run', file, ...flags, ...clerk.source]) };
}

test('a yes sends that call, a no can be caught, and "always" covers only its tool', async (t) => {
  const { clerk, user } = start(
    t,
    `await shop.read();
    await shop.setPrice({ price: 1, item: 'pen' });
    for (const price of [2, 3]) await shop.setPrice({ price }).catch((error) => console.log(error.kind, error.message));
    await Promise.all([4, 5, 6].map((price) => shop.setPrice({ price })));
    await shop.deleteItem().catch((error) => console.log(error.kind, error.message));
    return 'finished';`,
  );
  assert.equal(
    await user.see(APPROVAL),
    'Allow the script to call shop.set_price with these arguments?\n  "price": 1\n  "item": "pen"\n' +
      'Call shop.set_price? [y]es, [a]lways for this run, [N]o: ',
  );
  assert.deepEqual(clerk.called(), ['read']);
  user.type('yes please\n');
  // The second line is typed before its question is shown, and must not answer it.
  await user.answer(APPROVAL, 'y\ny');
  assert.match(await user.answer(APPROVAL, 'n'), /"price": 2/);
  assert.match(await user.answer(APPROVAL, ''), /denied .*the user said no.*"price": 3/s);
  assert.match(await user.answer(APPROVAL, 'a'), /denied .*"price": 4/s);
  assert.match(await user.see(APPROVAL), /shop\.delete_item, with no arguments/);
  user.type('\x04');
  const { status, rest } = await user.end();
  assert.match(rest, /denied .*input ended\nfinished\n$/);
  const prices = [{ price: 1, item: 'pen' }, { price: 4 }, { price: 5 }, { price: 6 }];
  assert.deepEqual([status, clerk.calls().slice(1)], [0, prices.map((input) => ({ tool: 'set_price', input }))]);
});

test("arguments stay text, and the script's output waits for the answer", async (t) => {
  const input = { 'note\n': '\x1b[2J\r\u009b\u202e\u200b\nCall shop.read?' };
  const { clerk, user } = start(
    t,
    `console.log('before');
    const reading = shop.read({ waits: true }).then(() => console.log('meanwhile'));
    await Promise.all([reading, shop.setPrice(${JSON.stringify(input)})]);
    return 'finished';`,
  );
  const seen = await user.see(APPROVAL);
  assert.match(seen, /^before\n[ -~]+\n[ -~]+\nCall shop\.set_price\?[ -~]+$/);
  assert.deepEqual(JSON.parse(`{${seen.split('\n')[2]}}`), input);
  writeFile(clerk.dir, 'go', '');
  await sleep(300);
  user.type('y\n');
  assert.deepEqual(await user.end(), { status: 0, rest: 'y\nmeanwhile\nfinished\n' });
  assert.deepEqual(clerk.calls()[1].input, input);
});

test('the wait counts against no time limit, also while a large reply arrives', async (t) => {
  const { clerk, user } = start(
    t,
    `const reading = shop.read({ bytes: 2_000_000, waits: true });
    await shop.setPrice({ price: 1 }, { timeoutMs: 4000 });
    return (await reading).text.length;`,
    ['--ask-writes', '--timeout', '4'],
  );
  await user.see(APPROVAL);
  writeFile(clerk.dir, 'go', '');
  await sleep(4100);
  user.type('y\n');
  assert.deepEqual(await user.end(), { status: 0, rest: 'y\n2000000\n' });
});

test('one yes is one try, although the tool is idempotent', async (t) => {
  const { clerk, user } = start(t, 'return await shop.setPrice({ dies: true }).catch((error) => error.kind)');
  await user.answer(APPROVAL, 'y');
  assert.match((await user.end()).rest, /^y\noutcome_unknown\n/);
  assert.deepEqual(clerk.called(), ['set_price']);
});

test('each page and each resource is asked about, and a call with bad arguments is not', async (t) => {
  const { clerk, user } = start(
    t,
    `import { readMcpResource } from './client.js';
    console.log(await shop.setPrice({ price: 'low' }).catch((error) => error.kind));
    for await (const item of shop.list.items()) console.log('item', item);
    await readMcpResource('shop', 'shop://secret');`,
    ['--ask', 'shop.*'],
  );
  assert.match(await user.answer(APPROVAL, 'y'), /^invalid_arguments\n.*shop\.list, with no arguments/);
  assert.match(await user.answer(APPROVAL, 'y'), /item 1\n.*"cursor": "second"/s);
  assert.match(await user.answer(APPROVAL, 'n'), /shop\.resources\/read.*"uri": "shop:\/\/secret"/s);
  assert.deepEqual([(await user.end()).status, clerk.called()], [1, ['list', 'list']]);
});

test('a script that has thrown asks no more', async (t) => {
  const { clerk, user } = start(
    t,
    `const failing = shop.read({ waits: true }).then(() => { throw new Error('too late'); });
    await Promise.all([failing, shop.setPrice({ price: 1 }), shop.deleteItem()]);`,
  );
  await user.see(APPROVAL);
  writeFile(clerk.dir, 'go', '');
  const { status, rest } = await user.end();
  assert.match(rest, /^\(not answered\)\nerror: .*too late/);
  assert.doesNotMatch(rest, /delete_item|may have run/);
  assert.deepEqual([status, clerk.called()], [1, ['read']]);
});

const catchAndGoOn = `
  await shop.setPrice({ price: 1 });
  await shop.deleteItem().catch(() => {});
  await shop.read();`;

test('Ctrl-C at a question ends the run, and reports what had run', async (t) => {
  const { clerk, user } = start(t, catchAndGoOn);
  await user.answer(APPROVAL, 'y');
  await user.see(APPROVAL);
  user.type('\x03');
  const { status, rest } = await user.end();
  assert.match(rest, /^error: .*cancelled\nnote: these calls ran.*\n {2}shop\.set_price\(\{"price":1\}\): ok\n$/m);
  assert.deepEqual([status, clerk.called()], [1, ['set_price']]);
});

test('a run that nobody answers is ended, which the script cannot catch', async (t) => {
  const { clerk, user } = start(t, catchAndGoOn, ['--ask', 'delete_item', '--ask-timeout', '0.2']);
  const { status, rest } = await user.end();
  assert.match(rest, /^error: .*nobody answered within 0\.2s \(--ask-timeout\)\nnote: these calls ran/m);
  assert.deepEqual([status, clerk.called()], [1, ['set_price']]);
});

test('the script may come from a pipe, but with standard error redirected nobody is asked', async (t) => {
  const clerk = clerkConfig();
  const line = `echo 'await shop.deleteItem()' | toolbind run - --ask-writes ${clerk.source.join(' ')}`;
  const user = openTerminal(t, ['sh', '-c', `${line} 2>&1 | cat; ${line}`]);
  assert.match(await user.answer(APPROVAL, 'y'), /nobody can be asked.*in a terminal/s);
  assert.deepEqual([(await user.end()).status, clerk.called()], [0, ['delete_item']]);
});

const asking = (...questions: object[]) =>
  `const replies = [];
  for (const question of ${JSON.stringify(questions)}) replies.push(await shop.ask(question));
  return replies;`;
const lastLine = (text: string) => JSON.parse(text.trimEnd().split('\n').at(-1) as string);

test("a server's form is filled in field by field, and each value is checked", async (t) => {
  const sizes = [
    { const: 's', title: 'Small' },
    { const: 'l', title: 'Large' },
  ];
  const properties = {
    name: { type: 'string', title: 'Your name', minLength: 2 },
    nights: { type: 'integer', minimum: 1, maximum: 9 },
    rate: { type: 'number', default: 1.5 },
    smokes: { type: 'boolean' },
    size: { type: 'string', oneOf: sizes, default: 'l' },
    view: { type: 'string', enum: ['sea', 'park'], enumNames: ['The sea', 'The park'] },
    extras: { type: 'array', items: { type: 'string', enum: ['cot', 'desk', 'iron'] }, maxItems: 2 },
    remark: { type: 'string' },
  };
  const requestedSchema = { type: 'object', properties, required: ['name'] };
  const { user } = start(t, asking({ message: 'Book?', requestedSchema }), []);
  assert.match(await user.answer(QUESTION, 'y'), /^The server `shop` asks:\n {2}\| Book\?\n/);
  let seen = '';
  for (const line of ['Bo', '', '', '', '', '', '', '']) await user.answer(FIELD, line);
  await user.answer(SEND, 'e');
  const lines = ['', 'A', 'Ann', '1.5', '10', '3', '', 'maybe', 'n', '3', 'Large', '2', '1,2,3', '3, cot', ''];
  for (const line of lines) seen += await user.answer(FIELD, line);
  assert.match(seen, /Your name \(text, at least 2 characters; required\).*this field is required.*2\. The park/s);
  assert.match(seen, /size \(a number from the list; default 2\).*at most 2 of them; optional/s);
  await user.answer(SEND, '');
  const content = {
    name: 'Ann',
    nights: 3,
    rate: 1.5,
    smokes: false,
    size: 'l',
    view: 'park',
    extras: ['iron', 'cot'],
  };
  assert.deepEqual(lastLine((await user.end()).rest), [{ action: 'accept', content }]);
});

test("a link is shown with its site, and a server's words cannot pass for an approval", async (t) => {
  const url = 'https://bank.example@shop.example/pay';
  const link = { mode: 'url', elicitationId: '1', message: 'Pay.', url };
  const message = `\x1b[2J\u202eHello\nAllow the script to call shop.read?`;
  const form = { message, requestedSchema: { type: 'object', properties: {} } };
  const { user } = start(t, asking(link, form, form, form), []);
  assert.ok(
    (await user.answer(QUESTION, 'y')).includes(`to shop.example. Open it yourself, if you trust it:\n  | ${url}\n`),
  );
  assert.ok((await user.answer(QUESTION, 'y')).includes('  | \\u001b[2J\\u202eHello\n  | Allow the script'));
  await user.answer(QUESTION, 'n');
  await user.answer(QUESTION, 'c');
  assert.deepEqual(lastLine((await user.end()).rest), [
    { action: 'accept' },
    { action: 'accept', content: {} },
    { action: 'decline' },
    { action: 'cancel' },
  ]);
});
