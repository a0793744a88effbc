export { type ErrorKind, McpError } from './error.js';
export type { ServerOptions } from './options.js';
export type {
  BigIntTool,
  CallOptions,
  ContentBlock,
  DataOptions,
  Format,
  Layer,
  LayerResult,
  McpTool,
  Next,
  Operation,
  PagedMcpTool,
  PagedToolFunction,
  Progress,
  RawResult,
  ResourceContents,
  Toolbind,
  ToolFunction,
  Untyped,
  WithBigInts,
} from './types.js';
