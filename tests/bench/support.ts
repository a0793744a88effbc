/** What the benchmark's groups share. A group is a module that exports `measure(): Promise<Row[]>`. */
import fs from 'node:fs';
import path from 'node:path';
import { root, targetDir } from '../support/folders.js';
import { type Outcome, type RunOptions, run, succeed } from '../support/process.js';

/** A line of the table. It holds if `ours / baseline` is at most `most`; with `Infinity` it is only reported. */
export type Row = { work: string; ours: number; baseline: number; unit: string; most: number };

export function row(work: string, [ours, baseline]: number[], unit: string, most: number): Row {
  return { work, ours, baseline, unit, most };
}

export const releaseBinary = path.join(targetDir, 'release/toolbind');

export function toolbind(args: string[], options?: RunOptions): Promise<Outcome> {
  return run(releaseBinary, args, options);
}

/** Builds a `[[bench]]` of tests/Cargo.toml, and gives the program's path. */
export async function rustProgram(name: string): Promise<string> {
  const args = ['build', '--release', '--locked', '--workspace', '--bench', name, '--message-format=json'];
  const messages = cargoMessages(await succeed(run('cargo', args, { cwd: root, timeoutMs: 1_800_000 })));
  return messages.find((message) => message.executable && message.target.name === name).executable;
}

export function cargoMessages(stdout: string) {
  return stdout.split('\n').flatMap((line) => (line ? [JSON.parse(line)] : []));
}

/** The most that a process has had resident, as Linux counts it. One that has ended has no figure, and counts as 0. */
export function peakMegabytes(pid: number): number {
  return Number(/VmHWM:\s*(\d+)/.exec(fs.readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1] ?? 0) / 1024;
}

/** The benchmark's server, as an entry of `mcpServers`. */
export function recordsServer(pages = 50): { command: string; args: string[] } {
  return { command: process.execPath, args: [path.join(root, 'tests/bench/server.mjs'), String(pages)] };
}

/** The line that the paging job must give. */
export function pagingLine(pages = 50): string {
  return `${pages * 100} records, total ${pages * 4950}`;
}

/** The saved catalogs of real servers. */
export function corpusFiles(): string[] {
  const corpus = path.join(root, '../shared/corpus');
  return fs
    .readdirSync(corpus)
    .filter((name) => name.endsWith('.json'))
    .map((name) => path.join(corpus, name));
}

export function median(values: number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

/**
 * The median of what each job gives, after a warm-up of a fifth as many rounds.
 * The jobs take turns, and turns at going first, so that a busy moment falls on all of them.
 */
export async function sample(rounds: number, ...jobs: (() => Promise<number>)[]): Promise<number[]> {
  const values = jobs.map((): number[] => []);
  for (let round = -Math.ceil(rounds / 5); round < rounds; round++) {
    const order = [...jobs.keys()];
    for (const index of round % 2 ? order.reverse() : order) {
      const value = await jobs[index]();
      if (round >= 0) values[index].push(value);
    }
  }
  return values.map(median);
}

/** How long a job takes, in milliseconds. */
export async function timed(job: () => Promise<unknown>): Promise<number> {
  const start = performance.now();
  await job();
  return performance.now() - start;
}

/** The median time of each job in milliseconds, sampled as `sample` does. */
export function medians(rounds: number, ...jobs: (() => Promise<unknown>)[]): Promise<number[]> {
  return sample(rounds, ...jobs.map((job) => () => timed(job)));
}

/** A job that gives the mean of several runs of another. */
export function meanOf(runs: number, job: () => Promise<number>): () => Promise<number> {
  return async () => {
    let total = 0;
    for (let done = 0; done < runs; done++) total += await job();
    return total / runs;
  };
}
