/** The server of tests/servers/recorder.mjs, which tells what reached it. */
import path from 'node:path';
import { root } from './folders.js';

/** As an entry of `mcpServers`. */
export const RECORDER = { command: process.execPath, args: [path.join(root, 'tests/servers/recorder.mjs')] };
/** As the last flags of a command. */
export const RECORDER_FLAGS = ['--', RECORDER.command, ...RECORDER.args];
