/** Importing this module makes the runtime use Node's own modules. */
import { AsyncResource } from 'node:async_hooks';
import { existsSync } from 'node:fs';
import { isAbsolute, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { type InContext, type Processes, setPlatform } from '../platform.js';
import { nodeRequest } from './exchange.js';
import { inheritedVariables, noteNetworkVariables } from './inherited.js';
import { findParsers } from './parsers.js';
import { StdioTransport } from './stdio.js';

const processes: Processes = {
  inheritedVariables,
  folder: (sdkDir, cwd) => resolve(fileURLToPath(sdkDir), cwd),
  start: (endpoint) => new StdioTransport(endpoint),
};

function captureContext(): InContext {
  const resource = new AsyncResource('McpContext');
  return (run) => resource.runInAsyncScope(run);
}

setPlatform({
  variable: (name) => process.env[name],
  noteNetworkVariables,
  request: nodeRequest,
  processes: () => processes,
  isExistingPath: (text) => isAbsolute(text) && existsSync(text),
  findParsers,
  byteLength: (text) => Buffer.byteLength(text),
  nextTurn: (callback) => void setImmediate(callback),
  captureContext,
  // Node can't make an empty context. The one in which a program loads its modules comes closest.
  detached: captureContext(),
  warn: (message, name) => process.emitWarning(message, name),
});
