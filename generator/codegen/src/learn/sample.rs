//! The shape of one result, in a bounded number of steps.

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

/// A result that is a string which holds an object or array counts as that JSON.
pub(super) fn shape_of_result(result: &Value) -> Shape {
    let text = result.as_str().filter(|text| text.trim_start().starts_with(['{', '[']));
    let parsed: Option<Value> = text.and_then(|text| serde_json::from_str(text).ok());
    Walk { steps: 0 }.shape(parsed.as_ref().unwrap_or(result), "", 0)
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
