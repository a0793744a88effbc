/** The ways in which a server may repeat a secret: in part, escaped, or in base64. */
import { bytesOf, fromBase64, textOf, toBase64 } from './bytes.js';
import { unescaped } from './recognise/escapes.js';
import type { Range } from './recognise/urls.js';

/** A URL inside JSON is escaped twice. */
const ESCAPE_LAYERS = 2;

/** What a server may cut out of a credential: the token after `Bearer`, a cookie's value, the password in `Basic`. */
export function parts(credential: string): string[] {
  const login = textOf(fromBase64(/^Basic (.*)/.exec(credential)?.[1] ?? ''));
  return [...credential.split(/[ \n;,&]/), login]
    .flatMap((piece) => [piece, piece.replace(/^[^=:]*[=:]/, '')])
    .map((part) => part.replace(/^["'{}]+|["'{}]+$/g, ''));
}

/**
 * The forms that a secret takes in base64 or in form data. Escaped forms are not listed, since `occurrences` undoes
 * escapes by itself.
 */
export function spellings(secret: string): string[] {
  const { plain } = unescaped(secret);
  // Base64 encodes three bytes at a time, so a secret inside a longer text has one of three encodings.
  const encoded = [0, 1, 2].flatMap((offset) => {
    const bytes = bytesOf('\0'.repeat(offset) + plain);
    const own = toBase64(bytes).slice(Math.ceil((offset * 4) / 3), Math.floor((bytes.length * 4) / 3));
    // The second is the alphabet for URLs.
    return [own, own.replaceAll('+', '-').replaceAll('/', '_')];
  });
  return [plain, plain.replaceAll(' ', '+'), plain.replaceAll('+', ' '), ...encoded];
}

/** Where each of `secrets` is in `text`, plain or escaped. */
export function occurrences(text: string, secrets: string[], layers = ESCAPE_LAYERS): Range[] {
  const found: Range[] = [];
  for (const secret of secrets) {
    for (let at = text.indexOf(secret); at >= 0; at = text.indexOf(secret, at + secret.length)) {
      found.push([at, at + secret.length]);
    }
  }
  if (layers === 0 || secrets.length === 0) return found;
  const { plain, ends } = unescaped(text);
  if (ends.length === 0) return found;
  const escaped = occurrences(plain, secrets, layers - 1);
  return found.concat(escaped.map(([start, end]): Range => [original(start, ends), original(end, ends)]));
}

/** Maps a position in the unescaped text back to the position in the original text. */
function original(at: number, ends: [number, number][]): number {
  let [low, high] = [0, ends.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((ends[middle]?.[0] ?? 0) <= at) low = middle + 1;
    else high = middle;
  }
  const [plainEnd, end] = ends[low - 1] ?? [0, 0];
  return end + at - plainEnd;
}
