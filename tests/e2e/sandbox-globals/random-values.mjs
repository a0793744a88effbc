let state = 20_240_601;
function below(limit) {
  state = (state * 48_271) % 2_147_483_647;
  return state % limit;
}
const pick = (choices) => choices[below(choices.length)];
const several = (limit, make) => Array.from({ length: below(limit) }, make);

const PIECES = [
  'a',
  'id',
  'title',
  'Total',
  '_',
  '7',
  ' ',
  '-',
  "'",
  '"',
  '`',
  '\n',
  '\\',
  'é',
  '日本',
  '🙂',
  'a longer phrase',
];
const word = () => several(4, () => pick(PIECES.slice(0, 6))).join('');
const text = () => several(pick([3, 6, 30]), () => pick(PIECES)).join('');
const number = () => pick([1, 1, -1, 0.25, 1 / 3]) * below(10 ** below(7));
const leaf = () => pick([word, text, number, number, () => pick([null, undefined, true, 5n, new Date(below(1e9))])])();

class Row {}

function value(depth, ancestors) {
  if (depth === 0 || below(5) === 0) return ancestors.length > 0 && below(40) === 0 ? pick(ancestors) : leaf();
  const fill = (container, limit, add) => {
    several(limit, () => add(container, value(depth - 1, [...ancestors, container])));
    return container;
  };
  const setField = (object, item) => Reflect.set(object, below(8) ? word() : text(), item);
  return pick([
    () => fill({}, 3, setField),
    () => fill({}, 6, setField),
    () => fill(pick([new Row(), Object.create(null), new Error(word())]), 3, setField),
    () => fill([], 3, (array, item) => array.push(item)),
    () => fill([], 9, (array, item) => array.push(item)),
    () => fill(new Map(), 4, (map, item) => map.set(leaf(), item)),
    () => fill(new Set(), 4, (set, item) => set.add(item)),
    () => several(pick([10, 30, 130]), pick([word, number, leaf, () => below(10), () => [below(10)]])),
    () => Int16Array.from(several(20, number)),
  ])();
}

for (let index = 0; index < 1000; index++) console.log(value(1 + below(5), []));
