/** All that the runtime knows about a server. Fields that it doesn't know are ignored. */
export interface Manifest {
  format: number;
  name: string;
  endpoint?: Endpoint;
  /** The revision that worked at generation. An older one skips the discover probe. */
  protocolVersion?: string;
  reconnect?: boolean;
  timeoutMs?: number;
  tools?: ToolManifest[];
  shapes?: Shape[];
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
  /** Some input is marked `x-mcp-header`. */
  headerParams?: boolean;
  output?: Shape;
  paging?: Paging;
  [later: string]: unknown;
}

/** `next` and `items` are JSON pointers into the result. */
export interface Paging {
  argument: string;
  style?: string;
  next?: string;
  items?: string;
  [later: string]: unknown;
}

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
