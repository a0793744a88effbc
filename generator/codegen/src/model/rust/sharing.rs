//! Decides which types keep the names that the lock has for their places.

use std::collections::{HashMap, HashSet, VecDeque};
use std::mem::discriminant;

use super::places::{self, INSIDE};
use crate::model::graph::{Classes, Graph, Kind, TypeId};
use crate::model::lock::ServerLock;
use crate::model::tool::Root;

/// For each name in the lock, the types that now have it. Identical types are listed once.
type Served = HashMap<String, Vec<TypeId>>;
/// Pairs of a name and a class of types that may not have that name.
type Displaced = HashSet<(String, TypeId)>;

/// Assigns the lock's names to types. If two types can no longer share a name, it stays with the one that has not
/// outgrown it (see `has_outgrown`), or else with the first.
pub(super) fn locked_members(graph: &Graph, classes: &Classes, roots: &[&Root], lock: &ServerLock) -> Served {
    let mut displaced = Displaced::new();
    loop {
        let before = displaced.len();
        let served = assign(graph, classes, roots, lock, &mut displaced);
        if displaced.len() == before {
            return served;
        }
    }
}

/// Gives each name to the types that reach it first, and adds to `displaced` those that should not have had it.
fn assign(graph: &Graph, classes: &Classes, roots: &[&Root], lock: &ServerLock, displaced: &mut Displaced) -> Served {
    let root_names: HashSet<_> = lock.root_names().collect();
    let mut members = Served::new();
    let mut queue = VecDeque::new();
    for root in roots {
        if places::needs_declaration(graph, root.ty) {
            members.insert(root.name.clone(), vec![root.ty]);
            let within = places::locked_within(graph, classes, root.ty, lock, &root.name);
            queue.extend(within.into_iter().map(|(place, id)| (root.name.as_str(), place, id)));
        } else {
            queue.push_back((&root.name, INSIDE.to_owned(), root.ty));
        }
    }
    while let Some((parent, place, id)) = queue.pop_front() {
        let id = graph.core(id);
        let Some(name) = lock.types[parent].uses.get(&place).map(|name| lock.target(name)) else { continue };
        if !places::needs_declaration(graph, id) || root_names.contains(name) || !lock.types.contains_key(name) {
            continue;
        }
        if displaced.contains(&(name.to_owned(), classes.of(id))) {
            continue;
        }
        let known = members.entry(name.to_owned()).or_default();
        if known.iter().any(|&other| classes.of(other) == classes.of(id)) {
            continue;
        }
        let rivals = Vec::from_iter(known.iter().copied().filter(|&other| !can_share(graph, classes, other, id)));
        let outgrew = |id: TypeId| has_outgrown(graph, classes, id, lock, name);
        if rivals.is_empty() {
            known.push(id);
            let within = places::locked_within(graph, classes, id, lock, name);
            queue.extend(within.into_iter().map(|(place, id)| (name, place, id)));
        } else if rivals.iter().all(|&rival| outgrew(rival)) && !outgrew(id) {
            displaced.extend(rivals.into_iter().map(|rival| (name.to_owned(), classes.of(rival))));
        }
    }
    members
}

/// Whether a type, or one within it, has changed so that the declaration `name` can't follow without breaking callers:
/// it has a new required input, or what was a map now has fields.
fn has_outgrown(graph: &Graph, classes: &Classes, id: TypeId, lock: &ServerLock, name: &str) -> bool {
    let (mut pending, mut seen) = (vec![(id, name)], HashSet::new());
    while let Some((id, name)) = pending.pop() {
        let Some(entry) = lock.types.get(name).filter(|_| seen.insert((id, name))) else { continue };
        let was_required = |wire: &String| entry.new.contains(wire) || entry.presets.contains_key(wire);
        let mut fields = graph.object(id).into_iter().flat_map(|object| &object.fields);
        if !graph[id].in_result && fields.any(|field| field.required && !was_required(&field.wire)) {
            return true;
        }
        for (place, inner) in places::locked_within(graph, classes, id, lock, name) {
            let inner = graph.core(inner);
            match entry.uses.get(&place) {
                _ if !places::needs_declaration(graph, inner) => {}
                Some(name) => pending.push((inner, lock.target(name))),
                None if places::is_known(entry, &place) => return true,
                None => {}
            }
        }
    }
    false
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
