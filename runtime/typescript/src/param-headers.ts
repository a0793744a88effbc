import { Fault } from './fault.js';
import { isObject } from './json.js';

const HEADER_NAME = /^[\w!#$%&'*+.^`|~-]+$/;
const HEADER_TYPES: unknown[] = ['string', 'integer', 'boolean'];

/** Throws if a tool's `x-mcp-header` marks are invalid. The official client would call it without the headers. */
export function checkHeaderMarks(schema: unknown, taken = new Set<string>()): void {
  if (!isObject(schema) || !isObject(schema.properties)) return;
  for (const [name, property] of Object.entries(schema.properties)) {
    checkHeaderMarks(property, taken);
    if (!isObject(property) || !('x-mcp-header' in property)) continue;
    const header = property['x-mcp-header'];
    if (typeof header !== 'string' || !HEADER_NAME.test(header)) {
      throw forbidden(`the \`x-mcp-header\` of \`${name}\` is not a header name`);
    }
    if (taken.has(header.toLowerCase())) throw forbidden(`two arguments have the \`x-mcp-header\` ${header}`);
    if (!HEADER_TYPES.includes(property.type)) {
      throw forbidden(`\`${name}\` has an \`x-mcp-header\`, but is not a string, an integer or a boolean`);
    }
    taken.add(header.toLowerCase());
  }
}

function forbidden(cause: string): Fault {
  return new Fault('protocol', `MCP forbids calling this tool: ${cause}`);
}
