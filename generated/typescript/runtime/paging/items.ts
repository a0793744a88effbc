import type { Page } from './index.js';

/**
 * The items of each page in turn. A `yield` costs several promises, which for small items is as much as parsing them,
 * so the generator runs only to fetch a page, and `next` hands over the rest of it directly.
 */
export function eachItem<Item>(pages: () => AsyncIterable<Page>): AsyncGenerator<Item, void, undefined> {
  let items: unknown[] = [];
  let at = 0;
  /** Requests that the generator has yet to answer. None may be overtaken. */
  let waiting = 0;

  async function* generate(): AsyncGenerator<Item, void, undefined> {
    try {
      for await (const page of pages()) {
        for (items = page.items, at = 0; at < items.length; ) yield items[at++] as Item;
      }
    } finally {
      items = [];
    }
  }

  function queued<Argument, Result>(request: (argument: Argument) => Promise<Result>) {
    return (argument: Argument): Promise<Result> => {
      waiting++;
      return request(argument).finally(() => waiting--);
    };
  }

  const generator = generate();
  const resume = queued<undefined, IteratorResult<Item, void>>(generator.next.bind(generator));
  return Object.assign(generator, {
    next: () =>
      waiting === 0 && at < items.length ? Promise.resolve({ value: items[at++], done: false }) : resume(undefined),
    return: queued(generator.return.bind(generator)),
    throw: queued(generator.throw.bind(generator)),
  });
}
