//! The shape of one result, in a bounded number of steps.

use serde::de::IgnoredAny;
use serde_json::{Map, Value};

use super::keys;
use super::shape::{Kind, MAX_DEPTH, MAX_FIELDS, Shape};

/// How many of an array's items or a map's values are looked at, evenly spread.
const MAX_MEMBERS: usize = 100;
/// After this many values have been visited, only the first member of each further array or map is sampled.
const MAX_STEPS: usize = 20_000;
/// After this many, any further array or object is typed as any JSON.
const LAST_STEP: usize = 2 * MAX_STEPS;
/// A larger integer would lose digits in an `f64`.
const MAX_EXACT: u64 = 1 << 53;

pub(super) fn shape_of(value: &Value) -> Shape {
    Walk { steps: 0 }.shape(value, "", 0)
}

/// The shape of the rows of a table, whose keys are the cells of its first line.
pub(super) fn shape_of_table(table: &Value) -> Shape {
    let rows = table.as_array().into_iter().flatten().take(MAX_MEMBERS).filter_map(Value::as_object);
    if !keys::is_header_data(&Vec::from_iter(rows)) {
        return shape_of(table);
    }
    let row = Shape { values: Some(Box::new(Shape::of(Kind::String))), ..Shape::of(Kind::Object) };
    Shape { items: Some(Box::new(row)), ..Shape::of(Kind::Array) }
}

/// The object or array that a string holds.
pub(super) fn json_in_text(value: &Value) -> Option<Value> {
    serde_json::from_str(like_json(value)?).ok()
}

/// Like [`json_in_text`], without the memory that the parsed value takes.
pub(super) fn is_json_in_text(value: &Value) -> bool {
    like_json(value).is_some_and(|text| serde_json::from_str::<IgnoredAny>(text).is_ok())
}

/// Whether a value is `[]` or `{}`. Python prints these as JSON does, so they don't show which of the two a tool sends.
pub(super) fn is_empty(value: &Value) -> bool {
    value.as_array().is_some_and(Vec::is_empty) || value.as_object().is_some_and(Map::is_empty)
}

fn like_json(value: &Value) -> Option<&str> {
    value.as_str().filter(|text| text.trim_start().starts_with(['{', '[']))
}

struct Walk {
    steps: usize,
}

impl Walk {
    /// `name` is the field that holds `value`, or is empty.
    fn shape(&mut self, value: &Value, name: &str, depth: usize) -> Shape {
        self.steps += 1;
        match value {
            Value::Null => Shape::of(Kind::Null),
            Value::Bool(_) => Shape::of(Kind::Boolean),
            Value::String(_) => Shape::of(Kind::String),
            Value::Number(number) => {
                let whole = number.as_u64().or(number.as_i64().map(i64::unsigned_abs));
                Shape::of(if whole.is_some_and(|whole| whole > MAX_EXACT) { Kind::Any } else { Kind::Number })
            }
            _ if depth >= MAX_DEPTH || self.steps > LAST_STEP => Shape::of(Kind::Any),
            Value::Array(items) => Shape { items: Some(self.members(items.iter(), depth)), ..Shape::of(Kind::Array) },
            Value::Object(object) => self.object(object, name, depth),
        }
    }

    fn object(&mut self, object: &Map<String, Value>, name: &str, depth: usize) -> Shape {
        let mut shape = Shape::of(Kind::Object);
        if object.len() > MAX_FIELDS || keys::is_map(object, name) {
            shape.values = Some(self.members(object.values(), depth));
            return shape;
        }
        for (key, value) in object {
            if keys::is_field_name(key) {
                shape.fields.insert(key.clone(), self.shape(value, key, depth + 1));
            } else {
                shape.open = true;
            }
        }
        shape
    }

    fn members<'a>(&mut self, members: impl ExactSizeIterator<Item = &'a Value>, depth: usize) -> Box<Shape> {
        let stride = members.len().div_ceil(MAX_MEMBERS).max(1);
        let mut merged = Box::<Shape>::default();
        for member in members.step_by(stride) {
            merged.merge(self.shape(member, "", depth + 1));
            if self.steps > MAX_STEPS {
                break;
            }
        }
        merged
    }
}
