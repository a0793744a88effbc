//! The one error type of the command line, and the exit statuses.

use std::fmt;

use toolbind_runtime::ErrorKind;
use toolbind_sandbox::Unavailable;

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

/// What failed, where, and what to do.
#[derive(Clone, Debug)]
pub(super) struct Failure {
    pub status: Status,
    message: String,
    details: Vec<(&'static str, String)>,
}

impl Failure {
    pub(super) fn new(status: Status, message: impl Into<String>) -> Self {
        Self { status, message: message.into(), details: Vec::new() }
    }

    pub(super) fn failed(message: impl Into<String>) -> Self {
        Self::new(Status::Failed, message)
    }

    pub(super) fn usage(message: impl Into<String>) -> Self {
        Self::new(Status::Usage, message)
    }

    pub(super) fn detail(mut self, label: &'static str, text: impl Into<String>) -> Self {
        self.details.push((label, text.into()));
        self
    }

    pub(super) fn help(self, text: impl Into<String>) -> Self {
        self.detail("help", text)
    }

    /// The same failure, as a script sees it when it calls the server that could not be bound.
    pub(super) fn unavailable(&self) -> Unavailable {
        let (help, facts): (Vec<_>, Vec<_>) = self.details.iter().partition(|(label, _)| *label == "help");
        let message = facts.iter().fold(self.message.clone(), |text, (label, fact)| format!("{text}\n{label}: {fact}"));
        let unavailable = Unavailable::new(ErrorKind::Unreachable, message);
        help.iter().fold(unavailable, |unavailable, (_, help)| unavailable.help(help.clone()))
    }

    /// Prints the failure on standard error.
    pub(super) fn report(&self) -> Status {
        terminal::tell(self);
        self.status
    }
}

impl From<toolbind_project::Error> for Failure {
    fn from(error: toolbind_project::Error) -> Self {
        let status = if error.is_invalid_input() { Status::Usage } else { Status::Failed };
        error.help().into_iter().fold(Self::new(status, error.to_string()), Self::help)
    }
}

/// Later lines of a text are indented, so that a server's text can't pass for a message of ours.
impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "error: {}", terminal::hang(&self.message, 7))?;
        let width = self.details.iter().map(|(label, _)| label.len() + 2).max().unwrap_or(0);
        for (label, text) in &self.details {
            let label = format!("{label}:");
            write!(f, "\n  {label:width$}{}", terminal::hang(text, width + 2))?;
        }
        Ok(())
    }
}
