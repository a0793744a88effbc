/** Seeded APIs in each convention, with capped and filtered pages, decoys and failures. */
import assert from 'node:assert/strict';
import { type PagingCheck, seeded } from '../../support/index.js';
import { number, text } from './case.js';
import { CONVENTIONS, type Convention, type Cut } from './conventions.js';

const APIS_PER_CONVENTION = Number(process.env.PAGED_APIS ?? 16);

/** Fields that look like evidence, but are about something else. */
const DECOYS = [
  { facets: { has_more: false, total: 1, values: ['a'] } },
  { owner: { has_more: false } },
  { owner: { hasNextPage: true } },
  { owner: { next_cursor: null } },
  { stats: { total: 3 } },
  { stats: { total: 500, total_pages: 1 } },
  { labels: ['a', 'b'] },
  { labels: [] },
  { warnings: ['slow'] },
  { estimated_total: 1000 },
];
const FAILURES = [
  { ok: false },
  { success: false },
  { error: { code: 7 } },
  { errors: [{ message: 'busy' }] },
  { status: 'error' },
];

interface Api {
  /** Null for an item that the server drops after it has cut the page. */
  slots: ({ id: number } | null)[];
  size: number;
  /** The page size that the caller asks for, if any. The server keeps to `size`, which may be less. */
  limit: number | undefined;
  decoy: object | undefined;
  /** From this position on, each reply is a failure, with or without an empty list. */
  failure: { from: number; fields: object; hasList: boolean } | undefined;
}

function randomApi(below: (limit: number) => number, { isCounted }: Convention): Api {
  const [size, filters] = [2 + below(5), below(2) === 0];
  const slots: Api['slots'] = [];
  for (let id = 0, length = below(20); id < length; id++) {
    const mayDrop = filters && (!isCounted || (id > 1 && slots[id - 1] !== null));
    slots.push(mayDrop && below(3) === 0 ? null : { id });
  }
  const trouble = below(4);
  const failure = { from: below(slots.length + 1), fields: FAILURES[below(FAILURES.length)], hasList: below(2) === 0 };
  const decoy = DECOYS[below(DECOYS.length)];
  const limit = [undefined, size, size + 1 + below(20)][below(3)];
  return { slots, size, limit, decoy: trouble === 0 ? decoy : undefined, failure: trouble === 1 ? failure : undefined };
}

function reply(convention: Convention, { slots, size, decoy, failure }: Api, sent: object): object {
  const start = convention.start(sent, size);
  const end = start + size;
  const cut: Cut = {
    items: slots.slice(start, end).filter((slot) => slot !== null),
    start,
    end,
    size,
    total: slots.filter(Boolean).length,
    pages: Math.ceil(slots.length / size),
    index: Math.floor(start / size),
    more: end < slots.length,
  };
  const hasList = cut.items.length > 0 || !convention.leavesOutList;
  if (!failure || start < failure.from) return { ...convention.reply(cut), ...(hasList && decoy) };
  return { ...(failure.hasList && convention.reply({ ...cut, items: [], total: 0, more: false })), ...failure.fields };
}

export const GENERATED = CONVENTIONS.map((convention, index): PagingCheck => {
  const below = seeded(7_919 * (index + 1));
  const apis = Array.from({ length: APIS_PER_CONVENTION }, () => randomApi(below, convention));
  const apiOf = (sent: object): Api => apis[Number((sent as { api: string }).api.slice('api-'.length))];
  return {
    name: `seeded APIs: ${convention.name}`,
    input: { ...convention.input, api: text, limit: number },
    calls: apis.map(({ limit }, at) => ({ api: `api-${at}`, limit })),
    answer: (sent) => reply(convention, apiOf(sent), sent),
    check({ walks }) {
      for (const [at, api] of apis.entries()) {
        const { items, error, message } = walks[at];
        const [all, about] = [api.slots.filter(Boolean), JSON.stringify({ api, items, message })];
        const mayFail = api.decoy !== undefined || api.failure !== undefined;
        assert.ok(error === undefined || (error === 'paging' && mayFail), about);
        assert.deepEqual(items, error ? all.slice(0, items.length) : all, about);
      }
    },
    checkAhead(ahead, lazy) {
      if (!convention.showsEnd) return;
      const needed = new Set(lazy.requests.map(({ sent }) => JSON.stringify(sent)));
      const isPastEnd = (sent: object) => convention.start(sent, apiOf(sent).size) >= apiOf(sent).slots.length;
      const wasted = ahead.requests.map(({ sent }) => sent).filter((sent) => !needed.has(JSON.stringify(sent)));
      assert.deepEqual(wasted.filter(isPastEnd), []);
    },
  };
});
