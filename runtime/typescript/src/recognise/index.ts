/** Finds secrets in an endpoint's text, by their names and by where they stand. The Rust runtime has the same rules. */
import { unescaped } from './escapes.js';
import { isKnownToken, isMode, isName, isPlainHeader, isSetter, looksRandom, namesASecret } from './names.js';
import { barePassword, credential, type Range } from './urls.js';

const HEADER_FLAGS = ['-H', '--header', '--headers'];

/** The secrets in a command's argument, in order. `earlier` has the arguments before it. */
export function inArgument(earlier: string[], arg: string): Range[] {
  const previous = earlier.at(-1) ?? '';
  if (isValueOfPair(earlier.at(-2) ?? '', previous, arg)) return merged([[0, arg.length]]);
  if (previous.startsWith('-') && namesASecret(previous) && !arg.startsWith('--') && !isMode(arg)) {
    return merged([[0, arg.length]]);
  }
  const [, flag = previous, value = arg] = /^(-[^=]*)=(.*)$/s.exec(arg) ?? [];
  const secret = secretByFlag(flag, value).trimStart();
  return merged([[arg.length - secret.length, arg.length], ...inText(arg)]);
}

/** Whether `value` is a secret in three arguments such as `--set apiKey VALUE`. */
function isValueOfPair(flag: string, name: string, value: string): boolean {
  if (!/^[^-]/.test(name) || !isName(name) || /^-(-|.$)/.test(value) || isMode(value)) return false;
  if (HEADER_FLAGS.includes(flag)) return !isPlainHeader(name);
  // In `docker run -e TOKEN IMAGE`, the name has no value.
  if (flag === '-e' || flag === '--env') return namesASecret(name) && looksRandom(value) && !/[/:]/.test(value);
  return isSetter(flag) && namesASecret(name);
}

/** The part of a flag's value that is secret, such as the password in `--user me:password`; or an empty string. */
function secretByFlag(flag: string, value: string): string {
  const isVariable = flag === '-e' || flag === '--env';
  const [, name = '', rest = ''] = (isVariable ? /^([\w.-]*)=(.*)$/s : /^([\w.-]*):(?!\/\/)(.*)$/s).exec(value) ?? [];
  if (isVariable) return looksRandom(rest) ? rest : '';
  if (HEADER_FLAGS.includes(flag)) return isPlainHeader(name) ? '' : rest;
  return ['-u', '--user'].includes(flag) && /\D/.test(rest) ? rest : '';
}

/** The secrets in a URL, a connection string, JSON or a shell line, in order. */
export function inText(text: string): Range[] {
  const found: Range[] = [];
  const add = (range: Range | undefined, by: number) => range && found.push([range[0] + by, range[1] + by]);
  for (const { index = 0 } of text.matchAll(/(?<![a-z])[a-z]*:\/\//gi)) {
    add(credential(index === 0 ? text : text.slice(index).replace(/[ "].*/s, '')), index);
  }
  const address = /^[\w.-]*=/.exec(text)?.[0].length ?? 0;
  add(barePassword(text.slice(address)), address);
  let done = 0;
  for (const { index = 0 } of text.matchAll(/[=:, ]/g)) {
    const range = index >= done ? namedValue(text, index) : undefined;
    add(range, 0);
    done = range?.[1] ?? done;
  }
  for (const { 0: word, index = 0 } of text.matchAll(/[\w.%-]+/g)) {
    const { plain } = unescaped(word);
    const hidesOne = plain !== word && !plain.includes('%25') && inText(plain).length > 0;
    if (isKnownToken(word) || hidesOne) add([0, word.length], index);
  }
  return merged(found);
}

/** The value after the separator at `at`, if the name before it is a secret's. */
function namedValue(text: string, at: number): Range | undefined {
  const separator = text.charAt(at);
  const assigns = separator === '=' || separator === ':';
  const head = assigns ? withoutEnd(text.slice(0, at), (char) => char === ' ') : text.slice(0, at);
  const unquoted = withoutEnd(head, (char) => `"'\\`.includes(char));
  const before = withoutEnd(unquoted, isName);
  const name = unquoted.slice(before.length);
  const isField = unquoted.length < head.length;
  const rest = text.slice(at + 1).trimStart();
  const hasValue = {
    '=': true,
    // A colon assigns nothing after a URL's scheme, before a port, or before an image's tag.
    ':': !rest.startsWith('//') && !before.endsWith('/') && !before.endsWith('@'),
    ' ': (name.startsWith('-') || name === 'Bearer') && !/^[-=:]/.test(rest),
    ',': name.startsWith('-') && isField && !rest.startsWith('"-'),
  }[separator];
  const isValueField = isField && separator === ':' && name.toLowerCase() === 'value';
  if (!hasValue || !(isValueField || namesASecret(name))) return undefined;
  // In `--token=X` and `--env=TOKEN=X`, all that follows is the value, whatever is in it.
  const isWhole = assigns && /^(-[^ ]*=)?$/.test(before);
  const length = rest.search(valueEnd(before, separator, isField));
  const [start, end] = isWhole ? [0, rest.length] : (quotedOrBracketed(rest) ?? [0, length < 0 ? rest.length : length]);
  if (isValueField && !hasSecretNameBeside(before, rest.slice(end))) return undefined;
  const offset = text.length - rest.length;
  return isMode(rest.slice(start, end)) ? undefined : [offset + start, offset + end];
}

/** Whether the text on both sides of a value's field is like that of `{"name": "API_KEY", "value": "X"}`. */
function hasSecretNameBeside(before: string, after: string): boolean {
  const fields = `${before.slice(before.lastIndexOf('{') + 1)} ${after.split('}', 1)[0]}`;
  const words: string[] = fields.match(/[\w.-]+/g) ?? [];
  return words.some((word, at) => /^(name|key)$/i.test(word) && namesASecret(words[at + 1] ?? ''));
}

/**
 * The pattern that ends a value. It depends on the syntax around the name: JSON, a query, a connection string or a
 * shell line.
 */
function valueEnd(before: string, separator: string, isField: boolean): RegExp {
  const last = before.slice(-1);
  if (isField) return /[,}\] \n]/;
  if (/["',]/.test(last)) return new RegExp(last);
  if (/[?&#]/.test(last)) return /[&#" ]/;
  if (before.trimEnd().endsWith(';')) return /;/;
  return separator === ':' ? /\n/ : /[ \n]/;
}

function withoutEnd(text: string, isCut: (char: string) => boolean): string {
  let end = text.length;
  while (end > 0 && isCut(text.charAt(end - 1))) end--;
  return text.slice(0, end);
}

/**
 * If `text` starts with a quote, the range inside the quotes. If it starts with a bracket, the range through the
 * matching one.
 */
function quotedOrBracketed(text: string): Range | undefined {
  if (text.startsWith('\\"')) return [2, `${text}\\"`.indexOf('\\"', 2)];
  if (!/^["'{[]/.test(text)) return undefined;
  let depth = 0;
  let quote: string | undefined;
  for (let at = 0; at < text.length; at++) {
    const char = text.charAt(at);
    if (quote) {
      // A connection string doubles a quote to keep it.
      if (char === '\\' || (char === quote && text[at + 1] === quote)) at++;
      else if (char === quote && depth === 0) return [1, at];
      else if (char === quote) quote = undefined;
    } else if (`"'`.includes(char)) quote = char;
    else if ('{['.includes(char)) depth++;
    else if ('}]'.includes(char) && --depth === 0) return [0, at + 1];
  }
  return [/^["']/.test(text) ? 1 : 0, text.length];
}

/** Sorts ranges, joins those that overlap, and drops empty ones. */
export function merged(ranges: Range[]): Range[] {
  const kept: Range[] = [];
  for (const [start, end] of ranges.filter((range) => range[0] < range[1]).sort((a, b) => a[0] - b[0])) {
    const last = kept.at(-1);
    if (last && start < last[1]) last[1] = Math.max(last[1], end);
    else kept.push([start, end]);
  }
  return kept;
}
