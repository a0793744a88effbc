import { commandLabel, urlLabel } from './endpoint-label.js';
import { Fault } from './fault.js';
import { inheritedNames } from './inherited-names.js';
import type { Endpoint, Manifest } from './manifest.js';
import type { RouteOptions, ServerOptions } from './options.js';
import { platform } from './platform.js';
import type { Secrets } from './secrets.js';

export interface HttpEndpoint {
  url: URL;
  headers: Record<string, string>;
}

export interface StdioEndpoint {
  command: string;
  args: string[];
  /** All that the server gets, with what it inherits. */
  env: Record<string, string>;
  cwd: string | undefined;
}

const VARIABLE = /\$\{([A-Za-z_]\w*)(?::-([^}]*))?\}/g;
/** In a header or an `env` entry, `${VAR?}` leaves the whole entry out if the variable is unset or blank. */
const OPTIONAL_VARIABLE = /\$\{([A-Za-z_]\w*)\?\}/g;
const HEADER_NAME = /^[\w!#$%&'*+.^`|~-]+$/;
const HEADER_VALUE = /^[\t\x20-\x7e\x80-\xff]*$/;

/** The environment's values for the variables that an endpoint depends on. */
export type Variables = Readonly<Record<string, string | undefined>>;

/** Works out a server's endpoint: what the program set, else `<NAME>_MCP_URL`, else what was generated. */
export class EndpointResolver {
  readonly #manifest: Manifest;
  readonly #written: Endpoint;
  readonly #literalFields: ReadonlySet<string> | undefined;
  readonly #isTenantProvider: boolean;
  readonly #urlVariable: string;
  readonly #variables: Variables;
  readonly #sdkDir: URL;
  readonly #secrets: Secrets;

  constructor(manifest: Manifest, options: RouteOptions, variables: Variables, sdkDir: URL, secrets: Secrets) {
    this.#manifest = manifest;
    this.#written = writtenEndpoint(manifest, options, variables);
    this.#literalFields = options.literalFields;
    this.#isTenantProvider = options.isTenantProvider ?? false;
    this.#urlVariable = urlVariable(manifest);
    this.#variables = variables;
    this.#sdkDir = sdkDir;
    this.#secrets = secrets;
  }

  /** The endpoint as an error shows it, with variables left as `${NAME}` and credentials hidden. */
  get label(): string | undefined {
    const { url, command, args = [] } = this.#written;
    if (url !== undefined) return `url: ${urlLabel(url)}`;
    return command && `command: ${commandLabel(command, args)}`;
  }

  /** The endpoint with its variables expanded. */
  resolve(): HttpEndpoint | StdioEndpoint {
    const { url, headers = {}, command, args = [], env = {}, cwd } = this.#written;
    if (url !== undefined) {
      platform.noteNetworkVariables(this.#secrets);
      return { url: this.#url(url), headers: this.#headers(headers) };
    }
    if (command === undefined) {
      throw new Fault('unreachable', 'this server has no endpoint', {
        help: `set ${this.#urlVariable}, or pass one to configureMcp`,
      });
    }
    const processes = platform.processes();
    const expanded = this.#literalFields?.has('args')
      ? args
      : args.map((arg, index) => this.#expand(arg, `args[${index}]`));
    const program = this.#expand(command, 'command');
    this.#secrets.noteInside([], program);
    for (const [at, arg] of expanded.entries()) this.#secrets.noteInside(expanded.slice(0, at), arg);
    const own = this.#expandSecrets(env, 'env');
    return {
      command: program,
      args: expanded,
      env: { ...processes.inheritedVariables(this.#manifest, own, this.#variables, this.#secrets), ...own },
      cwd: cwd === undefined ? undefined : processes.folder(this.#sdkDir, this.#expand(cwd, 'cwd')),
    };
  }

  #url(written: string): URL {
    const text = this.#expand(written, 'url');
    this.#secrets.noteUrl(text);
    const url = URL.canParse(text) ? new URL(text) : undefined;
    if (url?.protocol !== 'http:' && url?.protocol !== 'https:') {
      throw new Fault('unreachable', 'the URL is not valid', { help: 'it must start with http:// or https://' });
    }
    // The service's login in its URL would be sent whenever the tenant's provider had no token.
    if (this.#isTenantProvider && !this.#literalFields?.has('url')) Object.assign(url, { username: '', password: '' });
    return url;
  }

  #headers(written: Record<string, string>): Record<string, string> {
    const headers = this.#expandSecrets(written, 'headers');
    for (const [name, value] of Object.entries(headers)) {
      const trimmed = value.trim();
      headers[name] = trimmed;
      this.#secrets.note(trimmed.slice(trimmed.indexOf(' ') + 1));
      if (!HEADER_NAME.test(name) || !HEADER_VALUE.test(trimmed)) {
        throw new Fault('unreachable', `the header ${JSON.stringify(name)} has a character that HTTP doesn't allow`);
      }
    }
    return headers;
  }

  #expandSecrets(written: Record<string, string>, field: string): Record<string, string> {
    const entries = Object.entries(written).flatMap(([key, text]): [string, string][] => {
      if (this.#literalFields?.has(`${field}.${key}`)) return [[key, String(text)]];
      const isWanted = namesIn(text, OPTIONAL_VARIABLE).every((name) => this.#variables[name]?.trim());
      return isWanted ? [[key, this.#expand(asRequired(text), `${field}.${key}`)]] : [];
    });
    for (const [name, value] of entries) this.#secrets.note(value.trim(), name);
    return Object.fromEntries(entries);
  }

  #expand(text: string, field: string): string {
    if (this.#literalFields?.has(field)) return text;
    return text.replace(VARIABLE, (_match, name: string, fallback: string | undefined) => {
      const value = this.#variables[name];
      if (fallback !== undefined && !value) return fallback;
      if (value === undefined) {
        throw new Fault('unreachable', `the variable ${name}, used in \`${field}\`, is not set`, {
          help: `set ${name} in the environment`,
        });
      }
      this.#secrets.note(value, name);
      return value;
    });
  }
}

/** Reads the current values of the environment variables that a server's endpoint and credentials use. */
export function readVariables(manifest: Manifest, options: ServerOptions): Variables {
  if (options.transport) return {};
  const isGenerated = options.url === undefined && !options.command;
  const override = isGenerated ? { [urlVariable(manifest)]: platform.variable(urlVariable(manifest)) } : {};
  const { url, headers = {}, command, args = [], env = {}, cwd } = writtenEndpoint(manifest, options, override);
  const values = [...Object.values(headers), ...Object.values(env)].map(asRequired);
  const names = [url, command, cwd, ...args, ...values].flatMap((text) => namesIn(text, VARIABLE));
  if (url === undefined) names.push(...inheritedNames(manifest));
  return { ...Object.fromEntries(names.map((name) => [name, platform.variable(name)])), ...override };
}

/** The names of the endpoint's headers, in lower case. Undefined for a command or a transport, which can send none. */
export function httpHeaderNames(
  manifest: Manifest,
  options: ServerOptions,
  variables: Variables,
): string[] | undefined {
  const { command, headers = {} } = writtenEndpoint(manifest, options, variables);
  return options.transport || command !== undefined ? undefined : Object.keys(headers);
}

/** Whether the server is reached by a URL. False if it has no endpoint at all. */
export function hasUrl(manifest: Manifest, options: ServerOptions, variables: Variables): boolean {
  return !options.transport && writtenEndpoint(manifest, options, variables).url !== undefined;
}

function namesIn(text: string | undefined, pattern: RegExp): string[] {
  return Array.from(String(text).matchAll(pattern), ([, name = '']) => name);
}

/** `text` with each `${VAR?}` written as `${VAR}`. */
function asRequired(text: string): string {
  return String(text).replace(OPTIONAL_VARIABLE, (_match, name: string) => `\${${name}}`);
}

function urlVariable({ name }: Manifest): string {
  return `${name.toUpperCase().replace(/[^A-Z0-9]/g, '_')}_MCP_URL`;
}

function writtenEndpoint(manifest: Manifest, options: ServerOptions, variables: Variables): Endpoint {
  const generated = manifest.endpoint ?? {};
  const url = options.url ?? (options.command ? undefined : variables[urlVariable(manifest)] || generated.url);
  if (url !== undefined) return { url, headers: { ...lowerKeys(generated.headers), ...lowerKeys(options.headers) } };
  const base = options.command ? {} : generated;
  return {
    command: options.command ?? base.command,
    args: options.args ?? base.args,
    env: { ...base.env, ...options.env },
    cwd: options.cwd ?? base.cwd,
  };
}

function lowerKeys(headers: Record<string, string> = {}): Record<string, string> {
  return Object.fromEntries(Object.entries(headers).map(([name, value]) => [name.toLowerCase(), value]));
}
