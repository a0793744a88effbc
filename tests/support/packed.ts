/** An SDK as `npm pack` packs it, in a project somewhere else. */
import fs from 'node:fs';
import path from 'node:path';
import { tempDir, writeFile } from './folders.js';
import { run, succeed } from './process.js';
import { PATH } from './toolbind.js';

/** Packs an SDK's `typescript/` folder, and gives the path of the archive. */
export async function packSdk(sdk: string): Promise<string> {
  const destination = tempDir();
  const args = ['pack', '--offline', '--no-update-notifier', '--pack-destination', destination];
  await succeed(run('npm', args, { cwd: path.join(sdk, 'typescript'), env: { PATH } }));
  return path.join(destination, fs.readdirSync(destination)[0]);
}

/** A new project with the archive unpacked where npm would put it. Its dependencies are the checkout's. */
export async function projectWith(archive: string, name: string, type = 'module'): Promise<string> {
  const project = tempDir();
  writeFile(project, 'package.json', JSON.stringify({ name: 'theirs', type }));
  const folder = path.join(project, 'node_modules', name);
  fs.mkdirSync(folder, { recursive: true });
  await succeed(run('tar', ['-xzf', archive, '-C', folder, '--strip-components=1']));
  return project;
}
