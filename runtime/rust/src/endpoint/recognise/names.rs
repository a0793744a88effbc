//! Judges from a name, or from a value's form, whether the value is a secret.

const SECRET_WORDS: &str = "auth bearer cookie cookies cred creds jwt key keys otp pass pat pin psk pw pwd sas session \
    sid sig signature tokens totp";
/// These count at the end of a longer word too, as in `PGPASSWORD`.
const SECRET_ENDINGS: &str = "accesskey apikey authorization credential credentials mnemonic passcode passphrase \
    passwd password privatekey secret secretkey secrets sessid sessionid token";
/// A name that starts with one of these is a switch or a count, such as `--no-auth` or `--max-tokens`.
const SWITCHES: &str = "disable enable max min no num skip without";
/// A name that ends with one of these describes a secret but does not hold it, such as `--token-file`.
const ABOUT_A_SECRET: &str = "audience count dir directory domain enabled endpoint env expiry file format host id \
    issuer length limit method mode name path port prefix provider region scheme scope scopes server stdin timeout ttl \
    type uri url user username var version";
/// After one of these, `key` is not a credential, as in `sort_key`.
const OTHER_KEYS: &str = "cache foreign group idempotency partition primary project public row sort";
/// Values that choose a way to log in, as in `--auth none`.
const MODES: &str = "0 1 basic bearer false no none null oauth oauth2 off on true yes";
/// Flags that take a name and then its value.
const SETTERS: &str = "--arg --define --option --param --property --set --set-env --setenv --setting --var";
/// A webhook's address is all that it takes to post there.
const WEBHOOK_ENDINGS: [&str; 4] = ["webhook", "webhookendpoint", "webhookuri", "webhookurl"];
const PLAIN_HEADERS: &str = "accept accept-encoding accept-language content-type host origin user-agent";
/// How the tokens of well-known services start. `eyJ` is JSON in base64, such as a JWT.
const TOKEN_PREFIXES: &str = "AIza AKIA eyJ gho_ ghp_ ghs_ ghu_ github_pat_ glpat- rk_live_ sk- sk_live_ sk_test_ \
    xapp- xoxb- xoxp-";
const SHORTEST_TOKEN: usize = 20;
const SHORTEST_RANDOM_RUN: usize = 12;
const UUID_LENGTH: usize = 36;

fn has(list: &str, word: &str) -> bool {
    list.split(' ').any(|listed| listed.eq_ignore_ascii_case(word))
}

pub fn is_name_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '-' | '_' | '.')
}

/// Whether the name of a flag, variable, header or field says that its value is a secret.
pub fn names_a_secret(name: &str) -> bool {
    let words = words(name);
    let (Some(first), Some(last)) = (words.first(), words.last()) else { return false };
    let is_session_id = words.ends_with(&["session".to_owned(), "id".to_owned()]);
    if !name.chars().all(is_name_char) || has(SWITCHES, first) {
        return false;
    }
    let joined = words.concat();
    if WEBHOOK_ENDINGS.iter().any(|ending| joined.ends_with(ending)) {
        return true;
    }
    if has(ABOUT_A_SECRET, last) && !is_session_id {
        return false;
    }
    words.iter().enumerate().any(|(at, word)| {
        let is_other_key = word == "key" && at > 0 && has(OTHER_KEYS, &words[at - 1]);
        (has(SECRET_WORDS, word) && !is_other_key) || SECRET_ENDINGS.split(' ').any(|ending| word.ends_with(ending))
    })
}

/// The runs of letters in lower case, split where camel case starts a word.
fn words(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    let mut after_lower_case = false;
    for c in name.chars() {
        if after_lower_case && c.is_ascii_uppercase() {
            spaced.push(' ');
        }
        spaced.push(if c.is_ascii_alphabetic() { c.to_ascii_lowercase() } else { ' ' });
        after_lower_case = c.is_ascii_lowercase();
    }
    spaced.split_whitespace().map(str::to_owned).collect()
}

pub fn is_mode(value: &str) -> bool {
    has(MODES, value)
}

pub fn is_setter(flag: &str) -> bool {
    has(SETTERS, flag)
}

pub fn is_plain_header(name: &str) -> bool {
    has(PLAIN_HEADERS, name)
}

pub fn is_known_token(word: &str) -> bool {
    word.len() >= SHORTEST_TOKEN
        && word.contains(|c: char| c.is_ascii_digit() || c.is_ascii_uppercase())
        && TOKEN_PREFIXES.split(' ').any(|prefix| word.starts_with(prefix))
}

/// Whether a value is a UUID, or has a long run of mixed letters and digits. A path does not count.
pub fn looks_random(value: &str) -> bool {
    let is_random = |run: &str| {
        run.len() >= SHORTEST_RANDOM_RUN
            && run.contains(|c: char| c.is_ascii_digit())
            && run.contains(|c: char| c.is_ascii_alphabetic())
    };
    let is_uuid = value.len() == UUID_LENGTH && value.chars().all(|c| c.is_ascii_hexdigit() || c == '-');
    is_uuid || (!value.starts_with('/') && value.split(|c: char| !c.is_ascii_alphanumeric()).any(is_random))
}
