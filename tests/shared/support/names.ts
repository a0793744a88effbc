/** Finds the names that a reader of generated Rust sees, and those among them that read badly. */

export interface ShownNames {
  types: string[];
  variants: string[];
}

/** The words that toolbind adds to a server's own. */
const OWN_WORDS =
  `boolean child data empty extra first fourth inner input integer item kind list map nested number object
  output second string third tuple unlisted value with`.split(/\s+/);
const LONG = 50;

/** The names in a types.rs, without the hidden ones. Where a constant gives a variant's whole name, that counts. */
export function shownNames(source: string): ShownNames {
  const code = source.replace(/#\[doc\(hidden\)\]\s+.*/g, '');
  const types = [...code.matchAll(/^pub (?:struct|enum|type) (\w+)/gm)].map(([, name]) => `${name}`);
  const constants = code.matchAll(/pub const (\w+): Self =\s+Self::(\w+);/g);
  const whole = new Map([...constants].map(([, constant, variant]) => [variant, constant]));
  const bodies = [...code.matchAll(/^pub enum \w+ \{\n(.*?)^\}/gms)].map(([, body]) => body).join('');
  const variants = [...bodies.matchAll(/^ {4}([A-Z]\w*)[,(]/gm)].map(([, name]) => `${whole.get(name) ?? name}`);
  return { types, variants };
}

/** Every word of a text in lower case, without digits, be it written alone or in `camelCase`. */
function wordsOf(text: string): Set<string> {
  const whole = text.match(/[A-Za-z]+/g) ?? [];
  const parts = text.match(/[A-Z]+(?![a-z])|[A-Z]?[a-z]+/g) ?? [];
  return new Set([...whole, ...parts].map((word) => word.toLowerCase()));
}

/** A name is cut if its last word is only the start of one: neither the catalog nor toolbind has that word. */
function isCut(name: string, words: Set<string>): boolean {
  const last = (name.match(/([A-Z]?[a-z]*)\d*$/)?.[1] ?? '').toLowerCase();
  const forms = [last, `${last}s`, `${last}es`, last.replace(/y$/, 'ies')];
  return last.length > 1 && !forms.some((form) => words.has(form)) && [...words].some((word) => word.startsWith(last));
}

/** Sorts the names of some servers by their faults. `catalog` is a server's tools as text. */
export function census(servers: (ShownNames & { catalog: string })[]) {
  const all = servers.flatMap(({ types }) => types);
  const cut = servers.flatMap(({ types, variants, catalog }) => {
    const words = new Set([...wordsOf(catalog), ...OWN_WORDS]);
    return [...types, ...variants].filter((name) => isCut(name, words));
  });
  const everyName = servers.flatMap(({ types, variants }) => [...types, ...variants]);
  return {
    all,
    cut,
    bare: everyName.filter((name) => /(Def|Definition|Schema)\d+($|[A-Z])|^(Type|Model)\d+$/.test(name)),
    numbered: all.filter((name) => /\d$/.test(name)),
    long: all.filter((name) => name.length > LONG),
  };
}
