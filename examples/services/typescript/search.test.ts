/** The service's unit tests. A fake stands in for the server, so they start no process and open no connection. */
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { fake } from '../../../generated/typescript/client.js';
import * as docs from '../../../generated/typescript/servers/docs/index.js';
import { search } from './search.js';

test("it gathers the titles of every page, with the caller's token", async () => {
  const manual = fake(docs, {
    searchDocs: ({ query, cursor }, { headers }) => ({
      hits: [{ id: query, title: `${cursor ?? 'first'} page for ${headers?.authorization}` }],
      next_cursor: cursor ? null : 'second',
    }),
  });
  assert.deepEqual(await search(manual, 'matrix', 'Bearer ada'), {
    status: 200,
    body: { titles: ['first page for Bearer ada', 'second page for Bearer ada'] },
  });
});

test('a caller with no token never reaches the server', async () => {
  assert.equal((await search(fake(docs), 'matrix', undefined)).status, 401);
});

test("a refused token is the caller's fault, and a busy server is not", async () => {
  const manual = fake(docs, {
    searchDocs(_, { headers, error }) {
      if (headers?.authorization === 'Bearer old') throw error('auth', 'expired', { status: 401 });
      throw error('unreachable', 'too many requests', { status: 429, retryable: true });
    },
  });
  assert.equal((await search(manual, 'matrix', 'Bearer old')).status, 401);
  assert.equal((await search(manual, 'matrix', 'Bearer new')).status, 503);
});

test("the tool's own failure is a bad request", async () => {
  const manual = fake(docs, {
    searchDocs: (_, { result }) => result({ isError: true, content: [{ type: 'text', text: 'the query is empty' }] }),
  });
  assert.deepEqual(await search(manual, '', 'Bearer ada'), { status: 400, body: { error: 'tool' } });
});
