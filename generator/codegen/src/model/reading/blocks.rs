//! Finds MCP's own content blocks in result types. A reader knows them, and their schemas fill pages.

use crate::model::graph::{Graph, Kind, Node, Object, TypeId};

/// The name of the type that stands for any content block.
pub(crate) const CONTENT_BLOCK: &str = "ContentBlock";

/// Each block's `type`, with the field that holds its content.
const CONTENT_FIELDS: [(&str, &str); 5] =
    [("text", "text"), ("image", "data"), ("audio", "data"), ("resource", "resource"), ("resource_link", "uri")];
const OTHER_FIELDS: [&str; 9] =
    ["type", "mimeType", "name", "title", "description", "size", "icons", "annotations", "_meta"];

/// What tells a collapsed block from any other empty object.
const MARK: &str = "an MCP content block";

/// Replaces each content block of a result, and each union of them, with one and the same marked type.
pub(super) fn collapse(graph: &mut Graph) {
    let found = Vec::from_iter((0..graph.nodes.len()).map(TypeId).filter(|id| block_types(graph, *id).is_some()));
    for id in found {
        graph[id] = Node { kind: Kind::Object(Object::default()), ..Node::default() };
        graph[id].doc.add_note(MARK);
    }
}

pub(super) fn is_collapsed(graph: &Graph, id: TypeId) -> bool {
    graph[id].doc.notes().eq([MARK])
}

/// Whether this is a content block that may be a text block. It must not be collapsed yet.
pub(super) fn may_be_text(graph: &Graph, id: TypeId) -> bool {
    block_types(graph, id).is_some_and(|types| types.contains(&"text"))
}

/// The values that `type` may have, if this is a content block or a union of them.
fn block_types(graph: &Graph, id: TypeId) -> Option<Vec<&str>> {
    let members = match &graph[id].kind {
        Kind::Union(members) => members.clone(),
        _ => vec![id],
    };
    let types: Option<Vec<_>> = members.into_iter().map(|member| types_of_one(graph, member)).collect();
    Some(types?.into_iter().flatten().map(String::as_str).collect())
}

/// A server's own type may also have `type: 'text'`, so every field must be one that MCP gives a block.
fn types_of_one(graph: &Graph, id: TypeId) -> Option<&[String]> {
    let Kind::Object(object) = &graph[id].kind else { return None };
    let kind_of = |wire: &str| object.field(wire).map(|field| &graph[field.ty].kind);
    let Some(Kind::Enum { values, .. }) = kind_of("type") else { return None };
    let has_content = |value: &String| {
        let content =
            CONTENT_FIELDS.iter().find(|(name, _)| *name == value.as_str()).and_then(|(_, wire)| kind_of(wire));
        content.is_some_and(|kind| *kind == Kind::String || value == "resource")
    };
    let is_known = |wire: &str| OTHER_FIELDS.contains(&wire) || CONTENT_FIELDS.iter().any(|(_, known)| *known == wire);
    let fits = values.iter().all(has_content) && object.fields.iter().all(|field| is_known(&field.wire));
    (graph[id].in_result && fits).then_some(values.as_slice())
}
