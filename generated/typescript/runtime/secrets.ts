/** Keeps credentials out of errors, even when a server echoes them. */
import { existsSync } from 'node:fs';
import { isAbsolute } from 'node:path';

/** Shorter values, such as `1` or `true`, are no secrets, and hiding them would garble a message. */
const SHORTEST_SECRET = 6;
/** A program may set new tokens without end, so only the latest values are kept. */
const SECRETS_KEPT = 1024;
const NAMES_A_SECRET = /(token|key|secret|password|auth|header)$/i;
const HIDDEN = '[hidden]';

/** The secrets of every endpoint that a server has had: a call may outlast its own. */
export class Secrets {
  readonly #values = new Set<string>();

  /** Line by line, since a server's stderr is indented, and may begin at any of them. */
  note(value: string): void {
    for (const line of value.split('\n').map((each) => each.trim())) {
      if (line.length < SHORTEST_SECRET || (isAbsolute(line) && existsSync(line))) continue;
      this.#values.delete(line);
      this.#values.add(line);
      const [oldest = line] = this.#values;
      if (this.#values.size > SECRETS_KEPT) this.#values.delete(oldest);
    }
  }

  hide(text: string): string {
    return [...this.#values]
      .sort((a, b) => b.length - a.length)
      .reduce((rest, secret) => rest.replaceAll(secret, HIDDEN), text);
  }
}

/** The URL without its user, password, query and fragment. It need not be a valid one. */
export function shownUrl(url: string): string {
  const [, scheme = '', authority = '', rest = ''] = /^([^?#@]*?:\/\/)?([^/?#]*)(.*)$/s.exec(url) ?? [];
  // A password with a bare `/`, `?` or `#` runs on past the authority, and nothing tells how far.
  const isOnlyHost = scheme !== '' && /^(\[.*\]|[^:]+)(:\d+)?$/.test(authority);
  if (rest.includes('@') && !isOnlyHost) return scheme + HIDDEN;
  return scheme + authority.slice(authority.lastIndexOf('@') + 1) + rest.replace(/[?#].*/s, '');
}

export function shownCommand(command: string, args: string[]): string {
  const secrets = secretArguments(args);
  const shown = args.map((arg, index) => {
    const secret = secrets[index];
    if (secret) return arg.slice(0, -secret.length) + HIDDEN;
    return arg.includes('://') ? shownUrl(arg) : arg;
  });
  return [command, ...shown].join(' ');
}

/** For each argument, its end if that is the value of a flag such as `--api-key`, and else nothing. */
export function secretArguments(args: string[]): string[] {
  return args.map((arg, index) => {
    const previous = args[index - 1] ?? '';
    if (/^-[^=]*$/.test(previous) && NAMES_A_SECRET.test(previous) && !arg.startsWith('-')) return arg;
    const [, name = '', value = ''] = /^([^=]*)=(.*)$/s.exec(arg) ?? [];
    return NAMES_A_SECRET.test(name) && !name.includes('://') ? value : '';
  });
}
