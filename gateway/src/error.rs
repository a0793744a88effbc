//! What failed, where, and what to do about it.

use std::fmt;

use toolbind_project::ServerEntry;
use toolbind_runtime::ErrorKind as CallErrorKind;
use toolbind_sandbox::Unavailable;

/// Later lines of a message line up with its first line when that is printed after `error: `.
const MESSAGE_INDENT: usize = "error: ".len();

/// What kind of thing went wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A file, an option or an argument is not valid.
    InvalidInput,
    /// A server can't be started or reached, or refuses the login.
    Unreachable,
    /// A tool answered with an error.
    Tool,
    /// Anything else.
    Other,
}

/// A message, and labelled details such as `stderr` and `help`. It displays as a line for each.
#[derive(Clone, Debug)]
pub struct Error {
    kind: ErrorKind,
    message: String,
    details: Vec<(&'static str, String)>,
    /// The runtime's error, whose status and other fields a script gets too.
    cause: Option<toolbind_runtime::Error>,
}

impl Error {
    /// An error without details.
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), details: Vec::new(), cause: None }
    }

    /// An error of the kind [`ErrorKind::InvalidInput`].
    pub fn invalid(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::InvalidInput, message)
    }

    /// An error of the kind [`ErrorKind::Other`].
    pub fn other(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Other, message)
    }

    /// An error of the runtime, worded with the name of the server that it is about.
    pub fn of_server(entry: &ServerEntry, error: &toolbind_runtime::Error) -> Self {
        let kind = match error.kind() {
            // An error without a tool came from connecting or listing, so the server is unusable whatever the cause.
            _ if error.tool().is_none() => ErrorKind::Unreachable,
            CallErrorKind::Unreachable | CallErrorKind::Auth => ErrorKind::Unreachable,
            CallErrorKind::Tool => ErrorKind::Tool,
            CallErrorKind::InvalidArguments => ErrorKind::InvalidInput,
            _ => ErrorKind::Other,
        };
        let message = match error.tool() {
            Some(tool) => format!("{}.{tool}: {}", entry.name, error.message()),
            None if entry.is_unnamed() => error.message().to_owned(),
            None => format!("server `{}`: {}", entry.name, error.message()),
        };
        let details = error.details().iter().cloned().chain(error.help().map(|help| ("help", help.to_owned())));
        Self { kind, message, details: details.collect(), cause: Some(error.clone()) }
    }

    /// Adds a detail.
    #[must_use]
    pub fn with_detail(mut self, label: &'static str, text: impl Into<String>) -> Self {
        self.details.push((label, text.into()));
        self
    }

    /// Adds what to do about it.
    #[must_use]
    pub fn with_help(self, text: impl Into<String>) -> Self {
        self.with_detail("help", text)
    }

    /// What kind of thing went wrong.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// What happened, without the details.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// The labelled details, among them `help`.
    pub fn details(&self) -> &[(&'static str, String)] {
        &self.details
    }

    /// The same error, as a script sees it when it calls a server that could not be bound.
    pub(crate) fn unavailable(&self) -> Unavailable {
        let (help, facts): (Vec<_>, Vec<_>) = self.details.iter().partition(|(label, _)| *label == "help");
        let message = facts.iter().fold(self.message.clone(), |text, (label, fact)| format!("{text}\n{label}: {fact}"));
        let unavailable = Unavailable::new(CallErrorKind::Unreachable, message);
        let unavailable = self.cause.iter().fold(unavailable, Unavailable::caused_by);
        help.iter().fold(unavailable, |unavailable, (_, help)| unavailable.help(help.clone()))
    }
}

impl From<toolbind_project::Error> for Error {
    fn from(error: toolbind_project::Error) -> Self {
        let kind = if error.is_invalid_input() { ErrorKind::InvalidInput } else { ErrorKind::Other };
        error.help().into_iter().fold(Self::new(kind, error.to_string()), Self::with_help)
    }
}

/// Later lines of a text are indented, so that a server's text can't pass for a message of ours.
impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let hang =
            |text: &str, indent: usize| Vec::from_iter(text.trim_end().lines()).join(&format!("\n{:indent$}", ""));
        f.write_str(&hang(&self.message, MESSAGE_INDENT))?;
        let width = self.details.iter().map(|(label, _)| label.len() + 2).max().unwrap_or(0);
        for (label, text) in &self.details {
            let label = format!("{label}:");
            write!(f, "\n  {label:width$}{}", hang(text, width + 2))?;
        }
        Ok(())
    }
}

impl std::error::Error for Error {}
