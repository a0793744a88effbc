//! Compares keywords such as `pattern`, for which we can't tell tighter from looser. Such a keyword is known to refuse
//! nothing new only if the other version has it with the same value.

use serde_json::Value;

use super::cases::{Case, type_names};
use super::equality::keywords;
use super::proof::{Prover, Version};
use super::{Finding, Weight, bounds};
use crate::model::schema::Part;

/// Keywords that only name, describe or hold definitions. Descriptions and defaults are compared with the types.
pub(super) const INERT: [&str; 14] = [
    "$id",
    "id",
    "$anchor",
    "$dynamicAnchor",
    "$comment",
    "$defs",
    "definitions",
    "title",
    "description",
    "default",
    "deprecated",
    "example",
    "examples",
    "markdownDescription",
];

/// Keywords that splitting into cases, and comparing their contents, already cover.
const UNDERSTOOD: &str = "const nullable items additionalItems additionalProperties";
const REMARKS: &str = "readOnly writeOnly externalDocs enumNames enumDescriptions if minContains maxContains";
/// Keywords that some dialects ignore, so that another dialect may start to enforce them.
const BY_DIALECT: &str = "prefixItems additionalItems unevaluatedItems minContains maxContains dependencies \
    dependentRequired dependentSchemas unevaluatedProperties";

/// Keywords that apply only to values of certain types.
const ONLY_FOR: [(&str, &[&str]); 4] = [
    ("pattern contentEncoding contentMediaType contentSchema", &["string"]),
    ("format", &["string", "integer", "number"]),
    ("uniqueItems contains minContains maxContains unevaluatedItems", &["array"]),
    (
        "patternProperties propertyNames dependencies dependentRequired dependentSchemas unevaluatedProperties",
        &["object"],
    ),
];

fn listed(list: &str, keyword: &str) -> bool {
    list.split(' ').any(|entry| entry == keyword)
}

impl<'a> Prover<'a> {
    /// The rules that `to` has and `from` lacks. `from` belongs to `version`.
    pub(super) fn new_rules(&mut self, version: Version, from: &Case<'a>, to: &Case<'a>) -> Vec<Finding> {
        let mut findings = Vec::new();
        for part in to.parts.iter() {
            for keyword in keywords(part) {
                let Some(weight) = self.weight(version.other(), part, keyword, to.ty) else { continue };
                let mut holders = from.parts.iter().filter(|own| own.get(keyword).is_some());
                if !holders.any(|own| self.agree_on(version, own, part, &together(keyword, own, part))) {
                    findings.push(Finding::new(keyword, weight, Some(part)));
                }
            }
        }
        findings
    }

    /// How much a difference in `keyword` matters. `None` if it is compared elsewhere, or does not apply to the type
    /// `ty`.
    fn weight(&self, version: Version, part: &Part<'a>, keyword: &str, ty: &str) -> Option<Weight> {
        let value = part.get(keyword)?;
        let is_accounted_for = match keyword {
            "type" => type_names(value).is_some(),
            "properties" => value.is_object() || value.is_null(),
            "required" | "enum" | "prefixItems" | "allOf" | "anyOf" | "oneOf" => value.is_array() || value.is_null(),
            "$ref" => self.document(version).resolve(part).is_some(),
            "uniqueItems" => *value == false,
            "not" => part.allows_nothing(),
            "exclusiveMinimum" | "exclusiveMaximum" => value.is_number() || value.is_boolean(),
            _ if bounds::is_bound(keyword) => value.is_number(),
            _ => listed(UNDERSTOOD, keyword),
        };
        if is_accounted_for || ONLY_FOR.iter().any(|(list, types)| listed(list, keyword) && !types.contains(&ty)) {
            return None;
        }
        Some(match keyword {
            "format" | "pattern" | "required" => Weight::Typed,
            "$schema" if !mentions_any(self.root(version).schema, BY_DIALECT) => Weight::Remark,
            // Unlike other `x-` keywords, this can break a caller: the server refuses a call without the header.
            "x-mcp-header" => Weight::Untyped,
            _ if keyword.starts_with("x-") || listed(REMARKS, keyword) => Weight::Remark,
            _ => Weight::Untyped,
        })
    }
}

/// `keyword` and the keywords that its meaning depends on, which must be compared with it.
fn together<'k>(keyword: &'k str, a: &Part<'k>, b: &Part<'k>) -> Vec<&'k str> {
    match keyword {
        "then" | "else" => vec!["if", keyword],
        "contains" => vec![keyword, "minContains", "maxContains"],
        "patternProperties" => vec![keyword, "additionalProperties"],
        // These apply to whatever no other keyword covers, so they depend on all the others. `properties` and
        // `required` are left out, because changes to them are reported separately.
        "unevaluatedProperties" | "unevaluatedItems" => {
            let all = &keywords(a) | &keywords(b);
            all.into_iter().filter(|keyword| !matches!(*keyword, "properties" | "required")).collect()
        }
        _ => vec![keyword],
    }
}

fn mentions_any(value: &Value, keywords: &str) -> bool {
    match value {
        Value::Object(map) => map.iter().any(|(key, value)| listed(keywords, key) || mentions_any(value, keywords)),
        Value::Array(list) => list.iter().any(|value| mentions_any(value, keywords)),
        _ => false,
    }
}
