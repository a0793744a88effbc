//! Subschemas, and the expansion of `$ref` and `allOf` into a flat list of them.

use std::cell::OnceCell;
use std::collections::HashSet;
use std::rc::Rc;

use serde_json::Value;

use super::references::{REFERENCES, Targets};
use crate::model::diagnostic::Warning;
use crate::model::pointer;

/// Keywords that split a type into alternatives, in the order in which they are taken.
pub(super) const SPLITS: [&str; 3] = ["nullable", "oneOf", "anyOf"];

/// Keywords that shape a type. `required` only refines one.
const SHAPING: [&str; 8] =
    ["type", "enum", "const", "properties", "additionalProperties", "patternProperties", "items", "prefixItems"];

/// Keywords that can add keys to an object.
const REFINING: [&str; 6] =
    ["then", "else", "dependencies", "dependentRequired", "dependentSchemas", "unevaluatedProperties"];

/// One subschema that a value must satisfy.
#[derive(Debug, Clone)]
pub(crate) struct Part<'a> {
    pub schema: &'a Value,
    step: Rc<PointerSegment>,
    /// The definition through which this was reached.
    pub definition: Option<String>,
    /// How many of [`SPLITS`] have been dealt with.
    pub splits_done: usize,
    /// Whether unknown constraints may apply, because its reference is dynamic or can't be resolved.
    pub uncertain: bool,
}

/// One step of a JSON pointer, linked to the step before. The root step's key is the whole pointer to the schema.
#[derive(Debug)]
struct PointerSegment {
    key: String,
    parent: Option<Rc<PointerSegment>>,
}

impl<'a> Part<'a> {
    pub fn root(schema: &'a Value, pointer: &str) -> Self {
        Self::new(schema, pointer, None)
    }

    fn new(schema: &'a Value, key: &str, parent: Option<Rc<PointerSegment>>) -> Self {
        let step = Rc::new(PointerSegment { key: key.to_owned(), parent });
        Self { schema, step, definition: None, splits_done: 0, uncertain: false }
    }

    pub fn pointer(&self) -> String {
        let steps =
            std::iter::successors(Some(&self.step), |step| step.parent.as_ref()).map(|step| match step.parent {
                Some(_) => pointer::step(&step.key),
                None => step.key.clone(),
            });
        Vec::from_iter(steps).into_iter().rev().collect()
    }

    /// This subschema's key, if it is directly under one of `keywords`.
    pub fn key_in(&self, keywords: &[&str]) -> Option<String> {
        keywords.contains(&self.step.parent.as_ref()?.key.as_str()).then(|| self.step.key.clone())
    }

    pub fn get(&self, keyword: &str) -> Option<&'a Value> {
        // Most schemas have only a few keywords, and scanning them is quicker than hashing the key.
        match self.schema.as_object()? {
            few if few.len() <= 16 => few.iter().find_map(|(key, value)| (key == keyword).then_some(value)),
            many => many.get(keyword),
        }
    }

    pub fn text(&self, keyword: &str) -> Option<&'a str> {
        self.get(keyword)?.as_str()
    }

    pub fn required(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.get("required").and_then(Value::as_array).into_iter().flatten().filter_map(Value::as_str)
    }

    /// The keyword by which this refers to another schema, and its value.
    pub fn reference(&self) -> Option<(&'static str, &'a Value)> {
        REFERENCES.into_iter().find_map(|keyword| Some((keyword, self.get(keyword)?)))
    }

    fn below(&self, key: &str, schema: &'a Value) -> Self {
        Self::new(schema, key, Some(self.step.clone()))
    }

    /// What is under a key of an object, or an index of an array.
    pub fn child(&self, key: &str) -> Option<Self> {
        let schema = self.get(key).or_else(|| self.schema.get(key.parse::<usize>().ok()?))?;
        Some(self.below(key, schema))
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
        (self.splits_done..SPLITS.len()).find(|&at| self.splits_by(SPLITS[at]))
    }

    fn splits_by(&self, keyword: &str) -> bool {
        match (keyword, self.get(keyword)) {
            ("nullable", value) => value == Some(&Value::Bool(true)),
            // Branches that only list `required` keys or bounds refine a type without splitting it.
            (_, Some(Value::Array(branches))) => branches.iter().any(|branch| {
                let mut keywords = SHAPING.iter().chain(&SPLITS).chain(&REFERENCES).chain(&["allOf"]);
                allows_nothing(branch) || keywords.any(|keyword| branch.get(keyword).is_some())
            }),
            _ => false,
        }
    }

    /// The alternatives that don't split the type.
    pub fn refinements(&self) -> impl Iterator<Item = Self> {
        ["oneOf", "anyOf"].into_iter().filter(|key| !self.splits_by(key)).flat_map(|key| self.list(key))
    }

    /// The subschemas that hold for only some of the values.
    pub fn conditions(&self) -> Vec<Self> {
        let branches = ["if", "then", "else"].into_iter().filter_map(|keyword| self.child(keyword));
        let dependent = ["dependentSchemas", "dependencies"].into_iter().flat_map(|keyword| self.entries(keyword));
        let dependent = dependent.map(|(_, part)| part).filter(|part| part.schema.is_object());
        branches.chain(dependent).chain(self.refinements()).collect()
    }

    pub fn allows_nothing(&self) -> bool {
        allows_nothing(self.schema)
    }

    /// Whether this says anything about the type, besides describing it.
    pub fn constrains(&self) -> bool {
        let shapes = |(key, value): (&String, &Value)| {
            SHAPING.contains(&key.as_str()) || (REFINING.contains(&key.as_str()) && *value != false)
        };
        self.uncertain
            || self.required().next().is_some()
            || self.allows_nothing()
            || self.schema.as_object().is_some_and(|schema| schema.iter().any(shapes))
            || self.next_split().is_some()
            || self.refinements().any(|branch| branch.get("required").is_some())
    }

    /// The cost of reading this subschema once, in steps.
    pub fn steps(&self) -> usize {
        let keywords = self.schema.as_object().map_or(0, |schema| schema.len());
        1 + keywords / 16 + self.refinements().count()
    }

    pub fn identity(&self) -> (*const Value, usize) {
        (self.schema, self.splits_done)
    }

    /// Warns of each keyword whose value has the wrong form.
    fn check(&self, warnings: &mut Vec<Warning>) {
        for (keyword, value) in self.schema.as_object().into_iter().flatten() {
            let (fits, form) = match keyword.as_str() {
                "properties" | "patternProperties" => (value.is_object(), "an object"),
                "required" | "enum" | "prefixItems" | "allOf" | "anyOf" | "oneOf" => (value.is_array(), "an array"),
                _ => continue,
            };
            // Servers in Go write null for an empty list or map.
            if !fits && !value.is_null() {
                warnings.push((self.pointer(), format!("`{keyword}` is not {form}, and is ignored")));
            }
        }
    }
}

/// Zod writes `{"not": {}}` for `undefined`, as one branch of an optional value.
fn allows_nothing(schema: &Value) -> bool {
    let allows_all = |schema: &Value| *schema == true || schema.as_object().is_some_and(|keys| keys.is_empty());
    *schema == false || schema.get("not").is_some_and(allows_all)
}

/// One schema, within which references resolve.
pub(crate) struct Document<'a> {
    root: Part<'a>,
    targets: OnceCell<Targets<'a>>,
}

impl<'a> Document<'a> {
    pub fn new(root: Part<'a>) -> Self {
        Self { root, targets: OnceCell::new() }
    }

    /// What the reference in `part` points to.
    pub fn resolve(&self, part: &Part<'a>) -> Option<Part<'a>> {
        self.targets.get_or_init(|| Targets::of(&self.root)).resolve(part)
    }

    /// The given parts and all that they include, each once.
    pub fn expand(&self, mut pending: Vec<Part<'a>>, warnings: &mut Vec<Warning>) -> Vec<Part<'a>> {
        let (mut parts, mut seen) = (Vec::new(), HashSet::new());
        let mut repeated = false;
        pending.reverse();
        while let Some(mut part) = pending.pop() {
            if !seen.insert(std::ptr::from_ref(part.schema)) {
                repeated = true;
                continue;
            }
            if !part.schema.is_object() && !part.schema.is_boolean() {
                warnings.push((part.pointer(), "not a schema; any JSON is accepted here".into()));
                continue;
            }
            part.check(warnings);
            let inherit = |inner: Part<'a>| Part { definition: part.definition.clone(), ..inner };
            pending.extend(part.list("allOf").into_iter().rev().map(inherit));
            if let Some((keyword, reference)) = part.reference() {
                part.uncertain = keyword != "$ref";
                match self.resolve(&part) {
                    Some(target) => pending.push(target),
                    None => {
                        let message =
                            format!("the reference {reference} can't be resolved within the schema, and is ignored");
                        warnings.push((part.pointer(), message));
                        part.uncertain = true;
                    }
                }
            }
            parts.push(part);
        }
        if repeated && parts.iter().all(|part| part.get("$ref").is_some() && !part.constrains()) {
            let message = "the reference leads only to itself; any JSON is accepted here";
            warnings.extend(parts.first().map(|part| (part.pointer(), message.into())));
        }
        parts
    }
}
