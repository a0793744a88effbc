/** The server that ties sessions to credentials. See tests/servers/tenants.mjs. */
import { randomUUID } from 'node:crypto';
import path from 'node:path';
import { root } from './folders.js';
import { startServer } from './process.js';

export interface TenantReport {
  opened: number;
  closed: number;
  /** The Authorization of each open session. */
  open: (string | null)[];
  /** The requests that came on a session that other credentials had opened. */
  wrong: unknown[];
  /** How many calls to `hold` are waiting. */
  held: number;
  /** The headers of each handshake. */
  handshakes: Record<string, string>[];
}

/** A part of the server with sessions and counts of its own. */
export interface TenantWorld {
  url: string;
  report(): Promise<TenantReport>;
  release(): Promise<unknown>;
  expire(authorization: string): Promise<unknown>;
}

export async function startTenantServer() {
  const server = await startServer(process.execPath, [path.join(root, 'tests/servers/tenants.mjs')]);
  return {
    stop: server.stop,
    newWorld(kind: 'sessions' | 'stateless' = 'sessions'): TenantWorld {
      const base = `${server.url}/${kind}-${randomUUID().slice(0, 8)}`;
      const get = async (action: string) => (await (await fetch(`${base}/${action}`)).json()) as TenantReport;
      return {
        url: `${base}/mcp`,
        report: () => get('report'),
        release: () => get('release'),
        expire: (authorization) => get(`expire?token=${encodeURIComponent(authorization)}`),
      };
    },
  };
}
