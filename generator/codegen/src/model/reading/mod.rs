//! A few tools, prepared for a language model to read, which pays for every word and for every repeated type.

mod blocks;
mod prose;
#[cfg(test)]
mod tests;

use std::collections::HashSet;

pub(crate) use self::blocks::CONTENT_BLOCK;
use super::data::TEXT_FIELDS;
use super::doc::Doc;
use super::graph::{Graph, Kind, Node, TypeId};
use super::typescript::Layout;
use super::{ServerModel, Tool};

/// The name of the type that marks a result whose data, if it has any, is inside text.
pub(crate) const UNPARSED: &str = "Unparsed";

/// A field's description of at least this many bytes is given once, even if several tools have that field.
const LONG_TEXT: usize = 40;

/// How much of a tool's text is kept.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Length {
    /// All of it. The input and output types have their names.
    Full,
    /// What a caller needs. The input and output types are written in the function's signature.
    Brief,
    /// As `Brief`, with no comments on the fields.
    Bare,
}

/// The tools to show, and the types to write for them.
pub(crate) struct Excerpt {
    /// Has only those tools, in the order in which to show them.
    pub model: ServerModel,
    /// For each of those tools, how to show it.
    pub views: Vec<View>,
    /// Each type that is written out, once.
    pub written: Vec<TypeId>,
}

#[derive(Clone, Copy)]
pub(crate) struct View {
    pub length: Length,
    /// Whether the tool's result is of unknown shape, or is declared as no more than text.
    pub is_unparsed: bool,
}

impl Excerpt {
    /// `wanted` gives the tools by their wire names.
    pub fn new(mut model: ServerModel, wanted: &[(&str, Length)]) -> Self {
        let (mut tools, mut views) = (Vec::new(), Vec::new());
        for &(wire, length) in wanted {
            let Some(tool) = model.tools.iter().find(|tool| tool.name == wire) else { continue };
            views.push(View { length, is_unparsed: is_unparsed(&model.graph, tool.output.ty) });
            tools.push(tool.clone());
        }
        blocks::collapse(&mut model.graph);
        for (tool, view) in tools.iter_mut().zip(&views).filter(|(_, view)| view.length != Length::Full) {
            shorten_description(&mut model.graph, tool);
            shorten_types(&mut model.graph, tool, view.length);
        }
        model.tools = tools;

        let (layout, written) = Layout::of_repeats(&model, |id| blocks::is_collapsed(&model.graph, id));
        model.typescript = layout;
        if views.iter().all(|view| view.length != Length::Full) {
            describe_fields_once(&mut model.graph, &written);
        }
        Self { model, views, written }
    }
}

fn is_unparsed(graph: &Graph, result: TypeId) -> bool {
    let kind = |id: TypeId| &graph[graph.non_null(id)].kind;
    let is_text = |id: TypeId| match kind(id) {
        Kind::String => true,
        Kind::Array(item) => blocks::may_be_text(graph, *item),
        _ => false,
    };
    match kind(result) {
        Kind::Any => true,
        Kind::Object(object) => {
            matches!(&object.fields[..], [only] if TEXT_FIELDS.contains(&only.wire.as_str()) && is_text(only.ty))
        }
        _ => is_text(result),
    }
}

/// Shortens the tool's description, and moves what it says of each argument to that argument.
fn shorten_description(graph: &mut Graph, tool: &mut Tool) {
    let fields = match &mut graph[tool.input.ty].kind {
        Kind::Object(input) => &mut input.fields[..],
        _ => &mut [],
    };
    let names = Vec::from_iter(fields.iter().map(|field| field.wire.clone()));
    let description = prose::description(&Vec::from_iter(tool.doc.texts()).join("\n\n"), &names, tool.is_typed());
    for (at, text) in description.arguments {
        let known = Vec::from_iter(fields[at].doc.texts()).join(" ");
        if known.is_empty() || (prose::is_needed(&text) && !prose::only_repeats(&text, &known)) {
            fields[at].doc.add_text(&text);
        }
    }
    let mut doc = Doc::default();
    doc.add_text(&description.text);
    tool.doc.notes().for_each(|note| doc.add_note(note));
    tool.doc = doc;
}

/// Shortens the comments on and within a tool's input and output. That on its learned data stays whole, since it warns.
fn shorten_types(graph: &mut Graph, tool: &mut Tool, length: Length) {
    // Each type comes with the name of the field that holds it.
    let mut pending = Vec::new();
    for root in [&mut tool.input, &mut tool.output] {
        root.doc = shortened(&root.doc, &root.name, false, length);
        pending.push((root.ty, String::new()));
    }
    let mut seen = HashSet::new();
    while let Some((id, holder)) = pending.pop() {
        if !seen.insert(id) || blocks::is_collapsed(graph, id) {
            continue;
        }
        let Node { doc, kind, in_result, .. } = &mut graph[id];
        *doc = shortened(doc, &holder, *in_result, length);
        if let Kind::Object(object) = kind {
            for field in &mut object.fields {
                field.doc = shortened(&field.doc, &format!("{holder} {}", field.wire), *in_result, length);
                pending.push((field.ty, field.wire.clone()));
            }
            pending.extend(object.rest.map(|rest| (rest, holder)));
        } else {
            pending.extend(kind.children().into_iter().map(|child| (child, holder.clone())));
        }
    }
}

/// What stays of the comment on something whose `names` the reader sees anyway.
fn shortened(whole: &Doc, names: &str, in_result: bool, length: Length) -> Doc {
    let mut doc = Doc::default();
    if length == Length::Bare {
        return doc;
    }
    for text in whole.texts().filter(|text| !prose::only_repeats(text, names)) {
        doc.add_text(&prose::description(text, &[], false).text);
    }
    // Defaults and bounds tell a caller what to send, and nothing about how to read a result.
    let is_for_sender = |note: &str| ["default ", "min ", "max "].iter().any(|label| note.starts_with(label));
    whole.notes().filter(|note| !(in_result && is_for_sender(note))).for_each(|note| doc.add_note(note));
    doc
}

/// Takes a long description from each field that has the same name and description as an earlier one.
fn describe_fields_once(graph: &mut Graph, written: &[TypeId]) {
    let mut given = HashSet::new();
    for &id in written {
        let Kind::Object(object) = &mut graph[id].kind else { continue };
        for field in &mut object.fields {
            let text = Vec::from_iter(field.doc.texts()).join(" ");
            if text.len() >= LONG_TEXT && !given.insert((field.wire.clone(), text)) {
                std::mem::take(&mut field.doc).notes().for_each(|note| field.doc.add_note(note));
            }
        }
    }
}
