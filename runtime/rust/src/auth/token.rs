//! Tokens, and how a token endpoint's reply is read.

use std::time::SystemTime;

use reqwest::StatusCode;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{failed, http::Reply};
use crate::Error;

/// A token is renewed this long before it expires, or at half its lifetime if that is later.
const MARGIN_SECS: u64 = 30;
const LONGEST_REASON: usize = 500;

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Tokens {
    pub access_token: String,
    pub refresh_token: Option<String>,
    expires_in: Option<u64>,
    #[serde(default = "now")]
    received_at: u64,
}

/// A token endpoint's reply.
pub(super) struct TokenReply {
    status: StatusCode,
    fields: Value,
}

impl Tokens {
    pub fn is_due(&self) -> bool {
        self.expires_in.is_some_and(|life| self.age() >= life - MARGIN_SECS.min(life / 2))
    }

    pub fn has_expired(&self) -> bool {
        self.expires_in.is_some_and(|life| self.age() >= life)
    }

    fn age(&self) -> u64 {
        now().saturating_sub(self.received_at)
    }
}

impl TokenReply {
    pub fn of(reply: &Reply) -> Self {
        let mut fields = reply.json();
        if !fields.is_object() {
            // Providers that are older than the standard answer with a form.
            fields = form_urlencoded::parse(&reply.body).map(|(key, value)| (key, value.into_owned())).collect();
        }
        Self { status: reply.status, fields }
    }

    /// The provider's error code. Some send it with the status 200.
    pub fn code(&self) -> Option<&str> {
        self.fields["error"].as_str()
    }

    /// Whether the provider did not accept the client's credentials as they were sent.
    pub fn refuses_client(&self) -> bool {
        self.status == StatusCode::UNAUTHORIZED
            || matches!(self.code(), Some("invalid_client" | "unauthorized_client" | "invalid_request"))
    }

    pub fn tokens(&self) -> Result<Tokens, Error> {
        let text = |key: &str| self.fields[key].as_str().filter(|text| !text.is_empty());
        let Some(access_token) = text("access_token").filter(|_| self.status.is_success()) else {
            return Err(refusal("the provider gave no token", self.status, &self.fields).with_help(self.help()));
        };
        // Providers have their own words for a bearer token, such as `user`. These two kinds need a signature.
        if let Some(kind) = text("token_type").filter(|kind| ["dpop", "mac"].contains(&&*kind.to_ascii_lowercase())) {
            return Err(failed(format!("the provider gave a {kind} token, and toolbind sends only bearer tokens"))
                .with_help("register a client that gets bearer tokens, and pass --client-id ID"));
        }
        // A lifetime that is 0 or unreadable counts as unknown, so the token is used until it is refused.
        let seconds = self.fields["expires_in"].as_f64().or_else(|| text("expires_in")?.trim().parse().ok());
        Ok(Tokens {
            access_token: access_token.to_owned(),
            refresh_token: text("refresh_token").map(str::to_owned),
            expires_in: seconds.filter(|seconds| *seconds >= 1.0).map(|seconds| seconds as u64),
            received_at: now(),
        })
    }

    fn help(&self) -> &'static str {
        match self.code() {
            Some("invalid_scope") => SCOPE_HELP,
            Some("invalid_target") => RESOURCE_HELP,
            Some("invalid_grant") => "log in again, and approve at once: a code is short-lived and works only once",
            _ if self.refuses_client() => {
                "check the client's id and, if it has a secret, pass that with --client-secret-env VAR"
            }
            _ => "log in again; if this goes on, send a token in an `Authorization` header",
        }
    }
}

pub(super) const SCOPE_HELP: &str =
    "name the scopes that the provider allows with --scope; `toolbind logout` drops those of the last login";
pub(super) const RESOURCE_HELP: &str = "pass the provider's name for this server with --resource";

/// An error with the provider's code and reason. The rest of the reply is left out, since it may hold a secret.
pub(super) fn refusal(what: &str, status: StatusCode, fields: &Value) -> Error {
    let text = |key: &str| fields[key].as_str().filter(|text| text.len() <= LONGEST_REASON);
    let code = text("error").map_or_else(|| format!("HTTP {status}"), str::to_owned);
    let reason = text("error_description").or(text("message")).unwrap_or_default();
    failed(format!("{what}: {code}")).with_detail("reason", reason)
}

fn now() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs()
}
