//! The lines that tell the user what would happen to one host's file.

use std::fmt;
use std::path::Path;

pub(super) struct Preview {
    title: String,
    lines: Vec<(&'static str, String)>,
}

impl Preview {
    pub(super) fn new(host: &str, file: &Path) -> Self {
        Self { title: format!("{} ({host})", file.display()), lines: Vec::new() }
    }

    pub(super) fn add(&mut self, label: &'static str, text: impl Into<String>) {
        self.lines.push((label, text.into()));
    }

    pub(super) fn is_empty(&self) -> bool {
        self.lines.is_empty()
    }
}

impl fmt::Display for Preview {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&one_line(&self.title))?;
        self.lines.iter().try_for_each(|(label, text)| write!(f, "\n  {label:<8}{}", one_line(text)))
    }
}

/// A server's name or error must not pass for a line of ours.
fn one_line(text: &str) -> String {
    let shown = |it: char| if it.is_control() { it.escape_default().to_string() } else { it.to_string() };
    text.chars().map(shown).collect()
}

/// A word of a command that the user may copy into a shell.
pub(super) fn for_shell(word: &str) -> String {
    let is_plain = |it: char| it.is_alphanumeric() || "-_./:@+".contains(it) || (cfg!(windows) && it == '\\');
    match word {
        _ if word.chars().all(is_plain) => word.to_owned(),
        _ if cfg!(windows) => format!("\"{word}\""),
        _ => format!("'{}'", word.replace('\'', r"'\''")),
    }
}
