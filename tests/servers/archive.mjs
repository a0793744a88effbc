// A stdio server with the prompts and resources of a file: `node archive.mjs FOLDER`.
// It reads FOLDER/archive.json at its start and for each request, and notes each start and fetch in FOLDER/log.
// The file has `prompts`, `resources` and `resourceTemplates`, with each one's `messages` or `contents`, and may name a
// method that is `broken`, `silent`, `unknown` or `unknownWithoutId`. A request for the last is noted too.
// A `slow` method takes longer than `serve` lets a host wait. `ttlMs` is the time to live of the list of tools.
// The tool `announce` reports that the lists have changed, and gives the file's `content`. A `restless` server also reports
// that after each list of resources, which is new each time. `unlisted` resources can only be read.
// The method of every request goes to FOLDER/requests.
import fs from 'node:fs';
import path from 'node:path';
import { createInterface } from 'node:readline';

const SLOW_MS = 2100;

const file = (name) => path.join(process.argv[2], name);
const note = (line) => fs.appendFileSync(file('log'), `${line}\n`);
const archive = () => JSON.parse(fs.readFileSync(file('archive.json'), 'utf8'));
const send = (message) => console.log(JSON.stringify({ jsonrpc: '2.0', ...message }));
const failure = (code, message) => Object.assign(new Error(message), { code });
note('start');
archive();

/** Gives two items a page. */
function list(field, { cursor = '0' } = {}) {
  const items = (archive()[field] ?? []).map(({ messages, contents, ...item }) => item);
  const end = Number(cursor) + 2;
  return { [field]: items.slice(Number(cursor), end), ...(end < items.length && { nextCursor: String(end) }) };
}

/** Replaces each `{name}` in the strings of `value`. */
function fill(value, values) {
  return JSON.parse(JSON.stringify(value).replace(/\{(\w+)\}/g, (_, name) => values[name]));
}

function announce() {
  for (const kind of ['prompts', 'resources']) send({ method: `notifications/${kind}/list_changed` });
}

let edition = 0;
function nextEdition() {
  setImmediate(announce);
  return { resources: [{ uri: `edition://${++edition}`, name: 'edition' }] };
}

const methods = {
  initialize: () => ({
    protocolVersion: '2025-11-25',
    capabilities: { tools: {}, prompts: { listChanged: true }, resources: { listChanged: true } },
    serverInfo: { name: 'archive', version: '1' },
  }),
  'tools/list': () => ({ tools: [{ name: 'announce', inputSchema: { type: 'object' } }], ttlMs: archive().ttlMs }),
  'tools/call'() {
    announce();
    return { content: archive().content ?? [] };
  },
  'prompts/list': (params) => list('prompts', params),
  'resources/list': (params) => (archive().restless ? nextEdition() : list('resources', params)),
  'resources/templates/list': (params) => list('resourceTemplates', params),
  'prompts/get'({ name, arguments: values = {} }) {
    note(name);
    const prompt = archive().prompts.find((it) => it.name === name);
    if (!prompt) throw failure(-32602, 'no such prompt');
    return { messages: fill(prompt.messages, values) };
  },
  'resources/read'({ uri }) {
    note(uri);
    const { resources = [], resourceTemplates = [], unlisted = [] } = archive();
    for (const { uri: fixed, uriTemplate = fixed, contents } of [...resources, ...resourceTemplates, ...unlisted]) {
      const match = new RegExp(`^${uriTemplate.replace(/\{(\w+)\}/g, '(?<$1>[^/]+)')}$`).exec(uri);
      if (match) return { contents: [{ uri, ...fill(contents, match.groups) }] };
    }
    throw failure(-32002, 'no such resource');
  },
};

for await (const line of createInterface(process.stdin)) {
  const { id, method, params } = JSON.parse(line);
  if (id === undefined) continue;
  fs.appendFileSync(file('requests'), `${method}\n`);
  if (method === archive().silent) continue;
  if (method === archive().unknownWithoutId) {
    note(method);
    send({ id: null, error: { code: -32601, message: 'unknown' } });
    continue;
  }
  try {
    if (method === archive().broken) throw failure(-32603, 'the index is corrupt');
    if (!methods[method] || method === archive().unknown) throw failure(-32601, 'unknown');
    const reply = { id, result: methods[method](params) };
    if (method === archive().slow) setTimeout(send, SLOW_MS, reply);
    else send(reply);
  } catch ({ code, message }) {
    send({ id, error: { code, message } });
  }
}
