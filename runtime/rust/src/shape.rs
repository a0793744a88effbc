//! Checks a result against its declared type, as loosely as the generated Rust types decode it.

use serde::Deserialize;
use serde_json::Value;

/// Far more than a JSON value can nest, so only a cycle of references meets it.
const MAX_DEPTH: usize = 512;

#[derive(Deserialize)]
#[serde(untagged)]
pub(crate) enum Shape {
    Scalar(Scalar),
    Object { object: Vec<(String, Shape, bool)>, rest: Option<Box<Shape>> },
    Array { array: Box<Shape> },
    Tuple { tuple: Vec<Shape> },
    Union { union: Vec<Shape> },
    Ref { r#ref: usize },
}

#[derive(Deserialize, Clone, Copy)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Scalar {
    Any,
    String,
    Number,
    Integer,
    Boolean,
    Null,
}

#[derive(Clone, Copy)]
enum Step<'a> {
    Key(&'a str),
    Index(usize),
}

/// The first place where a value differs from its shape.
pub(crate) struct Misfit {
    pub path: String,
    pub message: String,
}

/// Checks `value`, and on success drops each `null` that stands for an absent optional field.
pub(crate) fn conform(value: &mut Value, shape: &Shape, named: &[Shape]) -> Result<(), Misfit> {
    let mut check = Check { named, path: Vec::new(), stray_nulls: Vec::new() };
    check.value(value, shape, 0).map_err(|failure| failure.describe())?;
    for (parent, key) in check.stray_nulls {
        if let Some(Value::Object(fields)) = value.pointer_mut(&parent) {
            fields.shift_remove(&key);
        }
    }
    Ok(())
}

struct Check<'a> {
    named: &'a [Shape],
    path: Vec<Step<'a>>,
    /// The JSON pointer of an object, and the key to drop from it.
    stray_nulls: Vec<(String, String)>,
}

struct Failure<'a> {
    path: Vec<Step<'a>>,
    expected: &'static str,
    found: Option<&'a Value>,
}

impl<'a> Check<'a> {
    fn value(&mut self, value: &'a Value, shape: &'a Shape, depth: usize) -> Result<(), Failure<'a>> {
        if depth > MAX_DEPTH {
            return Ok(());
        }
        match (shape, value) {
            (Shape::Scalar(scalar), _) if scalar.fits(value) => Ok(()),
            (Shape::Scalar(scalar), _) => Err(self.failure(scalar.name(), Some(value))),
            (Shape::Ref { r#ref }, _) => {
                self.named.get(*r#ref).map_or(Ok(()), |shape| self.value(value, shape, depth + 1))
            }
            (Shape::Union { union }, _) => self.union(value, union, depth),
            (Shape::Array { array }, Value::Array(items)) => items
                .iter()
                .enumerate()
                .try_for_each(|(index, item)| self.child(Step::Index(index), item, array, depth)),
            (Shape::Tuple { tuple }, Value::Array(items)) if items.len() == tuple.len() => items
                .iter()
                .zip(tuple)
                .enumerate()
                .try_for_each(|(index, (item, shape))| self.child(Step::Index(index), item, shape, depth)),
            (Shape::Object { object, rest }, Value::Object(fields)) => {
                for (key, shape, required) in object {
                    self.field(key, fields.get(key), shape, *required, depth)?;
                }
                let Some(rest) = rest else { return Ok(()) };
                fields
                    .iter()
                    .filter(|(key, _)| object.iter().all(|(named, ..)| named != *key))
                    .try_for_each(|(key, field)| self.child(Step::Key(key), field, rest, depth))
            }
            (Shape::Array { .. }, _) => Err(self.failure("an array", Some(value))),
            (Shape::Tuple { .. }, _) => Err(self.failure("an array of the declared length", Some(value))),
            (Shape::Object { .. }, _) => Err(self.failure("an object", Some(value))),
        }
    }

    fn child(&mut self, step: Step<'a>, value: &'a Value, shape: &'a Shape, depth: usize) -> Result<(), Failure<'a>> {
        self.path.push(step);
        let checked = self.value(value, shape, depth + 1);
        self.path.pop();
        checked
    }

    fn field(
        &mut self,
        key: &'a str,
        field: Option<&'a Value>,
        shape: &'a Shape,
        required: bool,
        depth: usize,
    ) -> Result<(), Failure<'a>> {
        match field {
            None if required => {
                let mut failure = self.failure("a value", None);
                failure.path.push(Step::Key(key));
                Err(failure)
            }
            None => Ok(()),
            Some(field) => match self.child(Step::Key(key), field, shape, depth) {
                Err(_) if field.is_null() && !required => {
                    self.stray_nulls.push((self.pointer(), key.to_owned()));
                    Ok(())
                }
                checked => checked,
            },
        }
    }

    fn union(&mut self, value: &'a Value, variants: &'a [Shape], depth: usize) -> Result<(), Failure<'a>> {
        let before = self.stray_nulls.len();
        let mut fit_without_nulls = None;
        let mut deepest = self.failure("one of the declared types", Some(value));
        for variant in variants {
            let checked = self.value(value, variant, depth + 1);
            let dropped = self.stray_nulls.split_off(before);
            match checked {
                Ok(()) if dropped.is_empty() => return Ok(()),
                Ok(()) => fit_without_nulls = fit_without_nulls.or(Some(dropped)),
                Err(failure) if failure.path.len() > deepest.path.len() => deepest = failure,
                Err(_) => {}
            }
        }
        self.stray_nulls.extend(fit_without_nulls.ok_or(deepest)?);
        Ok(())
    }

    fn failure(&self, expected: &'static str, found: Option<&'a Value>) -> Failure<'a> {
        Failure { path: self.path.clone(), expected, found }
    }

    fn pointer(&self) -> String {
        self.path
            .iter()
            .map(|step| match step {
                Step::Key(key) => pointer_step(key),
                Step::Index(index) => format!("/{index}"),
            })
            .collect()
    }
}

/// One key, as a step of a JSON pointer.
pub(crate) fn pointer_step(key: &str) -> String {
    format!("/{}", key.replace('~', "~0").replace('/', "~1"))
}

impl Failure<'_> {
    fn describe(&self) -> Misfit {
        let mut path = String::new();
        for step in &self.path {
            match step {
                Step::Key(key) if path.is_empty() => path.push_str(key),
                Step::Key(key) => path.push_str(&format!(".{key}")),
                Step::Index(index) => path.push_str(&format!("[{index}]")),
            }
        }
        let found = self.found.map_or("nothing", type_name);
        Misfit { path, message: format!("expected {}, found {found}", self.expected) }
    }
}

pub(crate) fn type_name(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "a boolean",
        Value::Number(_) => "a number",
        Value::String(_) => "a string",
        Value::Array(_) => "an array",
        Value::Object(_) => "an object",
    }
}

impl Scalar {
    fn fits(self, value: &Value) -> bool {
        match self {
            Self::Any => true,
            Self::String => value.is_string(),
            Self::Number => value.is_number(),
            Self::Integer => value.as_f64().is_some_and(|number| number.fract() == 0.0),
            Self::Boolean => value.is_boolean(),
            Self::Null => value.is_null(),
        }
    }

    fn name(self) -> &'static str {
        match self {
            Self::Any => "any value",
            Self::String => "a string",
            Self::Number => "a number",
            Self::Integer => "an integer",
            Self::Boolean => "a boolean",
            Self::Null => "null",
        }
    }
}
