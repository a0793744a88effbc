//! A tool's result type: the user's schema, else the server's, else what was learned from replies.

use serde_json::{Value, json};

use super::diagnostic::Warning;
use super::graph::{Graph, Kind, Object, TypeId};
use super::schema::{self, Role};
use super::tool::Root;
use crate::learn::{Shape, ToolShapes};

/// What the docs of a learned type say.
pub(crate) const LEARNED: &str = "Learned from sample replies; a reply may differ.";

/// A result's type, and how the runtimes get from a reply to a value of it.
pub(super) struct Output {
    pub root: Root,
    /// It may arrive inside `{"result": ...}`.
    pub wrapped: bool,
    /// It may arrive as a string that holds its JSON.
    pub json_text: bool,
    /// Whether samples may supply the type, because no schema describes the contents.
    pub can_learn: bool,
}

impl Output {
    /// `stated` is the user's schema, and `served` the server's.
    pub fn declared(
        graph: &mut Graph,
        stated: Option<&Value>,
        served: Option<&Value>,
        name: &str,
        warnings: &mut Vec<Warning>,
    ) -> Self {
        let (root, wrapped) = read(graph, stated.or(served).unwrap_or(&json!({})), name, warnings);
        let says_nothing = is_text(graph, root.ty) || graph[graph.core(root.ty)].kind == Kind::Any;
        let mut output = Self { root, wrapped, json_text: false, can_learn: stated.is_none() && says_nothing };
        if let (Some(_), Some(served)) = (stated, served) {
            // The user's schema gives the type. The server's still says whether the value arrives wrapped, or as JSON
            // in a string.
            let mut scratch = Graph::default();
            let (sent, wrapped) = read(&mut scratch, served, name, &mut Vec::new());
            output.wrapped |= wrapped;
            output.json_text = is_text(&scratch, sent.ty) && !is_text_or_anything(graph, output.root.ty);
        }
        output
    }

    /// Takes the type from the samples of the plain call, if they say more than the schema does.
    pub fn learn(&mut self, graph: &mut Graph, shapes: &ToolShapes, warnings: &mut Vec<Warning>) {
        let says_more = match graph[self.root.ty].kind {
            Kind::Any => true,
            _ if is_text(graph, self.root.ty) => shapes.parses_text(),
            _ => shapes.plain.has_structure(),
        };
        if !self.can_learn || shapes.plain.is_unknown() || !says_more {
            return;
        }
        self.root.ty = learned_type(graph, &shapes.plain, warnings);
        self.root.doc.add_text(LEARNED);
        self.json_text = shapes.parses_text();
    }
}

/// Adds the type of a shape to the graph, marked as learned.
pub(super) fn learned_type(graph: &mut Graph, shape: &Shape, warnings: &mut Vec<Warning>) -> TypeId {
    let first = graph.nodes.len();
    let ty = schema::read(graph, &shape.to_schema(), "/outputSchema", Role::Output, warnings);
    graph.nodes[first..].iter_mut().for_each(|node| node.learned = true);
    ty
}

fn is_text(graph: &Graph, id: TypeId) -> bool {
    graph[graph.non_null(id)].kind == Kind::String
}

fn is_text_or_anything(graph: &Graph, id: TypeId) -> bool {
    match &graph[graph.non_null(id)].kind {
        Kind::Union(members) => members.iter().all(|member| is_text_or_anything(graph, *member)),
        kind => matches!(kind, Kind::Any | Kind::String | Kind::Enum { .. }),
    }
}

/// The result's type, and whether it may arrive inside `{"result": ...}`.
fn read(graph: &mut Graph, schema: &Value, name: &str, warnings: &mut Vec<Warning>) -> (Root, bool) {
    let ty = schema::read(graph, schema, "/outputSchema", Role::Output, warnings);
    let mut root = Root { name: name.to_owned(), ty, doc: std::mem::take(&mut graph[ty].doc) };
    if let Kind::Object(Object { fields, .. }) = &graph[ty].kind
        && let [only] = &fields[..]
        && only.wire == "result"
        && only.required
    {
        root.ty = only.ty;
        root.doc.add(&only.doc);
        return (root, true);
    }
    let is_object = |id: &TypeId| matches!(graph[*id].kind, Kind::Object(_) | Kind::Map(_) | Kind::Any);
    let wrapped = match &graph[graph.non_null(ty)].kind {
        Kind::Union(members) => !members.iter().any(is_object),
        _ => !is_object(&graph.non_null(ty)),
    };
    (root, wrapped)
}
