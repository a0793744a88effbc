/** Where a server's list of tools ends. Only the Rust runtime gives that list to its caller, but both bound it. */
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { pathToFileURL } from 'node:url';
import { createClient } from '../../runtime/typescript/src/index.js';
import { root, tempDir } from '../support/folders.js';
import { serveMcp, toolList } from '../support/scripted.js';
import { toolbind } from '../support/toolbind.js';

const page = (name: string, nextCursor?: unknown) => ({ ...toolList(name), nextCursor });

/** Each page by its cursor, and the tools that are listed or the error. */
const LISTINGS: [string, Record<string, object>, string[] | RegExp][] = [
  ['an empty cursor that gives the same page', { first: page('a', ''), '': page('a', '') }, ['a']],
  ['an empty cursor that starts again', { first: page('a', 'p'), p: page('b', ''), '': page('a', 'p') }, ['a', 'b']],
  ['a last page that names itself', { first: page('a', 'p'), p: page('b', 'p') }, ['a', 'b']],
  ['pages that go round', { first: page('a', 'p'), p: page('b', 'q'), q: page('c', 'p') }, /repeats the cursor/],
  ['a cursor that is a number', { first: page('a', 2) }, /not a string/],
  ['a page of an unknown type', { first: { ...page('a'), resultType: 'partial' } }, /"partial"/],
];

for (const [name, pages, expected] of LISTINGS) {
  test(name, async (t) => {
    const url = await serveMcp(t, { 'tools/list': ({ cursor = 'first' }) => pages[cursor as string] });
    const out = tempDir();
    const { status, stderr } = await toolbind(['generate', '--out', out, '--lang', 'ts', '--name', 'm', '--url', url]);
    assert.equal(status, expected instanceof RegExp ? 3 : 0, stderr);
    if (expected instanceof RegExp) return assert.match(stderr, expected);
    const { tools } = JSON.parse(fs.readFileSync(path.join(out, 'catalogs/m.json'), 'utf8'));
    assert.deepEqual(
      tools.map((tool) => tool.name),
      expected,
    );
  });
}

/** The tools of each page of a list that never ends, and the limit that it meets. */
const ENDLESS: [object[], RegExp][] = [
  [Array(30_000).fill({ name: 'a' }), /more than 100000 tools/],
  [[{ name: 'a', description: 'x'.repeat(8_000_000) }], /more than 64 MB/],
];

for (const [tools, limit] of ENDLESS) {
  test(`both runtimes give up on a list of ${limit.source}`, async (t) => {
    let pages = 0;
    const complete = { resultType: 'complete', ttlMs: 0, cacheScope: 'private' };
    const url = await serveMcp(t, {
      'server/discover': () => ({ ...complete, supportedVersions: ['2026-07-28'], capabilities: { tools: {} } }),
      'tools/list': () => ({ ...complete, tools, nextCursor: String(++pages) }),
    });
    const { status, stderr } = await toolbind(['generate', '--out', tempDir(), '--name', 'm', '--url', url]);
    assert.equal(status, 3, stderr);
    assert.match(stderr, limit);

    const manifest = { format: 1, name: 'm', endpoint: { url }, tools: [{ name: 'a', headerParams: true }] };
    const mcp = createClient([manifest], pathToFileURL(root));
    t.after(() => mcp.closeMcp());
    await assert.rejects(mcp.callMcpTool('m', 'a', {}), { kind: 'protocol', message: limit });
  });
}
