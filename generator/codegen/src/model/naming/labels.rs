//! Finds the words that tell a member of a union from the others, such as `Card` or `WithPlaybookId`.

use std::collections::HashMap;

use super::words::{joined, meaningful};
use crate::model::graph::{Field, Graph, Kind, TypeId};
use crate::model::names::whole_pascal;

/// A label for each of the `members` of one union. It is empty for a list or map that needs none.
pub(super) fn labels(graph: &Graph, members: &[TypeId]) -> Vec<String> {
    let cores = Vec::from_iter(members.iter().map(|&id| graph.core(id)));
    let own = Vec::from_iter(cores.iter().map(|&id| own_label(graph, id)));
    let mut alike: HashMap<&str, Vec<Traits>> = HashMap::new();
    for (&id, label) in cores.iter().zip(&own).filter(|(id, _)| graph.object(**id).is_some()) {
        alike.entry(label).or_default().push(Traits::of(graph, id));
    }
    let differences: HashMap<_, _> = alike.values().flat_map(|group| differences(group)).collect();

    let label = |at: usize| {
        let label = joined([own[at].as_str(), differences.get(&cores[at]).map_or("", String::as_str)]);
        match graph[members[at]].kind {
            _ if !label.is_empty() => label,
            Kind::Object(_) => "Object".to_owned(),
            Kind::Tuple(_) => "Tuple".to_owned(),
            Kind::Enum { .. } => "String".to_owned(),
            _ => label,
        }
    };
    (0..members.len()).map(label).collect()
}

/// What an object says of itself: its constants, or else its title.
fn own_label(graph: &Graph, id: TypeId) -> String {
    let Some(object) = graph.object(id).filter(|_| !graph[id].learned) else { return String::new() };
    let has_letter = |text: &&str| text.chars().any(char::is_alphabetic);
    let tags = object.fields.iter().filter_map(|field| {
        // A number is a version, and what stands before a dot is a namespace.
        let tag = graph[field.ty].kind.constant()?.rsplit('.').find(has_letter)?;
        Some((!field.required, &field.wire, tag))
    });
    match tags.min() {
        Some((_, _, tag)) => whole_pascal(tag),
        None => graph[id].title.as_deref().and_then(meaningful).unwrap_or_default(),
    }
}

/// What may tell an object from others, best first: each as something to compare, and the words for it.
struct Traits {
    id: TypeId,
    list: Vec<(String, String)>,
}

impl Traits {
    fn of(graph: &Graph, id: TypeId) -> Self {
        let mut fields = Vec::from_iter(graph.object(id).into_iter().flat_map(|object| &object.fields));
        fields.sort_by_key(|field| &field.wire);
        let with =
            |how: &str, field: &Field| (format!("{how} {}", field.wire), format!("With{}", whole_pascal(&field.wire)));
        let mut list = Vec::from_iter(fields.iter().filter(|field| field.required).map(|field| with("needs", field)));
        list.extend(fields.iter().map(|field| with("has", field)));
        for field in &fields {
            let ty = graph.non_null(field.ty);
            if let Kind::Enum { values, .. } = &graph[ty].kind {
                list.extend(values.iter().map(|value| (format!("{} is {value}", field.wire), whole_pascal(value))));
            }
            let inner = graph.object(ty).into_iter().flat_map(|object| &object.fields);
            list.extend(inner.map(|inner| with(&format!("{} has", field.wire), inner)));
        }
        Self { id, list }
    }
}

/// For each object of a group, its rarest trait, unless all have that.
fn differences(group: &[Traits]) -> Vec<(TypeId, String)> {
    let mut counts: HashMap<&str, usize> = HashMap::new();
    for (key, _) in group.iter().flat_map(|traits| &traits.list) {
        *counts.entry(key).or_default() += 1;
    }
    let rarest = |traits: &Traits| {
        let (key, words) = traits.list.iter().min_by_key(|(key, _)| counts[key.as_str()])?;
        (counts[key.as_str()] < group.len()).then(|| (traits.id, words.clone()))
    };
    group.iter().filter_map(rarest).collect()
}
