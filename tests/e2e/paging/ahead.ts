/** Loops that stay busy with their first item, which shows how far `ahead` goes by itself. */
import assert from 'node:assert/strict';
import { AHEAD, type PagingCheck } from '../../support/index.js';
import { fromOne, text } from './case.js';

/** `least` is how many requests must come while the loop is busy, the first included. */
function busyLoop(style: string, input: object, least: number, answer: (sent) => object): PagingCheck {
  return {
    name: `a loop that is busy with its first item, by ${style}`,
    input,
    calls: [{}],
    stopsAfter: least,
    answer,
    check({ walks, requests }) {
      assert.deepEqual(walks, [{ items: [1] }]);
      assert.equal(requests.length, 1);
    },
    checkAhead: ({ requests: { length } }) => assert.ok(length >= least && length <= 1 + AHEAD, `${length} requests`),
  };
}

export const BUSY_LOOPS = [
  busyLoop('cursor', { cursor: text }, 2, ({ cursor = 'a' }) => ({ rows: [cursor.length], next_cursor: `${cursor}a` })),
  busyLoop('page number', { page: fromOne }, 1 + AHEAD, ({ page }) => ({ rows: [page], total_pages: 100 })),
];
