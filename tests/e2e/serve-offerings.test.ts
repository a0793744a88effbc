/** `toolbind serve` offers its servers' prompts, resources and resource templates to the host. */
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { describe, it, type TestContext } from 'node:test';
import type { Client } from '@modelcontextprotocol/client';
import { type Archive, archiveServer, promptOf } from '../support/archive.js';
import {
  configFlags,
  connectHost,
  type HostOptions,
  readTree,
  startServe,
  succeed,
  tempDir,
  toolbind,
  until,
  writeFile,
} from '../support/index.js';
import { referenceServer } from '../support/servers.js';

const note = (uri: string, text = uri) => ({ uri, name: 'note', contents: { text, _meta: { kept: true } } });

/** All servers have the prompt `greet` and the resource `file:///notes`. */
const archiveOf = (owner: string): Archive => ({
  prompts: [
    promptOf('greet', { type: 'text', text: `{who}, from ${owner}` }, 'who'),
    promptOf(`link.${owner}`, { type: 'resource_link', uri: 'file:///notes', name: 'notes' }),
  ],
  resources: [note('file:///notes', `notes of ${owner}`)],
  resourceTemplates: [{ uriTemplate: `rows://${owner}/{id}`, name: 'row', contents: { text: `${owner} {id}` } }],
});
const listsOf = (server: string) => [
  `${server}.greet`,
  `${server}.link.${server}`,
  `toolbind://${server}/file:///notes`,
  `toolbind://${server}/rows://${server}/{id}`,
];
const ALL = [...listsOf('a'), ...listsOf('b')].sort();

/** The servers `a` and `b`, in a config whose `serve`s share a home. */
function stage(t: TestContext) {
  const [a, b, home, dir] = [archiveServer(archiveOf('a')), archiveServer(archiveOf('b')), tempDir(), tempDir()];
  const configure = (more = {}) =>
    writeFile(dir, 'mcp.json', JSON.stringify({ format: 1, mcpServers: { a: a.entry, b: b.entry }, ...more }));
  const source = ['--config', configure()];
  const env = { TOOLBIND_HOME: home };
  const connect = (flags: string[] = [], options: HostOptions = {}) =>
    connectHost(t, [...source, ...flags], { ...options, env: { ...env, ...options.env } });
  return { a, b, env, cache: path.join(home, 'cache'), source, configure, connect };
}

async function listed(client: Client): Promise<string[]> {
  const { prompts } = await client.listPrompts();
  const { resources } = await client.listResources();
  const { resourceTemplates } = await client.listResourceTemplates();
  return [
    ...prompts.map(({ name }) => name),
    ...resources.map(({ uri }) => uri),
    ...resourceTemplates.map(({ uriTemplate }) => uriTemplate),
  ].sort();
}

async function read(client: Client, uri: string): Promise<string> {
  return ((await client.readResource({ uri })).contents[0] as { text: string }).text;
}

async function contentOf(client: Client, name: string, values?: Record<string, string>) {
  return (await client.getPrompt({ name, arguments: values })).messages[0].content as Record<string, unknown>;
}

describe('prompts and resources through serve', { concurrency: 3 }, () => {
  for (const transport of ['stdio', 'HTTP']) {
    for (const modern of [false, true]) {
      it(`two servers with the same names do not clash [${transport}, ${modern ? 2026 : 2025}]`, async (t) => {
        const { a, source } = stage(t);
        const where = transport === 'HTTP' ? (await startServe(t, source)).url : source;
        const { client } = await connectHost(t, where, { modern });
        await until('both servers', async () => String(await listed(client)) === String(ALL));
        assert.deepEqual((await client.listPrompts()).prompts[0].arguments, [{ name: 'who', required: true }]);
        assert.equal((await contentOf(client, 'b.greet', { who: 'Ann' })).text, 'Ann, from b');
        const uri = 'toolbind://b/file:///notes';
        assert.equal((await contentOf(client, 'b.link.b')).uri, uri);
        const { contents } = await client.readResource({ uri });
        assert.deepEqual(contents, [{ uri, text: 'notes of b', _meta: { kept: true } }]);
        assert.equal(await read(client, 'toolbind://b/rows://b/7'), 'b 7');
        await assert.rejects(read(client, 'toolbind://b/file:///other'), /server `b`: no such resource/);
        await assert.rejects(read(client, 'toolbind://c/file:///notes'), /no server `c`/);
        await assert.rejects(contentOf(client, 'b.other'), { code: -32602, message: /no such prompt/ });

        // A server's own names are taken too, unless they could be another's.
        assert.equal(await read(client, 'rows://b/8'), 'b 8');
        assert.equal((await contentOf(client, 'link.b')).uri, uri);
        await assert.rejects(read(client, 'file:///notes'), /one of: toolbind:\/\/a\/file.*, toolbind:\/\/b\/file/);
        await assert.rejects(contentOf(client, 'greet'), /one of: a\.greet, b\.greet/);
        await assert.rejects(read(client, 'other://thing'), /no server lists/);
        assert.deepEqual(new Set(a.news()), new Set(['start']));
      });
    }
  }

  it('the cache answers lists, and a fetch starts only its own server', async (t) => {
    const { a, b, env, cache, source, connect } = stage(t);
    const first = await connect();
    for (const server of ['a', 'b']) await first.search({ server });
    await until('the templates', async () => {
      const { resourceTemplates } = await first.client.listResourceTemplates();
      return resourceTemplates.every(({ name }) => name === 'row');
    });
    await first.client.close();
    assert.deepEqual([a.news(), b.news()], [['start'], ['start']]);

    const { client } = await connect();
    assert.deepEqual(await listed(client), ALL);
    assert.deepEqual([a.news(), b.news()], [[], []]);
    assert.equal(await read(client, 'rows://a/1'), 'a 1');
    assert.deepEqual([a.news(), b.news()], [['start', 'rows://a/1'], []]);
    await client.close();

    b.change({ prompts: [], resources: [], resourceTemplates: [] });
    await succeed(toolbind(['status', ...source], { env }));
    for (const server of [a, b]) server.news();
    assert.deepEqual(await listed((await connect()).client), listsOf('a'));
    assert.deepEqual([a.news(), b.news()], [[], []]);

    // An earlier version cached only tools.
    for (const name of fs.readdirSync(cache)) if (name.endsWith('.lists.json')) fs.rmSync(path.join(cache, name));
    const upgraded = await connect();
    await until('the lists', async () => String(await listed(upgraded.client)) === String(listsOf('a')));
    assert.deepEqual([a.news(), b.news()], [['start'], ['start']]);
  });

  for (const modern of [false, true]) {
    it(`a stdio host hears when a list changes [${modern ? 2026 : 2025}]`, async (t) => {
      const { a, connect } = stage(t);
      const { client, execute } = await connect([], { modern });
      await until('both servers', async () => String(await listed(client)) === String(ALL));
      const heard: string[] = [];
      for (const kind of ['prompts', 'resources'] as const) {
        client.setNotificationHandler(`notifications/${kind}/list_changed`, () => void heard.push(kind));
      }
      if (modern) await client.listen({ promptsListChanged: true, resourcesListChanged: true });
      a.change({ resources: [note('file:///new')] });
      await execute('await a.announce()');
      await until('the notification', () => heard.length > 0);
      assert.ok((await listed(client)).includes('toolbind://a/file:///new'));
      assert.deepEqual(heard, ['resources']);
    });
  }

  it('a server that is down, fails at a list or does not answer is named in the list', async (t) => {
    const { a, b, connect } = stage(t);
    a.breakDown();
    b.change({ broken: 'prompts/list', silent: 'resources/templates/list' });
    const { client } = await connect();
    const [{ resourceTemplates }] = await Promise.all([
      client.listResourceTemplates(),
      until('the failures', async () => {
        const { prompts } = await client.listPrompts();
        const text = prompts.map(({ name, description }) => `${name}: ${description}`).join('\n');
        return /^a: a is down: .*\nb: b failed at prompts\/list: .*the index is corrupt/.test(text);
      }),
    ]);
    assert.equal(resourceTemplates[1].description, 'b has not answered resources/templates/list yet');
    const uris = (await client.listResources()).resources.map(({ uri }) => uri);
    assert.deepEqual(uris, ['toolbind://a/', 'toolbind://b/file:///notes']);
    await assert.rejects(read(client, 'toolbind://a/'), /a is down/);
    await assert.rejects(contentOf(client, 'link.a'), /no server has the prompt.*a is down/s);
    b.change({});
    assert.equal((await client.listPrompts()).prompts[1].name, 'b.greet');
  });

  it('"method not found" is an empty list only if it answers that request', async (t) => {
    const { a, b, connect } = stage(t);
    a.change({ unknown: 'prompts/list' });
    b.change({ unknownWithoutId: 'prompts/list' });
    const { client } = await connect();
    await until('the failure of b alone', async () => {
      const { prompts } = await client.listPrompts();
      return prompts.length === 1 && String(prompts[0].description).startsWith('b failed at prompts/list');
    });
  });

  it('a server is not asked for templates before a host wants them', async (t) => {
    const { a, connect } = stage(t);
    const method = 'resources/templates/list';
    a.change({ unknownWithoutId: method });
    const { client, execute } = await connect();
    await execute('await a.announce()');
    await client.listResources();
    assert.ok(!a.news().includes(method));
    await client.listResourceTemplates();
    await until('the request', () => a.news().includes(method));
  });

  it('status caches no list that a filter excludes', async (t) => {
    const { env, cache, source, configure } = stage(t);
    configure({ settings: { a: { filter: ['!resources/*'] }, b: { filter: ['!*'] } } });
    await toolbind(['status', ...source], { env });
    const stored = JSON.stringify(readTree(cache));
    const found = ['link.a', 'link.b', 'file:///notes', 'rows://'].filter((text) => stored.includes(text));
    assert.deepEqual(found, ['link.a']);
  });

  it('the policy, filters and approval hold as the file has them now, and the trace has each fetch', async (t) => {
    const { a, b, configure, connect } = stage(t);
    const trace = path.join(tempDir(), 'trace');
    const { client } = await connect(['--deny', 'b.prompts/get', '--trace', trace]);
    const resourcesOfB = listsOf('b').slice(2);
    await until(
      'both servers',
      async () => String(await listed(client)) === String([...listsOf('a'), ...resourcesOfB]),
    );
    await assert.rejects(contentOf(client, 'b.greet'), /the policy denies it/);
    const cases: [object, RegExp][] = [
      [{ policy: { deny: ['a.*'] } }, /the policy denies it/],
      [{ policy: { allow: ['a.announce', 'b.*'] } }, /the policy denies it/],
      [{ settings: { a: { filter: ['!*'] } } }, /filter excludes it/],
      [{ mcpServers: { b: b.entry } }, /turned off/],
    ];
    for (const [rules, refusal] of cases) {
      configure(rules);
      assert.deepEqual(await listed(client), resourcesOfB);
      await assert.rejects(read(client, 'toolbind://a/file:///notes'), refusal);
      await assert.rejects(contentOf(client, 'a.greet'), refusal);
    }
    configure({ policy: { ask: ['a.resources/read'] } });
    await assert.rejects(read(client, 'rows://a/1'), /needs a person's approval/);
    configure({ policy: { denny: [] } });
    await assert.rejects(client.listPrompts(), /until the rules can be read/);
    await assert.rejects(read(client, 'toolbind://a/file:///notes'), /until the rules can be read/);
    assert.deepEqual([a.news(), b.news()], [['start'], ['start']]);

    configure({ policy: { readOnly: true }, settings: { a: { filter: ['announce'] } } });
    assert.equal(await read(client, 'toolbind://a/file:///notes'), 'notes of a');
    const lines = fs.readFileSync(trace, 'utf8').trim().split('\n');
    const [denied, sent] = [JSON.parse(lines[0]), JSON.parse(lines.at(-1))];
    assert.deepEqual([denied.server, denied.tool, denied.status], ['b', 'prompts/get', 'denied']);
    assert.deepEqual([sent.tool, sent.arguments, sent.status], ['resources/read', { uri: 'file:///notes' }, 'ok']);
  });

  it('long lists come in pages, an odd field loses no item, and no credential is cached', async (t) => {
    const { a, b, cache, configure, connect } = stage(t);
    const TOKEN = 'secret-of-ann-123456';
    const long = ['1', '2', '3'].map((id) => ({ ...note(`long://${id}`), description: 'x'.repeat(1_500_000) }));
    a.change({
      resources: [{ ...note(`db://${TOKEN}/rows`, 'rows'), size: 'large' }],
      prompts: [{ name: 'sign', description: `Signs with ${TOKEN}` }],
    });
    b.change({ resources: long });
    configure({ mcpServers: { a: { ...a.entry, env: { API_TOKEN: '${TOKEN}' } }, b: b.entry } });
    const { client, search } = await connect([], { env: { TOKEN } });
    for (const server of ['a', 'b']) await search({ server });
    const page = (cursor?: string) => client.request({ method: 'resources/list', params: { cursor } });
    await until('the long list', async () => (await page()).nextCursor !== undefined);
    const first = await page();
    const second = await page(first.nextCursor);
    assert.deepEqual(
      [first, second].map(({ resources }) => resources.map(({ uri }) => uri.slice('toolbind://'.length))),
      [[`a/db://${TOKEN}/rows`, 'b/long://1', 'b/long://2'], ['b/long://3']],
    );
    await assert.rejects(page('nonsense'), { code: -32602 });
    assert.equal(await read(client, first.resources[0].uri), 'rows');
    await client.close();
    const stored = JSON.stringify(readTree(cache));
    assert.deepEqual([stored.includes('Signs with'), stored.includes(TOKEN)], [true, false]);
  });

  it('a reply that is too long for a stdio host fails alone', async (t) => {
    const { a, source, connect } = stage(t);
    const data = 'A'.repeat(10_600_000);
    a.change({
      resources: [{ uri: 'bin://big', name: 'big', contents: { blob: data } }],
    });
    const { client, execute } = await connect();
    const uri = 'toolbind://a/bin://big';
    await assert.rejects(read(client, uri), /limit over stdio is 10000000.*in a script/);
    const returned = await execute("console.log('read'); return await readMcpResource('a', 'bin://big')");
    assert.ok(returned.isError);
    assert.match(returned.text, /^read\n.*left out.*limit over stdio/);
    assert.equal((await execute('1 + 1')).text, '2');

    const overHttp = await connectHost(t, (await startServe(t, source)).url);
    const [part] = (await overHttp.client.readResource({ uri })).contents;
    assert.equal((part as { blob: string }).blob.length, data.length);
  });

  it('a search tells of the prompts and resources that scripts may use, and starts no server for that', async (t) => {
    const { a, b, connect } = stage(t);
    b.change({ prompts: [] });
    const first = await connect();
    await until('the hints', async () => /resources of "a", "b".*prompts of "a":/.test(await first.search()));
    await first.client.close();
    for (const server of [a, b]) server.news();

    const { search } = await connect(['--deny', 'a.resources/read']);
    const both = /resources of "b": .*readMcpResource.*prompts of "a": .*getMcpPrompt/;
    for (const query of [undefined, 'read a Resource', 'prompts']) assert.match(await search({ query }), both);
    assert.match(await search({ server: 'a' }), /await the prompts of "a"/);
    assert.match(await search({ server: 'b' }), /await the resources of "b": [^;]*$/);
    assert.doesNotMatch(await search({ query: 'announce' }), /Mcp/);
    assert.doesNotMatch(await (await connect(['--deny', '*.*/*'])).search(), /Mcp/);
    assert.deepEqual([a.news(), b.news()], [[], []]);
  });

  it('the prompts, resources and links of the official example server work', async (t) => {
    const [command, ...args] = referenceServer('everything');
    const { client, execute } = await connectHost(t, configFlags({ all: { command, args }, a: stage(t).a.entry }));
    await until('the example server', async () => (await listed(client)).includes('all.args-prompt'));
    assert.match(String((await contentOf(client, 'all.args-prompt', { city: 'Oslo' })).text), /weather in Oslo/);
    const { messages } = await client.getPrompt({
      name: 'all.resource-prompt',
      arguments: { resourceType: 'Text', resourceId: '3' },
    });
    const embedded = (messages[1].content as { resource: { uri: string } }).resource.uri;
    assert.equal(embedded, 'toolbind://all/demo://resource/dynamic/text/3');
    assert.match(await read(client, embedded), /^Resource 3: /);
    assert.match(await read(client, (await client.listResources()).resources.find(isMarkdown).uri), /^# /);
    const [blob] = (await client.readResource({ uri: 'toolbind://all/demo://resource/dynamic/blob/4' })).contents;
    assert.match(atob((blob as { blob: string }).blob), /^Resource 4: /);

    const { content } = await execute('await all.getResourceLinks({ count: 2 })');
    const link = content.findLast((block) => block.type === 'resource_link');
    assert.match(await read(client, link.uri), /^Resource 2: /);
  });
});

function isMarkdown({ mimeType }: { mimeType?: string }): boolean {
  return mimeType === 'text/markdown';
}
