/** Takes one operation through its layers. The last layer's `next` sends it, with retries. */
import { abortable } from './abort.js';
import { type CallTarget, type ErrorKind, McpError } from './error.js';
import { describeType, isObject, type JsonObject, parseJson, stringifyJson, takeReplyText } from './json.js';
import { parseExactResult } from './result.js';
import type { Layer, LayerResult, Operation } from './types.js';

/** What layers are told about an operation, apart from what they could learn from its call. */
export type OperationFacts = Pick<Operation, 'kind' | 'name' | 'arguments' | 'readOnly'>;

export interface LayeredCall {
  target: CallTarget;
  /** Outermost first. */
  layers: readonly Layer[];
  signal: AbortSignal | undefined;
  /** Checks and copies arguments that a layer passes on, in the same way as a caller's. */
  copyArguments(input: unknown): JsonObject;
  send(input: JsonObject): Promise<JsonObject>;
}

/** The outermost layer's result, in the form in which a transport delivers a server's. */
export async function runLayers(call: LayeredCall, facts: OperationFacts): Promise<JsonObject> {
  const { target, layers, signal } = call;
  const error = (kind: ErrorKind, text: string, help?: string): McpError => new McpError(kind, target, text, { help });

  async function runFrom(index: number, input: JsonObject): Promise<LayerResult> {
    // A layer that was still waiting when the call was aborted must not set the later ones going.
    signal?.throwIfAborted();
    if (index === layers.length) return withBigInts(await call.send(input));
    const operation = freezeDeeply({ ...facts, arguments: input });
    const result: unknown = await (layers[index] as Layer)(
      Object.freeze({ ...operation, server: target.server, signal, error }),
      async (changes) =>
        runFrom(index + 1, changes?.arguments === undefined ? input : call.copyArguments(changes.arguments)),
    );
    if (isObject(result)) return result;
    const help = 'return what `next` gives, or a result such as `{ content: [] }`; if it called `next`, the call ran';
    throw error('protocol', `a layer returned ${describeType(result)}, not a result`, help);
  }

  return copyAsReply(target, await abortable(runFrom(0, facts.arguments), signal));
}

/** Layers get every integer exactly, so that a result which they rebuild or cache keeps its digits. */
function withBigInts(result: JsonObject): JsonObject {
  const replyText = takeReplyText(result);
  return replyText ? parseExactResult(replyText) : result;
}

/**
 * Writes a result as JSON and reads it back, as if a server had sent it. That applies the rules for big integers.
 * It also makes a copy, which decoding and the caller can change without harm to a layer's cache or fixture.
 */
function copyAsReply(target: CallTarget, result: LayerResult): JsonObject {
  let reply: unknown;
  try {
    reply = parseJson(stringifyJson({ result }));
  } catch {
    // It is circular, or a getter threw. The error below covers both.
  }
  if (isObject(reply) && isObject(reply.result)) return reply.result;
  throw new McpError('protocol', target, "a layer returned a result that can't be written as JSON");
}

/** What a layer has checked or shown for approval must be what is sent, so nobody may change it in place. */
function freezeDeeply<Value>(value: Value): Value {
  if (typeof value !== 'object' || value === null || Object.isFrozen(value)) return value;
  for (const member of Object.values(value)) freezeDeeply(member);
  return Object.freeze(value);
}
