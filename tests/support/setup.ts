/** A user who runs `toolbind setup`, in a home folder and a project of their own. */
import fs from 'node:fs';
import path from 'node:path';
import { readTree, tempDir, writeFile } from './folders.js';
import { run, succeed } from './process.js';
import { binary, PATH } from './toolbind.js';

export function newUser() {
  const base = tempDir();
  const [home, project] = ['home', 'project'].map((name) => path.join(base, name));
  for (const folder of [home, project]) fs.mkdirSync(folder);
  /** With none of this process's variables, since those could lead to the real user's files. */
  const command = (args: string[], { env = {}, program = binary } = {}) => [
    '-i',
    ...Object.entries({ HOME: home, PATH, ...env }).map(([name, value]) => `${name}=${value}`),
    program,
    ...args,
  ];
  const cli = (args: string[], options: { env?: object; program?: string; cwd?: string; input?: string } = {}) =>
    run('env', command(args, options), { cwd: options.cwd ?? project, input: options.input });
  return {
    base,
    home,
    project,
    state: path.join(home, '.local/state/toolbind'),
    command,
    cli,
    setup: (...flags: string[]) => succeed(cli(['setup', '--yes', ...flags])),
    undo: () => succeed(cli(['setup', '--yes', '--undo'])),
    /** Writes a host's file, under `home/` or `project/`. */
    host: (name: string, mcpServers: object) => writeFile(base, name, `${JSON.stringify({ mcpServers }, null, 2)}\n`),
    files: () => readTree(base),
  };
}

export const read = (file: string): string => fs.readFileSync(file, 'utf8');
/** Reads JSON whose comments have lines of their own. */
export const readJson = (file: string) => JSON.parse(read(file).replace(/^\s*\/\/.*$/gm, ''));
export const serversOf = (file: string): string[] => Object.keys(readJson(file).mcpServers);
/** The file that a host's entry serves. */
export const configOf = (file: string, entry = 'toolbind'): string => readJson(file).mcpServers[entry].args[2];

export function edit(file: string, from: string, to: string): void {
  if (!read(file).includes(from)) throw new Error(`${file} does not have ${from}`);
  fs.writeFileSync(
    file,
    read(file).replace(from, () => to),
  );
}

export function addServer(file: string, name: string, entry: object): void {
  edit(file, '"mcpServers": {', `"mcpServers": {\n    "${name}": ${JSON.stringify(entry)},`);
}
