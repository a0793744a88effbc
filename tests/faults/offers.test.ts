/** One table of cases for resources, resource templates and prompts, played in Rust, on Node and in the sandbox. */
import assert from 'node:assert/strict';
import { text } from 'node:stream/consumers';
import { after, before, describe, it, type TestContext } from 'node:test';
import { root } from '../support/folders.js';
import { serveHttp } from '../support/scripted.js';
import { OLDER, STATELESS } from './case.js';
import { startDriver } from './driver.js';
import { DRIVERS } from './runtimes.js';

interface Case {
  name: string;
  /** The default is both revisions. */
  on?: string[];
  /** The default has resources and prompts. */
  capabilities?: object;
  request: object;
  /** The reply to the request with these params, which is the `count`th. Without it, no request may come. */
  reply?(params, count: number): { result: object } | { error: object } | 'hang up';
  value?: unknown;
  error?: [kind: string, words: RegExp];
  /** How many requests the server gets. */
  requests?: number;
}

const resource = (name: string) => ({ uri: `log://${name}`, name });
const page = (name: string, nextCursor?: unknown) => ({ resources: [resource(name)], nextCursor });
const list = (method: string, more = {}) => ({ op: 'list', method, ...more });
const prompt = (input: unknown, more = {}) => ({ op: 'prompt', name: 'review', input, ...more });
const saying = (words: string) => ({ messages: [{ role: 'user', content: { type: 'text', text: words } }] });
const missing = () => ({ error: { code: -32601, message: 'Method not found' } });

/** Each page by its cursor, and the resources that are listed or the error. */
const PAGINGS: [string, Record<string, object>, string[] | RegExp][] = [
  ['an empty cursor that leads on', { first: page('a', ''), '': page('b', null) }, ['a', 'b']],
  ['an empty cursor that starts again', { first: page('a', 'p'), p: page('b', ''), '': page('a', 'p') }, ['a', 'b']],
  ['an empty page in the middle', { first: { resources: [], nextCursor: 'p' }, p: page('a') }, ['a']],
  ['a last page that names itself', { first: page('a', 'p'), p: page('b', 'p') }, ['a', 'b']],
  ['a cursor that is ignored', { first: page('a', 'p'), p: page('a', 'p') }, /repeats the cursor/],
  ['pages that go round', { first: page('a', 'p'), p: page('b', 'q'), q: page('c', 'p') }, /repeats the cursor/],
  ['a cursor that is a number', { first: page('a', 2) }, /not a string/],
  ['a page with no items', { first: page('a', 'p'), p: { tools: [] } }, /no `resources` array/],
  ['a page of an unknown type', { first: { ...page('a'), resultType: 'partial' } }, /"partial"/],
  ['an item with no URI', { first: { resources: [{ name: 'a' }] } }, /malformed.*`uri`/],
];

const ITEMS = {
  'resources/list': ['resources', { ...resource('a'), size: 3, annotations: { priority: 1 }, novel: [1] }],
  'resources/templates/list': ['resourceTemplates', { uriTemplate: 'log://{day}', name: 'day', mimeType: 'text/csv' }],
  'prompts/list': ['prompts', { name: 'review', arguments: [{ name: 'code', required: false, title: 'Code' }] }],
} as const;

const CASES: Case[] = [
  ...Object.entries(ITEMS).flatMap(([method, [field, item]]): Case[] => [
    {
      name: `${method} gives the items of every page, with all their fields`,
      request: list(method),
      reply: ({ cursor }) => ({
        result: cursor === 'p' ? { [field]: [{ ...item, name: 'last' }] } : { [field]: [item], nextCursor: 'p' },
      }),
      value: [item, { ...item, name: 'last' }],
    },
    {
      name: `${method} is not sent to a server that does not declare it`,
      capabilities: method === 'prompts/list' ? { resources: {} } : { prompts: {} },
      request: list(method),
      value: [],
    },
  ]),
  ...PAGINGS.map(
    ([name, pages, expected]): Case => ({
      name,
      on: [OLDER],
      request: list('resources/list'),
      reply: ({ cursor = 'first' }) => ({ result: pages[cursor] }),
      ...(expected instanceof RegExp ? { error: ['protocol', expected] } : { value: expected.map(resource) }),
    }),
  ),
  {
    name: 'a list without end',
    on: [OLDER],
    request: list('prompts/list'),
    reply: (_, count) => ({ result: { prompts: Array(50_001).fill({ name: 'a' }), nextCursor: String(count) } }),
    error: ['protocol', /more than 100000 prompts/],
  },
  { name: 'templates may be missing', request: list('resources/templates/list'), reply: missing, value: [] },
  {
    name: 'templates may not go missing after the first page',
    request: list('resources/templates/list'),
    reply: ({ cursor }) => (cursor ? missing() : { result: { resourceTemplates: [], nextCursor: 'p' } }),
    error: ['protocol', /Method not found/],
  },
  {
    name: 'declared prompts may not be missing',
    request: list('prompts/list'),
    reply: missing,
    error: ['protocol', /Method not found/],
  },
  {
    name: 'a list starts again when a page is lost, and has no item twice',
    request: list('resources/list'),
    reply: ({ cursor }, count) => (count === 2 ? 'hang up' : { result: cursor ? page('b') : page('a', 'p') }),
    value: [resource('a'), resource('b')],
    requests: 4,
  },
  {
    name: 'a prompt gets its arguments, apart from those that are null',
    request: prompt({ code: 'x = 1', style: null }),
    reply: ({ name, arguments: input }) => ({ result: { ...saying(JSON.stringify(input)), description: name } }),
    value: { ...saying('{"code":"x = 1"}'), description: 'review' },
  },
  {
    name: 'a prompt keeps a block of an unknown type',
    request: prompt(null),
    reply: () => ({ result: { messages: [{ role: 'assistant', content: { type: 'hologram' } }] } }),
    value: { messages: [{ role: 'assistant', content: { type: 'hologram' } }] },
  },
  {
    name: 'a prompt that asks a question gets the answer',
    on: [STATELESS],
    request: prompt({}),
    reply({ inputResponses, requestState }) {
      if (requestState) return { result: saying(`${requestState} ${inputResponses.colour.content.colour}`) };
      const requestedSchema = { type: 'object', properties: { colour: { type: 'string' } } };
      const colour = { method: 'elicitation/create', params: { mode: 'form', message: 'Which?', requestedSchema } };
      return { result: { resultType: 'input_required', inputRequests: { colour }, requestState: 'asked' } };
    },
    value: saying('asked red'),
  },
  { name: 'an argument that is no string', request: prompt({ n: 1 }), error: ['invalid_arguments', /`n` must be a/] },
  { name: 'arguments that are no object', request: prompt(['a']), error: ['invalid_arguments', /must be an object/] },
  {
    name: 'an unknown prompt',
    request: prompt({}),
    reply: () => ({ error: { code: -32602, message: 'No such prompt' } }),
    error: ['invalid_arguments', /No such prompt/],
  },
  ...[{ description: 'a' }, { messages: [{ role: 'user', content: 'a' }] }].map(
    (result): Case => ({
      name: `the prompt ${JSON.stringify(result)} is refused`,
      on: [OLDER],
      request: prompt({}),
      reply: () => ({ result }),
      error: ['protocol', /`messages`|malformed/],
    }),
  ),
  {
    name: 'a lost prompt is fetched again',
    request: prompt({}),
    reply: (_, count) => (count === 1 ? 'hang up' : { result: saying('again') }),
    value: saying('again'),
  },
  ...[prompt({}), list('prompts/list'), { op: 'read', uri: 'log://a' }].flatMap((request): Case[] => [
    {
      name: `\`maxTries\` holds for ${request.op}, and a lost reply is no unknown outcome`,
      on: [STATELESS],
      request: { ...request, maxTries: 1 },
      reply: () => 'hang up',
      error: ['unreachable', /./],
      requests: 1,
    },
    {
      name: `a layer can refuse ${request.op}`,
      on: [OLDER],
      request: { ...request, layers: [{ fail: 'denied' }] },
      error: ['denied', /stopped by a layer/],
    },
  ]),
  {
    name: "a layer can change a prompt's arguments",
    on: [OLDER],
    request: prompt({}, { layers: [{ tag: 'a' }] }),
    reply: ({ arguments: input }) => ({ result: saying(input.via) }),
    value: saying('a'),
  },
  {
    name: 'a layer can answer a list',
    on: [OLDER],
    request: list('resources/list', { layers: [{ answer: { resources: [resource('a')] } }] }),
    value: [resource('a')],
  },
  {
    name: 'a layer that takes a list for a read makes it fail, not come out empty',
    on: [OLDER],
    request: list('resources/list', { layers: [{ report: true }] }),
    error: ['protocol', /no `resources`/],
  },
];

/** Gives the server's URL, and the method of each request for resources or prompts so far. */
async function serve(t: TestContext, revision: string, scenario: Case) {
  const { capabilities = { resources: {}, prompts: {} }, reply = missing } = scenario;
  const asked: string[] = [];
  function answer(method: string, params: object) {
    const serverInfo = { name: 'offers', version: '1' };
    if (method === 'initialize') return { result: { protocolVersion: revision, capabilities, serverInfo } };
    if (method !== 'server/discover') return reply(params, asked.push(method));
    if (revision === OLDER) return missing();
    return { result: { supportedVersions: [revision], capabilities, ttlMs: 0, cacheScope: 'private' } };
  }
  const url = await serveHttp(t, async (request, response) => {
    if (request.method !== 'POST') return void response.writeHead(405).end();
    const { id, method, params = {} } = JSON.parse(await text(request));
    if (id === undefined) return void response.writeHead(202).end();
    const message = answer(method, params);
    if (message === 'hang up') return void response.destroy();
    if (revision === STATELESS && 'result' in message) message.result = { resultType: 'complete', ...message.result };
    response.writeHead(200, { 'content-type': 'application/json' });
    response.end(JSON.stringify({ jsonrpc: '2.0', id, ...message }));
  });
  return { url, asked };
}

for (const [runtime, commandLine] of Object.entries(DRIVERS)) {
  describe(runtime, { concurrency: 4 }, () => {
    let driver;
    before(() => {
      driver = startDriver(commandLine);
    });
    after(() => driver?.end('SIGKILL'));

    for (const scenario of CASES) {
      for (const revision of scenario.on ?? [OLDER, STATELESS]) {
        it(`${runtime}: ${scenario.name} [${revision}]`, { timeout: 90_000 }, async (t) => {
          const { url, asked } = await serve(t, revision, scenario);
          const send = (request: object) => driver.send({ client: t.name, ...request }).reply;
          const manifest = { format: 1, name: 'offers', endpoint: { url }, protocolVersion: revision };
          await send({ op: 'open', manifest, sdkDir: root, elicit: { action: 'accept', content: { colour: 'red' } } });
          const { value, error } = await send(scenario.request);
          await send({ op: 'close' });

          assert.equal(error?.kind, scenario.error?.[0], JSON.stringify(error ?? value));
          if (scenario.error) assert.match(error.message, scenario.error[1]);
          else assert.deepEqual(value, scenario.value);
          if (!scenario.reply) assert.deepEqual(asked, []);
          if (scenario.requests) assert.equal(asked.length, scenario.requests);
        });
      }
    }
  });
}
