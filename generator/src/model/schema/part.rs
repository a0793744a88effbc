//! Subschemas, and the expansion of `$ref` and `allOf` into a flat list of them.

use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};

use percent_encoding::percent_decode_str;
use serde_json::{Map, Value};

use crate::model::diagnostic::Warning;

/// Keywords that split a type into alternatives, in the order in which they are taken.
pub(super) const SPLITS: [&str; 3] = ["nullable", "oneOf", "anyOf"];

/// Keywords that shape a type. `required` only refines one.
const SHAPING: [&str; 8] =
    ["type", "enum", "const", "properties", "additionalProperties", "patternProperties", "items", "prefixItems"];

/// One subschema that a value must satisfy.
#[derive(Debug, Clone)]
pub(super) struct Part<'a> {
    pub schema: &'a Value,
    pub pointer: String,
    /// The enclosing schema with an `$id`, against which `#` resolves.
    base: &'a Value,
    /// The definition through which this was reached.
    pub definition: Option<String>,
    /// How many of [`SPLITS`] have been dealt with.
    pub splits_done: usize,
}

impl<'a> Part<'a> {
    pub fn root(schema: &'a Value, pointer: &str) -> Self {
        Self { schema, pointer: pointer.to_owned(), base: schema, definition: None, splits_done: 0 }
    }

    pub fn get(&self, keyword: &str) -> Option<&'a Value> {
        self.schema.get(keyword)
    }

    fn below(&self, key: &str, schema: &'a Value) -> Self {
        let pointer = format!("{}/{}", self.pointer, key.replace('~', "~0").replace('/', "~1"));
        let base = if resource_id(schema).is_some() { schema } else { self.base };
        Self { base, pointer, ..Self::root(schema, "") }
    }

    pub fn child(&self, key: &str) -> Option<Self> {
        self.get(key).map(|schema| self.below(key, schema))
    }

    /// The subschemas in the array under `keyword`.
    pub fn list(&self, keyword: &str) -> Vec<Self> {
        let Some((parent, Value::Array(list))) = self.child(keyword).zip(self.get(keyword)) else {
            return Vec::new();
        };
        list.iter().enumerate().map(|(at, schema)| parent.below(&at.to_string(), schema)).collect()
    }

    /// The subschemas in the object under `keyword`.
    pub fn entries(&self, keyword: &str) -> Vec<(&'a str, Self)> {
        let Some((parent, Value::Object(map))) = self.child(keyword).zip(self.get(keyword)) else {
            return Vec::new();
        };
        map.iter().map(|(key, schema)| (key.as_str(), parent.below(key, schema))).collect()
    }

    /// The index in [`SPLITS`] of the next keyword to deal with.
    pub fn next_split(&self) -> Option<usize> {
        (self.splits_done..SPLITS.len()).find(|&at| match (SPLITS[at], self.get(SPLITS[at])) {
            ("nullable", value) => value == Some(&Value::Bool(true)),
            // Branches that only list `required` keys or bounds refine a type without splitting it.
            (_, Some(Value::Array(branches))) => branches.iter().any(|branch| {
                let mut keywords = SHAPING.iter().chain(&SPLITS).chain(&["$ref", "allOf"]);
                keywords.any(|keyword| branch.get(keyword).is_some())
            }),
            _ => false,
        })
    }

    /// Whether this says anything about the type, besides describing it.
    pub fn constrains(&self) -> bool {
        let shapes = |key: &String| key == "required" || SHAPING.contains(&key.as_str());
        *self.schema == false
            || self.schema.as_object().is_some_and(|schema| schema.keys().any(shapes))
            || self.next_split().is_some()
    }

    pub fn identity(&self) -> (*const Value, usize) {
        (self.schema, self.splits_done)
    }
}

fn resource_id(schema: &Value) -> Option<&str> {
    schema.get("$id")?.as_str().filter(|id| !id.starts_with('#'))
}

/// One schema, within which references resolve. Nothing is fetched.
pub(super) struct Document<'a> {
    root: Part<'a>,
    /// Subschemas by `$id` and by `#anchor`; none where a name is ambiguous.
    named: OnceCell<HashMap<String, Option<Part<'a>>>>,
}

impl<'a> Document<'a> {
    pub fn new(root: Part<'a>) -> Self {
        Self { root, named: OnceCell::new() }
    }

    /// The given parts and all that they include, each once.
    pub fn expand(&self, mut pending: Vec<Part<'a>>, warnings: &mut Vec<Warning>) -> Vec<Part<'a>> {
        let (mut parts, mut seen) = (Vec::new(), HashSet::new());
        let mut repeated = false;
        pending.reverse();
        while let Some(part) = pending.pop() {
            if !seen.insert(std::ptr::from_ref(part.schema)) {
                repeated = true;
                continue;
            }
            if !part.schema.is_object() && !part.schema.is_boolean() {
                warnings.push((part.pointer, "not a schema; any JSON is accepted here".into()));
                continue;
            }
            let inherit = |inner: Part<'a>| Part { definition: part.definition.clone(), ..inner };
            pending.extend(part.list("allOf").into_iter().rev().map(inherit));
            if let Some(reference) = part.get("$ref").or(part.get("$dynamicRef")) {
                match self.resolve(&part) {
                    Some(target) => pending.push(target),
                    None => warnings.push((
                        part.pointer.clone(),
                        format!("the reference {reference} can't be resolved within the schema, and is ignored"),
                    )),
                }
            }
            parts.push(part);
        }
        if repeated && parts.iter().all(|part| part.get("$ref").is_some() && !part.constrains()) {
            let message = "the reference leads only to itself; any JSON is accepted here";
            warnings.extend(parts.first().map(|part| (part.pointer.clone(), message.into())));
        }
        parts
    }

    fn resolve(&self, from: &Part<'a>) -> Option<Part<'a>> {
        let reference = from.get("$ref")?.as_str()?;
        let (resource, fragment) = reference.split_once('#').unwrap_or((reference, ""));
        let fragment = percent_decode_str(fragment).decode_utf8().ok()?;
        if !fragment.is_empty() && !fragment.starts_with('/') {
            return self.named(reference);
        }
        let start = match (resource, resource_id(from.base)) {
            ("", Some(id)) if from.base.pointer(&fragment).is_some() => self.named(id)?,
            ("", _) => self.root.clone(),
            _ => self.named(resource)?,
        };
        let mut steps = fragment.rsplit('/');
        let (key, parent) = (steps.next(), steps.next());
        let is_definition = matches!(parent, Some("$defs" | "definitions" | "schemas"));
        let schema = start.schema.pointer(&fragment)?;
        Some(Part {
            schema,
            pointer: format!("{}{fragment}", start.pointer),
            base: if resource_id(schema).is_some() { schema } else { start.base },
            definition: key.filter(|_| is_definition).map(|key| key.replace("~1", "/").replace("~0", "~")),
            splits_done: 0,
        })
    }

    fn named(&self, name: &str) -> Option<Part<'a>> {
        self.named.get_or_init(|| self.find_names()).get(name)?.clone()
    }

    fn find_names(&self) -> HashMap<String, Option<Part<'a>>> {
        let mut named = HashMap::new();
        let mut pending = vec![self.root.clone()];
        while let Some(part) = pending.pop() {
            let text = |keyword: &str| part.get(keyword).and_then(Value::as_str);
            let anchor = text("$anchor").map(|anchor| format!("#{anchor}"));
            for name in text("$id").map(str::to_owned).into_iter().chain(anchor) {
                named.entry(name).and_modify(|known| *known = None).or_insert_with(|| Some(part.clone()));
            }
            for (key, value) in part.schema.as_object().into_iter().flat_map(Map::iter) {
                match value {
                    _ if matches!(key.as_str(), "enum" | "const" | "default" | "examples") => {}
                    Value::Array(_) => pending.extend(part.list(key)),
                    Value::Object(_) => pending.push(part.below(key, value)),
                    _ => {}
                }
            }
        }
        named
    }
}
