class Point {
  static origin = 0;
  x = 1;
  #hidden = 2;
  get hidden() {
    return this.#hidden;
  }
}
class Pixel extends Point {}
class Registry extends Map {}
class List extends Array {}
class Day extends Date {}
class Failure extends Error {}
class QuotaError extends Error {
  name = 'QuotaError';
  status = 429;
}
const Custom = class {
  [Symbol.for('nodejs.util.inspect.custom')]() {
    return 'custom\ntext';
  }
};

const parent = { children: [] };
parent.children.push({ parent, siblings: parent.children });
const shared = { a: 1 };
const rejected = Promise.reject(new Error('no'));
rejected.catch(() => {});

const values = [
  [Point, Pixel, class {}, new Pixel(), new (class {})(), Pixel.prototype, new Custom()],
  [() => {}, async function load() {}, function* walk() {}, async function* stream() {}, Math.max, Math.max.bind(null)],
  [Object.assign(function named() {}, { a: 1 }), Object.setPrototypeOf(() => {}, null)],
  [new Registry([[{ k: 1 }, new Set([1])]]), new Map(), new Set(), new WeakMap(), new WeakSet(), Map.prototype],
  [List.of(1, 2), new List(), Array(3), Object.assign([1], { 5: 2, extra: true }), Array(2 ** 31)],
  [new Date(0), new Date(Number.NaN), new Day(0), Object.assign(new Date(0), { a: 1 }), /a\/[b]/giu],
  [Object(1), Object('ab'), Object(true), Object(1n), Object(Symbol('s')), Object.assign(Object('ab'), { x: 1 })],
  [new Uint8Array(), new Uint8Array(120), Float64Array.of(-0, 1.5), BigInt64Array.of(1n)],
  [Uint8Array.of(1, 255).buffer, new ArrayBuffer(0), new DataView(new ArrayBuffer(2))],
  [Object.create(null), Object.assign(Object.create(null), { a: 1 }), Object.create(Object.create(null))],
  [Object.create({ inherited: 1 }), Object.setPrototypeOf([1], null), { constructor: 'text' }, { constructor: Point }],
  [{ [Symbol.toStringTag]: 'Own' }, Math, JSON, [1].values(), (function* () {})()],
  [JSON.parse('{"__proto__": 1, "a-b": 2, "$a": 3, "1": 4, "": 5, "it\'s": 6, "é": 7}'), { [Symbol('k\n')]: 1 }],
  [
    Object.defineProperties(
      {},
      { a: { get() {}, enumerable: true }, b: { set() {}, enumerable: true }, c: { value: 1 } },
    ),
  ],
  [parent, [shared, shared], new Proxy({ a: 1 }, {}), new Proxy([1], {})],
  [Promise.resolve({ a: 1 }), new Promise(() => {}), rejected],
  [new Error(), new TypeError('two\nlines'), new Failure('f'), new QuotaError('q'), new Error('e', { cause: shared })],
  [new AggregateError([new RangeError('r')], 'all'), Object.assign(new Error('coded'), { code: 'E', data: [1] })],
  [["'", '\'"', '\'"`', '\'"${', '\\ \b\t\n\v\f\r\0\x1b\x7f\x9f\xa0', '\ud800 \udc00 🙂', 'x'.repeat(11_000)]],
  [{ text: 'a line that is long enough\r\n'.repeat(4) }, { a: { b: { c: { d: { e: { f: [1] } } } } } }],
];
for (const value of values.flat()) {
  console.log(value);
  console.log({ nested: [value] });
}
