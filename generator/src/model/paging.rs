//! Which tools page, and how.

use serde::{Deserialize, Serialize};

use super::graph::{Graph, Kind, Object, TypeId};

/// Cursor arguments, each with the result fields that carry its next value. Names are folded.
const CURSORS: [(&str, &[&str]); 7] = [
    ("cursor", &["nextcursor", "endcursor"]),
    ("startcursor", &["nextcursor"]),
    ("after", &["nextcursor", "endcursor"]),
    ("nextcursor", &["nextcursor"]),
    ("pagetoken", &["nextpagetoken"]),
    ("nextpagetoken", &["nextpagetoken"]),
    ("nexttoken", &["nexttoken"]),
];

/// How to get from one page of a tool's result to the next.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Paging {
    /// The input that takes the position.
    pub argument: String,
    /// What kind of position that is.
    #[serde(default)]
    pub style: PagingStyle,
    /// A JSON pointer to the next position in a result.
    pub next: String,
    /// A JSON pointer to the array of items in a result.
    pub items: String,
}

/// A kind of position in a list.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum PagingStyle {
    /// An opaque value that each page gives for the next.
    #[default]
    Cursor,
}

impl Paging {
    /// Finds a cursor that both schemas declare. With two arrays or two cursors, it does not guess.
    pub(super) fn detect(graph: &Graph, input: TypeId, output: TypeId) -> Option<Self> {
        let (input, output) = (graph.object(input)?, graph.object(output)?);
        let is_text = |id: TypeId| graph[graph.non_null(id)].kind == Kind::String;
        let is_array = |id: TypeId| matches!(graph[graph.non_null(id)].kind, Kind::Array(_));
        let top = places("", output);
        let nested = top.iter().filter_map(|place| Some(places(&place.pointer, graph.object(place.ty)?)));
        let nested: Vec<_> = nested.flatten().collect();

        let (argument, next) = only(input.fields.iter().filter(|field| is_text(field.ty)).flat_map(|field| {
            let names = CURSORS.iter().find(|(name, _)| *name == folded(&field.wire)).map_or(&[][..], |(_, next)| next);
            let nexts = top.iter().chain(&nested).filter(move |place| names.contains(&place.name.as_str()));
            nexts.filter(|place| is_text(place.ty)).map(move |place| (field, place))
        }))?;
        let level = if top.iter().any(|place| is_array(place.ty)) { &top } else { &nested };
        let items = only(level.iter().filter(|place| is_array(place.ty)))?;
        Some(Self {
            argument: argument.wire.clone(),
            style: PagingStyle::Cursor,
            next: next.pointer.clone(),
            items: items.pointer.clone(),
        })
    }

    /// Why a stated setting can't work, if it can't.
    pub(super) fn fault(&self, graph: &Graph, input: TypeId) -> Option<String> {
        let is_pointer = |text: &&String| text.is_empty() || text.starts_with('/');
        if let Some(text) = [&self.next, &self.items].into_iter().find(|text| !is_pointer(text)) {
            return Some(format!("{text:?} is not a JSON pointer; write \"/{text}\""));
        }
        let object = graph.object(input)?;
        let unknown = object.rest.is_none() && object.field(&self.argument).is_none();
        unknown.then(|| format!("the tool has no input {:?}", self.argument))
    }

    /// The keys that lead from a result to its items.
    pub(crate) fn item_path(&self) -> impl Iterator<Item = String> {
        self.items.split('/').skip(1).map(|key| key.replace("~1", "/").replace("~0", "~"))
    }

    /// The type of an item, if the result declares it.
    pub(crate) fn item_type(&self, graph: &Graph, output: TypeId) -> Option<TypeId> {
        let list = self.item_path().try_fold(output, |id, key| Some(graph.object(id)?.field(&key)?.ty))?;
        match graph[graph.non_null(list)].kind {
            Kind::Array(item) => Some(item),
            _ => None,
        }
    }
}

struct Place {
    pointer: String,
    name: String,
    ty: TypeId,
}

fn places(parent: &str, object: &Object) -> Vec<Place> {
    let fields = object.fields.iter();
    fields
        .map(|field| Place {
            pointer: format!("{parent}/{}", field.wire.replace('~', "~0").replace('/', "~1")),
            name: folded(&field.wire),
            ty: field.ty,
        })
        .collect()
}

fn folded(name: &str) -> String {
    name.replace(['_', '-'], "").to_ascii_lowercase()
}

fn only<T>(mut candidates: impl Iterator<Item = T>) -> Option<T> {
    candidates.next().filter(|_| candidates.next().is_none())
}
