//! Finds the innermost part of a value that does not fit, so that only that part has to be explained.
//!
//! To explain a whole value, the validator lists the faults of each alternative at each level, which is exponential.

use std::collections::HashMap;
use std::rc::Rc;

use jsonschema::{PatternOptions, Registry, ValidationOptions, Validator};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::keys::{PATTERN_BACKTRACKS, part_of_item};
use super::meter::{spend, weight};
use super::metered::{Metered, MeteredJson};
use super::outline::{Part, parts_for};

const ROOT_URI: &str = "https://toolbind.invalid/input";

/// Says what is wrong with a value at a path, if it can.
type Explain<'a> = &'a dyn Fn(&Validator<MeteredJson>, &Value, &str) -> Option<Vec<String>>;

pub(crate) fn validator_options<'a>() -> ValidationOptions<'a, std::sync::Arc<dyn jsonschema::Retrieve>, MeteredJson> {
    let patterns = PatternOptions::fancy_regex().backtrack_limit(PATTERN_BACKTRACKS);
    jsonschema::options_for::<MeteredJson>().offline().should_validate_formats(false).with_pattern_options(patterns)
}

/// The faults of the first innermost part of `value` in which `explain` finds any.
pub(crate) fn innermost_faults(root: &Value, value: &Value, explain: Explain<'_>) -> Option<Vec<String>> {
    let registry = Registry::new().add(ROOT_URI, root).ok()?.prepare().ok()?;
    let mut search = Search { root, registry: &registry, explain, validators: HashMap::new() };
    search.inside(&[Part { schema: root, is_certain: true }], value, "")
}

struct Search<'a> {
    root: &'a Value,
    registry: &'a Registry<'a>,
    explain: Explain<'a>,
    validators: HashMap<*const Value, Option<Rc<Validator<MeteredJson>>>>,
}

impl<'a> Search<'a> {
    fn inside(&mut self, starts: &[Part<'a>], value: &Value, path: &str) -> Option<Vec<String>> {
        let parts = || parts_for(self.root, starts, value);
        match value {
            Value::Object(fields) => {
                let parts = parts();
                fields.iter().find_map(|(key, field)| {
                    let starts: Vec<_> = parts.iter().filter_map(|part| part_of_field(*part, key)).collect();
                    self.at(&starts, field, &format!("{path}.{key}"))
                })
            }
            Value::Array(items) => {
                let parts = parts();
                items.iter().enumerate().find_map(|(index, item)| {
                    let starts: Vec<_> = parts.iter().filter_map(|part| part_of_item(*part, index)).collect();
                    self.at(&starts, item, &format!("{path}[{index}]"))
                })
            }
            _ => None,
        }
    }

    /// Looks for faults in `value`. It is at fault if it breaks a schema that certainly applies, or all those that may
    /// apply.
    fn at(&mut self, starts: &[Part<'a>], value: &Value, path: &str) -> Option<Vec<String>> {
        spend(1);
        let mut broken = starts.to_vec();
        broken.retain(|part| self.validator(part.schema).is_some_and(|it| !it.is_valid(Metered(value))));
        if broken.len() < starts.len() {
            broken.retain(|part| part.is_certain);
        }
        let validator = self.validator(broken.first()?.schema)?;
        self.inside(&broken, value, path)
            .or_else(|| (self.explain)(&validator, value, path).filter(|faults| !faults.is_empty()))
    }

    fn validator(&mut self, schema: &Value) -> Option<Rc<Validator<MeteredJson>>> {
        let compile = || {
            spend(weight(self.root));
            let reference = json!({ "$ref": format!("{ROOT_URI}#{}", fragment(self.root, schema)?) });
            validator_options().with_registry(self.registry).build(&reference).ok().map(Rc::new)
        };
        self.validators.entry(schema).or_insert_with(compile).clone()
    }
}

fn part_of_field<'a>(Part { schema, is_certain }: Part<'a>, key: &str) -> Option<Part<'a>> {
    let has_patterns = schema.get("patternProperties").is_some();
    let rest = schema.get("additionalProperties").filter(|rest| rest.is_object() && !has_patterns);
    schema["properties"].get(key).or(rest).map(|schema| Part { schema, is_certain })
}

/// Where `wanted` is within `outer`, as the fragment of a URI.
fn fragment(outer: &Value, wanted: &Value) -> Option<String> {
    match outer {
        _ if std::ptr::eq(outer, wanted) => Some(String::new()),
        Value::Array(list) => {
            list.iter().enumerate().find_map(|(index, inner)| Some(format!("/{index}{}", fragment(inner, wanted)?)))
        }
        Value::Object(map) => map.iter().find_map(|(key, inner)| {
            let rest = fragment(inner, wanted)?;
            let key = key.replace('~', "~0").replace('/', "~1");
            Some(format!("/{}{rest}", utf8_percent_encode(&key, NON_ALPHANUMERIC)))
        }),
        _ => None,
    }
}
