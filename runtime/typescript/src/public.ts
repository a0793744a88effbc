export { type ErrorDetails as McpErrorDetails, type ErrorKind, McpError } from './error.js';
export type { FakeCall, FakeOffers, FakeResult, FakeTool, FakeTools } from './fake.js';
export type { McpHandle } from './handles.js';
// A server may have a type `ConnectOptions`, as it may have a `Format`.
export type { ConnectOptions as McpConnectOptions, ServerOptions } from './options.js';
export { type McpTracer, traceMcp } from './tracing.js';
export type {
  BigIntTool,
  CallOptions,
  ContentBlock,
  DataOptions,
  // A server may have a type `Format`, and a program may re-export both modules with `export *`.
  Format as DataFormat,
  Layer,
  LayerResult,
  McpPrompt,
  McpPromptArguments,
  McpPromptResult,
  McpResource,
  McpResourceTemplate,
  McpTool,
  Next,
  Operation,
  PagedMcpTool,
  PagedToolFunction,
  PagingOptions as McpPagingOptions,
  Progress,
  RawResult,
  ResourceContents,
  Toolbind,
  ToolFunction,
  Untyped,
  WithBigInts,
} from './types.js';
