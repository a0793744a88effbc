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
{"properties": {"a": {"type": "string"}}} => string|number|boolean|{a?: string, *: any}|[any]|null
{"allOf": [{"$ref": "#/$defs/Point"}, {"properties": {"y": {"type": "string"}}}]} => {x: integer, y?: string}
{"$ref": "#/$defs/Point", "oneOf": [{"properties": {"k": {"const": "a"}}}, {"properties": {"k": {"const": "b"}}}]} => {x: integer, k?: <a>}|{x: integer, k?: <b>}
{"$ref": "#/$defs/Point", "anyOf": [{"required": ["a"]}, {"required": ["b"]}]} => {x: integer, a?: any, b?: any}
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
{"anyOf": [{"not": {}}, {"type": "string"}]} => string
{"anyOf": [false, false]} => never
{"type": "string", "anyOf": [{"type": "integer"}, {"const": "a"}]} => <a>
{"allOf": [{"type": "string"}, {"type": "integer"}]} => any ! /p/allOf/0
{"enum": [1, 2], "const": 2.0} => 2.0
{"type": "string", "enum": []} => string ! /p
{"type": "string", "enum": "a"} => string ! /p
{"type": "string", "anyOf": {"type": "integer"}} => string ! /p
{"type": "object", "properties": null, "required": null} => map(any)
{"type": "object", "properties": {"a": {"type": "string", "required": true}}} => {a?: string} ! /p/properties/a
{"$ref": "#/$defs/Point", "allOf": [{"if": {"required": ["x"]}, "then": {"properties": {"y": {"type": "string"}}}}]} => {x: integer, y?: any}
{"$ref": "#/$defs/Point", "dependentRequired": {"x": ["y"]}, "dependentSchemas": {"y": {"required": ["z"]}}} => {x: integer, y?: any, z?: any}
{"$ref": "#/$defs/Point", "additionalProperties": false, "else": {"required": ["y"]}} => {x: integer}
{"$ref": "#/$defs/Point", "unevaluatedProperties": {"type": "string"}} => {x: integer, *: any}
{"$ref": "#/properties/p/x/1", "x": [7, {"type": "string"}]} => string
{"$id": "http://a.test/b/c", "$ref": "../d", "$defs": {"D": {"$id": "/d", "type": "string"}}} => string
{"$id": "urn:a:b", "$ref": "urn:a:b#e", "$defs": {"default": {"$anchor": "e", "type": "string"}}} => string
{"$id": "inner", "$ref": "#/$defs/Point", "$defs": {"Point": {"type": "string"}}} => string
{"$id": "inner", "$ref": "#/$defs/Point"} => {x: integer}
{"$ref": "T", "$defs": {"A": {"$id": "T", "type": "string"}, "B": {"$id": "T", "type": "string"}}} => string
{"$ref": "T", "$defs": {"A": {"$id": "T", "type": "string"}, "B": {"$id": "T", "type": "null"}}} => any ! /p
{"$ref": "T", "default": {"$id": "T", "type": "string"}} => any ! /p
{"$dynamicRef": "#n", "$defs": {"N": {"$dynamicAnchor": "n", "type": "string"}}} => string
{"$dynamicRef": "#n", "$defs": {"N": {"$dynamicAnchor": "n", "type": "string"}, "O": {"$id": "o", "$dynamicAnchor": "n"}}} => any ! /p
{"$ref": "#/$defs/Point", "allOf": [{"$ref": "missing.json"}]} => {x: integer, *: any} ! /p/allOf/0
{"$ref": "#/$defs/Point", "allOf": [{"unevaluatedProperties": true}]} => {x: integer, *: any}
{"$dynamicRef": "#point"} => {x: integer, *: any}
{"$ref": 7} => any ! /p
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

/// A line is the schema of the property `p`, `=>`, and its TypeScript with the comment.
const DECLARED: &str = r##"
{"type": "number", "minimum": 0, "exclusiveMinimum": true, "maximum": 1, "default": null} => /** (above 0, max 1) */ p: number
{"type": "string", "required": true} => /** (required) */ p: string
{"oneOf": [{"const": 1, "description": "Low."}, {"const": 2}]} => /** 1: Low. */ p: 1 | 2
{"type": "string", "items": {"description": "Misplaced."}} => /** Misplaced. */ p: string
{"type": ["array", "null"], "prefixItems": [{"type": "string"}], "items": false} => p: [string?] | null
{"const": [1]} => /** (exactly [1]) */ p: any[]
{"type": "object", "propertyNames": {"description": "A unit.", "enum": ["m"]}} => /** Keys: A unit. (keys ["m"]) */ p: { [key: string]: any }
{"type": "object", "oneOf": [{"required": ["a", "b"]}, {"required": ["c"]}]} => /** (needs a and b, or c) */ p: { a?: any; b?: any; c?: any; [key: string]: any }
{"type": "object", "then": {"properties": {"a": {"type": "string", "description": "A."}}}} => p: { /** A. (at times string) */ a?: any [key: string]: any }
{"type": "array", "prefixItems": [{"type": "string"}, {"type": ["number", "null"]}]} => p: [string?, (number | null)?, ...any[]]
{"type": "array", "items": [{"enum": ["a", "b"]}], "additionalItems": {"type": "number"}, "minItems": 1} => /** (min items 1) */ p: ['a' | 'b', ...number[]]
{"type": "array", "prefixItems": [{"type": "string"}], "items": false} => p: [string?]
{"type": "array", "prefixItems": [{"type": "object"}], "items": {"type": "string"}} => p: (string | { [key: string]: any })[]
"##;

#[test]
fn typescript_says_what_the_schema_does() {
    for case in DECLARED.trim().lines() {
        let (schema, expected) = case.split_once(" => ").unwrap();
        let input = object(json!({"p": serde_json::from_str::<Value>(schema).unwrap()}), &["p"]);
        let model = model(json!([{"name": "t", "inputSchema": input}]));
        let text = typescript_declarations(&model, &model.tools[0]).unwrap();
        let words = Vec::from_iter(text.split_whitespace()).join(" ");
        assert_eq!(words.split_once(" type TOutput").unwrap().0, format!("type TInput = {{ {expected} }}"));
    }
}

#[test]
fn older_dialects_name_subschemas_their_own_way() {
    for (dialect, id) in [("draft-04", "id"), ("draft-07", "$id")] {
        let mut input = object(json!({"p": {id: "void/", "$ref": "leaf"}, "q": {"$ref": "#flag"}}), &[]);
        input["$schema"] = format!("http://json-schema.org/{dialect}/schema#").into();
        input["definitions"] = json!({"A": {id: "leaf", "type": "string"}, "B": {id: "#flag", "type": "boolean"}});
        let model = model(json!([{"name": "t", "inputSchema": input}]));
        assert_eq!(sketch(&model, model.tools[0].input.ty, &[]), "{p?: string, q?: boolean}");
    }
}

/// A tool with `count` properties, beside its definitions.
fn wide_tool(count: usize, property: impl Fn(usize) -> Value, definitions: Value) -> Value {
    let mut input = object((0..count).map(|at| (format!("p{at}"), property(at))).collect(), &[]);
    input["$defs"] = definitions;
    json!([{"name": "t", "inputSchema": input}])
}

#[test]
fn what_many_properties_share_is_not_copied_without_end() {
    let reference = |at: usize| json!({"$ref": format!("#/$defs/D{at}")});
    let text = "word ".repeat(10_000);
    let bounds = Vec::from_iter((0..2_000).map(|at| json!({"minimum": at})));
    let nested = (0..2_000).map(|at| (format!("D{at}"), json!({"anyOf": [{"const": at}, reference(at + 1)]})));
    for (tools, cause) in [
        (wide_tool(2_000, |_| reference(0), json!({"D0": {"type": "string", "description": text}})), "to repeat"),
        (wide_tool(2_000, |_| reference(0), json!({"D0": {"description": text}})), "too large"),
        (wide_tool(2_000, |_| reference(0), json!({"D0": {"anyOf": bounds}})), "too large"),
        (wide_tool(2_000, reference, nested.collect()), "too many others"),
    ] {
        let model = model(tools);
        assert!(model.diagnostics.iter().any(|found| found.message.contains(cause)), "{cause}");
        assert!(typescript_declarations(&model, &model.tools[0]).unwrap().len() < 12_000_000, "{cause}");
    }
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
