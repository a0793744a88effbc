//! Warnings about a catalog.

use std::fmt;

use super::doc::one_line;

/// A warning that part of a catalog got a looser type, or was left out. It never stops generation.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub struct Diagnostic {
    /// The server's name.
    pub server: String,
    /// The tool's wire name; empty if it has none.
    pub tool: String,
    /// A JSON pointer into the tool's definition; empty for the whole tool.
    pub pointer: String,
    /// What is wrong, and what was done about it.
    pub message: String,
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { server, tool, pointer, message } = self;
        let dot = if tool.is_empty() { "" } else { "." };
        let at = if pointer.is_empty() { "" } else { " at " };
        f.write_str(&one_line(&format!("{server}{dot}{tool}{at}{pointer}: {message}")))
    }
}

/// A JSON pointer and a message, before they are tied to a tool.
pub(super) type Warning = (String, String);
