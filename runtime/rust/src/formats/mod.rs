//! Turns a reply's text into data. The TypeScript runtime has the same readers, and one table of cases holds both to it.
//!
//! ```
//! use toolbind_runtime::{formats, serde_json::json};
//!
//! let found = formats::parse("[{'id': 7, 'note': None}]", None).unwrap();
//! assert_eq!(found.value, json!([{"id": 7, "note": null}]));
//! ```

mod csv;
mod error_text;
mod format;
mod json;
mod markdown;
mod prose;
mod python;
mod python_dates;
mod python_scalars;
mod refusal;
mod table;
mod text;
mod yaml;

use serde_json::Value;

pub use self::{error_text::reads_as_error, format::Format, refusal::ParseError};
use self::{
    refusal::Refusal,
    text::{trim, without_bom},
};

const MOST_BYTES: usize = 64 << 20;
const MOST_DEPTH: usize = 100;
const MOST_WRAPPERS: usize = 4;

/// The data in a text.
#[derive(Debug, Clone, PartialEq)]
pub struct Found {
    /// The data, as JSON.
    pub value: Value,
    /// The format that it was written in.
    pub format: Format,
    /// True if the data had prose, tags or a fence around it.
    pub amid_prose: bool,
}

impl Found {
    fn new(value: Value, format: Format) -> Self {
        Self { value, format, amid_prose: false }
    }

    fn list(items: Vec<Self>, format: Format) -> Self {
        Self::new(items.into_iter().map(|item| item.value).collect(), format)
    }

    fn is_container(&self) -> bool {
        self.value.is_array() || self.value.is_object()
    }
}

/// Reads the data in a text. Without a `format`, it is recognised, except for CSV and YAML.
pub fn parse(text: &str, format: Option<Format>) -> Result<Found, ParseError> {
    parse_blocks(&[text], format)
}

/// Reads the data in the texts of a result's blocks.
pub fn parse_blocks(texts: &[&str], format: Option<Format>) -> Result<Found, ParseError> {
    let filled: Vec<_> = texts.iter().map(|text| without_bom(text)).filter(|text| !trim(text).is_empty()).collect();
    let found = if texts.iter().map(|text| text.len()).sum::<usize>() > MOST_BYTES {
        Err(Refusal::new("the text is larger than 64 MiB").with_help("ask the tool for less"))
    } else {
        read_blocks(&filled, format)
    };
    found.map_err(|refusal| refusal.quoting(filled.first().unwrap_or(&"")).into())
}

fn read_blocks(texts: &[&str], format: Option<Format>) -> Result<Found, Refusal> {
    let whole = |text: &str| read_whole(trim(text)).map_err(|refusal| refusal.quoting(text));
    if format == Some(Format::Blocks) {
        let items = texts.iter().map(|text| whole(text)?.map_or_else(|| read(text, None, 0), Ok));
        return Ok(Found::list(items.collect::<Result<_, _>>()?, Format::Blocks));
    }
    if let [text] = texts {
        return read(text, format, 0);
    }
    if texts.is_empty() || format == Some(Format::Jsonl) {
        return read(&texts.join("\n"), format, 0);
    }
    if format.is_none() {
        let items = texts.iter().filter_map(|text| whole(text).transpose()).collect::<Result<Vec<_>, _>>()?;
        if items.len() == texts.len() {
            return Ok(Found::list(items, Format::Blocks));
        }
    }

    let candidates = texts.iter().filter_map(|text| unless_prose(read(text, format, 0)).transpose());
    let mut candidates = candidates.collect::<Result<Vec<_>, _>>()?;
    if candidates.len() > 1 {
        return Err(Refusal::several_values());
    }
    // A number among blocks of prose is more likely one of a list of strings.
    let found = candidates.pop().filter(Found::is_container).ok_or_else(|| Refusal::no_data(format))?;
    Ok(Found { amid_prose: true, ..found })
}

fn read(text: &str, format: Option<Format>, wrappers: usize) -> Result<Found, Refusal> {
    read_wrapped(text, format, wrappers).map_err(|refusal| refusal.quoting(text))
}

fn read_wrapped(text: &str, format: Option<Format>, wrappers: usize) -> Result<Found, Refusal> {
    let json = json::read(trim(text))?;
    if let Some(inner) = json.as_ref().and_then(|json| json::wrapped_text(&json.value)) {
        if wrappers == MOST_WRAPPERS {
            return Err(Refusal::new(format!("the text is wrapped more than {MOST_WRAPPERS} times")));
        }
        let found = read(without_bom(inner), format, wrappers + 1);
        if !matches!(format, Some(Format::Json | Format::Jsonl | Format::Python)) {
            return found;
        }
        // In these formats, the string itself may be the value.
        if let Some(found) = unless_prose(found)?.filter(Found::is_container) {
            return Ok(found);
        }
    }
    read_unwrapped(text, format, json)
}

/// `json` is the text's value, if the whole of it is JSON.
fn read_unwrapped(text: &str, format: Option<Format>, json: Option<Found>) -> Result<Found, Refusal> {
    let body = trim(text);
    let is_json_container = json.as_ref().is_some_and(Found::is_container);
    let whole = match format {
        None if json.is_none() => read_other_whole(body)?,
        None | Some(Format::Json) => json,
        Some(Format::Python) => python::read(body)?,
        Some(Format::Jsonl) => json::read_lines(body)?,
        Some(_) => None,
    };
    if let Some(whole) = whole {
        return Ok(whole);
    }
    if error_text::reads_as_failure(body) {
        return Err(Refusal::failure());
    }

    let lines = text::with_unix_line_ends(text);
    let languages = match format {
        Some(Format::Csv) if is_json_container => return Err(Refusal::no_data(format)),
        Some(Format::Csv) => ["csv", "tsv"],
        Some(Format::Yaml) => ["yaml", "yml"],
        Some(Format::Jsonl) => ["jsonl", "ndjson"],
        _ => return prose::find(trim(&lines), format),
    };
    let fenced = text::fenced(&lines, &languages)?;
    let found = match format {
        Some(Format::Csv) => csv::read(fenced.unwrap_or(text))?,
        Some(Format::Yaml) => yaml::read(fenced.unwrap_or(&lines))?,
        _ => match json::read_lines(fenced.unwrap_or(&lines))? {
            Some(found) => found,
            None if body.starts_with(['[', '{']) => return Err(Refusal::new("a line of the text is not JSON")),
            None => return Err(Refusal::no_data(format)),
        },
    };
    Ok(Found { amid_prose: fenced.is_some(), ..found })
}

/// Reads a trimmed text that is data from start to end.
fn read_whole(text: &str) -> Result<Option<Found>, Refusal> {
    json::read(text)?.map_or_else(|| read_other_whole(text), |found| Ok(Some(found)))
}

fn read_other_whole(text: &str) -> Result<Option<Found>, Refusal> {
    match json::read_lines(text)? {
        Some(found) if !text.is_empty() => Ok(Some(found)),
        // Prose such as `<html>` or `print('a')` is a Python value too, but only as a string.
        _ => Ok(python::read(text)?.filter(|found| !found.value.is_string())),
    }
}

fn unless_prose(outcome: Result<Found, Refusal>) -> Result<Option<Found>, Refusal> {
    match outcome {
        Err(refusal) if refusal.is_prose => Ok(None),
        outcome => outcome.map(Some),
    }
}
