/** Servers that others wrote, or that run on an SDK other than ours. */
import path from 'node:path';
import { root, targetDir } from './folders.js';
import { type HttpServer, startServer } from './process.js';

/** The Python that `tests/run` installs the official SDK into. */
export const python = path.join(targetDir, 'python/bin/python');
export const libraryServer = [python, path.join(root, 'tests/servers/library.py')];

/** The command line of one of the MCP project's reference servers. */
export function referenceServer(name: 'everything' | 'filesystem' | 'memory'): string[] {
  return [process.execPath, path.join(root, `node_modules/@modelcontextprotocol/server-${name}/dist/index.js`)];
}

export function startEverything(): Promise<HttpServer> {
  const [node, script] = referenceServer('everything');
  const preload = path.join(root, 'tests/servers/loopback-only.mjs');
  return startServer(node, ['--import', preload, script, 'streamableHttp'], { env: { PORT: '0' } });
}

export function startLibrary(): Promise<HttpServer> {
  return startServer(python, [...libraryServer.slice(1), '--http']);
}
