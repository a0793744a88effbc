export { type ErrorKind, McpError } from './error.js';
export type { ServerOptions } from './options.js';
export type {
  CallOptions,
  ContentBlock,
  PagedToolFunction,
  Progress,
  RawResult,
  ResourceContents,
  ToolFunction,
  Untyped,
} from './types.js';
