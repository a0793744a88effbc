/** The fields of one reply that lie outside its arrays, and how near each is to the list. */
import { isObject, pointerKeys } from '../json.js';
import type { Conventions } from '../manifest.js';
import { address, relations } from './link.js';
import { normalName } from './values.js';

const MAX_DEPTH = 32;
/** A field that has no link to the list is considered only down to this depth. */
export const SHALLOW = 3;
/** The distance of a field in an object that may be about something else. */
export const ELSEWHERE = 100;

export interface Field {
  name: string;
  pointer: string;
  /** The pointer of the object that holds it. */
  parent: string;
  /** For a link object, its address. */
  value: unknown;
  isLinkObject: boolean;
  depth: number;
  mayBeItems: boolean;
}

export interface PlacedField extends Field {
  /** 0 beside the list, 1 beside the object that holds the list, and so on; or `ELSEWHERE`. */
  distance: number;
}

export class Page {
  readonly value: object;
  readonly conventions: Conventions;
  readonly fields: Field[] = [];

  constructor(value: object, conventions: Conventions) {
    this.value = value;
    this.conventions = conventions;
    this.#collect(value, '', true, 1);
  }

  #collect(object: unknown, parent: string, parentMayBeItems: boolean, depth: number): void {
    const { notItems = [], link = [] } = this.conventions;
    for (const [key, value] of isObject(object) ? Object.entries(object) : []) {
      // OData's `__count` and `@count` are totals. Normalised to `count`, they would be taken for the size of this
      // page.
      const name = key === '__count' || key === '@count' ? 'odatacount' : normalName(key);
      const pointer = `${parent}/${key.replaceAll('~', '~0').replaceAll('/', '~1')}`;
      const links = (name === 'links' || name === 'link') && Array.isArray(value) ? value : [];
      const related = links.flatMap((entry) => relations(entry).map((rel) => ({ name: rel, value: address(entry) })));
      const url = link.includes(name) || name === 'self' ? address(value) : undefined;
      const isLinkObject = url !== undefined;
      const mayBeItems = parentMayBeItems && !notItems.includes(name) && !isLinkObject && related.length === 0;
      if (depth < MAX_DEPTH) this.#collect(value, pointer, mayBeItems, depth + 1);
      const field = { name, pointer, parent, value: isLinkObject ? url : value, isLinkObject, depth, mayBeItems };
      this.fields.push(field);
      for (const entry of related) this.fields.push({ ...field, ...entry, isLinkObject: true });
    }
  }

  /** The fields that may be about the list at `list`. If that is unknown, none is nearer than another. */
  around(list: string | undefined): PlacedField[] {
    const holder = (list ?? '').split('/').slice(1, -1);
    return this.fields.flatMap((field) => {
      const steps = field.parent.split('/').slice(1);
      let shared = 0;
      while (shared < steps.length && steps[shared] === holder[shared]) shared++;
      const aside = pointerKeys(field.parent).slice(shared).map(normalName);
      if (aside.every((name) => this.isEnvelope(name))) return { ...field, distance: holder.length - shared };
      const isNoticed = aside.length < SHALLOW || (list === undefined && aside.at(-1) === 'pageinfo');
      if (!isNoticed || aside.some((name) => this.conventions.unrelated?.includes(name))) return [];
      return { ...field, distance: list === undefined ? 0 : ELSEWHERE };
    });
  }

  /** Whether an object of this name, such as `meta` or `pageInfo`, holds paging fields for the list beside it. */
  isEnvelope(name: string): boolean {
    const { envelopes, notItems = [], link = [] } = this.conventions;
    // The table of an older manifest has no `envelopes`.
    const isListed = envelopes?.includes(name) ?? (notItems.includes(name) && /meta|pag|link/.test(name));
    return isListed || link.includes(name) || name.includes('pagin');
  }
}

/** The value at a JSON pointer, in which `-` is the last item of an array. */
export function at(root: unknown, pointer: string): unknown {
  return pointerKeys(pointer).reduce<unknown>((value, key) => {
    if (Array.isArray(value)) return key === '-' ? value.at(-1) : /^\d+$/.test(key) ? value[Number(key)] : undefined;
    return isObject(value) && Object.hasOwn(value, key) ? value[key] : undefined;
  }, root);
}

export function parentOf(pointer: string): string {
  return pointer.slice(0, Math.max(0, pointer.lastIndexOf('/')));
}

export function holderName({ parent }: Field): string {
  return normalName(parent.slice(parent.lastIndexOf('/')));
}

/** Those of `fields` that have one of `names`, and are the nearest to the list of all that do. */
export function nearest(fields: readonly PlacedField[], names: readonly string[] = []): PlacedField[] {
  const named = fields.filter((field) => names.includes(field.name));
  const least = named.reduce((distance, field) => Math.min(distance, field.distance), ELSEWHERE);
  return named.filter((field) => field.distance === least);
}
