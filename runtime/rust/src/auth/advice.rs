//! Spells the `toolbind login` command for a server, so that it can be pasted into a shell in any folder.

use super::TokenSource;
use crate::endpoint::{HttpEndpoint, shown_url};

pub(super) struct Advice {
    name: Option<String>,
    /// The flag that names the server's source, and its value.
    source: (&'static str, String),
}

impl Advice {
    pub fn new(entry: Option<&str>, endpoint: &HttpEndpoint) -> Self {
        // A leading dash would make the name look like a flag. Stored logins ignore it anyway.
        let name = entry.map(|name| name.trim_start_matches('-').to_owned());
        let source = match &endpoint.tokens {
            TokenSource::StoredForConfig(file) => ("--config", file.clone()),
            // A part that came from a variable is shown as `${VAR}`, which `--url` expands again.
            _ => ("--url", shown_url(&endpoint.secrets.hide(&endpoint.url))),
        };
        Self { name, source }
    }

    pub fn login_command(&self, scopes: &[String]) -> String {
        let mut words = vec!["toolbind", "login"];
        words.extend(self.name.as_deref());
        words.extend([self.source.0, self.source.1.as_str()]);
        words.extend(scopes.iter().flat_map(|scope| ["--scope", scope]));
        words.into_iter().map(quoted).collect::<Vec<_>>().join(" ")
    }
}

pub(super) fn quoted(word: &str) -> String {
    if !word.is_empty() && word.chars().all(|c| c.is_ascii_alphanumeric() || "-_.:/@%+,".contains(c)) {
        word.to_owned()
    } else {
        format!("'{}'", word.replace('\'', r"'\''"))
    }
}
