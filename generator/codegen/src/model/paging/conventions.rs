//! The one table of paging names. Each is in lower case and without punctuation.

use std::sync::LazyLock;

use serde::Deserialize;
use serde_json::Value;

pub(in crate::model) static CONVENTIONS: LazyLock<Conventions> =
    LazyLock::new(|| serde_json::from_str(include_str!("conventions.json")).expect("the table is valid"));

#[derive(Deserialize)]
pub(in crate::model) struct Conventions {
    pub(super) arguments: Arguments,
    /// The names in replies. Both runtimes get them in the manifest.
    pub replies: Value,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(super) struct Arguments {
    pub cursor: Words,
    /// Names of string arguments that are cursors, unless they have a description with none of the `cursor_words`.
    pub cursor_unless_described: Words,
    pub cursor_if_described: Words,
    pub page: Words,
    pub offset: Words,
    pub offset_if_described: Words,
    pub cursor_words: Words,
    pub offset_words: Words,
    /// An offset whose description has one of these words does not count items.
    pub other_units: Words,
    /// An offset with no description does not count items if it is beside an argument with one of these names.
    pub other_sizes: Words,
    /// Verbs which show that a tool only reads, when they appear in its name. `writing` has those which show that it
    /// writes.
    pub reading: Words,
    pub writing: Words,
}

#[derive(Deserialize)]
pub(super) struct Words(Vec<String>);

impl Words {
    pub fn has(&self, word: &str) -> bool {
        self.0.iter().any(|known| known == word)
    }
}

impl Conventions {
    /// Whether a field of a reply has a name from this list.
    pub(super) fn reply_has(&self, list: &str, field: &str) -> bool {
        self.replies[list].as_array().is_some_and(|names| names.contains(&plain(field).into()))
    }
}

pub(super) fn plain(name: &str) -> String {
    name.chars().filter(char::is_ascii_alphanumeric).map(|c| c.to_ascii_lowercase()).collect()
}
