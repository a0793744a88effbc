/** Scripts in the forms that models write, and the errors that they get. */
import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { runInSandbox } from '../support/index.js';

async function run(script) {
  const { stdout, stderr, status } = await runInSandbox(script, ['--json']);
  assert.notEqual(stdout, '', stderr);
  const outcome = JSON.parse(stdout);
  assert.equal(status, outcome.error ? 1 : 0, stdout);
  return outcome;
}

const COUNT = "(await docs.searchDocs({ query: 'matrix' })).hits.length";
const FENCE = '```';

const GIVE_FOUR = {
  'a top-level return': `if (true) return ${COUNT};\nthrow new Error('not reached');`,
  'a last expression': `const count: number = ${COUNT};\ncount;`,
  'a last promise': "docs.searchDocs({ query: 'matrix' }).then((page) => page.hits.length)",
  "a server's index": `import * as manual from './servers/docs/index.js';\n${COUNT.replace('docs.', 'manual.')}`,
  "a tool's file": `import { searchDocs as find, type Hit } from './servers/docs/searchDocs.js';
    const hits: Hit[] = (await find({ query: 'matrix' })).hits; hits.length`,
  'a type imported as a value': `import { searchDocs, SearchDocsInput } from '../sdk/typescript/servers/docs';
    (await searchDocs({ query: 'matrix' } satisfies SearchDocsInput)).hits.length`,
  'the client': `import { callMcpTool, closeMcp } from './client.js';
    const { hits } = await callMcpTool('docs', 'search_docs', { query: 'matrix' }); await closeMcp(); hits.length`,
  'a dynamic import': `const docs = await import('./servers/docs/index.js'); ${COUNT}`,
  'a fence': `${FENCE}typescript\nreturn ${COUNT}\n${FENCE}`,
  'an indented fence': `\n    ${FENCE}ts\n    return ${COUNT}\n    ${FENCE}\n  `,
  'a fence in prose, with CRLF': `Voilà:\r\n\r\n${FENCE}\r\nreturn ${COUNT}\r\n${FENCE}\r\nThat counts them.`,
  'a fence after a word': `Script:\n${FENCE}js\nreturn ${COUNT}${FENCE}`,
  'a fence inside a comment': `/*\n${FENCE}\nreturn 5\n${FENCE}\n*/\n${COUNT}`,
  'a BOM and a hashbang': `\ufeff#!/usr/bin/env tsx\n${COUNT}`,
  'an arrow function': `async () => {\n  return ${COUNT};\n}`,
  'an uncalled main': `const limit = 4;\nfunction unused() {}\nasync function main() { return Math.min(limit, ${COUNT}); }`,
  'an uncalled arrow': `export const go = async (): Promise<number> => ${COUNT};`,
  'a default export': `export default async function () { return ${COUNT}; }`,
  'a default export by name': `const go = async () => ${COUNT};\nexport default go;`,
  'a default export that is called': `export default async function main() { return ${COUNT}; }\nawait main();`,
  'a call above its function': `main();\nasync function main() { return ${COUNT}; }`,
  'enums, namespaces and parameter properties': `enum Size { Small = 3, Large } namespace Unit { export const one = 1; }
    abstract class Base<T> { constructor(protected readonly value: T) {} }
    class Count extends Base<number> { get total() { return <number>this.value! * Unit.one; } }
    Math.min(new Count(Size.Large).total, ${COUNT})`,
  "Node's names on paths that don't run": `if (typeof other !== 'undefined') other.go();
    try { return ${COUNT}; } catch { process.exit(1); }`,
};

describe('runs once, and gives its result', { concurrency: 4 }, () => {
  for (const [name, script] of Object.entries(GIVE_FOUR)) {
    it(name, async () => {
      const { result, error, calls } = await run(script);
      assert.deepEqual([result, error, calls.length], [4, null, 1]);
    });
  }
});

it('a helper that a working script leaves unused is not called', async () => {
  const { calls } = await run(`const count = ${COUNT};\nasync function unused() { await rooms.listRooms(); }`);
  assert.equal(calls.length, 1);
});

it('a result keeps what plain JSON would lose', async () => {
  const script = "({ map: new Map([['a', 1]]), set: new Set([2]), big: 3n, error: new TypeError('four') })";
  assert.deepEqual((await run(script)).result, {
    map: { a: 1 },
    set: [2],
    big: 3,
    error: { name: 'TypeError', message: 'four' },
  });
});

it('a Map keeps its order and every entry, at any depth', async () => {
  const script = `const ranks = new Map([[503, 90], ['b', 2], ['404', new Map([[2, 'x'], [1, undefined]])], [200, 1]]);
    ({ all: [ranks], alike: new Map([[1, 'number'], ['1', 'string']]) })`;
  const json = '{"all":[{"503":90,"b":2,"404":{"2":"x","1":null},"200":1}],"alike":[[1,"number"],["1","string"]]}';
  assert.equal((await runInSandbox(script)).stdout, `${json}\n`);
  assert.ok((await runInSandbox(script, ['--json'])).stdout.includes(`"result":${json}`));
});

it('a value that JSON has no way to write gets a note', async () => {
  const { result, notes } = await run("({ fine: null, mean: 0 / 0, rest: [1 / 0, new Date('never'), /a/] })");
  assert.deepEqual(result, { fine: null, mean: null, rest: [null, null, {}] });
  assert.deepEqual(notes, [
    '`mean` in the result is NaN, which JSON shows as null; 4 values in all are lost in this way',
  ]);
});

it('a damaged date is invalid, and one in an unknown form gets a note', async () => {
  const { result, notes } = await run(`['Jan 15 23:59:60 2024', '2024-01-15 22:30:00-08', 'due Jan 15 2024']
    .map((text) => new Date(text).toJSON())`);
  assert.deepEqual(result, [null, '2024-01-16T06:30:00.000Z', '2024-01-15T00:00:00.000Z']);
  assert.equal(notes.length, 1);
  assert.match(notes[0], /"due Jan 15 2024" is in an unusual form/);
});

// The script, the error's kind, the text at its line and column, and words in its message or help.
const ERRORS = [
  ['const a = 1;\nconst b = ;', 'syntax', ';', 'Unexpected token'],
  ['let a = 1;\nlet a = 2;', 'syntax', 'a = 2;', 'already been declared'],
  [`${FENCE}\n1\n${FENCE}\nor\n${FENCE}\n2\n${FENCE}`, 'syntax', '2', 'more than one block'],
  [`${COUNT};\ndcos.searchDocs({})`, 'unknown_name', 'dcos.searchDocs({})', 'nearest: docs'],
  [`${COUNT};\ndocs.search_docs({})`, 'unknown_name', 'docs.search_docs({})', 'nearest: searchDocs'],
  ["import * as r from './servers/room/index.js'", 'unknown_name', "'./servers/room/index.js'", 'nearest: rooms'],
  ["import {\nlistRoom\n} from './servers/rooms'; listRoom()", 'unknown_name', 'listRoom', 'nearest: listRooms'],
  ['const { getPages } = docs', 'unknown_name', 'getPages } = docs', 'nearest: getPage'],
  ["callMcpTool(\n'docs', 'search')", 'unknown_name', "'docs', 'search')", 'nearest: search_docs'],
  ['docs.getPage.items({})', 'unknown_name', 'docs.getPage.items({})', 'does not page'],
  ["import docs from './servers/docs'; docs", 'import', "docs from './servers/docs'; docs", 'import * as docs'],
  [`Né:\n${FENCE}ts\ntype A = {};\nenum B { C }\nconst é: any = ['😀'][1]; é.x\n${FENCE}`, 'thrown', 'é.x', "'x'"],
  ["if (1) {\n  throw 'plain'\n}", 'thrown', "throw 'plain'", "Uncaught 'plain'"],
  ["setTimeout(() => {\n  JSON.parse('{')\n}, 1)", 'thrown', "parse('{')", 'SyntaxError'],
  ['console.log(1);\nconst a = [][0].x;', 'thrown', '[][0].x', "'x'"],
  ["await fetch('x')", 'thrown', "fetch('x')", 'go through tools'],
  ["const id = 'x';\nawait docs.getPage({\n  id: String(id),\n})", 'tool', 'docs.getPage({', 'docs.get_page'],
  ["docs.getPage({ id: 'x' });\nconsole.log(1)", 'tool', "docs.getPage({ id: 'x' });", 'docs.get_page'],
  [
    "for await (const _ of\ndocs.searchDocs.items({ query: '' }));",
    'tool',
    "docs.searchDocs.items({ query: '' }));",
    '',
  ],
  ["docs.searchDocs({ querry: 'a' })", 'invalid_arguments', 'docs', 'valid keys are query, component, detail, cursor'],
  ['docs.searchDocs({ query: 7 })', 'invalid_arguments', 'docs', 'at `query`: 7 is not of type "string"'],
  ["docs.searchDocs({ query: 'a', component: 'x' })", 'invalid_arguments', 'docs', '"algebra","units","statistics"'],
  ["rooms.setVolume({ roomId: 'room-01', level: 101 })", 'invalid_arguments', 'rooms', 'at `level`: 101 is greater'],
];

describe('says what is wrong, and where', { concurrency: 4 }, () => {
  for (const [script, kind, place, words] of ERRORS) {
    it(JSON.stringify(script), async () => {
      const { error, calls } = await run(script);
      assert.equal(error.kind, kind, error.message);
      assert.equal(error.text, script.split('\n')[error.line - 1]);
      assert.equal([...error.text].slice(error.column - 1, error.column - 1 + place.length).join(''), place);
      assert.ok(`${error.message} ${error.help}`.includes(words), JSON.stringify(error));
      if (['syntax', 'unknown_name', 'import'].includes(kind)) assert.deepEqual(calls, []);
    });
  }
});

it('a promise in the result is an error, not an empty object', async () => {
  assert.match((await run('({ rooms: rooms.listRooms() })')).error.message, /`rooms` in the result is a promise/);
});

it('lazy results that are read as an array say how to read them', async () => {
  for (const script of ['for (const id of rooms.listRooms.items()) id', 'rooms.listRooms.pages().map(String)']) {
    assert.match((await runInSandbox(script)).stderr, /help: .*`for await`/);
  }
  assert.doesNotMatch((await runInSandbox('({}).map(String)')).stderr, /for await/);
  assert.equal((await runInSandbox('(await Array.fromAsync(rooms.listRooms.items())).length')).stdout, '23\n');
});
