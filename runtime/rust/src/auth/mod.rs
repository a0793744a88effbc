//! Bearer tokens: those that `toolbind login` stored, or those that a program supplies.
//!
//! Sending a token needs the feature `http`. Logging in, and storing and renewing a login, need `oauth`.

#[cfg(feature = "oauth")]
mod account;
#[cfg(feature = "http")]
mod advice;
#[cfg(feature = "oauth")]
mod authority;
#[cfg(feature = "http")]
mod authorizer;
#[cfg(feature = "http")]
mod challenge;
#[cfg(feature = "oauth")]
mod client;
#[cfg(feature = "oauth")]
mod grant;
#[cfg(feature = "oauth")]
mod http;
#[cfg(feature = "oauth")]
mod link;
#[cfg(feature = "oauth")]
mod login;
#[cfg(feature = "oauth")]
mod resource;
#[cfg(feature = "oauth")]
mod slot;
#[cfg(feature = "oauth")]
mod store;
#[cfg(feature = "oauth")]
mod stored;
#[cfg(feature = "oauth")]
mod token;

use std::sync::{Arc, Mutex};

use futures::future::BoxFuture;

#[cfg(feature = "http")]
pub(crate) use self::authorizer::{Authorizer, Refused};
#[cfg(feature = "oauth")]
use self::authorizer::{entry, has_own_header};
#[cfg(feature = "oauth")]
pub(crate) use self::login::{log_in, log_out};
#[cfg(feature = "oauth")]
pub use self::{
    login::{Login, LoginOptions},
    store::state_folder,
};
use crate::{
    Error, ErrorKind,
    endpoint::{HttpEndpoint, Secrets},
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

/// Notes the secrets of the login that is stored for a server, if one can be read.
pub(crate) fn note_stored_login(endpoint: &HttpEndpoint, server: &str, secrets: &Secrets) {
    #[cfg(feature = "oauth")]
    if let Ok(url) = endpoint.parsed_url()
        && let Ok(Some(stored)) = slot::LoginSlot::of(&url, Some(server)).load()
    {
        stored.grant.note_secrets(secrets);
    }
}

fn failed(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::Auth, message)
}
