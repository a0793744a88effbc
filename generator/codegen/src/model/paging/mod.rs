//! Decides which tools page, and how. Whatever the schemas leave open, the runtimes find in each reply.

mod argument;
mod conventions;

use serde::{Deserialize, Serialize};

pub(super) use self::conventions::CONVENTIONS;
use self::conventions::plain;
use super::graph::{Graph, Kind, TypeId};
use super::pointer;

/// Down to this depth, the runtimes consider any array as the items.
const SHALLOW: usize = 3;
/// Down to this depth, they consider an array that has paging fields beside it.
const MAX_DEPTH: usize = 32;

/// How to get from one page of a tool's result to the next. It is also the `paging` setting.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Paging {
    /// The input that takes the position: its name, or a JSON pointer to a nested one.
    pub argument: String,
    /// What kind of position that input takes.
    #[serde(default)]
    pub style: PagingStyle,
    /// The number of the first page, or of the first item if that is not 0.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub first: Option<i64>,
    /// The first page is asked for without a position.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub omit_first: bool,
    /// The number is sent as a string.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub as_text: bool,
    /// A cursor argument that takes over from the number if the reply has a cursor.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub or_cursor: Option<String>,
    /// A JSON pointer to the next position in a result.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next: Option<String>,
    /// A JSON pointer to the array of items.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub items: Option<String>,
    /// A JSON pointer to what says that there is more.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub more: Option<String>,
}

/// A kind of position in a list.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum PagingStyle {
    /// An opaque value that each page gives for the next.
    #[default]
    Cursor,
    /// The page's number.
    Page,
    /// How many items come before the page.
    Offset,
}

impl Paging {
    /// Detects paging from a tool's input. A tool whose name says that it writes is not paged unless it is marked
    /// read-only, since paging would repeat the write.
    pub(super) fn detect(tool: &str, read_only: bool, graph: &Graph, input: TypeId) -> Option<Self> {
        argument::find(graph, input).filter(|_| read_only || !argument::is_named_as_a_write(tool))
    }

    /// Fills in `items` and `next` from the output schema. Returns `None` if the result can't hold a list.
    pub(super) fn with_declared_result(mut self, graph: &Graph, output: TypeId) -> Option<Self> {
        let places = places(graph, output);
        let may_hold_a_list = |place: &Place| match &graph[graph.non_null(place.ty)].kind {
            Kind::Object(object) => object.rest.is_some(),
            Kind::String => place.pointer.is_empty(),
            kind => matches!(kind, Kind::Any | Kind::Array(_) | Kind::Map(_) | Kind::Union(_)),
        };
        if !places
            .iter()
            .any(|place| if place.depth <= SHALLOW { may_hold_a_list(place) } else { place.is_paging_field() })
        {
            return None;
        }
        self.items = only_list(graph, &places);
        if self.style == PagingStyle::Cursor {
            let own = format!("next{}", plain(self.argument.rsplit('/').next().unwrap_or_default()));
            let is_next = |place: &&Place| plain(&place.name) == own || CONVENTIONS.reply_has("next", &place.name);
            let shallow = places.iter().filter(|place| place.depth <= SHALLOW);
            self.next = only(shallow.filter(is_next)).map(|place| place.pointer.clone());
        }
        Some(self)
    }

    /// Why the user's `paging` setting can't work, if it can't.
    pub(super) fn fault(&self, graph: &Graph, input: TypeId) -> Option<String> {
        let pointers = [&self.next, &self.items, &self.more].into_iter().flatten();
        if let Some(text) = pointers.into_iter().find(|text| !text.is_empty() && !text.starts_with('/')) {
            return Some(format!("{text:?} is not a JSON pointer; write \"/{text}\""));
        }
        let is_unknown = |argument: &&String| {
            let keys: Vec<String> =
                if argument.starts_with('/') { pointer::keys(argument).collect() } else { vec![argument.to_string()] };
            let mut holder = graph.object(input);
            keys.iter().any(|key| {
                let Some(object) = holder else { return false };
                holder = object.field(key).and_then(|field| graph.object(field.ty));
                object.field(key).is_none() && object.rest.is_none()
            })
        };
        let unknown = [&self.argument].into_iter().chain(&self.or_cursor).find(is_unknown)?;
        Some(format!("the tool has no input {unknown:?}"))
    }

    /// The keys that lead from a result to its items, if its type shows them.
    pub(crate) fn item_path(&self, graph: &Graph, output: TypeId) -> Option<Vec<String>> {
        let pointer = self.items.clone().or_else(|| only_list(graph, &places(graph, output)))?;
        Some(pointer::keys(&pointer).collect())
    }

    /// The type of an item, if the result's type shows it.
    pub(crate) fn item_type(&self, graph: &Graph, output: TypeId) -> Option<TypeId> {
        let path = self.item_path(graph, output)?;
        let list = path.iter().try_fold(output, |id, key| Some(graph.object(id)?.field(key)?.ty))?;
        match graph[graph.non_null(list)].kind {
            Kind::Array(item) => Some(item),
            _ => None,
        }
    }
}

/// A result, or a field of it that is not inside a list.
struct Place {
    pointer: String,
    name: String,
    ty: TypeId,
    depth: usize,
    may_be_items: bool,
}

impl Place {
    fn is_paging_field(&self) -> bool {
        ["next", "more"].iter().any(|list| CONVENTIONS.reply_has(list, &self.name))
    }
}

fn places(graph: &Graph, output: TypeId) -> Vec<Place> {
    /// Shared definitions could otherwise multiply into millions.
    const MAX_PLACES: usize = 10_000;

    let mut places =
        vec![Place { pointer: String::new(), name: String::new(), ty: output, depth: 0, may_be_items: true }];
    let mut done = 0;
    while let Some(parent) = places.get(done).filter(|parent| parent.depth < MAX_DEPTH && places.len() < MAX_PLACES) {
        let fields = graph.object(parent.ty).into_iter().flat_map(|object| &object.fields);
        let within: Vec<Place> = fields
            .map(|field| Place {
                pointer: parent.pointer.clone() + &pointer::step(&field.wire),
                name: field.wire.clone(),
                ty: field.ty,
                depth: parent.depth + 1,
                may_be_items: parent.may_be_items && !CONVENTIONS.reply_has("notItems", &field.wire),
            })
            .collect();
        places.extend(within);
        done += 1;
    }
    places
}

/// The pointer to the result's list, if it has exactly one.
fn only_list(graph: &Graph, places: &[Place]) -> Option<String> {
    let is_list = |place: &&Place| place.may_be_items && matches!(graph[graph.non_null(place.ty)].kind, Kind::Array(_));
    let list = only(places.iter().filter(is_list).filter(|place| place.depth <= SHALLOW))?;
    // Inside GraphQL's `data`, a plain array may be just a field of the object that holds the real, deeper connection.
    let has_deeper_connection = || places.iter().any(|place| place.depth > SHALLOW && plain(&place.name) == "pageinfo");
    let is_detail =
        list.pointer.starts_with("/data/") && !matches!(&*list.name, "nodes" | "edges") && has_deeper_connection();
    (!is_detail).then(|| list.pointer.clone())
}

fn only<T>(mut candidates: impl Iterator<Item = T>) -> Option<T> {
    candidates.next().filter(|_| candidates.next().is_none())
}
