//! The headers that a program adds for one tenant or one call.

use std::collections::BTreeMap;

use http::HeaderName;
use sha2::{Digest, Sha256};

use crate::{Error, ErrorKind};

/// The transport sets these itself, and all that begin with `mcp-`.
const RESERVED: [&str; 7] =
    ["accept", "connection", "content-length", "content-type", "host", "last-event-id", "transfer-encoding"];

/// A digest of the headers with which a session is opened.
pub(super) type SessionKey = [u8; 32];

/// Names are in lower case, and each is in one of the two maps.
#[derive(Clone, Default)]
pub(super) struct Headers {
    /// These go with every request of the session, from its handshake to its DELETE.
    session: BTreeMap<String, String>,
    /// These go with the call's own request alone.
    request: BTreeMap<String, String>,
    /// Why a header was left out. Every call then fails, since it would otherwise run as someone else.
    refusal: Option<String>,
}

impl Headers {
    pub fn with(&self, name: &str, value: &str, picks_session: bool) -> Self {
        let mut headers = self.clone();
        let (name, value) = (name.to_ascii_lowercase(), value.trim());
        if let Some(refusal) = refusal_of(&name, value) {
            headers.refusal = Some(refusal);
        } else if picks_session {
            headers.request.remove(&name);
            headers.session.insert(name, value.to_owned());
        } else {
            headers.request.insert(name, value.to_owned());
        }
        headers
    }

    pub fn check(&self) -> Result<(), Error> {
        self.refusal.as_ref().map_or(Ok(()), |refusal| Err(Error::new(ErrorKind::InvalidArguments, refusal)))
    }

    pub fn is_empty(&self) -> bool {
        self.session.is_empty() && self.request.is_empty()
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.all().find(|(known, _)| known.eq_ignore_ascii_case(name)).map(|(_, value)| value.as_str())
    }

    pub fn all(&self) -> impl Iterator<Item = (&String, &String)> {
        self.session.iter().chain(&self.request)
    }

    pub fn opens_session_with(&self, name: &str) -> bool {
        self.session.contains_key(&name.to_ascii_lowercase())
    }

    pub fn for_the_session(&self) -> Vec<(String, String)> {
        Vec::from_iter(self.session.clone())
    }

    pub fn for_the_request(&self) -> Vec<(String, String)> {
        Vec::from_iter(self.request.clone())
    }

    /// `None` stands for the client's own session.
    pub fn session_key(&self) -> Option<SessionKey> {
        if self.session.is_empty() {
            return None;
        }
        // Neither a name nor a value can hold a line break, so different headers never give the same text.
        let lines = self.session.iter().map(|(name, value)| format!("{name}\n{value}\n"));
        Some(lines.fold(Sha256::new(), Sha256::chain_update).finalize().into())
    }
}

/// The message quotes neither the value nor a name that is not valid, since either may hold a secret.
fn refusal_of(name: &str, value: &str) -> Option<String> {
    if HeaderName::try_from(name).is_err() {
        Some("a header has a name that HTTP does not allow".to_owned())
    } else if name.starts_with("mcp-") || RESERVED.contains(&name) {
        Some(format!("the header `{name}` belongs to the protocol, and can't be set"))
    } else if !value.bytes().all(|byte| matches!(byte, b'\t' | b' '..=b'~')) {
        Some(format!("the value of the header `{name}` has a character that is not printable ASCII"))
    } else {
        None
    }
}
