//! Tells what login a server has, from its token file alone. No request is made.

use std::{path::Path, sync::Arc};

use super::{TokenSource, entry, has_own_header, slot::LoginSlot};
use crate::{Builder, Server, endpoint::Place};

/// How a request to an HTTP server is authorised.
enum Credential {
    OwnHeader,
    Stored(LoginSlot),
}

/// For the command line and the gateway; not a stable interface.
#[doc(hidden)]
impl Builder<Server> {
    /// Names the stored login. The name holds no secret, outlasts refreshes, and is new after each login.
    ///
    /// `None` if no stored login would be used.
    pub fn login_account(self) -> Option<String> {
        let Credential::Stored(slot) = self.credential()? else { return None };
        let grant = slot.load().ok()??.grant;
        grant.tokens.is_some().then(|| grant.account())
    }

    /// The state of the login: `header` (the endpoint has its own `Authorization`), `stored`, `expired` (and it can't
    /// be renewed), `unreadable` or `none`.
    ///
    /// `None` for a stdio server, and for an endpoint whose variables are not set.
    pub fn login_state(self) -> Option<&'static str> {
        let Credential::Stored(slot) = self.credential()? else { return Some("header") };
        Some(match slot.load() {
            Ok(Some(found)) if found.grant.is_over() => "expired",
            Ok(Some(_)) => "stored",
            Ok(None) => "none",
            Err(_) => "unreadable",
        })
    }

    /// Has errors advise `toolbind login NAME --config FILE`, for a server whose entry there says how to log in.
    pub fn login_config(self, file: &Path) -> Self {
        self.tokens(TokenSource::StoredForConfig(file.to_string_lossy().into_owned()))
    }

    fn credential(self) -> Option<Credential> {
        let (name, address) = self.into_address().ok()?;
        let Place::Http(endpoint) = address.resolve(&name, &Arc::default()).ok()? else { return None };
        let url = endpoint.parsed_url().ok()?;
        Some(if has_own_header(&url, &endpoint) {
            Credential::OwnHeader
        } else {
            Credential::Stored(LoginSlot::of(&url, entry(&name, &endpoint)))
        })
    }
}
