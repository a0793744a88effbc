//! Compares a tool's result: the type that callers get, and how it is wrapped in the reply. The type may come from the
//! schema, from a setting or from learned samples.

use serde_json::{Value, json};

use super::alternatives::Types;
use super::types::{self, Direction};
use super::{Change, Side, keywords};
use crate::catalog::Catalog;
use crate::learn::Learned;
use crate::model::graph::Kind;
use crate::model::{self, ModelInput, ServerLock};
use crate::settings::ServerSettings;

/// `is_stated` says that the `outputSchema` setting gives the type.
pub(super) fn compare(old: &Side<'_>, new: &Side<'_>, is_stated: bool) -> Vec<Change> {
    let (was, is) = (old.tool, new.tool);
    let mut changes = Vec::new();
    let mut say = |breaking: bool, message: &str| changes.push(Change::new("output", breaking, message));
    match (was.wrapped, is.wrapped) {
        (false, true) => say(true, "now arrives inside `result`"),
        (true, false) if !is_anything(new) => say(false, "no longer arrives inside `result`"),
        _ => {}
    }
    // The runtimes always parse JSON in a text block. But they parse a string in the structured content only if the SDK
    // was generated to expect JSON there, so the old SDK would not.
    if is.wrapped && is.json_text && !was.json_text {
        say(true, "now arrives as JSON in a string");
    }
    match (is_learned(old), is_learned(new)) {
        (true, false) if !is_anything(new) => say(false, "now declared, was learned"),
        (false, true) => say(false, "now learned, was declared"),
        _ => {}
    }
    if let (Some(name), None) = (was.data_type_name(), is.data_type_name()) {
        say(true, &format!("the learned type `{name}` of its data is gone"));
    }
    changes.extend(types::compare(Direction::Output, old.types, new.types, &was.output, &is.output));

    let (old_schema, new_schema) = (old.schema("outputSchema"), new.schema("outputSchema"));
    let unwrapped = was.wrapped && is.wrapped;
    if is_stated || is_learned(new) {
        let known = misfits(old, old_schema);
        changes.extend(misfits(new, new_schema).into_iter().filter(|misfit| !known.contains(misfit)));
        if changes.is_empty() && is_rewritten(old_schema, new_schema, unwrapped) {
            let source = if is_stated { "the `outputSchema` setting" } else { "what was learned" };
            changes.push(Change::new("output", false, format!("the schema changed, but {source} gives the type")));
        }
    } else if changes.is_empty() || !(is_learned(old) || is_anything(old) || is_anything(new)) {
        // Skip this if a whole schema was added or removed: that has been reported, and listing its keywords adds
        // nothing.
        changes.extend(keywords::compare(Direction::Output, old_schema, new_schema, unwrapped, &changes));
    }
    changes
}

fn is_learned(side: &Side<'_>) -> bool {
    side.model.graph[side.tool.output.ty].learned
}

fn is_anything(side: &Side<'_>) -> bool {
    side.model.graph[side.tool.output.ty].kind == Kind::Any
}

/// Whether the server's own output schema has changed in meaning.
fn is_rewritten(old: &Value, new: &Value, unwrapped: bool) -> bool {
    let (was, is) = (as_served(old), as_served(new));
    let (old_types, new_types) = (Types::new(&was.graph), Types::new(&is.graph));
    !types::compare(Direction::Output, &old_types, &new_types, &was.tools[0].output, &is.tools[0].output).is_empty()
        || !keywords::compare(Direction::Output, old, new, unwrapped, &[]).is_empty()
}

/// Where the server's `schema` allows results that don't fit the type from a setting or from samples.
fn misfits(side: &Side<'_>, schema: &Value) -> Vec<Change> {
    let served = as_served(schema);
    let (graph, tool) = (&served.graph, &served.tools[0]);
    // A string may hold JSON of any type.
    if matches!(graph[graph.non_null(tool.output.ty)].kind, Kind::Any | Kind::String) {
        return Vec::new();
    }
    let mut found = types::compare(Direction::Output, side.types, &Types::new(graph), &side.tool.output, &tool.output);
    // If the schema does not describe the contents, keep only a mismatch at the top, such as a list for an object.
    found.retain(|change| change.breaking && (!tool.can_learn() || change.path == "output"));
    found
}

/// The model of a lone tool with this output schema, and no setting or samples.
fn as_served(schema: &Value) -> model::ServerModel {
    let catalog = &Catalog { tools: vec![json!({ "name": "tool", "outputSchema": schema })], ..Catalog::default() };
    let (settings, lock, learned) = (&ServerSettings::default(), &ServerLock::default(), &Learned::default());
    model::build(ModelInput { name: "", catalog, endpoint: None, settings, lock, learned })
}
