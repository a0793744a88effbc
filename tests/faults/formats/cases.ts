/**
 * Texts, and what the readers must make of them. A text is a string, or a list of blocks. It must read as an error
 * only where the case says so.
 */

const gives = (text, value, format, amidProse = false) => ({ text, expected: { value, format, amidProse } });
const amid = (text, value, format = 'json') => gives(text, value, format, true);
const fails = (text, error) => ({ text, error });
const as = (format, ...cases) => cases.map((one) => ({ ...one, format }));
const failure = (one) => ({ ...one, readsAsError: true });
const python = (source, value = source) => gives(`[${source}]`, [value], 'python');
const noon = (zone, offset) =>
  python(`datetime.datetime(2026, 7, 1, 12, 0, tzinfo=${zone})`, offset && `2026-07-01T12:00:00${offset}`);
const nested = (depth) => '['.repeat(depth) + ']'.repeat(depth);
const raw = String.raw;

const [NO_DATA, DAMAGED, SEVERAL, TOO_DEEP] = [/holds no data/, /damaged/, /more than one/, /100 levels/];
const IS_ERROR = /reads as an error/;
const PROTO = JSON.parse('{"__proto__": "x"}');
const TABLE = '| sku | left |\n|---|--:|\n| 0042 | 3 |';
const STOCK = [{ sku: '0042', left: '3' }];

const JSON_CASES = [
  gives('\ufeff {"a": [1, 2.5, "x"]}\r\n', { a: [1, 2.5, 'x'] }, 'json'),
  gives('[NaN, -Infinity, Infinity, "NaN"]', [null, null, null, 'NaN'], 'json'),
  gives('{"__proto__": "x"}', PROTO, 'json'),
  gives(raw`["\ud83d", "\\"]`, ['\ufffd', '\\'], 'json'),
  gives('[9007199254740993]', [9007199254740993n], 'json'),
  gives('42', 42, 'json'),
  gives('null', null, 'json'),
  gives(nested(100), JSON.parse(nested(100)), 'json'),
  gives('"[1, 2]"', [1, 2], 'json'),
  gives(`{"result": "[{'a': None}]"}`, [{ a: null }], 'python'),
  gives('{"result": "ok", "n": 1}', { result: 'ok', n: 1 }, 'json'),
  gives('{"result": [1]}', { result: [1] }, 'json'),
  fails('"Nothing matched"', /no data: Nothing matched$/),
  fails('{"result": "Nothing matched"}', /no data: Nothing matched$/),
  fails('', /it is empty/),
  fails('007', NO_DATA),
  fails('{"a": 1e999}', DAMAGED),
  fails('{"a": true,}', DAMAGED),
  fails('[\n  "a"\n  "b"\n]', DAMAGED),
  fails('{\n  "ids": [1, 2]\n', DAMAGED),
  fails('[\n  {"id": 1}\n... 40 more', DAMAGED),
  fails('[{"id": 1}, {"id": 2}', DAMAGED),
  fails('  "ids": [1, 2]\n}', DAMAGED),
  fails('{"id": 1},\n{"id": 2}', DAMAGED),
  fails(nested(101), TOO_DEEP),
  fails('['.repeat(100_000), TOO_DEEP),
  fails(
    [1, 2, 3, 4, 5].reduce((text) => JSON.stringify(text), '[]'),
    /wrapped more than 4 times/,
  ),
  fails(`a\u001b[2J\n${'b'.repeat(300)}`, /: a \[2J b{194}…$/),
  ...as(
    'json',
    gives('"42"', '42', 'json'),
    gives('{"result": "ok"}', { result: 'ok' }, 'json'),
    fails("['a']", DAMAGED),
  ),
];

const LINES = [
  gives('{"a": 1}\r\n\r\n{"a": NaN}\r\n', [{ a: 1 }, { a: null }], 'jsonl'),
  fails('{"a": 1}\n{"a": ', DAMAGED),
  fails('{"a": 1}\n{', DAMAGED),
  fails('{"a": 1}\n{oops}', DAMAGED),
  fails('[1, 2]\n[3, oops]', DAMAGED),
  fails('a": 1}\n{"a": 2}', DAMAGED),
  fails('{"a": 1}\noops\n{"a": 2}', SEVERAL),
  ...as(
    'jsonl',
    gives('{"a": 1}', [{ a: 1 }], 'jsonl'),
    gives('', [], 'jsonl'),
    gives(['1', '2\n3'], [1, 2, 3], 'jsonl'),
    amid('Events:\n```jsonl\n[1]\n[2]\n```', [[1], [2]], 'jsonl'),
    fails('{"a": 1}\noops', /a line of the text is not JSON/),
  ),
];

const PYTHON = [
  gives('None', null, 'python'),
  gives("(1, 'a')", [1, 'a'], 'python'),
  python(raw`'a\'b"\\ \n\x00\u2028\U0001f600 \udc80'`, 'a\'b"\\ \n\0\u2028😀 \ufffd'),
  python("u'é'", 'é'),
  python('[(1,), (), set(), frozenset(), frozenset({2}), {3}]', [[1], [], [], [], [2], [3]]),
  python('[inf, -inf, nan, 1e-07, -9007199254740993]', [null, null, null, 1e-7, -9007199254740993n]),
  python("{1: 'a', None: 'b', True: 'c', (1, 2): 'd', datetime.date(2026, 1, 2): 'e'}", {
    1: 'a',
    null: 'b',
    true: 'c',
    '(1, 2)': 'd',
    '2026-01-02': 'e',
  }),
  python("{'__proto__': 'x'}", PROTO),
  python("('two '\n 'lines')", 'two lines'),
  python("PosixPath('/tmp/a (1)')", '/tmp/a (1)'),
  ...Object.entries({ '19.90': 19.9, '-3.00': -3, '0E-8': 0, '1E+3': 1000, '1.5E-9': 1.5e-9 }).map(([text, number]) =>
    python(`Decimal('${text}')`, number),
  ),
  ...['NaN', '-Infinity', '0.12345678901234567890', '9007199254740993', '1E+400', '1E-400'].map((text) =>
    python(`Decimal('${text}')`, text),
  ),
  ...[
    raw`b'\x00\''`,
    "bytearray(b')')",
    '(1+2j)',
    '-0.5j',
    '<object object at 0x7f3a>',
    '<function <lambda> at 0x7f3a>',
    "<Op.GREATER: '>'>",
    "<User: O'Dea>",
    "Point(x=1, label=')')",
    "OrderedDict([('a', 1)])",
    "defaultdict(<class 'list'>, {})",
    "Timestamp('2026-01-01', tz='UTC')",
    '[...]',
    'NaT',
    'datetime.date(2026, 2, 30)',
    "datetime.time(9, 0, tzinfo=zoneinfo.ZoneInfo(key='Asia/Tokyo'))",
    "datetime.datetime(1901, 1, 1, 0, 0, tzinfo=zoneinfo.ZoneInfo(key='Europe/Oslo'))",
    "datetime.datetime(2025, 10, 26, 2, 30, tzinfo=tzfile('/usr/share/zoneinfo/Europe/Oslo'))",
  ].map((source) => python(source)),
  python('datetime.time(9, 5, 0, 70, tzinfo=datetime.timezone.utc)', '09:05:00.000070+00:00'),
  ...[
    ['2025, 10, 26, 2, 30', '2025-10-26T02:30:00+02:00'],
    ['2025, 10, 26, 2, 30, fold=1', '2025-10-26T02:30:00+01:00'],
    ['2025, 10, 26, 3, 0', '2025-10-26T03:00:00+01:00'],
    ['2025, 3, 30, 2, 30', '2025-03-30T02:30:00+01:00'],
    ['2025, 3, 30, 2, 30, fold=1', '2025-03-30T02:30:00+02:00'],
    ['9999, 12, 31, 23, 59', '9999-12-31T23:59:00+01:00'],
  ].map(([fields, iso]) => python(`datetime.datetime(${fields}, tzinfo=zoneinfo.ZoneInfo(key='Europe/Oslo'))`, iso)),
  ...["zoneinfo.ZoneInfo(key='UTC')", '<UTC>', 'tzutc()', 'TzInfo(UTC)', 'TzInfo(0)'].map((zone) =>
    noon(zone, '+00:00'),
  ),
  noon("datetime.timezone(datetime.timedelta(days=-1, seconds=73800), 'NST')", '-03:30'),
  noon('psycopg2.tz.FixedOffsetTimezone(offset=-300, name=None)', '-05:00'),
  noon('pytz.FixedOffset(330)', '+05:30'),
  noon("<DstTzInfo 'America/Sao_Paulo' -03-1 day, 21:00:00 STD>", '-03:00'),
  noon("<DstTzInfo 'Europe/Oslo' LMT+0:43:00 STD>", '+00:43'),
  noon('tzoffset(None, -3600)', '-01:00'),
  noon("tzfile('/usr/share/zoneinfo/America/Denver')", '-06:00'),
  noon('TzInfo(-02:30)', '-02:30'),
  noon('tzlocal()', undefined),
  noon("zoneinfo.ZoneInfo(key='Mars/Olympus')", undefined),
  fails("{1: 'a', '1': 'b'}", /both `1`/),
  fails("[{'a': 1}, {'a': 2", DAMAGED),
  fails("[{'a': 1}, ...]", DAMAGED),
  fails("[{'a':\n  [1, 2]\n", DAMAGED),
  fails("['a' + 'b']", DAMAGED),
  fails("[__import__('os').getcwd()]", NO_DATA),
  fails("Rows:\n[{'a': 1}]", DAMAGED),
  fails('('.repeat(100_000), TOO_DEEP),
  ...['<html>', "print('a')", '(1)', '[INFO]', "'quoted'"].map((text) => fails(text, NO_DATA)),
  ...as(
    'python',
    gives('[]', [], 'python'),
    gives(`"it's"`, "it's", 'python'),
    amid("Rows:\n```python\n[{'a': 1}]\n```", [{ a: 1 }], 'python'),
    fails('{"a": null}', DAMAGED),
  ),
];

const PROSE = [
  amid('Matches: [{"id": 1}]', [{ id: 1 }]),
  amid('Matches: []', []),
  amid('[INFO] see [1]\r\n- [ ] later\r\n[2] A note\r\n{\r\n  "a": 1\r\n}\r\nBye :)', { a: 1 }),
  amid('Send {"q": 1} for more.\n<rows>[1, 2]</rows>', [1, 2]),
  amid('```js\nconst a = [\n[1, 2]\n];\n```\n~~~JSON\n[3]\n~~~', [3]),
  amid('### Result\n42\n### Code\n```js\nf([1, 2])\n```', 42),
  amid('### Result\n"42"\n### Page\n- Title: a', '42'),
  amid('### Result\n"[1]"', [1]),
  amid('status: 200\nbody: {"a": 1}', { a: 1 }),
  ...[
    'As the study shows [1]',
    '- [x]',
    'Use rows[0, 1]',
    'The total is 42',
    'Chapter\n12\nIt was late.',
    'Send {"a": 1} to start.',
    '```python\n[1, 2]\n```',
    '[WARN: retried [1, 2]',
    'kind: List\nitems: []',
    '[a] '.repeat(20_000),
  ].map((text) => fails(text, NO_DATA)),
  fails('Old: {"n": 1} New: {"n": 2}', SEVERAL),
  fails('[1, 2]\nand\n[1, 2]', SEVERAL),
  fails('Rows:\n```json\n[\n  {"a": 1}\n```', DAMAGED),
  fails('Ids: [1, 2]\nRows: [{"a": 1}, {"a', DAMAGED),
  fails("{ name: 'a',\n  ids: [1, 2]\n", DAMAGED),
  fails('GET /a\nError: 404 {"message": "gone"}', IS_ERROR),
];

const BLOCKS = [
  gives(['{"result": "a"}', "{'b': 2}", '3', ' '], [{ result: 'a' }, { b: 2 }, 3], 'blocks'),
  amid(['2 rows', "[{'a': 1}]"], [{ a: 1 }], 'python'),
  amid([TABLE, 'End of stock.'], STOCK, 'markdown'),
  fails([], /it is empty/),
  fails(['3', 'pears'], NO_DATA),
  fails(['2 rows', '{"a": 1}', '{"a": 2}'], SEVERAL),
  fails(['{"a": 1}', '{"a": '], DAMAGED),
  fails(['[1]', 'Error: page 2 timed out'], /error: Error: page 2/),
  ...as(
    'blocks',
    gives([], [], 'blocks'),
    gives('[1]', [[1]], 'blocks'),
    gives([TABLE, '[9007199254740993]'], [STOCK, [9007199254740993n]], 'blocks'),
    fails(['[1]', 'pears'], /no data: pears/),
  ),
  ...as('csv', amid(['One row.', 'sku,left\n0042,3'], STOCK, 'csv')),
];

const MARKDOWN = [
  gives(`\ufeff${TABLE.replaceAll('\n', '\r\n')}\r\n`, STOCK, 'markdown'),
  gives('sku | left\n- | -\n0042 | 3', STOCK, 'markdown'),
  gives('| a |\n|---|', [], 'markdown'),
  gives('|| __proto__ |\n|-|-|\n| 0 | x |', [{ '': '0', ...PROTO }], 'markdown'),
  ...['**a** `b` &amp; <br> \\*', '{"a": [1]}', '-', '# a', ''].map((cell) =>
    gives(`| a |\n|-|\n| ${cell} |`, [{ a: cell }], 'markdown'),
  ),
  gives('| a |\n|-|\n| `x \\| y` |', [{ a: '`x | y`' }], 'markdown'),
  gives(`| a |\n|-|${'\n| 1 |'.repeat(2001)}`, Array(2001).fill({ a: '1' }), 'markdown'),
  amid(`<data>\nStock:\n${TABLE}\n1 row\n</data>`, STOCK, 'markdown'),
  amid(`\`\`\`\n${TABLE}\n\`\`\``, STOCK, 'markdown'),
  fails(`${TABLE}\n\n${TABLE}`, SEVERAL),
  fails(`${TABLE}\n${TABLE}`, SEVERAL),
  fails(`${TABLE}\n\n{"a": 1}`, SEVERAL),
  fails(`${TABLE}\n| a | b | c |`, /2 cells, but row 2 has 3/),
  fails(`${TABLE}\n| a |`, /2 cells, but row 2 has 1/),
  fails(`${TABLE}\n| a | 12`, /cut short/),
  fails(`${TABLE}\n...\n| a | b |`, /row outside/),
  fails('| a | a |\n|-|-|', /both named `a`/),
  fails('| a | b |\n|-|', /differ in length/),
  ...as('markdown', amid(`${TABLE}\n\n{"a": 1}`, STOCK, 'markdown'), fails('[1]', NO_DATA)),
  ...as('json', amid(`${TABLE}\n\n{"a": 1}`, { a: 1 })),
];

const CSV = as(
  'csv',
  ...['\ufeffsku,left\r\n0042,3\r\n\r\n', 'sku;left\r0042;3', '"sku"\t"left"\n0042\t3', 'sep=;\nsku;left\n0042;3'].map(
    (text) => gives(text, STOCK, 'csv'),
  ),
  gives(
    'a,b\n"x ""y"",\r\nz",5" disk\n,',
    [
      { a: 'x "y",\r\nz', b: '5" disk' },
      { a: '', b: '' },
    ],
    'csv',
  ),
  gives('price, net;n\n1;2', [{ 'price, net': '1', n: '2' }], 'csv'),
  gives('__proto__\nx', [PROTO], 'csv'),
  gives('error,count', [], 'csv'),
  gives('{"result": "sku,left\\n0042,3"}', STOCK, 'csv'),
  amid('Stock, as asked:\n```csv\nsku,left\n0042,3\n```', STOCK, 'csv'),
  fails('a,b;c\n1,2;3', /a comma or a semicolon/),
  fails('Stock\nsku\tleft\n1\t2', /a comma or a tab/),
  fails('a,b\n1,2\n3', /2 cells, but row 2 has 1/),
  fails('a,b\n1,"cut', /cut short/),
  fails('a,b\n"1"2,3', /after its closing quote/),
  fails('a,a\n1,2', /both named `a`/),
  fails('```csv\na,b\n1,2', /cut short/),
  fails(`${'a'.repeat(30_000)}${'\n1'.repeat(9000)}`, /256 MiB/),
  fails('Nothing matched', NO_DATA),
  fails('[1, 2]', NO_DATA),
  failure(fails('Error: no such table, or no access', IS_ERROR)),
);

const aliasBomb = Array.from({ length: 12 }, (_, n) => `k${n}: &a${n} [${Array(9).fill(n ? `*a${n - 1}` : 'x')}]`);
const yaml = (text, value) => gives(text, value, 'yaml');
const YAML = as(
  'yaml',
  yaml('\ufeff---\r\na: |\r\n  x\r\n  y\r\nb:\r\n---\r\n', { a: 'x\ny\n', b: null }),
  yaml(
    '[yes, off, 2026-01-02, 1_000, 12:30, "1", !!str 2, 12e4567]',
    'yes off 2026-01-02 1_000 12:30 1 2 12e4567'.split(' '),
  ),
  yaml('[~, .inf, True, 010, 0o10, 0x1F, +.5, 2., 1e3, !!int "4"]', [null, null, true, 10, 8, 31, 0.5, 2, 1000, 4]),
  yaml('id: 9007199254740993', { id: 9007199254740993n }),
  yaml('__proto__: x', PROTO),
  yaml('a: &a {x: 1, y: 1}\nb: {y: 2, <<: *a}\nc: {<<: [*a], x: 3}', {
    a: { x: 1, y: 1 },
    b: { y: 2, x: 1 },
    c: { x: 3, y: 1 },
  }),
  yaml('error: late\nretries: 2', { error: 'late', retries: 2 }),
  yaml('a: |\n  ```yaml\n  b: 1\n  ```\n', { a: '```yaml\nb: 1\n```\n' }),
  yaml(nested(100), JSON.parse(nested(100))),
  amid('### Snapshot\n```yaml\n- button\n```', ['button'], 'yaml'),
  fails('a: 1\n---\na: 2', /several documents/),
  fails('1: a\n"1": b', /both `1`/),
  fails('[a]: 1', /a list or a map/),
  fails('a: !Ref b', /tag `!Ref`/),
  ...['a: [1, 2', 'a: "cut', 'a: &a [*a]', 'a: *b', 'a: 1\0\nb: 2'].map((text) => fails(text, /not valid YAML/)),
  fails(aliasBomb.join('\n'), /aliases repeat/),
  fails(`a: ${nested(1000)}`, TOO_DEEP),
  fails(`${'- '.repeat(1000)}a`, TOO_DEEP),
  fails('Nothing matched', NO_DATA),
  failure(fails('Error: quota used up', IS_ERROR)),
);

const FAILURES = [
  'Error: 404 {"message": "gone"}',
  'error: pathspec did not match\nhint: check the name',
  'fatal: not a git repository',
  'ERROR 1064 (42000): bad syntax',
  '[ERROR] disk full',
  '**Error**: disk full',
  '### Error\nTimeout 5000ms exceeded.\n### Result\n[]',
  'Error executing tool add: boom',
  'Error handling request: boom',
  'Error slow queries: boom',
  'Error code: 429 - slow down',
  'GitHub API error (403): slow down',
  'MCP error -32602: bad input',
  'An unexpected error occurred.',
  'Internal Server Error',
  'Failed to open the page',
  'Query failed: no such table',
  'Traceback (most recent call last):\n  File "a.py", line 1',
  "KeyError: 'id'",
  '(sqlite3.OperationalError) locked',
  'psycopg.errors.UniqueViolation: duplicate key',
  "ENOENT: no such file, open 'a'",
  'File not found: a.txt',
  'Permission denied',
  '429 Too Many Requests',
  '❌ No such room',
  '⚠️ Error: no such room',
  '\ufeff\r\nError: late\r\n',
  '"Error: in a string"',
  '{"result": "Error: in a wrapper"}',
];
const HARMLESS = [
  'Error handling is described below.',
  '# Error handling in Rust: a guide',
  'Error rate by day: low',
  'Errors: 3',
  'Failed: 0',
  'Standard error: 0.31',
  'Last error: disk full',
  'No error occurred',
  'Fix parse error: allow tabs',
  '2026-01-02 10:00 ERROR: disk full',
  'ERROR: disk full\nINFO: retrying',
  'Started\nError: disk full',
  '❌ lint\n✅ tests',
  'raise ValueError("no")',
  'class ParseError(Exception):',
  'errors.log\nerror.txt',
];
const REPORTS = [
  { error: 'no such room', room: 7 },
  { error: { code: 404 } },
  { success: false },
  { ok: false, room: 7, error: 'locked' },
  { status: 'error', message: 'locked' },
  { data: null, errors: [{ message: 'locked' }] },
];
const RECORDS = [
  { error: null, rows: [] },
  { error: 0.25 },
  { errors: [] },
  { job: 7, status: 'error', error: 'timed out' },
  { test: 'login', success: false },
  [{ error: 'one of many' }],
];
const ERRORS = [
  ...FAILURES.map((text) => failure(fails(text, IS_ERROR))),
  ...HARMLESS.map((text) => fails(text, NO_DATA)),
  ...REPORTS.map((value) => failure(gives(JSON.stringify(value), value, 'json'))),
  ...RECORDS.map((value) => gives(JSON.stringify(value), value, 'json')),
  failure(gives("{'error': 'no queries'}", { error: 'no queries' }, 'python')),
];

export const CASES = {
  JSON: JSON_CASES,
  'JSON lines': LINES,
  Python: PYTHON,
  'data amid prose': PROSE,
  blocks: BLOCKS,
  Markdown: MARKDOWN,
  CSV,
  YAML,
  'error text': ERRORS,
};
