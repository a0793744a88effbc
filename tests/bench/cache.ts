/** The first search of a `serve` that has seen its servers before, beside one that must start them. */
import assert from 'node:assert/strict';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { configFlags, tempDir } from '../support/index.js';
import { type Row, recordsServer, releaseBinary, row, sample } from './support.js';

const NAMES = Array.from({ length: 50 }, (_, n) => `records${n}`);
const MOST_TRIES = 10;

type Search = (input: Record<string, string>) => Promise<string>;

/** The milliseconds from the start of `serve` to the end of `work`. Afterwards, it must know the tools of every server. */
async function timeFromStart(flags: string[], home: string, work: (search: Search) => Promise<void>): Promise<number> {
  const client = new Client({ name: 'host', version: '1' });
  const search: Search = async (input) => (await client.callTool({ name: 'search', arguments: input })).content[0].text;
  const env = { TOOLBIND_HOME: home };
  const start = performance.now();
  await client.connect(new StdioClientTransport({ command: releaseBinary, args: ['serve', ...flags], env }));
  await work(search);
  const took = performance.now() - start;
  assert.equal((await search({})).match(/^records\d+ \(2 tools\)/gm)?.length, NAMES.length);
  await client.close();
  return took;
}

async function awaitEveryServer(search: Search): Promise<void> {
  for (const server of NAMES) {
    for (let tries = 1; !(await search({ server })).includes('listRecords'); tries++) {
      assert.ok(tries < MOST_TRIES, `${server} did not start`);
    }
  }
}

async function firstSearch(search: Search): Promise<void> {
  const reply = await search({ query: 'list records' });
  assert.match(reply, /function listRecords/);
  assert.doesNotMatch(reply, /still starting|is down/);
}

export async function measure(): Promise<Row[]> {
  const flags = configFlags(Object.fromEntries(NAMES.map((name) => [name, recordsServer()])));
  const home = tempDir();
  await timeFromStart(flags, home, awaitEveryServer);
  const times = await sample(
    3,
    () => timeFromStart(flags, home, firstSearch),
    () => timeFromStart([...flags, '--no-cache'], home, awaitEveryServer),
  );
  return [row('First search with 50 known servers, beside starting them', times, 'ms', 0.2)];
}
