//! The names of the formats.

use std::{fmt, str::FromStr};

use serde::{Deserialize, Serialize};

use super::{ParseError, text::excerpt};

/// A format that a text can be read in.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Format {
    /// One JSON value, in which `NaN` and the infinities stand for null.
    Json,
    /// A JSON value on each line.
    Jsonl,
    /// What Python's `repr` prints.
    Python,
    /// A content block for each item.
    Blocks,
    /// One Markdown table.
    Markdown,
    /// A header and rows, with commas, semicolons or tabs between the cells.
    Csv,
    /// One YAML 1.2 document.
    Yaml,
}

impl Format {
    /// Every format.
    pub const ALL: &[Self] =
        &[Self::Json, Self::Jsonl, Self::Python, Self::Blocks, Self::Markdown, Self::Csv, Self::Yaml];

    /// The name that settings and scripts use.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Json => "json",
            Self::Jsonl => "jsonl",
            Self::Python => "python",
            Self::Blocks => "blocks",
            Self::Markdown => "markdown",
            Self::Csv => "csv",
            Self::Yaml => "yaml",
        }
    }
}

impl fmt::Display for Format {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.as_str())
    }
}

impl FromStr for Format {
    type Err = ParseError;

    fn from_str(name: &str) -> Result<Self, ParseError> {
        Self::ALL.iter().copied().find(|format| format.as_str() == name).ok_or_else(|| {
            let names: Vec<_> = Self::ALL.iter().map(|format| format.as_str()).collect();
            ParseError::new(format!("unknown format `{}`; the formats are {}", excerpt(name, 40), names.join(", ")))
        })
    }
}
