//! Chooses the token of each HTTP request, and says what to do when the server refuses it.

use std::sync::Arc;

use reqwest::{Response, StatusCode, Url, header::WWW_AUTHENTICATE};

use super::{TokenSource, advice::Advice, challenge::Challenge};
#[cfg(feature = "oauth")]
use super::{slot::LoginSlot, stored::StoredTokens};
use crate::{
    ErrorKind,
    endpoint::{HttpEndpoint, Secrets},
    fault::Fault,
    lock,
};

/// The token, if any, that a request carried when it was answered with 401.
#[derive(Clone)]
pub(crate) struct Refused(pub Option<String>);

/// Supplies the tokens for one connection.
pub(crate) struct Authorizer {
    source: TokenSource,
    has_own_header: bool,
    is_for_tenant: bool,
    #[cfg(feature = "oauth")]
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
            is_for_tenant: endpoint.is_for_tenant,
            #[cfg(feature = "oauth")]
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
            #[cfg(not(feature = "oauth"))]
            TokenSource::Stored | TokenSource::StoredForUrl | TokenSource::StoredForConfig(_) => Ok(None),
            #[cfg(feature = "oauth")]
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
            #[cfg(feature = "oauth")]
            self.stored.slot.files.note_challenge(&self.secrets.hide(&challenge));
        }
        let scopes = if parsed.lacks_scope { parsed.scopes } else { Vec::new() };
        let command = self.advice.login_command(&scopes);
        let needed = if scopes.is_empty() { String::new() } else { format!(" with the scope {}", scopes.join(" ")) };
        let help = match &self.source {
            // A service can't log in for its tenant.
            _ if self.is_for_tenant && self.has_own_header => {
                format!("send a valid token{needed} in the `Authorization` header of this tenant's calls")
            }
            _ if is_stored && !cfg!(feature = "oauth") => format!(
                "send a valid token{needed} in an `Authorization` header; a login that `{command}` stores is used \
                 only with the Cargo feature `oauth`, which is off"
            ),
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

/// The name under which the server's login is stored. `None` for a server that is known only by its URL.
pub(super) fn entry<'a>(server: &'a str, endpoint: &HttpEndpoint) -> Option<&'a str> {
    (!matches!(endpoint.tokens, TokenSource::StoredForUrl)).then_some(server)
}

/// Whether the endpoint sends its own `Authorization` header. A user and password in the URL become one too.
pub(super) fn has_own_header(url: &Url, endpoint: &HttpEndpoint) -> bool {
    !url.username().is_empty()
        || url.password().is_some()
        || endpoint.headers.iter().any(|(name, _)| name.eq_ignore_ascii_case("authorization"))
}
