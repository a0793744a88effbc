//! The shape of a JSON value in a few words, for a reader who can't be shown all of it.
//!
//! The value may be large and comes from a script, so no tree of it is built. Each level is read as raw text, of which
//! only the first members are kept.

use std::collections::BTreeSet;
use std::fmt;

use serde::de::{Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;

/// How many items of a list, and how many keys of an object, are looked at.
const SAMPLED: usize = 24;
const DEEPEST: usize = 5;
const LONGEST_KEY: usize = 40;
const LONGEST_OUTLINE: usize = 800;

/// Describes a value much as TypeScript would, as in `{ rows: Array(5000) of { id: number, tags?: Array of string } }`.
pub(crate) fn outline(value: &RawValue) -> String {
    let shape = Shape::of(&[value], DEEPEST);
    let mut ever_shorter = (1..=DEEPEST).rev().map(|depth| shape.describe(depth));
    ever_shorter.find(|text| text.len() <= LONGEST_OUTLINE).unwrap_or_else(|| {
        let text = shape.describe(1);
        format!("{}...", &text[..text.floor_char_boundary(LONGEST_OUTLINE)])
    })
}

/// What several values that stand in the same place have been seen to be.
#[derive(Default)]
struct Shape {
    /// The scalars, and the arrays and objects that were not looked into.
    names: BTreeSet<&'static str>,
    array: Option<ArrayShape>,
    object: Option<ObjectShape>,
}

struct ArrayShape {
    /// Given only if there is just one array.
    length: Option<usize>,
    items: Box<Shape>,
}

struct ObjectShape {
    fields: Vec<Field>,
    /// At least this many keys are not among `fields`.
    left_out: usize,
}

struct Field {
    key: String,
    is_optional: bool,
    shape: Shape,
}

impl Shape {
    fn of(values: &[&RawValue], depth: usize) -> Self {
        let (mut shape, mut arrays, mut objects) = (Self::default(), Vec::new(), Vec::new());
        for value in values {
            let text = value.get();
            let name = match text.as_bytes().first() {
                Some(b'[') => "Array",
                Some(b'{') => "object",
                Some(b'"') => "string",
                Some(b't' | b'f') => "boolean",
                Some(b'n') => "null",
                _ => "number",
            };
            let is_opened = depth > 0 && matches!(name, "Array" | "object");
            match is_opened.then(|| serde_json::from_str::<Members<'_>>(text)) {
                Some(Ok(members)) if name == "Array" => arrays.push(members),
                Some(Ok(members)) => objects.push(members),
                _ => _ = shape.names.insert(name),
            }
        }
        shape.array = (!arrays.is_empty()).then(|| ArrayShape::of(&arrays, depth - 1));
        shape.object = (!objects.is_empty()).then(|| ObjectShape::of(&objects, depth - 1));
        shape
    }

    fn describe(&self, depth: usize) -> String {
        let array = self.array.iter().map(|array| array.describe(depth));
        let object = self.object.iter().map(|object| object.describe(depth));
        let names = self.names.iter().map(|name| (*name).to_owned());
        Vec::from_iter(object.chain(names).chain(array)).join(" | ")
    }
}

impl ArrayShape {
    fn of(arrays: &[Members<'_>], depth: usize) -> Self {
        let items = arrays.iter().flat_map(|array| &array.first).map(|(_, item)| *item).take(SAMPLED);
        let length = (arrays.len() == 1).then_some(arrays[0].count);
        Self { length, items: Box::new(Shape::of(&Vec::from_iter(items), depth)) }
    }

    fn describe(&self, depth: usize) -> String {
        let name = self.length.map_or_else(|| "Array".to_owned(), |length| format!("Array({length})"));
        match depth.checked_sub(1).map(|depth| self.items.describe(depth)) {
            Some(items) if !items.is_empty() => format!("{name} of {items}"),
            _ => name,
        }
    }
}

impl ObjectShape {
    fn of(objects: &[Members<'_>], depth: usize) -> Self {
        let mut by_key = Vec::<(&str, Vec<&RawValue>)>::new();
        for (key, value) in objects.iter().flat_map(|object| &object.first) {
            match by_key.iter().position(|(known, _)| known == key) {
                Some(at) => by_key[at].1.push(value),
                None => by_key.push((key, vec![value])),
            }
        }
        let key_count = objects.iter().map(|object| object.count).fold(by_key.len(), usize::max);
        let fields = by_key.iter().take(SAMPLED).map(|(key, values)| Field {
            key: shown_key(key),
            is_optional: values.len() < objects.len(),
            shape: Shape::of(values, depth),
        });
        Self { fields: fields.collect(), left_out: key_count.saturating_sub(SAMPLED) }
    }

    fn describe(&self, depth: usize) -> String {
        let Some(depth) = depth.checked_sub(1) else { return "object".to_owned() };
        let fields = self.fields.iter().map(|Field { key, is_optional, shape }| {
            format!("{key}{}: {}", if *is_optional { "?" } else { "" }, shape.describe(depth))
        });
        let more = (self.left_out > 0).then(|| format!("and {} more keys", self.left_out));
        let members = Vec::from_iter(fields.chain(more));
        if members.is_empty() { "{}".to_owned() } else { format!("{{ {} }}", members.join(", ")) }
    }
}

/// A key as it is, if it is a plain name. Any other is quoted, with line ends and the like spelled out.
fn shown_key(key: &str) -> String {
    let start = &key[..key.floor_char_boundary(LONGEST_KEY)];
    let is_name = !start.is_empty() && start.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    let shown = if is_name { start.to_owned() } else { format!("{start:?}") };
    shown + if start.len() < key.len() { "..." } else { "" }
}

/// The first members of an array or an object, and how many it has. An array's members have empty keys.
#[derive(Default)]
struct Members<'a> {
    first: Vec<(String, &'a RawValue)>,
    count: usize,
}

impl<'a> Members<'a> {
    fn add(&mut self, key: String, value: &'a RawValue) {
        self.count += 1;
        if self.count <= SAMPLED {
            self.first.push((key, value));
        }
    }
}

impl<'a> Deserialize<'a> for Members<'a> {
    fn deserialize<D: Deserializer<'a>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Self::default())
    }
}

impl<'a> Visitor<'a> for Members<'a> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an array or an object")
    }

    fn visit_seq<A: SeqAccess<'a>>(mut self, mut items: A) -> Result<Self, A::Error> {
        while let Some(item) = items.next_element()? {
            self.add(String::new(), item);
        }
        Ok(self)
    }

    fn visit_map<A: MapAccess<'a>>(mut self, mut fields: A) -> Result<Self, A::Error> {
        while let Some((key, value)) = fields.next_entry()? {
            self.add(key, value);
        }
        Ok(self)
    }
}
