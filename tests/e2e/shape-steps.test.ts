/** The Node runtime's check of a result takes steps in proportion to the result, whatever its recursive shape. */
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { checkShape } from '../../runtime/typescript/src/shape.js';
import { seeded } from '../support/random.js';

const KEYS = ['a', 'b', 'c'];
const NAMED = 3;

/** Unions whose branches all go into `next` before a later field tells them apart. */
function randomShapes(random) {
  return Array.from({ length: NAMED }, () => {
    const union = KEYS.map((key): unknown => {
      const next = { ref: random(NAMED) };
      const fields = [
        ['next', { union: [{ array: next }, { tuple: [next] }, next] }, true],
        [key, 'string', true],
        ['note', 'string', false],
      ];
      return { object: fields };
    });
    union.splice(random(union.length + 1), 0, 'integer');
    return { union };
  });
}

/** Counts each look-up of a named shape as a step, and fails at once past the most. */
function counted(named, most) {
  let steps = 0;
  return new Proxy(named, {
    get(target, key) {
      assert.ok(++steps <= most, `more than ${most} steps`);
      return target[key];
    },
  });
}

test('random recursive shapes take steps in proportion to the value', () => {
  for (let seed = 1; seed <= 200; seed++) {
    const random = seeded(seed);
    const named = randomShapes(random);
    const [fits, levels] = [random(2) === 0, 1 + random(30)];
    let value: unknown = fits ? 1 : true;
    let [expected, path] = [value, ''];
    for (let level = 0; level < levels; level++) {
      const [key, inList] = [KEYS[random(3)] as string, random(2) === 0];
      const wrap = (inner) => ({ next: inList ? [inner] : inner, [key]: 'x' });
      value = { ...wrap(value), ...(random(2) === 0 && { note: null }) };
      expected = wrap(expected);
      path = (inList ? '.next[0]' : '.next') + path;
    }
    const misfit = checkShape(value, { ref: 0 }, counted(named, 100 * levels));
    assert.equal(misfit?.path, fits ? undefined : path.slice(1), `seed ${seed}`);
    if (fits) assert.deepEqual(value, expected, `seed ${seed}`);
  }
});
