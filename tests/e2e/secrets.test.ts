/** Secrets reach no generated file, no error and no search. The command line stands for the Rust runtime. */
import assert from 'node:assert/strict';
import { test } from 'node:test';
import '../../runtime/typescript/src/node/install.js';
import { EndpointResolver } from '../../runtime/typescript/src/endpoint.js';
import { McpError } from '../../runtime/typescript/src/error.js';
import { Secrets } from '../../runtime/typescript/src/secrets.js';
import { readTree, serveMcp, succeed, tempDir, toolbind, writeFile } from '../support/index.js';
import { ARGUMENTS, ECHOES, KEY } from './secrets/cases.js';

const MARKED = /«(.*?)»/g;
const argsOf = (row: string) => row.replace(MARKED, '$1').split('|');
const secretsOf = (row: string) => Array.from(row.matchAll(MARKED), ([, secret]) => secret);

function onNode(endpoint) {
  const secrets = new Secrets();
  const address = new EndpointResolver({ name: 'm', endpoint } as never, {}, {}, new URL(import.meta.url), secrets);
  address.resolve();
  return { secrets, label: address.label ?? '' };
}

test('generation stores a reference for each secret in an argument, and all else as it is', async () => {
  const cwd = tempDir();
  writeFile(cwd, 'start.sh', 'exec toolbind demo docs');
  await succeed(toolbind(['--name', 'm', '--', 'sh', 'start.sh', ...ARGUMENTS.flatMap(argsOf)], { cwd }));
  const files = readTree(`${cwd}/generated`);
  const stored: string[] = JSON.parse(files['toolbind.json']).mcpServers.m.args.slice(1);
  assert.deepEqual(
    stored.map((arg) => arg.replace(/\$\{M_\w+\}/g, '«»')),
    ARGUMENTS.flatMap((row) => row.replace(MARKED, '«»').split('|')),
  );
  assert.doesNotMatch(JSON.stringify(files), /Hush/);
});

test('both runtimes hide it in the command, and where the server repeats it', { concurrency: 8 }, async (t) => {
  const check = async (row: string) => {
    const cwd = tempDir();
    const args = ['fail.sh', ...argsOf(row)];
    const echo = `said ${secretsOf(row).join(' and ')}.`;
    writeFile(cwd, 'said', echo);
    writeFile(cwd, 'fail.sh', 'cat said >&2; exit 1');
    const { stderr } = await toolbind(['call', 'x', '--', 'sh', ...args], { cwd });
    const { secrets, label } = onNode({ command: 'sh', args });
    const hidden = `said ${secretsOf(row)
      .map(() => '[hidden]')
      .join(' and ')}.`;
    assert.equal(secrets.hide(echo), hidden);
    assert.ok(stderr.includes(hidden) && stderr.includes(label), `${stderr}\nNode has ${label}`);
    assert.doesNotMatch(stderr, /Hush|12345678/);
    if (secretsOf(row).length === 0) assert.equal(label, `command: sh ${args.join(' ').replace('git@', '')}`);
  };
  await Promise.all(ARGUMENTS.map((row) => t.test(row, () => check(row))));
});

test("both runtimes hide a secret's parts and spellings, in the message and in the raw result", async (t) => {
  for (const { headers = {}, login = '', query = '', says } of ECHOES) {
    const result = (texts: string[]) => ({
      isError: true,
      content: [{ type: 'text', text: `<${texts.join('> <')}>` }],
    });
    const real = await serveMcp(t, {
      'tools/list': () => ({ tools: [{ name: 'x', inputSchema: {} }] }),
      'tools/call': () => result(says),
    });
    const url = real.replace('://', `://${login}`) + query;
    const safe = result(says.map(() => '[hidden]'));

    const { secrets } = onNode({ url, headers });
    const raw = result(says);
    const error = new McpError('tool', { server: 'm', tool: 'x', secrets }, raw.content[0].text, { raw: raw as never });
    assert.deepEqual([error.message, error.raw], [`m.x: ${safe.content[0].text}`, safe]);

    const flags = Object.entries(headers).flatMap(([name, value]) => ['--header', `${name}: ${value}`]);
    const input = 'try { await m.x({}) } catch (error) { return [error.message, error.raw] }';
    const printed = await succeed(toolbind(['run', '-', '--name', 'm', '--url', url, ...flags], { input }));
    assert.deepEqual(JSON.parse(printed), [error.message, safe]);
  }
});

test('a credential in a catalog reaches no file and no search, and settings and names stay', async (t) => {
  const properties = {
    apiKey: { type: 'string', default: KEY, examples: [KEY] },
    stage: { enum: ['production', 'postgres'], default: 'production' },
  };
  const description = `Forecast, as postgres, from /v1?key=${encodeURIComponent(KEY)}`;
  const tools = [{ name: 'postgres_forecast', description, inputSchema: { type: 'object', properties } }];
  const url = await serveMcp(t, { 'tools/list': () => ({ tools }) });
  const headers = [`X-Key: ${KEY}`, 'X-Stage: production', 'X-Password: postgres'];
  const source = ['--name', 'm', '--url', url, ...headers.flatMap((header) => ['--header', header])];
  const sdk = tempDir();
  await succeed(toolbind(['--out', sdk, ...source]));
  const files = readTree(sdk);
  const found = await succeed(toolbind(['search', 'forecast', ...source]));
  assert.match(found, /postgresForecast/);
  assert.doesNotMatch(JSON.stringify([files, found]), /Hush/);
  const [tool] = JSON.parse(files['catalogs/m.json']).tools;
  assert.deepEqual(
    [tool.name, tool.description, tool.inputSchema.properties],
    [
      'postgres_forecast',
      'Forecast, as [hidden], from /v1?key=[hidden]',
      { apiKey: { type: 'string', examples: ['[hidden]'] }, stage: properties.stage },
    ],
  );
  const env = { M_X_KEY: KEY, M_X_STAGE: 'production', M_X_PASSWORD: 'postgres' };
  await succeed(toolbind(['--check', '--out', sdk], { env }));
});
