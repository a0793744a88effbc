/**
 * Turns a result that we don't understand into an error, so that it is not mistaken for an empty or a successful one.
 */
import { type CallTarget, McpError } from './error.js';
import { type JsonObject, stringifyJson } from './json.js';
import type { RawResult } from './types.js';

const KNOWN_FIELDS = ['content', 'structuredContent', 'isError', 'resultType', '_meta'];
/** The values of `isError` that have a clear meaning: a boolean, or one of the ways in which servers write false. */
const CLEAR_ERROR_FLAGS: unknown[] = [true, false, undefined, null, 0, 'false'];
const HELP = 'the tool may have run; read the whole result from `.raw()`';

const cameWithoutContent = new WeakSet<object>();

/** Adds an empty `content` to a result that has none, and remembers that for `checkUnderstood`. */
export function fillContent(result: JsonObject): void {
  if (result.content == null) cameWithoutContent.add(result);
  result.content ??= [];
}

export function checkUnderstood(target: CallTarget, raw: RawResult): void {
  if (!CLEAR_ERROR_FLAGS.includes(raw.isError)) {
    const said = raw.content.flatMap((block) => (block?.type === 'text' ? `: ${block.text}` : [])).join('');
    const text = `the result's \`isError\` is ${stringifyJson(raw.isError)}, not a boolean${said}`;
    throw new McpError('protocol', target, text, { raw, help: HELP });
  }
  if (!cameWithoutContent.has(raw) || raw.structuredContent != null || raw.isError === true) return;
  const unknown = Object.keys(raw).find((field) => !KNOWN_FIELDS.includes(field));
  if (unknown === undefined) return;
  const text = `the result has no \`content\`, but a field \`${unknown}\` that this client does not know`;
  throw new McpError('protocol', target, text, { raw, help: HELP });
}
