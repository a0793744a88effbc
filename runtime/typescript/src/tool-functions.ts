/** Makes the function for a tool, and remembers which tool each function is for. */
import type { FetchedPage } from './paging/index.js';
import type { Server } from './server.js';
import type { CallOptions, DataOptions, PagingOptions, Untyped } from './types.js';

/** What a tool's function calls. */
export interface ToolBinding {
  /** The tool's wire name. */
  name: string;
  isPaged: boolean;
  /** Throws if the SDK has no such server. */
  server(): Server;
}

/** Kept beside the functions, so that a server's module needs no export whose name a tool could have too. */
const bindings = new WeakMap<object, ToolBinding>();

export function bindingOf(value: unknown): ToolBinding | undefined {
  return typeof value === 'function' ? bindings.get(value) : undefined;
}

/** An `McpTool`, or a `PagedMcpTool` if the tool pages. The caller knows its types. */
export function toolFunction(binding: ToolBinding): Untyped {
  const { name, isPaged, server } = binding;
  const call = async (input?: unknown, options?: CallOptions) => await server().call(name, input, options);
  bindings.set(call, binding);
  const tool = Object.assign(call, {
    data: async (input?: unknown, options?: DataOptions) => server().data(name, input, options),
    text: async (input?: unknown, options?: CallOptions) => server().text(name, input, options),
    raw: async (input?: unknown, options?: CallOptions) => server().raw(name, input, options),
  });
  if (!isPaged) return tool;

  /** Takes the settings and the options as they are now. Nothing is sent or thrown until the loop asks for a page. */
  function prepare(input: unknown, wantsItems: boolean, options?: PagingOptions): () => AsyncIterable<FetchedPage> {
    try {
      const pages = server().pages(name, input, wantsItems, options);
      return () => pages;
    } catch (error) {
      return () => {
        throw error;
      };
    }
  }
  return Object.assign(tool, {
    pages: (input?: unknown, options?: PagingOptions) => eachValue(prepare(input, false, options)),
    items: (input?: unknown, options?: PagingOptions) => eachItem(prepare(input, true, options)),
  });
}

async function* eachValue(pages: () => AsyncIterable<FetchedPage>): AsyncGenerator<unknown, void, undefined> {
  for await (const page of pages()) yield page.value;
}

async function* eachItem(pages: () => AsyncIterable<FetchedPage>): AsyncGenerator<unknown, void, undefined> {
  for await (const page of pages()) {
    for (const item of page.items) yield item;
  }
}
