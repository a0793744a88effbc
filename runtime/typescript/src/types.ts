import type { ErrorDetails, ErrorKind, McpError } from './error.js';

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
  /** How often the call, or each of its pages, is tried at most. 1 turns retries off. */
  maxTries?: number | undefined;
  onProgress?: ((progress: Progress) => void) | undefined;
  /** Gives each integer past 2^53 in the result as a BigInt. Without it, such an integer is rounded. */
  bigInts?: boolean | undefined;
  /**
   * HTTP headers for this call, sent as they are. Credentials, such as `Authorization`, give the call a session of their
   * own. Not available in the sandbox.
   */
  headers?: Readonly<Record<string, string>> | undefined;
  /** Sent as the request's `_meta`. Not available in the sandbox. */
  meta?: Readonly<Record<string, unknown>> | undefined;
  /** Layers for this call alone, outermost first. They run before the server's. Not available in the sandbox. */
  layers?: readonly Layer[] | undefined;
}

/** A way to write data as text. */
export type Format = 'json' | 'jsonl' | 'python' | 'blocks' | 'markdown' | 'csv' | 'yaml';

export interface DataOptions extends CallOptions {
  /** How to read the text. It wins over the tool's `format` setting. `csv` and `yaml` are never detected. */
  format?: Format | undefined;
}

export interface PagingOptions extends DataOptions {
  /** Keeps up to this many pages under way, at most 64. Only for a tool that is safe to repeat. The default is 0. */
  ahead?: number | undefined;
}

/** What `client.js` exports as `toolbind`, which is also a global in the sandbox. */
export interface Toolbind {
  /** The data in a text, read as `.data()` reads a reply. If there is none, it throws a `decode` error. */
  parse<Value = Untyped>(text: string, format?: Format | Pick<DataOptions, 'format' | 'bigInts'>): Value;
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

/** What a listed resource, resource template and prompt have in common. Other fields are as the server sent them. */
interface Listed {
  name: string;
  title?: string;
  description?: string;
  [field: string]: Untyped;
}

export interface McpResource extends Listed {
  uri: string;
  mimeType?: string;
  /** In bytes. */
  size?: number;
}

export interface McpResourceTemplate extends Listed {
  /** An RFC 6570 template, such as `rooms://{id}/log`. */
  uriTemplate: string;
  mimeType?: string;
}

export interface McpPrompt extends Listed {
  arguments?: (Listed & { required?: boolean })[];
}

/** A prompt's arguments. One that is null or undefined is left out. */
export type McpPromptArguments = Readonly<Record<string, string | null | undefined>>;

/** A prompt, with its arguments filled in. */
export interface McpPromptResult {
  description?: string;
  messages: { role: 'user' | 'assistant'; content: ContentBlock }[];
  [field: string]: Untyped;
}

/**
 * One request to a server, as a layer sees it. Each page of a tool's list is an operation of its own, but a list of
 * resources or prompts is one operation.
 */
export interface Operation {
  readonly kind: 'tool' | 'resource' | 'prompt';
  readonly server: string;
  /** The wire name of the tool or prompt, the URI of the resource, or the method of a list, such as `prompts/list`. */
  readonly name: string;
  /** True if it lists resources, resource templates or prompts. Otherwise it is absent. */
  readonly isList?: boolean;
  /** Frozen; to change them, pass new ones to `next`. A resource or a list has none. */
  readonly arguments: Readonly<Record<string, Untyped>>;
  /**
   * The headers of the call and of its handle, with names in lower case. They may be a tenant's credentials, so the
   * property is not enumerable. A layer that caches must put them in its key.
   */
  readonly headers?: Readonly<Record<string, string>>;
  /** The call's `meta`, if it has any. */
  readonly meta?: Readonly<Record<string, Untyped>>;
  /** True for resources and prompts, and for a tool that is known to be read-only. */
  readonly readOnly: boolean;
  /** The caller's signal, so that a layer can stop its own work when the call is aborted. */
  readonly signal: AbortSignal | undefined;
  /** The text without the server's secrets, for a layer that logs it. Only an operation that a test makes lacks it. */
  hideSecrets?(text: string): string;
  /** Makes an error to throw, which names this operation and hides the server's secrets. */
  error(kind: ErrorKind, text: string, helpOrDetails?: string | ErrorDetails): McpError;
}

/** An MCP result as the server sent it, with each integer past 2^53 as a BigInt. */
export interface LayerResult extends Partial<RawResult> {
  /** What reading a resource gives. */
  contents?: ResourceContents[];
}

/** Runs the remaining layers, and then sends the request. `arguments` replace the call's; `headers` and `meta` add to it. */
export type Next = (
  changes?: { arguments?: object | undefined } & Pick<CallOptions, 'headers' | 'meta'>,
) => Promise<LayerResult>;

/** Watches or decides an operation. It returns what `next` gives, returns a result of its own, or throws. */
export type Layer = (operation: Operation, next: Next) => LayerResult | Promise<LayerResult>;

type Arguments<Input, Options = CallOptions> =
  Record<never, never> extends Input ? [input?: Input, options?: Options] : [input: Input, options?: Options];

/** The least that stands in for a tool, such as a mock. The SDK's own functions are `McpTool`s. */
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

type DataFunction<Input, Data> = <Value = Data>(...args: Arguments<Input, DataOptions>) => Promise<Value>;

/** Gives `Data` only to a call that states the format. */
type DataFunctionIn<Stated, Input, Data> = (<Value = Data>(
  input: Input,
  options: CallOptions & { format: Stated },
) => Promise<Value>) &
  DataFunction<Input, Untyped>;

/** A tool's function in the SDK. `Data` is the learned type of its data, and `Stated` any format that it depends on. */
export interface McpTool<Input, Output, Data = Untyped, Stated extends Format = never>
  extends ToolFunction<Input, Output> {
  /** The structured content, or else the data in the text. A reply that has none is a `decode` error. */
  data: [Stated] extends [never] ? DataFunction<Input, Data> : DataFunctionIn<Stated, Input, Data>;
  /** All text blocks and embedded text, joined by line ends. */
  text(...args: Arguments<Input>): Promise<string>;
}

export interface PagedMcpTool<Input, Output, Item, Data = Untyped, Page = Output, Stated extends Format = never>
  extends McpTool<Input, Output, Data, Stated> {
  /** Every page, each fetched when it is asked for, or sooner with the option `ahead`. */
  pages(...args: Arguments<Input, PagingOptions>): AsyncGenerator<Page, void, undefined>;
  /** Every item of every page. */
  items(...args: Arguments<Input, PagingOptions>): AsyncGenerator<Item, void, undefined>;
}

/** A type in which every `number` may also be a BigInt. */
export type WithBigInts<Value> = Value extends number
  ? Value | (number extends Value ? bigint : never)
  : Value extends string | boolean | null | undefined | CallableFunction
    ? Value
    : { [Key in keyof Value]: WithBigInts<Value[Key]> };

/** A tool's type for calls that send BigInts or set `bigInts`: `getPost as BigIntTool<typeof getPost>`. */
export type BigIntTool<Tool> =
  Tool extends PagedMcpTool<infer Input, infer Output, infer Item, infer Data, infer Page, infer Stated>
    ? PagedMcpTool<
        WithBigInts<Input>,
        WithBigInts<Output>,
        WithBigInts<Item>,
        WithBigInts<Data>,
        WithBigInts<Page>,
        Stated
      >
    : Tool extends PagedToolFunction<infer Input, infer Output, infer Item>
      ? PagedToolFunction<WithBigInts<Input>, WithBigInts<Output>, WithBigInts<Item>>
      : Tool extends McpTool<infer Input, infer Output, infer Data, infer Stated>
        ? McpTool<WithBigInts<Input>, WithBigInts<Output>, WithBigInts<Data>, Stated>
        : Tool extends ToolFunction<infer Input, infer Output>
          ? ToolFunction<WithBigInts<Input>, WithBigInts<Output>>
          : never;
