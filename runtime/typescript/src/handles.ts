/** `connect` and `fake`. Each gives a handle: a server's functions over again, bound to settings of their own. */
import { type FakeOffers, type FakeTools, fakeLayer, OFFER_FUNCTIONS } from './fake.js';
import type { ConnectOptions } from './options.js';
import type { Server } from './server.js';
import { bindingOf, type ToolBinding, toolFunction } from './tool-functions.js';

/** `AsyncDisposable`, written so that it also compiles in a project whose `lib` does not have that type. */
type Closable = SymbolConstructor extends { readonly asyncDispose: infer Key extends symbol }
  ? { [Dispose in Key]: () => Promise<void> }
  : unknown;

/** A server's functions on a connection of their own. It fits wherever the server's module does. */
export type McpHandle<Tools> = { [Name in keyof Tools]: Tools[Name] } & Closable;

/** Where the engine lacks the symbol, compilers that rewrite `await using` look for this one. */
const ASYNC_DISPOSE = (Symbol as { asyncDispose?: symbol }).asyncDispose ?? Symbol.for('Symbol.asyncDispose');

/** Each handle's server, so that it can be closed even after a test has put a mock in place of one of its functions. */
const handleServers = new WeakMap<object, Server>();

/** The functions of one server, by their names in the SDK. */
interface ServerFunctions {
  server: Server;
  functions: Map<string, ToolBinding>;
}

export function connect<Tools extends object>(tools: Tools, options: ConnectOptions = {}): McpHandle<Tools> {
  const { server, functions } = readFunctions(tools, 'connect');
  return newHandle(server.derive(options), functions);
}

export function fake<Tools extends object>(
  tools: Tools,
  answers: FakeTools<Tools> = {},
  offers: FakeOffers = {},
): McpHandle<Tools> {
  const { server, functions } = readFunctions(tools, 'fake');
  const given = new Map<string, unknown>(Object.entries(answers));
  checkAnswers(answers, [...functions.keys()], "the tool's result");
  checkAnswers(offers, OFFER_FUNCTIONS, 'its result');
  const faked = Array.from(functions, ([functionName, { name }]) => ({
    functionName,
    manifest: server.tool(name),
    answer: given.get(functionName) as (() => unknown) | undefined,
  }));
  return newHandle(server.derive({}, fakeLayer(faked, { ...offers })), functions);
}

function checkAnswers(answers: object, known: readonly string[], result: string): void {
  for (const [name, answer] of Object.entries(answers)) {
    if (!known.includes(name)) throw new TypeError(`fake: there is no function \`${name}\`, only: ${known.join(', ')}`);
    if (answer !== undefined && typeof answer !== 'function') {
      throw new TypeError(`fake: \`${name}\` must be a function that gives ${result}`);
    }
  }
}

/** The server behind a module or a handle. `caller` names the function that asks, for its error. */
export function serverOf(tools: object, caller: string): Server {
  return handleServers.get(tools) ?? readFunctions(tools, caller).server;
}

function readFunctions(tools: object, caller: string): ServerFunctions {
  const functions = new Map<string, ToolBinding>();
  for (const [name, value] of Object.entries(tools ?? {})) {
    const binding = bindingOf(value);
    if (binding) functions.set(name, binding);
    // Left out, it would be missing from the handle although its type has it.
    else if (typeof value === 'function') throw new TypeError(`${caller}: \`${name}\` is not a tool's function`);
  }
  const [server, other] = new Set(Array.from(functions.values(), (binding) => binding.server()));
  if (server && !other) return { server, functions };
  const expected = "a server's module, as in `import * as docs from './servers/docs/index.js'`, or a handle";
  throw new TypeError(`${caller}: ${other ? 'the functions belong to several servers; ' : ''}expected ${expected}`);
}

function newHandle<Tools>(server: Server, functions: Map<string, ToolBinding>): McpHandle<Tools> {
  const own = (): Server => server;
  const entries = Array.from(functions, ([name, binding]) => [name, toolFunction({ ...binding, server: own })]);
  const handle = Object.defineProperty(Object.fromEntries(entries), ASYNC_DISPOSE, { value: () => server.close() });
  handleServers.set(handle, server);
  return handle;
}
