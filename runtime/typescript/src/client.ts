import { parseText } from './data.js';
import { McpError } from './error.js';
import type { Manifest } from './manifest.js';
import type { ServerOptions } from './options.js';
import type { FetchedPage } from './paging/index.js';
import { RoundedIntegers } from './rounded.js';
import { Server } from './server.js';
import type {
  CallOptions,
  ContentBlock,
  DataOptions,
  Format,
  McpTool,
  PagedMcpTool,
  ResourceContents,
  Toolbind,
  Untyped,
} from './types.js';

const MANIFEST_FORMAT = 1;

export interface McpClient {
  /** Calls a tool by its wire name, even one that wasn't there at generation. */
  callMcpTool<Output = Untyped>(server: string, tool: string, input?: object, options?: CallOptions): Promise<Output>;
  /** Reads a resource, given its URI or a `resource_link` block. */
  readMcpResource(
    server: string,
    resource: string | { uri: string } | ContentBlock,
    options?: CallOptions,
  ): Promise<ResourceContents[]>;
  /** Changes a server's settings. A new endpoint applies from the next call; those that have begun keep theirs. */
  configureMcp(server: string, options: ServerOptions): void;
  /** Closes one server's connection, or all. A later call connects anew. */
  closeMcp(server?: string): Promise<void>;
  /** Makes the function for a tool. */
  tool<Input, Output, Data = Untyped, Stated extends Format = never>(
    server: string,
    name: string,
  ): McpTool<Input, Output, Data, Stated>;
  /** Makes the function for a tool that pages. */
  pagedTool<Input, Output, Item, Data = Untyped, Page = Output, Stated extends Format = never>(
    server: string,
    name: string,
  ): PagedMcpTool<Input, Output, Item, Data, Page, Stated>;
  /** `toolbind.parse(text, format?)` reads the data in any text. */
  toolbind: Toolbind;
}

/** The functions of an SDK's `client.ts`. Nothing connects until the first call. */
export function createClient(manifests: readonly Manifest[], sdkDir: URL): McpClient {
  for (const { name, format } of manifests) {
    if (format !== MANIFEST_FORMAT) throw new Error(`${name}: unknown manifest format ${format}; regenerate the SDK`);
  }
  // All servers share this record, since an id from one server is often an argument for another.
  const rounded = new RoundedIntegers();
  const servers = new Map(manifests.map((manifest) => [manifest.name, new Server(manifest, sdkDir, rounded)]));

  function find(server: string, tool: string): Server {
    const found = servers.get(server);
    if (found) return found;
    const help = `this SDK has: ${[...servers.keys()].join(', ')}`;
    throw new McpError('unreachable', { server, tool }, 'there is no such server', { help });
  }

  async function callMcpTool(server: string, tool: string, input?: unknown, options?: CallOptions): Promise<Untyped> {
    return await find(server, tool).call(tool, input, options);
  }

  function tool<Input, Output, Data, Stated extends Format>(
    server: string,
    name: string,
  ): McpTool<Input, Output, Data, Stated> {
    const call = (input?: Input, options?: CallOptions): Promise<Output> => callMcpTool(server, name, input, options);
    const data: Untyped = async (input?: Input, options?: DataOptions) => find(server, name).data(name, input, options);
    return Object.assign(call, {
      data,
      text: async (input?: Input, options?: CallOptions) => find(server, name).text(name, input, options),
      raw: async (input?: Input, options?: CallOptions) => find(server, name).raw(name, input, options),
    });
  }

  function pagedTool<Input, Output, Item, Data, Page, Stated extends Format>(
    server: string,
    name: string,
  ): PagedMcpTool<Input, Output, Item, Data, Page, Stated> {
    /** Takes the server's settings as they are now. Nothing is sent or thrown until the loop asks for a page. */
    function prepare(input: unknown, wantsItems: boolean, options?: DataOptions): () => AsyncIterable<FetchedPage> {
      const pages = servers.get(server)?.pages(name, input, wantsItems, options);
      return () => pages ?? find(server, name).pages(name, input, wantsItems, options);
    }
    return Object.assign(tool<Input, Output, Data, Stated>(server, name), {
      pages: (input?: Input, options?: DataOptions) => eachValue<Page>(prepare(input, false, options)),
      items: (input?: Input, options?: DataOptions) => eachItem<Item>(prepare(input, true, options)),
    });
  }

  return {
    callMcpTool,
    tool,
    pagedTool,
    toolbind: { parse: (text, options): Untyped => parseText(text, options, rounded) },
    async readMcpResource(server, resource, options) {
      const uri = typeof resource === 'string' ? resource : resource?.uri;
      return find(server, 'resources/read').readResource(uri, options);
    },
    configureMcp(server, options) {
      find(server, 'configureMcp').configure(options);
    },
    async closeMcp(server) {
      const chosen = server === undefined ? [...servers.values()] : [find(server, 'closeMcp')];
      await Promise.all(chosen.map((each) => each.close()));
    },
  };
}

async function* eachValue<Output>(pages: () => AsyncIterable<FetchedPage>): AsyncGenerator<Output, void, undefined> {
  for await (const page of pages()) yield page.value as Output;
}

async function* eachItem<Item>(pages: () => AsyncIterable<FetchedPage>): AsyncGenerator<Item, void, undefined> {
  for await (const page of pages()) {
    for (const item of page.items) yield item as Item;
  }
}
