/** Keeps an endpoint's secrets out of errors, even when a server echoes them. */

import { occurrences, parts, spellings } from './echoes.js';
import { platform } from './platform.js';
import { unescaped } from './recognise/escapes.js';
import { inArgument, inText, merged } from './recognise/index.js';
import { isMode, looksRandom, namesASecret } from './recognise/names.js';
import { type Range, userInfo } from './recognise/urls.js';

/** Shorter values, such as `1` or `true`, are no secrets, and hiding them would garble a message. */
const SHORTEST_SECRET = 6;
/** A program may set new tokens without end, so only the latest values are kept. */
const SECRETS_KEPT = 1024;
/**
 * A password such as `postgres` is also an ordinary word, which may be a name or a type in a result. Such a word is
 * hidden only in the values of these keys, which hold free text.
 */
const PROSE = ['default', 'description', 'examples', 'instructions', 'text', 'title'];
const WORD = /^[a-z_-]{1,12}$/;
/** The variables of a Linux desktop speak of a session, as in `DESKTOP_SESSION=ubuntu`, but of no login. */
const DESKTOP = /^(DBUS_|DESKTOP_|GNOME_|KDE_|SESSION_MANAGER|XDG_)/;
export const HIDDEN = '[hidden]';

/** The secrets of every endpoint that a server has had, since a call may still be running on an earlier one. */
export class Secrets {
  /**
   * Each value to hide in messages. A credential maps to its spellings, which are hidden in results too. Any other
   * value maps to none, since it may be a mere setting such as `production`.
   */
  readonly #values = new Map<string, string[]>();

  /** Notes the value of a variable, a header or a URL's parameter, and the secrets inside it. */
  note(value: string, name = ''): void {
    this.#keep(value, false);
    if (namesASecret(name) || looksRandom(value)) this.#noteCredential(value);
    this.noteInside([], value);
  }

  /**
   * Notes what is secret in a variable that a server gets without the user having named it. Most such values are
   * everyday words, and hiding those would garble messages.
   */
  noteInherited(value: string, name: string): void {
    if (namesASecret(name) && !DESKTOP.test(name)) this.#noteCredential(value);
    // It may as well be a commit or a host name, so it is left in data.
    else if (looksRandom(value)) this.#keep(value, false);
    this.noteInside([], value);
    this.#noteLogin(value);
  }

  /** Notes the secrets in a command's argument, which follows those in `earlier`. */
  noteInside(earlier: string[], text: string): void {
    for (const range of inArgument(earlier, text)) this.#noteCredential(text.slice(...range));
  }

  noteUrl(text: string): void {
    this.noteInside([], text);
    this.#noteLogin(text);
    if (!URL.canParse(text)) return;
    const { search, searchParams } = new URL(text);
    this.#keep(search.slice(1), false);
    for (const [name, value] of searchParams) this.note(value, name);
  }

  /** `user:password` is sent as a whole in a `Basic` header, so the whole is a credential too. */
  #noteLogin(url: string): void {
    const login = userInfo(url);
    if (login) this.#keep(url.slice(...login), true);
  }

  #noteCredential(value: string): void {
    const { plain } = unescaped(value);
    // If the credential is JSON, such as a key file, only its random-looking pieces are secrets, not its field names.
    const pieces = /^[{[].*"/s.test(plain)
      ? [...parts(value), ...plain.replaceAll('\\n', '\n').split('"')].filter(looksRandom)
      : parts(value);
    for (const each of [value, ...pieces, ...inText(plain).map((range) => plain.slice(...range))])
      this.#keep(each, true);
  }

  /**
   * Keeps each line of a value separately, since quoted stderr is indented and may start in the middle of the value.
   */
  #keep(value: string, isCredential: boolean): void {
    for (const line of value.split('\n').map((each) => each.trim())) {
      if (line.length < SHORTEST_SECRET || isMode(line) || platform.isExistingPath(line)) continue;
      const known = isCredential ? [...new Set([line, ...spellings(line)])] : (this.#values.get(line) ?? []);
      const long = known.filter((each) => each.length >= SHORTEST_SECRET);
      this.#values.delete(line);
      this.#values.set(line, long);
      const [oldest = line] = this.#values.keys();
      if (this.#values.size > SECRETS_KEPT) this.#values.delete(oldest);
    }
  }

  /** Replaces every recorded value in a message with `[hidden]`. */
  hide(text: string): string {
    return without(text, occurrences(text, [...this.#values].flat(2)));
  }

  /** Takes the credentials out of a result, in place. */
  hideIn(result: object): void {
    const inProse = [...this.#values.values()].flat();
    const anywhere = inProse.filter((each) => !WORD.test(each));
    // A work list instead of recursion, since a deeply nested result could overflow the stack.
    const pending: [object, boolean][] = inProse.length > 0 ? [[result, false]] : [];
    for (const [holder, isInProse] of pending) {
      for (const [key, value] of Object.entries(holder)) {
        const isProse = Array.isArray(holder) ? isInProse : PROSE.includes(key);
        if (typeof value === 'object' && value !== null) pending.push([value, isProse]);
        const text = typeof value === 'string' || (isProse && typeof value === 'number') ? String(value) : '';
        const found = occurrences(text, isProse ? inProse : anywhere);
        const safeKey = Array.isArray(holder) ? key : without(key, occurrences(key, anywhere));
        if (safeKey !== key) Reflect.deleteProperty(holder, key);
        if (safeKey !== key || found.length > 0)
          Reflect.set(holder, safeKey, found.length > 0 ? without(text, found) : value);
      }
    }
  }
}

/** Replaces each range of `text` with `[hidden]`. */
export function without(text: string, ranges: Range[]): string {
  let [safe, done] = ['', 0];
  for (const [start, end] of merged(ranges)) {
    safe += text.slice(done, start) + HIDDEN;
    done = end;
  }
  return safe + text.slice(done);
}
