/** Finds the array that holds a page's items. */
import { isObject } from '../json.js';
import { at, ELSEWHERE, type Field, type Page, SHALLOW } from './page.js';
import { integer } from './values.js';

/** A reply with more arrays than this is ambiguous, and comparing each with every field would be slow. */
const MAX_CANDIDATES = 100;

/** The pointer of each array that could be the items. */
export function candidateLists(page: Page): string[] {
  if (Array.isArray(page.value)) return [''];
  const isBeside = (field: Field, name: string): boolean =>
    page.fields.some((other) => other.name === name && other.parent === field.parent && other.value !== null);
  let arrays = page.fields.filter((field) => field.mayBeItems && Array.isArray(field.value));
  // A SCIM message names its schemas in an array, and has its items in `Resources` or not at all.
  if (arrays.some(({ name, value }) => name === 'schemas' && isScimUrn(at(value, '/0')))) {
    arrays = arrays.filter((field) => field.name === 'resources');
  }
  if (arrays.length > MAX_CANDIDATES) return arrays.map((field) => field.pointer);

  // A Relay connection has `nodes`, `edges` or both, and the nodes are the same items without their wrapping.
  const connections = arrays.filter(
    (field) =>
      (field.name === 'nodes' || (field.name === 'edges' && !isBeside(field, 'nodes'))) && isBeside(field, 'pageinfo'),
  );
  const others = arrays.filter((field) => !connections.some(({ parent }) => field.pointer.startsWith(`${parent}/`)));
  const shallow = others.filter((field) => field.depth <= SHALLOW);
  const isPaged = (field: Field): boolean => hasNextPageField(page, field.pointer);

  let found = shallow;
  if (connections.length === 0) {
    if (shallow.length === 0) found = others.filter(isPaged);
  } else if (shallow.some(isPaged)) found = [...connections.filter((field) => field.depth <= SHALLOW), ...shallow];
  // Under GraphQL's `data`, prefer the connection: another array there, such as `labels`, only describes the
  // connection's owner.
  else found = [...connections, ...shallow.filter((field) => !field.pointer.startsWith('/data/'))];
  return found.map((field) => field.pointer);
}

function isScimUrn(value: unknown): boolean {
  return typeof value === 'string' && value.startsWith('urn:') && value.includes(':scim:');
}

/** Whether a cursor, link or flag belongs to the list at `list`. */
function hasNextPageField(page: Page, list: string | undefined): boolean {
  const { next = [], link = [], more = [], last = [] } = page.conventions;
  const names = [...next, ...link, ...more, ...last];
  return page.around(list).some(({ name, distance }) => distance < ELSEWHERE && names.includes(name));
}

/**
 * Whether a reply with no list is an empty page. Some APIs omit an empty list, and then send nothing, or only paging
 * fields.
 */
export function isLeftOut(page: Page, list: string | undefined, hasPagingFields: boolean): boolean {
  const fields = page.around(list);
  const isTotal = ({ name, value }: Field): boolean =>
    page.conventions.total?.includes(name) === true && (list !== undefined || integer(value) === 0n);
  const isSelfLink = ({ name, parent }: Field): boolean => name === 'self' && parent === '/_links';
  const holdsData = page.fields.some(
    ({ name, pointer, value, mayBeItems }) =>
      mayBeItems &&
      isObject(value) &&
      Object.keys(value).length > 0 &&
      !page.isEnvelope(name) &&
      !(list?.startsWith(`${pointer}/`) && fields.some((field) => field.parent.startsWith(pointer) && isTotal(field))),
  );
  const countsNone = ({ name, value }: Field): boolean =>
    page.conventions.looseCount?.includes(name) === true && integer(value) === 0n;
  const isMarked = hasPagingFields || fields.some((field) => isTotal(field) || isSelfLink(field) || countsNone(field));
  return page.fields.every((field) => field.value === null) || (isMarked && !holdsData);
}
