/** The text of an MCP result: in its content blocks, or in structured content that only wraps text. */
import type { CallTarget } from './error.js';
import { readsAsError } from './formats/index.js';
import { isObject } from './json.js';
import type { RawResult } from './types.js';

/** How many characters of a server's text an error quotes. */
const QUOTED_CHARACTERS = 300;
/** The fields of a text block. `meta` is how some Python servers write `_meta`. */
const TEXT_BLOCK_FIELDS = ['type', 'text', 'annotations', '_meta', 'meta'];

/** What a value holds, if it is no more than a wrapper around text. */
export interface Wrapper {
  texts: string[];
  /** The texts were in a list of content blocks, not in one string. */
  isBlockList: boolean;
}

/** The text of each text block and each embedded resource. */
export function blockTexts(blocks: readonly unknown[]): string[] {
  return blocks.flatMap((block) => {
    if (!isObject(block)) return [];
    const holder = block.type === 'text' ? block : block.type === 'resource' ? block.resource : undefined;
    return isObject(holder) && typeof holder.text === 'string' ? holder.text : [];
  });
}

/**
 * The text inside `value`, a part of `raw`, if `value` is a string or a list of content blocks, or has one of those as
 * its only field.
 */
export function findWrapper(value: unknown, raw: RawResult): Wrapper | undefined {
  const [field, inner] = loneField(value) ?? ['result', value];
  const isBlockList = Array.isArray(inner) && inner.every(isContentBlock);
  const texts = typeof inner === 'string' ? [inner] : isBlockList ? blockTexts(inner) : [];
  if (texts.length === 0) return undefined;
  // Under any other name the field may be real data, such as `{"title": "..."}`, unless the blocks say the same.
  const isNamedAsWrapper = field === 'result' || (isBlockList && field === 'content');
  const repeatsBlocks = (): boolean => texts.join('\n').trim() === blockTexts(raw.content).join('\n').trim();
  return isNamedAsWrapper || repeatsBlocks() ? { texts, isBlockList } : undefined;
}

/** `X`, if the value is `{"result": X}`. */
export function unwrap(value: unknown): unknown {
  const field = loneField(value);
  return field?.[0] === 'result' ? field[1] : value;
}

function loneField(value: unknown): [string, unknown] | undefined {
  return isObject(value) && Object.keys(value).length === 1 ? Object.entries(value)[0] : undefined;
}

function isContentBlock(block: unknown): boolean {
  if (!isObject(block)) return false;
  switch (block.type) {
    case 'text':
      // Records such as `{"id": 1, "type": "text", "text": "..."}` are data.
      return typeof block.text === 'string' && Object.keys(block).every((key) => TEXT_BLOCK_FIELDS.includes(key));
    case 'image':
    case 'audio':
      return typeof block.data === 'string';
    case 'resource':
      return isObject(block.resource);
    default:
      return block.type === 'resource_link' && typeof block.uri === 'string';
  }
}

/** All the text of a result, joined by line ends. A result with none in its blocks may have it in a wrapper. */
export function allText(raw: RawResult): string {
  const texts = blockTexts(raw.content);
  return (texts.length > 0 ? texts : (findWrapper(raw.structuredContent, raw)?.texts ?? [])).join('\n');
}

/** The text of a result that has no `isError`, if it reads as an error. */
export function errorText(raw: RawResult): string | undefined {
  const own = blockTexts(raw.content);
  if (startsWithError(own)) return own.join('\n');
  const wrapped = findWrapper(raw.structuredContent, raw)?.texts ?? [];
  return startsWithError(wrapped) ? wrapped.join('\n') : undefined;
}

/** Only the first text counts: a later block may be one line of a log. */
function startsWithError(texts: readonly string[]): boolean {
  const first = texts.find((text) => /\S/.test(text));
  return first !== undefined && readsAsError(first);
}

/** The start of a server's text, for a message. Secrets are hidden first, since half of one would not be recognised. */
export function quote(text: string, { secrets }: CallTarget): string {
  const safe = secrets?.hide(text.trim()) ?? text.trim();
  // A character takes one or two of a string's units.
  const start = [...safe.slice(0, 2 * QUOTED_CHARACTERS)].slice(0, QUOTED_CHARACTERS).join('');
  return start.length < safe.length ? `${start}...` : safe;
}
