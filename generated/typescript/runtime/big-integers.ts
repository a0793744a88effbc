/** Finds and reads the integers in JSON text that are too large for a JavaScript number. The sandbox runs this file too. */

/** 2^53 has this many digits. */
const FEWEST_DIGITS = 16;

/** The digits of an integer past 2^53, without its sign. */
export interface BigInteger {
  digits: string;
  start: number;
  /** True if the digits are inside a JSON string, and so are not a JSON number. */
  inString: boolean;
}

function isDigit(text: string, at: number): boolean {
  const code = text.charCodeAt(at);
  return code >= 0x30 && code <= 0x39;
}

/**
 * Every reply is searched, so this must be quick. It tests only every 16th character, which no run of 16 digits can
 * avoid.
 */
function nextBigInteger(text: string, from: number): Omit<BigInteger, 'inString'> | undefined {
  for (let at = from + FEWEST_DIGITS - 1; at < text.length; at += FEWEST_DIGITS) {
    if (!isDigit(text, at)) continue;
    let start = at;
    while (isDigit(text, start - 1)) start--;
    while (at < text.length && isDigit(text, at)) at++;
    if (at - start < FEWEST_DIGITS || text[start - 1] === '.') continue;
    const digits = text.slice(start, at);
    const isFloat =
      /^(\.|[eE][+-]?)\d/.test(text.slice(at, at + 3)) || /\d[eE][+-]?$/.test(text.slice(start - 3, start));
    if (!isFloat && Number(digits) > Number.MAX_SAFE_INTEGER) return { digits, start };
  }
  return undefined;
}

export function hasBigInteger(json: string): boolean {
  return nextBigInteger(json, 0) !== undefined;
}

export function* bigIntegers(json: string): Generator<BigInteger, void, undefined> {
  let inString = false;
  let quote = json.indexOf('"');
  for (let found = nextBigInteger(json, 0); found; found = nextBigInteger(json, found.start + found.digits.length)) {
    for (; quote >= 0 && quote < found.start; quote = json.indexOf('"', quote + 1)) {
      let backslashes = 0;
      while (json[quote - 1 - backslashes] === '\\') backslashes++;
      if (backslashes % 2 === 0) inString = !inString;
    }
    yield { digits: found.digits, start: found.start, inString };
  }
}

/** The value of valid JSON, with each integer past 2^53 as a BigInt. */
export function parseExactly(json: string): unknown {
  // In Node 20 a reviver can't see a number's source text. So each big integer is first rewritten as a string with a
  // random prefix, which the reviver turns into a BigInt.
  const mark = `bigint${Math.random()}:`;
  let marked = '';
  let copied = 0;
  for (const { digits, start, inString } of bigIntegers(json)) {
    if (inString) continue;
    const sign = json[start - 1] === '-' ? '-' : '';
    marked += `${json.slice(copied, start - sign.length)}"${mark}${sign}${digits}"`;
    copied = start + digits.length;
  }
  if (copied === 0) return JSON.parse(json);
  return JSON.parse(marked + json.slice(copied), (_, value) =>
    typeof value === 'string' && value.startsWith(mark) ? BigInt(value.slice(mark.length)) : value,
  );
}

/** The numbers past 2^53 in a value that someone else has parsed. */
export function unsafeNumbers(value: unknown): number[] {
  const found: number[] = [];
  for (const pending = [value]; pending.length > 0; ) {
    const next = pending.pop();
    if (typeof next === 'number' && Math.abs(next) > Number.MAX_SAFE_INTEGER) found.push(next);
    else if (typeof next === 'object' && next !== null) for (const member of Object.values(next)) pending.push(member);
  }
  return found;
}
