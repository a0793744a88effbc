/** Which server `toolbind serve` asks when a host reads a URI that does not name one. */
import assert from 'node:assert/strict';
import { describe, it, type TestContext } from 'node:test';
import { type Archive, archiveServer, promptOf } from '../support/archive.js';
import { configFlags, connectHost } from '../support/index.js';

const link = (uri: string) => ({ type: 'resource_link', uri, name: 'link' });
const resource = (uri: string, text: string) => ({ uri, name: 'resource', contents: { text } });
const template = (uriTemplate: string) => ({ uriTemplate, name: 'template', contents: { text: 'of a' } });

async function stage(t: TestContext, ofA: Archive, ofB: Archive, flags: string[] = []) {
  const [a, b] = [archiveServer(ofA), archiveServer(ofB)];
  const host = await connectHost(t, [...configFlags({ a: a.entry, b: b.entry }), ...flags]);
  for (const server of ['a', 'b']) await host.search({ server });
  const read = async (uri: string) => ((await host.client.readResource({ uri })).contents[0] as { text: string }).text;
  return { ...host, a, b, read };
}

describe('a bare URI', { concurrency: 3 }, () => {
  it('is read from the server that gave it, however the script passed it on', async (t) => {
    const uris = ['file:///link', 'report://1', 'file:///embedded', 'file:///in-prompt', 'file:///listed'];
    const { execute, read, a } = await stage(
      t,
      { resourceTemplates: [template('file:///{name}')] },
      {
        content: [link(uris[0]), link(uris[1]), { type: 'resource', resource: { uri: uris[2], text: '' } }],
        prompts: [promptOf('show', link(uris[3]))],
        resources: [resource(uris[4], 'of b')],
        unlisted: uris.map((uri) => resource(uri, 'of b')),
      },
    );
    // Until a server gives it, a file could be any server's.
    await assert.rejects(read(uris[0]), /ask for: toolbind:\/\/a\/file:\/\/\/link/);
    const { text, content } = await execute(`
      const [first, second] = (await b.announce.raw()).content;
      await Promise.all([getMcpPrompt('b', 'show'), listMcpResources('b')]);
      return { first, second: second.uri }`);
    assert.deepEqual([JSON.parse(text).second, content[1]], [uris[1], link(uris[0])]);
    for (const uri of uris) assert.equal(await read(uri), 'of b', uri);
    assert.deepEqual(a.news(), ['start']);
  });

  it('is refused if two servers gave it', async (t) => {
    const archive = { content: [link('out://1')], unlisted: [resource('out://1', 'text')] };
    const { execute, read } = await stage(t, archive, archive);
    await execute('await a.announce.raw(); await b.announce.raw()');
    await assert.rejects(read('out://1'), /one of: toolbind:\/\/a\/out:\/\/1, toolbind:\/\/b\/out:\/\/1/);
  });

  it("is not answered by another server if it could be a denied server's", async (t) => {
    const archive = (text: string, uri: string) => ({
      content: [link(uri)],
      prompts: [promptOf('greet', { type: 'text', text })],
      resources: ['out://1', 'out://2'].map((each) => resource(each, text)),
    });
    const flags = ['--deny', 'b.resources/read', '--deny', 'b.prompts/get'];
    const { client, execute, read, a, b } = await stage(
      t,
      archive('of a', 'out://1'),
      archive('of b', 'out://2'),
      flags,
    );
    await assert.rejects(read('out://1'), /ask for: toolbind:\/\/a\/out:\/\/1/);
    await assert.rejects(client.getPrompt({ name: 'greet' }), /ask for: a\.greet/);
    await execute('await a.announce.raw(); await b.announce.raw()');
    await assert.rejects(read('out://2'), /the policy denies it/);
    assert.equal(await read('out://1'), 'of a');
    assert.deepEqual([a.news(), b.news()], [['start', 'out://1'], ['start']]);
  });

  it("is not guessed while a server's templates are unknown", async (t) => {
    const ofB = { resourceTemplates: [template('note://{id}')] };
    const flags = ['--deny', 'b.resources/templates/list'];
    const { read } = await stage(t, { resources: [resource('note://a', 'of a')] }, ofB, flags);
    await assert.rejects(read('note://7'), /several servers may have/);
  });

  it('is not sent to a server whose template fits everything', async (t) => {
    const { read } = await stage(t, { resourceTemplates: [template('{uri}')] }, {});
    await assert.rejects(read('report:1'), /no server lists/);
  });

  it('stays as it is in a prompt if it is on the web', async (t) => {
    const uri = 'https://example.invalid/report';
    const { client, read } = await stage(
      t,
      {},
      { prompts: [promptOf('show', link(uri))], unlisted: [resource(uri, 'of b')] },
    );
    assert.deepEqual((await client.getPrompt({ name: 'b.show' })).messages[0].content, link(uri));
    assert.equal(await read(uri), 'of b');
  });
});
