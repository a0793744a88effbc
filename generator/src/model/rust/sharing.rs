//! Which types can stay under the names that the lock has for their places.

use std::collections::{HashMap, HashSet, VecDeque};
use std::mem::discriminant;

use super::places::{self, INSIDE};
use crate::model::graph::{Classes, Graph, Kind, TypeId};
use crate::model::lock::ServerLock;
use crate::model::tool::Root;

/// For each locked name, the types that it now serves, one of each class.
pub(super) fn locked_members(
    graph: &Graph,
    classes: &Classes,
    roots: &[&Root],
    lock: &ServerLock,
) -> HashMap<String, Vec<TypeId>> {
    let root_names: HashSet<_> = lock.tools.values().flat_map(|tool| [tool.input.as_str(), &tool.output]).collect();
    let mut members: HashMap<String, Vec<TypeId>> = HashMap::new();
    let mut queue = VecDeque::new();
    for root in roots {
        if places::needs_declaration(graph, root.ty) {
            members.insert(root.name.clone(), vec![root.ty]);
            queue.extend(
                places::locked_within(graph, classes, root.ty, &lock.types[&root.name])
                    .into_iter()
                    .map(|(place, id)| (root.name.as_str(), place, id)),
            );
        } else {
            queue.push_back((&root.name, INSIDE.to_owned(), root.ty));
        }
    }
    while let Some((parent, place, id)) = queue.pop_front() {
        let id = graph.core(id);
        let Some(name) = lock.types[parent].uses.get(&place) else { continue };
        let name = lock.aliases.get(name).unwrap_or(name);
        if !places::needs_declaration(graph, id) || root_names.contains(name.as_str()) || !lock.types.contains_key(name)
        {
            continue;
        }
        let known = members.entry(name.clone()).or_default();
        if known.iter().all(|&other| classes.of(other) != classes.of(id) && can_share(graph, classes, other, id)) {
            known.push(id);
            queue.extend(
                places::locked_within(graph, classes, id, &lock.types[name])
                    .into_iter()
                    .map(|(place, id)| (name.as_str(), place, id)),
            );
        }
    }
    members
}

/// Whether two types differ only by what a server may add: enum values, variants, optional inputs
/// and output fields.
fn can_share(graph: &Graph, classes: &Classes, a: TypeId, b: TypeId) -> bool {
    let (mut pending, mut seen) = (vec![(a, b)], HashSet::new());
    while let Some((a, b)) = pending.pop() {
        if classes.of(a) == classes.of(b) || !seen.insert((a, b)) {
            continue;
        }
        let (kind_a, kind_b) = (&graph[a].kind, &graph[b].kind);
        let fits = match (places::scalar(graph, a), places::scalar(graph, b), kind_a, kind_b) {
            (None, None, Kind::Tuple(a), Kind::Tuple(b)) => a.len() == b.len(),
            (None, None, Kind::Object(_), Kind::Object(_)) => {
                requires_no_more(graph, a, b) && requires_no_more(graph, b, a)
            }
            (None, None, _, _) => discriminant(kind_a) == discriminant(kind_b),
            (a, b, _, _) => a == b,
        };
        if !fits || graph[a].learned || graph[b].learned {
            return false;
        }
        pending.extend(kind_a.wrapped().zip(kind_b.wrapped()));
        let within_b = places::within(graph, classes, b);
        let within_a = places::within(graph, classes, a).into_iter();
        pending.extend(within_a.filter_map(|(place, a)| Some((a, *within_b.get(&place)?))));
    }
    true
}

fn requires_no_more(graph: &Graph, id: TypeId, other: TypeId) -> bool {
    let mut required = graph.object(id).into_iter().flat_map(|object| &object.fields).filter(|field| field.required);
    required.all(|field| match graph.object(other).and_then(|object| object.field(&field.wire)) {
        Some(twin) => twin.required,
        None => graph[id].in_result,
    })
}
