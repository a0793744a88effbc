/** Roots: from a host through `serve`, and from a Node program, to servers of both eras. */
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { pathToFileURL } from 'node:url';
import { createClient } from '../../runtime/typescript/src/index.js';
import { configFlags, connectHost, root, startServe, tempDir, toolbind, until, writeFile } from '../support/index.js';
import { referenceServer } from '../support/servers.js';

const rooted = (...args: string[]) => ({
  command: process.execPath,
  args: [path.join(root, 'tests/servers/rooted.mjs'), ...args],
});
const SERVERS = { older: rooted('2025-11-25'), newer: rooted('2026-07-28') };
const NOTES = [{ uri: 'file:///notes', name: 'Notes' }];
const DRAFTS = [{ uri: 'file:///drafts' }];

const rootsOfBoth = async (host) =>
  JSON.parse((await host.execute('return [(await older.roots()).roots, (await newer.roots()).roots]')).text);
const withSetting = () => [
  '--config',
  writeFile(tempDir(), 'mcp.json', JSON.stringify({ mcpServers: SERVERS, serve: { roots: true } })),
];

for (const modern of [false, true]) {
  test(`the roots of ${modern ? 'a newer' : 'an older'} host reach both kinds of server, and so do changes`, async (t) => {
    let roots: { uri: string }[] | Error = NOTES;
    const give = () => {
      if (roots instanceof Error) throw roots;
      return roots;
    };
    const host = await connectHost(t, withSetting(), { modern, roots: give });
    const sees = (expected: object) =>
      until('the roots', async () => JSON.stringify(await rootsOfBoth(host)) === JSON.stringify([expected, expected]));
    await sees(NOTES);

    roots = DRAFTS;
    if (!modern) await host.client.sendRootsListChanged();
    // The script follows the notice at once, and must not overtake it.
    assert.deepEqual((await rootsOfBoth(host))[1], DRAFTS);
    await sees(DRAFTS);

    if (modern) return;
    roots = new Error('no folder is open');
    await host.client.sendRootsListChanged();
    await sees([]);
  });
}

test('lists of prompts and resources wait until the server has asked for the new roots', async (t) => {
  let [name, round] = ['first', 0];
  const { client } = await connectHost(t, ['--roots', ...configFlags({ a: rooted('2025-11-25', 'lists') })], {
    roots: () => [{ uri: `file:///${name}`, name }],
  });
  async function listsAreCurrent() {
    const [{ prompts }, { resources }] = await Promise.all([client.listPrompts(), client.listResources()]);
    return prompts[0]?.name === `a.${name}` && resources[0]?.uri === `toolbind://a/file:///${name}`;
  }
  // `serve` waits only a second for the server to ask. A busy machine may miss that, so one good round is enough.
  await until('lists that follow a change at once', async () => {
    await until('the last roots', listsAreCurrent);
    name = `folder-${++round}`;
    await client.sendRootsListChanged();
    return listsAreCurrent();
  });
});

test('no roots are declared without the setting, for a host that has none, or over HTTP', async (t) => {
  const roots = () => NOTES;
  const hosts = await Promise.all([
    connectHost(t, configFlags(SERVERS), { roots }),
    connectHost(t, withSetting()),
    startServe(t, withSetting()).then(({ url }) => connectHost(t, url, { modern: true, roots })),
  ]);
  for (const host of hosts) assert.deepEqual(await rootsOfBoth(host), [null, null]);
  const { status, stderr } = await toolbind(['serve', '--roots', '--http', '0', ...configFlags(SERVERS)]);
  assert.equal(status, 2);
  assert.match(stderr, /--roots.*cannot be used with.*--http/);
});

test("the official filesystem server works in the host's folder", async (t) => {
  const [own, first, second] = [tempDir(), tempDir(), tempDir()].map((folder) => fs.realpathSync(folder));
  const [command, script] = referenceServer('filesystem');
  let open = first;
  const host = await connectHost(t, ['--roots', ...configFlags({ files: { command, args: [script, own] } })], {
    roots: () => [{ uri: pathToFileURL(open).href }],
  });
  const allowsOnly = (folder: string) =>
    until(folder, async () => {
      const { text } = await host.execute('files.listAllowedDirectories.text()');
      return text.trim() === `Allowed directories:\n${folder}`;
    });
  await allowsOnly(first);
  open = second;
  await host.client.sendRootsListChanged();
  await allowsOnly(second);
});

for (const [name, endpoint] of Object.entries(SERVERS)) {
  test(`a Node program gives its roots, and changes them [${name}]`, async (t) => {
    const mcp = createClient([{ format: 1, name, endpoint, tools: [] }], pathToFileURL(`${tempDir()}/`));
    t.after(() => mcp.closeMcp());
    const seen = async () => JSON.stringify(await mcp.callMcpTool(name, 'roots'));
    assert.equal(await seen(), '{"roots":null}');
    await mcp.closeMcp();
    for (const roots of [NOTES, DRAFTS]) {
      mcp.configureMcp(name, { roots });
      await until('the roots', async () => (await seen()) === JSON.stringify({ roots }));
    }
    assert.throws(() => mcp.configureMcp(name, { roots: [{ uri: '/notes' }] }), /must start with file:\/\//);
  });
}
