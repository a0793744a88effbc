/** An HTTP client that sends whatever JSON-RPC a test gives it, including what no official client would. */

export interface Message {
  id?: string | number;
  method?: string;
  params?: { message?: string; [key: string]: unknown };
  result?: ToolResult;
  error?: { code: number; message: string };
}

export interface ToolResult {
  content?: { text?: string }[];
  isError?: boolean;
  requestState?: string;
  inputRequests?: Record<string, Message>;
}

export interface CallOptions {
  /** More params, such as `requestState`. */
  params?: object;
  /** Gets each message that comes before the result. */
  onMessage?: (message: Message) => unknown;
}

export interface RawHost {
  /** Starts a `tools/call`. Once it is cancelled, its result may be anything, or a rejection. */
  start(name: string, input: object, options?: CallOptions): { result: Promise<ToolResult>; cancel(): Promise<void> };
  call(name: string, input: object, options?: CallOptions): Promise<ToolResult>;
  /** Sends a response or a notification, and gives the HTTP status. */
  post(message: object): Promise<number>;
}

/** With `modern` it speaks 2026-07-28, and otherwise 2025-11-25. */
export async function connectRaw(url: string, { modern = false, elicits = false } = {}): Promise<RawHost> {
  const protocolVersion = modern ? '2026-07-28' : '2025-11-25';
  const capabilities = elicits ? { elicitation: {} } : {};
  const clientInfo = { name: 'raw', version: '1' };
  const headers = {
    'content-type': 'application/json',
    accept: 'application/json, text/event-stream',
    'mcp-protocol-version': protocolVersion,
  };
  const _meta = {
    'io.modelcontextprotocol/protocolVersion': protocolVersion,
    'io.modelcontextprotocol/clientCapabilities': capabilities,
    'io.modelcontextprotocol/clientInfo': clientInfo,
  };
  function send(message: object, moreHeaders = {}, signal?: AbortSignal): Promise<Response> {
    const body = JSON.stringify({ jsonrpc: '2.0', ...message });
    return fetch(url, { method: 'POST', headers: { ...headers, ...moreHeaders }, body, signal });
  }
  async function post(message: object): Promise<number> {
    const response = await send(message);
    await response.text();
    return response.status;
  }
  if (!modern) {
    const response = await send({ id: 0, method: 'initialize', params: { protocolVersion, capabilities, clientInfo } });
    await response.text();
    Object.assign(headers, { 'mcp-session-id': response.headers.get('mcp-session-id') });
  }

  let lastId = 0;
  const start: RawHost['start'] = (name, input, { params, onMessage } = {}) => {
    const [id, abort] = [++lastId, new AbortController()];
    const request = {
      id,
      method: 'tools/call',
      params: { name, arguments: input, ...(modern && { _meta }), ...params },
    };
    const response = send(request, modern ? { 'mcp-method': 'tools/call', 'mcp-name': name } : {}, abort.signal);
    // Node's fetch can leave the reader of a body waiting for ever after an abort.
    const aborted = new Promise<never>((_, reject) => abort.signal.addEventListener('abort', reject));
    return {
      result: Promise.race([response.then((response) => readResult(response, onMessage)), aborted]),
      async cancel() {
        if (!modern) await post({ method: 'notifications/cancelled', params: { requestId: id } });
        abort.abort();
      },
    };
  };
  return { start, call: (...args) => start(...args).result, post };
}

async function readResult(response: Response, onMessage: CallOptions['onMessage']): Promise<ToolResult> {
  for await (const message of messagesOf(response)) {
    if (message.result) return message.result;
    if (message.error) throw new Error(message.error.message);
    await onMessage?.(message);
  }
  throw new Error(`the response, with status ${response.status}, ended without a result`);
}

async function* messagesOf(response: Response): AsyncGenerator<Message> {
  if (!response.headers.get('content-type')?.includes('text/event-stream')) {
    yield JSON.parse(await response.text());
    return;
  }
  const decoder = new TextDecoder();
  let unread = '';
  for await (const chunk of response.body ?? []) {
    const lines = (unread + decoder.decode(chunk, { stream: true })).split('\n');
    unread = lines.pop() as string;
    for (const line of lines) if (/^data: *\{/.test(line)) yield JSON.parse(line.slice('data:'.length));
  }
}

export function textOf(result: ToolResult): string {
  return (result.content ?? []).map((block) => block.text).join('\n');
}

/** The arguments for `approve` or `wait`. */
export interface NextStep {
  run: string;
  tool?: string;
  arguments?: Record<string, unknown>;
  [key: string]: unknown;
}

/** The last line of a result that leaves its run waiting. */
export function nextStep(text: string): NextStep | undefined {
  const line = text.slice(text.lastIndexOf('\n') + 1);
  return line.startsWith('{"run":') ? JSON.parse(line) : undefined;
}
