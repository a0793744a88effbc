//! The start of a value that a script got, and whether that value is text with data in it.

use serde_json::Value;
use toolbind_runtime::{formats, parse_json};

use super::quote::{kept, start_of};

/// How a list of text blocks starts, as servers' SDKs write it.
const BLOCK_STARTS: [&str; 2] = [r#"[{"type":"text","text":"#, r#"[{"text":"#];
/// The longest escape in a JSON string, such as `\u001b`.
const ESCAPE_BYTES: usize = 6;

#[derive(Clone)]
pub(super) struct ValueStart {
    /// The value's JSON, cut short if it is long.
    pub json: String,
    /// The size of all its JSON.
    pub bytes: usize,
}

/// What a value holds, as far as its start shows.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Holding {
    /// It is no text, nor a wrapper around text.
    Data,
    /// Text that `.data()` reads as a list.
    RowsInText,
    /// Text that `.data()` reads as something else.
    DataInText,
    /// Any other text.
    Text,
}

impl ValueStart {
    pub fn of(json: &str) -> Self {
        Self { json: kept(json).to_owned(), bytes: json.len() }
    }

    /// The value, if all of it was kept.
    pub fn whole(&self) -> Option<Value> {
        (self.json.len() == self.bytes).then(|| parse_json(&self.json).ok())?
    }

    /// The start of the value, if that is a string.
    pub fn string(&self) -> Option<String> {
        string_start(&self.json)
    }

    /// The start of the value's text, if it is a string or a list of text blocks.
    pub fn text(&self) -> Option<String> {
        string_start(self.text_json()?)
    }

    /// A test that is cheap enough for every reply: [`holding`](Self::holding) decides.
    pub fn may_be_rows_in_text(&self) -> bool {
        self.text_json().is_some_and(|json| json.contains(['[', '{', '|']))
    }

    pub fn holding(&self) -> Holding {
        let Some(value) = self.whole() else {
            // Reading all of a long text would take time and memory, so go by its first characters.
            let Some(text) = self.text() else { return Holding::Data };
            let start: String = start_of(&text, 100).split_whitespace().collect();
            return match start.as_bytes() {
                [b'[', b'{' | b'(' | b'[' | b'"' | b'\'', ..] | [b'|', ..] => Holding::RowsInText,
                [b'{', b'"' | b'\'', ..] => Holding::DataInText,
                _ => Holding::Text,
            };
        };
        let Some(texts) = texts_in(&value) else { return Holding::Data };
        match formats::parse_blocks(&texts, None).map(|found| found.value) {
            Ok(Value::Array(_)) => Holding::RowsInText,
            Ok(Value::Object(_)) => Holding::DataInText,
            _ => Holding::Text,
        }
    }

    /// The JSON from the opening quote of the value's text.
    fn text_json(&self) -> Option<&str> {
        let json = BLOCK_STARTS.iter().find_map(|start| self.json.strip_prefix(start)).unwrap_or(&self.json);
        json.starts_with('"').then_some(json)
    }
}

/// The texts of a string, of a list of text blocks, or of either as an object's only field.
fn texts_in(value: &Value) -> Option<Vec<&str>> {
    match value {
        Value::String(text) => Some(vec![text.as_str()]),
        Value::Array(blocks) if !blocks.is_empty() => {
            blocks.iter().map(|block| block["text"].as_str().filter(|_| block["type"] == "text")).collect()
        }
        Value::Object(fields) if fields.len() == 1 => texts_in(fields.values().next()?),
        _ => None,
    }
}

/// Reads the string with which `json` starts, even if it was cut off, perhaps within an escape.
fn string_start(json: &str) -> Option<String> {
    (0..ESCAPE_BYTES).find_map(|less| {
        let closed = format!("{}\"", start_of(json, json.len().checked_sub(less)?));
        serde_json::Deserializer::from_str(&closed).into_iter::<String>().next()?.ok()
    })
}
