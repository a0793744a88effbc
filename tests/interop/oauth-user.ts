import { PATH, run, toolbind } from '../support/index.js';
import { advisedCommand, BROWSER } from '../support/oauth.js';

const MOST_LOGINS = 3;
const url = process.argv.at(-1) ?? '';
const context = JSON.parse(process.env.MCP_CONFORMANCE_CONTEXT ?? '{}');
const env = { BROWSER, SECRET: context.client_secret ?? '', PATH };

// What the suite tells a client of its own identity. The metadata URL is only compared, never fetched.
const flags = [
  context.client_id ? `--client-id '${context.client_id}' --client-secret-env SECRET` : '',
  process.env.MCP_CONFORMANCE_SCENARIO === 'auth/basic-cimd'
    ? '--client-metadata-url https://conformance-test.local/client-metadata.json'
    : '',
].join(' ');

const call = () => toolbind(['call', 'test-tool', '--url', url]);
let outcome = await call();
for (let logins = 0; logins < MOST_LOGINS && advisedCommand(outcome.stderr); logins++) {
  outcome = await run('sh', ['-c', `${advisedCommand(outcome.stderr)} ${flags}`], { env, timeoutMs: 20_000 });
  if (outcome.status === 0) outcome = await call();
}
console.error(outcome.stderr);
process.exitCode = outcome.status ?? 1;
