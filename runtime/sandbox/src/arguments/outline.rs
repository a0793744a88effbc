//! Finds the parts of a schema that apply to one object or array, through `$ref`, `allOf`, `anyOf` and `oneOf`.
//!
//! Each part is read once for a value, however many routes lead to it, so recursive schemas stay cheap.

use std::collections::{HashMap, HashSet};

use percent_encoding::percent_decode_str;
use serde_json::Value;

use super::meter::spend;

/// A longer chain of references and alternatives is not followed, so that it can't use up the stack.
const LONGEST_CHAIN: usize = 64;

/// A schema within the tool's schema.
#[derive(Clone, Copy)]
pub(super) struct Part<'a> {
    pub schema: &'a Value,
    /// False if it may not apply: it is one of several alternatives that fit the value, or is under a condition such as
    /// `if`.
    pub is_certain: bool,
}

/// All the parts that `starts` lead to. There are none if the value is free-form, or the schema can't be followed.
pub(super) fn parts_for<'a>(root: &'a Value, starts: &[Part<'a>], value: &Value) -> Vec<Part<'a>> {
    let mut outline = Outline { root, value, readings: HashMap::new(), is_unreadable: false };
    let (certain, possible): (Vec<Part<'a>>, Vec<Part<'a>>) = starts.iter().partition(|part| part.is_certain);
    let is_described = if certain.is_empty() {
        outline.read_any(possible.iter().map(|part| part.schema), 0).describes_contents
    } else {
        certain.iter().any(|part| outline.read(part.schema, 0).describes_contents)
    };
    let parts = if is_described { outline.gather(starts) } else { Vec::new() };
    if outline.is_unreadable { Vec::new() } else { parts }
}

struct Outline<'a, 'v> {
    root: &'a Value,
    value: &'v Value,
    readings: HashMap<*const Value, Reading>,
    is_unreadable: bool,
}

#[derive(Clone, Copy)]
struct Reading {
    fit: Fit,
    /// Whether it says which keys, or which items, the value has.
    describes_contents: bool,
}

/// How well the value fits a schema, as far as that tells alternatives apart. The worst comes first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fit {
    OtherType,
    /// A field such as `kind` has another value than the schema fixes.
    OtherTag,
    Possible,
}

const SAYS_NOTHING: Reading = Reading { fit: Fit::Possible, describes_contents: false };

impl<'a> Outline<'a, '_> {
    fn read(&mut self, schema: &'a Value, depth: usize) -> Reading {
        spend(1);
        if let Some(known) = self.readings.get(&std::ptr::from_ref(schema)) {
            return *known;
        }
        // Insert a placeholder first, so that a reference back to this schema ends the recursion.
        self.readings.insert(schema, SAYS_NOTHING);
        if depth > LONGEST_CHAIN {
            self.is_unreadable = true;
            return SAYS_NOTHING;
        }
        let mut readings = vec![Reading { fit: self.fit(schema), describes_contents: self.describes_contents(schema) }];
        for inner in self.included(schema) {
            readings.push(self.read(inner, depth + 1));
        }
        readings.extend(choices(schema).map(|alternatives| self.read_any(alternatives.iter(), depth + 1)));
        let reading = Reading {
            fit: readings.iter().map(|it| it.fit).min().unwrap_or(Fit::Possible),
            describes_contents: readings.iter().any(|it| it.describes_contents),
        };
        self.readings.insert(schema, reading);
        reading
    }

    /// Reads the alternative that fits best. In a tie a free-form one wins, since it allows any key.
    fn read_any(&mut self, alternatives: impl Iterator<Item = &'a Value>, depth: usize) -> Reading {
        let readings = alternatives.map(|schema| self.read(schema, depth));
        readings.max_by_key(|it| (it.fit, !it.describes_contents)).unwrap_or(SAYS_NOTHING)
    }

    fn gather(&mut self, starts: &[Part<'a>]) -> Vec<Part<'a>> {
        let (mut parts, mut seen, mut waiting) = (Vec::new(), HashSet::new(), starts.to_vec());
        while let Some(part @ Part { schema, is_certain }) = waiting.pop() {
            if !seen.insert(std::ptr::from_ref(schema)) {
                continue;
            }
            parts.push(part);
            waiting.extend(self.included(schema).into_iter().map(|schema| Part { schema, is_certain }));
            waiting.extend(conditional(schema).map(|schema| Part { schema, is_certain: false }));
            for alternatives in choices(schema) {
                let best = self.read_any(alternatives.iter(), 0).fit;
                let fitting: Vec<_> = alternatives.iter().filter(|it| self.read(it, 0).fit == best).collect();
                let is_certain = is_certain && fitting.len() == 1;
                waiting.extend(fitting.into_iter().map(|schema| Part { schema, is_certain }));
            }
        }
        parts
    }

    /// The schemas that apply whenever this one does: its `$ref` and its `allOf`.
    fn included(&mut self, schema: &'a Value) -> Vec<&'a Value> {
        let target = schema["$ref"]
            .as_str()
            .map(|reference| self.root.pointer(&percent_decode_str(reference.strip_prefix('#')?).decode_utf8_lossy()));
        let is_dynamic = schema.get("$dynamicRef").or(schema.get("$recursiveRef")).is_some();
        self.is_unreadable |= is_dynamic || matches!(target, Some(None));
        target.flatten().into_iter().chain(schema["allOf"].as_array().into_iter().flatten()).collect()
    }

    fn fit(&self, schema: &Value) -> Fit {
        let own_type = if self.value.is_array() { "array" } else { "object" };
        let is_other_type = match &schema["type"] {
            Value::String(name) => name != own_type,
            Value::Array(names) => !names.iter().any(|name| name == own_type),
            _ => *schema == false || rules_out(schema, self.value),
        };
        let mut properties = schema["properties"].as_object().into_iter().flatten();
        if is_other_type {
            Fit::OtherType
        } else if properties.any(|(key, field)| self.value.get(key).is_some_and(|given| rules_out(field, given))) {
            Fit::OtherTag
        } else {
            Fit::Possible
        }
    }

    fn describes_contents(&self, schema: &Value) -> bool {
        let has_any = |keywords: &[&str]| keywords.iter().any(|keyword| schema.get(keyword).is_some());
        if self.value.is_array() {
            return has_any(&["items", "prefixItems"]);
        }
        // At the root, `properties: {}` means a tool without arguments. Further in, servers use it for a free-form
        // object.
        let is_root = std::ptr::eq(schema, self.root);
        schema["properties"].as_object().is_some_and(|properties| is_root || !properties.is_empty())
            || has_any(&["additionalProperties", "patternProperties"])
    }
}

fn rules_out(schema: &Value, value: &Value) -> bool {
    schema.get("const").is_some_and(|fixed| fixed != value)
        || schema["enum"].as_array().is_some_and(|options| !options.contains(value))
}

fn choices(schema: &Value) -> impl Iterator<Item = &Vec<Value>> {
    ["anyOf", "oneOf"].into_iter().filter_map(|keyword| schema[keyword].as_array())
}

fn conditional(schema: &Value) -> impl Iterator<Item = &Value> {
    let branches = ["if", "then", "else"].into_iter().filter_map(|keyword| schema.get(keyword));
    let dependent = ["dependentSchemas", "dependencies"].into_iter().filter_map(|keyword| schema[keyword].as_object());
    branches.chain(dependent.flat_map(|by_key| by_key.values()).filter(|inner| inner.is_object()))
}
