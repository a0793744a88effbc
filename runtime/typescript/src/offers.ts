/** Checks what is sent for a prompt, and what comes back for a prompt or a list, whether from a server or a layer. */
import { type CallTarget, McpError } from './error.js';
import { isObject, type JsonObject } from './json.js';
import { LISTS, type ListMethod } from './lists.js';
import type { McpPromptResult, RawResult } from './types.js';

/** The arguments without those that are null. It throws unless all others are strings. */
export function promptArguments(target: CallTarget, input: JsonObject): JsonObject {
  const given = Object.entries(input).filter(([, value]) => value !== null);
  const misfit = given.find(([, value]) => typeof value !== 'string');
  if (!misfit) return Object.fromEntries(given);
  const text = `invalid arguments, not sent: \`${misfit[0]}\` must be a string, as every argument of a prompt is`;
  throw new McpError('invalid_arguments', target, text);
}

export function toPromptResult(target: CallTarget, raw: RawResult): McpPromptResult {
  // Every result has been given a `content`, and `resultType` belongs to the protocol.
  const { content: _, resultType: __, ...prompt } = raw;
  const messages = checkedItems(target, raw, 'messages', ['role']);
  if (!messages.every((message) => isObject(message.content))) {
    throw new McpError('protocol', target, 'the reply is malformed: a message has no `content`');
  }
  return prompt as McpPromptResult;
}

export function listedItems(target: CallTarget, method: ListMethod, raw: RawResult): JsonObject[] {
  return checkedItems(target, raw, LISTS[method].field, LISTS[method].keys);
}

function checkedItems(target: CallTarget, raw: RawResult, field: string, keys: readonly string[]): JsonObject[] {
  const items: unknown = raw[field];
  if (!Array.isArray(items)) throw new McpError('protocol', target, `the result has no \`${field}\``);
  for (const [index, item] of items.entries()) {
    const missing = keys.find((key) => typeof item?.[key] !== 'string');
    if (missing) {
      throw new McpError('protocol', target, `the reply is malformed: ${field}[${index}] has no string \`${missing}\``);
    }
  }
  return items;
}
