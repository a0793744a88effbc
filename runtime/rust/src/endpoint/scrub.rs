//! Takes credentials out of JSON that a server sent, and leaves the rest of it usable.

use serde_json::Value;

use super::secrets::{HIDDEN, replaced};

/// A password that is an ordinary word, such as `postgres`, may also be a tool's name or an enum value. So it is hidden
/// only under these keys, which hold free text.
const PROSE: [&str; 6] = ["default", "description", "examples", "instructions", "text", "title"];
const LONGEST_WORD: usize = 12;

pub(crate) struct Scrubber {
    credentials: Vec<String>,
    drops_defaults: bool,
}

/// The credentials to look for, each with the label that replaces it.
struct Wanted<'a> {
    in_prose: Vec<(&'a str, &'a str)>,
    anywhere: Vec<(&'a str, &'a str)>,
}

impl Scrubber {
    pub(super) fn new(credentials: Vec<String>) -> Self {
        Self { credentials, drops_defaults: false }
    }

    /// Makes the scrubber drop a schema's `default` that holds a credential, so that nobody sends `[hidden]` as an
    /// argument.
    pub fn for_catalog(self) -> Self {
        Self { drops_defaults: true, ..self }
    }

    pub fn scrub(&self, value: &mut Value) {
        if !self.credentials.is_empty() {
            self.visit(value, false, &self.wanted());
        }
    }

    /// Whether a credential is the key of an object, at any depth.
    pub fn is_in_a_key(&self, value: &Value) -> bool {
        fn search(value: &Value, secrets: &[(&str, &str)]) -> bool {
            match value {
                Value::Array(items) => items.iter().any(|item| search(item, secrets)),
                Value::Object(fields) => {
                    fields.iter().any(|(key, field)| replaced(key, secrets).is_some() || search(field, secrets))
                }
                _ => false,
            }
        }
        !self.credentials.is_empty() && search(value, &self.wanted().anywhere)
    }

    fn wanted(&self) -> Wanted<'_> {
        let is_word = |text: &str| {
            text.len() <= LONGEST_WORD && text.chars().all(|c| c.is_ascii_lowercase() || matches!(c, '-' | '_'))
        };
        let in_prose = Vec::from_iter(self.credentials.iter().map(|text| (text.as_str(), HIDDEN)));
        Wanted { anywhere: in_prose.iter().copied().filter(|(text, _)| !is_word(text)).collect(), in_prose }
    }

    /// Scrubs `value`. Returns true only if it is itself a string or number that held a credential.
    fn visit(&self, value: &mut Value, is_prose: bool, wanted: &Wanted) -> bool {
        let secrets = if is_prose { &wanted.in_prose } else { &wanted.anywhere };
        let safe = match value {
            Value::String(text) => replaced(text, secrets),
            Value::Number(number) if is_prose => replaced(&number.to_string(), secrets),
            Value::Array(items) => {
                for item in items {
                    self.visit(item, is_prose, wanted);
                }
                None
            }
            Value::Object(fields) => {
                fields.retain(|key, field| {
                    let had_one = self.visit(field, PROSE.contains(&key.as_str()), wanted);
                    !(had_one && self.drops_defaults && key == "default")
                });
                if fields.keys().any(|key| replaced(key, &wanted.anywhere).is_some()) {
                    let renamed =
                        |(key, field): (String, Value)| (replaced(&key, &wanted.anywhere).unwrap_or(key), field);
                    *fields = std::mem::take(fields).into_iter().map(renamed).collect();
                }
                None
            }
            _ => None,
        };
        safe.map(|safe| *value = Value::String(safe)).is_some()
    }
}
