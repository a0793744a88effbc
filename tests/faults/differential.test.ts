/** Gives the same seeded replies to all three runtimes, which must agree on what each means. */
import assert from 'node:assert/strict';
import { after, before, test } from 'node:test';
import { isDeepStrictEqual } from 'node:util';
import { HTTP_OLDER, HTTP_STATELESS, STDIO_OLDER, TOOLS } from './case.js';
import { startDriver } from './driver.js';
import { createGenerator, GENERATED_TOOLS } from './generated-replies.js';
import { DRIVERS } from './runtimes.js';
import { createStage } from './stage.js';

const SEED = Number(process.env.SEED ?? 1);
const REQUESTS = Number(process.env.REQUESTS ?? 100);
const SETTINGS = [STDIO_OLDER, HTTP_STATELESS, { ...HTTP_OLDER, streams: true }];

let drivers;
before(() => {
  drivers = Object.values(DRIVERS).map((commandLine) => startDriver(commandLine));
});
after(() => Promise.all(drivers.map((driver) => driver.end('SIGKILL'))));

/** Each driver's answer to one request. */
async function askAll(request) {
  const replies = await Promise.all(drivers.map((driver) => driver.send(request).reply));
  return replies.map(({ value = null, error }) => ({ value, error: error?.kind, retryable: error?.retryable }));
}

for (const [index, { transport, ...script }] of SETTINGS.entries()) {
  test(`the runtimes agree on value, error kind and next page [${transport} ${script.revision}]`, async (t) => {
    const stage = await createStage(transport, script);
    const client = stage.dir;
    t.after(async () => {
      await askAll({ op: 'close', client });
      await stage.stop?.();
    });
    await stage.up?.();
    const tools = [...TOOLS, ...GENERATED_TOOLS];
    const manifest = { format: 1, name: 'faulty', endpoint: stage.endpoint, protocolVersion: script.revision, tools };
    await askAll({ op: 'open', client, manifest, sdkDir: stage.dir });

    const generate = createGenerator(SEED * SETTINGS.length + index);
    const [disagreements, kinds] = [[], new Set()];
    for (const request of Array.from({ length: REQUESTS }, generate)) {
      const answers = await askAll({ ...request, client });
      kinds.add(answers[0].error ?? 'none');
      if (answers.every((answer) => isDeepStrictEqual(answer, answers[0]))) continue;
      const named = Object.keys(DRIVERS).map((name, at) => `${name}: ${JSON.stringify(answers[at])}`);
      disagreements.push([JSON.stringify(request), ...named].join('\n  '));
    }
    assert.equal(disagreements.length, 0, disagreements.slice(0, 5).join('\n'));
    assert.ok(!kinds.has('timeout'), 'a call waited for a reply that had come');
    for (const kind of ['none', 'protocol', 'paging']) assert.ok(kinds.has(kind), `no request ended as ${kind}`);
  });
}
