/** Takes one operation through its layers. The last layer's `next` sends it, with retries. */
import { abortable } from './abort.js';
import { type CallTarget, type ErrorDetails, type ErrorKind, McpError } from './error.js';
import type { Extras } from './extras.js';
import { describeType, isObject, type JsonObject, parseJson, stringifyJson, takeReplyText } from './json.js';
import { parseExactResult } from './result.js';
import type { Layer, LayerResult, Next, Operation } from './types.js';

/** What layers are told about an operation, apart from what they could learn from its call. */
export type OperationFacts = Pick<Operation, 'kind' | 'name' | 'isList' | 'arguments' | 'readOnly'>;

export interface LayeredCall {
  target: CallTarget;
  /** Outermost first. */
  layers: readonly Layer[];
  signal: AbortSignal | undefined;
  /** The call's headers, over those of its handle, and its `_meta`. */
  extras: Extras;
  /** These two check and copy what a layer passes on, in the same way as a caller's. */
  copyArguments(input: unknown): JsonObject;
  addExtras(base: Extras, changes: Parameters<Next>[0]): Extras;
  send(input: JsonObject, extras: Extras): Promise<JsonObject>;
}

/** The outermost layer's result, in the form in which a transport delivers a server's. */
export async function runLayers(call: LayeredCall, facts: OperationFacts): Promise<JsonObject> {
  const { target, layers, signal } = call;
  const error = (kind: ErrorKind, text: string, details?: string | ErrorDetails): McpError =>
    new McpError(kind, target, text, typeof details === 'string' ? { help: details } : details);
  const hideSecrets = (text: string): string => target.secrets?.hide(text) ?? text;

  async function runFrom(index: number, input: JsonObject, extras: Extras): Promise<LayerResult> {
    // A layer that was still waiting when the call was aborted must not set the later ones going.
    signal?.throwIfAborted();
    if (index === layers.length) return withBigInts(await call.send(input, extras));
    const { headers, meta } = freezeDeeply(extras);
    const sent = freezeDeeply({ ...facts, arguments: input, ...(meta && { meta }) });
    const operation = { ...sent, server: target.server, signal, error, hideSecrets };
    // Not enumerable, so that a layer which logs the whole operation logs no token.
    if (headers) Object.defineProperty(operation, 'headers', { value: headers });
    const result: unknown = await (layers[index] as Layer)(Object.freeze(operation), async (changes) => {
      const changed = changes?.arguments === undefined ? input : call.copyArguments(changes.arguments);
      return runFrom(index + 1, changed, call.addExtras(extras, changes));
    });
    if (isObject(result)) return result;
    const help = 'return what `next` gives, or a result such as `{ content: [] }`; if it called `next`, the call ran';
    throw error('protocol', `a layer returned ${describeType(result)}, not a result`, help);
  }

  return copyAsReply(target, await abortable(runFrom(0, facts.arguments, call.extras), signal));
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
