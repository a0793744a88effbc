/** Undoes the escapes of URLs, JSON and HTML, so that an escaped secret is still found. */
import { textOf } from '../bytes.js';

const ENTITIES: Record<string, string> = { amp: '&', lt: '<', gt: '>', quot: '"', '#39': "'", '#x27': "'" };
const ESCAPE =
  /\\(["'/\\])|\\u([\da-f]{4})|&(amp|lt|gt|quot|#39|#x27);|%[0-7][\da-f]|%[c-f][\da-f](?:%[89ab][\da-f]){1,3}/gi;

/** `text` without its escapes, and where each escape ends: in the new text, and in the old. */
export function unescaped(text: string): { plain: string; ends: [number, number][] } {
  const ends: [number, number][] = [];
  let saved = 0;
  const plain = text.replace(ESCAPE, (spelling, quoted?: string, code?: string, entity?: string, at = 0) => {
    const char = quoted ?? (entity ? (ENTITIES[entity] ?? spelling) : decoded(spelling, code));
    saved += spelling.length - char.length;
    ends.push([at + spelling.length - saved, at + spelling.length]);
    return char;
  });
  return { plain, ends };
}

function decoded(spelling: string, code: string | undefined): string {
  if (code) return String.fromCharCode(Number.parseInt(code, 16));
  return textOf(Uint8Array.from(spelling.split('%').slice(1), (hex) => Number.parseInt(hex, 16)));
}
