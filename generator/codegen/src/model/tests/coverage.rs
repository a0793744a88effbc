//! How many of the corpus's properties get a type, found by walking each schema beside its model.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use serde_json::{Value, json};

use super::{model, object};
use crate::model::graph::{Graph, Kind, TypeId};

struct Census<'a> {
    graph: &'a Graph,
    root: &'a Value,
    seen: HashSet<(*const Value, Vec<TypeId>)>,
    /// For each property that declares a type, its name and whether the model gives it one at every use.
    properties: HashMap<*const Value, (&'a str, bool)>,
}

fn under<'a>(schema: &'a Value, keywords: &[&str]) -> Vec<&'a Value> {
    let values = keywords.iter().filter_map(|keyword| schema.get(keyword));
    values.flat_map(|value| value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice)).collect()
}

impl<'a> Census<'a> {
    fn target(&self, schema: &Value) -> Option<&'a Value> {
        self.root.pointer(schema["$ref"].as_str()?.strip_prefix('#')?)
    }

    fn declares(&self, schema: &Value, depth: usize) -> bool {
        let inner = |schema: &Value| depth < 16 && self.declares(schema, depth + 1);
        let branches = under(schema, &["anyOf", "oneOf"]);
        ["type", "enum", "const"].iter().any(|keyword| schema.get(keyword).is_some())
            || under(schema, &["allOf"]).into_iter().chain(self.target(schema)).any(inner)
            || (!branches.is_empty() && branches.into_iter().all(|branch| inner(branch) || branch["not"] == json!({})))
    }

    fn property(&mut self, wire: &'a str, schema: &'a Value, types: Vec<TypeId>) {
        if self.declares(schema, 0) {
            let typed = types.iter().any(|&id| self.graph[id].kind != Kind::Any);
            self.properties.entry(schema).or_insert((wire, true)).1 &= typed;
        }
        self.walk(schema, types);
    }

    /// `types` are those that the model has for the values which `schema` describes.
    fn walk(&mut self, schema: &'a Value, mut types: Vec<TypeId>) {
        types.sort();
        types.dedup();
        if !self.seen.insert((schema, types.clone())) {
            return;
        }
        let graph = self.graph;
        let members = types.iter().map(|&id| graph.non_null(id)).flat_map(|id| match &graph[id].kind {
            Kind::Union(members) => members.clone(),
            _ => vec![id],
        });
        let kinds: Vec<_> = members.map(|id| &graph[id].kind).collect();
        for (wire, property) in schema["properties"].as_object().into_iter().flatten() {
            let fields = kinds.iter().filter_map(|kind| match kind {
                Kind::Object(object) => Some(object.field(wire)?.ty),
                _ => None,
            });
            self.property(wire, property, fields.collect());
        }
        let inside = kinds.iter().flat_map(|kind| match kind {
            Kind::Object(object) => Vec::from_iter(object.rest),
            other => other.children(),
        });
        let inside: Vec<_> = inside.collect();
        let patterns = schema["patternProperties"].as_object().into_iter().flat_map(|patterns| patterns.values());
        let contents = under(schema, &["items", "prefixItems", "additionalItems", "additionalProperties"]);
        contents.into_iter().chain(patterns).for_each(|inner| self.walk(inner, inside.clone()));
        for beside in under(schema, &["allOf", "anyOf", "oneOf", "then", "else"]).into_iter().chain(self.target(schema))
        {
            self.walk(beside, types.clone());
        }
    }
}

/// The number of properties that declare a type, and those of them that get none.
fn census(tools: &Value) -> (usize, Vec<String>) {
    let model = model(tools.clone());
    let (mut declared, mut lost) = (0, Vec::new());
    for definition in tools.as_array().unwrap() {
        let tool = model.tools.iter().find(|tool| definition["name"] == tool.name).unwrap();
        for (key, ty) in [("inputSchema", tool.input.ty), ("outputSchema", tool.output.ty)] {
            let root = &definition[key];
            let mut census = Census { graph: &model.graph, root, seen: HashSet::new(), properties: HashMap::new() };
            match root["properties"].get("result").filter(|_| key == "outputSchema" && tool.wrapped) {
                Some(result) => census.property("result", result, vec![ty]),
                None => census.walk(root, vec![ty]),
            }
            declared += census.properties.len();
            let untyped = census.properties.values().filter(|(_, typed)| !typed);
            lost.extend(untyped.map(|(wire, _)| format!("{}.{wire}", tool.name)));
        }
    }
    (declared, lost)
}

#[test]
fn the_census_sees_a_lost_type() {
    let list = json!({"type": "array", "items": object(json!({"lost": {"type": "text"}, "free": {}}), &[])});
    let tools = json!([{"name": "t", "inputSchema": object(json!({"list": list}), &[])}]);
    assert_eq!(census(&tools), (2, vec!["t.lost".to_owned()]));
}

#[test]
#[ignore = "reads ../shared"]
fn shared_properties_that_declare_a_type_get_one() {
    let corpus = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/corpus");
    let files = std::fs::read_dir(corpus).unwrap().map(|entry| entry.unwrap().path());
    let files: Vec<_> = files.filter(|file| file.extension().is_some_and(|extension| extension == "json")).collect();
    assert_eq!(files.len(), 36);
    let (mut declared, mut lost) = (0, Vec::new());
    for file in files {
        let catalog: Value = serde_json::from_slice(&std::fs::read(file).unwrap()).unwrap();
        let found = census(&catalog["tools"]);
        declared += found.0;
        lost.extend(found.1);
    }
    let typed = declared - lost.len();
    let share = 100.0 * typed as f64 / declared as f64;
    println!("{typed} of {declared} properties that declare a type get one ({share:.2}%); without: {lost:?}");
    assert!(share >= 99.5);
}
