//! Detects that a server's session was replaced, which loses any state that the server kept for it.

use crate::{Server, tenant::Lease};

/// A moment in the life of a server's connection.
#[derive(Debug)]
pub struct SessionMark {
    /// Keeps a tenant's session from being closed for idleness. `None` if the handle can't make calls.
    session: Option<Lease>,
    renewals: u64,
}

impl SessionMark {
    /// Marks the session in use or, if there is none, the one that the next call will open.
    pub fn new(server: &Server) -> Self {
        let session = server.tenant().lease().ok();
        Self { renewals: session.as_ref().map_or(0, |session| session.link().renewals_by_next_call()), session }
    }

    /// Whether another session has taken the place of the marked one.
    pub fn was_renewed(&self) -> bool {
        self.session.as_ref().is_some_and(|session| session.link().renewals() > self.renewals)
    }
}
