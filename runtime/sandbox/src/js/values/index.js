/** `toolbind.store` and `toolbind.load`. Each is a request to the host, which has the store. */
import { largestValue, send } from 'toolbind:host';
import { bigIntegerTools, McpError, nextRequestId, wasRounded } from '../client.js';
import { waiting } from '../main.js';
import { decode, encode, Refusal } from './codec.js';

/** Longer than any handle, so that the host is not sent a whole value that was passed by mistake. */
const LONGEST_HANDLE = 100;

/**
 * Makes the errors of one call. It captures the stack now, so that a later error can point at the script's line.
 * @param {string} tool
 */
function errorsOf(tool) {
  const { stack } = new Error();
  /** @param {import('toolbind:host').CallError} fields */
  return (fields) => {
    const error = new McpError(fields.kind, { server: 'toolbind', tool }, fields.text, fields);
    return Object.defineProperty(error, 'stack', { value: stack, writable: true, configurable: true });
  };
}

/** @param {'store' | 'load'} name @param {object} fields @returns {Promise<import('toolbind:host').Reply>} */
function ask(name, fields) {
  const id = nextRequestId();
  return new Promise((resolve) => {
    waiting.set(id, (reply) => {
      waiting.delete(id);
      resolve(reply);
    });
    send(JSON.stringify({ [name]: { id, ...fields } }));
  });
}

/** @param {unknown} value @param {unknown[]} more The call's further arguments. */
export async function store(value, more) {
  const failure = errorsOf('store');
  // `store('name', value)` would keep the name and lose the value. `list.map(toolbind.store)` passes three arguments.
  if (typeof value === 'string' && more.length === 1) {
    const help = 'write `const handle = await toolbind.store(value)`, and pass that handle to `toolbind.load`';
    throw failure({ kind: 'invalid_arguments', text: 'not stored: it takes only the value, with no name', help });
  }
  let json;
  try {
    json = encode(value, largestValue(), wasRounded);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    throw failure({ kind: 'invalid_arguments', text: error.message, help: error.help });
  }
  const reply = await ask('store', { json });
  if (reply.error) throw failure(reply.error);
  return reply.value;
}

/** @param {unknown} handle */
export async function load(handle) {
  const failure = errorsOf('load');
  if (typeof handle !== 'string') {
    const help = 'pass the string that `await toolbind.store(value)` gave';
    throw failure({ kind: 'invalid_arguments', text: 'the handle is not a string', help });
  }
  const reply = await ask('load', { handle: handle.slice(0, LONGEST_HANDLE).toWellFormed() });
  if (reply.error) throw failure(reply.error);
  const { encoding, json } = /** @type {{ encoding: 'tagged' | 'json', json: string }} */ (reply.value);
  try {
    if (encoding === 'tagged') return decode(json, noteRounded);
    return reply.json === undefined ? JSON.parse(json) : parseWithBigIntegers(json);
  } catch (error) {
    if (!(error instanceof SyntaxError || error instanceof TypeError)) throw error;
    throw failure({ kind: 'decode', text: 'the stored value is damaged' });
  }
}

/** Keeps a wrong id from being sent as an argument, as in the script that first got it. @param {number} number */
function noteRounded(number) {
  bigIntegerTools().rounded.noteNumber(number);
}

/**
 * Reads a printed result, where a BigInt and a number look alike. If some integer has digits that no number prints, the
 * script had BigInts. Otherwise it had numbers, which may have been rounded.
 * @param {string} json
 */
function parseWithBigIntegers(json) {
  const { bigIntegers, parseExactly } = bigIntegerTools();
  const integers = [...bigIntegers(json)].filter(({ inString }) => !inString).map(({ digits }) => digits);
  if (integers.some((digits) => String(Number(digits)) !== digits)) return parseExactly(json);
  for (const digits of integers) noteRounded(Number(digits));
  return JSON.parse(json);
}
