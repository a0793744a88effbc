export { type ErrorKind, McpError } from './error.js';
export type { ServerOptions } from './options.js';
export type {
  BigIntTool,
  CallOptions,
  ContentBlock,
  Layer,
  LayerResult,
  Next,
  Operation,
  PagedToolFunction,
  Progress,
  RawResult,
  ResourceContents,
  ToolFunction,
  Untyped,
  WithBigInts,
} from './types.js';
