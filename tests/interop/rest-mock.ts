/** The few routes of Notion's and GitLab's REST APIs that the tests use, with made-up records. */
import type http from 'node:http';
import { text } from 'node:stream/consumers';

const PAGE = 3;
export const NUMBERS = [1, 2, 3, 4, 5, 6, 7];

/** In every record's text, so that a test can look for sampled values. */
export const MARK = 'quokka';

const uuid = (n: number): string => `00000000-0000-4000-8000-${String(n).padStart(12, '0')}`;
const richText = (n: number) => ({
  type: 'text',
  text: { content: `${MARK} ${n}`, link: null },
  plain_text: `${MARK} ${n}`,
});

const user = (n: number) => ({
  object: 'user',
  id: uuid(n),
  name: `${MARK} ${n}`,
  avatar_url: null,
  ...(n % 2 ? { type: 'person', person: { email: `${MARK}${n}@example.com` } } : { type: 'bot', bot: {} }),
});
const page = (n: number) => ({
  object: 'page',
  id: uuid(n),
  url: `${MARK} ${n}`,
  properties: { Name: { id: 'title', type: 'title', title: [richText(n)] } },
});
const titlePart = (n: number) => ({ object: 'property_item', id: 'title', type: 'title', title: richText(n) });
const label = (n: number) => ({ id: n, name: `${MARK} ${n}`, color: '#428BCA', description: null, subscribed: false });
const file = (n: number) => ({ id: `f${n}`, name: `${MARK} ${n}`, type: 'blob', path: `src/${n}`, mode: '100644' });

function notionList(cursor: string | null | undefined, type: string, record: (n: number) => object, about = {}) {
  const start = cursor ? NUMBERS.map(uuid).indexOf(cursor) : 0;
  const next = NUMBERS[start + PAGE];
  const results = NUMBERS.slice(start, start + PAGE).map(record);
  return { object: 'list', results, next_cursor: next ? uuid(next) : null, has_more: !!next, type, [type]: about };
}

export const restMock: http.RequestListener = async (request, response) => {
  const { pathname, searchParams: query } = new URL(request.url ?? '', 'http://127.0.0.1');
  const body = JSON.parse((await text(request)) || '{}');
  const reply = (value: unknown, status = 200): void =>
    void response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(value));
  const gitlabList = (number: number, record: (n: number) => object): void => {
    response.setHeader('x-next-page', number * PAGE < NUMBERS.length ? number + 1 : '');
    reply(NUMBERS.slice((number - 1) * PAGE, number * PAGE).map(record));
  };
  const cursor = query.get('start_cursor') ?? body.start_cursor;

  switch (`${request.method} ${pathname}`) {
    case 'GET /v1/users':
      return reply(notionList(cursor, 'user', user));
    case 'POST /v1/search':
      if (cursor && body.query === 'busy') {
        return reply({ object: 'error', status: 429, code: 'rate_limited', message: 'Slow down.' }, 429);
      }
      return reply(notionList(cursor, 'page_or_data_source', page));
    case 'GET /v1/pages/p/properties/title':
      return reply(notionList(cursor, 'property_item', titlePart, { id: 'title', next_url: null, title: {} }));
    case 'GET /api/v4/projects/1/labels':
      return gitlabList(Number(query.get('page') ?? 1), label);
    case 'GET /api/v4/projects/1/repository/tree':
      return gitlabList(Number(query.get('page_token') ?? 1), file);
    default:
      return reply({ message: `no route ${pathname}` }, 404);
  }
};
