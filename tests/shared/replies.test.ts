/** Each reply of ../shared/everyday gives the data and text that it states: in Rust, on Node, in the sandbox and in `call`. */
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { startDriver } from '../faults/driver.js';
import { DRIVERS } from '../faults/runtimes.js';
import { generateSdk, root, serveMcp, toolbind } from '../support/index.js';

const read = (...steps) => JSON.parse(fs.readFileSync(path.join(...steps), 'utf8'));
const EVERYDAY = path.join(root, '../shared/everyday');
const REPLIES = read(EVERYDAY, 'replies.json');

/** A tool for each reply, with the output schema of the real tool that gave it. */
function definition({ from }, index) {
  const tool = { name: `reply${index}`, inputSchema: { type: 'object' } };
  if (!from) return tool;
  const [server, name] = from.split('.');
  const { outputSchema } = read(EVERYDAY, `catalogs/${server}.json`).tools.find((each) => each.name === name);
  return { ...tool, outputSchema };
}

test('everyday replies', async (t) => {
  const url = await serveMcp(t, {
    'tools/list': () => ({ tools: REPLIES.map(definition) }),
    'tools/call': ({ name }) => REPLIES[Number(String(name).slice('reply'.length))].result,
  });
  const sdk = await generateSdk(['--lang', 'rust', '--name', 'everyday', '--url', url]);
  const manifest = read(sdk, 'rust/everyday/src/manifest.json');

  const callers = {
    async call(op, tool, format) {
      const flags = [`--${op}`, ...(format ? ['--format', format] : [])];
      const { status, stdout, stderr } = await toolbind(['call', tool, '--sdk', sdk, ...flags]);
      if (status !== 0) return { error: { message: stderr } };
      return { value: op === 'data' ? JSON.parse(stdout) : stdout.replace(/\n$/, '') };
    },
  };
  for (const [runtime, commandLine] of Object.entries(DRIVERS)) {
    const driver = startDriver(commandLine);
    t.after(() => driver.end('SIGKILL'));
    await driver.send({ op: 'open', client: 'one', manifest, sdkDir: sdk }).reply;
    callers[runtime] = (op, tool, format) => driver.send({ op, client: 'one', tool, input: {}, format }).reply;
  }

  for (const [runtime, call] of Object.entries(callers)) {
    for (const [index, reply] of REPLIES.entries()) {
      await t.test(`${runtime}: ${reply.name}`, async () => {
        assert.ok(['data', 'fails', 'text'].some((key) => key in reply));
        const tool = `reply${index}`;
        if ('text' in reply) assert.equal((await call('text', tool)).value, reply.text);
        if (!('data' in reply || 'fails' in reply)) return;
        const { value, error } = await call('data', tool, reply.format);
        if ('data' in reply) return assert.deepEqual(error ?? value, reply.data);
        assert.ok(error?.message.includes(reply.fails), JSON.stringify(error ?? value));
        if (runtime !== 'call') assert.equal(error.kind, 'decode');
      });
    }
  }
});
