//! What changed between two catalogs of a server, and whether it breaks a caller of the older one.
//!
//! It compares models, not schemas, so a schema that is only written differently has not changed. It does no I/O.

mod alternatives;
mod annotations;
#[cfg(test)]
mod tests;
mod types;

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::Value;

use self::alternatives::Types;
use self::types::Direction;
use crate::catalog::Catalog;
use crate::learn::Learned;
use crate::model::graph::Kind;
use crate::model::{self, Paging, ServerLock, ServerModel, ServerSource, Tool};
use crate::settings::{ServerSettings, filtered};

/// One difference.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub(crate) struct Change {
    /// The wire name; none for the server's instructions.
    pub tool: Option<String>,
    /// Such as `input.filter.tags[]`; empty for the tool itself.
    pub path: String,
    pub breaking: bool,
    pub message: String,
    #[serde(flatten)]
    pub text: Option<Rewording>,
}

/// Words that a model will read, before and after.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub(crate) struct Rewording {
    pub old: String,
    pub new: String,
}

impl Change {
    fn new(path: &str, breaking: bool, message: impl Into<String>) -> Self {
        Self { tool: None, path: path.to_owned(), breaking, message: message.into(), text: None }
    }

    fn of_text(path: &str, what: &str, old: String, new: String) -> Option<Self> {
        (old != new)
            .then(|| Self { text: Some(Rewording { old, new }), ..Self::new(path, false, format!("{what} changed")) })
    }
}

/// The changes to the tools that `settings` keeps, by tool, and within a tool with the breaking ones first.
pub(crate) fn between(old: &Catalog, new: &Catalog, settings: &ServerSettings) -> Vec<Change> {
    let instructions = |catalog: &Catalog| catalog.instructions.as_deref().unwrap_or_default().trim().to_owned();
    let mut changes = Vec::from_iter(Change::of_text("", "instructions", instructions(old), instructions(new)));

    let (old, new) = (model_of_difference(old, new, settings), model_of_difference(new, old, settings));
    let (old_types, new_types) = (Types::new(&old.graph), Types::new(&new.graph));
    let mut tools: BTreeMap<&str, (Option<&Tool>, Option<&Tool>)> = BTreeMap::new();
    old.tools.iter().for_each(|tool| tools.entry(&tool.name).or_default().0 = Some(tool));
    new.tools.iter().for_each(|tool| tools.entry(&tool.name).or_default().1 = Some(tool));
    for (name, versions) in tools {
        let mut found = match versions {
            (Some(old), Some(new)) => of_tool(old, new, &old_types, &new_types),
            (Some(_), None) => vec![Change::new("", true, "tool removed")],
            (None, _) => vec![Change::new("", false, "tool added")],
        };
        found.sort_by_key(|change| !change.breaking);
        changes.extend(found.into_iter().map(|change| Change { tool: Some(name.to_owned()), ..change }));
    }
    changes
}

/// The model of those tools of `catalog` that `other` lacks, or defines differently.
fn model_of_difference(catalog: &Catalog, other: &Catalog, settings: &ServerSettings) -> ServerModel {
    let others = other.definitions();
    let differing = catalog
        .definitions()
        .into_iter()
        .filter(|(name, (_, tool))| others.get(name).map(|other| other.1) != Some(tool));
    let tools = differing.map(|(_, (_, tool))| tool.clone()).collect();
    let catalog = &filtered(Cow::Owned(Catalog { tools, ..Catalog::default() }), settings);
    let (lock, learned) = (&ServerLock::default(), &Learned::default());
    model::build(ServerSource { name: "", catalog, endpoint: None, settings, lock, learned })
}

fn of_tool(old: &Tool, new: &Tool, old_types: &Types<'_>, new_types: &Types<'_>) -> Vec<Change> {
    let quality = |name: &str, was: bool, is: bool, is_promise: bool| {
        let message = format!("{} {name}", if is { "now" } else { "no longer" });
        (was != is).then(|| Change::new("", was && is_promise, message))
    };
    let destructive = |tool: &Tool| tool.doc.notes().any(|note| note == "destructive");
    let description = |tool: &Tool| Vec::from_iter(tool.doc.texts()).join("\n");
    let is_newly_wrapped = new.wrapped && !old.wrapped && old_types.graph[old.output.ty].kind != Kind::Any;
    let own = [
        quality("read-only", old.is_read_only(), new.is_read_only(), true)
            .or_else(|| quality("idempotent", old.repeatable, new.repeatable, true)),
        quality("destructive", destructive(old), destructive(new), false),
        of_paging(old.paging.as_ref(), new.paging.as_ref()),
        Change::of_text("", "description", description(old), description(new)),
        is_newly_wrapped.then(|| Change::new("output", true, "now arrives inside `result`")),
    ];
    let inputs = types::compare(Direction::Input, old_types, new_types, &old.input, &new.input);
    let outputs = types::compare(Direction::Output, old_types, new_types, &old.output, &new.output);
    own.into_iter().flatten().chain(inputs).chain(outputs).collect()
}

fn of_paging(old: Option<&Paging>, new: Option<&Paging>) -> Option<Change> {
    let (breaking, message) = match (old, new) {
        (None, None) => return None,
        (Some(_), None) => (true, "no longer pages".to_owned()),
        (None, Some(_)) => (false, "now pages".to_owned()),
        // If the old argument is gone, that is a change of its own.
        (Some(old), Some(new)) if old.argument != new.argument => {
            (false, format!("now pages by {}", Value::from(new.argument.as_str())))
        }
        (Some(old), Some(new)) if old.style != new.style => (true, "pages in another style".to_owned()),
        (Some(old), Some(new)) => {
            let (was, is) = old.first.zip(new.first).filter(|(was, is)| was != is)?;
            (true, format!("pages from {is}, not from {was}"))
        }
    };
    Some(Change::new("", breaking, message))
}
