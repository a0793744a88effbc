//! Swaps the literal secrets of an endpoint for `${VAR}` references.

// Shares the Rust runtime's source by path, so that both agree on what a secret is without this crate depending on the
// runtime.
#[path = "../../../../../runtime/rust/src/endpoint/recognise/mod.rs"]
mod recognise;
mod references;
#[cfg(test)]
mod tests;
mod vault;

use std::fmt;

use super::Endpoint;
use recognise::urls::user_info;
pub(crate) use references::{DOLLAR, WORKSPACE};
use vault::Vault;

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
    /// and URL query value, and for each secret that an argument holds. Names are sorted, so that
    /// their order in a file does not reach generated code.
    pub(super) fn without_secrets(&self, server: &str) -> (Self, Vec<Secret>) {
        let mut vault = Vault { server, original: self.to_json().to_string(), secrets: Vec::new() };
        let mut endpoint = self.clone();
        match &mut endpoint {
            Self::Http { url, headers } => {
                let safe = vault.url(url);
                let safe = vault.argument(&[], &safe);
                *url = vault.defaults("", "the URL", &safe);
                headers.sort_keys();
                for (name, value) in headers {
                    *value = vault.take(name, format!("header `{name}`"), value);
                }
            }
            Self::Stdio { command, args, env, .. } => {
                *command = vault.argument(&[], command);
                env.sort_keys();
                for (name, value) in env {
                    *value = vault.take(name, format!("environment value `{name}`"), value);
                }
                let mut earlier = Vec::new();
                for arg in args {
                    let safe = vault.argument(&earlier, arg);
                    earlier.push(std::mem::replace(arg, vault.defaults("", "an argument", &safe)));
                }
            }
        }
        (endpoint, vault.secrets)
    }
}

/// Whether a git URL holds a credential. Over HTTP even a lone user name is a token; over SSH it is an account, such as
/// `git`.
pub(super) fn git_url_has_secret(url: &str) -> bool {
    let is_http = url.to_ascii_lowercase().starts_with("http");
    user_info(url).is_some_and(|range| is_http || url[range].contains(':'))
}
