/** Replies that are not understood, and lines that are no replies. */
import { type Case, HTTP_OLDER, HTTP_STATELESS, type Request, read, STDIO_OLDER, STDIO_STATELESS } from '../case.js';

const reply = (result: string) => `{"jsonrpc":"2.0","id":$ID,"result":${result}}`;
const saying = (text: string) => reply(`{"content":[{"type":"text","text":"${text}"}]}`);
const FINE = saying('fine');

/** A call that is answered with exactly these texts. One that waits for more ends as a `timeout`. */
const answered = (texts: string | string[], outcome: Partial<Request>, encoding?: string): Request => ({
  op: 'call',
  tool: 'verbatim',
  input: { texts: [texts].flat(), encoding },
  timeoutMs: 20_000,
  ...outcome,
});
const refused = (...says: string[]) => ({ error: 'protocol', says });

const UNKNOWN_RESULTS = [
  answered(reply('{"resultType":"deferred","ticket":"t1"}'), refused('deferred')),
  answered(reply('{"resultType":"task","content":[]}'), { op: 'raw', ...refused('task') }),
  answered(reply('{"resultType":7,"content":[]}'), refused()),
  answered(reply('{"resultType":"input_required"}'), refused()),
  { op: 'read', uri: 'log://deferred', ...refused('deferred') } as const,
  ...['null', '"done"', '[]'].map((result) => answered(reply(result), refused('not an object'))),
  answered('{"jsonrpc":"2.0","id":$ID}', refused('neither')),
  answered(reply('{"toolResult":5}'), { ...refused('toolResult'), raw: { toolResult: 5 } }),
  answered(reply('{"toolResult":5}'), { op: 'raw', value: { toolResult: 5, content: [] } }),
  answered(reply('{"_meta":{}}'), { value: null }),
  ...['"true"', '1', '{}'].map((flag) =>
    answered(reply(`{"isError":${flag},"content":[{"type":"text","text":"no room"}]}`), refused('isError', 'no room')),
  ),
  ...['null', '0', '"false"'].map((flag) => answered(reply(`{"isError":${flag},"content":[]}`), { value: null })),
];

const UNREADABLE = [
  ...['NaN', '-Infinity', '1e999'].map((number) => reply(`{"structuredContent":{"id":0,"v":${number}}}`)),
  '{"result":{"structuredContent":["\\"}",NaN]}, "jsonrpc": "2.0", "id": $ID}',
  '{"jsonrpc":"2.0","id":$ID,"error":{"code":1,"message":"m","data":NaN}}',
  saying('a raw \t tab'),
  FINE.slice(0, -9),
  '{"result":{"content":[{"type":"te',
].map((text) => answered(text, refused("can't be read")));

const UNUSUAL = [
  answered(saying('café'), { value: 'caf\ufffd' }, 'latin1'),
  answered(saying('cut \\ud83d, whole \\ud83d\\ude00, \\\\ud83d'), { value: 'cut \ufffd, whole 😀, \\ud83d' }),
  answered(saying('{\\"\\\\ude00\\":\\"cut \\\\uD83D\\"}'), { value: { '\ufffd': 'cut \ufffd' } }),
  answered(saying('[1e999]'), { value: '[1e999]' }),
  answered(`[${FINE}]`, { value: 'fine' }),
  answered('{"id":$ID,"result":{"structuredContent":1}}', { value: 1 }),
  answered('{"jsonrpc":"2.0","id":$ID,"result":{"structuredContent":1},"error":null}', { value: 1 }),
  answered('{"jsonrpc":"2.0","id":$ID,"result":{"content":[]},"error":"disk full"}', refused('disk full')),
  answered('{"jsonrpc":"2.0","id":$ID,"error":{"code":"E1","detail":"disk full"}}', refused('disk full')),
  answered(FINE, { value: 'fine', timeoutMs: null }),
];

const LOG_LINES = [
  '{"level":"warn","id":$ID,"error":"cache miss"}',
  '{"id":$ID,"error":"cache miss"}',
  '{"level":"warn","id":$ID,"error":{"code":1,"message":"cache miss"}}',
  '{"id":$ID,"result":"ok"}',
  '{"id":$ID,"result":{"rows":3}}',
  '{"level":"debug","id":$ID,"result":{"content":[]}}',
  '{"id":$ID,"method":"tools/call"}',
  '{"level":"info","jsonrpc":"2.0","id":$ID}',
  '{"level":"info","id":$ID,"result":NaN}',
  `sending ${saying('not this')}`,
];

export const cases: Case[] = [
  ...[
    { how: '', on: [STDIO_OLDER, STDIO_STATELESS, HTTP_STATELESS], script: {} },
    { how: ', as an event', on: [HTTP_OLDER], script: { streams: true } },
  ].map(({ how, ...where }): Case => {
    const steps = [...UNKNOWN_RESULTS, ...UNREADABLE, ...UNUSUAL, answered([...LOG_LINES, FINE], { value: 'fine' })];
    return {
      name: `an odd reply is understood or is an error at once, and a log line is no reply${how}`,
      ...where,
      steps,
      ledger: { start: 1, received: steps.filter((step) => step.op !== 'read').length },
    };
  }),
  {
    name: 'a JSON body that answers another request',
    on: [HTTP_OLDER],
    steps: [answered(FINE.replace('$ID', '9999'), refused()), answered(LOG_LINES[0], refused('cache miss')), read()],
  },
  {
    name: "a reply past Rust's limits: nested too deeply, or with an integer past 64 bits that is then sent back",
    on: [STDIO_OLDER],
    only: ['rust', 'sandbox'],
    steps: [
      answered(reply(`{"structuredContent":${'['.repeat(200)}${']'.repeat(200)}}`), refused('too deeply')),
      answered(reply('{"structuredContent":[123456789012345678901234567890,"5000000000000000000000001"]}'), {}),
      answered(saying('[-987654321098765432109876543210]'), {}),
      ...[1.2345678901234568e29, -9.876543210987654e29].map(
        (id): Request => ({ op: 'call', tool: 'write', input: { rows: [{ id }] }, error: 'invalid_arguments' }),
      ),
      { op: 'call', tool: 'write', input: { mass: 5e24 }, value: { mass: 5e24 } },
    ],
    ledger: { ran: 1 },
  },
];
