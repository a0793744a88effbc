/**
 * All that the runtime needs beyond the standard APIs of the web. Only the files in `node/` use Node's own modules, and
 * only Node's entry imports those.
 */
import type { StdioEndpoint, Variables } from './endpoint.js';
import type { ParserFormat } from './formats/packages.js';
import type { HttpRequest, HttpRequestOptions } from './http-request.js';
import type { Manifest } from './manifest.js';
import type { Secrets } from './secrets.js';
import type { ReportingTransport } from './transport.js';
import { webPlatform } from './web/platform.js';

/** Runs a function in one async context, which decides what an `AsyncLocalStorage` holds and which span is active. */
export type InContext = <Result>(run: () => Result) => Result;

export interface Platform {
  /** The value of an environment variable. */
  variable(name: string): string | undefined;
  /** Notes the secrets in the variables that requests depend on, such as a proxy's password. */
  noteNetworkVariables(secrets: Secrets): void;
  request(url: URL, options: HttpRequestOptions): HttpRequest;
  /** Throws a `Fault` if no process can be started here. */
  processes(): Processes;
  /** Whether a text is the absolute path of a file or a folder. */
  isExistingPath(text: string): boolean;
  /** The copies of a format's parser that can be loaded, each when it is asked for. */
  findParsers(format: ParserFormat): Iterable<object>;
  /** The length of a text in UTF-8. */
  byteLength(text: string): number;
  /** Calls back in the next turn of the event loop. */
  nextTurn(callback: () => void): void;
  /** Keeps the present async context for later. */
  captureContext(): InContext;
  /** Leaves the caller's async context, for work that many calls share and that is part of no call's trace. */
  detached: InContext;
  warn(message: string, name: string): void;
}

/** What a stdio server needs. */
export interface Processes {
  /** The variables that a server inherits, apart from those that its `own` replace. Their secrets are noted. */
  inheritedVariables(
    manifest: Manifest,
    own: Record<string, string>,
    variables: Variables,
    secrets: Secrets,
  ): Record<string, string>;
  /** The absolute path of a server's working folder. */
  folder(sdkDir: URL, cwd: string): string;
  start(endpoint: StdioEndpoint): ReportingTransport;
}

export let platform: Platform = webPlatform;

export function setPlatform(chosen: Platform): void {
  platform = chosen;
}
