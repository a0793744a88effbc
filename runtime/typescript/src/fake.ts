/** The layer that answers in place of a server, from a test's functions. */
import { stringifyJson } from './json.js';
import { LISTS, type ListMethod } from './lists.js';
import type { ToolManifest } from './manifest.js';
import type {
  Layer,
  LayerResult,
  McpPrompt,
  McpPromptResult,
  McpResource,
  McpResourceTemplate,
  Operation,
  ResourceContents,
  Untyped,
} from './types.js';

/** A whole MCP result, which a fake passes on as it is. `FakeCall.result` makes one. */
export class FakeResult {
  readonly #raw: LayerResult;

  constructor(raw: LayerResult) {
    this.#raw = raw;
  }

  get raw(): LayerResult {
    return this.#raw;
  }
}

/** What a fake's function gets after its input: the operation as a layer sees it, with `error` to make an error. */
export interface FakeCall extends Operation {
  /** Marks a whole MCP result, such as one with `isError` or an image, to return in place of a value. */
  result(raw: LayerResult): FakeResult;
}

/** Answers one tool. It gives what the plain call returns, which for a tool that pages is one page. */
export type FakeTool<Input, Output> = (
  input: Input,
  call: FakeCall,
) => Output | FakeResult | Promise<Output | FakeResult>;

/** A function for any of a server's tools, under the name of the tool's function in the SDK. */
export type FakeTools<Tools> = {
  [Name in keyof Tools]?: Tools[Name] extends (input: infer Input, options: never) => Promise<infer Output>
    ? FakeTool<NonNullable<Input>, Output>
    : never;
};

type Faked<Value> = Value | FakeResult | Promise<Value | FakeResult>;

/** A function for any of the client's functions for resources and prompts. */
export interface FakeOffers {
  readMcpResource?: (uri: string, call: FakeCall) => Faked<ResourceContents[]>;
  listMcpResources?: (call: FakeCall) => Faked<McpResource[]>;
  listMcpResourceTemplates?: (call: FakeCall) => Faked<McpResourceTemplate[]>;
  listMcpPrompts?: (call: FakeCall) => Faked<McpPrompt[]>;
  getMcpPrompt?: (name: string, input: Record<string, string>, call: FakeCall) => Faked<McpPromptResult>;
}

const LIST_FUNCTIONS = {
  'resources/list': 'listMcpResources',
  'resources/templates/list': 'listMcpResourceTemplates',
  'prompts/list': 'listMcpPrompts',
} as const;

export const OFFER_FUNCTIONS = ['readMcpResource', ...Object.values(LIST_FUNCTIONS), 'getMcpPrompt'];

/** One tool of a faked server. */
export interface FakedTool {
  functionName: string;
  manifest: ToolManifest;
  answer: FakeTool<Untyped, unknown> | undefined;
}

/** A layer that never calls `next`, so nothing is ever sent. */
export function fakeLayer(tools: readonly FakedTool[], offers: FakeOffers): Layer {
  const byName = new Map(tools.map((tool) => [tool.manifest.name, tool]));
  return async (operation) => {
    if (operation.kind !== 'tool') return await answerOffer(offers, operation);
    const tool = byName.get(operation.name);
    if (!tool?.answer) {
      const help = tool
        ? `add \`${tool.functionName}\` to the functions that you pass to \`fake\``
        : 'answer it in a layer: `connect(yourFake, { layers })`';
      throw noFake(operation, help);
    }
    // A server gets its own copy of the input too, which it may sort or change.
    const value = await tool.answer(structuredClone(operation.arguments), fakeCall(operation));
    return value instanceof FakeResult ? value.raw : resultOf(value, tool.manifest);
  };
}

async function answerOffer(offers: FakeOffers, operation: Operation): Promise<LayerResult> {
  const { kind, name, isList } = operation;
  const call = fakeCall(operation);
  function given<Name extends keyof FakeOffers>(functionName: Name): NonNullable<FakeOffers[Name]> {
    const answer = offers[functionName];
    if (answer) return answer;
    throw noFake(operation, `add \`${functionName}\` to the third argument of \`fake\``);
  }
  const whole = <Value>(value: Value | FakeResult, toResult: (value: Value) => LayerResult): LayerResult =>
    value instanceof FakeResult ? value.raw : toResult(value);
  if (isList) {
    const method = name as ListMethod;
    return whole<unknown>(await given(LIST_FUNCTIONS[method])(call), (items) => ({ [LISTS[method].field]: items }));
  }
  if (kind === 'resource') return whole(await given('readMcpResource')(name, call), (contents) => ({ contents }));
  return whole(await given('getMcpPrompt')(name, { ...operation.arguments }, call), (prompt) => prompt);
}

function fakeCall(operation: Operation): FakeCall {
  // Copying by descriptors keeps `headers` out of what a test prints, as it is for a layer.
  return Object.defineProperties(
    { result: (raw: LayerResult) => new FakeResult(raw) },
    Object.getOwnPropertyDescriptors(operation),
  ) as FakeCall;
}

/** Not `unreachable`, which a service may take for an outage and fall back from, hiding the missing fake. */
function noFake(operation: Operation, help: string): Error {
  const what = operation.isList ? 'list' : operation.kind;
  return operation.error('denied', `there is no fake for the ${what} \`${operation.name}\``, help);
}

/** The result with which a server would send `value`, so that `.data()`, `.text()` and `.raw()` all work. */
function resultOf(value: unknown, { wrapped }: ToolManifest): LayerResult {
  const text = typeof value === 'string' ? value : stringifyJson(value ?? null);
  const content = value == null ? [] : [{ type: 'text', text }];
  if (wrapped) return { content, structuredContent: { result: value ?? null } };
  return value == null || typeof value === 'string' ? { content } : { content, structuredContent: value };
}
