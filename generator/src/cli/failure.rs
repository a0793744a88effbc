//! The one error type of the command line, and the exit statuses.

use std::fmt;

use toolbind_gateway::{Error, ErrorKind};

use super::terminal;

/// The process's exit status.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Status {
    Done = 0,
    Failed = 1,
    Usage = 2,
    Unreachable = 3,
    ToolError = 5,
}

impl From<ErrorKind> for Status {
    fn from(kind: ErrorKind) -> Self {
        match kind {
            ErrorKind::InvalidInput => Self::Usage,
            ErrorKind::Unreachable => Self::Unreachable,
            ErrorKind::Tool => Self::ToolError,
            _ => Self::Failed,
        }
    }
}

/// An error, and the exit status that it leads to.
#[derive(Clone, Debug)]
pub(super) struct Failure {
    pub status: Status,
    error: Error,
}

impl Failure {
    pub(super) fn failed(message: impl Into<String>) -> Self {
        Error::other(message).into()
    }

    pub(super) fn usage(message: impl Into<String>) -> Self {
        Error::invalid(message).into()
    }

    pub(super) fn detail(self, label: &'static str, text: impl Into<String>) -> Self {
        Self { error: self.error.with_detail(label, text), ..self }
    }

    pub(super) fn help(self, text: impl Into<String>) -> Self {
        self.detail("help", text)
    }

    /// Prints the failure on standard error.
    pub(super) fn report(&self) -> Status {
        terminal::tell(self);
        self.status
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self { status: error.kind().into(), error }
    }
}

impl From<toolbind_project::Error> for Failure {
    fn from(error: toolbind_project::Error) -> Self {
        Error::from(error).into()
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "error: {}", self.error)
    }
}
