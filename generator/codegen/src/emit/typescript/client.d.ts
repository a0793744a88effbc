// The types of `client.js` in the sandbox, for `toolbind run --typecheck`.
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
} from './runtime/types.js';

export { type ErrorKind, McpError } from './runtime/error.js';
export type * from './runtime/types.js';

/** A server's name, its global or its module. */
type Server = string | object;

export function callMcpTool<Output = Untyped>(
  server: Server,
  tool: string,
  input?: object,
  options?: CallOptions,
): Promise<Output>;
export function readMcpResource(
  server: Server,
  resource: string | { uri: string } | ContentBlock,
  options?: CallOptions,
): Promise<ResourceContents[]>;
export function listMcpResources(server: Server, options?: CallOptions): Promise<McpResource[]>;
export function listMcpResourceTemplates(server: Server, options?: CallOptions): Promise<McpResourceTemplate[]>;
export function listMcpPrompts(server: Server, options?: CallOptions): Promise<McpPrompt[]>;
export function getMcpPrompt(
  server: Server,
  name: string,
  input?: McpPromptArguments,
  options?: CallOptions,
): Promise<McpPromptResult>;
export function closeMcp(server?: string): Promise<void>;
export function tool<Input, Output, Data = Untyped, Stated extends Format = never>(
  server: string,
  name: string,
): McpTool<Input, Output, Data, Stated>;
export function pagedTool<Input, Output, Item, Data = Untyped, Page = Output, Stated extends Format = never>(
  server: string,
  name: string,
): PagedMcpTool<Input, Output, Item, Data, Page, Stated>;
export const toolbind: Toolbind & {
  /** Keeps a value for a later script, and gives its handle. */
  store(value: unknown): Promise<string>;
  /** The value that was stored under a handle. */
  load<Value = Untyped>(handle: string): Promise<Value>;
};
