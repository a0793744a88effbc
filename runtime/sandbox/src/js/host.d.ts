/** The native functions of `worker/natives.rs`. A string passed to them must have no lone surrogate. */
declare module 'toolbind:host' {
  export interface ToolName {
    name: string;
    function: string;
    paged: boolean;
  }

  export interface CallError {
    kind: string;
    text: string;
    help?: string;
    path?: string;
    raw?: unknown;
    code?: number;
    data?: unknown;
    status?: number;
    retryAfterMs?: number;
    retryable?: boolean;
  }

  export interface Reply {
    id: number;
    value?: unknown;
    error?: CallError;
    progress?: object;
    more: boolean;
    /** The reply as it came, if it may have an integer past 2^53. */
    json?: string;
  }

  /** A server's tools, or null if it is unavailable. It blocks. */
  export function describe(server: string): ToolName[] | null;
  /** The server and function that an import path names. It throws if there is no such module. */
  export function resolve(specifier: string): { server: string | null; function: string | null };
  /** The exports of one of the sandbox's own modules. */
  // biome-ignore lint/suspicious/noExplicitAny: callers give the module's type
  export function load(name: string): any;
  /** The exports of the files that the sandbox shares with the Node runtime. Call it once. */
  export function loadShared(): typeof import('../../../typescript/src/arguments.js') &
    typeof import('../../../typescript/src/big-integers.js') &
    typeof import('../../../typescript/src/rounded.js');
  /** Reads the data in a text, and gives it or the error as a reply. */
  export function parse(text: string, format: string | undefined): Reply;
  /** How many bytes of JSON a stored value may have. */
  export function largestValue(): number;
  /** Sends a message to the host, as JSON. */
  export function send(message: string): void;
  /** Waits at most this long for the host's next reply. */
  export function receive(milliseconds: number): Reply | undefined;
  export function print(text: string, toStderr: boolean): void;
  export function returned(text: string | undefined, isJson: boolean): void;
  /** Runs promise jobs until there are none. */
  export function runJobs(): void;
  export function onRejection(listener: (promise: object, reason: unknown, isHandled: boolean) => void): void;
  export function finish(): never;
  /** Ends the worker with a report, as JSON. */
  export function fail(report: string): never;
}
