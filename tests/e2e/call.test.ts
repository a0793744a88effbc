import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { test } from 'node:test';
import { binary, type RunOptions, root, serveMcp, startDemo, succeed, toolbind, toolList } from '../support/index.js';
import { RECORDER_FLAGS } from '../support/recorder.js';

/** With no source, this uses the checkout's generated/. */
const call = (args: string[], options?: RunOptions) => toolbind(['call', ...args], { cwd: root, ...options });
const result = async (args: string[], options?: RunOptions) => JSON.parse(await succeed(call(args, options)));

test('a tool answers to its wire name and its function name, from any source', async (t) => {
  const docs = await startDemo('docs');
  t.after(docs.stop);
  const input = '{"query": "kelvin"}';
  const expected = { hits: [{ id: 'units/temperature', title: 'Temperature' }], next_cursor: null };
  assert.deepEqual(await result(['docs.search_docs', input]), expected);
  assert.deepEqual(await result(['docs.searchDocs', '-'], { input: `\ufeff${input}\r\n` }), expected);
  assert.deepEqual(await result(['docs.search_docs', input, '--url', docs.url]), expected);
  assert.deepEqual(await result(['search_docs', input, '--', 'toolbind', 'demo', 'docs']), expected);
  const saved = ['docs.search_docs', input, '--catalog', 'generated/catalogs/docs.json'];
  assert.deepEqual(await result(saved, { env: { DOCS_MCP_URL: docs.url } }), expected);
});

test('every kind of result prints as JSON', async () => {
  assert.equal((await result(['rooms.list_rooms'])).roomIds.length, 10);
  assert.equal((await result(['rooms.get_room_status', '{"roomId": "room-05"}'])).inCall, true);
  assert.match(await result(['docs.get_page', '{"id": "algebra/matrices"}']), /^# Matrices\n/);
  const [, link] = await result(['rooms.get_room_logs', '{"roomId": "room-05", "lines": 1}']);
  assert.equal(link.uri, 'rooms://room-05/log');
});

test('an integer of up to 64 bits is sent and printed exactly, and half an emoji is replaced', async () => {
  const exact =
    '{"ids":[9007199254740993,18446744073709551615,-9223372036854775807],"text":"\\" 123456789012345678901 "}';
  assert.ok((await result(['echo', exact, ...RECORDER_FLAGS])).includes(exact));
  const say = (json: string) => call(['say', JSON.stringify({ json }), ...RECORDER_FLAGS]);
  const printed = await say(exact);
  assert.deepEqual([printed.stdout.replace(/\s/g, ''), printed.stderr], [exact.replace(/\s/g, ''), '']);
  assert.match((await say('{"id":123456789012345678901}')).stderr, /^note: .*past 64 bits/);
  assert.match(await result(['echo', '{"text": "cut \\ud83d"}', ...RECORDER_FLAGS]), /"cut \ufffd"/);
});

const failures: [string[], number, RegExp][] = [
  [['docs.get_page', '{"id": "nope"}'], 5, /There is no page "nope"/],
  [['docs.serch_docs'], 2, /no tool `serch_docs`\n {2}nearest: docs\.search_docs/],
  [['dogs.get_page'], 2, /no server `dogs`\n.*docs, rooms/],
  [['get_page'], 2, /SERVER\.TOOL/],
  [['docs.get_page', '{id: 1}'], 2, /not JSON: .*column 2/],
  [['docs.get_page', '{"id": [18446744073709551617]}'], 2, /18446744073709551617 does not fit in 64 bits/],
  [['docs.get_page', '{"id":-9223372036854775809}'], 2, /does not fit in 64 bits/],
  [['docs.get_page', '{"id": 18446744073709552000}'], 2, /does not fit in 64 bits/],
  [['docs.get_page', '[]'], 2, /not an object/],
  [['docs.get_page', '--sdk', 'no-such-folder'], 2, /no-such-folder is not an SDK folder/],
  [['docs.get_page', '--catalog', 'generated/catalogs/docs.json'], 3, /DOCS_MCP_URL/],
];
for (const [args, expected, message] of failures) {
  test(`call ${args.join(' ')} exits ${expected}`, async () => {
    const { status, stdout, stderr } = await call(args);
    assert.match(stderr, message);
    assert.deepEqual([status, stdout], [expected, '']);
  });
}

test("a server's text can't steer the terminal, and keeps its value as JSON", async (t) => {
  const awkward = 'a\u001b[2Jb\u009b1mc\u202ed\re\nerror: f';
  const url = await serveMcp(t, {
    'tools/list': () => toolList('say.it', 'fail'),
    'tools/call': ({ name }) => ({ content: [{ type: 'text', text: awkward }], isError: name === 'fail' }),
  });
  const said = await succeed(call(['scripted.say.it', '--url', url]));
  assert.equal(JSON.parse(said), awkward);
  const { stderr } = await call(['fail', '--url', url]);
  assert.equal(stderr.match(/^error: /gm)?.length, 1);
  assert.match(said + stderr, /^[ -~\n]+$/);
});

test('a closed pipe is no failure', async () => {
  const child = spawn(binary, ['call', 'list_rooms', '--', binary, 'demo', 'rooms']);
  child.stdout.destroy();
  const [stderr, [status]] = await Promise.all([text(child.stderr), once(child, 'exit')]);
  assert.deepEqual([status, stderr], [0, '']);
});
