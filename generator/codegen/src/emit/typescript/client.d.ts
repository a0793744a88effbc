// The types of `client.js` in the sandbox, for `toolbind run --typecheck`.
import type {
  CallOptions,
  ContentBlock,
  PagedToolFunction,
  ResourceContents,
  ToolFunction,
  Untyped,
} from './runtime/types.js';

export { type ErrorKind, McpError } from './runtime/error.js';
export type * from './runtime/types.js';

export function callMcpTool<Output = Untyped>(
  server: string,
  tool: string,
  input?: object,
  options?: CallOptions,
): Promise<Output>;
export function readMcpResource(
  server: string,
  resource: string | { uri: string } | ContentBlock,
  options?: CallOptions,
): Promise<ResourceContents[]>;
export function closeMcp(server?: string): Promise<void>;
export function tool<Input, Output>(server: string, name: string): ToolFunction<Input, Output>;
export function pagedTool<Input, Output, Item>(server: string, name: string): PagedToolFunction<Input, Output, Item>;
