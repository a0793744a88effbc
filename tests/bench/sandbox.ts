/** Scripts in the sandbox, through `serve` and `run`, beside the same work by hand on Node. */
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { countTokens } from 'gpt-tokenizer/encoding/o200k_base';
import { configFlags, root, run, succeed, tempDir, writeFile } from '../support/index.js';
import { bundle } from './bundle.js';
import { connect, sum } from './by-hand.mjs';
import {
  corpusFiles,
  medians,
  pagingLine,
  peakMegabytes,
  type Row,
  recordsServer,
  releaseBinary,
  row,
  sample,
  toolbind,
} from './support.js';

const PAGING = `let [count, total] = [0, 0];
for await (const record of records.listRecords.items()) {
  count += 1;
  total += record.value;
}
return \`\${count} records, total \${total}\`;`;
const PAGING_AHEAD = PAGING.replace('.items()', '.items({}, { ahead: 4 })');

async function serve(flags: string[]) {
  const client = new Client({ name: 'host', version: '1' });
  const env = { TOOLBIND_HOME: tempDir() };
  const transport = new StdioClientTransport({ command: releaseBinary, args: ['serve', ...flags], env });
  await client.connect(transport);
  async function call(name: string, input: Record<string, unknown>): Promise<string> {
    const { content, isError } = await client.callTool({ name, arguments: input });
    assert.ok(!isError, content[0].text);
    return content[0].text;
  }
  return { client, call, pid: transport.pid as number };
}

async function warmRows(): Promise<Row[]> {
  const [host, direct] = [await serve(configFlags({ records: recordsServer() })), await connect()];
  const [ahead, lazy, byHand] = await medians(
    60,
    async () => assert.equal(await host.call('execute', { code: PAGING_AHEAD }), pagingLine()),
    async () => assert.equal(await host.call('execute', { code: PAGING }), pagingLine()),
    async () => assert.equal(await sum(direct), pagingLine()),
  );
  // In runs, back to back, so that starting the next worker is part of each script's cost.
  const RUN = 50;
  const repeated = (job: () => Promise<unknown>) => async () => {
    for (let done = 0; done < RUN; done++) await job();
  };
  const empty = await medians(
    30,
    repeated(() => host.call('execute', { code: '' })),
    repeated(() => direct.callTool({ name: 'empty', arguments: {} })),
  );

  const served = [JSON.stringify((await host.client.listTools()).tools), host.client.getInstructions()];
  served.push(await host.call('search', { query: 'list records' }), PAGING, pagingLine());
  const read = [JSON.stringify((await direct.listTools()).tools)];
  for (let cursor = '0'; cursor; ) {
    const { content, structuredContent } = await direct.callTool({ name: 'list_records', arguments: { cursor } });
    read.push(content[0].text);
    cursor = structuredContent.nextCursor;
  }
  const tokens = (texts: string[]) => texts.reduce((total, text) => total + countTokens(text), 0);
  await Promise.all([host.client.close(), direct.close()]);
  return [
    row('Paging job with `ahead`, warm `serve`', [ahead, byHand], 'ms', 1.25),
    row('Paging job, warm `serve`', [lazy, byHand], 'ms', 1.25),
    row(
      'Empty script, warm `serve`',
      empty.map((ms) => ms / RUN),
      'ms',
      15,
    ),
    row('Tokens of the paging job', [served, read].map(tokens), 'tokens', Infinity),
  ];
}

async function generate(source: string[]): Promise<string[]> {
  const sdk = tempDir();
  await succeed(toolbind(['--out', sdk, '--lang', 'ts', ...source]));
  return ['--sdk', sdk];
}

/** The time of the paging job as a whole process: by `run`, by hand, and of the server alone with its requests ready. */
async function wholeProcess(server: string): Promise<number[]> {
  const sdk = await generate(configFlags({ records: { command: process.execPath, args: [server] } }));
  const script = writeFile(tempDir(), 'script.ts', PAGING);
  const prints = (command: string, args: string[]) => async () =>
    assert.equal(await succeed(run(command, args)), `${pagingLine()}\n`);
  const handshake = { protocolVersion: '2025-11-25', capabilities: {}, clientInfo: { name: 'none', version: '1' } };
  const pages = Array.from({ length: 50 }, (_, page) => ({ name: 'list_records', arguments: { cursor: `${page}` } }));
  const requests = [
    { method: 'initialize', params: handshake },
    ...pages.map((params) => ({ method: 'tools/call', params })),
  ];
  const input = requests.map((request, id) => `${JSON.stringify({ jsonrpc: '2.0', id, ...request })}\n`).join('');
  return medians(
    20,
    prints(releaseBinary, ['run', script, ...sdk]),
    prints(process.execPath, [path.join(root, 'tests/bench/by-hand.mjs'), server]),
    async () => assert.match(await succeed(run(process.execPath, [server], { input })), /"record 4999"/),
  );
}

async function processRows(): Promise<Row[]> {
  const [server] = recordsServer().args;
  const [ours, byHand, serverAlone] = await wholeProcess(server);
  const bundled = await wholeProcess(await bundle(fs.readFileSync(server, 'utf8'), path.dirname(server), {}));
  const records = await generate(configFlags({ records: recordsServer() }));
  const empty = (sdk: string[]) => () => succeed(toolbind(['run', '-', ...sdk], { input: '' }));
  const start = await medians(100, empty(await generate(['--catalog', ...corpusFiles()])), empty(records));
  return [
    row('Paging job, `toolbind run`', [ours, byHand], 'ms', 0.5),
    row('Its server with no client', [serverAlone, byHand], 'ms', Infinity),
    row('Paging job, `toolbind run`, with the server bundled', bundled, 'ms', 0.5),
    row('Empty `run`, 2,023 tools beside 2', start, 'ms', Infinity),
  ];
}

/** The peak resident megabytes of a process and its children, added up. Pages that they share count for each. */
function peakMemory(pid: number): number {
  const tasks = fs.readdirSync(`/proc/${pid}/task`);
  const children = tasks.flatMap(
    (task) => fs.readFileSync(`/proc/${pid}/task/${task}/children`, 'utf8').match(/\d+/g) ?? [],
  );
  return children.reduce((total, child) => total + peakMemory(Number(child)), peakMegabytes(pid));
}

async function memoryRow(): Promise<Row> {
  const HOLD = `globalThis.held = process.argv.slice(1).map((file) => JSON.parse(fs.readFileSync(file, 'utf8')));
    console.log('held');
    process.stdin.resume();`;
  const peaks = await sample(
    5,
    async () => {
      const host = await serve(['--catalog', ...corpusFiles()]);
      for (const query of ['list pull requests', 'create an incident']) await host.call('search', { query });
      await host.call('execute', { code: 'typeof github.listPullRequests' });
      await sleep(200);
      const peak = peakMemory(host.pid);
      await host.client.close();
      return peak;
    },
    async () => {
      const node = spawn(process.execPath, ['-e', HOLD, ...corpusFiles()]);
      await once(node.stdout, 'data');
      const peak = peakMemory(node.pid as number);
      node.kill();
      return peak;
    },
  );
  return row('Peak memory of `serve` with the corpus', peaks, 'MB', 1);
}

async function replyMemoryRow(): Promise<Row> {
  const [count, script] = [450_000, '(await records.listRecords()).records.length'];
  const server = recordsServer(1);
  const flags = configFlags({ records: { ...server, args: [...server.args, String(count), 'structured'] } });
  const records = Array.from({ length: count }, (_, id) => ({ id, name: `record ${id}`, value: id % 100 }));
  const [peak] = await sample(3, async () => {
    const host = await serve(flags);
    await host.call('execute', { code: 'await records.empty()' });
    const before = peakMegabytes(host.pid);
    assert.equal(await host.call('execute', { code: script }), String(count));
    const growth = peakMegabytes(host.pid) - before;
    await host.client.close();
    return growth;
  });
  return row('Memory of a 20 MB reply, beside its size', [peak, JSON.stringify(records).length / 2 ** 20], 'MB', 8);
}

export async function measure(): Promise<Row[]> {
  return [...(await warmRows()), ...(await processRows()), await memoryRow(), await replyMemoryRow()];
}
