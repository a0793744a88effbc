//! Which types TypeScript names, and where. The others are written out where they are used.

mod repeats;
mod respelling;

use std::collections::{BTreeSet, HashMap, HashSet};

use super::doc::Doc;
use super::graph::{Classes, Graph, Kind, TypeId};
use super::lock::ServerLock;
use super::tool::Tool;
use super::{names, rust};

/// A type this short costs no more to repeat than to name and import.
const SHORT_ENUM: usize = 60;

#[derive(Debug, Clone, Default)]
pub(crate) struct Layout {
    classes: Classes,
    names: HashMap<TypeId, String>,
    /// Named types that more than one tool uses.
    shared: BTreeSet<TypeId>,
    /// The docs of each tool's input or output whose type is declared under that same name.
    root_docs: HashMap<TypeId, Doc>,
    /// For a type's name, those under which it was exported before.
    former_names: HashMap<String, Vec<String>>,
}

impl Layout {
    /// Names nothing, and compares no types.
    pub(super) fn blank(graph: &Graph) -> Self {
        Self { classes: graph.singletons(), ..Self::default() }
    }

    pub(super) fn new(graph: &Graph, tools: &[Tool], rust: &rust::Layout, lock: &mut ServerLock) -> Self {
        let mut layout = Self { classes: graph.classes(true), ..Self::default() };
        let uses = layout.count_uses(graph, tools);

        let roots = tools.iter().flat_map(Tool::roots);
        let mut owners: HashMap<_, _> = roots.clone().map(|root| (root.name.clone(), layout.class(root.ty))).collect();
        for (id, count) in uses {
            let Some(wanted) = rust.name_of(id) else { continue };
            if (count > 1 && !is_short(graph, id)) || lock.exported.contains(wanted) {
                // One Rust type may be two in TypeScript, which tells an open enum from a closed one. The second gets a
                // number.
                let name = names::numbered(wanted, "_", |name| owners.get(name).is_none_or(|owner| *owner == id));
                lock.exported.insert(wanted.to_owned());
                owners.insert(name.clone(), id);
                layout.names.insert(id, name);
            }
        }

        for root in roots {
            if layout.name(root.ty) == Some(&root.name) {
                layout.root_docs.insert(layout.class(root.ty), root.doc.clone());
            }
        }

        let mut used = HashSet::new();
        for tool in tools {
            let again: Vec<_> = layout.named_within(graph, tool).into_iter().filter(|id| !used.insert(*id)).collect();
            layout.shared.extend(again);
        }
        layout
    }

    /// How often each type would be written, in the order of first use.
    fn count_uses(&self, graph: &Graph, tools: &[Tool]) -> indexmap::IndexMap<TypeId, usize> {
        let mut uses = indexmap::IndexMap::new();
        let mut pending = Vec::new();
        for tool in tools {
            // An input is written in its tool's file even if another tool has the same.
            pending.extend(written_within(graph, tool.input.ty));
            pending.extend(tool.roots().skip(1).map(|root| root.ty));
            pending.extend(tool.item_type(graph));
            while let Some(id) = pending.pop() {
                let id = self.class(graph.core(id));
                if graph[id].kind.is_nameable() {
                    let count = uses.entry(id).or_insert(0);
                    *count += 1;
                    if *count == 1 {
                        pending.extend(written_within(graph, id));
                    }
                }
            }
        }
        uses
    }

    /// The type that stands for all that are identical to this one.
    pub fn class(&self, id: TypeId) -> TypeId {
        self.classes.of(id)
    }

    pub fn name(&self, id: TypeId) -> Option<&str> {
        self.names.get(&self.class(id)).map(String::as_str)
    }

    /// The names that are kept for the type `name`, only so that older code compiles.
    pub fn former_names(&self, name: &str) -> &[String] {
        self.former_names.get(name).map_or(&[], Vec::as_slice)
    }

    pub fn root_doc(&self, id: TypeId) -> Option<&Doc> {
        self.root_docs.get(&self.class(id))
    }

    pub fn shared(&self) -> &BTreeSet<TypeId> {
        &self.shared
    }

    /// The named types that a tool needs, directly or not.
    pub fn named_within(&self, graph: &Graph, tool: &Tool) -> BTreeSet<TypeId> {
        let (mut pending, mut seen) = (Vec::from_iter(tool.roots().map(|root| root.ty)), BTreeSet::new());
        while let Some(id) = pending.pop() {
            if seen.insert(self.class(id)) {
                pending.extend(graph[id].kind.children());
            }
        }
        seen.retain(|id| self.names.contains_key(id));
        seen
    }
}

/// The types in a declaration, once for each mention. A typed index signature repeats the fields' types.
fn written_within(graph: &Graph, id: TypeId) -> Vec<TypeId> {
    let mut children = graph[id].kind.children();
    if let Kind::Object(object) = &graph[id].kind
        && object.rest.is_some_and(|rest| graph[rest].kind != Kind::Any)
    {
        children.extend(object.fields.iter().map(|field| field.ty));
    }
    children
}

fn is_short(graph: &Graph, id: TypeId) -> bool {
    match &graph[id].kind {
        Kind::Enum { values, .. } => values.iter().map(|value| value.len() + 5).sum::<usize>() <= SHORT_ENUM,
        Kind::Object(object) if !object.fields.is_empty() => false,
        kind => {
            let children = kind.children();
            children.len() <= 4 && children.iter().all(|&child| !graph[graph.core(child)].kind.is_nameable())
        }
    }
}
