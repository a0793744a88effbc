// Primitive values and property keys, as the console writes them inside an object.

/** @type {Record<string, string>} */
const SHORT_ESCAPES = { '\b': '\\b', '\t': '\\t', '\n': '\\n', '\f': '\\f', '\r': '\\r', '\\': '\\\\' };

/** @param {string} character */
function escapeCharacter(character) {
  const code = character.charCodeAt(0);
  const hex = code.toString(16);
  return SHORT_ESCAPES[character] ?? (code > 0xff ? `\\u${hex}` : `\\x${hex.toUpperCase().padStart(2, '0')}`);
}

/** Uses the first kind of quote that needs no escaping. @param {string} text */
function quote(text) {
  const escaped = text.replace(/[\p{Cc}\p{Cs}\\]/gu, escapeCharacter);
  if (!text.includes("'")) return `'${escaped}'`;
  if (!text.includes('"')) return `"${escaped}"`;
  if (!text.includes('`') && !text.includes('${')) return `\`${escaped}\``;
  return `'${escaped.replaceAll("'", "\\'")}'`;
}

/** @param {unknown} value */
export function literal(value) {
  if (typeof value === 'string') return quote(value);
  if (typeof value === 'bigint') return `${value}n`;
  return Object.is(value, -0) ? '-0' : String(value);
}

/** @param {string | symbol} key @param {boolean} enumerable */
export function keyLiteral(key, enumerable) {
  if (key === '__proto__') return "['__proto__']";
  if (typeof key === 'symbol' || !enumerable) return `[${String(key).replace(/[\p{Cc}\\]/gu, escapeCharacter)}]`;
  return /^[A-Za-z_]\w*$/.test(key) ? key : quote(key);
}
