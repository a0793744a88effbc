/** The sandbox's web globals, with Node as the reference. */
import assert from 'node:assert/strict';
import path from 'node:path';
import { test } from 'node:test';
import { root, run, succeed, tempDir, toolbind, writeFile } from '../support/index.js';

const dir = tempDir();
let scripts = 0;

/** Node, with the sandbox's two deliberate differences: nothing is left out, and errors have no stack. */
const preload = writeFile(
  dir,
  'preload.cjs',
  `Object.assign(require('node:util').inspect.defaultOptions, { depth: null, maxArrayLength: null, maxStringLength: null });
   Error.stackTraceLimit = 0;`,
);

const save = (source: string) => writeFile(dir, `script-${++scripts}.mjs`, source);
const inSandbox = (script: string) =>
  toolbind(['run', script, '--sdk', 'generated', '--max-output', '1MB'], { cwd: root });

async function assertSameAsNode(script: string) {
  const [expected, actual] = await Promise.all([
    succeed(run(process.execPath, ['--require', preload, script], { env: { TZ: 'UTC', LC_ALL: 'en_US.UTF-8' } })),
    succeed(inSandbox(script)),
  ]);
  assert.notEqual(expected, '');
  const [expectedLines, actualLines] = [expected.split('\n'), actual.split('\n')];
  const first = expectedLines.findIndex((line, index) => line !== actualLines[index]);
  const around = (lines: string[]) => lines.slice(Math.max(0, first - 5), first + 15).join('\n');
  if (first >= 0) assert.equal(around(actualLines), around(expectedLines));
  assert.equal(actual, expected);
}

for (const name of [
  'console',
  'values',
  'random-values',
  'url',
  'encoding',
  'clone',
  'abort',
  'locale',
  'dates',
  'loops',
]) {
  test(`${name}.mjs prints the same as on Node`, () =>
    assertSameAsNode(path.join(root, 'tests/e2e/sandbox-globals', `${name}.mjs`)));
}

test('warnings, errors, traces and failed assertions go to standard error', async () => {
  const { stdout, stderr } = await inSandbox(
    save(`console.warn('w', 1); console.error({ e: 2 }); console.trace('at %d', 3); console.log('out');
          console.assert(true, 'unseen'); console.assert(false, 'n is %d', 4); console.assert(0);`),
  );
  assert.equal(stdout, 'out\n');
  assert.equal(stderr, 'w 1\n{ e: 2 }\nTrace: at 3\nAssertion failed: n is 4\nAssertion failed\n');
});

test('timers print their label and a duration', async () => {
  const stdout = await succeed(
    inSandbox(save(`console.time('t'); console.timeLog('t', { a: 1 }); console.timeEnd('t');`)),
  );
  assert.match(stdout, /^t: [\d.]+m?s \{ a: 1 \}\nt: [\d.]+m?s\n$/);
});

test('table cells and %s leave nothing out', async () => {
  const stdout = await succeed(
    inSandbox(
      save(`console.log('%s', { a: { b: 1 } }); console.table([{ v: { a: [1, 2, 3, 4, 5, 6, 7], b: 1, c: 2 } }]);`),
    ),
  );
  const lines = stdout.split('\n');
  assert.equal(lines[0], '{ a: { b: 1 } }');
  assert.equal(lines[4], '│ 0       │ { a: [ 1, 2, 3, 4, 5, 6, 7 ], b: 1, c: 2 } │');
});

test("an error's name and message are kept as properties if they are not text", async () => {
  const script = save('console.log(Object.assign(new Error(), { name: Object.create(null), message: { a: 1 } }));');
  assert.equal(await succeed(inSandbox(script)), '[Error] { name: [Object: null prototype] {}, message: { a: 1 } }\n');
});

test('printing an iterator does not use it up', async () => {
  const stdout = await succeed(
    inSandbox(save('const keys = new Map([[1, 2]]).keys(); console.log(keys); console.log([...keys]);')),
  );
  assert.equal(stdout, '[Map Iterator] { <items unknown> }\n[ 1 ]\n');
});

test('printing a rejected promise does not handle it', async () => {
  const { status, stdout, stderr } = await inSandbox(save(`console.log(Promise.reject(new Error('lost')));`));
  assert.equal(stdout, 'Promise { <rejected> [Error: lost] }\n');
  assert.match(stderr, /lost/);
  assert.equal(status, 1);
});

test('an abort listener that throws fails the script, after the other listeners', async () => {
  const { status, stdout, stderr } = await inSandbox(
    save(`const controller = new AbortController();
          controller.signal.addEventListener('abort', () => { throw new Error('from a listener'); });
          controller.signal.addEventListener('abort', () => console.log('second'));
          controller.abort();`),
  );
  assert.equal(stdout, 'second\n');
  assert.match(stderr, /from a listener/);
  assert.equal(status, 1);
});
