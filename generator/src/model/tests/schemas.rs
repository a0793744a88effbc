use serde_json::{Map, Value, json};

use super::{model, object, sketch};
use crate::emit::{rust_module, typescript_declarations};

/// A line is the schema of the property `p`, `=>`, its type, and after `!` the places of any warnings.
const CASES: &str = r##"
{"type": ["string", "null"]} => string|null
{"type": "string", "nullable": true} => string|null
{"$ref": "#/$defs/Point", "nullable": true} => {x: integer}|null
{"anyOf": [{"$ref": "#/$defs/Point"}, {"type": "null"}]} => {x: integer}|null
{"type": ["integer", "number"]} => number
{"type": "number", "allOf": [{"type": "integer"}]} => integer
{"type": "integer", "minimum": 1, "not": {"const": 3}, "if": {}, "then": {}} => integer
{"const": "a"} => <a>
{"enum": [1, "1", true, null]} => <1>|1|true|null
{"type": "string", "enum": ["a", 1]} => <a>
{"anyOf": [{"const": "a"}, {"enum": ["b", "a"]}]} => <a b>
{"anyOf": [{"const": "a"}, {"type": "string"}]} => <a ..>
{"anyOf": [{"type": "string"}, {}]} => any
{"anyOf": [false, {"type": "string"}]} => string
{"type": "integer", "enum": ["1"]} => any ! /p
{"type": "array"} => [any]
{"type": "array", "prefixItems": [{"type": "string"}, {"type": "integer"}], "items": false, "minItems": 2} => (string, integer)
{"type": "array", "items": [{"type": "number"}, {"type": "number"}], "minItems": 2, "maxItems": 2} => (number, number)
{"type": "array", "prefixItems": [{"type": "string"}], "items": {"type": "integer"}} => [string|integer]
{"type": "object"} => map(any)
{"type": "object", "additionalProperties": false} => {}
{"type": "object", "additionalProperties": {"type": "string"}} => map(string)
{"type": "object", "patternProperties": {"^x": {"type": "string"}}, "additionalProperties": false} => map(string)
{"type": "object", "properties": {"a": {"type": "string"}}, "additionalProperties": {"type": "integer"}} => {a?: string, *: integer}
{"type": "object", "properties": {"a": false, "b": true}, "required": ["ghost"]} => {b?: any, ghost: any}
{"properties": {"a": {"type": "string"}}} => string|number|boolean|{a?: string}|[any]|null
{"allOf": [{"$ref": "#/$defs/Point"}, {"properties": {"y": {"type": "string"}}}]} => {x: integer, y?: string}
{"$ref": "#/$defs/Point", "oneOf": [{"properties": {"k": {"const": "a"}}}, {"properties": {"k": {"const": "b"}}}]} => {x: integer, k?: <a>}|{x: integer, k?: <b>}
{"$ref": "#/$defs/Point", "anyOf": [{"required": ["a"]}, {"required": ["b"]}]} => {x: integer}
{"$ref": "#/$defs/a~1b%20c"} => boolean
{"$ref": "#/$defs/Point/properties/x"} => integer
{"$ref": "#point"} => {x: integer}
{"type": "object", "properties": {"next": {"$ref": "#/properties/p"}}} => {next?: ^}
{"anyOf": [{"$ref": "#/properties/p"}, {"type": "string"}]} => any
{"$ref": "#/properties/p"} => any ! /p
{"$ref": "#/$defs/Missing"} => any ! /p
{"$ref": "other.json", "type": "string"} => string ! /p
{"type": "array", "items": {"type": "text"}} => [any] ! /p/items
{"type": "array", "items": 7} => [any] ! /p/items
"##;

#[test]
fn schemas_become_types() {
    for case in CASES.trim().lines() {
        let (schema, expected) = case.split_once(" => ").unwrap();
        let mut input = object(json!({"p": serde_json::from_str::<Value>(schema).unwrap()}), &["p"]);
        input["$defs"] = json!({
            "Point": {"$anchor": "point", "type": "object", "properties": {"x": {"type": "integer"}}, "required": ["x"]},
            "a/b c": {"type": "boolean"},
            "Unused": {"type": "broken"},
        });
        let model = model(json!([{"name": "t", "inputSchema": input}]));
        let mut found = sketch(&model, model.graph.object(model.tools[0].input.ty).unwrap().fields[0].ty, &[]);
        for diagnostic in &model.diagnostics {
            found += &diagnostic.pointer.replace("/inputSchema/properties", " ! ");
        }
        assert_eq!(found, expected, "{schema}");
    }
}

#[test]
fn descriptions_and_bounds_reach_the_field() {
    let tags = json!({"type": "array", "description": "Tags.", "maxItems": 3, "items": {"$ref": "#/$defs/Tag"}});
    let mut input =
        object(json!({"p": {"anyOf": [tags, {"type": "null"}], "description": "Tags.", "default": []}}), &[]);
    input["$defs"] = json!({"Tag": {"oneOf": [{"const": "a", "description": "The\u{202e}first."}, {"const": "b"}]}});
    let model = model(json!([{"name": "t", "inputSchema": input}]));
    let field = &model.graph.object(model.tools[0].input.ty).unwrap().fields[0];
    assert_eq!(field.doc.lines(), ["Tags.", "a: The first.", "(default [], max items 3)"]);
}

/// `length` definitions, each made from a reference to the next.
fn chain(length: usize, link: impl Fn(Value) -> Value) -> Value {
    let reference = |at| json!({"$ref": format!("#/$defs/D{at}")});
    let mut definitions: Map<_, _> = (0..length).map(|at| (format!("D{at}"), link(reference(at + 1)))).collect();
    definitions.insert(format!("D{length}"), json!({"type": "string"}));
    let mut input = object(json!({"p": reference(0)}), &[]);
    input["$defs"] = definitions.into();
    json!([{"name": "t", "inputSchema": input}])
}

#[test]
fn references_that_fan_out_give_output_in_proportion() {
    let links: [fn(Value) -> Value; 5] = [
        |next| object(json!({"a": next, "b": next}), &[]),
        |next| json!({"type": "object", "properties": {"a": next}, "additionalProperties": {"type": "string"}}),
        |next| json!({"type": "array", "prefixItems": [next, next], "items": false, "minItems": 2}),
        |next| json!({"allOf": [next, next]}),
        |next| json!({"anyOf": [{"type": "array", "items": next}, {"type": "object", "additionalProperties": next}]}),
    ];
    for link in links {
        let model = model(chain(30, link));
        assert_eq!(model.diagnostics, []);
        assert!(typescript_declarations(&model, &model.tools[0]).unwrap().len() < 10_000);
        assert!(rust_module(&model).unwrap().len() < 200_000);
    }
}

#[test]
fn schemas_past_a_limit_are_loosened_with_a_warning() {
    let choice = |at: usize| {
        let keys = [format!("a{at}"), format!("b{at}")];
        json!({"oneOf": keys.map(|key| object(json!({key: {"type": "string"}}), &[]))})
    };
    let wide: Map<_, _> = (0..60_000).map(|at| (at.to_string(), json!({"type": "string"}))).collect();
    for (tools, cause) in [
        (chain(2_000, |next| object(json!({"a": next}), &[])), "levels deep"),
        (json!([{"name": "t", "inputSchema": {"allOf": (0..16).map(choice).collect::<Vec<_>>()}}]), "multiply"),
        (json!([{"name": "t", "outputSchema": {"type": "array", "items": {"$ref": "#"}}}]), "only each other"),
        (json!([{"name": "t", "outputSchema": object(wide.into(), &[])}]), "too large"),
    ] {
        let model = model(tools);
        assert!(
            model.diagnostics.iter().any(|found| found.message.contains(cause)),
            "{cause}: {:?}",
            model.diagnostics
        );
    }
}
