//! Splits a schema into cases. Each case has one JSON type, and no `oneOf` or `anyOf` left to choose from.

use std::collections::{BTreeSet, HashSet};
use std::rc::Rc;

use indexmap::IndexSet;
use serde_json::Value;

use super::proof::{Prover, Version};
use crate::model::schema::Part;

/// Here `number` is a number that is not whole.
pub(super) const TYPES: [&str; 7] = ["object", "array", "string", "integer", "number", "boolean", "null"];
const UNIONS: [&str; 2] = ["oneOf", "anyOf"];

/// The values of the type `ty` that satisfy every subschema in `parts`.
pub(super) struct Case<'a> {
    pub ty: &'static str,
    /// The allowed values as [`canonical`] text, if an `enum` or `const` lists them.
    pub values: Option<BTreeSet<String>>,
    pub parts: Rc<[Part<'a>]>,
}

impl<'a> Prover<'a> {
    pub(super) fn cases(&mut self, version: Version, parts: Vec<Part<'a>>) -> Vec<Case<'a>> {
        // Each entry has the subschemas that apply so far, and how many of their `UNIONS` keywords have been dealt
        // with.
        let (mut pending, mut cases) = (vec![(self.expand(version, parts), 0)], Vec::new());
        while let Some((parts, done)) = pending.pop().filter(|_| !self.is_spent()) {
            self.steps += 1 + parts.len();
            let union = |at: usize| (&parts[at / UNIONS.len()], UNIONS[at % UNIONS.len()]);
            let splits = |at: &usize| union(*at).0.get(union(*at).1).is_some_and(Value::is_array);
            let Some(at) = (done..parts.len() * UNIONS.len()).find(splits) else {
                let found = by_type(parts.into());
                self.steps += found.iter().flat_map(|case| &case.values).map(BTreeSet::len).sum::<usize>() / 10;
                cases.extend(found);
                continue;
            };
            let known = HashSet::<_>::from_iter(parts.iter().map(Part::identity));
            for branch in union(at).0.list(union(at).1).into_iter().rev() {
                let own = self.expand(version, vec![branch]).into_iter();
                let own = own.filter(|part| !known.contains(&part.identity()));
                pending.push((parts.iter().cloned().chain(own).collect(), at + 1));
            }
        }
        cases
    }
}

fn by_type(parts: Rc<[Part<'_>]>) -> Vec<Case<'_>> {
    if parts.iter().any(Part::allows_nothing) {
        return Vec::new();
    }
    let is_nullable = parts.iter().any(|part| part.get("nullable") == Some(&Value::Bool(true)));
    let case = |ty: &'static str| {
        let lists = parts.iter().flat_map(|part| {
            let listed = part.get("enum").and_then(Value::as_array).map(Vec::as_slice);
            listed.into_iter().chain(part.get("const").map(std::slice::from_ref))
        });
        let lists = lists.map(|list| BTreeSet::from_iter(list.iter().filter(|it| type_of(it) == ty).map(canonical)));
        let booleans = (ty == "boolean").then(|| BTreeSet::from(["false".to_owned(), "true".to_owned()]));
        let values = lists.chain(booleans).reduce(|kept, list| &kept & &list);
        let allowed = values.as_ref().is_none_or(|values| !values.is_empty())
            && parts.iter().all(|part| part.get("type").is_none_or(|declared| allows(declared, ty)));
        let values = values.filter(|_| ty != "null");
        (allowed || (ty == "null" && is_nullable)).then(|| Case { ty, values, parts: parts.clone() })
    };
    TYPES.into_iter().filter_map(case).collect()
}

/// The names in a `type`, if it is valid.
pub(super) fn type_names(declared: &Value) -> Option<&[Value]> {
    let names = declared.as_array().map_or(std::slice::from_ref(declared), Vec::as_slice);
    (!names.is_empty() && names.iter().all(|name| TYPES.iter().any(|known| name == known))).then_some(names)
}

fn allows(declared: &Value, ty: &str) -> bool {
    let covers = |name: &Value| name == ty || (name == "number" && ty == "integer");
    type_names(declared).is_none_or(|names| names.iter().any(covers))
}

fn type_of(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(number) if number.as_f64().is_some_and(|number| number.fract() == 0.0) => "integer",
        Value::Number(_) => "number",
        Value::String(_) => "string",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
    }
}

/// A value as text that is the same for `1` and `1.0`, and for any order of keys.
pub(super) fn canonical(value: &Value) -> String {
    match value.as_f64().filter(|_| value.is_f64()) {
        Some(number) => number.to_string(),
        None => {
            let mut value = value.clone();
            value.sort_all_objects();
            value.to_string()
        }
    }
}

impl<'a> Case<'a> {
    pub fn required(&self) -> BTreeSet<&'a str> {
        self.parts.iter().flat_map(Part::required).collect()
    }

    /// The keys that `properties` or `required` names, in their order.
    pub fn keys(&self) -> IndexSet<&'a str> {
        let maps = self.parts.iter().filter_map(|part| part.get("properties")?.as_object());
        maps.flat_map(|map| map.keys().map(String::as_str)).chain(self.required()).collect()
    }

    pub fn has(&self, keyword: &str) -> bool {
        self.parts.iter().any(|part| part.get(keyword).is_some())
    }

    /// The subschemas for the value under `key`, or with `None`, under any key that `properties` does not name.
    ///
    /// `additionalProperties` is skipped beside `patternProperties`, because `rules.rs` compares those two together.
    pub fn at_key(&self, key: Option<&str>) -> Vec<Part<'a>> {
        let of = |part: &Part<'a>| {
            let named = key.and_then(|key| part.child("properties")?.child(key));
            named.or_else(|| part.child("additionalProperties").filter(|_| part.get("patternProperties").is_none()))
        };
        self.parts.iter().filter_map(of).collect()
    }

    /// How many leading items of an array have a schema of their own, as in `prefixItems`.
    pub fn positions(&self) -> usize {
        let lists = self.parts.iter().filter_map(|part| part.get(spelling(part).0)?.as_array());
        lists.map(Vec::len).max().unwrap_or(0)
    }

    pub fn at_index(&self, index: usize) -> Vec<Part<'a>> {
        let of = |part: &Part<'a>| {
            let (leading, rest) = spelling(part);
            part.child(leading).and_then(|list| list.child(&index.to_string())).or_else(|| part.child(rest))
        };
        self.parts.iter().filter_map(of).collect()
    }
}

/// The keywords that this schema uses for an array's leading items and for the rest. They differ between drafts.
fn spelling(part: &Part<'_>) -> (&'static str, &'static str) {
    if part.get("items").is_some_and(Value::is_array) { ("items", "additionalItems") } else { ("prefixItems", "items") }
}
