/** The well-known ways to page, each as the server's side of it. */
import { fromOne, number, text } from './case.js';

/** One page, as the server has cut it. */
export interface Cut {
  items: object[];
  start: number;
  /** Where the next page starts. */
  end: number;
  size: number;
  total: number;
  /** The number of pages, and this one's number counted from 0. */
  pages: number;
  index: number;
  more: boolean;
}

export interface Convention {
  name: string;
  input: object;
  /** Where the page that a request asks for starts. */
  start(sent, size: number): number;
  reply(cut: Cut): object;
  /** Only the items show that there is more, so an empty page in the middle would be the end. */
  isCounted?: true;
  /** An empty page has no list, so nothing can tell another array there from the items. */
  leavesOutList?: true;
  /** The position is a cursor, or each reply has a total or a number of pages. So no guess may pass the end. */
  showsEnd?: true;
}

const token = (position: number): string => `at+${position}=`;
const fromToken = (sent = token(0)): number => Number(/\d+/.exec(sent)?.[0]);
const url = (name: string, value: unknown): string =>
  `https://example.com/things?${new URLSearchParams({ sort: 'id', [name]: String(value) })}`;
const pageInfo = ({ more, start, end }: Cut) => ({
  hasNextPage: more,
  hasPreviousPage: start > 0,
  startCursor: token(start),
  endCursor: token(end),
});
const edges = ({ items }: Cut) => items.map((node) => ({ node }));
const byAfter = { input: { after: text }, start: ({ after }) => fromToken(after), showsEnd: true } as const;
const byCursor = { input: { cursor: text }, start: ({ cursor }) => fromToken(cursor), showsEnd: true } as const;
const byOffset = { input: { offset: number }, start: ({ offset }) => offset };
const byPage = { input: { page: fromOne }, start: ({ page }, size) => (page - 1) * size };

export const CONVENTIONS: Convention[] = [
  {
    name: 'a cursor',
    ...byCursor,
    reply: ({ items, more, end }) => ({ rows: items, next_cursor: more ? token(end) : null }),
  },
  {
    name: 'Relay at the top',
    ...byAfter,
    reply: (cut) => ({ nodes: cut.items, pageInfo: pageInfo(cut), totalCount: cut.total }),
  },
  {
    name: 'Relay with edges and nodes',
    ...byAfter,
    reply: (cut) => ({ data: { things: { edges: edges(cut), nodes: cut.items, pageInfo: pageInfo(cut) } } }),
  },
  {
    name: 'Relay deep down',
    ...byAfter,
    reply: (cut) => ({
      data: { viewer: { org: { team: { name: 'a', things: { pageInfo: pageInfo(cut), nodes: cut.items } } } } },
    }),
  },
  {
    name: 'HAL with a cursor',
    ...byCursor,
    reply: ({ items, more, start, end }) => ({
      _links: {
        self: { href: url('cursor', token(start)) },
        curies: [{ name: 'x', href: '/rels/{rel}', templated: true }],
        ...(more && { next: { href: url('cursor', token(end)) } }),
      },
      _embedded: { 'x:things': items },
    }),
  },
  {
    name: 'HAL with pages from 0, and no `_embedded` when empty',
    leavesOutList: true,
    showsEnd: true,
    input: { page: number },
    start: ({ page = 0 }, size) => page * size,
    reply: ({ items, more, size, total, pages, index }) => ({
      ...(items.length > 0 && { _embedded: { things: items } }),
      _links: { self: { href: url('page', index) }, ...(more && { next: [{ href: url('page', index + 1) }] }) },
      page: { size, totalElements: total, totalPages: pages, number: index },
    }),
  },
  {
    name: 'JSON:API with a cursor',
    input: { 'page[cursor]': text },
    start: (sent) => fromToken(sent['page[cursor]']),
    reply: ({ items, more, end }) => ({
      data: items,
      included: [{ id: 'other' }],
      links: { prev: null, next: more ? { href: url('page[cursor]', token(end)) } : null },
    }),
  },
  {
    name: 'JSON:API with a nested page number',
    input: { page: { type: 'object', properties: { number: fromOne } } },
    start: ({ page }, size) => (page.number - 1) * size,
    reply: ({ items, more, pages, index }) => ({
      data: items,
      links: { last: url('page[number]', pages), ...(more && { next: url('page[number]', index + 2) }) },
    }),
  },
  {
    name: 'links with `rel`, and an offset',
    ...byOffset,
    reply: ({ items, more, start, end }) => ({
      things: items,
      links: [
        { rel: 'self', href: url('offset', start) },
        ...(more ? [{ rel: 'next', href: url('offset', end) }] : []),
      ],
    }),
  },
  {
    name: 'links with `relation`, and a cursor',
    ...byCursor,
    reply: ({ items, more, start, end }) => ({
      entry: items,
      link: [
        { relation: 'previous', url: url('cursor', token(start)) },
        ...(more ? [{ relation: 'next', url: url('cursor', token(end)) }] : []),
      ],
    }),
  },
  {
    name: 'OData with $skiptoken',
    input: { $skiptoken: text },
    start: (sent) => fromToken(sent.$skiptoken),
    reply: ({ items, more, end, total }) => ({
      '@odata.count': total,
      value: items,
      ...(more && { '@odata.nextLink': url('$skiptoken', token(end)) }),
    }),
  },
  {
    name: 'OData 2 with $skip',
    showsEnd: true,
    input: { $skip: number },
    start: (sent) => sent.$skip,
    reply: ({ items, more, end, total }) => ({
      d: { results: items, __count: String(total), ...(more && { __next: url('$skip', end) }) },
    }),
  },
  {
    name: 'SCIM',
    showsEnd: true,
    input: { startIndex: number, count: number },
    start: ({ startIndex }) => Math.max(1, startIndex) - 1,
    isCounted: true,
    reply: ({ items, start, total }) => ({
      schemas: ['urn:ietf:params:scim:api:messages:2.0:ListResponse'],
      totalResults: total,
      startIndex: start + 1,
      itemsPerPage: items.length,
      ...(total > 0 && { Resources: items }),
    }),
  },
  {
    name: 'an explicit next offset',
    ...byOffset,
    reply: ({ items, more, end }) => ({ rows: items, next_offset: more ? end : null }),
  },
  {
    name: 'an offset and a total',
    showsEnd: true,
    ...byOffset,
    isCounted: true,
    reply: ({ items, start, total }) => ({ rows: items, offset: start, total }),
  },
  { name: 'an offset alone', ...byOffset, isCounted: true, reply: ({ items }) => ({ rows: items }) },
  {
    name: 'a page number and a flag',
    ...byPage,
    reply: ({ items, more }) => ({ rows: items, meta: { has_more: more } }),
  },
  { name: 'a page number alone', ...byPage, isCounted: true, reply: ({ items }) => ({ rows: items }) },
  {
    name: 'a page number and a number of pages',
    ...byPage,
    showsEnd: true,
    reply: ({ items, pages }) => ({ rows: items, total_pages: pages }),
  },
];
