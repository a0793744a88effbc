//! Detects that a server's session was replaced, which loses any state that the server kept for it.

use crate::Server;

/// A moment in the life of a server's connection.
#[derive(Debug)]
pub struct SessionMark {
    server: Server,
    renewals: u64,
}

impl SessionMark {
    /// Marks the session in use or, if there is none, the one that the next call will open.
    pub fn new(server: &Server) -> Self {
        Self { server: server.clone(), renewals: server.link().renewals_by_next_call() }
    }

    /// Whether another session has taken the place of the marked one.
    pub fn was_renewed(&self) -> bool {
        self.server.link().renewals() > self.renewals
    }
}
