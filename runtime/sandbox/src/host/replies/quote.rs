//! Makes a server's or a script's text ready to be searched, or to be put into a note.

use toolbind_runtime::Server;

/// How much of a value or of arguments is kept. It is far more than a note shows, so that a secret which starts in the
/// part that is shown is kept whole, and is recognised.
pub(super) const KEPT_BYTES: usize = 16 << 10;

pub(super) fn start_of(text: &str, bytes: usize) -> &str {
    &text[..text.floor_char_boundary(bytes)]
}

pub(super) fn kept(text: &str) -> &str {
    start_of(text, KEPT_BYTES)
}

/// The start of `text` on one line, without the secrets of `server`.
pub(super) fn quote(server: &Server, text: &str, bytes: usize) -> String {
    cut(&server.hide_secrets(text), bytes)
}

/// The start of `text` on one line, with dots if there is more.
pub(super) fn cut(text: &str, bytes: usize) -> String {
    escaped(start_of(text, bytes)) + if text.len() > bytes { "..." } else { "" }
}

/// Spells out line ends, and the characters that steer a terminal or reorder text, so that a quote can't pass for a
/// note of its own. A reader who writes the next script needs to see them, too.
pub(super) fn escaped(text: &str) -> String {
    let mut line = String::with_capacity(text.len());
    for character in text.chars() {
        let rearranges = matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        match character {
            '\n' | '\r' | '\t' => line.extend(character.escape_default()),
            _ if rearranges || character.is_control() => line += &format!("\\u{:04x}", u32::from(character)),
            _ => line.push(character),
        }
    }
    line
}

/// The words of a text in lower case, with a space on each side of each, so that a search finds only whole words.
pub(super) fn spaced(text: &str) -> String {
    let text = text.to_lowercase();
    let words = text.split(|character: char| !character.is_alphanumeric()).filter(|word| !word.is_empty());
    format!(" {} ", Vec::from_iter(words).join(" "))
}
