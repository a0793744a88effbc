/** The official TypeScript and Python clients behind one interface, as hosts whose user the test plays. */
import { spawn } from 'node:child_process';
import path from 'node:path';
import readline from 'node:readline';
import { Client, type ElicitResult, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { root } from '../support/index.js';
import { python } from '../support/servers.js';

export interface Connection {
  /** A URL, or how to start the server. */
  server: string | { command: string; args: string[]; env: Record<string, string> };
  /** Whether to speak 2026-07-28. */
  modern: boolean;
  elicits: boolean;
}

/** Gets the params of `elicitation/create`. */
export type User = (question: Record<string, unknown>) => ElicitResult;

export interface Host {
  revision: string | undefined;
  /** Gives the text of the result. */
  call(name: string, input: Record<string, unknown>, user: User): Promise<string>;
  close(): Promise<void>;
}

export async function connectTypeScript({ server, modern, elicits }: Connection): Promise<Host> {
  const client = new Client(
    { name: 'host', version: '1' },
    {
      capabilities: elicits ? { elicitation: { form: {}, url: {} } } : {},
      ...(modern && { versionNegotiation: { mode: 'auto' } }),
    },
  );
  let currentUser: User;
  if (elicits) client.setRequestHandler('elicitation/create', ({ params }) => currentUser(params));
  await client.connect(
    typeof server === 'string' ? new StreamableHTTPClientTransport(new URL(server)) : new StdioClientTransport(server),
  );
  return {
    revision: client.getNegotiatedProtocolVersion(),
    async call(name, input, user) {
      currentUser = user;
      const { content } = await client.callTool({ name, arguments: input });
      return content.flatMap((block) => (block.type === 'text' ? block.text : [])).join('\n');
    },
    close: () => client.close(),
  };
}

/** Python is slow to start, so one process makes all the connections, one after the other. */
export function startPython(): { connect(connection: Connection): Promise<Host>; stop(): void } {
  const child = spawn(python, [path.join(root, 'tests/interop/asking_host.py')], {
    stdio: ['pipe', 'pipe', 'inherit'],
  });
  // If Python has died, the missing reply says so.
  child.stdin.on('error', () => {});
  const replies = readline.createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  async function exchange(order: unknown) {
    child.stdin.write(`${JSON.stringify(order)}\n`);
    const { value, done } = await replies.next();
    if (done) throw new Error('the Python client exited');
    return JSON.parse(value);
  }
  return {
    connect: async (connection) => ({
      revision: (await exchange(connection)).revision,
      async call(name, input, user) {
        let reply = await exchange({ name, arguments: input });
        while (reply.question) reply = await exchange(user(reply.question));
        return reply.text;
      },
      close: () => exchange(null),
    }),
    stop: () => void child.kill(),
  };
}
