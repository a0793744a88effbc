import { parseText } from './data.js';
import { McpError } from './error.js';
import type { FakeOffers, FakeTools } from './fake.js';
import { connect, fake, type McpHandle, serverOf } from './handles.js';
import type { ListMethod } from './lists.js';
import type { Manifest } from './manifest.js';
import type { ConnectOptions, ServerOptions } from './options.js';
import { RoundedIntegers } from './rounded.js';
import { Server } from './server.js';
import { toolFunction } from './tool-functions.js';
import type {
  CallOptions,
  ContentBlock,
  Format,
  McpPrompt,
  McpPromptArguments,
  McpPromptResult,
  McpResource,
  McpResourceTemplate,
  McpTool,
  PagedMcpTool,
  ResourceContents,
  Toolbind,
  Untyped,
} from './types.js';

const MANIFEST_FORMAT = 1;

/** A server's name, its module, or a handle that `connect` or `fake` gave. */
type ServerOrHandle = string | object;

export interface McpClient {
  /** Calls a tool by its wire name, even one that wasn't there at generation. */
  callMcpTool<Output = Untyped>(
    server: ServerOrHandle,
    tool: string,
    input?: object,
    options?: CallOptions,
  ): Promise<Output>;
  /** Reads a resource, given its URI or a `resource_link` block. */
  readMcpResource(
    server: ServerOrHandle,
    resource: string | { uri: string } | ContentBlock,
    options?: CallOptions,
  ): Promise<ResourceContents[]>;
  /** Every resource that a server lists. */
  listMcpResources(server: ServerOrHandle, options?: CallOptions): Promise<McpResource[]>;
  /** Every resource template that a server lists. */
  listMcpResourceTemplates(server: ServerOrHandle, options?: CallOptions): Promise<McpResourceTemplate[]>;
  /** Every prompt that a server lists. */
  listMcpPrompts(server: ServerOrHandle, options?: CallOptions): Promise<McpPrompt[]>;
  /** Fetches a prompt's messages. */
  getMcpPrompt(
    server: ServerOrHandle,
    name: string,
    input?: McpPromptArguments,
    options?: CallOptions,
  ): Promise<McpPromptResult>;
  /** Changes a server's settings. A new endpoint applies from the next call; those that have begun keep theirs. */
  configureMcp(server: string, options: ServerOptions): void;
  /** Gives a server's functions on a connection of their own, such as for one tenant. It connects at the first call. */
  connect<Tools extends object>(server: Tools, options?: ConnectOptions): McpHandle<Tools>;
  /** Gives a server's functions for a test. The functions in `answers` stand in for the server, and nothing is sent. */
  fake<Tools extends object>(server: Tools, answers?: FakeTools<Tools>, offers?: FakeOffers): McpHandle<Tools>;
  /** Closes a handle's connections, or a server's with those of its handles, or all. A later call connects anew. */
  closeMcp(server?: ServerOrHandle): Promise<void>;
  /** Gives the client the manifest of a server that it knew only by name. Generated code calls it. */
  load(manifest: Manifest): void;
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

/**
 * The functions of an SDK's `client.ts`. Nothing connects until the first call. The servers in `names` can be
 * configured at once, and get their manifests from `load`, so that a bundle can leave out those that it doesn't use.
 */
export function createClient(manifests: readonly Manifest[], sdkDir: URL, names: readonly string[] = []): McpClient {
  // All servers share this record, since an id from one server is often an argument for another.
  const rounded = new RoundedIntegers();
  const servers = new Map<string, Server>();

  function load(manifest: Manifest): void {
    const { name, format } = manifest;
    if (format !== MANIFEST_FORMAT) throw new Error(`${name}: unknown manifest format ${format}; regenerate the SDK`);
    const known = servers.get(name);
    if (known) known.load(manifest);
    else servers.set(name, Server.create(manifest, sdkDir, rounded));
  }

  function find(server: ServerOrHandle, tool: string): Server {
    if (typeof server === 'object') return serverOf(server, tool);
    const found = servers.get(server);
    if (found) return found;
    const help = `this SDK has: ${[...servers.keys()].join(', ')}`;
    throw new McpError('unreachable', { server, tool }, 'there is no such server', { help });
  }

  async function list<Item>(server: ServerOrHandle, method: ListMethod, options?: CallOptions): Promise<Item[]> {
    return await find(server, method).list<Item>(method, options);
  }

  for (const name of names) load({ format: MANIFEST_FORMAT, name });
  for (const manifest of manifests) load(manifest);

  return {
    load,
    connect,
    fake,
    tool: (server, name) => toolFunction({ name, isPaged: false, server: () => find(server, name) }),
    pagedTool: (server, name) => toolFunction({ name, isPaged: true, server: () => find(server, name) }),
    toolbind: { parse: (text, options): Untyped => parseText(text, options, rounded) },
    async callMcpTool(server, tool, input, options): Promise<Untyped> {
      return await find(server, tool).call(tool, input, options);
    },
    async readMcpResource(server, resource, options) {
      const uri = typeof resource === 'string' ? resource : resource?.uri;
      return find(server, 'resources/read').readResource(uri, options);
    },
    listMcpResources: (server, options) => list(server, 'resources/list', options),
    listMcpResourceTemplates: (server, options) => list(server, 'resources/templates/list', options),
    listMcpPrompts: (server, options) => list(server, 'prompts/list', options),
    async getMcpPrompt(server, name, input, options) {
      return await find(server, 'prompts/get').getPrompt(name, input, options);
    },
    configureMcp(server, options) {
      if (typeof server === 'object') {
        throw new TypeError("configureMcp: expected a server's name; for a handle with other settings, call `connect`");
      }
      find(server, 'configureMcp').configure(options);
    },
    async closeMcp(server) {
      const chosen = server === undefined ? [...servers.values()] : [find(server, 'closeMcp')];
      await Promise.all(chosen.map((each) => each.close()));
    },
  };
}
