//! Lines, spaces and Markdown's code fences.

use std::borrow::Cow;

use super::refusal::Refusal;

/// What JSON counts as space. JavaScript's `trim` and Rust's disagree on the rest.
pub(super) const SPACES: [char; 4] = [' ', '\n', '\t', '\r'];

pub(super) fn trim(text: &str) -> &str {
    text.trim_matches(SPACES)
}

pub(super) fn without_bom(text: &str) -> &str {
    text.trim_start_matches('\u{feff}')
}

pub(super) fn with_unix_line_ends(text: &str) -> Cow<'_, str> {
    if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n").into() } else { text.into() }
}

/// The line that starts at `at`, without its line end. Empty past the end of the text.
pub(super) fn line_from(text: &str, at: usize) -> &str {
    text.get(at..).and_then(|rest| rest.split('\n').next()).unwrap_or_default()
}

/// The lines that are not blank, trimmed.
pub(super) fn filled_lines(text: &str) -> impl Iterator<Item = &str> {
    text.split('\n').map(trim).filter(|line| !line.is_empty())
}

pub(super) fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

/// The start of a text on one line, without characters that could steer a terminal.
pub(super) fn excerpt(text: &str, length: usize) -> String {
    let mut shown = String::new();
    let mut characters = text.chars();
    for character in characters.by_ref().take(length) {
        if !character.is_control() && !matches!(character, ' ' | '\u{2028}' | '\u{2029}') {
            shown.push(character);
        } else if !shown.ends_with(' ') {
            shown.push(' ');
        }
    }
    shown + if characters.next().is_some() { "…" } else { "" }
}

pub(super) struct Fence<'a> {
    /// The backticks or tildes.
    marks: &'a str,
    /// In lower case, and empty if there is none.
    pub language: String,
}

impl<'a> Fence<'a> {
    /// The fence that a line opens or closes.
    pub fn of(line: &'a str) -> Option<Self> {
        let info = line.trim_start_matches(if line.starts_with('~') { '~' } else { '`' });
        let marks = &line[..line.len() - info.len()];
        if marks.len() < 3 || info.contains('`') {
            return None;
        }
        Some(Self { marks, language: trim(info).split(' ').next()?.to_lowercase() })
    }

    pub fn is_closed_by(&self, line: &str) -> bool {
        line.starts_with(self.marks) && Fence::of(line).is_some_and(|fence| fence.language.is_empty())
    }
}

/// What is inside the one fence that names one of these languages, or that starts the text and names none. An indented
/// fence does not count, since it may be part of a YAML string.
pub(super) fn fenced<'a>(text: &'a str, languages: &[&str]) -> Result<Option<&'a str>, Refusal> {
    let mut inside = None;
    // The open fence, with the start of its content if that is wanted.
    let mut open: Option<(Fence<'_>, Option<usize>)> = None;
    let mut at = 0;
    for line in text.split('\n') {
        let next = at + line.len() + 1;
        match &open {
            None => {
                open = Fence::of(line).map(|fence| {
                    let is_wanted =
                        languages.contains(&fence.language.as_str()) || (fence.language.is_empty() && at == 0);
                    (fence, is_wanted.then_some(next))
                });
            }
            Some((fence, start)) if fence.is_closed_by(line) => {
                if start.is_some_and(|start| inside.replace(&text[start..at]).is_some()) {
                    return Err(Refusal::several_values());
                }
                open = None;
            }
            Some(_) => {}
        }
        at = next;
    }
    match open {
        Some((_, Some(_))) => Err(Refusal::new("the text ends inside a code fence, so it may be cut short")),
        _ => Ok(inside),
    }
}
