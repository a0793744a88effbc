//! Names the types that would otherwise be written twice in an excerpt of a few tools.

use std::collections::HashMap;

use indexmap::IndexMap;

use super::{Layout, is_short, written_within};
use crate::model::graph::{Graph, Kind, TypeId};
use crate::model::reading::{CONTENT_BLOCK, UNPARSED};
use crate::model::{ServerModel, Tool, names};

impl Layout {
    /// The layout, and each type that is written out, in the order of first use. A type that `is_block` is only named.
    pub(in crate::model) fn of_repeats(model: &ServerModel, is_block: impl Fn(TypeId) -> bool) -> (Self, Vec<TypeId>) {
        let graph = &model.graph;
        let mut layout = Self { classes: graph.classes(true), ..Self::default() };

        let mut pending = Vec::new();
        for tool in &model.tools {
            pending.extend([tool.input.ty, tool.output.ty]);
            pending.extend(tool.data.iter().flat_map(|data| [tool.input.ty, data.root.ty]));
            if tool.paging.is_some() {
                // `pages` and `items` mention these again.
                pending.extend([tool.input.ty, tool.page_data(graph).unwrap_or(&tool.output).ty]);
                pending.extend(tool.item_type(graph));
            }
        }
        pending.reverse();
        // For each class, the first type of it that is used, and the number of uses.
        let mut uses = IndexMap::new();
        while let Some(id) = pending.pop().map(|id| graph.core(id)) {
            if is_block(id) {
                layout.names.insert(layout.class(id), CONTENT_BLOCK.to_owned());
            } else if graph[id].kind.is_nameable() {
                let (_, count) = uses.entry(layout.class(id)).or_insert((id, 0));
                *count += 1;
                if *count == 1 {
                    pending.extend(written_within(graph, id).into_iter().rev());
                }
            }
        }

        let roots = model.tools.iter().flat_map(Tool::roots);
        let mut owners: HashMap<_, _> = roots.clone().map(|root| (root.name.clone(), layout.class(root.ty))).collect();
        for (&class, &(id, _)) in uses.iter().filter(|(_, (id, count))| *count > 1 && !is_small(graph, *id)) {
            let is_free = |name: &str| {
                ![CONTENT_BLOCK, UNPARSED].contains(&name) && owners.get(name).is_none_or(|owner| *owner == class)
            };
            let name = names::numbered(model.rust.name_of(id).unwrap_or("Shape"), "_", is_free);
            owners.insert(name.clone(), class);
            layout.names.insert(class, name);
        }
        for root in roots {
            if layout.name(root.ty) == Some(&root.name) {
                layout.root_docs.insert(layout.class(root.ty), root.doc.clone());
            }
        }
        (layout, uses.into_values().map(|(id, _)| id).collect())
    }
}

/// Whether a type is about as short as a name for it, as `{ path: string }` is.
fn is_small(graph: &Graph, id: TypeId) -> bool {
    match &graph[id].kind {
        Kind::Object(object) if object.fields.len() == 1 && object.rest.is_none() => {
            let only = &object.fields[0];
            only.doc.size() == 0 && !graph[graph.core(only.ty)].kind.is_nameable()
        }
        _ => is_short(graph, id),
    }
}
