//! Tests whether two subschemas are written the same, once their references are followed.

use std::collections::{BTreeSet, HashSet};

use serde_json::Value;

use super::cases::canonical;
use super::proof::{Prover, Version};
use super::rules::INERT;
use crate::model::schema::{BY_NAME, Part, REFERENCES};

/// Keywords whose value is a subschema, or a list of them.
const APPLICATORS: &str = "allOf anyOf oneOf not if then else items prefixItems additionalItems contains \
    unevaluatedItems additionalProperties propertyNames unevaluatedProperties contentSchema";

/// A subschema of each version.
type Pair<'a> = (Part<'a>, Part<'a>);

impl<'a> Prover<'a> {
    /// Whether the two subschemas in every pair are the same. The first of each pair belongs to `version`.
    pub(super) fn are_same(&mut self, version: Version, pairs: Vec<Pair<'a>>) -> bool {
        let (mut pending, mut seen) = (pairs, HashSet::new());
        while let Some((a, b)) = pending.pop() {
            let (a, b) = (self.followed(version, a), self.followed(version.other(), b));
            if !seen.insert((a.identity(), b.identity())) {
                continue;
            }
            self.steps += 2;
            let (own, others) = (keywords(&a), keywords(&b));
            let is_same = match (a.schema, b.schema) {
                (Value::Object(_), Value::Object(_)) => {
                    own == others && own.iter().all(|keyword| self.pair_up(version, &a, &b, keyword, &mut pending))
                }
                (a, b) => a == b || (accepts_anything(a) && accepts_anything(b)),
            };
            if !is_same || self.is_spent() {
                return false;
            }
        }
        true
    }

    /// Whether each of `keywords` is the same in `a` and `b`, or absent from both.
    pub(super) fn agree_on(&mut self, version: Version, a: &Part<'a>, b: &Part<'a>, keywords: &[&str]) -> bool {
        let mut pairs = Vec::new();
        keywords.iter().all(|keyword| self.pair_up(version, a, b, keyword, &mut pairs)) && self.are_same(version, pairs)
    }

    /// Queues the subschemas under `keyword` in `pairs`, to be compared later. Returns false if it already sees a
    /// difference.
    fn pair_up(&self, version: Version, a: &Part<'a>, b: &Part<'a>, keyword: &str, pairs: &mut Vec<Pair<'a>>) -> bool {
        let (Some(own), Some(other)) = (a.child(keyword), b.child(keyword)) else {
            return a.get(keyword) == b.get(keyword);
        };
        let applies = APPLICATORS.split(' ').any(|applicator| applicator == keyword);
        match (own.schema, other.schema) {
            _ if REFERENCES.contains(&keyword) => {
                match (self.document(version).resolve(a), self.document(version.other()).resolve(b)) {
                    (Some(a), Some(b)) => pairs.push((a, b)),
                    // An unresolved dynamic reference may lead anywhere, so it counts as the same only if the whole
                    // schema is unchanged.
                    (None, None) => return own.schema == other.schema && (keyword == "$ref" || self.is_unchanged()),
                    _ => return false,
                }
            }
            (Value::Object(keys), Value::Object(others)) if BY_NAME.contains(&keyword) => {
                if keys.len() != others.len() || keys.keys().any(|key| !others.contains_key(key)) {
                    return false;
                }
                pairs.extend(keys.keys().filter_map(|key| own.child(key).zip(other.child(key))));
            }
            (Value::Array(list), Value::Array(others)) if applies && list.len() == others.len() => {
                pairs.extend(a.list(keyword).into_iter().zip(b.list(keyword)));
            }
            (Value::Array(list), Value::Array(others)) if matches!(keyword, "required" | "enum" | "type") => {
                let set = |list: &[Value]| BTreeSet::from_iter(list.iter().map(canonical));
                return list == others || set(list) == set(others);
            }
            _ if applies => pairs.push((own, other)),
            (own, other) => return own == other || canonical(own) == canonical(other),
        }
        true
    }

    /// Follows a subschema that is nothing but a `$ref` to its target.
    pub(super) fn followed(&mut self, version: Version, mut part: Part<'a>) -> Part<'a> {
        let mut seen = HashSet::new();
        while part.get("$ref").is_some() && keywords(&part).len() == 1 && seen.insert(part.identity()) {
            self.steps += 1;
            let Some(target) = self.document(version).resolve(&part) else { break };
            part = target;
        }
        part
    }
}

/// A subschema's keywords, without those in `INERT`, which don't affect validation.
pub(super) fn keywords<'a>(part: &Part<'a>) -> BTreeSet<&'a str> {
    let all = part.schema.as_object().into_iter().flat_map(|schema| schema.keys()).map(String::as_str);
    all.filter(|keyword| !INERT.contains(keyword)).collect()
}

pub(super) fn accepts_anything(schema: &Value) -> bool {
    *schema == true || schema.as_object().is_some_and(|schema| schema.keys().all(|key| INERT.contains(&key.as_str())))
}
