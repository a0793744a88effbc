/** The task of the official example server, which takes four seconds, by every way in. */
import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { configFlags, connectHost, generateSdk, runScript, succeed, toolbind } from '../support/index.js';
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
