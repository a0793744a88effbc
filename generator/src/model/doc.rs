//! What a schema says in words, and what it says that no type can.

use serde_json::{Map, Value};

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

/// Schema libraries put this bound on every integer, so it says nothing.
const MAX_SAFE_INTEGER: f64 = 9_007_199_254_740_991.0;

/// Descriptions, and short notes such as a default or a bound. Each is held once.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub(crate) struct Doc {
    texts: Vec<String>,
    notes: Vec<String>,
}

impl Doc {
    pub fn add_text(&mut self, text: &str) {
        add_once(&mut self.texts, text.trim());
    }

    pub fn add_note(&mut self, note: &str) {
        add_once(&mut self.notes, note);
    }

    pub fn add(&mut self, other: &Self) {
        other.texts.iter().for_each(|text| self.add_text(text));
        other.notes.iter().for_each(|note| self.add_note(note));
    }

    pub fn add_schema(&mut self, schema: &Map<String, Value>) {
        for (keyword, value) in schema {
            if let ("description", Value::String(text)) = (keyword.as_str(), value) {
                self.add_text(text);
            }
            let Some((_, label)) = NOTED.iter().find(|(noted, _)| noted == keyword) else {
                continue;
            };
            match (keyword.as_str(), value) {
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

    /// The non-empty lines, free of control characters, with the notes last.
    pub fn lines(&self) -> Vec<String> {
        let texts = self.texts.iter().flat_map(|text| text.lines()).map(one_line);
        let notes = (!self.notes.is_empty()).then(|| one_line(&format!("({})", self.notes.join(", "))));
        texts.filter(|line| !line.is_empty()).chain(notes).collect()
    }
}

fn add_once(list: &mut Vec<String>, entry: &str) {
    if !entry.is_empty() && !list.iter().any(|known| known == entry) {
        list.push(entry.to_owned());
    }
}

/// Turns each run of spaces, control characters and direction marks into one space.
pub(crate) fn one_line(text: &str) -> String {
    let is_gap = |c: char| {
        c.is_whitespace()
            || c.is_control()
            || matches!(c, '\u{ad}' | '\u{200b}' | '\u{2060}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    text.split(is_gap).filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")
}
