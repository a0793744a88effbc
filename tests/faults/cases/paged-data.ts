/** Paging through replies that are not plain JSON. */
import fs from 'node:fs';
import path from 'node:path';
import { root } from '../../support/folders.js';
import { type Case, type Request, STDIO_OLDER } from '../case.js';
import { block, says } from './forms.js';

const CONVENTIONS = path.join(root, 'generator/codegen/src/model/paging/conventions.json');
const NUMBERED = { argument: 'page', style: 'page', first: 1 };
const BY_CURSOR = { argument: 'cursor', style: 'cursor' };
const TOOLS = {
  numbered: { paging: NUMBERED },
  cursor: { paging: BY_CURSOR },
  stated: { paging: { ...BY_CURSOR, next: '/next_cursor' } },
  csv: { paging: NUMBERED, format: 'csv' },
  yaml: { paging: BY_CURSOR, format: 'yaml' },
  blocks: { paging: NUMBERED, format: 'blocks' },
  strict: { paging: NUMBERED, errorText: true },
  string: { paging: BY_CURSOR, wrapped: true, output: 'string' },
  declared: { paging: NUMBERED, output: { array: 'integer' } },
  blockList: { paging: { ...NUMBERED, items: '' }, wrapped: true, output: { array: 'any' } },
};

const paging = (name: string, steps: Request[]): Case => ({
  name,
  on: [STDIO_OLDER],
  manifest: {
    conventions: JSON.parse(fs.readFileSync(CONVENTIONS, 'utf8')).replies,
    tools: Object.entries(TOOLS).map(([key, tool]) => ({ name: `given_results:${key}`, ...tool })),
  },
  steps,
});

/** A string among the pages stands for a result with that one text. */
const walk = (tool: keyof typeof TOOLS, pages: (string | object)[], outcome: Partial<Request>): Request => ({
  op: 'items',
  tool: `given_results:${tool}`,
  input: { results: pages.map((page) => (typeof page === 'string' ? says(page) : page)) },
  ...outcome,
});
const fails = (value: unknown[], ...words: string[]) => ({ error: 'paging', value, says: words });
const records = (...values: unknown[]) => says(...values.map((value) => JSON.stringify(value)));
const wrapped = (result: unknown) => ({ content: [], structuredContent: { result } });
const [ONE, TWO, THREE] = [1, 2, 3].map((id) => ({ id, tags: [`t${id}`] }));
const PYTHON_PAGES = ["{'rows': [1, 2], 'next_cursor': 'c2'}", "{'rows': [3], 'next_cursor': None}"];

export const cases: Case[] = [
  paging('pages in each format', [
    walk('cursor', PYTHON_PAGES, { value: [1, 2, 3] }),
    walk('cursor', PYTHON_PAGES, {
      op: 'pages',
      value: [
        { rows: [1, 2], next_cursor: 'c2' },
        { rows: [3], next_cursor: null },
      ],
    }),
    walk('numbered', ["[{'id': 1}]", '[2]', '[]'], { value: [{ id: 1 }, 2] }),
    walk('numbered', ['|a|\n|-|\n|1|', '|a|\n|-|\n|2|', '|a|\n|-|'], { value: [{ a: '1' }, { a: '2' }] }),
    walk('csv', ['a,b\n1,2', 'a,b'], { value: [{ a: '1', b: '2' }] }),
    walk('numbered', ['a,b\n1,2', 'a,b'], { format: 'csv', value: [{ a: '1', b: '2' }] }),
    walk('numbered', ['a,b\n1,2'], fails([], 'a,b', '`format`')),
    walk('yaml', ['rows: [1]\nnext_cursor: c2', 'rows:\n- 2'], { value: [1, 2] }),
    walk('string', PYTHON_PAGES.map(wrapped), { value: [1, 2, 3] }),
    walk('string', PYTHON_PAGES.map(wrapped), { op: 'pages', value: PYTHON_PAGES }),
    walk('cursor', PYTHON_PAGES.map(wrapped), { value: [1, 2, 3] }),
    walk('blockList', [wrapped([block("[{'id': 1}]")]), wrapped([block('[]')])], { value: [{ id: 1 }] }),
    walk('blockList', [wrapped([block("{'rows': [1], 'has_more': False}")])], { value: [1] }),
    walk('blockList', [wrapped([block('[1]')]), wrapped([block('No results')])], fails([1], 'No results')),
  ]),
  paging('JSON that looks like a wrapper is still the page, if its text holds no list', [
    walk('blockList', [wrapped([block('{"a": 1}'), block('{"a": 2}')]), wrapped([block('[3]')]), wrapped([])], {
      value: ['{"a": 1}', '{"a": 2}', '[3]'].map(block),
    }),
    walk('cursor', ['{"result": "a", "next_cursor": "c2"}', '{"result": "[1]"}'], {
      op: 'pages',
      value: [{ result: 'a', next_cursor: 'c2' }, { result: '[1]' }],
    }),
  ]),
  paging('a block or a line for each item, down to one item and none', [
    walk('numbered', [records(ONE, TWO), records(THREE), says()], { value: [ONE, TWO, THREE] }),
    walk('numbered', [records(ONE, TWO), records(THREE), '[]'], { op: 'pages', value: [[ONE, TWO], [THREE], []] }),
    walk('numbered', ['{"id": 1}\n{"id": 2}', records(THREE), ''], { value: [{ id: 1 }, { id: 2 }, THREE] }),
    walk('blocks', [records(ONE), says()], { value: [ONE] }),
    walk('blocks', [says()], { value: [] }),
    walk('numbered', [records({ id: 1 })], fails([], '`blocks`')),
    walk('numbered', [records(ONE), says()], fails(ONE.tags, '`blocks`')),
    walk('numbered', [says()], fails([], '`blocks`')),
    walk('numbered', [records(ONE, TWO, { has_more: false })], fails([], 'may not be an item', 'has_more')),
    walk('numbered', [records([ONE], { total: 1 })], fails([], 'may not be an item')),
    walk('numbered', [records(ONE, TWO), 'That is all'], fails([ONE, TWO], 'That is all')),
    walk('blocks', [{ content: [{ type: 'resource_link', uri: 'a:b' }] }], fails([], 'no text')),
    walk('cursor', [records(ONE, TWO)], fails([ONE, TWO], 'bare array')),
  ]),
  paging('data amid prose ends a list only on explicit evidence', [
    walk('cursor', ['Rows:\n{"rows": [1]}\nNext cursor: c2'], fails([1], 'prose')),
    walk('cursor', [says('Next cursor: c2', '[]')], fails([], 'prose')),
    walk('cursor', ['Rows:\n{"rows": [1], "next_cursor": "c2"}', 'Rows:\n{"rows": [2]}'], fails([1, 2], 'prose')),
    walk('stated', ['Rows:\n{"rows": [1], "next_cursor": "c2"}', 'Rows:\n{"rows": [2]}'], { value: [1, 2] }),
    ...['"next_cursor": null', '"has_more": false', '"total": 1'].map((evidence) =>
      walk('cursor', [`Rows:\n{"rows": [1], ${evidence}}`], { value: [1] }),
    ),
    walk('numbered', ['Rows:\n[1]', 'Rows:\n[]'], { value: [1] }),
    walk('numbered', ['Rows:\n{"rows": [1], "total_pages": 1}'], { value: [1] }),
  ]),
  paging('a page that reads as an error is quoted', [
    walk('numbered', ['[1]', 'Error: rate limited'], fails([1], 'rate limited')),
    walk('numbered', ['[1]', '{"error": "rate limited"}'], fails([1], 'rate limited')),
    walk('csv', ['a,b\n1,2', 'Error: rate limited'], fails([{ a: '1', b: '2' }], 'rate limited')),
    walk('blocks', [records(ONE), records({ error: 'rate limited' })], fails([ONE], 'rate limited')),
    walk('blockList', [wrapped([block('Error: rate limited')])], fails([], 'rate limited')),
    walk('declared', ['[1]', 'Error: rate limited'], { error: 'decode', value: [1], says: ['rate limited'] }),
    walk('strict', ['[1]', 'Error: rate limited'], { error: 'tool', value: [1], says: ['rate limited'] }),
  ]),
];
