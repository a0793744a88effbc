//! The fields of one reply that lie outside its arrays, and how near each is to the list.

use serde_json::Value;

use super::{
    link::{address, relations},
    spec::Conventions,
    values::plain,
};
use crate::shape::pointer_step;

const MAX_DEPTH: usize = 32;
/// How many objects deep to look for a field or an array that has no clear tie to the list.
pub(super) const SHALLOW: usize = 3;
/// The `distance` given to a field in an object that may describe something other than the list.
pub(super) const ELSEWHERE: usize = 100;

pub(super) struct Page<'a> {
    pub value: &'a Value,
    pub conventions: &'a Conventions,
    pub fields: Vec<Field<'a>>,
}

#[derive(Clone)]
pub(super) struct Field<'a> {
    pub name: String,
    pub pointer: String,
    /// The field's value. For a link object such as `{ "href": ... }`, this is the address inside it.
    pub value: &'a Value,
    pub is_link_object: bool,
    pub depth: usize,
    pub may_be_items: bool,
}

impl Field<'_> {
    /// The pointer of the object that holds it.
    pub fn parent(&self) -> &str {
        parent_of(&self.pointer)
    }
}

/// A field, with its distance from the list of items.
#[derive(Clone, Copy)]
pub(super) struct PlacedField<'a> {
    pub name: &'a str,
    pub pointer: &'a str,
    pub parent: &'a str,
    pub value: &'a Value,
    pub is_link_object: bool,
    /// 0 beside the list, 1 beside the object that holds the list, and so on; or [`ELSEWHERE`].
    pub distance: usize,
}

impl PlacedField<'_> {
    pub fn is_near(&self) -> bool {
        self.distance < ELSEWHERE
    }

    pub fn holder_name(&self) -> String {
        step_name(self.parent.rsplit('/').next().unwrap_or_default())
    }
}

impl<'a> Page<'a> {
    pub fn new(value: &'a Value, conventions: &'a Conventions) -> Self {
        let mut page = Self { value, conventions, fields: Vec::new() };
        page.collect(value, "", true, 1);
        page
    }

    fn collect(&mut self, object: &'a Value, parent: &str, parent_may_be_items: bool, depth: usize) {
        let Conventions { not_items, link, .. } = self.conventions;
        for (key, value) in object.as_object().into_iter().flatten() {
            // OData's totals are `__count` and `@count`. Stripped of punctuation they would read as `count`, which may
            // count only this page.
            let name = if key == "__count" || key == "@count" { "odatacount".to_owned() } else { plain(key) };
            let pointer = format!("{parent}{}", pointer_step(key));
            let links = value.as_array().filter(|_| name == "links" || name == "link");
            let related: Vec<_> = links.into_iter().flatten().flat_map(relations).collect();
            let url = if link.has(&name) || name == "self" { address(value) } else { None };
            let is_link_object = url.is_some();
            let may_be_items = parent_may_be_items && !not_items.has(&name) && !is_link_object && related.is_empty();
            if depth < MAX_DEPTH {
                self.collect(value, &pointer, may_be_items, depth + 1);
            }
            let field = Field { name, pointer, value: url.unwrap_or(value), is_link_object, depth, may_be_items };
            let related: Vec<_> = related
                .into_iter()
                .map(|(name, value)| Field { name, value, is_link_object: true, ..field.clone() })
                .collect();
            self.fields.push(field);
            self.fields.extend(related);
        }
    }

    /// The value at a JSON pointer, in which `-` is the last item of an array.
    pub fn at(&self, pointer: &str) -> Option<&'a Value> {
        pointer.split('/').skip(1).try_fold(self.value, |value, step| match (value, step) {
            (Value::Array(items), "-") => items.last(),
            _ => value.pointer(&format!("/{step}")),
        })
    }

    /// The array at `pointer`, or an empty slice if there is none.
    pub fn items_at(&self, pointer: Option<&str>) -> &'a [Value] {
        pointer.and_then(|pointer| self.at(pointer)?.as_array()).map_or(&[], Vec::as_slice)
    }

    /// The fields that may describe the list at the pointer `list`, each with its distance. Without a list, every
    /// distance is 0.
    pub fn around(&self, list: Option<&str>) -> Vec<PlacedField<'_>> {
        let holder: Vec<&str> = parent_of(list.unwrap_or_default()).split('/').skip(1).collect();
        let distance = |parent: &str| {
            let steps = parent.split('/').skip(1);
            let shared = steps.clone().zip(&holder).take_while(|(step, other)| step == *other).count();
            let aside: Vec<String> = steps.skip(shared).map(step_name).collect();
            if aside.iter().all(|name| self.is_envelope(name)) {
                return Some(holder.len() - shared);
            }
            let is_noticed =
                aside.len() < SHALLOW || (list.is_none() && aside.last().is_some_and(|name| name == "pageinfo"));
            let is_related = !aside.iter().any(|name| self.conventions.unrelated.has(name));
            (is_noticed && is_related).then_some(if list.is_none() { 0 } else { ELSEWHERE })
        };
        let placed = self.fields.iter().filter_map(|field| {
            Some(PlacedField {
                name: &field.name,
                pointer: &field.pointer,
                parent: field.parent(),
                value: field.value,
                is_link_object: field.is_link_object,
                distance: distance(field.parent())?,
            })
        });
        placed.collect()
    }

    /// Whether an object of this name, such as `meta` or `pageInfo`, holds paging fields for the list beside it.
    pub fn is_envelope(&self, name: &str) -> bool {
        let Conventions { envelopes, not_items, link, .. } = self.conventions;
        let is_listed = match envelopes {
            Some(envelopes) => envelopes.has(name),
            // Manifests from older versions have no `envelopes` list.
            None => not_items.has(name) && ["meta", "pag", "link"].iter().any(|part| name.contains(part)),
        };
        is_listed || link.has(name) || name.contains("pagin")
    }
}

/// The plain name of one step of a pointer, without the escapes for `/` and `~`.
fn step_name(step: &str) -> String {
    plain(&step.replace("~1", "").replace("~0", ""))
}

pub(super) fn parent_of(pointer: &str) -> &str {
    pointer.rsplit_once('/').map_or("", |(parent, _)| parent)
}

/// Whether `pointer` leads somewhere below `holder`.
pub(super) fn is_inside(pointer: &str, holder: &str) -> bool {
    pointer.strip_prefix(holder).is_some_and(|rest| rest.starts_with('/'))
}

/// Those of the wanted `fields` that are the nearest to the list.
pub(super) fn nearest<'a>(
    fields: &[PlacedField<'a>],
    is_wanted: impl Fn(&PlacedField<'a>) -> bool,
) -> Vec<PlacedField<'a>> {
    let mut wanted: Vec<_> = fields.iter().copied().filter(is_wanted).collect();
    let least = wanted.iter().map(|field| field.distance).min();
    wanted.retain(|field| Some(field.distance) == least);
    wanted
}
