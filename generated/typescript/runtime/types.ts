/** A result that the server doesn't describe. */
// biome-ignore lint/suspicious/noExplicitAny: `unknown` would refuse scripts that are right
export type Untyped = any;

export interface Progress {
  progress: number;
  total?: number | undefined;
  message?: string | undefined;
}

export interface CallOptions {
  /** Cancels the call, on the server too. The call rejects with the signal's reason. */
  signal?: AbortSignal | undefined;
  /** Covers connecting, waiting and retries. Progress restarts it, up to ten times its length in all. */
  timeoutMs?: number | undefined;
  onProgress?: ((progress: Progress) => void) | undefined;
}

/** A block as the server sent it: `text`, `image`, `audio`, `resource_link`, `resource` or a newer type. */
export interface ContentBlock {
  type: string;
  [field: string]: Untyped;
}

/** The whole result of `tools/call`. */
export interface RawResult {
  content: ContentBlock[];
  structuredContent?: Untyped;
  isError?: boolean;
  [field: string]: Untyped;
}

export interface ResourceContents {
  uri: string;
  mimeType?: string;
  text?: string;
  /** Base64. */
  blob?: string;
}

type Arguments<Input> =
  Record<never, never> extends Input ? [input?: Input, options?: CallOptions] : [input: Input, options?: CallOptions];

export interface ToolFunction<Input, Output> {
  (...args: Arguments<Input>): Promise<Output>;
  /** The whole MCP result, even one that has `isError` set. */
  raw(...args: Arguments<Input>): Promise<RawResult>;
}

export interface PagedToolFunction<Input, Output, Item> extends ToolFunction<Input, Output> {
  /** Every page, each fetched when it is asked for. */
  pages(...args: Arguments<Input>): AsyncGenerator<Output, void, undefined>;
  /** Every item of every page. */
  items(...args: Arguments<Input>): AsyncGenerator<Item, void, undefined>;
}
