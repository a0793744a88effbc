//! Checks a result against its declared type, as loosely as the generated Rust types decode it.
//!
//! Several variants of a union often check the same part of a value against the same named shape. Those verdicts are
//! cached, since otherwise each level of nesting would multiply the work.

use std::collections::HashMap;
use std::rc::Rc;

use serde::Deserialize;
use serde_json::Value;

#[cfg(test)]
mod tests;

/// Far more than a JSON value can nest, so only a cycle of references meets it.
const MAX_DEPTH: usize = 512;
/// A verdict that took fewer steps than this is cheaper to compute again than to cache.
const STEPS_WORTH_KEEPING: u64 = 32;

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
enum PathSegment<'a> {
    Key(&'a str),
    Index(usize),
}

/// The first place where a value differs from its shape.
pub(crate) struct ShapeMismatch {
    pub path: String,
    pub message: String,
}

/// Checks `value`, and on success drops each `null` that stands for an absent optional field.
pub(crate) fn conform(value: &mut Value, shape: &Shape, named: &[Shape]) -> Result<(), ShapeMismatch> {
    let nulls = Check::new(named).value(value, shape, 0).map_err(|failure| failure.describe())?;
    drop_nulls(value, &nulls);
    Ok(())
}

/// Where a value has a `null` in place of an absent optional field. In an `Rc`, so that cached verdicts are cheap to
/// clone.
type Nulls = Option<Rc<Vec<Stray>>>;

enum Stray {
    Field(String),
    InField(String, Nulls),
    InItem(usize, Nulls),
}

fn drop_nulls(value: &mut Value, nulls: &Nulls) {
    for stray in nulls.iter().flat_map(|strays| strays.iter()) {
        match (stray, &mut *value) {
            (Stray::Field(key), Value::Object(fields)) => drop(fields.shift_remove(key)),
            (Stray::InField(key, inner), value) => value.get_mut(key).into_iter().for_each(|it| drop_nulls(it, inner)),
            (Stray::InItem(index, inner), value) => {
                value.get_mut(index).into_iter().for_each(|it| drop_nulls(it, inner))
            }
            (Stray::Field(_), _) => {}
        }
    }
}

type Verdict<'a> = Result<Nulls, Failure<'a>>;

struct Check<'a> {
    named: &'a [Shape],
    /// Cached verdicts, keyed by a value's address and a named shape's index. Only a union checks a value twice, so
    /// they are dropped when the outermost union is done.
    verdicts: HashMap<(*const Value, usize), Verdict<'a>>,
    open_unions: usize,
    steps: u64,
}

#[derive(Clone)]
struct Failure<'a> {
    /// The path to the mismatch, innermost step first.
    path: Vec<PathSegment<'a>>,
    expected: &'static str,
    found: Option<&'a Value>,
}

impl<'a> Check<'a> {
    fn new(named: &'a [Shape]) -> Self {
        Self { named, verdicts: HashMap::new(), open_unions: 0, steps: 0 }
    }

    fn value(&mut self, value: &'a Value, shape: &'a Shape, depth: usize) -> Verdict<'a> {
        self.steps += 1;
        if depth > MAX_DEPTH {
            return Ok(None);
        }
        let expected = |expected| Err(Failure::new(expected, Some(value)));
        match (shape, value) {
            (Shape::Scalar(scalar), _) if scalar.fits(value) => Ok(None),
            (Shape::Scalar(scalar), _) => expected(scalar.name()),
            (Shape::Ref { r#ref }, _) => self.reference(value, *r#ref, depth),
            (Shape::Union { union }, _) => {
                self.open_unions += 1;
                let verdict = self.union(value, union, depth);
                self.open_unions -= 1;
                if self.open_unions == 0 && !self.verdicts.is_empty() {
                    self.verdicts = HashMap::new();
                }
                verdict
            }
            (Shape::Array { array }, Value::Array(items)) => self.items(items, std::iter::repeat(&**array), depth),
            (Shape::Tuple { tuple }, Value::Array(items)) if items.len() == tuple.len() => {
                self.items(items, tuple.iter(), depth)
            }
            (Shape::Object { object, rest }, Value::Object(fields)) => {
                let mut strays = Vec::new();
                for (key, shape, required) in object {
                    strays.extend(self.field(key, fields.get(key), shape, *required, depth)?);
                }
                if let Some(rest) = rest {
                    for (key, field) in fields.iter().filter(|(key, _)| object.iter().all(|(named, ..)| named != *key))
                    {
                        strays.extend(self.field(key, Some(field), rest, true, depth)?);
                    }
                }
                Ok(shared(strays))
            }
            (Shape::Array { .. }, _) => expected("an array"),
            (Shape::Tuple { .. }, _) => expected("an array of the declared length"),
            (Shape::Object { .. }, _) => expected("an object"),
        }
    }

    fn reference(&mut self, value: &'a Value, index: usize, depth: usize) -> Verdict<'a> {
        let Some(shape) = self.named.get(index) else { return Ok(None) };
        let (key, before) = ((std::ptr::from_ref(value), index), self.steps);
        if let Some(verdict) = self.verdicts.get(&key) {
            return verdict.clone();
        }
        let verdict = self.value(value, shape, depth + 1);
        if self.open_unions > 0 && self.steps - before >= STEPS_WORTH_KEEPING {
            self.verdicts.insert(key, verdict.clone());
        }
        verdict
    }

    fn items(&mut self, items: &'a [Value], shapes: impl Iterator<Item = &'a Shape>, depth: usize) -> Verdict<'a> {
        let mut strays = Vec::new();
        for (index, (item, shape)) in items.iter().zip(shapes).enumerate() {
            let nulls =
                self.value(item, shape, depth + 1).map_err(|failure| failure.under(PathSegment::Index(index)))?;
            if nulls.is_some() {
                strays.push(Stray::InItem(index, nulls));
            }
        }
        Ok(shared(strays))
    }

    fn field(
        &mut self,
        key: &'a str,
        field: Option<&'a Value>,
        shape: &'a Shape,
        required: bool,
        depth: usize,
    ) -> Result<Option<Stray>, Failure<'a>> {
        let Some(field) = field else {
            return if required { Err(Failure::new("a value", None).under(PathSegment::Key(key))) } else { Ok(None) };
        };
        match self.value(field, shape, depth + 1) {
            Ok(nulls) => Ok(nulls.is_some().then(|| Stray::InField(key.to_owned(), nulls))),
            Err(_) if field.is_null() && !required => Ok(Some(Stray::Field(key.to_owned()))),
            Err(failure) => Err(failure.under(PathSegment::Key(key))),
        }
    }

    fn union(&mut self, value: &'a Value, variants: &'a [Shape], depth: usize) -> Verdict<'a> {
        let mut fit_without_nulls = None;
        let mut deepest = Failure::new("one of the declared types", Some(value));
        for variant in variants {
            match self.value(value, variant, depth + 1) {
                Ok(None) => return Ok(None),
                Ok(nulls) => fit_without_nulls = fit_without_nulls.or(nulls),
                Err(failure) if failure.path.len() > deepest.path.len() => deepest = failure,
                Err(_) => {}
            }
        }
        fit_without_nulls.map(Some).ok_or(deepest)
    }
}

fn shared(strays: Vec<Stray>) -> Nulls {
    (!strays.is_empty()).then(|| Rc::new(strays))
}

/// One key, as a step of a JSON pointer.
pub(crate) fn pointer_step(key: &str) -> String {
    format!("/{}", key.replace('~', "~0").replace('/', "~1"))
}

impl<'a> Failure<'a> {
    fn new(expected: &'static str, found: Option<&'a Value>) -> Self {
        Self { path: Vec::new(), expected, found }
    }

    fn under(mut self, step: PathSegment<'a>) -> Self {
        self.path.push(step);
        self
    }

    fn describe(&self) -> ShapeMismatch {
        let mut path = String::new();
        for step in self.path.iter().rev() {
            match step {
                PathSegment::Key(key) if path.is_empty() => path.push_str(key),
                PathSegment::Key(key) => path.push_str(&format!(".{key}")),
                PathSegment::Index(index) => path.push_str(&format!("[{index}]")),
            }
        }
        let found = self.found.map_or("nothing", type_name);
        ShapeMismatch { path, message: format!("expected {}, found {found}", self.expected) }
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
