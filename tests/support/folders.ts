/** The checkout, and temporary folders outside it. */
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { fileURLToPath } from 'node:url';

export const root = fileURLToPath(new URL('../..', import.meta.url));
export const targetDir = path.resolve(root, process.env.CARGO_TARGET_DIR ?? 'target');

const made: string[] = [];
process.on('exit', () => {
  for (const dir of made) fs.rmSync(dir, { recursive: true, force: true });
});

/** A new folder, removed at exit. Scripts anywhere under it find the checkout's npm packages. */
export function tempDir(): string {
  const base = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'toolbind-test-')));
  made.push(base);
  fs.symlinkSync(path.join(root, 'node_modules'), path.join(base, 'node_modules'), 'junction');
  const dir = path.join(base, 'work');
  fs.mkdirSync(dir);
  return dir;
}

/** Writes a file, with the folders above it, and gives its path. */
export function writeFile(dir: string, name: string, text: string): string {
  const file = path.join(dir, name);
  fs.mkdirSync(path.dirname(file), { recursive: true });
  fs.writeFileSync(file, text);
  return file;
}

/** The text of every file under a folder, by relative path. Links are not followed. */
export function readTree(dir: string, prefix = ''): Record<string, string> {
  const files: Record<string, string> = {};
  for (const entry of fs.readdirSync(dir, { withFileTypes: true })) {
    const file = path.join(dir, entry.name);
    if (entry.isDirectory()) Object.assign(files, readTree(file, `${prefix}${entry.name}/`));
    else if (entry.isFile()) files[prefix + entry.name] = fs.readFileSync(file, 'utf8');
  }
  return files;
}

// No program that a test starts may read or write the real user's tokens, stored values or history.
process.env.TOOLBIND_HOME = tempDir();
