//! The shape of the values seen at one place in a result. Merging in another sample only ever widens it.

use std::collections::{BTreeMap, BTreeSet};
use std::mem::take;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

/// An object with more keys than this, in one sample or across all samples, is taken for a map.
pub(super) const MAX_FIELDS: usize = 200;
/// Deeper values are any JSON.
pub(super) const MAX_DEPTH: usize = 16;
/// The most places that one tool's shape keeps.
pub(super) const MAX_PLACES: usize = 2_000;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Kind {
    /// For values that were not sampled, or that no type would hold exactly. It replaces all other kinds.
    Any,
    Object,
    Array,
    String,
    /// Integers too: samples that were all whole don't prove that the next one will be.
    Number,
    Boolean,
    Null,
}

/// The default is a place where no value has been seen, such as the inside of an empty array.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Shape {
    pub(super) types: BTreeSet<Kind>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) items: Option<Box<Shape>>,
    /// Set if the object is keyed by data. It then has no fields.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) values: Option<Box<Shape>>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub(super) fields: BTreeMap<String, Shape>,
    /// The fields that some sample lacked.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub(super) optional: BTreeSet<String>,
    /// Beside its fields, the object had keys that may be data.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(super) open: bool,
}

impl Shape {
    pub(super) fn of(kind: Kind) -> Self {
        Self { types: BTreeSet::from([kind]), ..Self::default() }
    }

    pub(super) fn has(&self, kind: Kind) -> bool {
        self.types.contains(&kind)
    }

    /// Whether some sample was an object or an array.
    pub fn has_structure(&self) -> bool {
        self.has(Kind::Object) || self.has(Kind::Array)
    }

    /// Whether the type is unknown. That includes a place seen only as null, which surely holds something else at
    /// times.
    pub fn is_unknown(&self) -> bool {
        self.has(Kind::Any) || self.types.iter().all(|kind| *kind == Kind::Null)
    }

    pub(super) fn merge(&mut self, mut other: Self) {
        if self.has(Kind::Any) || other.has(Kind::Any) {
            *self = Self::of(Kind::Any);
            return;
        }
        if self.has(Kind::Object) && other.has(Kind::Object) {
            let in_one = |a: &Self, b: &Self| {
                Vec::from_iter(a.fields.keys().filter(|key| !b.fields.contains_key(*key)).cloned())
            };
            self.optional.extend([in_one(self, &other), in_one(&other, self)].concat());
        }
        self.types.append(&mut other.types);
        self.optional.append(&mut other.optional);
        self.open |= other.open;
        for (own, given) in [(&mut self.items, other.items), (&mut self.values, other.values)] {
            if let Some(given) = given {
                own.get_or_insert_default().merge(*given);
            }
        }
        for (key, field) in other.fields {
            self.fields.entry(key).or_default().merge(field);
        }
        if self.values.is_some() || self.fields.len() > MAX_FIELDS {
            self.forget_keys();
        }
    }

    /// Whether every sample of `other` fits this shape.
    pub(super) fn covers(&self, other: &Self) -> bool {
        let mut both = self.clone();
        both.merge(other.clone());
        both == *self
    }

    /// Whether the samples, or their items, were objects with no field in common.
    pub fn has_unrelated_rows(&self) -> bool {
        let row = self.items.as_deref().unwrap_or(self);
        row.fields.len() > 1 && row.optional.len() == row.fields.len()
    }

    /// What still holds if the next call may give other fields, as another SQL query does. `None` if nothing does.
    pub fn loosened(mut self) -> Option<Self> {
        self.loosen();
        (self.types.iter().filter(|kind| **kind != Kind::Null).count() == 1).then_some(self)
    }

    fn loosen(&mut self) {
        let anything = || Some(Box::new(Self::of(Kind::Any)));
        // Where most fields come and go, listing them would only list the columns of earlier queries.
        if self.values.is_some() || self.optional.len() * 2 > self.fields.len() {
            self.values = anything();
            self.forget_keys();
        }
        self.open = !self.fields.is_empty();
        self.fields.values_mut().for_each(Self::loosen);
        if let Some(item) = &mut self.items {
            item.loosen();
            // A list within a list is a row, whose cells are as the query has them.
            if item.items.is_some() {
                item.items = anything();
            }
        }
    }

    /// Turns the object into a map, once its keys have turned out to be data rather than field names.
    fn forget_keys(&mut self) {
        let unseen = take(&mut self.open).then(|| Self::of(Kind::Any));
        let values = self.values.get_or_insert_default();
        take(&mut self.fields).into_values().chain(unseen).for_each(|field| values.merge(field));
        self.optional.clear();
    }

    /// Gives up the deepest levels until the shape is small enough.
    pub(super) fn fit_size_limit(&mut self) {
        for depth in (0..=MAX_DEPTH).rev() {
            if self.places() <= MAX_PLACES {
                return;
            }
            self.cut_at(depth);
        }
    }

    pub(super) fn places(&self) -> usize {
        let inner = self.items.iter().chain(&self.values).map(Box::as_ref).chain(self.fields.values());
        1 + inner.map(Self::places).sum::<usize>()
    }

    fn cut_at(&mut self, depth: usize) {
        if depth == 0 && self.has_structure() {
            *self = Self::of(Kind::Any);
        }
        let inner = self.items.iter_mut().chain(&mut self.values).map(Box::as_mut).chain(self.fields.values_mut());
        inner.for_each(|shape| shape.cut_at(depth.saturating_sub(1)));
    }

    /// The shape as a JSON Schema.
    pub fn to_schema(&self) -> Value {
        if self.is_unknown() {
            return json!({});
        }
        let mut schema = json!({ "type": self.types });
        if let Some(items) = &self.items {
            schema["items"] = items.to_schema();
        }
        if let Some(values) = &self.values {
            schema["additionalProperties"] = values.to_schema();
        } else if !self.fields.is_empty() {
            let properties = self.fields.iter().map(|(key, field)| (key.clone(), field.to_schema()));
            schema["properties"] = properties.collect::<Map<_, _>>().into();
            schema["required"] = self.fields.keys().filter(|key| !self.optional.contains(*key)).cloned().collect();
            if self.open {
                schema["additionalProperties"] = json!({});
            }
        }
        schema
    }
}
