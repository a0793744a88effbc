/** A stdio server of the revision in its argument. Its tool `roots` gives the client's, or null if it declares none. */
import readline from 'node:readline';

const revision = process.argv[2];
const isStateless = revision >= '2026-07-28';
const capabilities = { tools: {} };
const ASK = { method: 'roots/list' };
let known = null;
let asked = 0;

const send = (message) => console.log(JSON.stringify({ jsonrpc: '2.0', ...message }));
const reply = (roots) => ({ content: [], structuredContent: { roots } });

function call({ _meta, inputResponses }) {
  if (!isStateless) return reply(known);
  if (!_meta['io.modelcontextprotocol/clientCapabilities'].roots) return reply(null);
  return inputResponses
    ? reply(inputResponses.ask.roots)
    : { resultType: 'input_required', inputRequests: { ask: ASK } };
}

function resultOf(method, params) {
  const cached = { ttlMs: 0, cacheScope: 'private' };
  if (method === 'server/discover' && isStateless) return { supportedVersions: [revision], capabilities, ...cached };
  if (method === 'tools/list') return { tools: [{ name: 'roots', inputSchema: { type: 'object' } }], ...cached };
  if (method === 'tools/call') return call(params);
  if (method !== 'initialize') return undefined;
  known = params.capabilities.roots ? [] : null;
  return { protocolVersion: revision, capabilities, serverInfo: { name: 'rooted', version: '1' } };
}

readline.createInterface(process.stdin).on('line', (line) => {
  const { id, method, params, result } = JSON.parse(line);
  if (method === undefined) known = result.roots;
  else if (id === undefined) {
    const isOccasion = ['notifications/initialized', 'notifications/roots/list_changed'].includes(method);
    if (known && isOccasion) send({ id: `ask-${asked++}`, ...ASK });
  } else {
    const answer = resultOf(method, params);
    if (answer) send({ id, result: { ...(isStateless && { resultType: 'complete' }), ...answer } });
    else send({ id, error: { code: -32601, message: 'Method not found' } });
  }
});
