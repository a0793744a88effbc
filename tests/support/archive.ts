/** Sets up `tests/servers/archive.mjs`, a server with prompts and resources. */
import fs from 'node:fs';
import path from 'node:path';
import { root, tempDir, writeFile } from './folders.js';

export interface Archive {
  prompts?: object[];
  resources?: object[];
  resourceTemplates?: object[];
  unlisted?: object[];
  content?: object[];
  broken?: string;
  silent?: string;
  unknown?: string;
  unknownWithoutId?: string;
  slow?: string;
  restless?: boolean;
  ttlMs?: number;
}

export function archiveServer(archive: Archive) {
  const dir = tempDir();
  const log = writeFile(dir, 'log', '');
  const requests = writeFile(dir, 'requests', '');
  /** Replaces these parts of the first archive, in one step, since the server may be reading it. */
  function change(parts: Archive): void {
    const draft = writeFile(dir, 'draft.json', JSON.stringify({ ...archive, ...parts }));
    fs.renameSync(draft, path.join(dir, 'archive.json'));
  }
  change({});
  return {
    entry: { command: process.execPath, args: [path.join(root, 'tests/servers/archive.mjs'), dir] },
    change,
    breakDown: () => fs.rmSync(path.join(dir, 'archive.json')),
    /** How many requests with this method it has had. */
    count(method: string): number {
      const lines = fs.readFileSync(requests, 'utf8').split('\n');
      return lines.filter((line) => line === method).length;
    },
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
