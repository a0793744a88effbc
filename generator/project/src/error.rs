//! What can be wrong with an SDK folder, a host's config or a saved catalog.

use std::io;
use std::path::Path;

/// A file can't be read, understood or written, or does not have the server that was asked for.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    message: String,
    help: Option<String>,
    invalid: bool,
}

impl Error {
    /// Something that the user wrote or asked for is wrong.
    pub(crate) fn input(message: impl Into<String>) -> Self {
        Self { message: message.into(), help: None, invalid: true }
    }

    pub(crate) fn with_help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }

    /// `problem` completes a sentence that starts with the path.
    pub(crate) fn invalid(path: &Path, problem: impl Into<String>, help: impl Into<String>) -> Self {
        Self::input(format!("{} {}", path.display(), problem.into())).with_help(help)
    }

    pub(crate) fn io(path: &Path, action: &str, error: &io::Error) -> Self {
        let help = "check the path, its permissions and the free space; nothing was changed";
        Self { invalid: false, ..Self::invalid(path, format!("can't be {action}: {error}"), help) }
    }

    /// The error for a folder that an interrupted write has left half changed, and that can't be repaired now.
    pub(crate) fn unsettled(path: &Path, error: &io::Error) -> Self {
        let help = "check its permissions and the free space; the next command on this folder tries again";
        let problem = format!("can't be put in order after a write that was cut short: {error}");
        Self { invalid: false, ..Self::invalid(path, problem, help) }
    }

    pub(crate) fn internal(path: &Path, problem: String) -> Self {
        Self { invalid: false, ..Self::invalid(path, problem, "nothing was changed") }
    }

    /// What to do about it.
    pub fn help(&self) -> Option<&str> {
        self.help.as_deref()
    }

    /// Whether the cause is what the user wrote or asked for, rather than a failure to read or write an SDK folder.
    pub fn is_invalid_input(&self) -> bool {
        self.invalid
    }
}
