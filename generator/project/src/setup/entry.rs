//! The entry that `setup` writes into a host's file: its name, and the edits that bring it up to date.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::host_file::Edit;
use super::record::Entry;
use crate::hosts::facts::{ENTRY, Movable};

/// The names that entries have in hosts' files.
///
/// A host merges the servers of its user's file and of a project's by name. So a project's `toolbind` would hide the
/// user's, with all the servers behind it.
#[derive(Default)]
pub(super) struct Names(Vec<Taken>);

struct Taken {
    host: String,
    project: Option<PathBuf>,
    name: String,
}

impl Names {
    pub(super) fn take(&mut self, host: &str, project: Option<&Path>, name: &str) {
        self.0.push(Taken { host: host.to_owned(), project: project.map(Path::to_owned), name: name.to_owned() });
    }

    /// Whether the name is in a project's file if `project` is none, and otherwise in the user's.
    pub(super) fn is_in_other_scope(&self, host: &str, project: Option<&Path>, name: &str) -> bool {
        self.0.iter().any(|it| it.host == host && it.name == name && it.project.is_some() != project.is_some())
    }

    /// `toolbind`, unless the host would load another entry of that name along with this one.
    pub(super) fn free(&self, host: &str, project: Option<&Path>) -> String {
        let meets = |other: &&Taken| match (other.project.as_deref(), project) {
            // Two files of the user's are those of two installations, such as VS Code and its Insiders build.
            (None, None) => false,
            (Some(theirs), Some(ours)) => theirs == ours,
            _ => true,
        };
        let is_free = |name: &String| !self.0.iter().filter(meets).any(|it| it.host == host && it.name == *name);
        let scope = if project.is_some() { "project" } else { "user" };
        let numbered = (2..u32::MAX).map(|number| format!("{ENTRY}-{scope}-{number}"));
        [ENTRY.to_owned(), format!("{ENTRY}-{scope}")].into_iter().chain(numbered).find(is_free).unwrap_or_default()
    }
}

impl Entry {
    /// Where it is in the host's file.
    pub(super) fn path(&self) -> Vec<String> {
        self.table.iter().chain([&self.name]).cloned().collect()
    }

    /// The variable that `server` needs with another value than a server before it.
    pub(super) fn clashing_variable<'a>(&self, server: &'a Movable) -> Option<&'a String> {
        let clashes = |(name, value): &(&String, &String)| self.env.get(*name).is_some_and(|other| other != *value);
        server.handed_over.iter().find(clashes).map(|(name, _)| name)
    }

    /// Makes the host hand over what `server` needs of it.
    pub(super) fn pass_on_to(&mut self, server: &Movable) {
        self.env.extend(server.handed_over.clone());
        for name in &server.passed_variables {
            if !self.passed_variables.contains(name) {
                self.passed_variables.push(name.clone());
            }
        }
    }
}

/// The edits that turn `written` into `wanted`. They touch nothing else, so what the user has changed in the entry stays.
pub(super) fn updates(path: &[String], written: &Value, wanted: &Value) -> Vec<Edit> {
    match (written, wanted) {
        _ if written == wanted => Vec::new(),
        (_, Value::Object(fields)) => {
            let update = |(key, value): (&String, &Value)| {
                updates(&path.iter().chain([key]).cloned().collect::<Vec<_>>(), &written[key], value)
            };
            fields.iter().flat_map(update).collect()
        }
        (Value::Array(old), Value::Array(new)) if new.starts_with(old) => {
            new[old.len()..].iter().map(|item| Edit::Append { path: path.to_vec(), value: item.clone() }).collect()
        }
        _ => vec![Edit::Set { path: path.to_vec(), value: wanted.clone() }],
    }
}

/// Whether any string in an entry is `text`.
pub(super) fn mentions(entry: &Value, text: &str) -> bool {
    match entry {
        Value::Array(items) => items.iter().any(|item| mentions(item, text)),
        Value::Object(fields) => fields.values().any(|value| mentions(value, text)),
        _ => entry == text,
    }
}
