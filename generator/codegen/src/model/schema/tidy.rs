//! Normalises newly read types into the form that [`Kind`] promises, for example by flattening nested unions.

use std::collections::HashSet;

use indexmap::IndexSet;

use super::{BYTES_PER_STEP, MAX_DEPTH, MAX_VISITS, Role};
use crate::model::doc::Doc;
use crate::model::graph::{Graph, Kind, Node, TypeId};

/// A shared type's description is copied to each field that uses it. This bounds the bytes of such copies in one
/// schema.
const MAX_REPEATED: usize = 256 * 1024;
/// An array keeps its item types by position only if each enum among them is at most this long, since they are written
/// inline.
const MAX_POSITION_BYTES: usize = 200;

/// Tidies the nodes from `first` on, and gives a message for each limit that was met.
pub(super) fn tidy(graph: &mut Graph, first: usize, role: Role) -> Vec<&'static str> {
    let fresh = |graph: &Graph| (first..graph.nodes.len()).map(TypeId);
    let unions = fresh(graph).filter(|&id| matches!(graph[id].kind, Kind::Union(_)));
    let mut steps = 0;
    let flattened: Vec<_> = unions.map(|id| (id, Members::of(graph, id, &mut steps))).collect();
    for (id, members) in flattened {
        members.store(graph, id, role);
    }

    let chain = |id: TypeId| std::iter::successors(Some(id), |&id| graph[id].kind.wrapped());
    let endless: Vec<_> = fresh(graph).filter(|&id| chain(id).nth(2 * MAX_DEPTH).is_some()).collect();
    for &id in &endless {
        graph[id].kind = match graph[id].kind {
            Kind::Array(_) => Kind::Array(graph.add_kind(Kind::Any)),
            Kind::Map(_) => Kind::Map(graph.add_kind(Kind::Any)),
            _ => continue,
        };
    }

    for id in fresh(graph) {
        let positions = graph[id].positions.take();
        graph[id].positions = positions.filter(|positions| positions.types().all(|id| is_small(graph, id)));
    }

    let all_repeated = move_docs_to_fields(graph, &fresh(graph).collect::<Vec<_>>());
    graph.nodes[first..].iter_mut().for_each(|node| node.in_result = role == Role::Output);
    let limits = [
        (steps > MAX_VISITS, "too large, with unions that include too many others; the rest accept any JSON"),
        (!endless.is_empty(), "arrays or maps hold only each other, endlessly or too deep; any JSON is accepted there"),
        (!all_repeated, "shared descriptions are too long to repeat; later properties go without them"),
    ];
    limits.into_iter().filter_map(|(met, message)| met.then_some(message)).collect()
}

/// Whether a type is small enough to write inline, however often it is used.
fn is_small(graph: &Graph, id: TypeId) -> bool {
    match &graph[graph.non_null(id)].kind {
        Kind::Enum { values, .. } => values.iter().map(|value| value.len() + 5).sum::<usize>() <= MAX_POSITION_BYTES,
        kind => !kind.is_nameable() && kind.wrapped().is_none(),
    }
}

/// The members of a union and of the unions within it.
#[derive(Default)]
struct Members {
    strings: IndexSet<String>,
    open: bool,
    scalars: IndexSet<Kind>,
    containers: Vec<TypeId>,
    /// The name of the definition that the strings came from, if there was just one.
    enum_definition: Option<String>,
    /// The name of a definition that is itself the union of all these members.
    union_definition: Option<String>,
    doc: Doc,
}

impl Members {
    fn of(graph: &Graph, union: TypeId, steps: &mut usize) -> Self {
        let mut members = Self::default();
        let (mut pending, mut seen) = (vec![union], HashSet::new());
        let mut alone = true;
        while let Some(id) = pending.pop() {
            if !seen.insert(id) {
                continue;
            }
            let Node { kind, doc, definition, .. } = &graph[id];
            *steps += 1 + doc.size() / BYTES_PER_STEP;
            if *steps > MAX_VISITS {
                return Self { scalars: IndexSet::from([Kind::Any]), ..Self::default() };
            }
            match kind {
                Kind::Union(inner) => {
                    if alone && members.union_definition.is_none() {
                        members.union_definition.clone_from(definition);
                    }
                    alone &= inner.iter().filter(|&&id| graph[id].kind != Kind::Null).count() == 1;
                    pending.extend(inner.iter().rev());
                }
                Kind::Enum { values, open } => {
                    members.enum_definition = definition.clone().filter(|_| members.strings.is_empty());
                    members.strings.extend(values.iter().cloned());
                    members.open |= open;
                    *steps += values.iter().map(|value| 8 + value.len()).sum::<usize>() / BYTES_PER_STEP;
                }
                Kind::Array(_) | Kind::Map(_) | Kind::Tuple(_) | Kind::Object(_) => {
                    members.containers.push(id);
                    continue;
                }
                Kind::Never => continue,
                scalar => drop(members.scalars.insert(scalar.clone())),
            }
            let value = match kind {
                Kind::Literal(value) => Some(value.to_string()),
                _ => kind.constant().map(str::to_owned),
            };
            match (value, doc.lines()) {
                (Some(value), lines) if !lines.is_empty() => {
                    members.doc.add_text(&format!("{value}: {}", lines.join(" ")));
                }
                _ => members.doc.add(doc),
            }
        }
        members
    }

    fn store(mut self, graph: &mut Graph, id: TypeId, role: Role) {
        graph[id].doc = std::mem::take(&mut self.doc);
        let has = |kind: Kind| self.scalars.contains(&kind);
        if has(Kind::Any) {
            graph[id].kind = Kind::Any;
            return;
        }
        let (nullable, any_string) = (has(Kind::Null), has(Kind::String));
        let mut members = Vec::new();
        if !self.strings.is_empty() {
            let open = self.open || any_string || (role == Role::Output && self.strings.len() > 1);
            let kind = Kind::Enum { values: self.strings.iter().cloned().collect(), open };
            members.push(graph.add(Node { kind, definition: self.enum_definition.clone(), ..Node::default() }));
        }
        let redundant = |kind: &Kind| match kind {
            Kind::Null => true,
            Kind::String => !self.strings.is_empty(),
            Kind::Integer => has(Kind::Number),
            _ => false,
        };
        members.extend(self.scalars.iter().filter(|kind| !redundant(kind)).map(|kind| graph.add_kind(kind.clone())));
        members.extend(&self.containers);

        let definition = self.union_definition;
        let inner = match members[..] {
            [] => {
                graph[id].kind = if nullable { Kind::Null } else { Kind::Never };
                return;
            }
            [only] => only,
            _ => graph.add_kind(Kind::Union(members)),
        };
        graph[inner].definition = graph[inner].definition.take().or(definition);
        if nullable {
            graph[id].kind = Kind::Nullable(inner);
        } else {
            let mut node = graph[inner].clone();
            node.doc.add(&graph[id].doc);
            graph[id] = node;
        }
    }
}

/// Moves descriptions from types to the fields that use them, so that types which differ only in their description can
/// be merged. An object that is a definition or a union's member keeps its own, and the root's stays for its tool to
/// take. Returns false if some were dropped because of [`MAX_REPEATED`].
fn move_docs_to_fields(graph: &mut Graph, ids: &[TypeId]) -> bool {
    let mut keeps: HashSet<TypeId> = HashSet::new();
    for &id in ids {
        match &graph[id].kind {
            Kind::Object(_) if graph[id].definition.is_some() => drop(keeps.insert(id)),
            Kind::Union(members) => keeps.extend(members.iter().filter(|&&id| graph.object(id).is_some())),
            _ => {}
        }
    }
    let (mut given, mut repeated, mut steps, mut lost) = (HashSet::new(), 0, 0, false);
    let mut gather = |graph: &Graph, id: TypeId, doc: &mut Doc| {
        let (mut pending, mut seen) = (vec![id], HashSet::new());
        while let Some(id) = pending.pop() {
            steps += 1;
            if !keeps.contains(&id) && seen.insert(id) {
                if !given.insert(id) {
                    repeated += graph[id].doc.size();
                    if repeated > MAX_REPEATED || steps > 10 * MAX_VISITS {
                        lost = true;
                        continue;
                    }
                }
                doc.add(&graph[id].doc);
                match &graph[id].kind {
                    Kind::Object(object) => pending.extend(object.rest),
                    kind => pending.extend(kind.children().into_iter().rev()),
                }
            }
        }
    };
    for &id in ids {
        let Kind::Object(object) = &graph[id].kind else { continue };
        let mut object = object.clone();
        object.fields.retain(|field| field.required || graph[field.ty].kind != Kind::Never);
        for field in &mut object.fields {
            gather(graph, field.ty, &mut field.doc);
        }
        graph[id].kind = Kind::Object(object);
    }
    let mut root_doc = Doc::default();
    gather(graph, ids[0], &mut root_doc);
    for &id in ids.iter().filter(|id| !keeps.contains(id)) {
        graph[id].doc = Doc::default();
    }
    graph[ids[0]].doc.add(&root_doc);
    !lost
}
