/** Evaluates many cases in one run of the sandbox and one of Node, and compares the answers. */
import assert from 'node:assert/strict';
import { run, runInSandbox, succeed } from '../../support/index.js';
import type { Case } from './case.js';

const REFUSAL = /^RangeError: .+ is not supported in the sandbox; .+/;

/** A script that prints a line for each expression: its value as JSON, or its error. */
const scriptFor = (expressions: string[]) => `
  console.log(${JSON.stringify(expressions)}.map((expression) => {
    try {
      return JSON.stringify([(0, eval)(expression)]);
    } catch (error) {
      return error.name + ': ' + error.message;
    }
  }).join('\\n'));`;

/** Node 20 departs from the standard, and from later versions, in what `hour12` means. This says it in another way. */
const withoutHour12 = (code: string) =>
  code.replace(/"?hour12"?: ?(true|false)/, (_, value) => `hourCycle: '${value === 'true' ? 'h12' : 'h23'}'`);

async function answers(expressions: string[], zone: string | undefined) {
  const flags = ['--max-output', '20MB', '--max-script-size', '20MB', ...(zone ? ['--time-zone', zone] : [])];
  const env = { TZ: zone ?? 'UTC', LC_ALL: 'en_US.UTF-8' };
  const printed = await Promise.all([
    succeed(run(process.execPath, ['-'], { env, input: scriptFor(expressions.map(withoutHour12)) })),
    succeed(runInSandbox(scriptFor(expressions), flags, { env: { TZ: 'Asia/Tokyo' } })),
  ]);
  const [onNode, inSandbox] = printed.map((text) => text.trimEnd().split('\n'));
  assert.deepEqual([onNode.length, inSandbox.length], [expressions.length, expressions.length]);
  return new Map(expressions.map((code, index) => [code, { node: onNode[index], sandbox: inSandbox[index] }]));
}

/** Errors are worded differently, so only their kind counts. */
const gist = (answer: string) => (answer.startsWith('[') ? answer : answer.split(':')[0]);

/**
 * Asserts that each case gives Node's answer. Up to the share `mayRefuse` of them may be refused as not supported.
 * Gives the counts, as a sentence.
 */
export async function assertSameAsNode(cases: Case[], { mayRefuse = 0, zone = undefined as string | undefined } = {}) {
  const found = await answers(
    [...new Set(cases.flatMap(({ code, offset }) => (offset ? [code, offset] : [code])))],
    zone,
  );
  const answerTo = (code: string) => ({ code, node: '', sandbox: '', ...found.get(code) });
  const hasSameRules = ({ offset }: Case) => !offset || answerTo(offset).node === answerTo(offset).sandbox;
  const judged = cases.filter(hasSameRules).map(({ code }) => answerTo(code));
  const refused = judged.filter(({ sandbox }) => REFUSAL.test(sandbox));
  const wrong = judged.filter(({ node, sandbox }) => !REFUSAL.test(sandbox) && gist(node) !== gist(sandbox));
  const some = (list: object[]) =>
    `${list.length} of ${cases.length}, such as ${JSON.stringify(list.slice(0, 8), null, 1)}`;

  assert.ok(wrong.length === 0, `answers differ: ${some(wrong)}`);
  assert.ok(refused.length <= cases.length * mayRefuse, `too many were refused: ${some(refused)}`);
  // Two versions of the tz database differ in few places. Many differences would be a fault of ours.
  const unjudged = cases.filter((each) => !hasSameRules(each)).map(({ offset = '' }) => answerTo(offset));
  assert.ok(unjudged.length <= cases.length * 0.03, `offsets differ: ${some(unjudged)}`);
  return `${judged.length - refused.length} as on Node, ${refused.length} refused, ${unjudged.length} with other zone rules`;
}
