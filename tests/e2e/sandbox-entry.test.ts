/** What runs is what the script says: no example from a string, and no function twice or unasked. */
import assert from 'node:assert/strict';
import { it } from 'node:test';
import { runInSandbox, serveShop } from '../support/index.js';

async function run(t, script) {
  const { source, called } = await serveShop(t);
  const { stdout, stderr } = await runInSandbox(script, ['--json', ...source]);
  assert.notEqual(stdout, '', stderr);
  const { result, error, notes = [] } = JSON.parse(stdout);
  return { result, error, notes, writes: called.filter((name) => name === 'delete_item').length };
}

function each(title, cases, check) {
  it(title, { concurrency: 4 }, async (t) => {
    await Promise.all(cases.map((script) => t.test(JSON.stringify(script), async (t) => check(await run(t, script)))));
  });
}

const WRITE = 'await shop.deleteItem()';
const READ = 'shop.listItems()';
const MAIN = `async function main() { ${WRITE}; return 'done'; }\n`;
const fenced = (language = '') => `\n\`\`\`${language}\n${WRITE}\n\`\`\`\n`;

each(
  'a fence amid code is a syntax error',
  [
    `await shop.unmarked({ body: \`To reset:\n${fenced('js')}\` });`,
    `const notes = \`To reset:${fenced()}\`;`,
    `if (false) String.raw\`To reset:${fenced()}\`;`,
    `\`To reset, run this:${fenced('ts')}\``,
    `/* To undo:${fenced('ts')}*/\nshop.unmarked({ body: 'x'`,
    `cosnt notes = "To reset the shop:${fenced()}"`,
    `shop.unmarked({ body: 'To reset:\n~~~\n${WRITE}\n~~~\n' })`,
    `const limit = 3${fenced('ts')}`,
    `Here it is:${fenced('ts')}return limit`,
    `'To reset the shop:${fenced()}'`,
    `${fenced('ts')}})`,
    `// To reset:${fenced('ts')}shop.unmarked();`,
    `/* one */ shop.unmarked(); /* two */${fenced('ts')}`,
    `for await (const item of all) console.log(item)${fenced('ts')}`,
  ],
  ({ error, writes }) => {
    assert.deepEqual([error?.kind, writes], ['syntax', 0]);
    assert.match(error.help, /a fence is taken off only/);
  },
);

each(
  'a fence amid prose is taken off',
  [
    `I'll call \`shop.deleteItem({ id })\` on src/*.ts (once):${fenced('ts')}It returns {} when done; that's all.`,
    `## Plan\n1. call deleteItem();\n- then stop;\n\n**Code:**${fenced('js')}Output:\n\`\`\`json\n{ "a": 1 }\n\`\`\``,
    `let me try that again:${fenced()}deleteItem() takes no arguments here\nNote: limit = 1\n{ "gone": 1 }`,
    `Plan\n====\ntry this${fenced('ts')}=> done`,
    `// cleanup.ts${fenced('ts')}/* prints nothing */`,
    `for each item, we call the tool deleteItem()${fenced('ts')}`,
    `这个脚本调用deleteItem()：${fenced('ts')}`,
  ],
  ({ error, writes }) => assert.deepEqual([error, writes], [null, 1]),
);

each(
  'a function that the script runs is not run again',
  [
    `${MAIN}await main(); return main;`,
    `${MAIN}const go = main; await go(); export default main;`,
    `${MAIN}Promise.resolve().then(main); export default main;`,
    `${MAIN}setTimeout(main, 20); main`,
    `${MAIN}${READ}.then(() => main.call(null)); return main;`,
    `${MAIN}const start = () => main(); await start(); export default main;`,
    `${MAIN}await main(); export default main.bind(null);`,
    `const job = { async run() { ${WRITE}; } }; await job.run(); export default job.run;`,
    `${WRITE}; shop.deleteItem`,
    `${MAIN}await main(); export default () => main();`,
    `${MAIN}await main(); export default async function start() { return await main(); }`,
    `const job = () => async () => ${WRITE}; const first = job(); await first(); job(); return first;`,
    `const job = () => () => shop.deleteItem(); const first = job(); await first(); return first;`,
  ],
  ({ result, error, notes, writes }) => {
    assert.deepEqual([error, writes], [null, 1]);
    assert.ok(result === 'done' || /did not call/.test(notes[0]), 'it ends in silence');
  },
);

each(
  'a function is not run unasked, and a note says so',
  [
    `${MAIN}const pending = ${READ};`,
    `${MAIN}const pending = Promise.resolve().then(() => ${READ});`,
    `${MAIN}async function check() {} const checked = check();`,
    `${MAIN}const timer = setTimeout(() => {}, 1);`,
    `${MAIN}const printed = console.log('hello');`,
    `${MAIN}console.log(await ${READ});`,
    `${MAIN}if (false) await main(); export default main;`,
    `async function remove(id) { ${WRITE}; } [].forEach(remove); export default remove;`,
  ],
  ({ result, error, notes, writes }) => {
    assert.deepEqual([result, error, writes], [null, null, 0]);
    assert.match(notes[0], /did not call `(main|remove)`/);
  },
);

each(
  'a function that has not run is called',
  [
    `const since = new Date(), twice = (n) => n * 2; const limit = twice(2);\n${MAIN}`,
    `${MAIN}await ${READ}; const go = main; export default go;`,
    `${MAIN}export default main.bind(null);`,
    `${MAIN}await ${READ}; export default main.bind(null);`,
    `${MAIN}export default () => main();`,
    `${MAIN}const logged = (work) => (...all) => work(...all); logged(() => 1)(); return logged(main);`,
    `${MAIN}function later(work) { function go() { return work(); } return go; } const [a, b] = [Date, main].map(later); a(); b`,
    `${MAIN}const jobs = []; for (const work of [Date, main]) jobs.push(async () => work()); await jobs[0](); jobs[1]`,
    `const beat = setInterval(() => {}, 5); export default async () => { ${WRITE}; clearInterval(beat); return 'done'; }`,
  ],
  (outcome) => assert.deepEqual(outcome, { result: 'done', error: null, notes: [], writes: 1 }),
);

it('a default export is evaluated where it stands', async (t) => {
  const script = 'const order = []; export default (order.push(1), order); order.push(2);';
  assert.deepEqual((await run(t, script)).result, [1, 2]);
});

it('a closure that may have run gets a note, even beside output', async (t) => {
  const script = `const job = () => async (id) => console.log(${WRITE}); await job()(); export default job();`;
  const { notes, writes } = await run(t, script);
  assert.equal(writes, 1);
  assert.match(notes[0], /made from the same code/);
});

it('a second run of `main` through the called function gets a note', async (t) => {
  const { notes, writes } = await run(t, `${MAIN}await main(); export default async () => [await main()];`);
  assert.equal(writes, 2);
  assert.match(notes[0], /`main` ran again/);
});

it("a fresh closure's error is the script's", async (t) => {
  const script = "const check = (n) => () => { if (n) throw new Error('too many'); }; check(0)(); return check(1);";
  assert.match((await run(t, script)).error.message, /too many/);
});

it("a function's text can be run elsewhere", async (t) => {
  const script = 'function outer(a) { const inner = (b) => () => b * 2; return inner(a)() + 1; } return String(outer);';
  assert.equal(new Function(`return ${(await run(t, script)).result}`)()(3), 7);
});
