/** From a tool's batches to its items, and back for the loops that `worker/script/loops.rs` rewrites. */

/** The batches behind each iterator that has yet to be asked for an item. @type {WeakMap<object, AsyncIterable<unknown[]>>} */
const unstarted = new WeakMap();

/** Each item of each batch. Written out, since a generator's `yield` takes twice as long. @param {AsyncGenerator<unknown>} batches */
export function flatten(batches) {
  /** @type {unknown[]} */
  let items = [];
  let taken = 0;
  /** @type {Promise<unknown> | undefined} */
  let fetching;
  /** @returns {Promise<unknown>} */
  function next() {
    if (fetching) return fetching.then(next, next);
    if (taken < items.length) return Promise.resolve({ value: items[taken++], done: false });
    unstarted.delete(flat);
    fetching = fetchBatch();
    return fetching;
  }
  async function fetchBatch() {
    try {
      for (let batch = await batches.next(); !batch.done; batch = await batches.next()) {
        [items, taken] = [/** @type {unknown[]} */ (batch.value), 1];
        if (items.length > 0) return { value: items[0], done: false };
      }
      return { value: undefined, done: true };
    } finally {
      fetching = undefined;
    }
  }
  /** @param {'return' | 'throw'} how @returns {(value: unknown) => Promise<unknown>} */
  const stop = (how) => (value) => batches[how](value).finally(() => (items = []));
  const flat = { __proto__: Object.getPrototypeOf(batches), next, return: stop('return'), throw: stop('throw') };
  unstarted.set(flat, /** @type {AsyncIterable<unknown[]>} */ (batches));
  return flat;
}

/** It ends once the loop over a batch is left early. @param {AsyncIterable<unknown>} items */
export async function* inBatches(items) {
  let isLeft = false;
  const leave = () => {
    isLeft = true;
    return {};
  };
  for await (const batch of unstarted.get(items) ?? singly(items)) {
    yield Object.assign(batch.values(), { return: leave });
    if (isLeft) return;
  }
}

/** For a script's own `items()`. @param {AsyncIterable<unknown>} items */
async function* singly(items) {
  for await (const item of items) yield [item];
}
