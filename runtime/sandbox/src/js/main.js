/** Starts the script and runs its event loop. This file is compiled for every script, so all else loads on demand. */
import { finish, load as loadAnew, onRejection, receive, returned, runJobs, send } from 'toolbind:host';

/**
 * The handler for the host's reply to each open request, by request id.
 * @type {Map<number, (reply: import('toolbind:host').Reply) => void>}
 */
export const waiting = new Map();

/** The event loop's state, which other modules read and add their hooks to. */
export const loop = {
  /** @type {{ keepsAlive(): boolean, nextDelay(): number, runOneDue(): void } | undefined} */
  timers: undefined,
  /** The value of the latest `throw`, and its offset in the script. @type {[unknown, number] | undefined} */
  lastThrow: undefined,
  hasPrinted: false,
  /** Whether the loop has ever had a call or a timer to wait for. */
  hasWaited: false,
  /** Called once, when the promise jobs have run out. @type {(() => void) | undefined} */
  afterJobs: undefined,
  /** Called once, when no call or timer is left either. @type {(() => void) | undefined} */
  afterWork: undefined,
};

/** @type {Record<string, ReturnType<typeof loadAnew>>} */
const loaded = {};
/** @param {string} name */
const load = (name) => (loaded[name] ??= loadAnew(name));

/** @returns {typeof import('./client.js')} */
const client = () => load('client.js');
/** @returns {typeof import('./failure.js')} */
const failure = () => load('failure.js');
/** @returns {typeof import('./entry.js')} */
const entries = () => load('entry.js');
/** @returns {typeof import('./web/date.js')} */
const dates = () => load('web/date.js');

/** A function's text as the engine has it, with the marks that `worker/script/entry.rs` adds. */
export const markedText = Function.prototype.call.bind(Function.prototype.toString);

/** For each function that `bind` returned, the function that it calls. @type {WeakMap<Function, Function>} */
export const boundTargets = new WeakMap();

/** The script's local time zone. `intl/local-time.js` changes it, if it is not UTC. */
export const localZone = {
  name: 'UTC',
  /** From a time on the zone's clocks to the real one, both in milliseconds. @param {number} localTime */
  toUtc: (localTime) => localTime,
};

/** The exports of `client.js` that are globals unless a server has their name. */
const YIELDING_GLOBALS = /** @type {const} */ ([
  'toolbind',
  'getMcpPrompt',
  'listMcpPrompts',
  'listMcpResourceTemplates',
  'listMcpResources',
]);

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
  // The engine's own locale methods ignore their arguments, and so give wrong results silently.
  replaceMethods('intl/collator.js', [String], ['localeCompare']);
  replaceMethods('intl/number-format.js', [Number, BigInt], ['toLocaleString']);
  replaceMethods('intl/array.js', [Array, Object.getPrototypeOf(Uint8Array)], ['toLocaleString']);
  replaceMethods('intl/date-time-format.js', [Date], ['toLocaleString', 'toLocaleDateString', 'toLocaleTimeString']);
  replaceDateConstructor();
  const engineBind = Function.prototype.bind;
  Object.assign(Function.prototype, {
    /** @this {Function} @param {unknown[]} values */
    bind(...values) {
      const bound = Reflect.apply(engineBind, this, values);
      boundTargets.set(bound, boundTargets.get(this) ?? this);
      return bound;
    },
    // Remove the marks that record a function's runs. A script may send a function's text to a tool, such as a browser,
    // where they would throw.
    toString() {
      return entries().withoutMarks(markedText(this));
    },
  });
}

/**
 * Gives each of `types` the `methods` that `module` exports under `names`. The module loads at the first call.
 * @param {string} module @param {Function[]} types @param {string[]} names
 */
export function replaceMethods(module, types, names) {
  for (const name of names) {
    /** @this {unknown} @param {unknown[]} values */
    const value = function (...values) {
      return load(module).methods[name](this, ...values);
    };
    for (const type of types)
      Object.defineProperty(type.prototype, name, { value, writable: true, configurable: true });
  }
}

/** Puts in a `Date` that differs from the engine's only in how it reads a string and a local time. */
function replaceDateConstructor() {
  const EngineDate = Date;
  /** @param {unknown[]} values */
  function NodeDate(...values) {
    if (!new.target) return new EngineDate().toString();
    if (values.length > 1) values = [localZone.toUtc(Reflect.apply(EngineDate.UTC, EngineDate, values))];
    const mayBeText = values.length === 1 && typeof values[0] !== 'number';
    return Reflect.construct(
      EngineDate,
      mayBeText ? [dates().withTextParsed(values[0], EngineDate)] : values,
      new.target,
    );
  }
  Object.defineProperties(NodeDate, Object.getOwnPropertyDescriptors(EngineDate));
  Object.assign(NodeDate, { parse: (/** @type {unknown} */ text) => dates().parse(text, EngineDate) });
  EngineDate.prototype.constructor = NodeDate;
  Object.assign(globalThis, { Date: NodeDate });
}

/** Adds a note to the run's outcome, separate from the script's own output. @param {string} text */
export function note(text) {
  send(JSON.stringify({ note: text.toWellFormed() }));
}

/** @param {unknown} error */
export function failToCompile(error) {
  failure().uncaught(error, 'syntax');
}

/**
 * @param {(...hooksThenImports: unknown[]) => Promise<unknown>} script
 * @param {import('./entry.js').Entry} entry
 * @param {{ specifier: string, name: string | null }[]} imports
 * @param {{ name: string, global: string }[]} servers
 * @param {boolean} attaches Whether content blocks in the result are sent apart.
 */
export function run(script, entry, imports, servers, attaches) {
  for (const { name, global } of servers) {
    if (!(global in globalThis)) defineLazily(global, () => client().server(name));
  }
  for (const name of YIELDING_GLOBALS) {
    if (!(name in globalThis)) defineLazily(name, () => client()[name]);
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
    const ran = new Array(entry.functionCount).fill(0);
    let lastValue;
    /** @param {unknown} last The script's last expression. @param {unknown} exported */
    const exportDefault = (last, exported) => {
      lastValue = last;
      return exported;
    };
    let result = await script(dynamicImport, noteThrow, exportDefault, ran, ...values);
    if (typeof result === 'function') result = await entries().callEntry(result, entry, ran, lastValue);
    else if (result === undefined && entry.passedOver.length > 0) entries().notePassedOver(entry, ran);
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
      const isBusy = waiting.size > 0 || Boolean(loop.timers?.keepsAlive());
      loop.hasWaited ||= isBusy;
      if (callOnce('afterJobs') || (!isBusy && callOnce('afterWork'))) continue;
      if (!isBusy) return hasReturned ? finish() : failure().stalled();
      const reply = receive(loop.timers?.nextDelay() ?? Number.POSITIVE_INFINITY);
      if (reply) waiting.get(reply.id)?.(reply);
      else loop.timers?.runOneDue();
    }
  } catch (error) {
    failure().uncaught(error);
  }
}

/** @param {'afterJobs' | 'afterWork'} name @returns {boolean} Whether there was anything to call. */
function callOnce(name) {
  const callback = loop[name];
  loop[name] = undefined;
  callback?.();
  return callback !== undefined;
}

/** @param {unknown} specifier */
async function dynamicImport(specifier) {
  return client().importModule(String(specifier).toWellFormed());
}

/** @param {unknown} value @param {number} offset */
function noteThrow(value, offset) {
  loop.lastThrow = [value, offset];
  return value;
}
