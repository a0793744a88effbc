import { parseExactly } from './big-integers.js';
import { type CallTarget, McpError, REGENERATE, unknownToolHelp } from './error.js';
import { type JsonObject, parseContainer, type ReplyText, stringifyJson } from './json.js';
import type { Shape, ToolManifest } from './manifest.js';
import { errorText, quote, unwrap } from './result-text.js';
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

/** Throws unless the result clearly says that the tool succeeded. */
export function checkSuccessful(target: CallTarget, raw: RawResult, failsOnErrorText: boolean): void {
  checkUnderstood(target, raw);
  const text = raw.isError === true ? failureText(raw) : failsOnErrorText ? errorText(raw) : undefined;
  if (text !== undefined) throw new McpError('tool', target, text, { raw, help: unknownToolHelp(text, target.tool) });
}

/**
 * Extracts the value that a plain call returns from a successful result, and checks it against the tool's declared
 * output, if there is one. `readData` gives the result's data.
 */
export function decodeResult(
  target: CallTarget,
  raw: RawResult,
  tool: ToolManifest,
  named: readonly Shape[],
  bigInts: boolean,
  readData: () => unknown,
): unknown {
  const found = plainValue(raw, bigInts);
  const sent = tool.wrapped ? unwrap(found) : found;
  const value = tool.jsonText && typeof sent === 'string' ? parseContainer(sent, bigInts) : sent;
  if (tool.output === undefined) return value;
  const mismatch = checkShape(value, tool.output, named);
  if (!mismatch) return value;
  const text = raw.structuredContent == null ? loneText(raw) : undefined;
  if (text !== undefined && !checkShape(text, tool.output, named)) return text;
  if (tool.format === undefined) {
    const error = errorText(raw);
    const remark = error === undefined ? '' : `; the reply reads as an error: ${quote(error, target)}`;
    throw misfit(target, raw, { path: mismatch.path, reason: mismatch.reason + remark });
  }
  // Beside a `format` setting, the schema may describe the data in the text.
  const data = readData();
  const dataMismatch = checkShape(data, tool.output, named);
  if (dataMismatch) throw misfit(target, raw, dataMismatch);
  return data;
}

function misfit(target: CallTarget, raw: RawResult, { path, reason }: { path: string; reason: string }): McpError {
  return new McpError('decode', target, `the result doesn't fit its type${path && ` at \`${path}\``}: ${reason}`, {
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

function textOf(block: ContentBlock | undefined): string | undefined {
  return block?.type === 'text' && typeof block.text === 'string' ? block.text : undefined;
}

function loneText({ content }: RawResult): string | undefined {
  return content.length === 1 ? textOf(content[0]) : undefined;
}

function failureText({ content, structuredContent }: RawResult): string {
  const text = content.flatMap((block) => textOf(block) ?? []).join('\n');
  return text || (structuredContent == null ? 'the tool failed and gave no reason' : stringifyJson(structuredContent));
}
