/** Finding a server, greeting it, and failing to. */
import assert from 'node:assert/strict';
import {
  type Case,
  EVERY,
  HTTP,
  HTTP_OLDER,
  HTTP_STATELESS,
  OLDER,
  read,
  reconnects,
  STATELESS,
  STDIO_OLDER,
  STDIO_STATELESS,
  write,
} from '../case.js';

const SECRET = 'hunter2-hunter2';

export const cases: Case[] = [
  {
    name: 'nothing starts before the first call',
    on: [STDIO_OLDER],
    steps: [{ op: 'sleep', ms: 500 }, { op: 'close' }],
    ledger: { start: 0 },
  },
  {
    name: 'a hundred first calls share one connection, and an older revision skips the probe',
    on: [STDIO_OLDER, HTTP_OLDER],
    steps: [write({ times: 100 }), reconnects(0)],
    ledger: { start: 1, initialize: 1, probe: 0, ran: 100 },
  },
  {
    name: 'a hundred first calls share one stateless connection',
    on: [STDIO_STATELESS, HTTP_STATELESS],
    steps: [write({ times: 100 })],
    ledger: { start: 1, initialize: 0, probe: [0, 1], ran: 100 },
  },
  { name: 'with no revision known', on: EVERY, manifest: { protocolVersion: undefined }, steps: [write()] },
  {
    name: 'the server has moved to the stateless revision',
    on: [STDIO_STATELESS, HTTP_STATELESS],
    manifest: { protocolVersion: OLDER },
    steps: [write()],
  },
  {
    name: 'the server has moved back to an older revision',
    on: [STDIO_OLDER, HTTP_OLDER],
    manifest: { protocolVersion: STATELESS },
    steps: [write()],
  },
  { name: 'an old revision', on: [{ transport: 'stdio', revision: '2024-11-05' }], steps: [write()] },
  ...['exit', 'silent'].map((onProbe) => ({
    name: `an older server that meets the probe with: ${onProbe}`,
    on: [STDIO_OLDER],
    script: { onProbe },
    manifest: { protocolVersion: undefined },
    steps: [write()],
    ledger: { probe: 1, ran: 1 },
  })),
  {
    name: 'a failed attempt is forgotten',
    on: HTTP,
    down: true,
    steps: [write({ error: 'unreachable' }), { op: 'up' }, write()],
    ledger: { ran: 1 },
  },
  {
    name: 'the server comes up while a call waits',
    on: HTTP,
    down: true,
    steps: [write({ background: true }), { op: 'sleep', ms: 150 }, { op: 'up' }],
    ledger: { ran: 1 },
  },
  ...[1, 2, 3].map((crashingStarts) => ({
    name: `a server that crashes at first, and then starts (crashes: ${crashingStarts})`,
    on: [STDIO_OLDER, STDIO_STATELESS],
    script: { crashingStarts },
    steps: [write()],
    ledger: { ran: 1 },
  })),
  {
    name: 'a server that crashes at every start is tried five times, with growing pauses, and its stderr is shown',
    on: [STDIO_OLDER],
    script: { crashingStarts: 1000 },
    endpoint: (real) => ({ ...real, env: { FAULTY_KEY: SECRET } }),
    steps: [write({ error: 'unreachable', says: ['cannot open the database'], hides: [SECRET] })],
    ledger: { start: 5 },
    check(ledger) {
      const times = ledger.entries('start').map(({ at }) => at);
      for (const [index, least] of [75, 225, 675, 1500].entries()) {
        assert.ok(times[index + 1] - times[index] >= least, `starts at ${times}`);
      }
    },
  },
  {
    name: 'a command that is not installed',
    on: [STDIO_OLDER],
    endpoint: () => ({ command: 'toolbind-no-such-command' }),
    steps: [write({ error: 'unreachable', says: ['toolbind-no-such-command'] })],
  },
  {
    name: 'no endpoint',
    on: [STDIO_OLDER],
    endpoint: () => undefined,
    steps: [write({ error: 'unreachable', says: ['FAULTY_ONE_MCP_URL'] })],
  },
  {
    name: 'an unset variable is named with its field',
    on: [HTTP_OLDER],
    endpoint: (real) => ({ ...real, headers: { Authorization: 'Bearer ${FAULTY_UNSET}' } }),
    steps: [write({ error: 'unreachable', says: ['FAULTY_UNSET', 'Authorization'] })],
    ledger: { request: 0 },
  },
  {
    name: 'the URL variable replaces the URL and keeps its headers',
    on: [HTTP_OLDER],
    script: { authorization: `Bearer ${SECRET}` },
    endpoint: () => ({ url: '${FAULTY_UNSET}', headers: { Authorization: '${FAULTY_UNSET:-Bearer} ${FAULTY_TOKEN}' } }),
    env: ({ url }) => ({ FAULTY_ONE_MCP_URL: url, FAULTY_TOKEN: SECRET }),
    steps: [write()],
  },
  {
    name: 'the URL variable replaces a command',
    on: [HTTP_STATELESS],
    endpoint: () => ({ command: 'toolbind-no-such-command' }),
    env: ({ url }) => ({ FAULTY_ONE_MCP_URL: url }),
    steps: [write()],
  },
  ...[401, 403].map((status) => ({
    name: `${status} is not retried, and shows no credential`,
    on: HTTP,
    script: { everyRequest: { status, body: `bad key ${SECRET}` } },
    endpoint: ({ url }) => ({
      url: `${url.replace('//', '//user:pass-word@')}?key=in-the-query`,
      headers: { 'X-Key': SECRET },
    }),
    steps: [read({ error: 'auth', hides: [SECRET, 'pass-word', 'in-the-query'] })],
    ledger: { request: [1, 2] },
  })),
  {
    name: 'a URL that serves HTML is not retried',
    on: HTTP,
    script: { everyRequest: { status: 200, headers: { 'content-type': 'text/html' }, body: '<h1>Welcome</h1>' } },
    steps: [read({ error: ['unreachable', 'protocol'] })],
    ledger: { request: [1, 2] },
  },
  ...[400, 404, 405].map((status) => ({
    name: `a server of the retired HTTP+SSE transport, which meets a POST with ${status}, is named as one`,
    on: HTTP,
    script: { retiredSse: true, everyRequest: { status } },
    steps: [write({ error: 'unreachable', says: ['speaks the retired HTTP+SSE transport', 'Streamable HTTP'] })],
    ledger: { request: [2, 5] },
  })),
  {
    name: 'a wrong path is not taken for the retired transport',
    on: HTTP,
    script: { everyRequest: { status: 404 } },
    steps: [write({ error: 'unreachable', says: ['404', '/mcp'], hides: ['SSE'] })],
  },
  {
    name: '503 at the greeting means that the call did not run',
    on: HTTP,
    script: { everyRequest: { status: 503 } },
    steps: [write({ error: 'unreachable' })],
    ledger: { request: [5, 10] },
  },
  {
    name: 'a redirect within the origin is followed',
    on: HTTP,
    script: { authorization: SECRET },
    endpoint: ({ url }) => ({ url: url.replace('/mcp', '/moved'), headers: { Authorization: SECRET } }),
    steps: [write()],
    ledger: { ran: 1 },
  },
  {
    name: 'a redirect to another origin is not followed',
    on: HTTP,
    endpoint: ({ url }) => ({ url: url.replace('/mcp', '/elsewhere'), headers: { Authorization: SECRET } }),
    steps: [write({ error: ['unreachable', 'protocol'], hides: [SECRET] })],
    ledger: { 'left-origin': 0, ran: 0 },
    check: (ledger) => assert.equal(ledger.entries('request')[0].url, '/elsewhere'),
  },
  {
    name: 'closing ends the session, and a later call connects anew',
    on: [HTTP_OLDER],
    steps: [write(), { op: 'close' }, { op: 'await', event: 'session-ended', count: 1 }, write(), reconnects(0)],
    ledger: { initialize: 2 },
  },
  {
    name: 'a header parameter is mirrored from the first call',
    on: [HTTP_STATELESS],
    manifest: { tools: [{ name: 'regional', headerParams: true }] },
    steps: [{ op: 'call', tool: 'regional', input: { region: 'north' }, value: { region: 'north' } }],
    ledger: { received: 1, ran: 1 },
  },
  {
    name: 'a header parameter that is new since generation',
    on: [HTTP_STATELESS],
    steps: [{ op: 'call', tool: 'regional', input: { region: 'north' }, value: { region: 'north' } }],
    ledger: { ran: 1 },
  },
];
