/** Layers: what they see, in which order they run, and what becomes of their own answers. */
import assert from 'node:assert/strict';
import { type Case, HTTP_STATELESS, type Request, STDIO_OLDER, write } from '../case.js';

const answer = (value: object) => ({ answer: { content: [], structuredContent: value } });
const failed = { content: [{ type: 'text', text: 'no room' }], isError: true };
const tagged = (via: string, ...tags: string[]): Request =>
  write({ layers: tags.map((tag) => ({ tag })), value: { from: 'write', via } });

const table: Omit<Case, 'on'>[] = [
  {
    name: "a call's layers run before the server's, and only for that call, on the one connection",
    layers: [{ tag: 'c' }, { tag: 'd' }],
    steps: [{ ...tagged('abcd', 'a', 'b'), background: true }, tagged('cd'), tagged('xcd', 'x')],
    ledger: { start: 1, ran: 3 },
  },
  {
    name: 'a layer sees the operation and its raw result, also one with isError',
    layers: [{ report: true }],
    steps: [
      {
        op: 'call',
        tool: 'given',
        input: { result: failed },
        value: { kind: 'tool', name: 'given', arguments: { result: failed }, readOnly: false, result: failed },
      },
      { op: 'read', uri: 'log://one', value: [{ uri: 'log://one', text: 'resource' }] },
    ],
  },
  {
    name: 'a layer sees that a tool is read-only, and the answer of a layer inside it',
    layers: [{ report: true }, { answer: failed }],
    steps: [
      {
        op: 'call',
        tool: 'read',
        value: { kind: 'tool', name: 'read', arguments: {}, readOnly: true, result: failed },
      },
    ],
  },
  {
    name: 'a resource is read through a layer',
    layers: [{ waitMs: 1 }],
    steps: [{ op: 'read', uri: 'log://one', value: [{ uri: 'log://one', text: 'text of log://one' }] }],
  },
  {
    name: "a layer's own result is read like a server's, and nothing connects",
    manifest: { tools: [{ name: 'given:typed', output: { object: [['id', 'integer', true]] } }] },
    steps: [
      { op: 'call', tool: 'given:typed', layers: [answer({ id: 7 })], value: { id: 7 } },
      { op: 'call', tool: 'given:typed', layers: [answer({ id: 'x' })], error: 'decode', path: 'id' },
      write({ layers: [{ answer: failed }], error: 'tool', says: ['no room'] }),
      { op: 'raw', tool: 'write', layers: [{ answer: failed }], raw: failed },
      write({ layers: [{ answer: { id: 7 } }], error: 'protocol', says: ['`id`'] }),
      { op: 'items', tool: 'list', layers: [answer({ hits: ['a'], next_cursor: null })], value: ['a'] },
    ],
    ledger: { probe: 0, initialize: 0, received: 0 },
  },
  {
    name: 'a layer stops every form of call with its own error',
    layers: [{ fail: 'denied' }],
    steps: [
      write({ error: 'denied', says: ['stopped by a layer'] }),
      { op: 'raw', tool: 'write', error: 'denied' },
      { op: 'pages', tool: 'list', error: 'denied', value: [] },
      { op: 'items', tool: 'list', error: 'denied', value: [] },
      { op: 'read', uri: 'log://one', error: 'denied' },
    ],
    ledger: { received: 0 },
  },
  {
    name: "each page goes through the layers, and their changes don't reach the next page's arguments",
    layers: [{ tag: 'a' }],
    steps: [{ op: 'items', tool: 'list', value: Array.from({ length: 23 }, (_, index) => String(index)) }],
    check: (ledger) =>
      assert.deepEqual(
        ledger.entries('ran').map((entry) => entry.input),
        [{ via: 'a' }, { via: 'a', cursor: '10' }, { via: 'a', cursor: '20' }],
      ),
  },
  {
    name: 'a layer may go on twice',
    steps: [write({ layers: [{ twice: true }] })],
    ledger: { ran: 2 },
  },
  {
    name: 'the time in a layer is no part of the timeout',
    steps: [write(), write({ layers: [{ waitMs: 2100 }], timeoutMs: 2000 })],
  },
  {
    name: 'a call that is aborted while it waits in a layer is never sent',
    steps: [
      write({ layers: [{ waitMs: 2000 }], background: true, aborted: true }),
      { op: 'abort' },
      write({ layers: [{ waitMs: 2100 }] }),
    ],
    ledger: { received: 1 },
  },
];

const retries: Case = {
  name: 'retries happen inside the layers, which see one result',
  on: [HTTP_STATELESS],
  script: { calls: [{ do: 'status', status: 429 }] },
  layers: [{ twice: true }],
  steps: [write()],
  ledger: { received: 3, ran: 2 },
};

export const cases: Case[] = [...table.map((each) => ({ ...each, on: [STDIO_OLDER] })), retries];
