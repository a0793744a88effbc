/** An endpoint as an error shows it. */
import { inArgument } from './recognise/index.js';
import { userInfo } from './recognise/urls.js';
import { HIDDEN, without } from './secrets.js';

/** The URL without its user, password, query and fragment. It need not be a valid one. */
export function urlLabel(url: string): string {
  const [, scheme = '', authority = '', rest = ''] = /^([^?#@]*?:\/\/)?([^/?#]*)(.*)$/s.exec(url) ?? [];
  // A password with an unescaped `/`, `?` or `#` makes it unclear where the host starts, so hide all but the scheme.
  if (rest.includes('@') && (!scheme || !authority || userInfo(url))) return scheme + HIDDEN;
  return scheme + authority.slice(authority.lastIndexOf('@') + 1) + argumentLabel([], rest.replace(/[?#].*/s, ''));
}

export function commandLabel(command: string, args: string[]): string {
  const shown = args.map((arg, index) => argumentLabel(args.slice(0, index), arg));
  return [argumentLabel([], command), ...shown.map((arg) => (arg.includes('://') ? urlLabel(arg) : arg))].join(' ');
}

function argumentLabel(earlier: string[], arg: string): string {
  return without(arg, inArgument(earlier, arg));
}
