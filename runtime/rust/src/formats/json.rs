//! JSON and JSON lines. The Python and YAML readers write JSON too, so numbers behave the same in every format.

use serde_json::Value;

use super::{
    Format, Found, MOST_DEPTH,
    refusal::Refusal,
    text::{filled_lines, is_word_byte},
};
use crate::transport::parse_reply_json;

/// The outcome of reading one value from the middle of a text.
pub(super) enum Scan {
    Value { found: Found, end: usize },
    Failed { at: usize },
}

impl Scan {
    /// The outcome for a value that ends at `end`, and comes to this JSON.
    pub fn of(json: &str, format: Format, end: usize) -> Self {
        from_json(json, format).map_or(Self::Failed { at: end - 1 }, |found| Self::Value { found, end })
    }

    pub fn into_whole(self, text: &str) -> Option<Found> {
        match self {
            Self::Value { found, end } if end == text.len() => Some(found),
            _ => None,
        }
    }
}

/// The value of JSON text, if it is valid. An integer that had to be rounded is remembered, as in any reply.
pub(super) fn from_json(json: &str, format: Format) -> Option<Found> {
    parse_reply_json(json, |json| serde_json::from_str(json)).ok().map(|value| Found::new(value, format))
}

pub(super) fn quoted(text: &str) -> String {
    Value::from(text).to_string()
}

/// The number or name that starts at `at`.
pub(super) fn word_at(text: &str, at: usize) -> &str {
    let length = text[at..].bytes().take_while(|&byte| is_word_byte(byte) || b".+-".contains(&byte)).count();
    &text[at..at + length]
}

pub(super) fn is_finite_number(word: &str) -> bool {
    word.strip_prefix('-').unwrap_or(word).starts_with(|first: char| first.is_ascii_digit())
        && word.parse().is_ok_and(f64::is_finite)
}

/// The position of the quote that closes the string at `start`, or else of the end of its line.
pub(super) fn closing_quote(text: &str, start: usize) -> usize {
    let bytes = text.as_bytes();
    let mut at = start + 1;
    while at < bytes.len() && bytes[at] != bytes[start] && bytes[at] != b'\n' {
        at += if bytes[at] == b'\\' && bytes.get(at + 1) != Some(&b'\n') { 2 } else { 1 };
    }
    at.min(bytes.len())
}

/// Finds the end of the value at `start`, and writes null for NaN and the infinities. serde_json checks the grammar.
pub(super) fn scan(text: &str, start: usize) -> Result<Scan, Refusal> {
    let bytes = text.as_bytes();
    let (mut at, mut copied, mut depth, mut json) = (start, start, 0, String::new());
    while at == start || depth > 0 {
        match bytes.get(at) {
            Some(b'"') => {
                at = closing_quote(text, at);
                if bytes.get(at) != Some(&b'"') {
                    return Ok(Scan::Failed { at });
                }
            }
            Some(b'[' | b'{') if depth == MOST_DEPTH => return Err(Refusal::too_deep()),
            Some(b'[' | b'{') => depth += 1,
            Some(b']' | b'}') if depth > 0 => depth -= 1,
            Some(b',' | b':' | b' ' | b'\n' | b'\t' | b'\r') if depth > 0 => {}
            _ => {
                let word = word_at(text, at);
                if matches!(word, "NaN" | "Infinity" | "-Infinity") {
                    json.extend([&text[copied..at], "null"]);
                    copied = at + word.len();
                } else if !matches!(word, "true" | "false" | "null") && !is_finite_number(word) {
                    return Ok(Scan::Failed { at });
                }
                at += word.len();
                continue;
            }
        }
        at += 1;
    }
    let rest = &text[copied..at];
    Ok(if json.is_empty() { Scan::of(rest, Format::Json, at) } else { Scan::of(&(json + rest), Format::Json, at) })
}

/// Reads a trimmed text that is one JSON value.
pub(super) fn read(text: &str) -> Result<Option<Found>, Refusal> {
    Ok(scan(text, 0)?.into_whole(text))
}

/// Reads a text in which every line is a JSON value or blank.
pub(super) fn read_lines(text: &str) -> Result<Option<Found>, Refusal> {
    let items = filled_lines(text).map(read).collect::<Result<Option<Vec<_>>, _>>()?;
    Ok(items.map(|items| Found::list(items, Format::Jsonl)))
}

/// The text in a value that only wraps one: a string, or `{"result": "text"}`.
pub(super) fn wrapped_text(value: &Value) -> Option<&str> {
    match value {
        Value::Object(fields) if fields.len() == 1 => fields.get("result")?.as_str(),
        _ => value.as_str(),
    }
}
