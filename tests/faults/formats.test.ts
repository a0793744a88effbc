/** Holds the readers of text in Rust and on Node to the same values and the same failures. */
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import path from 'node:path';
import { after, test } from 'node:test';
import { inspect, isDeepStrictEqual } from 'node:util';
import { buildSync } from 'esbuild';
import '../../runtime/typescript/src/node/install.js';
import { parseExactly } from '../../runtime/typescript/src/big-integers.js';
import { FORMATS, ParseError, parse, parseBlocks, readsAsError } from '../../runtime/typescript/src/formats/index.js';
import { root, targetDir } from '../support/folders.js';
import { seeded } from '../support/random.js';
import { python } from '../support/servers.js';
import { startDriver } from './driver.js';
import { CASES } from './formats/cases.js';

const SEED = Number(process.env.SEED ?? 1);
const TEXTS = Number(process.env.TEXTS ?? 2000);

const driver = startDriver([path.join(targetDir, 'debug/fault-driver')]);
after(() => driver.end('eof'));

function readOnNode({ texts, format }) {
  const outcome = { readsAsError: readsAsError(texts.join('\n')) };
  try {
    const { value, format: found, amidProse } = parseBlocks(texts, { format, bigInts: true });
    return { ...outcome, value, format: found, amidProse };
  } catch (error) {
    if (!(error instanceof ParseError)) throw error;
    return { ...outcome, error: error.message };
  }
}

/** Fails with the first few inputs for which `isRight(input, node, rust)` does not hold. */
async function check(inputs, isRight) {
  const blocks = inputs.map(({ text, format }) => ({ texts: [text].flat(), format }));
  const reply = driver.send({ op: 'parse', inputs: blocks }).reply;
  const onNode = blocks.map(readOnNode);
  const inRust = (await reply).value.map(({ json, ...rest }) => (json ? { ...rest, value: parseExactly(json) } : rest));
  const outcomes = inputs.map((input, at) => ({ input, node: onNode[at], rust: inRust[at] }));
  const wrong = outcomes.filter(({ input, node, rust }) => !isRight(input, node, rust));
  assert.equal(wrong.length, 0, inspect(wrong.slice(0, 10), { depth: 6, maxStringLength: 500 }));
  return onNode;
}

for (const [name, cases] of Object.entries(CASES)) {
  test(`both runtimes read ${name}`, () =>
    check(cases, ({ expected, error, readsAsError = false }, node, rust) => {
      if (!isDeepStrictEqual(node, rust) || node.readsAsError !== readsAsError) return false;
      return error ? error.test(node.error ?? '') : isDeepStrictEqual(node, { ...expected, readsAsError });
    }));
}

test('what the real Python prints comes back as its data, and no start of it passes for data', async () => {
  const script = path.join(root, 'tests/faults/formats/printed.py');
  const lines = execFileSync(python, [script, String(SEED), String(TEXTS / 4)], {
    encoding: 'utf8',
    maxBuffer: 2 ** 28,
  });
  const printed = lines.trim().split('\n').map(parseExactly);
  assert.equal(printed.length, TEXTS / 4);
  await check(printed, ({ data }, ...both) => both.every(({ value }) => isDeepStrictEqual(value, data)));

  const random = seeded(SEED);
  const cut = printed.map(({ text }) => ({ text: [...text].slice(0, random([...text].length)).join('') }));
  await check(cut, (_, ...both) => both.every(({ error }) => error));
});

test('the runtimes agree on texts that are damaged at random', async () => {
  const random = seeded(SEED);
  const pick = (choices) => choices[random(choices.length)];
  const samples = Object.values(CASES).flatMap((cases) => cases.filter(({ text }) => text.length < 200));
  const pieces = [...'[]{}()<>"\'\\|,;:-#.1e \t\n\n\r\u00a0é😀', '```', '</a>', 'NaN', 'Error: ', '[1]', '\n\n'];
  const damage = (text) => {
    const characters = [...text];
    for (let edits = random(3); edits >= 0; edits--) {
      const other = random(8) === 0 ? `\n${[pick(samples).text].flat().join('\n')}` : pick(pieces);
      characters.splice(random(characters.length + 1), random(3), ...(random(3) ? [other] : []));
    }
    return characters.join('');
  };
  const inputs = Array.from({ length: TEXTS }, () => {
    const { text, format } = pick(samples);
    return { text: [text].flat().map(damage), format: random(6) ? format : pick(FORMATS) };
  });
  const outcomes = await check(inputs, ({ format }, node, rust) => {
    // The two YAML parsers draw the line between odd and invalid in slightly different places.
    if (format === 'yaml' && [node, rust].some(({ error }) => error?.includes('not valid YAML'))) return true;
    return isDeepStrictEqual(node, rust);
  });
  for (const format of FORMATS)
    assert.ok(
      outcomes.some((outcome) => outcome.format === format),
      `nothing was ${format}`,
    );
});

test('a text past the size limit is refused', () => {
  assert.throws(() => parse('é'.repeat(2 ** 25 + 1)), /larger than 64 MiB/);
  const text = `a: ${'b'.repeat(2 ** 23)}`;
  return check([{ text, format: 'yaml' }], (_, ...both) => both.every(({ error }) => /larger than 8 MiB/.test(error)));
});

test('without `bigInts`, Node gives a rounded number, and its digits in `json`', () => {
  const { value, json } = parse("{'id': 9007199254740993}");
  assert.deepEqual([value, json], [{ id: 9007199254740992 }, '{"id":9007199254740993}']);
});

test('without the parsers, Node reads JSON and Python, and says what to install for the rest', () => {
  const contents = `import { parse } from './runtime/typescript/src/formats/index.js';
    import './runtime/typescript/src/node/install.js';
    console.log(parse("Ids: [1]").value[0], parse("[True]").value[0]);
    for (const format of ['csv', 'yaml', 'markdown']) {
      try { parse('|a|\\n|-|', { format }); } catch (error) { console.log(error.help); }
    }`;
  const stdin = { contents, resolveDir: root };
  const external = ['csv-parse', 'js-yaml', 'markdown-it'];
  const [bundle] = buildSync({
    stdin,
    external,
    bundle: true,
    platform: 'node',
    format: 'esm',
    write: false,
  }).outputFiles;
  // The top of the file system has no `node_modules`.
  const options = { input: bundle.text, cwd: path.parse(root).root, env: {}, encoding: 'utf8' } as const;
  assert.match(
    execFileSync(process.execPath, ['--input-type=module'], options),
    /^1 true\n.*install csv-parse@.*\n.*install js-yaml@.*\n.*install markdown-it@/,
  );
});
