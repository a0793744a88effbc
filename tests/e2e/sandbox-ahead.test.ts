/** What paging ahead means for a script's limits, approvals, records and notes. The fault cases hold its other rules. */
import assert from 'node:assert/strict';
import { EventEmitter, once } from 'node:events';
import { type TestContext, test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { connectHost, runInSandbox, serveMcp, succeed, tempDir, toolbind } from '../support/index.js';

const LAST_PAGE = 6;
const never = new Promise(() => {});
const reply = (structuredContent: object, content: object[] = []) => ({ content, structuredContent });
const numbered = (page: number) => ({ rows: [page], totalPages: LAST_PAGE });

/** A server with a list by number and one by cursor. Its tool `asked` answers once so many pages have been asked for. */
async function serveLists(t: TestContext, answer: (page: number) => unknown = (page) => reply(numbered(page))) {
  const [asked, events] = [[] as number[], new EventEmitter()];
  const tool = (name: string, properties: object) => ({
    name,
    inputSchema: { type: 'object', properties },
    annotations: { readOnlyHint: true },
  });
  const tools = [
    tool('list', { page: { type: 'integer', minimum: 1, default: 1 } }),
    tool('chain', { cursor: { type: 'string' } }),
    tool('asked', { pages: { type: 'integer' } }),
  ];
  const url = await serveMcp(t, {
    'tools/list': () => ({ tools }),
    'tools/call': async ({ name, arguments: given }) => {
      const {
        pages = 0,
        cursor = '1',
        page = Number(cursor),
      } = given as { pages?: number; cursor?: string; page?: number };
      if (name === 'asked') {
        while (asked.length < pages) await once(events, 'page');
        return reply({});
      }
      asked.push(page);
      events.emit('page');
      return name === 'list' ? answer(page) : reply({ rows: [page], nextCursor: String(page + 1) });
    },
  });
  return { source: ['--name', 'api', '--url', url], asked: () => asked.toSorted((a, b) => a - b) };
}

interface Report {
  result?: unknown;
  error?: { message: string; help?: string };
  notes?: string[];
  calls: { tool: string; status: string; unused?: boolean }[];
}

async function report(script: string, args: string[]): Promise<Report> {
  return JSON.parse((await runInSandbox(script, ['--json', '--timeout', '30', ...args])).stdout);
}

const rowsUpTo = (last: number) => `const rows = [];
  for await (const row of api.list.items({}, { ahead: 8 })) if (rows.push(row) === ${last}) break;
  return rows;`;

test("a cursor's pages are fetched while the script is busy with the first, and no more than `ahead` of them", async (t) => {
  const { source, asked } = await serveLists(t);
  const script = `for await (const row of api.chain.items({}, { ahead: 3 })) {
    await api.asked({ pages: 4 });
    await api.asked({ pages: 4 });
    return row;
  }`;
  assert.equal((await report(script, source)).result, 1);
  assert.deepEqual(asked(), [1, 2, 3, 4]);
});

test('a page that the script never gets is recorded as unused, and gives no note', async (t) => {
  const answer = (page: number) =>
    page === 4 ? never : reply(numbered(page), page === 2 ? [{ type: 'text', text: 'Error: half is missing' }] : []);
  const leaving = (how: string) =>
    `for await (const row of api.list.items({}, { ahead: 3 })) { await api.asked({ pages: 4 }); ${how} }`;
  const abandoning = 'await api.list.items({}, { ahead: 3 }).next(); await api.asked({ pages: 4 });';
  for (const script of [leaving('break'), leaving('throw new Error("no")'), abandoning]) {
    const { calls, notes } = await report(script, (await serveLists(t, answer)).source);
    const pages = calls.filter(({ tool }) => tool === 'list');
    assert.deepEqual(
      pages.map(({ unused }) => unused),
      [undefined, true, true, true],
    );
    assert.deepEqual([pages[0].status, pages[3].status, notes], ['ok', 'cancelled', undefined]);
  }
  const { notes } = await report(rowsUpTo(2), (await serveLists(t, answer)).source);
  assert.match(String(notes), /call 2 with \{\}: Error: half is missing/);
});

test('the history marks a page that the script never got', async (t) => {
  const [{ source }, env] = [await serveLists(t), { TOOLBIND_HOME: tempDir() }];
  const script = 'for await (const row of api.list.items({}, { ahead: 1 })) { await api.asked({ pages: 2 }); break; }';
  await succeed(runInSandbox(script, ['--history', ...source], { env }));
  const pages = (await succeed(toolbind(['log', 'last'], { env }))).match(/call +api\.list.*/g) ?? [];
  assert.deepEqual(
    pages.map((line) => line.includes('unused')),
    [false, true],
  );
});

test('only a page that the script asks for can meet the limit on calls', async (t) => {
  const within = await serveLists(t);
  assert.deepEqual((await report(rowsUpTo(3), [...within.source, '--max-calls', '3'])).result, [1, 2, 3]);
  const past = await serveLists(t);
  assert.match((await report(rowsUpTo(4), [...past.source, '--max-calls', '3'])).error?.message ?? '', /3 calls/);
  assert.deepEqual([...within.asked(), ...past.asked()], [1, 2, 3, 1, 2, 3]);
});

test('the error at the limit on calls says how many went to unused pages', async (t) => {
  const leaving = 'for await (const row of api.list.items({}, { ahead: 3 })) break; await api.asked({});';
  const { error } = await report(leaving, [...(await serveLists(t)).source, '--max-calls', '4']);
  assert.match(`${error?.message} ${error?.help}`, /4 calls.* 3 of the calls .* lower `ahead`/);
});

test('an empty page is not believed if no call is left to ask for it again', async (t) => {
  const { source } = await serveLists(t, (page) => reply({ rows: page === 2 ? [] : [page] }));
  const { error } = await report(rowsUpTo(99), [...source, '--max-calls', '3']);
  assert.match(error?.message ?? '', /can't be asked for again, since the script met its limit of 3 calls/);
});

test("pages that are not due take every slot but one, which is left to the script's own calls", async (t) => {
  const { source, asked } = await serveLists(t, (page) => (page > 1 ? never : reply({ rows: [1], totalPages: 99 })));
  const script = `for await (const row of api.list.items({}, { ahead: 64 })) {
    await api.asked({ pages: 4 });
    await api.asked({ pages: 4 });
    return row;
  }`;
  const { result, calls } = await report(script, [...source, '--concurrency', '4']);
  assert.deepEqual([result, asked(), calls.length], [1, [1, 2, 3, 4], 6]);
});

test('each page takes one of the slots', async (t) => {
  let [open, mostOpen] = [0, 0];
  const { source } = await serveLists(t, async (page) => {
    mostOpen = Math.max(mostOpen, ++open);
    await sleep(20);
    open -= 1;
    return reply(numbered(page));
  });
  assert.deepEqual((await report(rowsUpTo(99), [...source, '--concurrency', '3'])).result, [1, 2, 3, 4, 5, 6]);
  assert.ok(mostOpen <= 3, `${mostOpen} pages were under way at once`);
});

test('nobody is asked to approve a page that the script has not asked for', async (t) => {
  const { source, asked } = await serveLists(t);
  let questions = 0;
  const onElicit = () => {
    questions += 1;
    return { action: 'accept', content: {} };
  };
  const host = await connectHost(t, [...source, '--ask', 'api.list'], { onElicit });
  const script = `for await (const row of api.list.items({}, { ahead: 4 })) {
    await api.asked({ pages: row });
    if (row === 2) return 'found';
  }`;
  assert.equal((await host.execute(script)).text, 'found');
  assert.deepEqual([questions, asked()], [2, [1, 2]]);
});

test('`items` answers in the order in which it was asked, and gives nothing once it is closed', async (t) => {
  const { source } = await serveLists(t, (page) => reply({ rows: [1, 2, 3].map((row) => page * 10 + row) }));
  const script = `const items = api.list.items({}, { ahead: 2 });
    const steps = [await items.next(), ...(await Promise.all([1, 2, 3, 4].map(() => items.next())))];
    steps.push(...(await Promise.all([items.return('closed'), items.next()])), await items.next());
    return steps.map(({ value }) => value ?? 'done');`;
  const steps = JSON.parse(await succeed(runInSandbox(script, source)));
  assert.deepEqual(steps, [11, 12, 13, 21, 22, 'closed', 'done', 'done']);
});
