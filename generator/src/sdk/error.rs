//! What can be wrong with an SDK folder.

use std::io;
use std::path::{Path, PathBuf};

/// A file of the SDK folder can't be read, understood or written.
#[derive(Debug, thiserror::Error)]
#[error("{} {problem}", path.display())]
pub struct Error {
    path: PathBuf,
    problem: String,
    help: String,
    invalid: bool,
}

impl Error {
    pub(super) fn invalid(path: &Path, problem: impl Into<String>, help: impl Into<String>) -> Self {
        Self { path: path.into(), problem: problem.into(), help: help.into(), invalid: true }
    }

    pub(super) fn io(path: &Path, action: &str, error: &io::Error) -> Self {
        let help = "check the path, its permissions and the free space; nothing was changed";
        Self { invalid: false, ..Self::invalid(path, format!("can't be {action}: {error}"), help) }
    }

    /// A write was cut short, and the folder is not whole yet.
    pub(super) fn unsettled(path: &Path, error: &io::Error) -> Self {
        let help = "check its permissions and the free space; the next command on this folder tries again";
        let problem = format!("can't be put in order after a write that was cut short: {error}");
        Self { invalid: false, ..Self::invalid(path, problem, help) }
    }

    pub(super) fn internal(path: &Path, problem: String) -> Self {
        Self { invalid: false, ..Self::invalid(path, problem, "nothing was changed") }
    }

    /// What to do about it.
    pub fn help(&self) -> &str {
        &self.help
    }

    /// Whether the cause is what the folder holds, rather than a failure to read or write it.
    pub fn is_invalid_input(&self) -> bool {
        self.invalid
    }
}
