/** A generated Rust client beside bare rmcp. The jobs are in calls.rs, which times them itself. */
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import readline from 'node:readline';
import { root, succeed } from '../support/index.js';
import {
  meanOf,
  pagingLine,
  peakMegabytes,
  type Row,
  recordsServer,
  row,
  rustProgram,
  sample,
  toolbind,
} from './support.js';

function start(program: string, pages: number) {
  const { command, args } = recordsServer(pages);
  const child = spawn(program, [command, ...args], { stdio: ['pipe', 'pipe', 'inherit'] });
  const answers = readline.createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  const job = (name: string, expected: string) => async () => {
    child.stdin.write(`${name}\n`);
    const { ms, line } = JSON.parse((await answers.next()).value);
    assert.equal(line, expected);
    return ms;
  };
  return {
    call: (client: string) => job(`${client} call`, pagingLine(1)),
    paging: (client: string) => job(`${client} paging`, pagingLine(pages)),
    peak: () => peakMegabytes(child.pid as number),
    async stop() {
      child.stdin.end();
      await once(child, 'close');
    },
  };
}

export async function measure(): Promise<Row[]> {
  await succeed(toolbind(['generate', '--out', 'tests/bench/sdk'], { cwd: root }));
  const program = await rustProgram('calls');

  const both = start(program, 50);
  const paging = await sample(60, both.paging('generated'), both.paging('bare'));
  const call = await sample(2000, both.call('generated'), both.call('bare'));
  await both.stop();

  const [long, usual] = [start(program, 500), start(program, 50)];
  // Both servers answer as many calls, so that they are equally warm.
  const growth = await sample(10, long.paging('generated'), meanOf(10, usual.paging('generated')));
  const peaks = [long.peak(), usual.peak()];
  await Promise.all([long.stop(), usual.stop()]);

  return [
    row('Rust: one call, beside bare rmcp', call, 'ms', 1.1),
    row('Rust: the paging job, beside bare rmcp', paging, 'ms', 1.1),
    row('Rust: ten times the pages', growth, 'ms', 11),
    row('Rust: ten times the pages, peak memory', peaks, 'MB', 1.1),
  ];
}
