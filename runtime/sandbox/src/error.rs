//! Why a script failed, and where.

use std::fmt;

use serde::ser::SerializeMap;
use serde::{Serialize, Serializer};
use toolbind_runtime::ErrorKind;

/// How many characters of a long line are shown on each side of the column.
const EXCERPT_REACH: usize = 100;

/// Why a script did not finish. It prints with the line of the script and the help.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct ScriptError {
    /// The kind of failure.
    #[serde(flatten)]
    pub kind: ScriptErrorKind,
    /// What happened.
    pub message: String,
    /// What to do about it, where that is known.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub help: Option<String>,
    /// Where it happened, in the script as it was written.
    #[serde(flatten)]
    pub location: Option<Location>,
}

/// The kinds of [`ScriptError`]. With `Syntax`, `Import`, `UnknownName` and `Type`, none of the script has run.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum ScriptErrorKind {
    /// The script does not parse.
    Syntax,
    /// It imports something other than the SDK.
    Import,
    /// It names a server or tool that does not exist.
    UnknownName,
    /// A type checker refused it.
    Type,
    /// It threw, or left a promise rejected.
    Thrown,
    /// It did not catch the failure of a call.
    Call(ErrorKind),
    /// It waits for a promise that nothing can settle.
    Stalled,
    /// It met a limit.
    Limit(Limit),
    /// The host cancelled it.
    Cancelled,
    /// Its worker could not start, crashed or broke the protocol.
    Worker,
}

/// One of the [`Limits`](crate::Limits) that end a script.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Limit {
    /// [`Limits::time`](crate::Limits::time)
    Time,
    /// [`Limits::memory`](crate::Limits::memory)
    Memory,
    /// [`Limits::script_size`](crate::Limits::script_size)
    ScriptSize,
    /// [`Limits::calls`](crate::Limits::calls)
    Calls,
    /// [`Limits::output`](crate::Limits::output)
    Output,
}

/// A place in a script.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Location {
    /// The line, from 1.
    pub line: usize,
    /// The character within it, from 1.
    pub column: usize,
    /// The line's text; of a long line, the part around the column.
    pub text: String,
}

impl ScriptError {
    /// An error with no help and no place.
    pub fn new(kind: ScriptErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), help: None, location: None }
    }

    /// Places the error in `script`. Both numbers start at 1, and the column counts UTF-16 units, as `tsc` does.
    pub fn at(self, script: &str, line: usize, column: usize) -> Self {
        self.at_offset(script, offset_of(script, line.saturating_sub(1), column.saturating_sub(1)))
    }

    pub(crate) fn at_offset(mut self, script: &str, offset: usize) -> Self {
        let (before, after) = script.split_at(script.floor_char_boundary(offset));
        let head = before.rsplit('\n').next().unwrap_or_default();
        let column = head.chars().count();
        let tail = after.lines().next().unwrap_or_default().chars().take(EXCERPT_REACH);
        let text = head.chars().skip(column.saturating_sub(EXCERPT_REACH)).chain(tail).collect();
        self.location = Some(Location { line: before.matches('\n').count() + 1, column: column + 1, text });
        self
    }

    pub(crate) fn with_help(mut self, help: impl Into<String>) -> Self {
        self.help = Some(help.into());
        self
    }
}

/// The byte offset of a position as JavaScript's tools count it, from 0.
pub(crate) fn offset_of(text: &str, line: usize, utf16_column: usize) -> usize {
    let breaks = text.match_indices(['\n', '\r', '\u{2028}', '\u{2029}']);
    let mut starts = breaks.filter(|(at, _)| !text[*at..].starts_with("\r\n")).map(|(at, end)| at + end.len());
    let start = line.checked_sub(1).map_or(0, |previous| starts.nth(previous).unwrap_or(text.len()));
    let mut units = 0;
    let passed = text[start..].find(|character: char| {
        units += character.len_utf16();
        units > utf16_column || character == '\n'
    });
    passed.map_or(text.len(), |length| start + length)
}

impl fmt::Display for ScriptError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)?;
        if let Some(Location { line, column, text }) = &self.location {
            let before = text.chars().take(column.saturating_sub(1).min(EXCERPT_REACH));
            let indent: String = before.map(|character| if character == '\t' { '\t' } else { ' ' }).collect();
            write!(f, "\n  at line {line}, column {column}:\n    {text}\n    {indent}^")?;
        }
        self.help.iter().try_for_each(|help| write!(f, "\n  help: {help}"))
    }
}

impl std::error::Error for ScriptError {}

/// `{"kind": ...}`. A call's failure has the call's kind, and a limit is named beside its kind.
impl Serialize for ScriptErrorKind {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let name = match self {
            Self::Syntax => "syntax",
            Self::Import => "import",
            Self::UnknownName => "unknown_name",
            Self::Type => "type",
            Self::Thrown => "thrown",
            Self::Call(kind) => kind.as_str(),
            Self::Stalled => "stalled",
            Self::Limit(_) => "limit",
            Self::Cancelled => "cancelled",
            Self::Worker => "worker",
        };
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("kind", name)?;
        if let Self::Limit(limit) = self {
            map.serialize_entry("limit", limit)?;
        }
        map.end()
    }
}
