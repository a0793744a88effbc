//! The type of what `.data()` gives, where that was learned and the plain call gives something else.

use super::diagnostic::Warning;
use super::doc::Doc;
use super::graph::{Graph, Kind, TypeId};
use super::lock::ServerLock;
use super::output::{LEARNED, learned_type};
use super::paging::Paging;
use super::subject::Subject;
use super::tool::{Root, Tool};
use crate::learn::{DataShape, ToolShapes};
use crate::settings::{PagingSetting, ToolSettings};

/// A result whose only field has one of these names, and holds text, is a wrapper around that text.
pub(super) const TEXT_FIELDS: [&str; 4] = ["content", "text", "result", "output"];

/// The learned type of a tool's data.
#[derive(Debug, Clone)]
pub(crate) struct LearnedData {
    pub root: Root,
    /// The `format` that a call must state to get this type.
    pub format: Option<String>,
    /// How to find a paged tool's items in this type, if they are in it.
    pub paging: Option<Paging>,
}

impl LearnedData {
    /// The type that the samples give to the data of `tool`, unless the plain call has that type already.
    pub(super) fn read(
        tool: &Tool,
        shapes: &ToolShapes,
        settings: &ToolSettings,
        lock: &mut ServerLock,
        graph: &mut Graph,
        warnings: &mut Vec<Warning>,
    ) -> Option<Self> {
        let DataShape { mut shape, format } = shapes.data(settings.format)?;
        let is_plain = graph[tool.output.ty].learned && format.is_none() && shapes.plain_call_gives(&shape);
        // Programs may name a type that has been generated before, so such a type stays.
        if is_plain && lock.data_type(&tool.name).is_none() {
            return None;
        }
        let mut doc = Doc::default();
        doc.add_text(LEARNED);
        if Subject::of(&tool.name, graph, tool.input.ty) != Subject::Fixed || shape.has_unrelated_rows() {
            shape = shape.loosened()?;
            doc.add_text("Other arguments give other fields.");
        }
        if shapes.has_prose() && format.is_none() {
            doc.add_text("Some replies hold no data, and `.text()` reads those.");
        }
        let root = Root { name: lock.name_data_type(&tool.name), ty: learned_type(graph, &shape, warnings), doc };

        // Unless a format is stated, paging takes a declared list of blocks for the items, if each block is a record.
        let pages_blocks = format.as_deref() == Some("blocks") && is_block_list(graph, tool.output.ty);
        let paging = tool.paging.clone().filter(|_| !pages_blocks).map(|paging| match settings.paging {
            Some(PagingSetting::Stated(_)) => paging,
            // A list that was found in the output schema is the one that wraps the text.
            _ => Paging { items: None, ..paging },
        });
        Some(Self { root, format, paging })
    }
}

/// Whether a declared result may be no more than a wrapper around text. Each reply shows whether it really is.
pub(super) fn may_wrap_text(graph: &Graph, output: TypeId, settings: &ToolSettings) -> bool {
    let Some([only]) = graph.object(output).map(|object| &object.fields[..]) else {
        return is_block_list(graph, output);
    };
    let is_named_as_text = TEXT_FIELDS.contains(&only.wire.as_str()) || settings.format.is_some();
    is_block_list(graph, only.ty) || (is_named_as_text && graph[graph.non_null(only.ty)].kind == Kind::String)
}

/// Whether a declared type is a list that may hold MCP's text blocks.
fn is_block_list(graph: &Graph, id: TypeId) -> bool {
    let Kind::Array(item) = graph[graph.non_null(id)].kind else { return false };
    let is_text_block = |id: &TypeId| {
        let tag = graph.object(*id).filter(|object| object.field("text").is_some()).and_then(|it| it.field("type"));
        tag.is_some_and(|tag| matches!(&graph[tag.ty].kind, Kind::Enum { values, .. } if values == &["text"]))
    };
    match &graph[item].kind {
        Kind::Union(members) => members.iter().any(is_text_block),
        _ => is_text_block(&item),
    }
}
