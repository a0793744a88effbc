/** Plays one case against one driver, and checks what came of it. */
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { isRunning, until } from '../support/process.js';
import { type Case, type Count, type Request, TOOLS } from './case.js';
import { startDriver } from './driver.js';
import { DRIVERS } from './runtimes.js';
import { createStage } from './stage.js';

const SERVER_NAME = 'faulty-one';
const ERROR_FIELDS = ['code', 'data', 'status', 'retryAfterMs', 'retryable'] as const;

export async function play(scenario: Case, { transport, revision }, shared, runtime: string, signal) {
  const stage = await createStage(transport, { revision, ...scenario.script });
  const uses = (op: string) => scenario.steps.some((step) => step.op === op);
  // The TypeScript runtime has no log.
  const log = uses('inspect') && runtime !== 'node' ? path.join(stage.dir, 'driver.log') : undefined;
  const alone = scenario.env || log || uses('end') || uses('drop');
  const env = { ...scenario.env?.(stage.endpoint), FAULT_DRIVER_LOG: log };
  const driver = alone ? startDriver(DRIVERS[runtime], env) : shared;
  const client = stage.dir;
  const cleanUp = () => Promise.all([alone && driver.end('SIGKILL'), stage.stop?.()]);
  signal.addEventListener('abort', cleanUp);
  try {
    if (!scenario.down) await stage.up?.();
    const manifest = {
      format: 1,
      name: SERVER_NAME,
      endpoint: scenario.endpoint ? scenario.endpoint(stage.endpoint) : stage.endpoint,
      protocolVersion: revision,
      ...scenario.manifest,
      tools: [...TOOLS, ...(scenario.manifest?.tools ?? [])],
    };
    const { elicit, layers } = scenario;
    const opened = await driver.send({ op: 'open', client, manifest, sdkDir: stage.dir, elicit, layers }).reply;
    assert.equal(opened.error, undefined);
    await playSteps(scenario.steps, stage, driver, { client, endpoint: manifest.endpoint, log });
    for (const [event, count] of Object.entries(scenario.ledger ?? {})) {
      assertCount(stage.ledger.entries(event).length, count, `\`${event}\` in the ledger`);
    }
    scenario.check?.(stage.ledger);
  } finally {
    if (!alone) await driver.send({ op: 'close', client }).reply;
    await cleanUp();
  }
}

async function playSteps(steps: Case['steps'], stage, driver, { client, endpoint, log }) {
  const background = [];
  const settle = async (sent) => {
    for (const { reply, step, label, sentAt } of sent) {
      checkReply(await reply, step, label);
      if (step.withinMs) assertCount(performance.now() - sentAt, [0, step.withinMs], `milliseconds for ${label}`);
    }
  };
  for (const [index, step] of steps.entries()) {
    switch (step.op) {
      case 'await':
        await until(`${step.count} \`${step.event}\``, () => stage.ledger.entries(step.event).length >= step.count);
        break;
      case 'abort':
        for (const { id } of background) await driver.send({ op: 'abort', target: id }).reply;
        break;
      case 'up':
        await stage.up();
        break;
      case 'gone':
        await processesGone(stage);
        break;
      case 'sleep':
        await sleep(step.ms);
        break;
      case 'drop':
        await driver.send({ op: 'drop', client }).reply;
        break;
      case 'inspect': {
        const { value } = await driver.send({ op: 'inspect', client, tool: 'read', input: endpoint }).reply;
        const logged = log ? fs.readFileSync(log, 'utf8') : '';
        if (log) assert.match(logged, /TRACE .*rmcp/);
        const leaks = `${value}\n${logged}`
          .split('\n')
          .filter((line) => step.hides.some((text) => line.includes(text)));
        assert.deepEqual(leaks, []);
        break;
      }
      case 'end': {
        const status = await driver.end(step.how);
        if (step.how === 'eof') assert.equal(status, 0);
        break;
      }
      default: {
        const { op, tool, input = {}, uri, timeoutMs, maxTries, take, ahead, format, layers, times = 1 } = step;
        const sent = Array.from({ length: times }, () => ({
          ...driver.send({ op, client, tool, input, uri, timeoutMs, maxTries, take, ahead, format, layers }),
          step,
          sentAt: performance.now(),
          label: `step ${index + 1} (${op} ${tool ?? ''})`,
        }));
        if (step.background) background.push(...sent);
        else await settle(sent);
      }
    }
  }
  await settle(background);
}

async function processesGone({ ledger, endpoint }) {
  const starts = ledger.entries('start');
  assert.notEqual(starts.length, 0, 'no server was started');
  for (const { pid } of endpoint.url
    ? [starts[0]]
    : [...starts, ...ledger.entries('grandchild'), ...ledger.entries('wrapper')]) {
    await until(`process ${pid} to end`, async () => !(await isRunning(pid)));
  }
}

function checkReply(reply, step: Request, label: string) {
  const { error } = reply;
  const context = `${label} gave ${JSON.stringify(reply).slice(0, 600)}`;
  assert.equal(reply.aborted, step.aborted, context);
  assert.ok([step.error].flat().includes(error?.kind), `expected ${step.error ?? 'no error'}, but ${context}`);
  if ('value' in step) assert.deepEqual(reply.value, step.value, context);
  if (step.progress !== undefined) assertCount(reply.progress, step.progress, `progress in ${label}`);
  for (const [field, value] of Object.entries(step.raw ?? {})) {
    assert.deepEqual((error ? error.raw : reply.value)?.[field], value, context);
  }
  if (!error) return;
  assert.equal(error.server, SERVER_NAME, context);
  if (step.tool) assert.equal(error.tool, step.tool, context);
  if (step.path !== undefined) assert.equal(error.path, step.path, context);
  for (const field of step.fields ? ERROR_FIELDS : [])
    assert.deepEqual(error[field] ?? undefined, step.fields?.[field], `\`${field}\`: ${context}`);
  const words = `${error.message}\n${error.help ?? ''}`.toLowerCase();
  for (const word of step.says ?? []) assert.ok(words.includes(word.toLowerCase()), `no "${word}": ${context}`);
  for (const secret of step.hides ?? [])
    assert.ok(!JSON.stringify({ ...error, raw: undefined }).includes(secret), `"${secret}" shows: ${context}`);
}

function assertCount(actual: number, expected: Count, what: string) {
  const [least, most] = typeof expected === 'number' ? [expected, expected] : expected;
  assert.ok(actual >= least && actual <= most, `${what}: expected ${JSON.stringify(expected)}, found ${actual}`);
}
