/** Guesses from a name, or from the look of a value, whether it is a secret. */

const SECRET_WORDS = list(`auth bearer cookie cookies cred creds jwt key keys otp pass pat pin psk pw pwd sas
  session sid sig signature tokens totp`);
/** These count at the end of a longer word too, as in `PGPASSWORD`. */
const SECRET_ENDINGS = list(`accesskey apikey authorization credential credentials mnemonic passcode passphrase passwd
  password privatekey secret secretkey secrets sessid sessionid token`);
/** A name that starts with one of these is a switch or a count, such as `--no-auth` or `--max-tokens`. */
const SWITCHES = list(`disable enable max min no num skip without`);
/** A name that ends with one of these describes a secret without holding it, such as `--token-file`. */
const ABOUT_A_SECRET = list(`audience count dir directory domain enabled endpoint env expiry file format host id
  issuer length limit method mode name path port prefix provider region scheme scope
  scopes server stdin timeout ttl type uri url user username var version`);
/** After one of these words, `key` does not mean a credential, as in `sort_key`. */
const OTHER_KEYS = list(`cache foreign group idempotency partition primary project public row sort`);
/** Values that choose a way to log in, as in `--auth none`. */
const MODES = list(`0 1 basic bearer false no none null oauth oauth2 off on true yes`);
/** Flags that take a name and then its value. */
const SETTERS = list(`--arg --define --option --param --property --set --set-env --setenv --setting --var`);
/** A webhook's address is all that it takes to post there. */
const WEBHOOK_ENDINGS = list(`webhook webhookendpoint webhookuri webhookurl`);
const PLAIN_HEADERS = list(`accept accept-encoding accept-language content-type host origin user-agent`);
/** How the tokens of well-known services start. `eyJ` is JSON in base64, such as a JWT. */
const TOKEN_PREFIXES = list(`AIza AKIA eyJ gho_ ghp_ ghs_ ghu_ github_pat_ glpat- rk_live_ sk- sk_live_ sk_test_
  xapp- xoxb- xoxp-`);
const SHORTEST_TOKEN = 20;

function list(text: string): string[] {
  return text.split(/\s+/);
}

export function isName(text: string): boolean {
  return /^[\w.-]*$/.test(text);
}

/** Whether the name of a flag, variable, header or field says that its value is a secret. */
export function namesASecret(name: string): boolean {
  const spaced = name.replace(/([a-z])([A-Z])/g, '$1 $2').toLowerCase();
  const words: string[] = spaced.match(/[a-z]+/g) ?? [];
  const isAboutOne = ABOUT_A_SECRET.includes(words.at(-1) ?? '') && words.slice(-2).join(' ') !== 'session id';
  if (!isName(name) || SWITCHES.includes(words[0] ?? '')) return false;
  if (WEBHOOK_ENDINGS.some((ending) => words.join('').endsWith(ending))) return true;
  if (isAboutOne) return false;
  return words.some((word, at) => {
    const isOtherKey = word === 'key' && OTHER_KEYS.includes(words[at - 1] ?? '');
    return (SECRET_WORDS.includes(word) && !isOtherKey) || SECRET_ENDINGS.some((ending) => word.endsWith(ending));
  });
}

export function isMode(value: string): boolean {
  return MODES.includes(value.toLowerCase());
}

export function isSetter(flag: string): boolean {
  return SETTERS.includes(flag.toLowerCase());
}

export function isPlainHeader(name: string): boolean {
  return PLAIN_HEADERS.includes(name.toLowerCase());
}

export function isKnownToken(word: string): boolean {
  return word.length >= SHORTEST_TOKEN && /[\dA-Z]/.test(word) && TOKEN_PREFIXES.some((each) => word.startsWith(each));
}

/** Whether a value is a UUID, or has a long run of mixed letters and digits. A path does not count. */
export function looksRandom(value: string): boolean {
  const runs: string[] = value.startsWith('/') ? [] : (value.match(/[a-z\d]{12,}/gi) ?? []);
  return /^[\da-f-]{36}$/i.test(value) || runs.some((run) => /\d/.test(run) && /\D/.test(run));
}
