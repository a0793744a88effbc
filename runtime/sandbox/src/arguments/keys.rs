//! Finds the keys that a tool's schema does not know. Most servers ignore such a key, so `dry_run` for `dryRun` would
//! do the real thing.

use std::collections::HashMap;

use jsonschema::{PatternOptions, Validator};
use serde_json::{Map, Value, json};

use super::meter::spend;
use super::outline::{Part, parts_for};
use crate::names::folded;

const MOST_NOTES: usize = 10;
const SHOWN_PATH_CHARACTERS: usize = 200;
pub(super) const PATTERN_BACKTRACKS: usize = 100_000;

/// Returns a note for each key of `arguments`, at any depth, that `schema` does not know.
///
/// If the tool may write, a key that differs from a declared one only in case or separators is an error instead.
pub fn check_keys(schema: &Value, arguments: &Value, is_read_only: bool) -> Result<Vec<String>, String> {
    let mut walk =
        Walk { root: schema, is_read_only, path: String::new(), patterns: HashMap::new(), notes: Vec::new() };
    walk.visit(&[Part { schema, is_certain: true }], arguments)?;
    Ok(walk.notes)
}

struct Walk<'a> {
    root: &'a Value,
    is_read_only: bool,
    /// Such as `.entities[].name`. It has no indexes, so that a mistake in every item is one note.
    path: String,
    /// `None` for a pattern that can't be compiled.
    patterns: HashMap<&'a str, Option<Validator>>,
    notes: Vec<String>,
}

impl<'a> Walk<'a> {
    fn visit(&mut self, starts: &[Part<'a>], value: &Value) -> Result<(), String> {
        let parts = if value.is_object() || value.is_array() { parts_for(self.root, starts, value) } else { vec![] };
        let path_length = self.path.len();
        match value {
            _ if parts.is_empty() => {}
            Value::Object(object) => {
                for (key, inner) in object {
                    spend(parts.len() as u64);
                    self.path.extend([".", key]);
                    let starts: Vec<_> = parts.iter().flat_map(|part| self.parts_of_key(*part, key)).collect();
                    if !starts.is_empty() {
                        self.visit(&starts, inner)?;
                    } else if !parts.iter().any(|part| declared_keys(part.schema).any(|declared| declared == key)) {
                        self.report(&parts, object, key)?;
                    }
                    self.path.truncate(path_length);
                }
            }
            Value::Array(items) => {
                self.path.push_str("[]");
                for (index, item) in items.iter().enumerate() {
                    spend(parts.len() as u64);
                    let starts: Vec<_> = parts.iter().filter_map(|part| part_of_item(*part, index)).collect();
                    self.visit(&starts, item)?;
                }
                self.path.truncate(path_length);
            }
            _ => {}
        }
        Ok(())
    }

    fn parts_of_key(&mut self, Part { schema, is_certain }: Part<'a>, key: &str) -> Vec<Part<'a>> {
        let patterned = schema["patternProperties"].as_object().into_iter().flatten();
        let matching = patterned.filter(|(pattern, _)| self.matches(pattern, key)).map(|(_, inner)| inner);
        let named = schema["properties"].get(key).into_iter().chain(matching);
        let mut parts: Vec<_> = named.map(|schema| Part { schema, is_certain }).collect();
        if parts.is_empty() {
            let rest = schema.get("additionalProperties").or(schema.get("unevaluatedProperties"));
            // Mark it uncertain: another part of the schema may declare this key, and would then decide what it holds.
            parts.extend(rest.filter(|rest| **rest != false).map(|schema| Part { schema, is_certain: false }));
        }
        parts
    }

    fn matches(&mut self, pattern: &'a str, key: &str) -> bool {
        spend(1);
        let validator = self.patterns.entry(pattern).or_insert_with(|| {
            let options = PatternOptions::fancy_regex().backtrack_limit(PATTERN_BACKTRACKS);
            jsonschema::options().offline().with_pattern_options(options).build(&json!({ "pattern": pattern })).ok()
        });
        validator.as_ref().is_none_or(|validator| validator.is_valid(&key.into()))
    }

    fn report(&mut self, parts: &[Part<'a>], object: &Map<String, Value>, key: &str) -> Result<(), String> {
        let path = self.path.strip_prefix('.').unwrap_or(&self.path);
        let unknown = format!("the tool's schema has no argument `{path:.SHOWN_PATH_CHARACTERS$}`");
        let letters = folded(key);
        let mut declared = parts.iter().flat_map(|part| declared_keys(part.schema));
        let note = match declared.find(|declared| !letters.is_empty() && folded(declared) == letters) {
            // The misspelt key is harmless if the declared key is also given, with the same value.
            Some(meant) if !self.is_read_only && object.get(meant) != object.get(key) => {
                return Err(format!("{unknown}; write `{meant}`"));
            }
            Some(meant) => format!("{unknown}, so the server may ignore it; write `{meant}`"),
            None => format!("{unknown}, so the server may ignore it"),
        };
        if self.notes.len() < MOST_NOTES && !self.notes.contains(&note) {
            self.notes.push(note);
        }
        Ok(())
    }
}

fn declared_keys(schema: &Value) -> impl Iterator<Item = &str> {
    let described = schema["properties"].as_object().into_iter().flat_map(Map::keys).map(String::as_str);
    let dependent = ["dependentRequired", "dependencies"].into_iter().filter_map(|keyword| schema[keyword].as_object());
    let lists = dependent.flat_map(Map::values).chain(schema.get("required")).filter_map(Value::as_array);
    described.chain(lists.flatten().filter_map(Value::as_str))
}

pub(super) fn part_of_item(Part { schema, is_certain }: Part<'_>, index: usize) -> Option<Part<'_>> {
    let item = match (schema["prefixItems"].as_array(), schema["items"].as_array()) {
        (Some(leading), _) => leading.get(index).or(schema.get("items")),
        (None, Some(leading)) => leading.get(index).or(schema.get("additionalItems")),
        (None, None) => schema.get("items"),
    };
    item.map(|schema| Part { schema, is_certain })
}
