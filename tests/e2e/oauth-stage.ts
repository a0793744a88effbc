/** What the OAuth tests start from. */
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { binary, PATH, root, run, succeed, tempDir } from '../support/index.js';
import { advisedCommand, BROWSER, Provider } from '../support/oauth.js';

/** A provider, and a user with a token folder of their own. No output of theirs may show a token. */
export async function stage(t) {
  const provider = await Provider.start(t);
  const home = path.join(tempDir(), 'home');
  const env = { TOOLBIND_HOME: home, BROWSER, PATH };
  const program = async (command, args, options = {}) => {
    const outcome = await run(command, args, { timeoutMs: 30_000, ...options, env: { ...env, ...options.env } });
    assert.doesNotMatch(outcome.stdout + outcome.stderr, /secret-[0-9a-f]{8}|own-client-secret/);
    return outcome;
  };
  const cli = (args, options) => program(binary, args, options);
  const folder = path.join(home, 'tokens');
  const files = () => (fs.existsSync(folder) ? fs.readdirSync(folder).filter((name) => name.endsWith('.json')) : []);
  const file = () => path.join(folder, files()[0]);
  return {
    provider,
    env,
    program,
    cli,
    folder,
    files,
    file,
    login: (...flags) => cli(['login', '--url', provider.url, ...flags]),
    call: (tool = 'read') => cli(['call', tool, '--url', provider.url]),
    follow: (refused, options) => succeed(program('sh', ['-c', advisedCommand(refused.stderr) ?? 'false'], options)),
    async sdk() {
      const sdk = path.join(tempDir(), 'sdk');
      await succeed(cli(['--url', provider.url, '--out', sdk, '--runtime', path.join(root, 'runtime/rust')]));
      return sdk;
    },
    /** Makes the stored token this much older. */
    age(seconds) {
      const grant = JSON.parse(fs.readFileSync(file(), 'utf8'));
      grant.tokens.received_at -= seconds;
      fs.writeFileSync(file(), JSON.stringify(grant));
    },
  };
}

export function assertFails(outcome, status, message) {
  assert.match(outcome.stderr, message);
  assert.equal(outcome.status, status);
}
