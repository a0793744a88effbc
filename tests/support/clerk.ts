/** Configs for `tests/servers/clerk.mjs`, whose ledger shows which calls were really sent. */
import path from 'node:path';
import { Ledger } from '../servers/faulty/ledger.mjs';
import { root, tempDir, writeFile } from './folders.js';

/** A host's config in which the clerk is `shop`. `more` adds keys at its top level. */
export function clerkConfig(more: object = {}) {
  const dir = tempDir();
  const entry = { command: process.execPath, args: [path.join(root, 'tests/servers/clerk.mjs'), dir] };
  const write = (keys: object) => writeFile(dir, 'mcp.json', JSON.stringify({ mcpServers: { shop: entry }, ...keys }));
  const calls = (): { tool: string; input: object }[] =>
    new Ledger(dir).entries('ran').map(({ tool, input }) => ({ tool, input }));
  return { dir, entry, write, source: ['--config', write(more)], calls, called: () => calls().map(({ tool }) => tool) };
}
