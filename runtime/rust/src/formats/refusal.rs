//! Why a text is not read.

use std::fmt;

use super::{
    Format, MOST_DEPTH,
    text::{excerpt, trim},
};

const QUOTED_CHARACTERS: usize = 200;

/// A text holds no data, or none that can be read without a guess. The message says why, and quotes the text's start.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ParseError {
    message: String,
    help: Option<String>,
}

impl ParseError {
    pub(super) fn new(message: String) -> Self {
        Self { message, help: None }
    }

    /// What to do about it.
    pub fn help(&self) -> Option<&str> {
        self.help.as_deref()
    }
}

impl fmt::Display for ParseError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for ParseError {}

impl From<Refusal> for ParseError {
    fn from(Refusal { reason, help, start, .. }: Refusal) -> Self {
        let start = start.as_deref().filter(|start| !start.is_empty()).unwrap_or("it is empty");
        Self { message: format!("{reason}: {start}"), help }
    }
}

/// Why a reader refuses a text.
#[derive(Debug)]
pub(super) struct Refusal {
    reason: String,
    help: Option<String>,
    /// True if the text is ordinary prose. False if it holds something that can't be read safely.
    pub is_prose: bool,
    /// The start of the innermost text that was being read.
    start: Option<String>,
}

impl Refusal {
    pub fn new(reason: impl Into<String>) -> Self {
        Self { reason: reason.into(), help: None, is_prose: false, start: None }
    }

    pub fn with_help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }

    /// Quotes this text, unless the refusal already quotes one inside it.
    pub fn quoting(mut self, text: &str) -> Self {
        self.start.get_or_insert_with(|| excerpt(trim(text), QUOTED_CHARACTERS));
        self
    }

    pub fn no_data(format: Option<Format>) -> Self {
        let refusal = match format {
            Some(format) => Self::new(format!("the text holds no data in the format `{format}`"))
                .with_help("read it as text, or give another format"),
            None => Self::new("the text holds no data")
                .with_help("read it as text; if it is CSV or YAML, give the format `csv` or `yaml`"),
        };
        Self { is_prose: true, ..refusal }
    }

    pub fn several_values() -> Self {
        Self::new("the text holds more than one piece of data")
            .with_help("read it as text, and parse the part that you need")
    }

    pub fn too_deep() -> Self {
        Self::new(format!("the data is nested more than {MOST_DEPTH} levels deep"))
    }

    pub fn repeated_key(key: &str) -> Self {
        Self::new(format!("two keys of one object are both `{}`", excerpt(key, 40)))
    }

    pub fn failure() -> Self {
        Self::new("the text reads as an error")
    }
}
