/** Seeded arguments, each with the JSON that it means. It imports nothing, so that the sandbox can run its text. */
export function randomArguments(seed, count) {
  let state = seed;
  const next = (limit) => {
    state = (state * 69_621) % 2_147_483_647;
    return state % limit;
  };
  const oneOf = (choices) => choices[next(choices.length)];
  class Secretive {
    #id = 1;
    get id() {
      return this.#id;
    }
  }
  class Point {
    x = 1;
    move = () => {};
  }
  const circular = {};
  circular.self = circular;
  const shared = { a: 1 };
  const texts = [
    ['a"\\\n', 'a"\\\n'],
    ['é😀', 'é😀'],
    ['cut \ud83d', 'cut \ufffd'],
    ['\ude00 tail', '\ufffd tail'],
    ['\\ud83d', '\\ud83d'],
    ['__proto__', '__proto__'],
  ];
  const sendable = [
    ...texts,
    ...[null, true, 0, -1.5, 1e-7, 2 ** 53, 1e18, 1e300].map((plain) => [plain, plain]),
    [-0, 0],
    [12n, 12],
    [Object(2n), 2],
    [Object('boxed \ud83d'), 'boxed \ufffd'],
    [Object(false), false],
    [new Date(86_400_000), '1970-01-02T00:00:00.000Z'],
    [new URL('http://example.test/a b'), 'http://example.test/a%20b'],
    [Float32Array.of(0.5, 2), [0.5, 2]],
    [BigInt64Array.of(3n), [3]],
    [new Point(), { x: 1 }],
    [new (class Empty {})(), {}],
    [Object.create(null), {}],
    [{ toJSON: () => new Set([1]) }, [1]],
    [{ gone: undefined }, {}],
    [new Map([[7, 'seven']]), { 7: 'seven' }],
    [
      [shared, shared],
      [{ a: 1 }, { a: 1 }],
    ],
  ];
  const unsendable = [
    Number.NaN,
    Number.NEGATIVE_INFINITY,
    Object(Number.NaN),
    new Date('never'),
    Promise.resolve(1),
    new TypeError('no'),
    /pattern/,
    new Map([[{}, 1]]),
    new Map([
      [1, 1],
      ['1', 2],
    ]),
    new WeakMap(),
    new ArrayBuffer(2),
    new DataView(new ArrayBuffer(2)),
    new URLSearchParams('a=1'),
    [1].values(),
    (async function* () {})(),
    () => 1,
    Symbol('s'),
    new Secretive(),
    Object.create({ inherited: 1 }),
  ].map((value) => [value, '']);
  unsendable.push(
    [[1, undefined], '[1]'],
    [new Array(1), '[0]'],
    [circular, '.self'],
    [Float64Array.of(Number.NaN), '[0]'],
  );

  /** `faults` gets the path of each part that can't be sent. */
  function make(path, depth, faults) {
    if (depth > 2 || next(3) === 0) {
      if (next(6) > 0) return oneOf(sendable);
      const [value, within] = oneOf(unsendable);
      faults.push(path + within);
      return [value];
    }
    const kind = next(4);
    if (kind < 2) {
      const items = Array.from({ length: kind === 0 ? next(4) : 1 }, (_, at) =>
        make(`${path}[${at}]`, depth + 1, faults),
      );
      const given = items.map(([value]) => value);
      return [kind === 0 ? given : new Set(given), items.map(([, meant]) => meant)];
    }
    const members = texts.filter(() => next(3) === 0).map((key) => [key, make(`${path}.${key[1]}`, depth + 1, faults)]);
    const side = (which) => members.map(([key, value]) => [key[which], value[which]]);
    return [kind === 2 ? new Map(side(0)) : Object.fromEntries(side(0)), Object.fromEntries(side(1))];
  }

  return Array.from({ length: count }, (_, n) => {
    const faults = [];
    const [value, meant] = make('value', 0, faults);
    return { input: { n, value }, meant: { n, value: meant }, fault: faults[0] };
  });
}
