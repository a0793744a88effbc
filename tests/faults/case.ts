/** The form of a case, and the manifest that every case starts from. */
export const OLDER = '2025-11-25';
export const STATELESS = '2026-07-28';

export const STDIO_OLDER = { transport: 'stdio', revision: OLDER } as const;
export const STDIO_STATELESS = { transport: 'stdio', revision: STATELESS } as const;
export const HTTP_OLDER = { transport: 'http', revision: OLDER } as const;
export const HTTP_STATELESS = { transport: 'http', revision: STATELESS } as const;
export const STDIO = [STDIO_OLDER, STDIO_STATELESS];
export const HTTP = [HTTP_OLDER, HTTP_STATELESS];
export const EVERY = [...STDIO, ...HTTP];

/** Exactly so many, or a range with both ends included. */
export type Count = number | [number, number];

export interface Expectation {
  value?: unknown;
  /** The error's kind, or the kinds that the contract allows. */
  error?: string | string[];
  /** Words in the error's message or help, in any case. */
  says?: string[];
  /** Text that must be nowhere in the error, apart from its raw result. */
  hides?: string[];
  path?: string;
  /** All of these that the error has. One that is left out here must be missing there. */
  fields?: { code?: number; data?: unknown; status?: number; retryAfterMs?: number; retryable: boolean };
  /** Fields of the raw result: the value of `raw`, or the one in the error. */
  raw?: object;
  progress?: Count;
  aborted?: true;
  /** The reply comes no later than this. */
  withinMs?: number;
}

/** A layer that each driver can make. README.md says what each does. */
export type LayerSpec =
  { tag: string } | { answer: object } | { fail: string } | { waitMs: number } | { twice: true } | { report: true };

export interface Request extends Expectation {
  op: 'call' | 'data' | 'text' | 'raw' | 'pages' | 'items' | 'read' | 'reconnects' | 'close';
  tool?: string;
  input?: object;
  uri?: string;
  timeoutMs?: number | null;
  maxTries?: number;
  take?: number;
  ahead?: number;
  format?: string;
  /** Layers for this call alone. */
  layers?: LayerSpec[];
  /** Send so many at once. */
  times?: number;
  /** Go on to the next step. The reply is checked at the end. */
  background?: true;
}

export type Step =
  | Request
  /** Wait until the ledger has so many entries of an event. */
  | { op: 'await'; event: string; count: number }
  /** Abort the requests in the background. */
  | { op: 'abort' }
  /** Start the HTTP server of a case that begins `down`, or bring back one that has gone `away`. */
  | { op: 'up' }
  /** Wait until the stdio server and all that it started are gone, or the first HTTP server is. */
  | { op: 'gone' }
  | { op: 'sleep'; ms: number }
  /** Let go of the client, with no close before it. The driver lives on. */
  | { op: 'drop' }
  /** The client's `Debug` or `util.inspect` output, and the most detailed log so far, hold none of this text. */
  | { op: 'inspect'; hides: string[] }
  /** End the driver, with no close before it. */
  | { op: 'end'; how: 'eof' | NodeJS.Signals };

export interface Case {
  name: string;
  on: { transport: 'stdio' | 'http'; revision: string }[];
  /** The drivers that play it, if it means nothing in the others. */
  only?: string[];
  /** The server's faults. */
  script?: object;
  down?: true;
  /** Fields that replace the manifest's. Its `tools` are added. */
  manifest?: Record<string, unknown> & { tools?: object[] };
  /** The manifest's endpoint, given the server's real one. */
  endpoint?: (real) => object | undefined;
  /** Variables for the driver, given the server's real endpoint. */
  env?: (real) => Record<string, string>;
  /** The answer to every elicitation. Without it, no handler is set. */
  elicit?: object;
  /** The server's layers. */
  layers?: LayerSpec[];
  steps: Step[];
  /** How many entries of each event the ledger ends with. */
  ledger?: Record<string, Count>;
  /** What differs in the sandbox. */
  inSandbox?: Partial<Case>;
  /** Anything else about the ledger. */
  check?: (ledger) => void;
}

const CURSOR = { argument: 'cursor', style: 'cursor', next: '/next_cursor', items: '/hits' };

export const TOOLS = [
  { name: 'read', readOnly: true, repeatable: true },
  ...['write', 'ask', 'given', 'verbatim', 'regional', 'surroundings'].map((name) => ({ name })),
  { name: 'list', readOnly: true, repeatable: true, paging: CURSOR },
  { name: 'given_pages', readOnly: true, repeatable: true, paging: CURSOR },
  { name: 'verbatim:pages', readOnly: true, paging: CURSOR },
  { name: 'large', readOnly: true, repeatable: true },
];

/** A call that echoes its input. It succeeds unless `outcome` says otherwise. */
function echo(tool: string, outcome: Partial<Request>): Request {
  const input = { from: tool };
  return { op: 'call', tool, input, ...(outcome.error || outcome.aborted ? {} : { value: input }), ...outcome };
}

export const read = (outcome: Partial<Request> = {}) => echo('read', outcome);
export const write = (outcome: Partial<Request> = {}) => echo('write', outcome);
export const reconnects = (value: number): Request => ({ op: 'reconnects', value });
