//! Bearer tokens: those that `toolbind login` stored, or those that a program supplies.

mod account;
mod advice;
mod authority;
mod challenge;
mod client;
mod grant;
mod http;
mod link;
mod login;
mod resource;
mod slot;
mod store;
mod stored;
mod token;

use std::sync::{Arc, Mutex};

use futures::future::BoxFuture;
pub use login::{Login, LoginOptions};
pub(crate) use login::{log_in, log_out};
use reqwest::{Response, StatusCode, Url, header::WWW_AUTHENTICATE};
pub use store::state_folder;

use self::{advice::Advice, challenge::Challenge, slot::LoginSlot, stored::StoredTokens};
use crate::{
    Error, ErrorKind,
    endpoint::{HttpEndpoint, Secrets},
    fault::Fault,
    lock,
};

pub(crate) type Provider = Arc<dyn Fn(Option<String>) -> BoxFuture<'static, Result<String, String>> + Send + Sync>;

/// Where a client's tokens come from.
#[derive(Clone, Default)]
pub(crate) enum TokenSource {
    /// The stored login for the server's name.
    #[default]
    Stored,
    /// The stored login for the URL, for a server that was given no name.
    StoredForUrl,
    /// The stored login for the server's name, where the entry in this config file says how to log in.
    StoredForConfig(String),
    Provider(Provider),
    Off,
    /// Sends no token, and records the server's `WWW-Authenticate` challenge so that a login can start from it.
    Probe(Arc<Mutex<Option<String>>>),
}

/// The token, if any, that a request carried when it was answered with 401.
#[derive(Clone)]
pub(crate) struct Refused(pub Option<String>);

/// Supplies the tokens for one connection.
pub(crate) struct Authorizer {
    source: TokenSource,
    has_own_header: bool,
    stored: StoredTokens,
    secrets: Arc<Secrets>,
    advice: Advice,
}

impl Authorizer {
    pub fn new(server: &str, url: &Url, endpoint: &HttpEndpoint) -> Self {
        let entry = entry(server, endpoint);
        Self {
            source: endpoint.tokens.clone(),
            has_own_header: has_own_header(url, endpoint),
            stored: StoredTokens::new(LoginSlot::of(url, entry), endpoint.secrets.clone()),
            secrets: endpoint.secrets.clone(),
            advice: Advice::new(entry, endpoint),
        }
    }

    /// The token to send, if there is one.
    pub async fn token(&self, refused: Option<Refused>) -> Result<Option<String>, Fault> {
        match &self.source {
            _ if self.has_own_header => Ok(None),
            TokenSource::Off | TokenSource::Probe(_) => Ok(None),
            TokenSource::Stored | TokenSource::StoredForUrl | TokenSource::StoredForConfig(_) => {
                self.stored.token(refused).await.map_err(|fault| {
                    fault.with_help(format!("if this goes on, run `{}`", self.advice.login_command(&[])))
                })
            }
            TokenSource::Provider(provider) => {
                let token = provider(refused.and_then(|refused| refused.0))
                    .await
                    .map_err(|error| Fault::fatal(ErrorKind::Auth, format!("the token provider failed: {error}")))?;
                self.secrets.note_token(token.trim());
                Ok(Some(token.trim().to_owned()))
            }
        }
    }

    /// The help text for a 401 or 403 response.
    pub fn help(&self, response: &Response) -> String {
        let values = response.headers().get_all(WWW_AUTHENTICATE).iter().filter_map(|value| value.to_str().ok());
        let challenge = values.collect::<Vec<_>>().join(", ");
        let parsed = Challenge::parse(&challenge, response.url());
        let is_stored =
            matches!(self.source, TokenSource::Stored | TokenSource::StoredForUrl | TokenSource::StoredForConfig(_));
        let says_how = parsed.metadata.is_some() || !parsed.scopes.is_empty();
        if is_stored && !self.has_own_header && says_how && response.status() == StatusCode::UNAUTHORIZED {
            self.stored.slot.files.note_challenge(&self.secrets.hide(&challenge));
        }
        let scopes = if parsed.lacks_scope { parsed.scopes } else { Vec::new() };
        let command = self.advice.login_command(&scopes);
        let needed = if scopes.is_empty() { String::new() } else { format!(" with the scope {}", scopes.join(" ")) };
        let help = match &self.source {
            _ if self.has_own_header => {
                format!("send a valid token{needed} in the `Authorization` header, or remove it and run `{command}`")
            }
            TokenSource::Stored | TokenSource::StoredForUrl | TokenSource::StoredForConfig(_) if scopes.is_empty() => {
                format!("run `{command}`, or send a valid token in an `Authorization` header")
            }
            TokenSource::Stored | TokenSource::StoredForUrl | TokenSource::StoredForConfig(_) => {
                format!("the login lacks a scope: run `{command}`")
            }
            TokenSource::Provider(_) => format!("have the `token_provider` give a valid token{needed}"),
            TokenSource::Off => {
                format!("stored tokens are turned off: set a `token_provider`, or an `Authorization` header{needed}")
            }
            TokenSource::Probe(seen) => {
                *lock(seen) = Some(challenge);
                String::new()
            }
        };
        self.secrets.hide(&help)
    }
}

/// Notes the secrets of the login that is stored for a server, if one can be read.
pub(crate) fn note_stored_login(url: &Url, server: &str, secrets: &Secrets) {
    if let Ok(Some(stored)) = LoginSlot::of(url, Some(server)).load() {
        stored.grant.note_secrets(secrets);
    }
}

fn failed(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::Auth, message)
}

/// The name under which the server's login is stored. `None` for a server that is known only by its URL.
fn entry<'a>(server: &'a str, endpoint: &HttpEndpoint) -> Option<&'a str> {
    (!matches!(endpoint.tokens, TokenSource::StoredForUrl)).then_some(server)
}

/// Whether the endpoint sends its own `Authorization` header. A user and password in the URL become one too.
fn has_own_header(url: &Url, endpoint: &HttpEndpoint) -> bool {
    !url.username().is_empty()
        || url.password().is_some()
        || endpoint.headers.iter().any(|(name, _)| name.eq_ignore_ascii_case("authorization"))
}
