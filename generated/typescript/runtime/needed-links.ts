/** Error -32042: the call can't go on until the user has visited a link. `needed_links.rs` in Rust has the same rules. */
import { isObject } from './json.js';

const LINKS_ARE_NEEDED = -32042;
const MOST_LINKS = 10;
export const SHOW_THE_LINK = 'show the link to the user, and call again once they have finished there';

/** What to add to an error's message, since that is all that many callers show. It is empty if there is no link. */
export function neededLinks(code: number | undefined, data: unknown): string {
  if (code !== LINKS_ARE_NEEDED || !isObject(data) || !Array.isArray(data.elicitations)) return '';
  const links = data.elicitations.filter(isObject).flatMap((request) => {
    const [url, why] = [oneLine(request.url), oneLine(request.message)];
    return url ? [why ? `${url} (${why})` : url] : [];
  });
  if (links.length === 0) return '';
  const more = links.length > MOST_LINKS ? [`${links.length - MOST_LINKS} more`] : [];
  return `; the user must first open ${[...links.slice(0, MOST_LINKS), ...more].join(' and ')}`;
}

/** A server's text on one line, without control characters. Anything but a string gives an empty text. */
export function oneLine(text: unknown): string {
  return typeof text === 'string' ? text.replace(/[\p{White_Space}\p{Cc}]+/gu, ' ').trim() : '';
}
