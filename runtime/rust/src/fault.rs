//! A failed try, with what it proves about whether the request ran.

use std::{fmt, time::Duration};

use rmcp::model::{ErrorCode, ErrorData};
use serde_json::Value;

use crate::{Error, ErrorKind};

/// Stands in where rmcp needs a JSON-RPC code but the server gave none, as for a reply that can't be read. Callers never
/// see it.
pub(crate) const NO_CODE: ErrorCode = ErrorCode(i32::MIN);

/// What the server answered with, where it refused a request.
#[derive(Clone, Default)]
pub(crate) struct Rejection {
    pub code: Option<i32>,
    pub data: Option<Value>,
    pub status: Option<u16>,
    pub retry_after: Option<Duration>,
}

impl Rejection {
    pub fn of(reply: &ErrorData) -> Self {
        Self { code: (reply.code != NO_CODE).then_some(reply.code.0), data: reply.data.clone(), ..Self::default() }
    }
}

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
    /// Later calls get a new connection.
    pub broken: bool,
    /// The server was only out of reach, and has not said that the session is gone. A task stays in that session.
    pub is_outage: bool,
    pub retry_after: Option<Duration>,
    /// The HTTP status if HTTP itself failed, and otherwise the JSON-RPC code that the server answered with.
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
        Self { error, verdict, broken: false, is_outage: false, retry_after: None, code: None }
    }

    pub fn broken(mut self) -> Self {
        self.broken = true;
        self
    }

    pub fn outage(mut self) -> Self {
        self.is_outage = true;
        self.broken()
    }

    pub fn ends_session(&self) -> bool {
        self.broken && !self.is_outage
    }

    pub fn with_code(mut self, code: i32) -> Self {
        self.code = Some(code);
        self
    }

    /// Puts what is known of the server's answer into the error's fields.
    pub fn with_rejection(mut self, Rejection { code, data, status, retry_after }: Rejection) -> Self {
        self.retry_after = retry_after.or(self.retry_after);
        self.map_error(|error| {
            let error = code.into_iter().fold(error, Error::with_code);
            let error = data.into_iter().fold(error, Error::with_data);
            let error = status.into_iter().fold(error, Error::with_status);
            retry_after.into_iter().fold(error, Error::with_retry_after)
        })
    }

    /// Whether the caller can safely send the call again, and has reason to. `isRetryable` on Node has the same rules.
    pub fn is_retryable(&self, is_repeatable: bool) -> bool {
        match (self.verdict, self.error.status()) {
            // These say that the server will never take such a request.
            (_, Some(501 | 505)) => false,
            (Verdict::DidNotRun, _) => true,
            // Some frameworks answer 408 when their own handler is slow, so the call may have run.
            (Verdict::MayHaveRun, _) | (Verdict::Final, Some(408)) => is_repeatable,
            // The server has said that its refusal will pass. Some report a rate limit as a 403.
            (Verdict::Final, Some(400..)) if self.retry_after.is_some() => {
                is_repeatable || self.error.kind() == ErrorKind::Auth
            }
            (Verdict::Final, _) => self.error.is_retryable(),
        }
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
