/** Starts the script, and is its event loop. Every script pays for compiling this, so the rest loads on demand. */
import { finish, load as loadAnew, onRejection, receive, returned, runJobs } from 'toolbind:host';

/** Who waits for the host, by request. @type {Map<number, (reply: import('toolbind:host').Reply) => void>} */
export const waiting = new Map();

/** What other modules hang into the loop. */
export const loop = {
  /** @type {{ keepsAlive(): boolean, nextDelay(): number, runOneDue(): void } | undefined} */
  timers: undefined,
  /** The value of the latest `throw`, and its offset in the script. @type {[unknown, number] | undefined} */
  lastThrow: undefined,
};

/** @type {Record<string, ReturnType<typeof loadAnew>>} */
const loaded = {};
/** @param {string} name */
const load = (name) => (loaded[name] ??= loadAnew(name));

/** @returns {typeof import('./client.js')} */
const client = () => load('client.js');
/** @returns {typeof import('./failure.js')} */
const failure = () => load('failure.js');

/** @param {string} name @param {() => unknown} make */
function defineLazily(name, make) {
  /** @param {unknown} value */
  const set = (value) => Object.defineProperty(globalThis, name, { value, writable: true, configurable: true });
  Object.defineProperty(globalThis, name, { configurable: true, set, get: () => Reflect.get(set(make()), name) });
}

/** @param {[name: string, module: string][]} web */
export function defineGlobals(web) {
  for (const kind of ['Timeout', 'Interval', 'Immediate']) {
    web.push([`set${kind}`, 'timers.js'], [`clear${kind}`, 'timers.js']);
  }
  for (const name of ['callMcpTool', 'closeMcp', 'readMcpResource', 'McpError']) web.push([name, 'client.js']);
  for (const [name, module] of web) defineLazily(name, () => load(module)[name]);
  /** @type {[Function, string][]} */
  const localised = [
    [String, 'localeCompare'],
    [Number, 'toLocaleString'],
  ];
  for (const part of ['', 'Date', 'Time']) localised.push([Date, `toLocale${part}String`]);
  for (const [type, name] of localised) {
    type.prototype[name] = function (/** @type {unknown[]} */ ...values) {
      return load('web/locale.js').methods[type.name][name](this, ...values);
    };
  }
}

/** @param {unknown} error */
export function failToCompile(error) {
  failure().uncaught(error, 'syntax');
}

/**
 * @param {(...hooksThenImports: unknown[]) => Promise<unknown>} script
 * @param {{ specifier: string, name: string | null }[]} imports
 * @param {{ name: string, global: string }[]} servers
 * @param {boolean} attaches Whether content blocks in the result are sent apart.
 */
export function run(script, imports, servers, attaches) {
  for (const { name, global } of servers) {
    if (!(global in globalThis)) defineLazily(global, () => client().server(name));
  }
  /** @type {Map<object, unknown>} */
  const rejections = new Map();
  onRejection((promise, reason, isHandled) =>
    isHandled ? rejections.delete(promise) : rejections.set(promise, reason),
  );

  let hasReturned = false;
  async function start() {
    const values = imports.map(({ specifier, name }) => {
      const exports = client().importModule(specifier);
      return name === null ? exports : exports[name];
    });
    let result = await script(dynamicImport, noteThrow, inBatches, ...values);
    if (typeof result === 'function') result = await result();
    if (result === undefined) returned(undefined, false);
    else if (typeof result === 'string') returned(result.toWellFormed(), false);
    else returned(/** @type {typeof import('./result.js')} */ (load('result.js')).toJson(result, attaches), true);
    hasReturned = true;
  }

  try {
    start().catch((error) => failure().uncaught(error));
    for (;;) {
      runJobs();
      if (rejections.size > 0) throw rejections.values().next().value;
      if (waiting.size === 0 && !loop.timers?.keepsAlive()) return hasReturned ? finish() : failure().stalled();
      const reply = receive(loop.timers?.nextDelay() ?? Number.POSITIVE_INFINITY);
      if (reply) waiting.get(reply.id)?.(reply);
      else loop.timers?.runOneDue();
    }
  } catch (error) {
    failure().uncaught(error);
  }
}

/** @param {unknown} specifier */
async function dynamicImport(specifier) {
  return client().importModule(String(specifier).toWellFormed());
}

/** @param {AsyncIterable<unknown>} items */
function inBatches(items) {
  return /** @type {typeof import('./items.js')} */ (load('items.js')).inBatches(items);
}

/** @param {unknown} value @param {number} offset */
function noteThrow(value, offset) {
  loop.lastThrow = [value, offset];
  return value;
}
