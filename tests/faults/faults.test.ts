/** Runs the table of cases against every runtime. See README.md. */
import path from 'node:path';
import { after, before, describe, it } from 'node:test';
import { targetDir } from '../support/index.js';
import { cases as connecting } from './cases/connecting.js';
import { cases as deadlines } from './cases/deadlines.js';
import { cases as paging } from './cases/paging.js';
import { cases as processes } from './cases/processes.js';
import { cases as resending } from './cases/resending.js';
import { cases as results } from './cases/results.js';
import { type DriverSpec, startDriver } from './driver.js';
import { play } from './play.js';

const DRIVERS: DriverSpec[] = [
  { name: 'node', prepare: async () => [process.execPath, '--import', 'tsx', 'tests/faults/drivers/node.ts'] },
  { name: 'rust', prepare: async () => [path.join(targetDir, 'debug/fault-driver')] },
];

const TABLE = [...deadlines, ...connecting, ...resending, ...processes, ...paging, ...results];

for (const { name, prepare } of DRIVERS) {
  describe(name, { concurrency: 8 }, () => {
    let commandLine;
    let shared;
    before(async () => {
      commandLine = await prepare();
      shared = startDriver(commandLine);
    });
    after(() => shared?.end('SIGKILL'));

    for (const scenario of TABLE) {
      for (const setting of scenario.on) {
        it(`${name}: ${scenario.name} [${setting.transport} ${setting.revision}]`, { timeout: 90_000 }, (test) =>
          play(scenario, setting, shared, commandLine, test.signal),
        );
      }
    }
  });
}
