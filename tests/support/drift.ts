/** Runs `toolbind diff` on many pairs of tools at once. */
import assert from 'node:assert/strict';
import path from 'node:path';
import { tempDir, writeFile } from './folders.js';
import { toolbind } from './toolbind.js';

interface Stored {
  languages?: string[];
  /** Each of these is by the position of its pair. */
  settings?: Record<number, object>;
  learned?: Record<number, object>;
}

/**
 * For each pair of a tool's old and new definition, its changes as `path: message`.
 * A breaking one starts with `!`, and what it does to Rust follows in brackets.
 */
export async function changesBetween(pairs: object[][], stored: Stored = {}): Promise<string[][]> {
  const name = (at: number | string) => `list_${at}`;
  const byName = (byPosition = {}) => Object.fromEntries(Object.entries(byPosition).map(([at, it]) => [name(at), it]));
  const catalog = (version: number) => JSON.stringify(pairs.map((pair, at) => ({ name: name(at), ...pair[version] })));
  const dir = tempDir();
  const config = {
    mcpServers: { shop: {} },
    languages: stored.languages ?? ['typescript'],
    settings: { shop: { tools: byName(stored.settings) } },
  };
  writeFile(dir, 'sdk/toolbind.json', JSON.stringify(config));
  writeFile(dir, 'sdk/catalogs/shop.json', catalog(0));
  writeFile(dir, 'sdk/learned/shop.json', JSON.stringify({ tools: byName(stored.learned) }));
  const live = writeFile(dir, 'shop.json', catalog(1));
  const { status, stdout, stderr } = await toolbind([
    'diff',
    '--json',
    '--out',
    path.join(dir, 'sdk'),
    '--catalog',
    live,
  ]);
  assert.equal(stderr, '');
  const { changes } = JSON.parse(stdout).servers[0];
  assert.equal(status, changes.some((change) => change.breaking) ? 1 : 0);
  const line = ({ breaking, path, message, rust }) =>
    `${breaking ? '!' : ''}${path}: ${message}${rust ? ` [${rust.join('; ')}]` : ''}`;
  return pairs.map((_, at) => changes.filter((change) => change.tool === name(at)).map(line));
}
