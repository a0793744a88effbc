/** Finds the credentials before a host's name. It works on text, since such a URL often does not parse. */

export type Range = [start: number, end: number];

/** Where the `user:password` of a URL is. The password may have a bare `/`, `?`, `#` or `@` in it. */
export function userInfo(url: string): Range | undefined {
  const [, scheme, rest = ''] = /^([^?#]*?:\/\/)(.*)$/s.exec(url) ?? [];
  if (scheme === undefined) return undefined;
  const end = userInfoLength(rest);
  return end < 0 ? undefined : [scheme.length, scheme.length + end];
}

function userInfoLength(rest: string): number {
  const [authority = ''] = rest.split(/[/?#]/);
  const [, host, port = ''] = /^([^:[]*):(.*)$/s.exec(authority) ?? [];
  if (host === undefined) return authority.lastIndexOf('@');
  // Find the last `@` that could end a password. Skip one that starts a path segment (`/@scope`) or is in a query
  // value.
  const likely = /^.*[^/](?=@)/s.exec(rest.replace(/(\?[^=]*)=.*/s, '$1'))?.[0].length ?? -1;
  if (authority.includes('@')) return likely;
  if (port.startsWith('${')) return -1;
  if (/\D/.test(port)) return likely < 0 ? rest.lastIndexOf('@') : likely;
  return isSurelyAnAddress(host, port) ? -1 : likely;
}

const IPV4 = /^((25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)(\.(?!$)|$)){4}$/;

/** Whether `host:port` is surely a host and a port. In `me:123/x@host` it is a user and the start of a password. */
function isSurelyAnAddress(host: string, port: string): boolean {
  return (
    host === 'localhost' || IPV4.test(host) || /^(80|443)$/.test(port) || (host.includes('.') && /^\d{4,5}$/.test(port))
  );
}

/** Where a URL's password is. Over HTTP, a user name without one is a token. */
export function credential(url: string): Range | undefined {
  const user = userInfo(url);
  if (!user) return undefined;
  const colon = url.indexOf(':', user[0]);
  if (colon >= 0 && colon + 1 < user[1]) return [colon + 1, user[1]];
  return /^http/i.test(url) ? user : undefined;
}

/** The password of an address with no `://`, such as `me:password@tcp(host)/db`. */
export function barePassword(text: string): Range | undefined {
  const login = text.startsWith('jdbc:oracle:') ? /^([\w.:-]*)\/([^ ]+)@/ : /^([\w.-]*):([^ ]+)@/;
  const [, user, password = ''] = login.exec(text) ?? [];
  if (user === undefined || /^(npm|jsr|github|mailto):|@sha256:|:\/\//.test(text)) return undefined;
  return [user.length + 1, user.length + 1 + password.length];
}
