/** How the names and values of paging fields are read. */

/** A name in lower case and without punctuation, so that `next_cursor` and `nextCursor` compare equal. */
export function normalName(name: string): string {
  return name.replace(/[^a-zA-Z0-9]/g, '').toLowerCase();
}

/** Replies write "no next page" as null, an empty string, 0 or false, or leave the field out. */
export function meansNoNextPage(next: unknown): boolean {
  return !next;
}

export function isScalar(value: unknown): boolean {
  return value === null || typeof value !== 'object';
}

/**
 * Reads an integer, or a string of up to 19 digits; longer ones are opaque cursors. It is a BigInt, since a position
 * may be an id past 2^53.
 */
export function integer(value: unknown): bigint | undefined {
  if (typeof value === 'bigint') return value;
  const isInteger = typeof value === 'string' ? /^[+-]?\d{1,19}$/.test(value) : Number.isSafeInteger(value);
  return isInteger ? BigInt(value as string | number) : undefined;
}

/** A boolean, also as 0 or 1, or as text. */
export function flag(value: unknown): boolean | undefined {
  const text = isScalar(value) ? String(value).toLowerCase() : '';
  if (text === 'true' || text === '1') return true;
  return text === 'false' || text === '0' ? false : undefined;
}

/** A string that is the same for equal values, for comparing items and cursors. */
export function fingerprint(value: unknown): string {
  try {
    return JSON.stringify(value);
  } catch {
    // It holds a BigInt. A replacer is too slow to use on every page.
    return JSON.stringify(value, (_, part) => (typeof part === 'bigint' ? { bigint: String(part) } : part));
  }
}
