//! Matches a union's members with the variants in the lock, so that each keeps its name.
//!
//! A member's key is made from its constants and required fields. So adding a field can change the key, even to that of
//! another member. To tell which is which, compare each member's fields with those that the lock has for each variant.

use std::collections::{BTreeSet, HashMap, HashSet};

use indexmap::IndexMap;

use crate::model::graph::{Graph, Kind, TypeId};
use crate::model::lock::ServerLock;
use crate::model::names;

/// The reasons to match a member with a variant in the lock, surest first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Claim {
    SameFields,
    SameKeyAndNoNewField,
    /// It has all of the variant's fields, and this many more.
    Gained(usize),
    SameKey,
    /// It is the only member with the words of the variant's key.
    SameWords,
}

/// The `members` of the union `name`, each under the key that the lock has for it.
pub(super) fn under_locked_keys(
    graph: &Graph,
    members: IndexMap<String, TypeId>,
    lock: &ServerLock,
    name: &str,
) -> IndexMap<String, TypeId> {
    let union = &lock.types[name];
    let locked_fields = |key: &str| {
        let entry = union.uses.get(key).and_then(|name| lock.types.get(lock.target(name)));
        BTreeSet::from_iter(entry.into_iter().flat_map(|entry| entry.wires()))
    };
    let fields = |id: TypeId| {
        let object = graph.object(graph.core(id));
        BTreeSet::from_iter(object.into_iter().flat_map(|object| &object.fields).map(|field| field.wire.as_str()))
    };
    let (unchanged, others): (Vec<_>, Vec<_>) =
        members.iter().partition(|(key, id)| union.variants.contains_key(*key) && locked_fields(key) == fields(**id));
    let mut keys: HashMap<&String, &String> = unchanged.into_iter().map(|(key, _)| (key, key)).collect();
    let mut taken: HashSet<String> = keys.values().map(|key| (*key).clone()).collect();

    let mut claims = Vec::new();
    for old in union.variants.keys().filter(|old| !taken.contains(*old)) {
        let had = locked_fields(old);
        let is_unlocked = |key: &String| !union.variants.contains_key(key);
        let with_words = others.iter().filter(|(key, id)| is_unlocked(key) && has_words(graph, **id, old)).count();
        for (at, &(key, &id)) in others.iter().enumerate() {
            if key != old && !could_have_had(graph, id, old) {
                continue;
            }
            let has = fields(id);
            let claim = match (has.is_subset(&had), had.is_subset(&has)) {
                (true, true) => Claim::SameFields,
                (true, false) if key == old => Claim::SameKeyAndNoNewField,
                (false, true) => Claim::Gained(has.len() - had.len()),
                _ if key == old => Claim::SameKey,
                _ if with_words == 1 && is_unlocked(key) && has_words(graph, id, old) => Claim::SameWords,
                _ => continue,
            };
            claims.push((claim, key != old, at, old, key));
        }
    }
    claims.sort();
    for (.., old, key) in claims {
        if !keys.contains_key(key) && taken.insert(old.clone()) {
            keys.insert(key, old);
        }
    }
    let renamed = members.iter().map(|(key, &id)| {
        let is_free = |new: &str| !taken.contains(new) && (new == key || !members.contains_key(new));
        let key = keys.get(key).map_or_else(|| names::numbered(key, " ", is_free), |old| (*old).clone());
        taken.insert(key.clone());
        (key, id)
    });
    renamed.collect()
}

/// Whether `key` may have been this member's before it gained fields.
fn could_have_had(graph: &Graph, id: TypeId, key: &str) -> bool {
    let node = &graph[id];
    let unnumbered = key.rsplit_once(' ').filter(|(_, last)| last.parse::<usize>().is_ok()).map(|(stem, _)| stem);
    [key].into_iter().chain(unnumbered).any(|key| match &node.kind {
        Kind::Array(item) => {
            key.strip_suffix(" list").is_some_and(|key| could_have_had(graph, graph.non_null(*item), key))
        }
        Kind::Object(_) => {
            let is_named = [&node.definition, &node.title].iter().any(|name| name.as_deref() == Some(key));
            key == "object" || is_named || has_words(graph, id, key)
        }
        _ => false,
    })
}

/// Whether each word of `key` is a required field of this object, or a value that one of its fields lists.
fn has_words(graph: &Graph, id: TypeId, key: &str) -> bool {
    key.split(' ').all(|word| {
        graph.object(id).into_iter().flat_map(|object| &object.fields).any(|field| {
            (field.required && field.wire == word)
                || matches!(&graph[field.ty].kind, Kind::Enum { values, .. } if values.iter().any(|it| it == word))
        })
    })
}
