import { parseExactly } from './big-integers.js';
import { type CallTarget, McpError, REGENERATE, unknownToolHelp } from './error.js';
import { isObject, type JsonObject, parseContainer, type ReplyText, stringifyJson } from './json.js';
import type { Shape, ToolManifest } from './manifest.js';
import { checkShape } from './shape.js';
import type { ContentBlock, RawResult } from './types.js';
import { checkUnderstood, fillContent } from './unclear-results.js';

/** Checks that a result's `content` is an array, and adds an empty one if it is missing. */
export function toRawResult(target: CallTarget, reply: JsonObject): RawResult {
  fillContent(reply);
  if (!Array.isArray(reply.content)) throw new McpError('protocol', target, "the result's `content` is not an array");
  return reply as RawResult;
}

/** The result in a message, read again with its integers past 2^53 as BigInts. */
export function parseExactResult({ json, index }: ReplyText): JsonObject {
  return ([parseExactly(json)].flat()[index] as { result: JsonObject }).result;
}

export function toExactResult(target: CallTarget, replyText: ReplyText): RawResult {
  return toRawResult(target, parseExactResult(replyText));
}

/** Extracts the value that a plain call returns, and checks it against the tool's declared output, if there is one. */
export function decodeResult(
  target: CallTarget,
  raw: RawResult,
  tool: ToolManifest,
  named: readonly Shape[],
  bigInts = false,
): unknown {
  checkUnderstood(target, raw);
  if (raw.isError === true) {
    const text = errorText(raw);
    throw new McpError('tool', target, text, { raw, help: unknownToolHelp(text, target.tool) });
  }
  const found = plainValue(raw, bigInts);
  const sent = tool.wrapped ? unwrap(found) : found;
  const value = tool.jsonText && typeof sent === 'string' ? parseContainer(sent, bigInts) : sent;
  if (tool.output === undefined) return value;
  const mismatch = checkShape(value, tool.output, named);
  if (!mismatch) return value;
  const text = raw.structuredContent == null ? loneText(raw) : undefined;
  if (text !== undefined && !checkShape(text, tool.output, named)) return text;
  const { path, reason } = mismatch;
  throw new McpError('decode', target, `the result doesn't fit its type${path && ` at \`${path}\``}: ${reason}`, {
    path,
    raw,
    help: `read the whole result from \`.raw()\`; or ${REGENERATE}`,
  });
}

function plainValue(raw: RawResult, bigInts: boolean): unknown {
  if (raw.structuredContent != null) return raw.structuredContent;
  if (raw.content.length === 0) return null;
  const text = loneText(raw);
  if (text === undefined) return raw.content;
  // Many servers write `structuredContent: null` when they have none. It means the value null only if the text is
  // `null` too.
  if (raw.structuredContent === null && text === 'null') return null;
  return parseContainer(text, bigInts);
}

function unwrap(value: unknown): unknown {
  return isObject(value) && Object.hasOwn(value, 'result') && Object.keys(value).length === 1 ? value.result : value;
}

function textOf(block: ContentBlock | undefined): string | undefined {
  return block?.type === 'text' && typeof block.text === 'string' ? block.text : undefined;
}

function loneText({ content }: RawResult): string | undefined {
  return content.length === 1 ? textOf(content[0]) : undefined;
}

function errorText({ content, structuredContent }: RawResult): string {
  const text = content.flatMap((block) => textOf(block) ?? []).join('\n');
  return text || (structuredContent == null ? 'the tool failed and gave no reason' : stringifyJson(structuredContent));
}
