//! Objects, maps, arrays and tuples.

use indexmap::{IndexMap, IndexSet};
use serde_json::Value;

use super::part::Part;
use super::{Job, Reader, Role};
use crate::model::graph::{Field, Kind, Object, Position, Positions, TypeId};

impl<'a> Reader<'a, '_> {
    pub(super) fn object(&mut self, job: &Job<'a>) -> Kind {
        let mut properties: IndexMap<&str, Vec<Part<'a>>> = IndexMap::new();
        let mut required = IndexSet::new();
        for part in &job.parts {
            for (wire, property) in part.entries("properties") {
                properties.entry(wire).or_default().push(property);
            }
            required.extend(part.required());
        }
        let closed = job.parts.iter().any(is_closed);
        let conditional = self.conditional_keys(job);
        let is_free_form = properties.is_empty() && required.is_empty();
        for wire in required.iter().chain(conditional.keys().filter(|_| !closed)) {
            properties.entry(wire).or_default();
        }
        let mut fields = Vec::new();
        for (wire, mut parts) in properties {
            if parts.is_empty() {
                let unpatterned = job.parts.iter().filter(|part| part.get("patternProperties").is_none());
                parts.extend(unpatterned.filter_map(additional));
            }
            let only_conditional = parts.is_empty();
            let (ty, mut doc) = self.type_of(parts, job.place.inside());
            if let Some(said) = conditional.get(wire) {
                if only_conditional { doc.add(said) } else { doc.add_texts(said) }
            }
            fields.push(Field { wire: wire.to_owned(), ty, required: required.contains(wire), doc });
        }

        // At the root, `properties: {}` means a tool without arguments. Further in, servers use it for a free-form
        // object.
        let lists_arguments = job.place.arguments && job.parts.iter().any(|part| part.get("properties").is_some());
        // A schema without `type` is loose enough to accept values that are not objects, so allow other keys too.
        let untyped = !job.place.arguments && job.parts.iter().all(|part| part.get("type").is_none());
        let unevaluated = job.parts.iter().any(|part| part.get("unevaluatedProperties").is_some_and(|v| *v != false));
        let uncertain = job.parts.iter().any(|part| part.uncertain);
        let open = !closed && (untyped || unevaluated || uncertain || (is_free_form && !lists_arguments));
        let rest = self.rest(job, closed).or_else(|| open.then(|| self.graph.add_kind(Kind::Any)));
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
        let least = bounds("minItems").max().unwrap_or(0);
        let leading = members.iter().zip(0..).map(|(&ty, at)| Position { ty, required: at < least }).collect();
        let rest = (!closed).then(|| self.inner_type(job, rest.into_iter().collect()));
        // Keep positions only for inputs. The runtimes don't check a result's items by position, so its type can't
        // promise them.
        self.graph[job.id].positions = (self.role == Role::Input).then_some(Positions { leading, rest });
        members.extend(rest);
        Kind::Array(self.graph.add_kind(Kind::Union(members)))
    }
}

fn is_closed(part: &Part<'_>) -> bool {
    part.get("additionalProperties").is_some_and(|value| *value == false)
}

fn additional<'a>(part: &Part<'a>) -> Option<Part<'a>> {
    part.child("additionalProperties").filter(|_| !is_closed(part))
}
