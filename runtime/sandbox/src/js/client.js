/** The sandbox's version of the SDK's `client.js` and server modules. Each call is a request to the host process. */
import { describe, load, loadShared, parse, resolve, send } from 'toolbind:host';
import { waiting } from './main.js';

/**
 * @typedef {import('toolbind:host').Reply} Reply
 * @typedef {{ server: string, tool: string }} Target
 * @typedef {string | Record<string, unknown>} Server
 * @typedef {string | { offer: string }} Operation As `Operation` in `protocol.rs`.
 * @typedef {{ aborted: boolean, reason: unknown, addEventListener: Function, removeEventListener: Function }} Signal
 * @typedef {{ signal?: Signal, timeoutMs?: number | null, maxTries?: number | null, ahead?: number | null, bigInts?: boolean, format?: unknown, onProgress?: (progress: object) => void, layers?: unknown, headers?: unknown, meta?: unknown }} Options
 */

/**
 * The longest input, in characters. Even at three bytes a character, and escaped once more, it fits the host's limit on
 * a message.
 */
const LONGEST_INPUT = 16 * 2 ** 20;
/** An input nested deeper than this may be circular, so it goes through the full check in `copyArguments`. */
const DEEPEST_PLAIN = 32;
/** The operations that take the option `format`. @type {Operation[]} */
const READS_DATA = ['data', 'pages', 'items'];
/** Call options of the Node SDK that a script can't use. Ignoring one would send a call that its author did not mean. */
const NOT_AVAILABLE = /** @type {const} */ (['layers', 'headers', 'meta']);
const MOST_TRIES = 2 ** 32 - 1;
const MOST_AHEAD = 64;
const { stringify } = JSON;
let lastId = 0;
/** Whether the script has asked for `.items()` or `.pages()`. */
export let hasPaged = false;

export class McpError extends Error {
  /** @override */
  name = 'McpError';

  /** @param {string} kind @param {Target} target @param {string} text @param {Partial<import('toolbind:host').CallError>} [details] */
  constructor(
    kind,
    { server, tool },
    text,
    { help, path, raw, code, data, status, retryAfterMs, retryable = false } = {},
  ) {
    super(`${server}.${tool}: ${text}`);
    this.kind = kind;
    this.server = server;
    this.tool = tool;
    // Like the fields below, it is printed only where it has something to say.
    Object.defineProperty(this, 'retryable', {
      value: retryable,
      enumerable: retryable,
      writable: true,
      configurable: true,
    });
    if (code !== undefined) this.code = code;
    if (data != null) this.data = data;
    if (status !== undefined) this.status = status;
    if (retryAfterMs !== undefined) this.retryAfterMs = retryAfterMs;
    if (help !== undefined) this.help = help;
    if (path !== undefined) this.path = path;
    if (raw !== undefined) Object.defineProperty(this, 'raw', { value: raw });
  }
}

/** Loads the Node runtime's code for checking arguments and reading big integers. Most scripts never need it. */
function loadValues() {
  const shared = loadShared();
  return { ...shared, rounded: new shared.RoundedIntegers() };
}
/** @type {ReturnType<typeof loadValues> | undefined} */
let values;

export function bigIntegerTools() {
  values ??= loadValues();
  return values;
}

/** Whether a number is what became of a longer integer in a reply. @param {number} number */
export const wasRounded = (number) => values?.rounded.foundIn(number) !== undefined;

export const nextRequestId = () => ++lastId;

/** The tools for which the note about rounded integers has been sent. @type {Set<string>} */
const noted = new Set();

/** Whether `JSON.stringify` writes a value just as it is. @param {unknown} value @param {number} depth @returns {boolean} */
function isPlain(value, depth) {
  if (typeof value === 'string') return value.isWellFormed();
  if (typeof value !== 'object') return typeof value === 'boolean' || Number.isFinite(value);
  if (value === null) return true;
  if (depth > DEEPEST_PLAIN || 'toJSON' in value) return false;
  if (Array.isArray(value)) return value.findIndex((item) => !isPlain(item, depth + 1)) < 0;
  if (Object.getPrototypeOf(value) !== Object.prototype || Object.getOwnPropertySymbols(value).length > 0) return false;
  return Object.entries(value).every(
    ([key, field]) => key.isWellFormed() && (field === undefined || isPlain(field, depth + 1)),
  );
}

/** @param {string} _key @param {unknown} value */
function writeBigInt(_key, value) {
  if (typeof value !== 'bigint') return value;
  if (value >= -(2n ** 63n) && value < 2n ** 64n) return JSON.rawJSON(String(value));
  throw new RangeError(`invalid arguments, not sent: the sandbox can't send ${value}, which is longer than 64 bits`);
}

/**
 * One request to the host. It captures the stack when it is made, so that a later error can point at the script's line.
 */
class Request {
  #id = 0;
  #site = new Error();
  #target;
  #options;

  /** @param {Target} target @param {Options} [options] */
  constructor(target, options) {
    const { signal, timeoutMs, maxTries, ahead, bigInts, format, onProgress, layers, headers, meta } = options ?? {};
    // `tool.data(input, 'csv')` means what `toolbind.parse(text, 'csv')` does.
    const stated = typeof options === 'string' ? options : format;
    this.#target = target;
    this.#options = { signal, timeoutMs, maxTries, ahead, bigInts, format: stated, onProgress, layers, headers, meta };
  }

  /** @param {Operation} operation @param {unknown} input */
  async start(operation, input) {
    const { timeoutMs, maxTries, format, onProgress } = this.#options;
    const refused = NOT_AVAILABLE.find((name) => this.#options[name] != null);
    if (refused) throw this.#invalid(`not sent: the call option \`${refused}\` is not available in the sandbox`);
    if (maxTries != null && !(Number.isInteger(maxTries) && maxTries >= 1))
      throw this.#invalid('`maxTries` must be a whole number, 1 or more');
    if (timeoutMs != null && !(timeoutMs > 0)) throw this.#invalid('`timeoutMs` must be more than 0');
    const ahead = operation === 'pages' || operation === 'items' ? this.#options.ahead : undefined;
    if (ahead != null && !(Number.isInteger(ahead) && ahead >= 0 && ahead <= MOST_AHEAD))
      throw this.#invalid(`not sent: \`ahead\` must be a whole number from 0 to ${MOST_AHEAD}`);
    const request = {
      operation,
      server: String(this.#target.server).toWellFormed(),
      tool: String(this.#target.tool).toWellFormed(),
      input: this.#toJson(input),
      format: format == null || !READS_DATA.includes(operation) ? undefined : String(format).toWellFormed(),
      timeoutMs: timeoutMs && Math.min(timeoutMs, Number.MAX_SAFE_INTEGER),
      maxTries: maxTries && Math.min(maxTries, MOST_TRIES),
      ahead: ahead || undefined,
      wantsProgress: Boolean(onProgress),
    };
    this.#id = nextRequestId();
    return await this.#exchange({ request: { id: this.#id, ...request } });
  }

  /** Reads the data in a text. The worker does that itself, so nothing is sent. @param {unknown} text */
  parse(text) {
    if (typeof text !== 'string')
      throw this.#invalid('the text is not a string; if it is data already, use it as it is');
    const { format } = this.#options;
    const reply = parse(text.toWellFormed(), format == null ? undefined : String(format).toWellFormed());
    return this.#checked(reply).value;
  }

  next() {
    return this.#exchange({ next: this.#id });
  }

  cancel() {
    send(stringify({ cancel: this.#id }));
  }

  /** @param {object} message @returns {Promise<Reply>} */
  #exchange(message) {
    const { signal, onProgress } = this.#options;
    return new Promise((resolve, reject) => {
      if (signal?.aborted) throw signal.reason;
      // No function here refers to itself. QuickJS would keep such a cycle, with the reply, until its next collection.
      const abort = () => {
        waiting.delete(this.#id);
        this.cancel();
        reject(signal?.reason);
      };
      signal?.addEventListener('abort', abort);
      waiting.set(this.#id, (received) => {
        if (received.progress) return onProgress?.(received.progress);
        waiting.delete(this.#id);
        signal?.removeEventListener('abort', abort);
        try {
          resolve(this.#checked(received));
        } catch (error) {
          reject(error);
        }
      });
      send(stringify(message));
    });
  }

  /** The reply as the script gets it. It throws the reply's error. @param {Reply} received */
  #checked(received) {
    const reply = received.json === undefined ? received : this.#readBigIntegers(received, received.json);
    if (reply.error) throw this.#error(reply.error);
    return reply;
  }

  /**
   * Records a reply's integers past 2^53, and reads them as BigInts if the call set `bigInts`.
   * @param {Reply} reply @param {string} json
   */
  #readBigIntegers(reply, json) {
    const { parseExactly, rounded } = bigIntegerTools();
    const bigInts = Boolean(this.#options.bigInts);
    const first = rounded.noteReply(json, bigInts);
    if (first !== undefined) {
      const advice = 'to read it exactly, add the call option `{ bigInts: true }`';
      this.#note(`the integer ${first} is past 2^53, so JavaScript rounds it to ${Number(first)}; ${advice}`);
    }
    return bigInts ? /** @type {Reply} */ (parseExactly(json)) : reply;
  }

  /** @param {string} text */
  #note(text) {
    const name = `${this.#target.server}.${this.#target.tool}`;
    if (!noted.has(name)) send(stringify({ note: `${name}: ${text}`.toWellFormed() }));
    noted.add(name);
  }

  /** @param {unknown} input */
  #toJson(input) {
    const json = this.#plainJson(input ?? {}) ?? this.#checkedJson(input);
    if (json.length > LONGEST_INPUT) throw this.#invalid(`the input is longer than ${LONGEST_INPUT} characters`);
    return json;
  }

  /**
   * The quick case: the JSON of an input that is plain data. Undefined if the input needs the full check.
   * @param {unknown} input
   */
  #plainJson(input) {
    try {
      const json =
        typeof input === 'object' && !Array.isArray(input) && isPlain(input, 0) ? stringify(input) : undefined;
      return json !== undefined && values && /\d{16}|\de\+/.test(json) ? undefined : json;
    } catch {
      // A getter threw, which the full check reports.
      return undefined;
    }
  }

  /** @param {unknown} input */
  #checkedJson(input) {
    const { copyArguments, rounded } = bigIntegerTools();
    try {
      return stringify(copyArguments(input, rounded), writeBigInt);
    } catch (error) {
      const { message, help } = /** @type {Error & { help?: string }} */ (error);
      throw this.#error({ kind: 'invalid_arguments', text: message, ...(help && { help }) });
    }
  }

  /** @param {string} text */
  #invalid(text) {
    return this.#error({ kind: 'invalid_arguments', text });
  }

  /** @param {import('toolbind:host').CallError} fields */
  #error(fields) {
    const error = new McpError(fields.kind, this.#target, fields.text, fields);
    return Object.defineProperty(error, 'stack', { value: this.#site.stack, writable: true, configurable: true });
  }
}

/** @param {Operation} operation @param {Target} target @param {unknown} input @param {Options} [options] */
async function call(operation, target, input, options) {
  return (await new Request(target, options).start(operation, input)).value;
}

/** @param {'pages' | 'items'} operation @param {Request} request @param {unknown} input */
async function* walk(operation, request, input) {
  let reply = await request.start(operation, input);
  try {
    for (; ; reply = await request.next()) {
      yield reply.value;
      if (!reply.more) return;
    }
  } finally {
    if (reply.more) request.cancel();
  }
}

/**
 * The host sends a page's items together, as one array. Resuming a generator for each of them takes QuickJS longer than
 * parsing them does, so `next` hands out an item that is there by itself, unless an earlier step is still unanswered.
 * @param {AsyncIterable<unknown>} pages
 */
function eachItem(pages) {
  /** @type {unknown[]} */
  let items = [];
  let [taken, unanswered] = [0, 0];
  const generator = (async function* () {
    try {
      for await (const page of pages) {
        [items, taken] = [/** @type {unknown[]} */ (page), 0];
        while (taken < items.length) yield items[taken++];
      }
    } finally {
      items = [];
    }
  })();
  /** @param {(value: never) => Promise<unknown>} method @returns {(value: never) => Promise<unknown>} */
  const counted = (method) => (value) => {
    unanswered += 1;
    return method.call(generator, value).finally(() => (unanswered -= 1));
  };
  const resume = counted(generator.next);
  /** @param {never} value */
  const next = (value) =>
    unanswered === 0 && taken < items.length ? Promise.resolve({ value: items[taken++], done: false }) : resume(value);
  const methods = { next, return: counted(generator.return), throw: counted(generator.throw) };
  for (const [name, value] of Object.entries(methods))
    Object.defineProperty(generator, name, { value, writable: true, configurable: true });
  return generator;
}

/** As on Node, a server is given by its name or by its functions. @param {Server} server @param {string} tool */
function targetOf(server, tool) {
  const known = [...servers].find(([, functions]) => functions === server);
  return { server: known?.[0] ?? /** @type {string} */ (server), tool };
}

/** @param {Server} server @param {string} tool @param {unknown} [input] @param {Options} [options] */
export function callMcpTool(server, tool, input, options) {
  return call('call', targetOf(server, tool), input, options);
}

/** @param {Server} server @param {string | { uri: string }} resource @param {Options} [options] */
export function readMcpResource(server, resource, options) {
  const uri = typeof resource === 'string' ? resource : resource?.uri;
  return call({ offer: 'readResource' }, targetOf(server, 'resources/read'), { uri }, options);
}

/** @param {Server} server @param {Options} [options] */
export function listMcpResources(server, options) {
  return call({ offer: 'listResources' }, targetOf(server, 'resources/list'), {}, options);
}

/** @param {Server} server @param {Options} [options] */
export function listMcpResourceTemplates(server, options) {
  return call({ offer: 'listResourceTemplates' }, targetOf(server, 'resources/templates/list'), {}, options);
}

/** @param {Server} server @param {Options} [options] */
export function listMcpPrompts(server, options) {
  return call({ offer: 'listPrompts' }, targetOf(server, 'prompts/list'), {}, options);
}

/** @param {Server} server @param {string} name @param {unknown} [input] @param {Options} [options] */
export function getMcpPrompt(server, name, input, options) {
  return call({ offer: 'getPrompt' }, targetOf(server, 'prompts/get'), { name, arguments: input }, options);
}

/** Does nothing, since the connections belong to the host and outlast the script. */
export async function closeMcp() {}

/** @type {typeof import('./values/index.js') | undefined} */
let stored;
/** @returns {typeof import('./values/index.js')} */
const storedValues = () => (stored ??= load('values/index.js'));

export const toolbind = Object.freeze({
  /** @param {unknown} text @param {Options} [options] Or just the name of a format. */
  parse: (text, options) => new Request({ server: 'toolbind', tool: 'parse' }, options).parse(text),
  /** @param {unknown} value @param {unknown[]} more */
  store: (value, ...more) => storedValues().store(value, more),
  /** @param {unknown} handle */
  load: (handle) => storedValues().load(handle),
});

function configureMcp() {
  throw new Error('configureMcp is not available in the sandbox, whose host decides where servers are');
}

/** @param {string} server @param {string} name */
function tool(server, name) {
  /** @param {string} operation @returns {(input?: unknown, options?: Options) => Promise<unknown>} */
  const calling = (operation) => (input, options) => call(operation, { server, tool: name }, input, options);
  return Object.assign(calling('call'), { data: calling('data'), text: calling('text'), raw: calling('raw') });
}

/** @param {string} server @param {string} name */
function pagedTool(server, name) {
  /** @param {'pages' | 'items'} operation @param {unknown} input @param {Options} [options] */
  function start(operation, input, options) {
    hasPaged = true;
    return walk(operation, new Request({ server, tool: name }, options), input);
  }
  return Object.assign(tool(server, name), {
    /** @param {unknown} [input] @param {Options} [options] */
    pages: (input, options) => start('pages', input, options),
    /** @param {unknown} [input] @param {Options} [options] */
    items: (input, options) => eachItem(start('items', input, options)),
  });
}

/** @type {Map<string, Record<string, unknown>>} */
const servers = new Map();

/** A server's functions. @param {string} name @returns {Record<string, unknown>} */
export function server(name) {
  const functions = servers.get(name) ?? makeServer(name);
  servers.set(name, functions);
  return functions;
}

/** @param {string} name @returns {Record<string, unknown>} */
function makeServer(name) {
  const tools = describe(name);
  if (tools === null) {
    // The server is unavailable, so any name gives a function whose call reports why. `then` is the exception, since
    // `await` would take the object for a promise.
    return new Proxy(
      {},
      {
        get: (_, key) => (typeof key === 'string' && key !== 'then' ? pagedTool(name, key) : undefined),
        ownKeys() {
          throw new Error(`the tools of \`${name}\` can't be listed, since it is unavailable; call one to see why`);
        },
      },
    );
  }
  const functions = Object.create(null);
  for (const each of tools) functions[each.function] = (each.paged ? pagedTool : tool)(name, each.name);
  return Object.freeze(functions);
}

/** @param {string} specifier @returns {Record<string, unknown>} */
export function importModule(specifier) {
  const module = resolve(specifier);
  if (module.server === null) {
    const offers = { getMcpPrompt, listMcpPrompts, listMcpResourceTemplates, listMcpResources, readMcpResource };
    return { McpError, callMcpTool, closeMcp, configureMcp, pagedTool, tool, toolbind, ...offers };
  }
  const functions = server(module.server);
  return module.function === null ? functions : { [module.function]: functions[module.function] };
}
