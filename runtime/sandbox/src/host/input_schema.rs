//! Checks arguments before they are sent, and says what would have been right.

use std::sync::OnceLock;

use jsonschema::error::ValidationErrorKind as Kind;
use jsonschema::paths::LocationSegment;
use jsonschema::{PatternOptions, ValidationError, Validator};
use serde_json::{Value, json};

const SHOWN_FAULTS: usize = 5;
const SHOWN_KEYS: usize = 60;
const SHOWN_VALUE_BYTES: usize = 60;
const PATTERN_BACKTRACKS: usize = 100_000;
const SCHEMA_MAPS: [&str; 6] =
    ["properties", "patternProperties", "dependentSchemas", "dependencies", "$defs", "definitions"];

/// A tool's input schema, compiled at the tool's first call.
pub(crate) struct InputSchema {
    pub(super) declared: Value,
    compiled: OnceLock<Option<(Validator, Value)>>,
}

impl InputSchema {
    pub fn new(declared: Value) -> Self {
        Self { declared, compiled: OnceLock::new() }
    }

    /// What is wrong with `arguments`. A schema that can't be compiled finds nothing wrong.
    pub(super) fn faults(&self, arguments: &Value) -> Option<String> {
        let (validator, schema) = self.compiled.get_or_init(|| compile(self.declared.clone())).as_ref()?;
        if validator.is_valid(arguments) {
            return None;
        }
        let mut faults = Vec::new();
        for error in validator.iter_errors(arguments).take(SHOWN_FAULTS) {
            describe(&error, schema, &mut faults);
        }
        faults.dedup();
        faults.truncate(SHOWN_FAULTS);
        if faults.is_empty() {
            return None;
        }
        let keys = valid_keys(schema).filter(|keys| !faults.iter().any(|fault| fault.ends_with(keys)));
        Some(faults.join("; ") + &keys.map(|keys| format!("; for the input, {keys}")).unwrap_or_default())
    }
}

fn compile(mut schema: Value) -> Option<(Validator, Value)> {
    spell_out_nullable(&mut schema);
    let patterns = PatternOptions::fancy_regex().backtrack_limit(PATTERN_BACKTRACKS);
    let options = jsonschema::options().offline().should_validate_formats(false).with_pattern_options(patterns);
    Some((options.build(&schema).ok()?, schema))
}

/// The generated types allow `null` where OpenAPI's `nullable` does, so the check must too.
fn spell_out_nullable(schema: &mut Value) {
    match schema {
        Value::Array(list) => list.iter_mut().for_each(spell_out_nullable),
        Value::Object(map) => {
            for (key, inner) in map.iter_mut() {
                match (key.as_str(), inner) {
                    ("const" | "enum", _) => {}
                    // The keys in these are names, and no keywords.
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

fn describe(error: &ValidationError<'_>, schema: &Value, faults: &mut Vec<String>) {
    let with_keys = |problem: String| {
        let holder = error.schema_path().as_str().rsplit_once('/').and_then(|(parent, _)| schema.pointer(parent));
        holder.and_then(valid_keys).map_or(problem.clone(), |keys| format!("{problem}; {keys}"))
    };
    let problem = match error.kind() {
        // Too hard to tell here, so the server decides.
        Kind::BacktrackLimitExceeded { .. } | Kind::Referencing(_) => return,
        // Servers often write `oneOf` for alternatives that overlap.
        Kind::OneOfMultipleValid { .. } => return,
        Kind::AnyOf { context } | Kind::OneOfNotValid { context } => match closest(error, context) {
            Some(branch) => return branch.iter().for_each(|inner| describe(inner, schema, faults)),
            None => context.iter().flatten().map(expectation).collect::<Vec<_>>().join(", or "),
        },
        Kind::Required { .. } | Kind::AdditionalProperties { .. } | Kind::UnevaluatedProperties { .. } => {
            with_keys(expectation(error))
        }
        _ => expectation(error),
    };
    faults.push(match path(error) {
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
        // The library's wording lists only the first few.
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

/// Such as `entities[0].name`.
fn path(error: &ValidationError<'_>) -> String {
    let segments = error.instance_path().into_iter().map(|segment| match segment {
        LocationSegment::Property(key) => format!(".{key}"),
        LocationSegment::Index(index) => format!("[{index}]"),
    });
    let path: String = segments.collect();
    path.strip_prefix('.').unwrap_or(&path).to_owned()
}
