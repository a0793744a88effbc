import { bytesOf } from '../bytes.js';
import { Fault } from '../fault.js';
import type { Platform } from '../platform.js';
import { fetchRequest } from './request.js';

type WithProcess = { process?: { env?: Record<string, string | undefined> } };

/** A platform with `fetch` and no more, such as Workers. */
export const webPlatform: Platform = {
  variable(name) {
    try {
      return (globalThis as WithProcess).process?.env?.[name];
    } catch {
      // Deno throws for a variable that the program has no permission to read.
      return undefined;
    }
  },
  noteNetworkVariables() {},
  request: fetchRequest,
  processes() {
    throw new Fault('unreachable', "this server is a command, and the `fetch` entry can't start a process", {
      help: 'give the server a `url` with configureMcp or connect, or import the entry for Node',
    });
  },
  isExistingPath: () => false,
  findParsers: () => [],
  byteLength: (text) => bytesOf(text).length,
  nextTurn: (callback) => void setTimeout(callback, 0),
  // The web has no standard API for async contexts.
  captureContext: () => (run) => run(),
  detached: (run) => run(),
  warn: (message, name) => console.warn(`${name}: ${message}`),
};
