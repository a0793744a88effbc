/** Runs the table of cases against every runtime. See README.md. */
import { after, before, describe, it } from 'node:test';
import { cases as connecting } from './cases/connecting.js';
import { cases as credentials } from './cases/credentials.js';
import { cases as deadlines } from './cases/deadlines.js';
import { cases as errorFields } from './cases/error-fields.js';
import { cases as forms } from './cases/forms.js';
import { cases as layers } from './cases/layers.js';
import { cases as pagedData } from './cases/paged-data.js';
import { cases as paging } from './cases/paging.js';
import { cases as pagingAhead } from './cases/paging-ahead.js';
import { cases as processes } from './cases/processes.js';
import { cases as questions } from './cases/questions.js';
import { cases as replies } from './cases/replies.js';
import { cases as resending } from './cases/resending.js';
import { cases as results } from './cases/results.js';
import { cases as statuses } from './cases/statuses.js';
import { cases as streams } from './cases/streams.js';
import { cases as tasks } from './cases/tasks.js';
import { cases as variables } from './cases/variables.js';
import { startDriver } from './driver.js';
import { play } from './play.js';
import { DRIVERS } from './runtimes.js';

const TABLE = [
  ...deadlines,
  ...connecting,
  ...resending,
  ...processes,
  ...variables,
  ...credentials,
  ...paging,
  ...pagingAhead,
  ...pagedData,
  ...results,
  ...forms,
  ...questions,
  ...replies,
  ...statuses,
  ...streams,
  ...tasks,
  ...errorFields,
  ...layers,
];

for (const [name, commandLine] of Object.entries(DRIVERS)) {
  describe(name, { concurrency: 8 }, () => {
    let shared;
    before(() => {
      shared = startDriver(commandLine);
    });
    after(() => shared?.end('SIGKILL'));

    for (const scenario of TABLE.filter(({ only }) => only?.includes(name) ?? true)) {
      for (const setting of scenario.on) {
        it(`${name}: ${scenario.name} [${setting.transport} ${setting.revision}]`, { timeout: 90_000 }, (test) =>
          play(
            name === 'sandbox' ? { ...scenario, ...scenario.inSandbox } : scenario,
            setting,
            shared,
            name,
            test.signal,
          ),
        );
      }
    }
  });
}
