//! Makes a text fit for the record: without secrets, and of bounded length.

use std::sync::Arc;

use serde_json::Value;
use toolbind_project::{Endpoint, ServerEntry};
use toolbind_runtime::Redactor;
use toolbind_sandbox::Binding;

use super::script::without_assignments_of_code;

const HIDDEN: &str = "[hidden]";
/// A text is searched this far past the place where it will be cut, so that a secret which lies across that place is
/// still found.
const MARGIN: usize = 4096;
/// A shorter answer, such as `no`, would match all over a text.
const SHORTEST_ANSWER: usize = 3;
/// At each URL and each field named `value`, the search for secrets may read the whole text. A text is cut after this many.
const MOST_COSTLY_PLACES: usize = 500;
const MOST_ANSWERS: usize = 1000;
/// A handle, or a run token, holds at least this many hexadecimal digits in a row.
const RANDOM_DIGITS: usize = 32;

/// The start of a text, which may still hold secrets.
pub(crate) struct Excerpt {
    start: String,
    /// Of the whole text.
    length: usize,
    limit: usize,
    is_script: bool,
}

impl Excerpt {
    /// Copies no more of `text` than it takes to record `limit` bytes of it.
    pub fn new(text: &str, limit: usize) -> Self {
        let limit = too_costly_from(&text[..text.floor_char_boundary(limit)]).unwrap_or(limit);
        let start = text[..text.floor_char_boundary(limit + MARGIN)].to_owned();
        Self { start, length: text.len(), limit, is_script: false }
    }

    /// The same, for a text in which a name may be followed by code instead of a value.
    pub fn of_script(script: &str, limit: usize) -> Self {
        Self { is_script: true, ..Self::new(script, limit) }
    }

    /// The same, for a text that the output limit may have cut in the middle of a secret.
    pub fn of_cut_text(text: &str, limit: usize) -> Self {
        let is_in_a_word = |character: char| character.is_ascii_graphic() && !"\"',:".contains(character);
        let last_word = text.len() - text.trim_end().trim_end_matches(is_in_a_word).len();
        Self::new(&text[..text.floor_char_boundary(text.len() - last_word.min(MARGIN))], limit)
    }

    pub fn held_bytes(&self) -> usize {
        self.start.len()
    }

    pub fn recorded_bytes(&self) -> usize {
        self.length.min(self.limit)
    }
}

/// The secrets of `servers`, and of the others in their config or SDK folder.
pub(crate) fn configured_secrets(servers: &[ServerEntry]) -> Redactor {
    let secrets = Redactor::default();
    let neighbours = servers.first().map(ServerEntry::neighbours).unwrap_or_default();
    for server in servers.iter().chain(&neighbours) {
        secrets.add_server(&server.name, &server.endpoint.as_ref().map(Endpoint::to_json).unwrap_or_default());
        secrets.add_inherited(&serde_json::json!(server.settings.inherit_env));
    }
    secrets
}

/// What is secret in one run.
pub(crate) struct RunSecrets {
    /// The secrets in the servers' settings.
    configured: Arc<Redactor>,
    /// A connected server also knows the tokens that it has been given since.
    servers: Vec<Binding>,
    recognised: Redactor,
    /// Longest first, so that an answer which holds another is hidden whole.
    answers: Vec<String>,
}

impl RunSecrets {
    pub fn new(configured: Arc<Redactor>, servers: Vec<Binding>) -> Self {
        Self { configured, servers, recognised: Redactor::default(), answers: Vec::new() }
    }

    /// Adds the texts and numbers that a user put into a form, since a server may repeat them in its result.
    pub fn add_answer(&mut self, answer: &Value) {
        let text = match answer {
            Value::Object(fields) => return fields.values().for_each(|field| self.add_answer(field)),
            Value::Array(items) => return items.iter().for_each(|item| self.add_answer(item)),
            Value::String(text) => text.clone(),
            Value::Number(number) => number.to_string(),
            Value::Null | Value::Bool(_) => return,
        };
        let quoted = Value::from(text.as_str()).to_string();
        for spelling in [quoted[1..quoted.len() - 1].to_owned(), text] {
            if spelling.len() >= SHORTEST_ANSWER && !self.answers.contains(&spelling) {
                self.answers.insert(self.answers.partition_point(|longer| longer.len() > spelling.len()), spelling);
            }
        }
        self.answers.truncate(MOST_ANSWERS);
    }

    pub fn hide(&self, excerpt: &Excerpt) -> String {
        let Excerpt { start, length, limit, is_script } = excerpt;
        let connected = self.servers.iter().filter_map(Binding::loaded_server);
        let text = connected.fold(self.configured.hide_known(start), |text, server| server.hide_secrets(&text));
        let masked = is_script.then(|| without_assignments_of_code(&text));
        let text = self.recognised.hide_recognised(&text, masked.as_ref().unwrap_or(&text));
        let text = without_answers(&without_handles_and_tokens(&text), &self.answers);
        // Hiding may have shortened the text, and the margin may end in half a secret. So it is dropped in any case.
        let end = if start.len() < *length { text.len().saturating_sub(MARGIN) } else { text.len() };
        let kept = &text[..text.floor_char_boundary(end.min(*limit))];
        if kept.len() == text.len() { text } else { format!("{kept}... (cut; {length} bytes in all)") }
    }
}

fn too_costly_from(text: &str) -> Option<usize> {
    let is_costly = |&at: &usize| {
        let head = text[..at].trim_end_matches(' ');
        let name = head.trim_end_matches(['"', '\'', '\\']).as_bytes();
        let is_value = name.last_chunk::<5>().is_some_and(|word| word.eq_ignore_ascii_case(b"value"));
        (is_value && name.len() < head.len()) || text[at..].starts_with("://")
    };
    text.match_indices(':').map(|(at, _)| at).filter(is_costly).nth(MOST_COSTLY_PLACES)
}

fn without_answers(text: &str, answers: &[String]) -> String {
    // An answer is never looked for inside a label, where one such as `den` would be found.
    answers.iter().fold(text.to_owned(), |text, answer| {
        Vec::from_iter(text.split(HIDDEN).map(|part| part.replace(answer, HIDDEN))).join(HIDDEN)
    })
}

/// Hides each word that has the form of a stored value's handle, `val_…`, or of a run token, `replica.run.secret`.
fn without_handles_and_tokens(text: &str) -> String {
    let is_separator = |character: char| !character.is_ascii_alphanumeric() && !matches!(character, '.' | '_');
    let is_random = |part: &str| part.bytes().take_while(u8::is_ascii_hexdigit).count() >= RANDOM_DIGITS;
    let mut safe = String::with_capacity(text.len());
    for piece in text.split_inclusive(is_separator) {
        let word = piece.trim_end_matches(is_separator);
        let is_secret = word.split("val_").skip(1).any(is_random) || word.split('.').skip(2).any(is_random);
        safe.extend([if is_secret { HIDDEN } else { word }, &piece[word.len()..]]);
    }
    safe
}
