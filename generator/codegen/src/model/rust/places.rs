//! Gives each place within a type (a field, a tuple's item, a variant) a key for the lock. The keys stay the same when
//! a schema is reordered or extended.

use std::collections::HashSet;

use indexmap::IndexMap;
use serde_json::Value;

use super::{Type, heirs};
use crate::model::graph::{Classes, Graph, Kind, TypeId};
use crate::model::lock::{ServerLock, TypeLock};
use crate::model::names;

/// The place of the values under keys that an object does not name.
pub(super) const REST: &str = "*";
/// The place of a result that is a list, a map or nullable.
pub(super) const INSIDE: &str = "[]";

pub(super) fn field_place(wire: &str) -> String {
    format!(".{wire}")
}

/// The Rust type of what needs no declaration and holds no other type.
pub(super) fn scalar(graph: &Graph, id: TypeId) -> Option<Type> {
    Some(match &graph[id].kind {
        Kind::Any | Kind::Never => Type::Value,
        Kind::Null => Type::Unit,
        Kind::Boolean | Kind::Literal(Value::Bool(_)) => Type::Bool,
        Kind::Integer => Type::Integer,
        Kind::Literal(value) if value.is_i64() => Type::Integer,
        Kind::Number | Kind::Literal(_) => Type::Number,
        Kind::String => Type::String,
        Kind::Union(members) => {
            let mut types = members.iter().map(|&member| scalar(graph, member));
            let first = types.next()??;
            return types.try_fold(first, |so_far, next| match (so_far, next?) {
                (a, b) if a == b => Some(a),
                (Type::Integer | Type::Number, Type::Integer | Type::Number) => Some(Type::Number),
                _ => None,
            });
        }
        _ => return None,
    })
}

pub(super) fn needs_declaration(graph: &Graph, id: TypeId) -> bool {
    graph[id].kind.is_nameable() && scalar(graph, id).is_none()
}

pub(super) fn within(graph: &Graph, classes: &Classes, id: TypeId) -> IndexMap<String, TypeId> {
    match &graph[id].kind {
        Kind::Object(object) => {
            let fields = object.fields.iter().map(|field| (field_place(&field.wire), field.ty));
            fields.chain(object.rest.map(|rest| (REST.to_owned(), rest))).collect()
        }
        Kind::Tuple(items) => items.iter().enumerate().map(|(at, item)| (at.to_string(), *item)).collect(),
        Kind::Union(members) => {
            let (mut places, mut seen) = (IndexMap::new(), HashSet::new());
            for &member in members.iter().filter(|&&member| seen.insert(classes.of(member))) {
                let key = member_key(graph, member);
                if scalar(graph, member).is_none() || !places.contains_key(&key) {
                    places.insert(names::numbered(&key, " ", |key| !places.contains_key(key)), member);
                }
            }
            places
        }
        _ => IndexMap::new(),
    }
}

/// Like [`within`], for the declaration `name`: a union's members are under the keys that the lock has for them.
pub(super) fn locked_within(
    graph: &Graph,
    classes: &Classes,
    id: TypeId,
    lock: &ServerLock,
    name: &str,
) -> IndexMap<String, TypeId> {
    let places = within(graph, classes, id);
    if matches!(graph[id].kind, Kind::Union(_)) { heirs::under_locked_keys(graph, places, lock, name) } else { places }
}

/// Whether a type had this place when the lock was written.
pub(super) fn is_known(entry: &TypeLock, place: &str) -> bool {
    let is_field = |wire: &str| entry.fields.contains(wire) || entry.renamed.contains_key(wire);
    entry.uses.contains_key(place)
        || entry.variants.contains_key(place)
        || place.strip_prefix('.').is_some_and(is_field)
        // The lock does not list a tuple's items, whose places are their positions.
        || (entry.variants.is_empty() && place.parse::<usize>().is_ok())
}

pub(super) fn tags(graph: &Graph, id: TypeId) -> Vec<(String, String)> {
    let fields = graph.object(id).into_iter().flat_map(|object| &object.fields);
    let mut tags: Vec<_> = fields.filter_map(|f| Some((!f.required, &f.wire, graph[f.ty].kind.constant()?))).collect();
    tags.sort();
    tags.into_iter().map(|(_, wire, value)| (wire.clone(), value.to_owned())).collect()
}

/// The key that tells a union's member from the others, such as `card` or `string list`. Its variant is named after it.
fn member_key(graph: &Graph, id: TypeId) -> String {
    let node = &graph[id];
    let word = match (&node.kind, scalar(graph, id)) {
        // A learned union has at most one object and one list. Their fields change with further samples, so the key
        // must not depend on them.
        (Kind::Object(_), _) if node.learned => "object",
        (Kind::Array(_), _) if node.learned => "list",
        (Kind::Object(object), _) => {
            let mut tags = tags(graph, id);
            // If a constant is required, ignore optional ones: they are settings with a single choice, not the member's
            // tag.
            let is_required = |wire: &str| object.field(wire).is_some_and(|field| field.required);
            if tags.iter().any(|(wire, _)| is_required(wire)) {
                tags.retain(|(wire, _)| is_required(wire));
            }
            let tags: Vec<_> = tags.into_iter().map(|(_, value)| value).collect();
            let mut required: Vec<_> = object.fields.iter().filter(|f| f.required).map(|f| f.wire.as_str()).collect();
            required.sort_unstable();
            required.truncate(3);
            let named = node.definition.clone().or(node.title.clone()).unwrap_or_default();
            let keys = [tags.join(" "), named, required.join(" ")];
            return keys.into_iter().find(|key| !key.is_empty()).unwrap_or("object".into());
        }
        (Kind::Array(item), _) => return format!("{} list", member_key(graph, graph.non_null(*item))),
        (Kind::Map(_), _) => "map",
        (Kind::Tuple(_), _) => "tuple",
        (Kind::Enum { .. }, _) | (_, Some(Type::String)) => "string",
        (_, Some(Type::Bool)) => "boolean",
        (_, Some(Type::Integer)) => "integer",
        (_, Some(Type::Number)) => "number",
        _ => "value",
    };
    word.to_owned()
}
