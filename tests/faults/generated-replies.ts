/** Seeded replies, as text: well-formed ones, and ones that are odd in one or more ways. */

export function createGenerator(seed: number) {
  let state = seed;
  const random = () => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return state / 2 ** 32;
  };
  const pick = <T>(choices: T[]): T => choices[Math.floor(random() * choices.length)];
  const some = <T>(most: number, make: () => T) => Array.from({ length: Math.floor(random() * (most + 1)) }, make);
  const maybe = (chance: number, make: () => string) => (random() < chance ? make() : undefined);

  /** Its fields come in any order, and those without a value are left out. */
  function object(fields: Record<string, string | undefined>): string {
    const written = Object.entries(fields).flatMap(([key, json]) => (json ? [`"${key}":${json}`] : []));
    const shuffled = written.map((field) => ({ field, place: random() })).sort((a, b) => a.place - b.place);
    return `{${shuffled.map(({ field }) => field).join(pick([',', ', ']))}}`;
  }

  const STRINGS = ['""', '"a"', '"null"', '"é😀"', '"cut \\ud83d"', '"\\ude00\\\\ud83d"', '"\\u0000\\n"', '"[1]"'];
  const SCALARS = [...STRINGS, 'null', 'true', 'false', '0', '7', '7.0', '-1.5', '1e3', '1e-400', '9007199254740991'];

  function value(depth = 2): string {
    if (random() < 0.02) return pick(['NaN', '-Infinity', '1e999']);
    if (depth === 0 || random() < 0.4) return pick(SCALARS);
    if (random() < 0.4) return `[${some(3, () => value(depth - 1)).join(',')}]`;
    const keys = some(3, () => pick(['result', 'id', 'name', 'size', 'error', '__proto__']));
    return object(Object.fromEntries(keys.map((key) => [key, value(depth - 1)])));
  }

  const textBlock = (text: string) => object({ type: '"text"', text: JSON.stringify(text) });
  const block = () =>
    random() < 0.8 ? textBlock(value()) : pick(['{"type":"image"}', '{"type":"text"}', 'null', '3']);

  function result(): string {
    if (random() < 0.04) return pick(SCALARS);
    return object({
      content: maybe(0.8, () => (random() < 0.9 ? `[${some(2, block).join(',')}]` : value(1))),
      structuredContent: maybe(0.4, value),
      isError: maybe(0.2, () => pick(['true', 'true', 'false', 'null', '0', '0.0', '1', '"true"', '"false"'])),
      resultType: maybe(0.2, () => pick(['"complete"', '"complete"', 'null', '"deferred"', '1'])),
      ticket: maybe(0.1, value),
    });
  }

  const error = () =>
    random() < 0.2
      ? pick(['"no room"', 'true', '[]'])
      : object({
          code: maybe(0.9, () => pick(['-32602', '-32603', '1', '"E1"', '1.5', '4294967296'])),
          message: maybe(0.9, () => pick(SCALARS)),
          data: maybe(0.3, value),
        });

  const envelope = (fields) => object({ jsonrpc: '"2.0"', id: pick(['$ID', '$ID', '"$ID"']), ...fields });
  const logLine = () => object({ level: '"warn"', id: '$ID', [pick(['result', 'error', 'method'])]: value() });

  /** Each message that a call is answered with. */
  function texts(): string[] {
    const reply = envelope(random() < 0.85 ? { result: result() } : { error: error() });
    return [...(random() < 0.2 ? [logLine()] : []), reply];
  }

  /** A page whose items name it, so that the items show which pages were asked for. */
  function page(name: string): string[] {
    const CURSORS = ['"b"', '"b"', '"c"', '"c"', '0', '0.0', '2', '2.0', '""', 'null', 'false', 'true', '[]', '{}'];
    const data = object({
      hits: maybe(0.95, () => (random() < 0.9 ? JSON.stringify(some(2, () => name)) : pick(['null', '{}', '"none"']))),
      next_cursor: maybe(0.85, () => pick(CURSORS)),
      has_more: maybe(0.2, () => pick(['true', 'false', 'null', '1', '"false"'])),
      total: maybe(0.15, () => pick(['0', '2', '2.0', '50', '"2"', 'null'])),
      error: maybe(0.05, () => pick(['null', '"rate limited"'])),
    });
    return [envelope({ result: pick([`{"structuredContent":${data}}`, `{"content":[${textBlock(data)}]}`]) })];
  }

  return function request() {
    if (random() < 0.3) {
      const pages = Object.fromEntries(['first', 'b', 'c', '0', '2'].map((name) => [name, page(name)]));
      return { op: pick(['items', 'pages']), tool: 'verbatim:pages', input: { pages }, take: 20 };
    }
    const tool = pick(['verbatim', 'verbatim', 'verbatim:wrapped', 'verbatim:declared']);
    return { op: pick(['call', 'call', 'raw']), tool, input: { texts: texts() }, timeoutMs: pick([20_000, null]) };
  };
}

/** The tools that `request` calls, besides those of every case. */
export const GENERATED_TOOLS = [
  { name: 'verbatim:wrapped', wrapped: true, jsonText: true },
  {
    name: 'verbatim:declared',
    output: { union: ['string', { array: 'number' }, { object: [['size', 'integer', false]] }] },
  },
];
