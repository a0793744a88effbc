/** Tells JSON-RPC messages from whatever else a server writes. `message.rs` of the Rust runtime has the same rules. */
import type { JSONRPCMessage } from '@modelcontextprotocol/client';
import { isObject, type JsonObject, parseJson, stringifyJson } from './json.js';

/**
 * Stands in where the official client needs a JSON-RPC code but the server gave none, as for a reply that can't be read.
 * Callers never see it.
 */
export const NO_CODE = -(2 ** 31);
const REPLY_FIELDS = ['jsonrpc', 'id', 'result', 'error'];
/** Each result that we ask for has one of these. */
const RESULT_FIELDS = [
  'content',
  'structuredContent',
  'isError',
  'resultType',
  'contents',
  'tools',
  'protocolVersion',
  'messages',
  'prompts',
  'resources',
  'resourceTemplates',
  'task',
  'taskId',
];
const UNREADABLE = "the reply can't be read: it is cut short, or holds what JSON can't, such as NaN or 1e999";

/** The messages in a text: one, a batch, or none if it is a banner or a log line. */
export function readMessages(text: string): JSONRPCMessage[] {
  // `trimStart` also removes a byte order mark.
  const json = text.trimStart();
  const parsed =
    parseJson(json) ?? (json.startsWith('[') ? membersOfBatch(json).map(readMember) : unreadableReply(json));
  return (Array.isArray(parsed) ? parsed : [parsed]).filter(isObject).flatMap((fields) => toMessage(fields) ?? []);
}

/** One member that can't be read must not cost the others their replies. */
function readMember(text: string): unknown {
  return parseJson(text) ?? unreadableReply(text);
}

function toMessage(fields: JsonObject): JSONRPCMessage | undefined {
  const { id, result, error } = fields;
  if (fields.jsonrpc !== '2.0' && !isReplyWithoutVersion(fields)) return undefined;
  if (error) return { jsonrpc: '2.0', id, error: toError(error) } as JSONRPCMessage;
  if ('result' in fields) return id == null ? undefined : ({ jsonrpc: '2.0', id, result } as JSONRPCMessage);
  if ('method' in fields) return fields as JSONRPCMessage;
  if (id == null || !hasOnlyReplyFields(Object.keys(fields))) return undefined;
  return toMessage(failure(id, 'the reply has neither a result nor an error'));
}

/**
 * Some servers leave `jsonrpc` out of their replies. A JSON log line may also have an `id` and an `error`, so such a
 * message counts as a reply only if everything else about it is right.
 */
function isReplyWithoutVersion(fields: JsonObject): boolean {
  const { id, result, error } = fields;
  if (id == null || !hasOnlyReplyFields(Object.keys(fields))) return false;
  if (error) return isObject(error) && Number.isInteger(error.code) && typeof error.message === 'string';
  return isObject(result) && RESULT_FIELDS.some((field) => field in result);
}

function hasOnlyReplyFields(names: string[]): boolean {
  return names.every((name) => REPLY_FIELDS.includes(name));
}

/** A well-formed error that keeps the server's words, whatever form they came in. */
export function toError(error: unknown): { code: number; message: string; data?: unknown } {
  const { code, message = error, data }: JsonObject = isObject(error) ? error : {};
  return {
    code: Number.isSafeInteger(code) ? (code as number) : NO_CODE,
    message: typeof message === 'string' ? message : stringifyJson(error),
    data,
  };
}

function failure(id: unknown, message: string): JsonObject {
  return { jsonrpc: '2.0', id, error: { code: NO_CODE, message } };
}

/**
 * If broken JSON looks like a reply, gives an error reply with its id, so that the call fails now and not at its
 * timeout.
 */
function unreadableReply(text: string): JsonObject | undefined {
  if (!text.startsWith('{')) return undefined;
  const fields = outerFields(text);
  const firstOfResult = /^\{\s*"(\w+)"/.exec(fields.get('result') ?? '')?.[1] ?? '';
  const isReply = fields.get('jsonrpc')?.startsWith('"2.0"')
    ? fields.has('result') || fields.has('error')
    : hasOnlyReplyFields([...fields.keys()]) && RESULT_FIELDS.includes(firstOfResult);
  // The id must be followed by `,` or `}`: at the very end of a cut text, it may have lost digits.
  const id = /^(\d+|"[^"]*")\s*[,}]/.exec(fields.get('id') ?? '')?.[1];
  return isReply ? failure(id && parseJson(id), UNREADABLE) : undefined;
}

/** The text of each member of a batch that is not valid JSON. A log line such as `[info] sent {...}` has none. */
function membersOfBatch(text: string): string[] {
  const members: string[] = [];
  let [depth, start, isInString] = [0, 1, false];
  for (let at = 0; at < text.length; at++) {
    const char = text[at];
    if (char === '"') isInString = !isInString;
    if (isInString) {
      if (char === '\\') at++;
      continue;
    }
    if (char === '{' || char === '[') depth++;
    else if (char === '}' || char === ']') depth--;
    if (depth === 0 || (depth === 1 && char === ',')) {
      members.push(text.slice(start, at).trim());
      start = at + 1;
    }
    if (depth === 0) return text.slice(start).trim() === '' ? members : [];
  }
  return [...members, text.slice(start).trim()];
}

/** Each field of the outermost object, with the text from its value on. The JSON need not be valid. */
function outerFields(text: string): Map<string, string> {
  const fields = new Map<string, string>();
  let [depth, stringStart, lastString] = [0, -1, ''];
  for (let at = 0; at < text.length; at++) {
    const char = text[at];
    if (stringStart >= 0) {
      if (char === '\\') at++;
      else if (char === '"') [lastString, stringStart] = [text.slice(stringStart, at), -1];
    } else if (char === '"') stringStart = at + 1;
    else if (char === '{' || char === '[') depth++;
    else if (char === '}' || char === ']') depth--;
    else if (char === ':' && depth === 1) fields.set(lastString, text.slice(at + 1).trimStart());
  }
  return fields;
}
