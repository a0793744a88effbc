/** A user who has Node and Python, but no Rust, no checkout and no registry. */
import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { after } from 'node:test';
import type { Outcome } from '../support/process.js';

export const WINDOWS = process.platform === 'win32';

function fromRunner(variable: string): string {
  const value = process.env[variable];
  assert.ok(value, `${variable} is not set: start this test with tests/packages/run`);
  return value;
}

function packed(pattern: RegExp): string {
  const folder = fromRunner('PACKAGES');
  const names = fs.readdirSync(folder).filter((name) => pattern.test(name));
  assert.equal(names.length, 1, `${folder} must have one file that matches ${pattern}`);
  return path.join(folder, names[0]);
}

export const platform = `${process.platform}-${process.arch}`;
export const launcherPackage = packed(/^toolbind-\d.*\.tgz$/);
export const binaryPackage = packed(new RegExp(`^toolbind-${platform}-.*\\.tgz$`));
export const wheel = packed(/\.whl$/);

/** The path of python, uv, uvx or pipx. */
export const installer = (name: string) => path.join(fromRunner('PYTHON_INSTALLERS'), WINDOWS ? `${name}.exe` : name);

// Not `tempDir`, from which the checkout's npm packages can be found. The space tests the quoting of paths.
const base = fs.realpathSync.native(fs.mkdtempSync(path.join(os.tmpdir(), 'toolbind packages-')));
after(() => fs.rmSync(base, { recursive: true, force: true, maxRetries: 5 }));

/** The folders of a PATH with Node and a shell. On Unix they are linked into a new one, since cargo may lie beside them. */
function barePath(): string[] {
  if (WINDOWS) return [path.dirname(process.execPath), path.join(process.env.SystemRoot as string, 'System32')];
  const bin = path.join(base, 'bin');
  fs.mkdirSync(bin);
  for (const name of ['node', 'npm', 'npx', 'sh']) {
    const places = (process.env.PATH as string).split(path.delimiter).map((folder) => path.join(folder, name));
    const found = places.find((file) => fs.existsSync(file));
    assert.ok(found, `${name} is not on PATH`);
    fs.symlinkSync(found, path.join(bin, name));
  }
  return [bin];
}
const PATH = barePath().join(path.delimiter);

export class User {
  readonly home = fs.mkdtempSync(path.join(base, 'home-'));
  readonly project = this.folder('project');
  /** Where every package manager keeps its cache. Its name does not give that away. */
  readonly cache = this.folder('downloads');
  /** The whole environment. Nothing in it leads to the real user's files. */
  readonly env: Record<string, string> = {
    PATH,
    HOME: this.home,
    TMPDIR: this.folder('tmp'),
    npm_config_cache: path.join(this.cache, 'npm'),
    npm_config_offline: 'true',
    npm_config_update_notifier: 'false',
    PIP_NO_INDEX: '1',
    PIP_DISABLE_PIP_VERSION_CHECK: '1',
    PIPX_HOME: path.join(this.cache, 'pipx'),
    UV_CACHE_DIR: path.join(this.cache, 'uv'),
    UV_OFFLINE: '1',
    UV_PYTHON: installer('python'),
    ...(WINDOWS && {
      SystemRoot: process.env.SystemRoot as string,
      ComSpec: process.env.ComSpec as string,
      PATHEXT: process.env.PATHEXT as string,
      USERPROFILE: this.home,
      APPDATA: this.folder('AppData/Roaming'),
      LOCALAPPDATA: this.folder('AppData/Local'),
      TEMP: this.folder('tmp'),
    }),
  };

  folder(name: string): string {
    const folder = path.join(this.home, name);
    fs.mkdirSync(folder, { recursive: true });
    return folder;
  }

  /** Runs a command in the project. */
  run(command: string[], input = ''): Promise<Outcome> {
    // npm's programs are batch files on Windows, which only a shell can start.
    const quoted = command.map((word) => (/^[\w.-]+$/.test(word) ? word : `"${word}"`));
    const [program, ...args] = WINDOWS ? quoted : command;
    const options = { cwd: this.project, env: this.env, shell: WINDOWS, timeout: 240_000 };
    return new Promise((resolve) => {
      const child = execFile(program, args, options, (error, stdout, stderr) =>
        resolve({ status: child.exitCode, stdout, stderr: stderr || (error?.message ?? '') }),
      );
      child.stdin?.on('error', () => {}).end(input);
    });
  }
}
