/** The task of the official example server, which takes four seconds, by every way in, and the setting `task`. */
import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { OLDER } from '../faults/case.js';
import { createStage } from '../faults/stage.js';
import { configFlags, connectHost, editConfig, generateSdk, runScript, succeed, toolbind } from '../support/index.js';
import { referenceServer, startEverything } from '../support/servers.js';

const [command, ...args] = referenceServer('everything');
const SNAKE = { action: 'accept', content: { interpretation: 'snake' } };

describe("the example server's task", { concurrency: true }, () => {
  it('gives its report to `call`', async () => {
    const call = ['call', 'simulate-research-query', '{"topic": "tides"}', '--text', '--', command, ...args];
    assert.match(await succeed(toolbind(call)), /^# Research Report: tides\n/);
  });

  it('runs in a script through `serve`, and its question reaches the host', async (t) => {
    const host = await connectHost(t, configFlags({ everything: { command, args } }), { onElicit: () => SNAKE });
    const { text } = await host.execute(`
      const stages = [];
      const onProgress = ({ message }) => stages.push(message);
      const report = await everything.simulateResearchQuery({ topic: 'python', ambiguous: true }, { onProgress });
      return [report.split('\\n')[0], ...stages].join('; ');`);
    assert.match(text, /^# Research Report: python \(snake\); .*Requesting clarification/);
  });

  it('runs on Node over HTTP, with its question and its stages', async (t) => {
    const server = await startEverything();
    t.after(server.stop);
    const sdk = await generateSdk(['--lang', 'ts', '--name', 'everything', '--url', server.url]);
    const script = `
      import { closeMcp, configureMcp } from './client.js';
      import * as everything from './servers/everything/index.js';

      configureMcp('everything', { onElicit: () => (${JSON.stringify(SNAKE)}) });
      const stages: unknown[] = [];
      const input = { topic: 'python', ambiguous: true };
      const report = await everything.simulateResearchQuery.text(input, { onProgress: (it) => stages.push(it.message) });
      console.log([report.split('\\n')[0], ...stages].join('; '));
      await closeMcp();`;
    assert.match(
      await succeed(runScript(sdk, script)),
      /^# Research Report: python \(snake\); .*Requesting clarification/,
    );
  });
});

it('the setting `task` reaches `call` and generated code, and is refused for a tool that lists no task', async () => {
  const { endpoint } = await createStage('stdio', { revision: OLDER, tasks: true });
  const sdk = await generateSdk(['--lang', 'ts', '--name', 'faulty', '--', endpoint.command, ...endpoint.args]);
  const input = JSON.stringify({ polls: [{ status: 'completed' }] });
  const call = (tool: string) => toolbind(['call', `faulty.${tool}`, input, '--sdk', sdk]);
  assert.deepEqual(JSON.parse(await succeed(call('task:optional'))), { ranAs: 'call' });

  editConfig(sdk, { settings: { faulty: { tools: { 'task:optional': { task: true }, write: { task: true } } } } });
  await generateSdk([], sdk);
  assert.deepEqual(JSON.parse(await succeed(call('task:optional'))), { ranAs: 'task' });
  assert.match((await call('write')).stderr, /the server offers no task for it/);
  const script = `
    import { callMcpTool } from './client.js';
    console.log(JSON.stringify(await callMcpTool('faulty', 'task:optional', ${input})));`;
  assert.deepEqual(JSON.parse(await succeed(runScript(sdk, script))), { ranAs: 'task' });
});
