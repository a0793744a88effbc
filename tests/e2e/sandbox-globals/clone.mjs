class Point {
  x = 1;
}
const buffer = Uint8Array.of(1, 2, 3, 4).buffer;
const original = {
  primitives: [1, -0, 'a', 2n, null, undefined, Object(1), Object('s')],
  sparse: Object.assign(Array(3), { 1: 'b', extra: true }),
  instance: new Point(),
  parsed: JSON.parse('{"__proto__": {"a": 1}}'),
  date: new Date(0),
  pattern: /a/gi,
  map: new Map([[{ k: 1 }, new Set([[1]])]]),
  views: [new Uint16Array(buffer, 2, 1), new DataView(buffer, 1)],
  errors: [Object.assign(new RangeError('r', { cause: { why: 1 } }), { dropped: true }), new Error()],
  get computed() {
    return 3;
  },
  [Symbol('dropped')]: 1,
};
original.self = original;

const copy = structuredClone(original);
console.log(copy);
console.log(Object.keys(original).filter((key) => copy[key] === original[key]));
console.log(copy.self === copy, copy.views[0].buffer === copy.views[1].buffer, copy.views[0].buffer === buffer);
console.log(structuredClone(buffer, { transfer: [buffer] }), buffer.byteLength);

for (const value of [Math.max, Symbol('s'), Promise.resolve(), new WeakMap(), new Proxy({}, {})]) {
  try {
    console.log(structuredClone({ value }));
  } catch (error) {
    console.log(error.name, error.code, error instanceof DOMException, error.message.endsWith('could not be cloned.'));
  }
}
