/** What a reply means. */
import {
  type Case,
  EVERY,
  HTTP,
  HTTP_OLDER,
  HTTP_STATELESS,
  type Request,
  read,
  STDIO,
  STDIO_OLDER,
  STDIO_STATELESS,
  write,
} from '../case.js';

const text = (words: string) => ({ type: 'text', text: words });
const IMAGE = { type: 'image', data: 'AAAA', mimeType: 'image/png' };
const HOLOGRAM = { type: 'hologram', depth: 3 };
const MEBIBYTE = 1024 * 1024;

/** A call whose whole result is the one given. */
const given = (result: object, outcome: Partial<Request>, tool = 'given'): Request => ({
  op: 'call',
  tool,
  input: { result },
  ...outcome,
});
const declared = (name: string, structuredContent: unknown, outcome: Partial<Request>) =>
  given({ content: [], structuredContent }, outcome, `given:${name}`);
const misfit = (path: string) => ({ error: 'decode', path });

const HIT = {
  object: [
    ['id', 'string', true],
    ['score', 'integer', false],
    ['note', { union: ['string', 'null'] }, false],
    ['children', { array: { ref: 0 } }, false],
  ],
};
const DECLARED = {
  shapes: [HIT],
  tools: [
    { name: 'given:hits', output: { object: [['hits', { array: { ref: 0 } }, true]] } },
    { name: 'given:numbers', wrapped: true, output: { array: 'number' } },
    { name: 'given:string', wrapped: true, output: 'string' },
    { name: 'given:pair', wrapped: true, output: { tuple: ['string', 'boolean'] } },
    {
      name: 'given:either',
      output: {
        union: ['string', 'null'].map((note) => ({
          object: [
            ['note', note, false],
            ['size', 'integer', false],
          ],
        })),
      },
    },
    { name: 'given:counts', output: { object: [['name', 'string', false]], rest: 'integer' } },
  ],
};

export const cases: Case[] = [
  {
    name: 'arguments arrive as they were set',
    on: EVERY,
    steps: [{}, { nothing: null, none: [], text: 'é\u{1F600}\n"' }].map((input) => write({ input, value: input })),
  },
  {
    name: 'the value of an undeclared result',
    on: EVERY,
    steps: [
      given({ content: [text('words')], structuredContent: { result: 1 } }, { value: { result: 1 } }),
      given({ content: [text(' {"a": [1]}')] }, { value: { a: [1] } }),
      given({ content: [text('[1, 2]')], structuredContent: null }, { value: [1, 2] }),
      given({ content: [text('null')], structuredContent: null }, { value: null }),
      given({ content: [text('null')] }, { value: 'null' }),
      given({ content: [text('42')] }, { value: '42' }),
      given({ content: [text('[not JSON')] }, { value: '[not JSON' }),
      given({ content: [] }, { value: null }),
      given({ structuredContent: { a: 1 } }, { value: { a: 1 } }),
      given({ content: [IMAGE] }, { value: [IMAGE] }),
      given({ content: [text('1'), text('2')] }, { value: [text('1'), text('2')] }),
      given({ content: [text('[]')] }, { op: 'raw', raw: { content: [text('[]')] } }),
    ],
  },
  {
    name: 'a result of the wrong form is not taken for an empty one',
    on: [STDIO_OLDER, HTTP_OLDER],
    steps: [
      given({ content: 'words' }, { error: 'protocol', says: ['content'] }),
      given({ content: text('words') }, { op: 'raw', error: 'protocol' }),
      given([text('words')], { error: 'protocol' }),
    ],
  },
  {
    name: 'a numeric id that comes back as a string',
    on: EVERY,
    script: { stringIds: true, calls: [{ do: 'error', code: -32603, message: 'disk full' }] },
    steps: [write({ error: 'protocol', says: ['disk full'] }), write()],
  },
  {
    name: 'an unknown content block is kept',
    on: EVERY,
    steps: [given({ content: [text('look'), HOLOGRAM] }, { value: [text('look'), HOLOGRAM] })],
  },
  {
    name: 'a declared result is checked loosely',
    on: STDIO,
    manifest: DECLARED,
    steps: [
      declared('hits', { hits: [{ id: 'a', added: 1 }] }, { value: { hits: [{ id: 'a', added: 1 }] } }),
      declared(
        'hits',
        { hits: [{ id: 'a', score: null, note: null }] },
        { value: { hits: [{ id: 'a', note: null }] } },
      ),
      given({ content: [text('{"hits": []}')] }, { value: { hits: [] } }, 'given:hits'),
      declared('numbers', { result: [1, 2.5] }, { value: [1, 2.5] }),
      declared('numbers', [1, 2.5], { value: [1, 2.5] }),
      given({ content: [text('{"a": 1}')] }, { value: '{"a": 1}' }, 'given:string'),
      declared('pair', { result: ['a', true] }, { value: ['a', true] }),
      declared('counts', { name: 'n', a: 1 }, { value: { name: 'n', a: 1 } }),
      declared('either', { note: null }, { value: { note: null } }),
      declared('either', { note: 'n', size: null }, { value: { note: 'n' } }),
      given({ content: [text('null')], structuredContent: null }, { value: 'null' }, 'given:string'),
    ],
  },
  {
    name: "a result that doesn't fit gives the path and the raw result",
    on: [STDIO_OLDER, HTTP_STATELESS],
    manifest: DECLARED,
    steps: [
      declared(
        'hits',
        { hits: [{ id: 'a', score: null }, { id: 7 }] },
        { ...misfit('hits[1].id'), raw: { structuredContent: { hits: [{ id: 'a', score: null }, { id: 7 }] } } },
      ),
      declared('hits', { hits: [{ id: 'a', children: [{ id: null }] }] }, misfit('hits[0].children[0].id')),
      declared('hits', { hits: [{ id: 'a', score: 1.5 }] }, misfit('hits[0].score')),
      declared('hits', {}, { error: 'decode', says: ['hits'] }),
      given({ content: [text('No hits')] }, { error: 'decode' }, 'given:hits'),
      declared('numbers', { result: [1], more: true }, { error: 'decode' }),
      declared('pair', { result: ['a', 'b'] }, misfit('[1]')),
      declared('pair', { result: ['a'] }, { error: 'decode' }),
      declared('counts', { a: 'one' }, misfit('a')),
    ],
    ledger: { ran: 9 },
  },
  {
    name: "isError comes first, with the server's text",
    on: [STDIO_OLDER, HTTP_STATELESS],
    manifest: DECLARED,
    steps: [
      given(
        { isError: true, content: [text('No such room')], structuredContent: { hits: 1 } },
        { error: 'tool', says: ['No such room'] },
        'given:hits',
      ),
      given({ isError: true, content: [] }, { op: 'raw', raw: { isError: true } }),
    ],
  },
  {
    name: 'JSON-RPC errors are not retried',
    on: EVERY,
    script: {
      calls: [
        { do: 'error', code: -32602, message: 'level is too high' },
        { do: 'error', code: -32603, message: 'disk full' },
      ],
    },
    steps: [
      read({ error: 'invalid_arguments', says: ['level is too high'] }),
      read({ error: 'protocol', says: ['disk full'] }),
    ],
    ledger: { received: 2 },
  },
  {
    name: 'a tool that has vanished',
    on: EVERY,
    manifest: { tools: [{ name: 'vanished' }] },
    steps: [
      { op: 'call', tool: 'vanished', error: 'invalid_arguments', says: ['regenerate'] },
      ...['Unknown tool: given', 'Tool "given" does not exist', 'Tool: given not found'].map((words) =>
        given({ isError: true, content: [text(words)] }, { error: 'tool', says: ['regenerate'] }),
      ),
    ],
  },
  {
    name: 'an error without an id',
    on: EVERY,
    script: {
      calls: [false, true].flatMap((streamed) => [
        { do: 'error-without-id', streamed },
        { do: 'error-without-id', streamed, id: null },
      ]),
    },
    steps: [...Array(4).fill(read({ error: 'protocol' })), read()],
    ledger: { received: 5 },
  },
  { name: 'replies as event streams', on: HTTP, script: { streams: true }, steps: [write({ times: 20 })] },
  ...[
    { how: '', on: [STDIO_OLDER, HTTP_STATELESS], script: {} },
    { how: ', as an event', on: [HTTP_OLDER], script: { streams: true } },
  ].map(
    ({ how, ...where }): Case => ({
      name: `a reply of 15 MiB passes, and one past the limit is refused once${how}`,
      ...where,
      steps: [
        { op: 'call', tool: 'large', input: { mebibytes: 15 }, value: 'x'.repeat(15 * MEBIBYTE) },
        { op: 'call', tool: 'large', input: { mebibytes: 65 }, error: 'protocol', says: ['64 MiB'] },
        read(),
      ],
      ledger: { ran: 3 },
    }),
  ),
  {
    name: 'a resource is read',
    on: EVERY,
    steps: [{ op: 'read', uri: 'log://a', value: [{ uri: 'log://a', text: 'text of log://a' }] }],
  },
  {
    name: 'a missing resource is refused with the kind of its code: -32602',
    on: [STDIO_STATELESS, HTTP_STATELESS],
    steps: [{ op: 'read', uri: 'log://missing', error: 'invalid_arguments', says: ['No such log'] }],
  },
  {
    name: 'a missing resource is refused with the kind of its code: -32002',
    on: [STDIO_OLDER, HTTP_OLDER],
    steps: [{ op: 'read', uri: 'log://missing', error: 'protocol', says: ['No such log'] }],
  },
];
