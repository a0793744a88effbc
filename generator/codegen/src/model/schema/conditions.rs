//! Subschemas that apply to only some values, such as `then`. They don't narrow a type, but callers must be able to set
//! the keys that they name.

use std::collections::HashSet;

use indexmap::IndexMap;
use serde_json::Value;

use super::part::Part;
use super::{Job, Reader};
use crate::model::doc::Doc;

impl<'a> Reader<'a, '_> {
    /// The keys that the conditions on an object name, and what they say of each.
    pub(super) fn conditional_keys(&mut self, job: &Job<'a>) -> IndexMap<&'a str, Doc> {
        let mut keys: IndexMap<&str, Doc> = IndexMap::new();
        let (mut pending, mut seen) = (Vec::new(), HashSet::new());
        for part in &job.parts {
            keys.extend(dependent_keys(part).map(|wire| (wire, Doc::default())));
            pending.extend(part.conditions());
        }
        while !pending.is_empty() && !self.is_spent() {
            for part in self.document.expand(std::mem::take(&mut pending), self.warnings) {
                self.visits += part.steps();
                if !seen.insert(std::ptr::from_ref(part.schema)) {
                    continue;
                }
                for (wire, property) in part.entries("properties") {
                    let doc = keys.entry(wire).or_default();
                    for property in self.document.expand(vec![property], self.warnings) {
                        let before = doc.size();
                        property.text("description").into_iter().for_each(|text| doc.add_text(text));
                        property.text("type").into_iter().for_each(|name| doc.add_note(&format!("at times {name}")));
                        self.visits += property.steps() + (doc.size() - before) / super::BYTES_PER_STEP;
                    }
                }
                for wire in part.required().chain(dependent_keys(&part)) {
                    self.visits += 1;
                    keys.entry(wire).or_default();
                }
                pending.extend(part.conditions().into_iter().chain(part.list("anyOf")).chain(part.list("oneOf")));
            }
        }
        keys
    }
}

/// The keys named in `dependentRequired` and its relatives: those that require others, and those that they require.
fn dependent_keys<'a>(part: &Part<'a>) -> impl Iterator<Item = &'a str> {
    let maps = ["dependencies", "dependentRequired", "dependentSchemas"].map(|key| part.get(key)?.as_object());
    maps.into_iter().flatten().flatten().flat_map(|(wire, needs)| {
        std::iter::once(wire.as_str()).chain(needs.as_array().into_iter().flatten().filter_map(Value::as_str))
    })
}
