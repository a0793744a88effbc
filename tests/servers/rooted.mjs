/**
 * A stdio server: `node rooted.mjs REVISION [lists]`. Its tool `roots` gives the client's, or null if it declares none.
 * With `lists`, an older one has a prompt and a resource for each root, and pauses before it asks for the roots.
 */
import readline from 'node:readline';

const revision = process.argv[2];
const isStateless = revision >= '2026-07-28';
const hasLists = process.argv[3] === 'lists';
const capabilities = { tools: {}, ...(hasLists && { prompts: {}, resources: {} }) };
/** Long enough for a list to overtake the question, and well within the second that a client waits for it. */
const PAUSE_MS = 300;
const ASK = { method: 'roots/list' };
let known = null;
let asked = 0;

const send = (message) => console.log(JSON.stringify({ jsonrpc: '2.0', ...message }));
const ask = () => send({ id: `ask-${asked++}`, ...ASK });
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
  if (method === 'prompts/list') return { prompts: known.map(({ name }) => ({ name })) };
  if (method === 'resources/list') return { resources: known };
  if (method !== 'initialize') return undefined;
  known = params.capabilities.roots ? [] : null;
  return { protocolVersion: revision, capabilities, serverInfo: { name: 'rooted', version: '1' } };
}

readline.createInterface(process.stdin).on('line', (line) => {
  const { id, method, params, result } = JSON.parse(line);
  if (method === undefined) known = result.roots;
  else if (id === undefined) {
    const isOccasion = ['notifications/initialized', 'notifications/roots/list_changed'].includes(method);
    if (!known || !isOccasion) return;
    if (hasLists) setTimeout(ask, PAUSE_MS);
    else ask();
  } else {
    const answer = resultOf(method, params);
    if (answer) send({ id, result: { ...(isStateless && { resultType: 'complete' }), ...answer } });
    else send({ id, error: { code: -32601, message: 'Method not found' } });
  }
});
