//! Swaps the literal secrets of an endpoint for `${VAR}` references.

use std::fmt;
use std::ops::Range;

use heck::ToSnakeCase;

use super::Endpoint;
use crate::model::names::{capitals, numbered};

/// Expands to `$`. It is how a stored value spells a `${` that is no reference.
pub(crate) const DOLLAR: &str = "${TOOLBIND_DOLLAR:-$}";
/// The variable that stands for a host's `${workspaceFolder}`.
pub(crate) const WORKSPACE: &str = "TOOLBIND_WORKSPACE";
/// Beside a reference, more letters and digits than this are a credential, not a scheme such as `Bearer`.
const LONGEST_SCHEME: usize = 12;

/// The place of a literal that is not stored, and the variable that stands for it.
#[derive(Clone, Debug)]
pub struct Secret {
    server: String,
    place: String,
    variable: String,
}

impl Secret {
    /// The environment variable to set.
    pub fn variable(&self) -> &str {
        &self.variable
    }
}

/// Names the place, such as "header `Authorization` of server `docs`".
impl fmt::Display for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} of server `{}`", self.place, self.server)
    }
}

impl Endpoint {
    /// This endpoint with a reference for each literal header, environment value, URL credential
    /// and URL query value, and for each argument that is plainly a secret. Names are sorted, so that
    /// their order in a file does not reach generated code.
    pub(super) fn without_secrets(&self, server: &str) -> (Self, Vec<Secret>) {
        let mut vault = Vault { server, original: self.to_json().to_string(), secrets: Vec::new() };
        let mut endpoint = self.clone();
        match &mut endpoint {
            Self::Http { url, headers } => {
                let safe = vault.url(url, Suspect::Everything);
                *url = vault.defaults("", "the URL", &safe);
                headers.sort_keys();
                for (name, value) in headers {
                    *value = vault.take(name, format!("header `{name}`"), value);
                }
            }
            Self::Stdio { args, env, .. } => {
                env.sort_keys();
                for (name, value) in env {
                    *value = vault.take(name, format!("environment value `{name}`"), value);
                }
                let mut previous = String::new();
                for arg in args {
                    let safe = vault.argument(&previous, arg);
                    previous = std::mem::replace(arg, vault.defaults("", "an argument", &safe));
                }
            }
        }
        (endpoint, vault.secrets)
    }
}

/// Over HTTP a lone user name is a token. Over SSH it is an account, such as `git`.
pub(super) fn git_url_has_secret(url: &str) -> bool {
    let is_http = url.to_ascii_lowercase().starts_with("http");
    user_info(url).is_some_and(|range| is_http || url[range].contains(':'))
}

#[derive(Clone, Copy, PartialEq)]
enum Suspect {
    Everything,
    PlainSecrets,
}

struct Vault<'a> {
    server: &'a str,
    /// The whole endpoint, to see which variables it already uses.
    original: String,
    secrets: Vec<Secret>,
}

impl Vault<'_> {
    /// A reference to stand for `value`, unless it is empty, or has a reference and nothing that is plainly a secret.
    fn take(&mut self, name: &str, place: String, value: &str) -> String {
        let unescaped = value.replace(DOLLAR, "_");
        let mask = mask_references(&unescaped);
        let spells_a_secret = names_a_secret(name)
            && !value.contains(WORKSPACE)
            && mask.matches(char::is_alphanumeric).count() > LONGEST_SCHEME;
        if value.is_empty() || (mask != unescaped && !spells_a_secret) {
            let value = self.defaults(name, &place, value);
            return if value.contains("://") { self.url(&value, Suspect::PlainSecrets) } else { value };
        }
        let variable = self.new_variable(name);
        let stand_in = reference(&variable);
        let server = self.server.to_owned();
        self.secrets.push(Secret { server, place, variable });
        stand_in
    }

    /// `value` without each `:-default` that is plainly a secret.
    fn defaults(&mut self, name: &str, place: &str, value: &str) -> String {
        let mut safe = value.to_owned();
        for inside in value.split("${").skip(1).filter_map(|rest| Some(rest.split_once('}')?.0)) {
            let Some((variable, default)) = inside.split_once(":-") else { continue };
            if default.is_empty() || variable == WORKSPACE || reference(inside) == DOLLAR {
                continue;
            }
            let mut probe = Vault { server: self.server, original: String::new(), secrets: Vec::new() };
            if names_a_secret(name) || names_a_secret(variable) || probe.argument("", default) != default {
                safe = safe.replace(&reference(inside), &reference(variable));
                let (server, place) = (self.server.to_owned(), format!("the default in {place}"));
                self.secrets.push(Secret { server, place, variable: variable.to_owned() });
            }
        }
        safe
    }

    /// Starts with the server's name, so that one server's secret is never sent to another.
    fn new_variable(&self, name: &str) -> String {
        let prefix = format!("{}_", capitals(self.server));
        let name = capitals(name.trim_start_matches('-'));
        let mut base = format!("{prefix}{}", name.strip_prefix(&prefix).unwrap_or(&name));
        if base.starts_with(|first: char| first.is_ascii_digit()) {
            base.insert(0, '_');
        }
        let taken = |variable: &str| {
            variable == format!("{prefix}MCP_URL")
                || self.original.contains(&reference(variable))
                || self.secrets.iter().any(|secret| secret.variable == variable)
        };
        numbered(&base, "_", |variable| !taken(variable))
    }

    fn argument(&mut self, previous: &str, arg: &str) -> String {
        if previous.starts_with('-') && names_a_secret(previous) && !arg.starts_with("--") {
            return self.take(previous, format!("argument `{previous}`"), arg);
        }
        // `--token=X`, `API_KEY=X`, `Authorization: X`, and those after `--env=` or `--header=`.
        let mut start = 0;
        for (end, _) in arg.match_indices(['=', ':']).take(2) {
            let (name, value) = (&arg[start..end], arg[end + 1..].trim_start());
            if names_a_secret(name) && !value.starts_with("//") {
                let head = &arg[..arg.len() - value.len()];
                return head.to_owned() + &self.take(name, format!("argument `{name}`"), value);
            }
            start = end + 1;
        }
        if arg.contains("://") { self.url(arg, Suspect::PlainSecrets) } else { arg.to_owned() }
    }

    /// Works on the text, because a URL with references in it can't be parsed.
    fn url(&mut self, url: &str, suspect: Suspect) -> String {
        let mask = mask_references(url);
        let mut found: Vec<(Range<usize>, &str, String)> = Vec::new();
        let user = user_info(&mask);
        let host = user.as_ref().map_or(0, |user| user.end);
        if let Some(user) = user {
            match mask[user.clone()].find(':').filter(|colon| colon + 1 < user.len()) {
                Some(colon) => {
                    found.push((user.start + colon + 1..user.end, "password", "URL password".into()));
                }
                // With no password, the user name is the token.
                None if suspect == Suspect::Everything => {
                    found.push((user, "user", "URL user name".into()));
                }
                None => {}
            }
        }
        let end = mask[host..].find('#').map_or(mask.len(), |at| host + at);
        if let Some(mark) = mask[host..end].find('?') {
            let mut start = host + mark + 1;
            for pair in mask[start..end].split('&') {
                let (name, skip) = pair
                    .split_once('=')
                    .map_or(("query", 0), |(name, _)| (&url[start..start + name.len()], name.len() + 1));
                if suspect == Suspect::Everything || names_a_secret(name) {
                    let place = format!("URL parameter `{name}`");
                    found.push((start + skip..start + pair.len(), name, place));
                }
                start += pair.len() + 1;
            }
        }
        let (mut safe, mut done) = (String::new(), 0);
        for (range, name, place) in found {
            safe += &url[done..range.start];
            done = range.end;
            safe += &self.take(name, place, &url[range]);
        }
        safe + &url[done..]
    }
}

/// Where the `user:password` of a URL is.
fn user_info(url: &str) -> Option<Range<usize>> {
    let start = url.split(['?', '#']).next()?.find("://")? + 3;
    let authority = url[start..].split(['/', '?', '#']).next()?;
    // What follows the colon is no port, so it is a password with an unescaped `/`, `?` or `#` in it.
    let is_cut = !authority.contains(['@', '['])
        && authority
            .split_once(':')
            .is_some_and(|(_, port)| port.contains(|it: char| !it.is_ascii_digit() && it != '$'));
    Some(start..start + if is_cut { &url[start..] } else { authority }.rfind('@')?)
}

/// Whether a flag, variable or header name says that its value is a secret.
fn names_a_secret(name: &str) -> bool {
    if !name.chars().all(|it| it.is_ascii_alphanumeric() || matches!(it, '-' | '_' | '.')) {
        return false;
    }
    let name = name.to_snake_case();
    let words: Vec<&str> = name.split('_').collect();
    match words[..] {
        ["no", ..] => false,
        ["key"] | [.., "api" | "access" | "secret" | "private" | "auth" | "license", "key"] => true,
        [.., last] => matches!(
            last,
            "apikey"
                | "authorization"
                | "bearer"
                | "cookie"
                | "passphrase"
                | "passwd"
                | "password"
                | "pat"
                | "secret"
                | "token"
        ),
        [] => false,
    }
}

/// `text` with each byte of a reference as `$`, so that positions stay and punctuation in it is hidden.
fn mask_references(text: &str) -> String {
    let mut mask = text.to_owned();
    for (start, _) in text.match_indices("${") {
        let Some((inside, _)) = text[start + 2..].split_once('}') else { break };
        let name = inside.split_once(":-").map_or(inside, |(name, _)| name);
        if name.starts_with(|first: char| !first.is_ascii_digit()) && capitals(name) == name.to_ascii_uppercase() {
            let length = inside.len() + "${}".len();
            mask.replace_range(start..start + length, &"$".repeat(length));
        }
    }
    mask
}

fn reference(variable: &str) -> String {
    format!("${{{variable}}}")
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Also checks that a second pass finds nothing more.
    fn stored(endpoint: Endpoint) -> serde_json::Value {
        let (safe, _) = endpoint.without_secrets("my-db");
        assert!(safe.without_secrets("my-db").1.is_empty());
        safe.to_json()
    }

    #[test]
    fn urls() {
        for (url, expected) in [
            ("http://h:80/a@b", "http://h:80/a@b"),
            ("http://me:p@ss@h/", "http://me:${MY_DB_PASSWORD}@h/"),
            ("http://me:p/a?s#s@h/?k=1", "http://me:${MY_DB_PASSWORD}@h/?k=${MY_DB_K}"),
            ("http://h:${PORT}/a@b", "http://h:${PORT}/a@b"),
            ("http://tok@h/", "http://${MY_DB_USER}@h/"),
            ("http://h?k=é&k=2&e=#f", "http://h?k=${MY_DB_K}&k=${MY_DB_K_2}&e=#f"),
            ("http://h?a=${MY_DB_B}&b=2", "http://h?a=${MY_DB_B}&b=${MY_DB_B_2}"),
            ("http://h?k=a${1}b", "http://h?k=${MY_DB_K}"),
            ("http://h?opaque", "http://h?${MY_DB_QUERY}"),
            ("http://h?mcp_url=1", "http://h?mcp_url=${MY_DB_MCP_URL_2}"),
            ("${BASE}/mcp?to=http://a:b@c", "${BASE}/mcp?to=${MY_DB_TO}"),
            ("${URL:-http://h?a=1}", "${URL:-http://h?a=1}"),
            ("${URL:-http://me:p@h}/mcp", "${URL}/mcp"),
            ("http://h?token=${T:-t}&v=${V:-2}", "http://h?token=${T}&v=${V:-2}"),
        ] {
            let endpoint = Endpoint::Http { url: url.into(), headers: Default::default() };
            assert_eq!(stored(endpoint)["url"], expected);
        }
    }

    #[test]
    fn arguments() {
        let innocent = "--max-tokens|5|--token-file|t|--sort-key|id|--no-token|x|ssh://git@h|--token|--v";
        for (args, expected) in [
            (innocent, innocent),
            ("--api-key|k|x", "--api-key|${MY_DB_API_KEY}|x"),
            ("--accessToken=a=b|x", "--accessToken=${MY_DB_ACCESSTOKEN}|x"),
            ("-e|MY_DB_SECRET=s", "-e|MY_DB_SECRET=${MY_DB_SECRET}"),
            ("--header=Authorization: Bearer t", "--header=Authorization: ${MY_DB_AUTHORIZATION}"),
            ("--dsn=pg://u:p@h/d?ssl=1", "--dsn=pg://u:${MY_DB_PASSWORD}@h/d?ssl=1"),
            ("http://h?token=t&v=2", "http://h?token=${MY_DB_TOKEN}&v=2"),
            ("--token|${MINE}", "--token|${MINE}"),
            ("--token|${MINE:-t}|${API_KEY:-k}|${LOG:-info}", "--token|${MINE}|${API_KEY}|${LOG:-info}"),
            ("--cookie|session=0123456789; user=${ME}", "--cookie|${MY_DB_COOKIE}"),
        ] {
            let args = args.split('|').map(String::from).collect();
            let endpoint = Endpoint::Stdio { command: "x".into(), args, env: Default::default(), cwd: None };
            assert_eq!(stored(endpoint)["args"], serde_json::json!(Vec::from_iter(expected.split('|'))));
        }
    }
}
