/** Runs scripts in the sandbox, and gives them a server whose calls a test can count. */
import type { TestContext } from 'node:test';
import { root } from './folders.js';
import type { Outcome, RunOptions } from './process.js';
import { serveMcp } from './scripted.js';
import { toolbind } from './toolbind.js';

/** Pipes a script to `toolbind run`. With no source among `args`, it uses the checkout's generated/. */
export function runInSandbox(script: string, args: string[] = [], options: RunOptions = {}): Promise<Outcome> {
  return toolbind(['run', '-', ...args], { cwd: root, input: script, ...options });
}

/** A server with a read, a write and a tool without annotations. `called` has the name of each call that reached it. */
export async function serveShop(t: TestContext): Promise<{ source: string[]; called: string[] }> {
  const called: string[] = [];
  const inputSchema = { type: 'object' };
  const tools = [
    { name: 'list_items', inputSchema, annotations: { readOnlyHint: true } },
    { name: 'delete_item', inputSchema, annotations: { readOnlyHint: false } },
    { name: 'unmarked', inputSchema },
  ];
  const url = await serveMcp(t, {
    'tools/list': () => ({ tools }),
    'tools/call': ({ name }) => {
      called.push(name as string);
      return { content: [{ type: 'text', text: 'ran' }] };
    },
  });
  return { source: ['--name', 'shop', '--url', url], called };
}
