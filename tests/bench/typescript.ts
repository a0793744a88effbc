/** A generated TypeScript client on Node, beside the bare official client. */
import assert from 'node:assert/strict';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { run, succeed, tempDir } from '../support/index.js';
import { bundle } from './bundle.js';
import { connect, sum, sumNumbered } from './by-hand.mjs';
import { meanOf, medians, pagingLine, type Row, recordsServer, row, sample, timed, toolbind } from './support.js';

const JOBS = `
  import { listRecords } from './servers/records/index.js';
  export { closeMcp as close } from './client.js';
  export const call = () => listRecords({});
  export async function sum() {
    let [count, total] = [0, 0];
    for await (const record of listRecords.items({})) {
      count += 1;
      total += record.value;
    }
    return count + ' records, total ' + total;
  }
  export async function sumByPage() {
    let [count, total] = [0, 0];
    for await (const page of listRecords.pages({})) {
      for (const record of page.records) {
        count += 1;
        total += record.value;
      }
    }
    return count + ' records, total ' + total;
  }`;

const NUMBERED_JOB = `
  import { listNumbered } from './servers/records/index.js';
  export { closeMcp as close } from './client.js';
  export async function sum() {
    let [count, total] = [0, 0];
    for await (const record of listNumbered.items({}, { ahead: 8 })) {
      count += 1;
      total += record.value;
    }
    return count + ' records, total ' + total;
  }`;

async function generated(pages: number, source = JOBS, { command, args } = recordsServer(pages)) {
  const sdk = path.join(tempDir(), 'sdk');
  await succeed(toolbind(['generate', '--out', sdk, '--lang', 'ts', '--name', 'records', '--', command, ...args]));
  const url = pathToFileURL(await bundle(source, path.join(sdk, 'typescript'), { packages: 'external' })).href;
  const jobs = await import(url);
  return { ...jobs, url, paging: async () => assert.equal(await jobs.sum(), pagingLine(pages)) };
}

/** The peak memory of a process that pages to the end. A small young generation keeps garbage from hiding the rest. */
async function peakOf(url: string): Promise<number> {
  const program = `const jobs = await import(${JSON.stringify(url)});
    await jobs.sum();
    await jobs.close();
    console.log(process.resourceUsage().maxRSS / 1024);`;
  return Number(
    await succeed(run(process.execPath, ['--max-semi-space-size=1', '--input-type=module', '-e', program])),
  );
}

/** The job by items, by pages and by hand. Two server processes differ by a twentieth, so each gets several in turn. */
async function pagingTimes(): Promise<number[]> {
  const [byItem, byPage] = [await generated(50), await generated(50)];
  const runs: number[][] = [];
  while (runs.length < 7) {
    // The official client checks results against the schemas that it has listed, and this one has listed none.
    const bare = await connect();
    const jobs = [byItem.sum, byPage.sumByPage, () => sum(bare)];
    runs.push(await medians(40, ...jobs.map((job) => async () => assert.equal(await job(), pagingLine()))));
    await Promise.all([byItem.close(), byPage.close(), bare.close()]);
  }
  return runs[0].map((_, job) => runs.reduce((total, run) => total + run[job], 0) / runs.length);
}

/** Fifty numbered pages that each take 50 ms: with `ahead`, and one after another by hand. */
async function aheadTimes(): Promise<number[]> {
  const { command, args } = recordsServer();
  const slow = { command, args: [...args, '100', 'slow'] };
  const [ours, bare] = [await generated(50, NUMBERED_JOB, slow), await connect(...slow.args)];
  const times = await medians(5, ours.paging, async () => assert.equal(await sumNumbered(bare), pagingLine()));
  await Promise.all([ours.close(), bare.close()]);
  return times;
}

export async function measure(): Promise<Row[]> {
  const [byItem, byPage, byHand] = await pagingTimes();
  const [usual, long, bare] = [await generated(50), await generated(500), await connect()];
  const call = await medians(3000, usual.call, () => bare.callTool({ name: 'list_records', arguments: {} }));
  // A new server, since the other has not been warmed by those calls either.
  await usual.close();
  const growth = await sample(
    20,
    () => timed(long.paging),
    meanOf(10, () => timed(usual.paging)),
  );
  await Promise.all([usual.close(), long.close(), bare.close()]);
  const peaks = await sample(
    3,
    () => peakOf(long.url),
    () => peakOf(usual.url),
  );
  return [
    row('TypeScript: one call, beside the official client', call, 'ms', 1.1),
    row('TypeScript: the paging job by `.items()`, beside the official client', [byItem, byHand], 'ms', 1.1),
    row('TypeScript: the same by `.pages()`', [byPage, byHand], 'ms', 1.1),
    row('TypeScript: 50 numbered pages of 50 ms each, with `ahead: 8`', await aheadTimes(), 'ms', 0.25),
    row('TypeScript: ten times the pages', growth, 'ms', 11),
    row('TypeScript: ten times the pages, peak memory', peaks, 'MB', 1.1),
  ];
}
