/** The files of the released commit, read from git. */
import fs from 'node:fs';
import path from 'node:path';
import { root, run, succeed, tempDir } from '../support/index.js';

const RELEASE = '72f77b9';

/** Unpacks these paths of the release into a new folder, and gives that folder. */
export async function unpackRelease(...paths: string[]): Promise<string> {
  const archive = path.join(tempDir(), 'release.tar');
  await succeed(run('git', ['archive', '--output', archive, RELEASE, ...paths], { cwd: root }));
  const folder = tempDir();
  await succeed(run('tar', ['-xf', archive], { cwd: folder }));
  return folder;
}

/**
 * A project with the SDK folder that the release generated from the example servers, and the release's manual.
 * That SDK's crates depend on `../runtime/rust`, which here is this checkout's, as it would be after an upgrade.
 */
export async function releasedProject(): Promise<string> {
  const project = await unpackRelease('generated', 'README.md', 'docs');
  fs.symlinkSync(path.join(root, 'runtime'), path.join(project, 'runtime'), 'junction');
  return project;
}
