/** The layer that answers in place of a server, from a test's functions. */
import { stringifyJson } from './json.js';
import type { ToolManifest } from './manifest.js';
import type { Layer, LayerResult, Operation, Untyped } from './types.js';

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

/** One tool of a faked server. */
export interface FakedTool {
  functionName: string;
  manifest: ToolManifest;
  answer: FakeTool<Untyped, unknown> | undefined;
}

/** A layer that never calls `next`, so nothing is ever sent. */
export function fakeLayer(tools: readonly FakedTool[]): Layer {
  const byName = new Map(tools.map((tool) => [tool.manifest.name, tool]));
  return async (operation) => {
    const tool = operation.kind === 'tool' ? byName.get(operation.name) : undefined;
    if (!tool?.answer) {
      const help = tool
        ? `add \`${tool.functionName}\` to the functions that you pass to \`fake\``
        : 'answer it in a layer: `connect(yourFake, { layers })`';
      // Not `unreachable`, which a service may take for an outage and fall back from, hiding the missing fake.
      throw operation.error('denied', `there is no fake for the ${operation.kind} \`${operation.name}\``, help);
    }
    // Copying by descriptors keeps `headers` out of what a test prints, as it is for a layer.
    const call = Object.defineProperties(
      { result: (raw: LayerResult) => new FakeResult(raw) },
      Object.getOwnPropertyDescriptors(operation),
    ) as FakeCall;
    // A server gets its own copy of the input too, which it may sort or change.
    const value = await tool.answer(structuredClone(operation.arguments), call);
    return value instanceof FakeResult ? value.raw : resultOf(value, tool.manifest);
  };
}

/** The result with which a server would send `value`, so that `.data()`, `.text()` and `.raw()` all work. */
function resultOf(value: unknown, { wrapped }: ToolManifest): LayerResult {
  const text = typeof value === 'string' ? value : stringifyJson(value ?? null);
  const content = value == null ? [] : [{ type: 'text', text }];
  if (wrapped) return { content, structuredContent: { result: value ?? null } };
  return value == null || typeof value === 'string' ? { content } : { content, structuredContent: value };
}
