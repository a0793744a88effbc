//! The lines that tell the user what would happen to one host's file.

use std::fmt;
use std::path::Path;

use indexmap::IndexSet;
use serde_json::Value;
use toolbind_codegen::settings::filter::keeps;

use crate::hosts::Host;
use crate::hosts::facts::Movable;

pub(super) struct Preview {
    title: String,
    lines: Vec<(&'static str, String)>,
}

impl Preview {
    pub(super) fn new(host: &str, file: &Path) -> Self {
        let host = if host == Host::Other.name() { String::new() } else { format!(" ({host})") };
        Self { title: format!("{}{host}", file.display()), lines: Vec::new() }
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

/// A server's rules, to follow its name: `; denied: delete_*; approved: search`.
pub(super) fn rules_of(server: &Movable) -> String {
    let filter = server.settings.get("filter").and_then(Value::as_array).into_iter().flatten();
    let filter: Vec<String> = filter.filter_map(Value::as_str).map(str::to_owned).collect();
    // The last glob that matches decides, so nothing counts before one that matches every tool.
    let start = filter.iter().rposition(|glob| glob == "*" || glob == "!*").map_or(0, |at| at + 1);
    let (denied, kept): (Vec<&str>, Vec<&str>) =
        filter[start..].iter().map(String::as_str).partition(|glob| glob.starts_with('!'));
    let denied: Vec<&str> = denied.iter().map(|glob| &glob[1..]).collect();
    let mut rules = match keeps(&filter, "a tool that no glob names") {
        true => vec![("denied", denied), ("kept", kept)],
        false if kept.is_empty() => vec![("denied", vec!["*"])],
        false => vec![("only", kept), ("denied", denied)],
    };
    rules.push(("asks", server.asked.iter().map(String::as_str).collect()));
    rules.push(("approved", server.approved.iter().map(String::as_str).collect()));
    let shown = |(rule, globs): (&str, Vec<&str>)| {
        let distinct: IndexSet<&str> = globs.into_iter().collect();
        format!("; {rule}: {}", Vec::from_iter(distinct).join(", "))
    };
    rules.into_iter().filter(|(_, globs)| !globs.is_empty()).map(shown).collect()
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
