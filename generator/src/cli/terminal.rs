//! Everything that the command line prints goes through here, and is made harmless on the way.

use std::fmt::Display;
use std::io::{self, Write};

/// Prints a line on standard error.
pub(super) fn tell(text: impl Display) {
    // With standard error gone there is nowhere left to complain.
    let _ = writeln!(io::stderr().lock(), "{}", harmless(&text.to_string()));
}

/// Indents every line of `text` but the first.
pub(super) fn hang(text: &str, indent: usize) -> String {
    let lines: Vec<&str> = text.trim_end().lines().collect();
    lines.join(&format!("\n{:indent$}", ""))
}

/// Spells out the characters that steer a terminal or reorder text.
///
/// They are written as JSON escapes, so that printed JSON keeps its value.
fn harmless(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for character in text.chars() {
        let reorders = matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        if reorders || (character.is_control() && !matches!(character, '\n' | '\t')) {
            safe.push_str(&format!("\\u{:04x}", u32::from(character)));
        } else {
            safe.push(character);
        }
    }
    safe
}
