/** One YAML 1.2 document. The parser gives events; types, aliases and limits are decided here, as they are in Rust. */
import { platform } from '../platform.js';
import { excerpt, type Found, MOST_DEPTH, noData, Refusal, repeatedKey, tooDeep } from './found.js';
import { fromJson, isFiniteNumber } from './json.js';
import { loadParser } from './packages.js';

/** For the text, and again for all that its aliases repeat. */
const MOST_BYTES = 8 << 20;
const STANDARD_TAG = 'tag:yaml.org,2002:';
const STRING_TAGS = ['!', '!!str', '!!binary', '!!timestamp'];
const OTHER_TAGS = ['!!null', '!!bool', '!!int', '!!float', '!!seq', '!!map'];
const DECIMAL = /^([-+]?)(?=\.?\d)(\d*)(?:(\.)(\d*))?([eE][-+]?\d+)?$/;

interface JsYaml {
  parseEvents(text: string, options: { maxDepth: number }): YamlEvent[];
  getScalarValue(text: string, event: YamlEvent): string;
  EVENT_ID: Record<'DOCUMENT' | 'SEQUENCE' | 'MAPPING' | 'SCALAR' | 'ALIAS' | 'POP', number>;
  SCALAR_STYLE: { PLAIN: number };
}

/** A position is -1 if the event has no such part. */
type YamlEvent = Record<'type' | 'style' | 'anchorStart' | 'anchorEnd' | 'tagStart' | 'tagEnd', number>;

/** An alias shares its anchor's node. `size` and `depth` say what the node comes to when it is written out. */
type Node = { size: number; depth: number } & (
  | { kind: 'scalar'; text: string; isPlain: boolean }
  | { kind: 'list'; items: Node[] }
  | { kind: 'map'; members: Map<string, Node> }
);

export function readYaml(text: string): Found {
  if (platform.byteLength(text) > MOST_BYTES) throw new Refusal('the YAML is larger than 8 MiB');
  if (/[^\P{Cc}\t\n\x85]/u.test(text)) throw invalid('it has a control character');
  const documents = new Composer(text).documents().filter((node) => node.kind !== 'scalar' || node.text !== '');
  const [root, second] = documents;
  if (second) {
    throw new Refusal('the YAML has several documents', 'read it as text, split it at `---`, and parse each part');
  }
  const found = root && fromJson(toJson(root), 'yaml');
  // Any sentence is a YAML string.
  if (!found || typeof found.value === 'string') throw noData('yaml');
  return found;
}

function invalid(detail: string): Refusal {
  return new Refusal('the text is not valid YAML', detail);
}

class Composer {
  readonly #yaml = loadParser<JsYaml>('yaml');
  readonly #text: string;
  readonly #events: YamlEvent[];
  readonly #anchors = new Map<string, Node | undefined>();
  #next = 0;
  #repeated = 0;

  constructor(text: string) {
    this.#text = text;
    try {
      this.#events = this.#yaml.parseEvents(text, { maxDepth: 2 * MOST_DEPTH });
    } catch (error) {
      const detail = String((error as Error).message).split('\n', 1)[0] ?? '';
      throw detail.includes('maxDepth') ? tooDeep() : invalid(excerpt(detail, 200));
    }
  }

  documents(): Node[] {
    const documents: Node[] = [];
    while (this.#events[this.#next++]) documents.push(...this.#children(0));
    return documents;
  }

  /** The nodes up to the end of the document or collection that is open. */
  #children(depth: number): Node[] {
    if (depth > MOST_DEPTH) throw tooDeep();
    const nodes: Node[] = [];
    for (;;) {
      const event = this.#events[this.#next++];
      if (!event || event.type === this.#yaml.EVENT_ID.POP) return nodes;
      const node = this.#node(event, depth);
      if (depth + node.depth > MOST_DEPTH) throw tooDeep();
      nodes.push(node);
    }
  }

  #node(event: YamlEvent, depth: number): Node {
    const { EVENT_ID, SCALAR_STYLE, getScalarValue } = this.#yaml;
    const anchor = this.#text.slice(event.anchorStart, event.anchorEnd);
    if (event.type === EVENT_ID.ALIAS) return this.#alias(anchor);
    const tag = this.#text
      .slice(event.tagStart, event.tagEnd)
      .replace(/^!<(.*)>$/, '$1')
      .replace(STANDARD_TAG, '!!');
    if (tag && !STRING_TAGS.includes(tag) && !OTHER_TAGS.includes(tag)) {
      throw new Refusal(`the YAML has the tag \`${excerpt(tag, 40)}\`, which JSON can't hold`);
    }
    if (anchor) this.#anchors.set(anchor, undefined);
    let node: Node;
    if (event.type === EVENT_ID.SCALAR) {
      const text = getScalarValue(this.#text, event);
      const isPlain = tag ? OTHER_TAGS.includes(tag) : event.style === SCALAR_STYLE.PLAIN;
      node = { kind: 'scalar', text, isPlain, size: platform.byteLength(text) + 4, depth: 0 };
    } else {
      const items = this.#children(depth + 1);
      const size = items.reduce((sum, item) => sum + item.size, 4);
      const measures = { size, depth: items.reduce((most, item) => Math.max(most, item.depth), 0) + 1 };
      const isList = event.type === EVENT_ID.SEQUENCE;
      node = isList ? { kind: 'list', items, ...measures } : { kind: 'map', members: membersOf(items), ...measures };
    }
    // An anchor of the same name within the node comes later in the text, and so it stays.
    if (anchor && !this.#anchors.get(anchor)) this.#anchors.set(anchor, node);
    return node;
  }

  #alias(anchor: string): Node {
    const node = this.#anchors.get(anchor);
    if (!node) throw invalid('an alias has no anchor, or is inside its own');
    this.#repeated += node.size;
    if (this.#repeated > MOST_BYTES) throw new Refusal("the YAML's aliases repeat more than 8 MiB");
    return node;
  }
}

/** Pairs keys with values. The key `<<` brings in the members of other maps, unless this map has them itself. */
function membersOf(nodes: readonly Node[]): Map<string, Node> {
  const [members, ownKeys] = [new Map<string, Node>(), new Set<string>()];
  for (let at = 0; at < nodes.length; at += 2) {
    const [key, value] = [nodes[at], nodes[at + 1]];
    if (key?.kind !== 'scalar' || !value) throw new Refusal('a key in the YAML is a list or a map');
    if (key.text !== '<<' || !key.isPlain) {
      if (ownKeys.has(key.text)) throw repeatedKey(key.text);
      ownKeys.add(key.text);
      members.set(key.text, value);
      continue;
    }
    for (const merged of value.kind === 'list' ? value.items : [value]) {
      if (merged.kind !== 'map') throw invalid('`<<` takes a map, or a list of maps');
      for (const [name, member] of merged.members) if (!members.has(name)) members.set(name, member);
    }
  }
  return members;
}

function toJson(node: Node): string {
  if (node.kind === 'scalar') return (node.isPlain && plainToJson(node.text)) || JSON.stringify(node.text);
  if (node.kind === 'list') return `[${node.items.map(toJson).join(',')}]`;
  return `{${Array.from(node.members, ([key, value]) => `${JSON.stringify(key)}:${toJson(value)}`).join(',')}}`;
}

/** What the core schema makes of a scalar without quotes. Undefined for a string, or a number that is out of range. */
function plainToJson(text: string): string | undefined {
  if (/^(?:|~|null|Null|NULL|\.(?:nan|NaN|NAN)|[-+]?\.(?:inf|Inf|INF))$/.test(text)) return 'null';
  if (/^(?:true|True|TRUE|false|False|FALSE)$/.test(text)) return text.toLowerCase();
  if (/^(?:0x[\da-fA-F]{1,32}|0o[0-7]{1,32})$/.test(text)) return String(BigInt(text));
  const [, sign, whole, point, fraction, exponent = ''] = DECIMAL.exec(text) ?? [];
  if (whole === undefined) return undefined;
  const json = `${sign === '-' ? '-' : ''}${whole.replace(/^0+/, '') || 0}${point ? `.${fraction || 0}` : ''}${exponent}`;
  return isFiniteNumber(json) ? json : undefined;
}
