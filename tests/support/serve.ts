import type { TestContext } from 'node:test';
import type { ElicitResult } from '@modelcontextprotocol/client';
import { tempDir, writeFile } from './folders.js';
import { type HttpServer, startServer } from './process.js';
import { binary, PATH } from './toolbind.js';

/** The example servers, as entries of `mcpServers`. */
export const DEMOS = {
  docs: { command: binary, args: ['demo', 'docs'] },
  rooms: { command: binary, args: ['demo', 'rooms'] },
};

/** Saves a host's config, and gives the flags that name it. */
export function configFlags(mcpServers: object): string[] {
  return ['--config', writeFile(tempDir(), 'mcp.json', JSON.stringify({ mcpServers }))];
}

/** Serves over HTTP until the test ends. Unless `env` names a home, it gets a new one, and so an empty cache. */
export async function startServe(
  t: TestContext,
  flags: string[],
  env: Record<string, string> = {},
): Promise<HttpServer> {
  const server = await startServer(binary, ['serve', '--http', '0', ...flags], {
    env: { TOOLBIND_HOME: tempDir(), ...env },
  });
  t.after(server.stop);
  return server;
}

export interface HostOptions {
  /** Whether it speaks 2026-07-28. */
  modern?: boolean;
  /** Plays the user. It gives an `ElicitResult`, and `signal` aborts if the question is withdrawn. */
  onElicit?: (params: { message: string; mode?: string }, signal: AbortSignal) => object | Promise<object>;
  /** The capability that a host with `onElicit` declares. The default means forms only. */
  elicitation?: Record<string, Record<string, never>>;
  /** Gives the roots of a host that declares them. */
  roots?: () => { uri: string; name?: string }[];
  /** For a `serve` over stdio. Unless this names a home, it gets a new one, and so an empty cache. */
  env?: Record<string, string>;
}

/** Connects to a URL, or starts `serve` over stdio with these flags. */
export async function connectHost(t: TestContext, where: string | string[], options: HostOptions = {}) {
  const { modern, onElicit, elicitation = {}, roots } = options;
  // Under tsx these take a second to load, which only the tests that need a host should pay.
  const { Client, StreamableHTTPClientTransport } = await import('@modelcontextprotocol/client');
  const { StdioClientTransport } = await import('@modelcontextprotocol/client/stdio');
  const client = new Client(
    { name: 'host', version: '1' },
    { capabilities: onElicit ? { elicitation } : {}, ...(modern && { versionNegotiation: { mode: 'auto' } }) },
  );
  if (onElicit) {
    client.setRequestHandler(
      'elicitation/create',
      async ({ params }, context) => (await onElicit(params, context.mcpReq.signal)) as ElicitResult,
    );
  }
  if (roots) {
    client.registerCapabilities({ roots: { listChanged: true } });
    client.setRequestHandler('roots/list', () => ({ roots: roots() }));
  }
  const env = { PATH, TOOLBIND_HOME: tempDir(), ...options.env };
  await client.connect(
    typeof where === 'string'
      ? new StreamableHTTPClientTransport(new URL(where))
      : new StdioClientTransport({ command: binary, args: ['serve', ...where], env, stderr: 'ignore' }),
  );
  t.after(() => client.close());
  async function call(name: string, input: Record<string, unknown>, options?: object) {
    const { content, isError = false } = await client.callTool({ name, arguments: input }, options);
    return { content, isError, text: content.flatMap((block) => (block.type === 'text' ? block.text : [])).join('\n') };
  }
  return {
    client,
    call,
    search: async (input: Record<string, unknown> = {}) => (await call('search', input)).text,
    execute: (code: string, options?: object) => call('execute', { code }, options),
  };
}

/** The functions that a search's reply declares, as `server.tool`. */
export function declaredTools(reply: string): string[] {
  const namespaces = reply.split(/^declare namespace /m).slice(1);
  return namespaces.flatMap((body) =>
    Array.from(body.matchAll(/^function (\w+)/gm), ([, name]) => `${body.split(' ', 1)[0]}.${name}`),
  );
}
