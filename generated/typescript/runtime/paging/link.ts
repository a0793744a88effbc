/** Reads the links of HAL, JSON:API, OData and lists with `rel`. A link is never fetched: only its query is used. */
import { isObject } from '../json.js';
import { normalName } from './values.js';

/** The address of a link object, or of the first in an array of them. */
export function address(link: unknown): unknown {
  const object = Array.isArray(link) ? link[0] : link;
  if (!isObject(object)) return undefined;
  return [object.href, object.url, object.uri].find((found) => found === null || typeof found === 'string');
}

/** The relations of an entry in a list of links. */
export function relations(link: unknown): string[] {
  if (!isObject(link) || address(link) === undefined) return [];
  const names = [link.rel ?? link.relation].flat();
  return names.flatMap((name) => (typeof name === 'string' ? name.split(' ').map(normalName) : []));
}

export function looksLikeUrl(text: string): boolean {
  return text.includes('://') || text.includes('?');
}

/** The value of the first of `names` that the query has. A URI template's `{...}` ends the query. */
export function parameter(url: string, names: readonly string[]): string | undefined {
  const query = [...new URLSearchParams(/\?([^#]*)/.exec(url)?.[1]?.replace(/\{[&?].*/s, ''))];
  return names.map((name) => query.find(([key]) => normalName(key) === name)?.[1]).find((value) => value !== undefined);
}
