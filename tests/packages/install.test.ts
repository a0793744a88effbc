/** Each way to install a package runs the demo and `setup`, and the entry that `setup` writes outlasts a cache. */
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { root, writeFile } from '../support/folders.js';
import { succeed } from '../support/process.js';
import { binaryPackage, installer, launcherPackage, User, WINDOWS, wheel } from './user.js';

const FILE_SERVER = path.join(root, 'node_modules/@modelcontextprotocol/server-filesystem/dist/index.js');

/** Each installs toolbind, and gives the command that runs it. */
const WAYS: Record<string, (user: User) => Promise<string[]>> = {
  async 'npm install --global'(user) {
    const prefix = user.folder('npm');
    await succeed(user.run(['npm', 'install', '--global', '--prefix', prefix, launcherPackage, binaryPackage]));
    return [path.join(prefix, WINDOWS ? 'toolbind.cmd' : 'bin/toolbind')];
  },
  async 'pip install'(user) {
    const venv = path.join(user.home, 'venv');
    await succeed(user.run([installer('python'), '-m', 'venv', '--without-pip', venv]));
    await succeed(user.run([installer('python'), '-m', 'pip', '--python', venv, 'install', wheel]));
    return [path.join(venv, WINDOWS ? 'Scripts/toolbind.exe' : 'bin/toolbind')];
  },
  npx: async () => ['npx', '--yes', '--package', launcherPackage, '--package', binaryPackage, 'toolbind'],
  uvx: async () => [installer('uvx'), '--from', wheel, 'toolbind'],
  'pipx run': async () => [installer('pipx'), 'run', '--spec', wheel, 'toolbind'],
};

for (const [way, install] of Object.entries(WAYS)) {
  test(`from ${way}, the demo and setup run, and the entry answers once the cache is gone`, async (t) => {
    const user = new User();
    assert.notEqual((await user.run(['cargo', '--version'])).status, 0);
    const toolbind = await install(user);
    assert.match(await succeed(user.run([...toolbind, 'demo'])), /4 of 23 rooms are in a call/);

    const note = writeFile(user.folder('notes'), 'note.txt', 'still here');
    const files = { command: process.execPath, args: [FILE_SERVER, path.dirname(note)] };
    const hostFile = writeFile(user.project, '.mcp.json', JSON.stringify({ mcpServers: { files } }));
    await succeed(user.run([...toolbind, 'setup', '--config', hostFile, '--yes']));
    const { mcpServers } = JSON.parse(fs.readFileSync(hostFile, 'utf8'));
    assert.deepEqual(Object.keys(mcpServers), ['toolbind']);

    const { command, args, env } = mcpServers.toolbind;
    assert.ok(path.isAbsolute(command), command);
    fs.rmSync(user.cache, { recursive: true });
    const host = new Client({ name: 'host', version: '1' });
    await host.connect(new StdioClientTransport({ command, args, cwd: user.project, env: { ...user.env, ...env } }));
    t.after(() => host.close());
    const code = `(await files.readTextFile({ path: ${JSON.stringify(note)} })).content`;
    const { content } = await host.callTool({ name: 'execute', arguments: { code } });
    assert.deepEqual(content, [{ type: 'text', text: 'still here' }]);
  });
}
