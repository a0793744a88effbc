/** A layer that gives each call a span, with the names of OpenTelemetry's semantic conventions for MCP. */
import { abortable } from './abort.js';
import { McpError } from './error.js';
import { stringifyJson } from './json.js';
import type { Layer, Operation } from './types.js';

/** The part of OpenTelemetry's `Tracer` that is used, so that the SDK needs no package for it. */
export interface McpTracer {
  startActiveSpan<Result>(
    name: string,
    options: { kind: number; attributes: Record<string, string> },
    run: (span: Span) => Result,
  ): Result;
}

interface Span {
  setAttribute(name: string, value: string): unknown;
  setStatus(status: { code: number }): unknown;
  end(): void;
}

interface TraceOptions {
  /** Adds a tool's arguments, or a resource's URI. The client's own credentials are hidden, and nothing else is. */
  arguments?: boolean | undefined;
}

/** The values of `SpanKind.CLIENT` and `SpanStatusCode.ERROR` in `@opentelemetry/api`. */
const CLIENT = 2;
const ERROR = 2;

const METHODS = { tool: 'tools/call', resource: 'resources/read', prompt: 'prompts/get' };

/** A layer that runs each call in a span of `tracer`. The span is the active one in later layers. */
export function traceMcp(tracer: McpTracer, options: TraceOptions = {}): Layer {
  if (typeof tracer?.startActiveSpan !== 'function') {
    throw new TypeError("traceMcp: pass a tracer, such as `trace.getTracer('my-service')` of @opentelemetry/api");
  }
  return (operation, next) => {
    const method = methodOf(operation);
    // A URI would give every span another name.
    const name = operation.kind === 'resource' || operation.isList ? method : `${method} ${operation.name}`;
    const attributes = { ...attributesOf(operation), ...(options.arguments ? argumentsOf(operation) : {}) };
    return tracer.startActiveSpan(name, { kind: CLIENT, attributes }, async (span) => {
      try {
        // A later layer that ignores the signal must not keep the span open.
        const result = await abortable(next(), operation.signal);
        if (result.isError === true) fail(span, 'tool_error');
        return result;
      } catch (error) {
        recordError(span, error, operation);
        throw error;
      } finally {
        span.end();
      }
    });
  };
}

function methodOf({ kind, name, isList }: Operation): string {
  return isList ? name : METHODS[kind];
}

function attributesOf(operation: Operation): Record<string, string> {
  const { kind, server, name, isList } = operation;
  return {
    'toolbind.server': server,
    'mcp.method.name': methodOf(operation),
    ...(kind === 'tool' && { 'gen_ai.operation.name': 'execute_tool', 'gen_ai.tool.name': name }),
    ...(kind === 'prompt' && !isList && { 'gen_ai.prompt.name': name }),
  };
}

function argumentsOf(operation: Operation): Record<string, string> {
  const hidden = (text: string): string => operation.hideSecrets?.(text) ?? text;
  if (operation.kind === 'resource' && !operation.isList) return { 'mcp.resource.uri': hidden(operation.name) };
  return operation.kind === 'tool' ? { 'gen_ai.tool.call.arguments': hidden(stringifyJson(operation.arguments)) } : {};
}

/** An error's message is left out, since servers often quote the arguments in it. */
function recordError(span: Span, error: unknown, { signal }: Operation): void {
  if (!(error instanceof McpError)) {
    fail(span, signal?.aborted ? 'cancelled' : '_OTHER');
  } else if (error.code !== undefined) {
    span.setAttribute('rpc.response.status_code', String(error.code));
    fail(span, String(error.code));
  } else {
    fail(span, error.kind === 'tool' ? 'tool_error' : error.kind);
  }
}

function fail(span: Span, errorType: string): void {
  span.setAttribute('error.type', errorType);
  span.setStatus({ code: ERROR });
}
