/** Sets up `tests/servers/archive.mjs`, a server with prompts and resources. */
import fs from 'node:fs';
import path from 'node:path';
import { root, tempDir, writeFile } from './folders.js';

export interface Archive {
  prompts?: object[];
  resources?: object[];
  resourceTemplates?: object[];
  broken?: string;
  silent?: string;
  unknown?: string;
  unknownWithoutId?: string;
}

export function archiveServer(archive: Archive) {
  const dir = tempDir();
  const log = writeFile(dir, 'log', '');
  /** Replaces these parts of the first archive. */
  const change = (parts: Archive) => writeFile(dir, 'archive.json', JSON.stringify({ ...archive, ...parts }));
  change({});
  return {
    entry: { command: process.execPath, args: [path.join(root, 'tests/servers/archive.mjs'), dir] },
    change,
    breakDown: () => fs.rmSync(path.join(dir, 'archive.json')),
    /** Its starts and fetches since this was last asked. */
    news(): string[] {
      const lines = fs.readFileSync(log, 'utf8').split('\n').filter(Boolean);
      fs.writeFileSync(log, '');
      return lines;
    },
  };
}

/** A prompt with one message from the user. */
export function promptOf(name: string, content: object, ...argumentNames: string[]) {
  const parameters = argumentNames.map((name) => ({ name, required: true }));
  return { name, description: `The prompt ${name}`, arguments: parameters, messages: [{ role: 'user', content }] };
}
