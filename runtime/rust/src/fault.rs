//! A failed try, with what it proves about whether the request ran.

use std::{fmt, time::Duration};

use crate::{Error, ErrorKind};

/// What is known of a request whose try failed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Verdict {
    /// Sending it again is safe.
    DidNotRun,
    /// Sending it again is safe only for a repeatable request.
    MayHaveRun,
    /// Sending it again would not help.
    Final,
}

#[derive(Clone)]
pub(crate) struct Fault {
    pub error: Error,
    pub verdict: Verdict,
    /// The connection is of no more use.
    pub broken: bool,
    pub retry_after: Option<Duration>,
    /// The JSON-RPC code or HTTP status that the server answered with.
    pub code: Option<i32>,
}

impl Fault {
    pub fn did_not_run(message: impl Into<String>) -> Self {
        Self::new(Error::new(ErrorKind::Unreachable, message), Verdict::DidNotRun)
    }

    pub fn may_have_run(message: impl Into<String>) -> Self {
        Self::new(Error::new(ErrorKind::OutcomeUnknown, message), Verdict::MayHaveRun)
    }

    pub fn fatal(kind: ErrorKind, message: impl Into<String>) -> Self {
        Error::new(kind, message).into()
    }

    fn new(error: Error, verdict: Verdict) -> Self {
        Self { error, verdict, broken: false, retry_after: None, code: None }
    }

    pub fn broken(mut self) -> Self {
        self.broken = true;
        self
    }

    pub fn with_code(mut self, code: i32) -> Self {
        self.code = Some(code);
        self
    }

    pub fn with_help(self, help: impl Into<String>) -> Self {
        self.map_error(|error| error.with_help(help))
    }

    pub fn map_error(mut self, change: impl FnOnce(Error) -> Error) -> Self {
        self.error = change(self.error);
        self
    }

    /// For a failure in a preparatory request, such as the handshake. The call itself was never sent, so it did not
    /// run.
    pub fn before_the_call(mut self) -> Self {
        if self.verdict == Verdict::MayHaveRun {
            self.verdict = Verdict::DidNotRun;
            self.error = self.error.with_kind(ErrorKind::Unreachable);
        }
        self
    }
}

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        Self::new(error, Verdict::Final)
    }
}

/// rmcp logs this. The error's text is left out, because it has not been cleared of secrets yet.
impl fmt::Debug for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Fault")
            .field("kind", &self.error.kind())
            .field("verdict", &self.verdict)
            .field("code", &self.code)
            .finish_non_exhaustive()
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.error.message())
    }
}

impl std::error::Error for Fault {}
