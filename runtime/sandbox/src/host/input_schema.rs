//! Checks arguments before they are sent, and says what would have been right.

use std::sync::{Arc, OnceLock};

use jsonschema::error::ValidationErrorKind as Kind;
use jsonschema::paths::LocationSegment;
use jsonschema::{ValidationError, Validator};
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use crate::arguments::check_keys;
use crate::arguments::meter::{until, weight, within};
use crate::arguments::metered::{Metered, MeteredJson};
use crate::arguments::narrow::{innermost_faults, validator_options};

#[cfg(test)]
mod tests;

const SHOWN_FAULTS: usize = 5;
const SHOWN_KEYS: usize = 60;
const SHOWN_VALUE_BYTES: usize = 60;
const CHECK: Allowance = Allowance { base: 5_000_000, per_value: 256 };
/// Listing the faults gets far fewer steps than checking, since those steps use memory too.
const EXPLANATION: Allowance = Allowance { base: 50_000, per_value: 8 };
const UNCHECKED: &str = "the arguments were sent unchecked, since the tool's schema takes too many steps to check";
const SCHEMA_MAPS: [&str; 6] =
    ["properties", "patternProperties", "dependentSchemas", "dependencies", "$defs", "definitions"];

/// How many steps some work on a value may take.
struct Allowance {
    base: u64,
    per_value: u64,
}

impl Allowance {
    fn steps(&self, value: &Value) -> u64 {
        self.base + self.per_value * weight(value)
    }
}

/// A tool's input schema, compiled at the tool's first call.
pub(crate) struct InputSchema {
    declared: Value,
    compiled: OnceLock<Option<(Validator<MeteredJson>, Value)>>,
}

impl InputSchema {
    pub fn new(declared: Value) -> Self {
        Self { declared, compiled: OnceLock::new() }
    }

    /// Returns the input with notes about it, or else what is wrong with it.
    ///
    /// The check runs on another thread, so that it delays no other script. It stops when this future is dropped, so it
    /// can't outlast its own script's time limit.
    pub(super) async fn check(self: Arc<Self>, input: Value, read_only: bool) -> Result<(Value, Vec<String>), String> {
        let ended = CancellationToken::new();
        let _end_on_drop = ended.clone().drop_guard();
        let check = move || until(ended, || self.notes(&input, read_only).map(|notes| (input, notes)));
        let checked = tokio::task::spawn_blocking(check).await.ok().flatten();
        checked.unwrap_or_else(|| Err("their check was cut short".to_owned()))
    }

    fn notes(&self, input: &Value, read_only: bool) -> Result<Vec<String>, String> {
        let faults = self.find_faults(input);
        if let Some(faults) = faults.as_ref().filter(|faults| !faults.is_empty()) {
            return Err(faults.clone());
        }
        let mut notes = check_keys(&self.declared, input, read_only)?;
        notes.extend(faults.is_none().then(|| UNCHECKED.to_owned()));
        Ok(notes)
    }

    /// What is wrong with `arguments`, or `None` if it takes too many steps to tell. The text is empty if nothing is,
    /// or if the schema can't be compiled.
    fn find_faults(&self, arguments: &Value) -> Option<String> {
        let compiled = || self.compiled.get_or_init(|| compile(self.declared.clone()));
        let Some((validator, schema)) = within(u64::MAX, compiled)? else { return Some(String::new()) };
        let explain =
            |validator: &Validator<MeteredJson>, value: &Value, at: &str| explain(validator, schema, value, at);
        let faults = within(CHECK.steps(arguments), || {
            if validator.is_valid(Metered(arguments)) {
                return Some(Vec::new());
            }
            explain(validator, arguments, "").or_else(|| innermost_faults(schema, arguments, &explain))
        })??;
        if faults.is_empty() {
            return Some(String::new());
        }
        let keys = valid_keys(schema).filter(|keys| !faults.iter().any(|fault| fault.ends_with(keys)));
        Some(faults.join("; ") + &keys.map(|keys| format!("; for the input, {keys}")).unwrap_or_default())
    }
}

fn compile(mut schema: Value) -> Option<(Validator<MeteredJson>, Value)> {
    spell_out_nullable(&mut schema);
    Some((validator_options().build(&schema).ok()?, schema))
}

/// The first few faults in `value`, whose path is `at`. `None` if listing them takes too many steps.
fn explain(validator: &Validator<MeteredJson>, schema: &Value, value: &Value, at: &str) -> Option<Vec<String>> {
    within(EXPLANATION.steps(value), || {
        let mut faults = Vec::new();
        for error in validator.iter_errors(Metered(value)).take(SHOWN_FAULTS) {
            describe(&error, schema, at, &mut faults);
        }
        faults.dedup();
        faults.truncate(SHOWN_FAULTS);
        faults
    })
}

/// The generated types allow `null` where OpenAPI's `nullable` does, so the check must too.
fn spell_out_nullable(schema: &mut Value) {
    match schema {
        Value::Array(list) => list.iter_mut().for_each(spell_out_nullable),
        Value::Object(map) => {
            for (key, inner) in map.iter_mut() {
                match (key.as_str(), inner) {
                    ("const" | "enum", _) => {}
                    // The keys in these maps are property names, not keywords.
                    (key, Value::Object(named)) if SCHEMA_MAPS.contains(&key) => {
                        named.values_mut().for_each(spell_out_nullable);
                    }
                    (_, inner) => spell_out_nullable(inner),
                }
            }
            if map.get("nullable") == Some(&Value::Bool(true)) {
                *schema = json!({ "anyOf": [schema.take(), { "type": "null" }] });
            }
        }
        _ => {}
    }
}

fn describe(error: &ValidationError<'_>, schema: &Value, at: &str, faults: &mut Vec<String>) {
    let with_keys = |problem: String| {
        let holder = error.schema_path().as_str().rsplit_once('/').and_then(|(parent, _)| schema.pointer(parent));
        holder.and_then(valid_keys).map_or(problem.clone(), |keys| format!("{problem}; {keys}"))
    };
    let problem = match error.kind() {
        // We can't tell whether the value is valid, so let the server decide.
        Kind::BacktrackLimitExceeded { .. } | Kind::Referencing(_) => return,
        // Accept a value that fits several branches, since servers often write `oneOf` for alternatives that overlap.
        Kind::OneOfMultipleValid { .. } => return,
        Kind::AnyOf { context } | Kind::OneOfNotValid { context } => match closest(error, context) {
            Some(branch) => return branch.iter().for_each(|inner| describe(inner, schema, at, faults)),
            None => context.iter().flatten().map(expectation).collect::<Vec<_>>().join(", or "),
        },
        Kind::Required { .. } | Kind::AdditionalProperties { .. } | Kind::UnevaluatedProperties { .. } => {
            with_keys(expectation(error))
        }
        _ => expectation(error),
    };
    faults.push(match path(at, error) {
        root if root.is_empty() => problem,
        path => format!("at `{path}`: {problem}"),
    });
}

/// Of the alternatives that take this type of value, the one that is least wrong.
fn closest<'a>(
    error: &ValidationError<'_>,
    alternatives: &'a [Vec<ValidationError<'static>>],
) -> Option<&'a Vec<ValidationError<'static>>> {
    let rules_out = |inner: &ValidationError<'_>| {
        inner.instance_path() == error.instance_path()
            && matches!(inner.kind(), Kind::Type { .. } | Kind::Constant { .. })
    };
    let wrong_tags = |faults: &[ValidationError<'_>]| faults.iter().filter(|it| it.kind().keyword() == "const").count();
    let fitting = alternatives.iter().filter(|faults| !faults.iter().any(rules_out));
    fitting.min_by_key(|faults| (wrong_tags(faults), faults.len()))
}

fn expectation(error: &ValidationError<'_>) -> String {
    let mut value = error.instance().to_string();
    if value.len() > SHOWN_VALUE_BYTES {
        value.replace_range(value.floor_char_boundary(SHOWN_VALUE_BYTES).., "...");
    }
    match error.kind() {
        // List every option. The library's message has only the first few.
        Kind::Enum { options } => format!("{value} is not one of {options}"),
        _ => error.masked_with(value).to_string(),
    }
}

fn valid_keys(schema: &Value) -> Option<String> {
    let properties = schema.get("properties")?.as_object()?;
    let mut keys: Vec<&str> = properties.keys().take(SHOWN_KEYS).map(String::as_str).collect();
    keys.extend((properties.len() > SHOWN_KEYS).then_some("..."));
    Some(if keys.is_empty() { "no key is valid".to_owned() } else { format!("the valid keys are {}", keys.join(", ")) })
}

/// The path to an error's value, such as `entities[0].name`.
fn path(at: &str, error: &ValidationError<'_>) -> String {
    let segments = error.instance_path().into_iter().map(|segment| match segment {
        LocationSegment::Property(key) => format!(".{key}"),
        LocationSegment::Index(index) => format!("[{index}]"),
    });
    let path = at.to_owned() + &segments.collect::<String>();
    path.strip_prefix('.').unwrap_or(&path).to_owned()
}
