//! What changed between two catalogs of a server, and whether it breaks a caller of the older one.
//!
//! It compares the models that generation would build, so a schema that is only written differently has not changed.
//! `keywords/` then reads the schemas themselves, for what types leave out. It does no I/O.

mod alternatives;
mod annotations;
mod keywords;
mod output;
mod paging;
mod rust;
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
use crate::model::{self, ModelInput, ServerLock, ServerModel, Tool};
use crate::settings::{ServerSettings, filtered};

/// What an SDK stores about a server besides its catalog. These shape the generated code too.
#[derive(Debug, Default)]
pub struct Context {
    /// The user's settings for the server.
    pub settings: ServerSettings,
    /// The names that earlier runs gave.
    pub lock: ServerLock,
    /// The shapes of results that have been seen.
    pub learned: Learned,
    /// Whether the SDK has a Rust crate.
    pub has_rust: bool,
}

/// One difference.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Change {
    /// The wire name; none for the server's instructions.
    pub tool: Option<String>,
    /// Such as `input.filter.tags[]`; empty for the tool itself.
    pub path: String,
    /// Whether a caller of the older version may stop working.
    pub breaking: bool,
    /// What changed.
    pub message: String,
    /// Why a Rust program may not compile after regeneration.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub rust: Vec<String>,
    /// Both versions, if the change is to a description or to instructions.
    #[serde(flatten)]
    pub text: Option<Rewording>,
}

/// A changed description or instruction, before and after. It matters because a language model will read it.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Rewording {
    /// The text in the older catalog.
    pub old: String,
    /// The text in the newer catalog.
    pub new: String,
}

impl Change {
    fn new(path: &str, breaking: bool, message: impl Into<String>) -> Self {
        Self { tool: None, path: path.to_owned(), breaking, message: message.into(), rust: Vec::new(), text: None }
    }

    fn of_text(path: &str, what: &str, old: String, new: String) -> Option<Self> {
        (old != new)
            .then(|| Self { text: Some(Rewording { old, new }), ..Self::new(path, false, format!("{what} changed")) })
    }
}

/// One version of a tool.
struct Side<'a> {
    model: &'a ServerModel,
    types: &'a Types<'a>,
    tool: &'a Tool,
    definition: &'a Value,
}

impl<'a> Side<'a> {
    fn schema(&self, key: &str) -> &'a Value {
        self.definition.get(key).filter(|schema| !schema.is_null()).unwrap_or(&Value::Bool(true))
    }
}

/// The changes to the tools that the settings don't filter out. They are sorted by tool, with each tool's breaking
/// changes first.
pub fn between(old: &Catalog, new: &Catalog, context: &Context) -> Vec<Change> {
    let instructions = |catalog: &Catalog| catalog.instructions.as_deref().unwrap_or_default().trim().to_owned();
    let mut changes = Vec::from_iter(Change::of_text("", "instructions", instructions(old), instructions(new)));
    if old.tools == new.tools {
        return changes;
    }

    let Context { settings, learned, .. } = context;
    let build = |catalog: &Catalog, lock: &ServerLock| {
        let catalog = &filtered(Cow::Borrowed(catalog), settings);
        model::build(ModelInput { name: "", catalog, endpoint: None, settings, lock, learned })
    };
    let old_model = build(old, &context.lock);
    let new_model = build(new, &old_model.lock);
    let (old_types, new_types) = (Types::new(&old_model.graph), Types::new(&new_model.graph));
    let mut tools: BTreeMap<&str, [Option<Side<'_>>; 2]> = BTreeMap::new();
    for (at, (catalog, model, types)) in
        [(old, &old_model, &old_types), (new, &new_model, &new_types)].into_iter().enumerate()
    {
        let definitions = catalog.definitions();
        for tool in &model.tools {
            let definition = definitions[tool.name.as_str()].1;
            tools.entry(&tool.name).or_default()[at] = Some(Side { model, types, tool, definition });
        }
    }
    for (name, versions) in tools {
        let mut found = match versions {
            [Some(old), Some(new)] => of_tool(&old, &new, context),
            [Some(old), None] => {
                let gone = context.has_rust.then(|| format!("`Client::{}` is gone", old.tool.method));
                vec![Change { rust: Vec::from_iter(gone), ..Change::new("", true, "tool removed") }]
            }
            [None, _] => vec![Change::new("", false, "tool added")],
        };
        found.sort_by_key(|change| !change.breaking);
        changes.extend(found.into_iter().map(|change| Change { tool: Some(name.to_owned()), ..change }));
    }
    changes
}

fn of_tool(old: &Side<'_>, new: &Side<'_>, context: &Context) -> Vec<Change> {
    let mut changes = Vec::new();
    if old.definition != new.definition {
        changes.extend(of_qualities(old.tool, new.tool));
        changes.extend(of_task_support(old, new));
        changes.extend(paging::compare(old, new));
        let description = |tool: &Tool| Vec::from_iter(tool.doc.texts()).join("\n");
        changes.extend(Change::of_text("", "description", description(old.tool), description(new.tool)));

        let inputs = types::compare(Direction::Input, old.types, new.types, &old.tool.input, &new.tool.input);
        let (was, is) = (old.schema("inputSchema"), new.schema("inputSchema"));
        let rules = keywords::compare(Direction::Input, was, is, false, &inputs);
        let is_stated = context.settings.tools.get(&old.tool.name).is_some_and(|tool| tool.output_schema.is_some());
        changes.extend([inputs, rules, output::compare(old, new, is_stated)].concat());
    }
    if context.has_rust {
        rust::mark(&mut changes, old, new);
    }
    changes
}

fn of_qualities(old: &Tool, new: &Tool) -> impl Iterator<Item = Change> {
    let quality = |name: &str, was: bool, is: bool, is_promise: bool| {
        let message = format!("{} {name}", if is { "now" } else { "no longer" });
        (was != is).then(|| Change::new("", was && is_promise, message))
    };
    let destructive = |tool: &Tool| tool.doc.notes().any(|note| note == "destructive");
    let changes = [
        quality("read-only", old.is_read_only(), new.is_read_only(), true)
            .or_else(|| quality("idempotent", old.repeatable, new.repeatable, true)),
        quality("destructive", destructive(old), destructive(new), false),
    ];
    changes.into_iter().flatten()
}

/// A server refuses a plain call to a tool that must run as a task, and the first released SDKs make no other. It also
/// refuses a task for a tool that forbids one, which an SDK goes on asking for until it is generated again.
fn of_task_support(old: &Side<'_>, new: &Side<'_>) -> Option<Change> {
    if new.tool.wants_task && old.tool.allows_task && !new.tool.allows_task && !new.tool.requires_task {
        return Some(Change::new("", true, "no longer lists a task, which its setting `task` asks for"));
    }
    let needs_task = |side: &Side<'_>| side.definition["execution"]["taskSupport"] == "required";
    let (was, is) = (needs_task(old), needs_task(new));
    let message = if is { "now runs only as a task" } else { "no longer runs only as a task" };
    (was != is).then(|| Change::new("", new.definition["execution"]["taskSupport"] != "optional", message))
}
