const names = ['Zoe', 'adam', 'Émile', 'eve', 'Adam', 'room-10', 'room-2', '_x', '10', '9', 'ß', 'ss', '北京', ''];
for (const options of [undefined, { numeric: true }, { sensitivity: 'base' }, { sensitivity: 'accent' }]) {
  console.log(names.toSorted((a, b) => a.localeCompare(b, undefined, options)).join());
}
const numbers = [0, -0, 7, -1234.5, 1234567.8915, 1.005, 0.0004, 999.9996, 1e21, 1e-9, Number.NaN, -1 / 0];
for (const options of [
  undefined,
  { maximumFractionDigits: 0 },
  { minimumFractionDigits: 2, maximumFractionDigits: 2 },
]) {
  console.log(numbers.map((number) => number.toLocaleString('en-US', options)).join(' '));
}
for (const date of ['2024-03-05T00:07:09Z', '2031-12-25T12:00:00Z', '1999-01-31T23:59:59Z', 'no'].map(
  (text) => new Date(text),
)) {
  console.log(date.toLocaleString(), date.toLocaleDateString('en', { timeZone: 'UTC' }), date.toLocaleTimeString());
}
