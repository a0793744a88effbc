//! `type`, `enum` and `const`.

use std::collections::HashSet;

use indexmap::IndexSet;
use serde_json::Value;

use super::{BYTES_PER_STEP, Job, Reader, Role};
use crate::model::graph::{Kind, Node};

const TYPES: [&str; 7] = ["object", "array", "string", "number", "integer", "boolean", "null"];

/// Keywords that say what is inside an object or an array.
const CONTENTS: [&str; 5] = ["properties", "additionalProperties", "patternProperties", "items", "prefixItems"];

impl<'a> Reader<'a, '_> {
    /// The type of parts that have no alternatives left.
    pub(super) fn plain_kind(&mut self, job: &Job<'a>) -> Kind {
        let declared = self.declared_types(job);
        let has_contents = job.parts.iter().any(|part| CONTENTS.iter().any(|key| part.get(key).is_some()));
        let mut types = declared.clone().unwrap_or(TYPES.to_vec());
        let mut kinds = if job.place.arguments {
            types.retain(|name| *name == "object");
            types.iter().map(|_| self.object(job)).collect()
        } else if let Some(values) = self.listed_values(job) {
            self.literals(job, &values, &types)
        } else if declared.is_none() && !has_contents {
            return Kind::Any;
        } else {
            if types.contains(&"number") {
                types.retain(|name| *name != "integer");
            }
            types.iter().map(|name| self.kind_named(job, name)).collect()
        };
        // A branch of a union may contradict the keywords beside the union. That only rules out the branch, and needs
        // no warning.
        let in_union = job.parts.len() > 1 && job.parts.iter().any(|part| part.splits_done > 0);
        if let Some(part) = job.parts.first().filter(|_| kinds.is_empty() && !job.place.arguments && !in_union) {
            self.warn(part, "the declared types and values contradict each other; any JSON is accepted here".into());
            return Kind::Any;
        }
        match kinds.len() {
            1 => kinds.remove(0),
            _ => {
                let mut positions = self.graph[job.id].positions.take();
                let members = kinds.into_iter().map(|kind| {
                    let positions = positions.take_if(|_| matches!(kind, Kind::Array(_)));
                    self.graph.add(Node { kind, positions, ..Node::default() })
                });
                Kind::Union(members.collect())
            }
        }
    }

    fn kind_named(&mut self, job: &Job<'a>, name: &str) -> Kind {
        match name {
            "object" => self.object(job),
            "array" => self.array(job),
            "string" => Kind::String,
            "number" => Kind::Number,
            "integer" => Kind::Integer,
            "boolean" => Kind::Boolean,
            _ => Kind::Null,
        }
    }

    /// The types that every `type` allows; none if no part has a valid one.
    fn declared_types(&mut self, job: &Job<'a>) -> Option<Vec<&'static str>> {
        let mut allowed: Option<Vec<&str>> = None;
        for part in &job.parts {
            let Some(declared) = part.get("type") else { continue };
            let names = declared.as_array().map_or(std::slice::from_ref(declared), Vec::as_slice);
            if names.is_empty() || !names.iter().all(|name| TYPES.iter().any(|known| name == known)) {
                self.warn(part, format!("{declared} is not a JSON Schema type, and is ignored"));
                continue;
            }
            let lists = |name: &str| names.iter().any(|listed| listed == name);
            let allowed = allowed.get_or_insert(TYPES.to_vec());
            allowed.retain(|name| lists(name) || (*name == "integer" && lists("number")));
        }
        allowed
    }

    fn literals(&mut self, job: &Job<'a>, values: &[&Value], types: &[&'static str]) -> Vec<Kind> {
        let (mut strings, mut others, mut kinds) = (IndexSet::new(), IndexSet::new(), Vec::new());
        for value in values.iter().filter(|value| types.contains(&type_name(value))) {
            match value {
                Value::String(text) => drop(strings.insert(text.clone())),
                Value::Number(_) | Value::Bool(_) => kinds.push(Kind::Literal((*value).clone())),
                _ => drop(others.insert(type_name(value))),
            }
        }
        if !strings.is_empty() {
            // A result's enums are open, since servers add values. But a single value stays closed, because it may be
            // the tag of a union's member.
            let open = self.role == Role::Output && strings.len() > 1;
            kinds.insert(0, Kind::Enum { values: strings.into_iter().collect(), open });
        }
        kinds.extend(others.into_iter().map(|name| self.kind_named(job, name)));
        kinds
    }

    /// The values that every `enum` and `const` allows.
    fn listed_values(&mut self, job: &Job<'a>) -> Option<Vec<&'a Value>> {
        let mut lists = Vec::new();
        for part in &job.parts {
            lists.extend(part.get("const").map(|value| vec![value]));
            match part.get("enum").and_then(Value::as_array) {
                Some(list) if list.is_empty() => self.warn(part, "`enum` is empty, and is ignored".into()),
                list => lists.extend(list.map(Vec::from_iter)),
            }
        }
        let bytes = lists.iter().flatten().map(|value| 8 + value.as_str().map_or(0, str::len));
        self.visits += bytes.sum::<usize>() / BYTES_PER_STEP;
        // `1` and `1.0` are the same value.
        let plain = |value: &Value| value.as_f64().map_or_else(|| value.clone(), Value::from);
        lists.into_iter().reduce(|mut kept, list| {
            let list: HashSet<_> = list.into_iter().map(plain).collect();
            kept.retain(|value| list.contains(&plain(value)));
            kept
        })
    }
}

fn type_name(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(n) if n.as_f64().is_some_and(|n| n.fract() == 0.0) => "integer",
        Value::Number(_) => "number",
        Value::String(_) => "string",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
    }
}
