/** Which of our environment variables a stdio server gets. `inherited.rs` of the Rust runtime has the same rules. */

import type { Variables } from '../endpoint.js';
import { inheritedNames, TOOLBINDS_OWN } from '../inherited-names.js';
import type { Manifest } from '../manifest.js';
import type { Secrets } from '../secrets.js';

const WINDOWS = process.platform === 'win32';
/** What any program needs in order to run. Other variables may hold this program's secrets. */
const BASIC = words(
  'HOME LOGNAME PATH SHELL TERM USER LANG TMPDIR',
  WINDOWS ? 'APPDATA COMSPEC HOMEDRIVE HOMEPATH LOCALAPPDATA PATHEXT PROCESSOR_ARCHITECTURE PROGRAMFILES' : '',
  WINDOWS ? 'SYSTEMDRIVE SYSTEMROOT TEMP USERNAME USERPROFILE WINDIR' : '',
);
/** The variables that tell a program which proxy to use and which certificates to trust. They count in either case. */
const NETWORK = words(
  'ALL_PROXY HTTPS_PROXY HTTP_PROXY NO_PROXY NODE_USE_ENV_PROXY',
  'NPM_CONFIG_HTTPS_PROXY NPM_CONFIG_NOPROXY NPM_CONFIG_PROXY',
  'AWS_CA_BUNDLE CURL_CA_BUNDLE DENO_CERT DENO_TLS_CA_STORE GIT_SSL_CAINFO NODE_EXTRA_CA_CERTS NODE_USE_SYSTEM_CA',
  'NPM_CONFIG_CAFILE PIP_CERT REQUESTS_CA_BUNDLE SSL_CERT_DIR SSL_CERT_FILE UV_NATIVE_TLS',
);

/** The variables that a server inherits, apart from those that its `own` replace. Their secrets are noted. */
export function inheritedVariables(
  manifest: Manifest,
  own: Record<string, string>,
  variables: Variables,
  secrets: Secrets,
): Record<string, string> {
  const replaced = new Set(Object.keys(own).map(identity));
  const named = new Set(inheritedNames(manifest).map(identity));
  const inherited: Record<string, string> = {};
  // As with `${VAR}`, a call that has to reconnect keeps the values of named variables that it began with.
  const held = inheritedNames(manifest).map((name) => [name, variables[name]] as const);
  for (const [name, value] of new Map([...Object.entries(process.env), ...held])) {
    if (value === undefined || replaced.has(identity(name))) continue;
    if (BASIC.has(identity(name))) {
      inherited[name] = value;
    } else if (isNetwork(name) || (manifest.inheritEnv === true && !TOOLBINDS_OWN.test(name))) {
      secrets.noteInherited(value, name);
      inherited[name] = value;
    } else if (named.has(identity(name))) {
      secrets.note(value.trim(), name);
      inherited[name] = value;
    }
  }
  return inherited;
}

/** Notes the passwords of proxies, which a proxy's own error page may repeat. */
export function noteNetworkVariables(secrets: Secrets): void {
  for (const name of Object.keys(process.env).filter(isNetwork)) secrets.noteInherited(process.env[name] ?? '', name);
}

function isNetwork(name: string): boolean {
  return NETWORK.has(name.toUpperCase());
}

/** Programs differ in whether they read `HTTPS_PROXY` or `https_proxy` first, so the two count as one variable. */
function identity(name: string): string {
  return WINDOWS || isNetwork(name) ? name.toUpperCase() : name;
}

function words(...lists: string[]): Set<string> {
  return new Set(lists.join(' ').split(' ').filter(Boolean));
}
