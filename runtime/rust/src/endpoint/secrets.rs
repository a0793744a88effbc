//! Keeps credentials out of errors, even when a server echoes them.

use std::{collections::VecDeque, path::Path, sync::Mutex};

use reqwest::Url;

use super::Place;
use crate::lock;

/// Shorter values, such as `1` or `true`, would match all over an error's text.
const SHORTEST_SECRET: usize = 6;
const SECRET_FLAG_WORDS: [&str; 6] = ["token", "key", "secret", "password", "auth", "header"];
const TOKENS_KEPT: usize = 64;
const HIDDEN: &str = "[hidden]";

#[derive(Default)]
pub(crate) struct Secrets {
    /// The values to hide, longest first, each with the text to show in its place.
    values: Mutex<Vec<(String, String)>>,
    /// Newest first.
    tokens: Mutex<VecDeque<String>>,
}

impl Secrets {
    /// Line by line, since the tail of a server's stderr may begin at any of them.
    pub fn note(&self, value: &str, shown_as: impl Into<String>) {
        let shown_as = shown_as.into();
        for line in value.lines().map(str::trim) {
            let is_path = Path::new(line).is_absolute() && Path::new(line).exists();
            let mut secrets = lock(&self.values);
            if line.len() >= SHORTEST_SECRET && !is_path && secrets.iter().all(|(known, _)| known != line) {
                let position = secrets.partition_point(|(known, _)| known.len() > line.len());
                secrets.insert(position, (line.to_owned(), shown_as.clone()));
            }
        }
    }

    /// A client that runs for months sees tokens without end, so only the latest are kept.
    pub fn note_token(&self, token: &str) {
        let mut tokens = lock(&self.tokens);
        if token.len() >= SHORTEST_SECRET && !tokens.iter().any(|known| known == token) {
            tokens.truncate(TOKENS_KEPT - 1);
            tokens.push_front(token.to_owned());
        }
    }

    pub(super) fn note_all_in(&self, place: &Place) {
        match place {
            Place::Http(http) => {
                // The last word, because a server echoes a token without its `Bearer`.
                for (_, value) in &http.headers {
                    self.note(value.split_whitespace().last().unwrap_or_default(), HIDDEN);
                }
                if let Ok(url) = Url::parse(&http.url) {
                    self.note(url.password().unwrap_or_default(), HIDDEN);
                    url.query_pairs().for_each(|(_, value)| self.note(&value, HIDDEN));
                }
            }
            Place::Stdio(stdio) => {
                stdio.env.iter().for_each(|(name, value)| self.note(value, format!("${{{name}}}")));
                secret_arguments(&stdio.args).flatten().for_each(|value| self.note(value, HIDDEN));
            }
        }
    }

    pub fn hide(&self, text: &str) -> String {
        let text = lock(&self.tokens).iter().fold(text.to_owned(), |text, token| text.replace(token, HIDDEN));
        lock(&self.values).iter().fold(text, |text, (secret, shown_as)| text.replace(secret, shown_as))
    }
}

/// The URL without its user, password, query and fragment. It need not be a valid one.
pub(crate) fn shown_url(url: &str) -> String {
    let scheme_end = url.find("://").filter(|&at| !url[..at].contains(['?', '#', '@']));
    let (scheme, rest) = url.split_at(scheme_end.map_or(0, |at| at + "://".len()));
    let (authority, rest) = rest.split_at(rest.find(['/', '?', '#']).unwrap_or(rest.len()));
    // A password with a bare `/`, `?` or `#` runs on past the authority, and nothing tells how far.
    if rest.contains('@') && (scheme.is_empty() || !is_only_host(authority)) {
        return format!("{scheme}{HIDDEN}");
    }
    let host = authority.rsplit('@').next().unwrap_or_default();
    format!("{scheme}{host}{}", rest.split(['?', '#']).next().unwrap_or_default())
}

fn is_only_host(authority: &str) -> bool {
    let without_port = authority.rsplit_once(':').filter(|(_, port)| port.parse::<u16>().is_ok());
    let host = without_port.map_or(authority, |(host, _)| host);
    !host.is_empty() && (!host.contains(':') || host.starts_with('[') && host.ends_with(']'))
}

pub(super) fn shown_command(command: &str, args: &[String]) -> String {
    let shown = args.iter().zip(secret_arguments(args)).map(|(arg, secret)| match secret {
        Some(secret) => format!("{}{HIDDEN}", &arg[..arg.len() - secret.len()]),
        None if arg.contains("://") => shown_url(arg),
        None => arg.clone(),
    });
    std::iter::once(command.to_owned()).chain(shown).collect::<Vec<_>>().join(" ")
}

/// For each argument, its end if that is the value of a flag such as `--api-key`.
fn secret_arguments(args: &[String]) -> impl Iterator<Item = Option<&str>> {
    let names_a_secret = |name: &str| SECRET_FLAG_WORDS.iter().any(|word| name.to_lowercase().ends_with(word));
    args.iter().enumerate().map(move |(index, arg)| {
        let previous = index.checked_sub(1).map_or("", |previous| &args[previous]);
        match arg.split_once('=') {
            _ if previous.starts_with('-')
                && !previous.contains('=')
                && names_a_secret(previous)
                && !arg.starts_with('-') =>
            {
                Some(arg.as_str())
            }
            Some((name, value)) if names_a_secret(name) && !name.contains("://") => Some(value),
            _ => None,
        }
    })
}
