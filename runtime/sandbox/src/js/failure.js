/** Builds the report for each way in which a script can fail. */
import { fail, load } from 'toolbind:host';
import { loop } from './main.js';

const NO_HOST = 'the sandbox has no files, network, processes or packages; all of those go through tools';
const LAZY = 'if this is from `.items()` or `.pages()`, read it with `for await` or `await Array.fromAsync(...)`';
/** @type {Record<string, string>} */
const MISSING_GLOBALS = {
  Buffer: 'use TextEncoder, TextDecoder, atob, btoa or Uint8Array',
  Temporal: 'use Date, and Intl.DateTimeFormat with a `timeZone`',
  crypto: 'there is only Math.random',
  fetch: NO_HOST,
  process: `${NO_HOST}. To end early, return or throw`,
  require: NO_HOST,
};

export function stalled() {
  const message = 'the script waits for a promise that never settles: no call or timer is left that could settle it';
  return report({ kind: 'stalled', message });
}

/** @param {unknown} thrown @param {'thrown' | 'syntax'} [kind] */
export function uncaught(thrown, kind = 'thrown') {
  const offset = loop.lastThrow && Object.is(loop.lastThrow[0], thrown) ? loop.lastThrow[1] : undefined;
  if (!(thrown instanceof Error)) return report({ kind, message: `Uncaught ${describe(thrown)}`, offset });
  if (thrown instanceof RangeError && /^(invalid string length|string too long)$/.test(thrown.message))
    return report({ kind: 'memory' });

  const frame = /\bscript:(\d+):(\d+)/.exec(String(thrown.stack))?.slice(1).map(Number);
  const { McpError, hasPaged } = /** @type {typeof import('./client.js')} */ (load('client.js'));
  if (thrown instanceof McpError) {
    const message = `McpError (${thrown.kind}): ${thrown.message}`;
    return report({ kind: { call: thrown.kind }, message, help: thrown.help, frame, offset });
  }
  const cause = thrown.cause === undefined ? '' : `\n  caused by: ${describe(thrown.cause)}`;
  return report({ kind, message: describe(thrown) + cause, help: helpFor(thrown, hasPaged), frame, offset });
}

/** @param {Error} error @param {boolean} hasPaged @returns {string | undefined} */
function helpFor(error, hasPaged) {
  if (hasPaged && error instanceof TypeError && /not iterable|not a function/.test(error.message)) return LAZY;
  if (error instanceof RangeError && /call stack/.test(error.message)) return 'look for a recursion that never ends';
  const name = error instanceof ReferenceError ? /^(\w+) is not defined/.exec(error.message)?.[1] : undefined;
  return name !== undefined && Object.hasOwn(MISSING_GLOBALS, name) ? MISSING_GLOBALS[name] : undefined;
}

/** @param {unknown} value @returns {string} */
function describe(value) {
  return value instanceof Error ? `${value.name}: ${value.message}` : load('web/inspect.js').inspect(value);
}

/** @param {object} fields */
function report(fields) {
  const wellFormed = (/** @type {string} */ _, /** @type {unknown} */ value) =>
    typeof value === 'string' ? value.toWellFormed() : value;
  return fail(JSON.stringify({ message: '', ...fields }, wellFormed));
}
