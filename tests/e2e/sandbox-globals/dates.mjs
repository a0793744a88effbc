let state = 20_240_115;
function below(limit) {
  state = (state * 48_271) % 2_147_483_647;
  return state % limit;
}
const pick = (choices) => choices[below(choices.length)];
const two = (limit) => String(below(limit)).padStart(2, '0');
const digits = (count) => Array.from({ length: count }, () => pick('0001234567899')).join('');

// Months, days and hours go a little past their range.
const year = () => pick(['2024', '2024', '1999', '1970', '1900', '0000', '0001', '0099', '9999', digits(4)]);
const date = () => `${year()}-${two(14)}-${two(33)}`;
const clock = () => `${two(26)}:${two(60)}:${two(60)}`;
const fraction = () => pick(['', `.${digits(3)}`, `.${digits(6)}`, `.${digits(1 + below(9))}`]);
const sign = () => pick('+-');
const offset = () => sign() + two(15) + pick(['', '00', '30', ':00', ':45', `:${two(60)}`]);
const zone = () =>
  pick(['UTC', 'GMT', 'Z', 'UT', 'EST', 'EDT', 'CST', 'CDT', 'MST', 'MDT', 'PST', 'PDT', 'CET', 'IST']);
const month = () => pick('Jan Feb Mar Apr May Jun Jul Aug Sept Oct Nov December JAN feb'.split(' '));
const weekday = () => pick(['Mon', 'Tue', 'Sat', 'Thursday']);
const half = () => pick(['AM', 'PM', 'pm']);

const FORMS = {
  'Postgres, Python str': () => `${date()} ${clock()}${fraction()}${pick(['', offset(), offset()])}`,
  'MySQL, SQLite, BigQuery': () =>
    pick([date(), `${date()} UTC`, `${date()} ${clock()}${fraction()}${pick(['', ' UTC'])}`]),
  'SQL Server offset': () => `${date()} ${clock()}.${digits(7)} ${offset()}`,
  'SQL Server text': () =>
    `${month()} ${below(33)} ${year()} ${below(14)}:${two(60)}${pick(['', ' ', ':00:123'])}${half()}`,
  Oracle: () =>
    `${two(33)}-${month()}-${pick([two(100), year()])}${pick(['', ` ${clock()}`, ` 10.30.00.000 ${half()}`])}`,
  ISO: () => `${date()}T${pick([clock() + fraction(), clock().slice(0, 5), '24:00:00'])}${pick(['', 'Z', offset()])}`,
  'long year': () => `${sign()}${pick(['000000', '275760', '271821', digits(6)])}${date().slice(4)}T${clock()}Z`,
  'ctime, git': () => `${weekday()} ${month()} ${below(33)} ${clock()} ${year()}${pick(['', ` ${offset()}`])}`,
  Go: () => `${date()} ${clock()}${fraction()} ${sign()}${two(13)}00 ${zone()}${pick(['', '', ' m=+0.01'])}`,
  'RFC 2822': () => `${weekday()}, ${two(33)} ${month()} ${year()} ${clock()} ${pick([zone(), offset()])}`,
  JavaScript: () => `${weekday()} ${month()} ${two(33)} ${year()} ${clock()} GMT${offset()} (Pacific Time)`,
  'offset with seconds': () => `${date()} ${clock()}${sign()}${clock()}`,
  'leap second': () => `${date()}${pick(' T')}23:59:60${pick(['', 'Z'])}`,
  'Python logging': () => `${date()} ${clock()},${digits(3)}`,
  'Unix date': () => `${weekday()} ${month()} ${String(below(33)).padStart(2)} ${clock()} ${zone()} ${year()}`,
  'named zone': () => `${date()} ${clock()}${fraction()} ${pick([zone(), 'America/New_York', 'BC', `UTC${offset()}`])}`,
  'no seconds': () => `${date().replaceAll('-', pick('-/.'))} ${clock().slice(0, 5)}${pick(['', 'Z', offset()])}`,
  'no time': () => pick([`${month()} ${below(33)}, ${year()}`, `${month()} ${year()}`, `${date().slice(0, 7)}`]),
  'no day': () => pick([clock() + fraction(), `${below(9)} days, ${clock()}`]),
  compact: () => pick([`2024${two(14)}${two(33)}`, `${date()}T${clock()}Z`.replace(/[-:]/g, ''), `17${digits(8)}`]),
  slashes: () => `${below(14)}/${below(33)}/${pick([year(), two(100)])}, ${below(14)}:${two(60)} ${half()}`,
};

const show = (text) => console.log(`${JSON.stringify(text)} ${Date.parse(text)} ${new Date(text).getTime()}`);
for (const text of ['0000-00-00', '0000-00-00 00:00:00', '2024-01-15 22:30:00-08', 'infinity', '', '2024', '2024-02'])
  show(text);
for (const make of Object.values(FORMS)) for (let count = 0; count < 200; count++) show(make());

// `Date` is still the same in every other way.
const text = '2024-01-15 22:30:00-08:00';
class Deadline extends Date {}
const deadline = new Deadline(text);
console.log(deadline, deadline instanceof Deadline, deadline instanceof Date, Deadline.parse(text));
console.log(Date, Date.name, Date.length, Date.parse.name, Date.parse.length, Object.keys(Date), typeof Date(text));
console.log(new Date().constructor === Date, Object.getPrototypeOf(new Date()) === Date.prototype);
console.log(Object.prototype.toString.call(new Date()), [text].map(Date.parse), Date.parse(), new Date(2024, 0, '15'));
const standIns = [[text], Object(text), { toString: () => text }, { [Symbol.toPrimitive]: () => text }];
for (const value of [...standIns, { valueOf: () => 5 }, new Date(1234), null, undefined, true, 1.5, {}]) {
  console.log(new Date(value), Date.parse(value));
}
