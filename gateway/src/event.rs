//! What the gateway has to tell its user while it works. It prints nothing itself.

use std::sync::Arc;

use toolbind_sandbox::Outcome;

/// Receives events, on any thread. The work that caused an event waits for it to return.
pub type OnEvent = Arc<dyn Fn(Event<'_>) + Send + Sync>;

/// Something that the user may want to know. Its text can hold a server's own, so escape it for a terminal.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Event<'a> {
    /// Something is wrong, but work goes on: a server is down, or a glob matches no tool.
    Warning(&'a str),
    /// Warnings about filters and other rules. They are sent again for each listing or script, so skip those already
    /// shown.
    FilterWarnings(&'a [String]),
    /// The gateway is waiting for this server, which was given no name, to say what it is called.
    WaitingFor(&'a str),
    /// That wait is over.
    DoneWaiting,
    /// A run was cancelled or stopped. Its host may never read this outcome, which lists the writes that ran.
    RunCutShort(&'a Outcome),
}
