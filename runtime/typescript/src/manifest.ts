import type { Format } from './types.js';

/** All that the runtime knows about a server. Fields that it doesn't know are ignored. */
export interface Manifest {
  format: number;
  name: string;
  endpoint?: Endpoint;
  /** The MCP revision that the server spoke at generation. If it is not a stateless one, we skip the discover probe. */
  protocolVersion?: string;
  reconnect?: boolean;
  /** The variables that a stdio server gets besides the usual few: all of them, or those named. */
  inheritEnv?: boolean | readonly string[];
  timeoutMs?: number;
  maxTries?: number;
  /** Text that reads as an error is a `tool` error, unless the tool says otherwise. */
  errorText?: boolean;
  tools?: ToolManifest[];
  shapes?: Shape[];
  conventions?: Conventions;
  [later: string]: unknown;
}

export interface Endpoint {
  url?: string | undefined;
  headers?: Record<string, string> | undefined;
  command?: string | undefined;
  args?: string[] | undefined;
  env?: Record<string, string> | undefined;
  cwd?: string | undefined;
  [later: string]: unknown;
}

export interface ToolManifest {
  name: string;
  readOnly?: boolean;
  /** May be sent again when it isn't known whether it ran. */
  repeatable?: boolean;
  /** A reply `{"result": X}` with no other key means X. */
  wrapped?: boolean;
  /** A string that holds a JSON object or array means that JSON. */
  jsonText?: boolean;
  /** The format of the data in its text. */
  format?: Format;
  /** Wins over the server's `errorText`. */
  errorText?: boolean;
  /** Some input is marked `x-mcp-header`. */
  headerParams?: boolean;
  /** The server runs it only as a task. */
  requiresTask?: boolean;
  /** The server lists a task as optional for it. */
  allowsTask?: boolean;
  /** The setting `task` asks for one. */
  wantsTask?: boolean;
  output?: Shape;
  paging?: Paging;
  [later: string]: unknown;
}

/** How one tool pages. Anything not stated here is looked for in each reply, using the names in `Conventions`. */
export interface Paging {
  /** The name of the argument that holds the position, or a JSON pointer to a nested one. */
  argument: string;
  style?: string;
  /** The number of the first page or item. */
  first?: number | undefined;
  /** The first page is asked for without a position. */
  omitFirst?: boolean | undefined;
  /** The number is sent as a string. */
  asText?: boolean;
  /**
   * For a tool that takes both a number and a cursor: the cursor's argument, which is used once a reply has a cursor.
   */
  orCursor?: string;
  /** These three are JSON pointers into the result. */
  next?: string;
  items?: string | undefined;
  more?: string | undefined;
  [later: string]: unknown;
}

type Convention =
  | 'next'
  | 'maybeNext'
  | 'link'
  | 'more'
  | 'last'
  | 'total'
  | 'pageCount'
  | 'page'
  | 'notItems'
  | 'failure'
  | 'outcome'
  | 'cursorWords'
  | 'notForwardWords'
  | 'offset'
  | 'size'
  | 'envelopes'
  | 'unrelated'
  | 'success'
  | 'failedOutcomes'
  | 'cursorParameters'
  | 'nextEndings'
  | 'cursorNames'
  | 'notNextWords'
  | 'looseCount'
  | 'moreWords'
  | 'estimateWords';

/** The names that replies give their paging fields, in lower case and without punctuation. */
export type Conventions = Partial<Record<Convention, readonly string[]>>;

export type Shape =
  | 'any'
  | 'string'
  | 'number'
  | 'integer'
  | 'boolean'
  | 'null'
  | { array: Shape }
  | { tuple: Shape[] }
  | { union: Shape[] }
  | { ref: number }
  | ObjectShape;

export interface ObjectShape {
  object: [name: string, shape: Shape, required: boolean][];
  rest?: Shape;
}
