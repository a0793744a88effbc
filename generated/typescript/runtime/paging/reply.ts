/** Finds the paging fields of one reply. */
import { isObject, pointerKeys } from '../json.js';
import type { Conventions } from '../manifest.js';

/** Paging fields sit at the top of a reply, or a few objects down; never inside an item. */
const MAX_DEPTH = 3;

export interface Field {
  name: string;
  pointer: string;
  value: unknown;
  mayBeItems: boolean;
}

export class Reply {
  readonly value: object;
  readonly #conventions: Conventions;
  readonly #fields: Field[] = [];

  constructor(value: object, conventions: Conventions) {
    this.value = value;
    this.#conventions = conventions;
    this.#collect(value, '', true, 1);
  }

  #collect(object: unknown, parent: string, parentMayBeItems: boolean, depth: number): void {
    for (const [key, value] of isObject(object) ? Object.entries(object) : []) {
      const name = plain(key);
      const pointer = `${parent}/${key.replaceAll('~', '~0').replaceAll('/', '~1')}`;
      const mayBeItems = parentMayBeItems && !this.#conventions.notItems?.includes(name);
      if (depth < MAX_DEPTH) this.#collect(value, pointer, mayBeItems, depth + 1);
      this.#fields.push({ name, pointer, value, mayBeItems });
    }
  }

  /** The value at a JSON pointer, in which `-` is the last item of an array. */
  at(pointer: string): unknown {
    return pointerKeys(pointer).reduce<unknown>((value, key) => {
      if (Array.isArray(value)) return key === '-' ? value.at(-1) : /^\d+$/.test(key) ? value[Number(key)] : undefined;
      return isObject(value) && Object.hasOwn(value, key) ? value[key] : undefined;
    }, this.value);
  }

  #named(names: readonly string[] = []): Field[] {
    return this.#fields.filter(
      ({ name, value }) => names.includes(name) && (value === null || typeof value !== 'object'),
    );
  }

  /** The pointer of each array that could be the items. */
  arrays(): string[] {
    if (Array.isArray(this.value)) return [''];
    return this.#fields.filter((field) => field.mayBeItems && Array.isArray(field.value)).map((field) => field.pointer);
  }

  /** The fields with the best name for the next value of `argument`. */
  cursors(argument: string): Field[] {
    const { next, link, maybeNext } = this.#conventions;
    const ranks = [[`next${argument}`], next, [argument], link, maybeNext];
    const withName = ranks.map((names) => this.#named(names).filter((field) => typeof field.value !== 'boolean'));
    return withName.find((fields) => fields.length > 0) ?? [];
  }

  /** The cursor itself; or, where the field is a link to the next page, the value of `argument` in its query. */
  cursorIn({ name, value }: Field, argument: string): unknown {
    const isLink = name !== argument && this.#conventions.link?.includes(name);
    if (typeof value !== 'string' || !isLink || !/:\/\/|\?/.test(value)) return value;
    const query = new URLSearchParams(/\?([^#]*)/.exec(value)?.[1]);
    return [...query].find(([key]) => plain(key) === argument)?.[1];
  }

  /** A field that looks like a way on, by a name that no list has. */
  unknownCursor(): string | undefined {
    const { cursorWords = [], notForwardWords = [] } = this.#conventions;
    const isSuspect = ({ name, value }: Field): boolean =>
      cursorWords.some((word) => name.includes(word)) &&
      !notForwardWords.some((word) => name.includes(word)) &&
      (isObject(value) || (typeof value === 'string' && value !== ''));
    return this.#fields.find(isSuspect)?.pointer;
  }

  /** What a flag such as `has_more` or `isLast` says. */
  saysMore(): boolean | undefined {
    const flags = (names?: readonly string[]): boolean[] =>
      this.#named(names).flatMap(({ value }) => (typeof value === 'boolean' ? [value] : []));
    const all = [...flags(this.#conventions.more), ...flags(this.#conventions.last).map((isLast) => !isLast)];
    return all.length === 0 ? undefined : all.includes(true);
  }

  link(): unknown {
    return this.#named(this.#conventions.link)[0]?.value;
  }

  number(kind: 'total' | 'pageCount' | 'page'): number | undefined {
    const numbers = this.#named(this.#conventions[kind]).map((field) => integer(field.value) ?? -1);
    const largest = Math.max(-1, ...numbers);
    return largest < 0 ? undefined : largest;
  }

  reportsFailure(): boolean {
    const isSet = (value: unknown): boolean => !isEnd(value) && !(Array.isArray(value) && value.length === 0);
    const atTop = this.#fields.filter((field) => field.pointer.lastIndexOf('/') === 0);
    const { failure = [], outcome = [] } = this.#conventions;
    return atTop.some(
      ({ name, value }) => (failure.includes(name) && isSet(value)) || (outcome.includes(name) && value === 'error'),
    );
  }

  /** Some APIs leave out a list that is empty. Such a reply has nothing else, or has paging fields. */
  isEmptyPage(argument: string): boolean {
    const hasMarkers = this.saysMore() !== undefined || this.number('total') === 0 || this.cursors(argument).length > 0;
    const holdsData = this.#fields.some(
      ({ mayBeItems, value }) => mayBeItems && isObject(value) && Object.keys(value).length > 0,
    );
    return this.#fields.every((field) => field.value === null) || (hasMarkers && !holdsData);
  }
}

/** A name as the conventions have it. */
export function plain(name: string): string {
  return name.replace(/[^a-zA-Z0-9]/g, '').toLowerCase();
}

/** The ways in which a reply writes "no next page". */
export function isEnd(next: unknown): boolean {
  return !next;
}

export function integer(value: unknown): number | undefined {
  const number = typeof value === 'string' && /^[+-]?\d+$/.test(value) ? Number(value) : value;
  return Number.isInteger(number) ? (number as number) : undefined;
}
