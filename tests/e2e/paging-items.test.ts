/** `items()` takes a short cut within a page, and must still behave as an async generator does. */
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { eachItem } from '../../runtime/typescript/src/paging/items.js';

const PAGES = [[1, 2, 3], [], [4], [5, 6]];
const STEPS = ['next', 'next without waiting', 'return', 'throw'];

async function* plainItems(pages) {
  for await (const page of pages()) {
    for (const item of page.items) yield item;
  }
}

/** What the requests give, and what the pages saw, when they are made in this order. */
async function play(makeItems, steps: string[]) {
  const log: unknown[] = [];
  const items = makeItems(async function* () {
    try {
      for (const page of PAGES) {
        log.push(page);
        yield { value: null, items: page };
      }
    } finally {
      log.push('closed');
    }
  });
  const answers: unknown[] = [];
  for (const step of steps) {
    const request = step === 'return' ? items.return() : step === 'throw' ? items.throw('stop') : items.next();
    const answer = request.catch((error) => ({ error }));
    answers.push(step === 'next' ? await answer : answer);
  }
  return { answers: await Promise.all(answers), log };
}

test('every order of requests gives what a plain generator gives', async () => {
  let orders: string[][] = [[]];
  for (let length = 0; length < 5; length++) orders = orders.flatMap((order) => STEPS.map((step) => [...order, step]));
  for (const order of orders) {
    const steps = [...order, 'next', 'next'];
    assert.deepEqual(await play(eachItem, steps), await play(plainItems, steps), steps.join(', '));
  }
});
