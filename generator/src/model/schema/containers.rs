//! Objects, maps, arrays and tuples.

use indexmap::{IndexMap, IndexSet};
use serde_json::Value;

use super::part::Part;
use super::{Job, Reader};
use crate::model::graph::{Field, Kind, Object, TypeId};

impl<'a> Reader<'a, '_> {
    pub(super) fn object(&mut self, job: &Job<'a>) -> Kind {
        let mut properties: IndexMap<&str, Vec<Part<'a>>> = IndexMap::new();
        let mut required = IndexSet::new();
        for part in &job.parts {
            if part.get("properties").is_some_and(|value| !value.is_object()) {
                self.warn(part, "`properties` is not an object, and is ignored".into());
            }
            for (wire, property) in part.entries("properties") {
                properties.entry(wire).or_default().push(property);
            }
            let names = part.get("required").and_then(Value::as_array).into_iter().flatten();
            required.extend(names.filter_map(Value::as_str));
        }
        for wire in &required {
            properties.entry(wire).or_default();
        }
        let mut fields = Vec::new();
        for (wire, mut parts) in properties {
            if parts.is_empty() {
                let unpatterned = job.parts.iter().filter(|part| part.get("patternProperties").is_none());
                parts.extend(unpatterned.filter_map(additional));
            }
            let (ty, doc) = self.type_of(parts, job.place.inside());
            fields.push(Field { wire: wire.to_owned(), ty, required: required.contains(wire), doc });
        }

        let closed = job.parts.iter().any(is_closed);
        // Servers write `properties: {}` for a tool without arguments, but also for a free-form value.
        let lists_arguments = job.place.arguments && job.parts.iter().any(|part| part.get("properties").is_some());
        let free_form = fields.is_empty() && !closed && !lists_arguments;
        let rest = self.rest(job, closed).or_else(|| free_form.then(|| self.graph.add_kind(Kind::Any)));
        match rest {
            Some(values) if fields.is_empty() && !job.place.arguments => Kind::Map(values),
            _ => Kind::Object(Object { fields, rest }),
        }
    }

    /// The type of the keys that `properties` does not name.
    fn rest(&mut self, job: &Job<'a>, closed: bool) -> Option<TypeId> {
        if let Some(part) = job.parts.iter().find(|part| part.get("patternProperties").is_some()) {
            let patterns = part.entries("patternProperties").into_iter();
            let mut members: Vec<_> = patterns.map(|(_, pattern)| self.inner_type(job, vec![pattern])).collect();
            if !is_closed(part) {
                members.push(self.inner_type(job, additional(part).into_iter().collect()));
            }
            return Some(self.graph.add_kind(Kind::Union(members)));
        }
        let parts: Vec<_> = job.parts.iter().filter_map(additional).collect();
        (!closed && !parts.is_empty()).then(|| self.inner_type(job, parts))
    }

    pub(super) fn array(&mut self, job: &Job<'a>) -> Kind {
        let positional = job.parts.iter().find_map(|part| {
            let spellings = [("prefixItems", "items"), ("items", "additionalItems")];
            let (prefix, rest) = spellings.iter().find(|(prefix, _)| part.get(prefix).is_some_and(Value::is_array))?;
            Some((part.list(prefix), part.child(rest)))
        });
        let Some((prefix, rest)) = positional else {
            let items = job.parts.iter().filter_map(|part| part.child("items")).collect();
            return Kind::Array(self.inner_type(job, items));
        };
        let length = prefix.len() as u64;
        let bounds = |keyword: &'static str| job.parts.iter().filter_map(move |part| part.get(keyword)?.as_u64());
        let closed =
            rest.as_ref().is_some_and(|rest| *rest.schema == false) || bounds("maxItems").any(|max| max <= length);
        let mut members: Vec<_> = prefix.into_iter().map(|item| self.inner_type(job, vec![item])).collect();
        if closed && length > 1 && bounds("minItems").any(|min| min >= length) {
            return Kind::Tuple(members);
        }
        if !closed {
            members.push(self.inner_type(job, rest.into_iter().collect()));
        }
        Kind::Array(self.graph.add_kind(Kind::Union(members)))
    }
}

fn is_closed(part: &Part<'_>) -> bool {
    part.get("additionalProperties").is_some_and(|value| *value == false)
}

fn additional<'a>(part: &Part<'a>) -> Option<Part<'a>> {
    part.child("additionalProperties").filter(|_| !is_closed(part))
}
