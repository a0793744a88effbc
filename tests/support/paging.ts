/** Holds all three runtimes to one table of scripted exchanges, both lazily and with the option `ahead`. */
import assert from 'node:assert/strict';
import type { TestContext } from 'node:test';
import { isDeepStrictEqual } from 'node:util';
import { type PagedTool, type Walked, walkEverywhere } from './paging-walks.js';

export { AHEAD } from './paging-walks.js';

export interface PagingCase extends Omit<PagedTool, 'calls' | 'answer'> {
  name: string;
  /** The caller's arguments. */
  call?: object;
  /** Every request that must be made, in order. */
  exchanges: { arguments: object; result: unknown }[];
  items?: unknown[];
  error?: string;
  /** Words in the error. */
  says?: string;
  /** Words in the one warning. Without them, there must be none. */
  warns?: string;
  /** Text in the last request, for a number that parsing would round. */
  sends?: string;
}

/** A tool, and what must hold of its walks in each runtime. */
export interface PagingCheck extends PagedTool {
  name: string;
  check(lazy: Walked): void;
  /** What must hold with `ahead`, besides the same items, errors and warnings as without it. */
  checkAhead?(ahead: Walked, lazy: Walked): void;
}

/** `others` are walked in the same run, since each run compiles a Rust program. */
export async function assertPaging(t: TestContext, cases: PagingCase[], others: PagingCheck[] = []): Promise<void> {
  const checks = [...cases.map(toCheck), ...others];
  const results = await walkEverywhere(t, checks);
  for (const [runtime, { lazy, ahead }] of Object.entries(results)) {
    for (const [index, { name, check, checkAhead }] of checks.entries()) {
      await t.test(`${runtime}: ${name}`, () => {
        check(lazy[index]);
        assert.deepEqual(comparable(lazy[index]), comparable(results.Node.lazy[index]));
      });
      await t.test(`${runtime}, with ahead: ${name}`, () => {
        assert.deepEqual(ahead[index].walks, lazy[index].walks);
        assert.deepEqual(ahead[index].warnings, lazy[index].warnings);
        checkAhead?.(ahead[index], lazy[index]);
      });
    }
  }
}

function comparable({ walks, requests }: Walked): object {
  return { walks, requests: requests.map(({ sent }) => sent) };
}

function toCheck(expected: PagingCase): PagingCheck {
  const { exchanges, call = {}, says = '', warns, sends = '' } = expected;
  return {
    ...expected,
    calls: [call],
    answer(sent) {
      const exchange = exchanges.find((each) => isDeepStrictEqual(each.arguments, sent));
      return exchange ? exchange.result : 'an unexpected request';
    },
    check({ walks: [{ items, error, message = '' }], requests, warnings }) {
      assert.deepEqual(
        { sent: requests.map(({ sent }) => sent), error, message },
        { sent: exchanges.map((exchange) => exchange.arguments), error: expected.error, message },
      );
      if (expected.items) assert.deepEqual(items, expected.items);
      if (error) assert.ok(message.includes(says) && message.includes('"paging":'), message);
      assert.ok(requests.at(-1)?.json.includes(sends), requests.at(-1)?.json);
      assert.equal(warnings.length, warns === undefined ? 0 : 1, warnings.join('\n'));
      if (warns !== undefined) assert.ok(warnings[0].includes(warns), warnings[0]);
    },
  };
}
