/** Checks and copies what a request carries beside its arguments: HTTP headers, and MCP's `_meta`. */
import { copyArguments, type UnsendableInput } from './arguments.js';
import { type CallTarget, McpError } from './error.js';
import { describeType, isObject, type JsonObject } from './json.js';
import type { RoundedIntegers } from './rounded.js';

/** Headers that have been checked, with their names in lower case. */
export type HeaderFields = Readonly<Record<string, string>>;

export interface Extras {
  headers?: HeaderFields | undefined;
  meta?: JsonObject | undefined;
}

const HEADER_NAME = /^[\w!#$%&'*+.^`|~-]+$/;
const HEADER_VALUE = /^[\t\x20-\x7e]*$/;
/** The client writes these itself. Another value could break the request, or put it on someone else's session. */
const PROTOCOL_HEADER = /^(accept|connection|content-(length|type)|host|last-event-id|mcp-.*|transfer-encoding)$/;
const PROTOCOL_META = /^(progressToken|io\.modelcontextprotocol\/(clientCapabilities|clientInfo|protocolVersion))$/;

/** Adds a copy of `given` to `base`. It is copied at once, since a program may reuse its objects for the next tenant. */
export function addExtras(
  target: CallTarget,
  base: Extras,
  given: { headers?: unknown; meta?: unknown } | undefined,
  rounded: RoundedIntegers,
): Extras {
  const { headers, meta } = given ?? {};
  return {
    headers: headers === undefined ? base.headers : { ...base.headers, ...copyHeaders(target, headers) },
    meta: meta === undefined ? base.meta : { ...base.meta, ...copyMeta(target, meta, rounded) },
  };
}

/** Refuses whatever can't be sent. If a tenant's header were left out, the call would go with the service's own. */
export function copyHeaders(target: CallTarget, given: unknown): HeaderFields {
  if (typeof given !== 'object' || given === null || 'then' in given) {
    throw notSent(target, '`headers` must be an object of names and values');
  }
  // A `Headers` or a `Map` has no properties of its own, and would pass for an empty object.
  const entries = Symbol.iterator in given ? (given as Iterable<unknown>) : Object.entries(given);
  const headers = new Map<string, string>();
  for (const entry of entries) {
    const [written, value]: unknown[] = Array.isArray(entry) ? entry : [];
    // A name that is not valid is not shown, since it may be a value in the wrong place.
    if (typeof written !== 'string' || !HEADER_NAME.test(written)) {
      throw notSent(target, "a header's name is empty, or has a character that HTTP doesn't allow");
    }
    const name = written.toLowerCase();
    const refusal = (fault: string): McpError => notSent(target, `the header \`${name}\` ${fault}`);
    if (typeof value !== 'string') throw refusal(`is ${describeType(value)}, not a string`);
    if (!HEADER_VALUE.test(value.trim())) throw refusal('has a character other than printable ASCII');
    if (PROTOCOL_HEADER.test(name)) throw refusal("belongs to the protocol, and can't be set");
    if (headers.has(name)) throw refusal('is given twice');
    headers.set(name, value.trim());
  }
  return Object.fromEntries(headers);
}

function copyMeta(target: CallTarget, given: unknown, rounded: RoundedIntegers): JsonObject {
  let meta: unknown;
  try {
    meta = copyArguments({ meta: given }, rounded).meta;
  } catch (error) {
    const { message, help } = error as UnsendableInput;
    throw new McpError('invalid_arguments', target, message, { help });
  }
  if (!isObject(meta)) throw notSent(target, `\`meta\` must be an object, not ${describeType(meta)}`);
  const reserved = Object.keys(meta).find((key) => PROTOCOL_META.test(key));
  if (reserved) throw notSent(target, `\`${reserved}\` in \`meta\` belongs to the protocol, and can't be set`);
  return meta;
}

function notSent(target: CallTarget, fault: string): McpError {
  return new McpError('invalid_arguments', target, `not sent: ${fault}`);
}
