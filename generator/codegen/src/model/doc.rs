//! The text for doc comments: a schema's descriptions, and notes on what a type can't express, such as bounds.

use std::hash::{Hash, Hasher};

use serde_json::{Map, Value};

type Lines = indexmap::IndexSet<String, foldhash::fast::RandomState>;

/// Keywords that become notes, with their labels.
const NOTED: [(&str, &str); 13] = [
    ("default", "default"),
    ("minimum", "min"),
    ("exclusiveMinimum", "above"),
    ("maximum", "max"),
    ("exclusiveMaximum", "below"),
    ("multipleOf", "multiple of"),
    ("minLength", "min length"),
    ("maxLength", "max length"),
    ("minItems", "min items"),
    ("maxItems", "max items"),
    ("format", "format"),
    ("pattern", "pattern"),
    ("deprecated", "deprecated"),
];

/// Some schema libraries put this bound on every integer, so it is not worth a note.
const MAX_SAFE_INTEGER: f64 = 9_007_199_254_740_991.0;

/// Beside a `format`, a pattern longer than this is assumed to be a library's regex for that format, and is left out.
const LONG_PATTERN: usize = 80;

/// Descriptions, and short notes such as a default or a bound. Each is held once.
#[derive(Debug, Clone, Default)]
pub(crate) struct Doc {
    texts: Lines,
    notes: Lines,
}

impl PartialEq for Doc {
    fn eq(&self, other: &Self) -> bool {
        self.texts.as_slice() == other.texts.as_slice() && self.notes.as_slice() == other.notes.as_slice()
    }
}

impl Eq for Doc {}

impl Hash for Doc {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.texts.as_slice(), self.notes.as_slice()).hash(state);
    }
}

impl Doc {
    pub fn add_text(&mut self, text: &str) {
        add_once(&mut self.texts, text.trim());
    }

    pub fn add_note(&mut self, note: &str) {
        add_once(&mut self.notes, note);
    }

    pub fn texts(&self) -> impl Iterator<Item = &str> {
        self.texts.iter().map(String::as_str)
    }

    pub fn notes(&self) -> impl Iterator<Item = &str> {
        self.notes.iter().map(String::as_str)
    }

    /// In bytes.
    pub fn size(&self) -> usize {
        self.texts.iter().chain(&self.notes).map(String::len).sum()
    }

    pub fn add_texts(&mut self, other: &Self) {
        other.texts.iter().for_each(|text| self.add_text(text));
    }

    pub fn add(&mut self, other: &Self) {
        self.add_texts(other);
        other.notes.iter().for_each(|note| self.add_note(note));
    }

    pub fn add_schema(&mut self, schema: &Map<String, Value>) {
        for (keyword, value) in schema {
            let is_container = |value: &Value| value.is_object() || value.is_array();
            match (keyword.as_str(), value) {
                ("description", Value::String(text)) => self.add_text(text),
                // `items` is ignored if the type is not `array`, but its description may still be useful.
                ("items", _) if schema.get("type").is_some_and(|name| name.is_string() && name != "array") => {
                    self.add_text(value["description"].as_str().unwrap_or_default());
                }
                ("propertyNames", Value::Object(keys)) => self.add_keys(keys),
                // Draft 3 put `required: true` on the property itself. Later drafts don't allow that, so the field
                // stays optional and only gets a note.
                ("required", Value::Bool(true)) => self.add_note("required"),
                ("const", _) if is_container(value) => self.add_note(&format!("exactly {value}")),
                ("enum", Value::Array(list)) if list.iter().any(is_container) => {
                    self.add_note(&format!("one of {value}"))
                }
                _ => {}
            }
            let Some((_, label)) = NOTED.iter().find(|(noted, _)| noted == keyword) else {
                continue;
            };
            // In draft 4, `exclusiveMinimum: true` is a flag that makes `minimum` exclusive, and likewise for the
            // maximum.
            let flagged = |flag: &str| schema.get(flag).is_some_and(|value| *value == true);
            let label = match *label {
                "min" if flagged("exclusiveMinimum") => "above",
                "max" if flagged("exclusiveMaximum") => "below",
                label => label,
            };
            match (keyword.as_str(), value) {
                ("default", Value::Null) => {}
                ("pattern", Value::String(pattern))
                    if pattern.len() > LONG_PATTERN && schema.contains_key("format") => {}
                ("deprecated", Value::Bool(true)) => self.add_note(label),
                ("default", _) => self.add_note(&format!("{label} {value}")),
                (_, Value::String(text)) => self.add_note(&format!("{label} {text}")),
                (_, Value::Number(n)) if n.as_f64().is_some_and(|n| n.abs() < MAX_SAFE_INTEGER) => {
                    self.add_note(&format!("{label} {n}"));
                }
                _ => {}
            }
        }
    }

    /// What `propertyNames` says of a map's keys.
    fn add_keys(&mut self, keys: &Map<String, Value>) {
        if let Some(Value::String(text)) = keys.get("description") {
            self.add_text(&format!("Keys: {text}"));
        }
        if let Some(list) = keys.get("enum") {
            self.add_note(&format!("keys {list}"));
        }
        if let Some(Value::String(pattern)) = keys.get("pattern") {
            self.add_note(&format!("key pattern {pattern}"));
        }
    }

    /// The non-empty lines, free of control characters, with the notes last.
    pub fn lines(&self) -> Vec<String> {
        let texts = self.texts.iter().flat_map(|text| text.lines()).map(one_line);
        let notes = Vec::from_iter(self.notes.iter().map(String::as_str)).join(", ");
        let notes = (!notes.is_empty()).then(|| one_line(&format!("({notes})")));
        texts.filter(|line| !line.is_empty()).chain(notes).collect()
    }
}

fn add_once(list: &mut Lines, entry: &str) {
    if !entry.is_empty() {
        list.insert(entry.to_owned());
    }
}

/// Turns each run of spaces, control characters and direction marks into one space.
pub fn one_line(text: &str) -> String {
    let is_gap = |c: char| {
        c.is_whitespace()
            || c.is_control()
            || matches!(c, '\u{ad}' | '\u{200b}' | '\u{2060}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    let mut line = String::with_capacity(text.len());
    for word in text.split(is_gap).filter(|word| !word.is_empty()) {
        if !line.is_empty() {
            line.push(' ');
        }
        line.push_str(word);
    }
    line
}
