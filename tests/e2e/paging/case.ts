/** A short way to write a paging case. */
export const text = { type: 'string' };
export const number = { type: 'integer' };
export const fromOne = { type: 'integer', default: 1 };

/** `steps` are arguments and result in turn. With `says`, the walk ends in a `paging` error. */
export function walk(name, input, steps, items, more = {}) {
  const exchanges = steps.flatMap((step, at) => (at % 2 ? [] : [{ arguments: step, result: steps[at + 1] }]));
  return { name, input, exchanges, items, ...('says' in more && { error: 'paging' }), ...more };
}
