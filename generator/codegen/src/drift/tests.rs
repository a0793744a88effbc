use serde_json::{Map, Value, json};

use super::{Context, between};
use crate::catalog::Catalog;

/// Each change as `path: message`, after a `!` if it is breaking.
fn changes(old: Value, new: Value) -> Vec<String> {
    let catalog = |mut tool: Value| {
        tool["name"] = json!("list");
        Catalog { tools: vec![tool], ..Catalog::default() }
    };
    let found = between(&catalog(old), &catalog(new), &Context::default());
    found.iter().map(|it| format!("{}{}: {}", if it.breaking { "!" } else { "" }, it.path, it.message)).collect()
}

fn object(properties: Value) -> Value {
    json!({ "type": "object", "properties": properties })
}

fn rows(table: Value) -> Vec<Vec<Value>> {
    serde_json::from_value(table).unwrap()
}

/// The changes of a schema that is the field `x` of an input or output.
fn of_field(key: &str, old: &Value, new: &Value) -> Vec<String> {
    changes(json!({ key: object(json!({ "x": old })) }), json!({ key: object(json!({ "x": new })) }))
}

#[test]
fn a_field_that_narrows_breaks_an_input_and_one_that_widens_an_output() {
    let (string, integer) = (json!({ "type": "string" }), json!({ "type": "integer" }));
    let tagged = |tag: &str, size: &Value| json!({ "type": "object", "properties": { "kind": { "const": tag }, "size": size }, "required": ["kind"] });
    let (a, b) = (tagged("a", &integer), tagged("b", &integer));
    let list = |items: &Value| json!({ "type": "array", "items": items });
    let map = |values: &Value| json!({ "type": "object", "additionalProperties": values });
    let pair = json!({ "type": "array", "prefixItems": [string, string], "items": false, "minItems": 2 });
    let (either, needs_y) = (
        json!({ "type": ["string", "integer"] }),
        json!({ "type": "object", "properties": { "y": string }, "required": ["y"] }),
    );
    // The wide type, the narrow one, the path, and what is said of narrowing.
    let table = json!([
        [{ "type": "number" }, integer, "x", "now integer, was number"],
        [either, string, "x", "now string, was integer or string"],
        [{}, string, "x", "now string, was any JSON"],
        [{ "type": ["string", "null"] }, string, "x", "no longer nullable"],
        [string, { "const": "a" }, "x", "now string enum, was string"],
        [{ "enum": ["a", "b"] }, { "const": "a" }, "x", "values removed: \"b\""],
        [{ "enum": [1, 2] }, { "enum": [1.0] }, "x", "values removed: 2"],
        [list(&either), list(&string), "x[]", "now string, was integer or string"],
        [map(&either), map(&string), "x.*", "now string, was integer or string"],
        [{ "type": "array", "items": string, "minItems": 2 }, pair, "x", "now of fixed length"],
        [object(json!({ "y": string })), needs_y, "x.y", "now required"],
        [{ "oneOf": [a, b] }, b, "x", "alternative removed: object with \"kind\": \"a\""],
        [{ "oneOf": [a, tagged("b", &either)] }, { "oneOf": [b, a] }, "x.size", "now integer, was integer or string"],
    ]);
    for row in rows(table) {
        let (wide, narrow, path, message) = (&row[0], &row[1], row[2].as_str().unwrap(), row[3].as_str().unwrap());
        assert_eq!(of_field("inputSchema", wide, narrow), [format!("!input.{path}: {message}")]);
        assert_eq!(of_field("outputSchema", wide, narrow), [format!("output.{path}: {message}")]);
        for (key, start) in [("inputSchema", "input"), ("outputSchema", "!output")] {
            let found = of_field(key, narrow, wide);
            assert!(
                matches!(&found[..], [only] if only.starts_with(&format!("{start}.{path}: "))),
                "{row:?} {found:?}"
            );
        }
    }
}

#[test]
fn bounds_and_notes() {
    let table = json!([
        ["integer", { "maximum": 100 }, { "maximum": 50 }, "!input.x: now max 50, was max 100"],
        ["integer", { "maximum": 9 }, { "maximum": 10 }, "input.x: now max 10, was max 9"],
        ["integer", {}, { "minimum": -1 }, "!input.x: now min -1"],
        ["integer", { "minimum": 1 }, {}, "input.x: no longer min 1"],
        ["number", { "minimum": 0 }, { "exclusiveMinimum": 0 }, "!input.x: now above 0, was min 0"],
        ["number", { "exclusiveMaximum": 1 }, { "maximum": 1 }, "input.x: now max 1, was below 1"],
        ["number", { "multipleOf": 2 }, { "multipleOf": 4 }, "!input.x: now multiple of 4, was multiple of 2"],
        ["number", { "multipleOf": 4 }, { "multipleOf": 2 }, "input.x: now multiple of 2, was multiple of 4"],
        ["number", { "multipleOf": 0.3 }, { "multipleOf": 0.1 }, "input.x: now multiple of 0.1, was multiple of 0.3"],
        ["string", { "minLength": 1 }, { "minLength": 2 }, "!input.x: now min length 2, was min length 1"],
        ["string", {}, { "maxLength": 0 }, "!input.x: now max length 0"],
        ["string", {}, { "pattern": "^a" }, "!input.x: now pattern ^a"],
        ["string", { "format": "uri" }, {}, "input.x: no longer format uri"],
        ["string", { "default": "a" }, { "default": "b" }, "input.x: now default \"b\", was default \"a\""],
        ["string", {}, { "deprecated": true }, "input.x: now deprecated"],
        ["string", { "description": "a" }, { "description": "b" }, "input.x: description changed"],
        ["array", {}, { "maxItems": 3 }, "!input.x: now max items 3"],
        ["array", { "items": { "type": "integer" } }, { "items": { "type": "integer", "minimum": 1 } }, "!input.x: now min 1"],
    ]);
    for mut row in rows(table) {
        (row[1]["type"], row[2]["type"]) = (row[0].clone(), row[0].clone());
        assert_eq!(of_field("inputSchema", &row[1], &row[2]), [row[3].as_str().unwrap()]);
        assert!(!of_field("outputSchema", &row[1], &row[2])[0].starts_with('!'), "{row:?}");
    }
}

#[test]
fn tools_and_their_fields() {
    let string = json!({ "type": "string" });
    let input = |properties: Value| json!({ "inputSchema": object(properties) });
    let output = |properties: Value| json!({ "outputSchema": object(properties) });
    let hint = |name: &str| json!({ "annotations": { name: true } });
    let page = |first: i64| input(json!({ "page": { "type": "integer", "default": first } }));
    let (a, ab) = (json!({ "a": string }), json!({ "a": string, "b.c": string }));
    let wrapped = json!({ "type": "object", "properties": { "result": object(a.clone()) }, "required": ["result"] });
    let bounded = json!({ "anyOf": [string, { "type": "integer", "minimum": 1 }] });
    let table = json!([
        [hint("readOnlyHint"), {}, "!: no longer read-only"],
        [hint("readOnlyHint"), hint("idempotentHint"), "!: no longer read-only"],
        [hint("idempotentHint"), {}, "!: no longer idempotent"],
        [hint("idempotentHint"), hint("readOnlyHint"), ": now read-only"],
        [{}, hint("destructiveHint"), ": now destructive"],
        [{ "description": "a" }, {}, ": description changed"],
        [{}, input(a.clone()), "input.a: added"],
        [{}, { "inputSchema": { "properties": a, "required": ["a"] } }, "!input.a: added, required"],
        [input(ab.clone()), input(a.clone()), "!input[\"b.c\"]: removed"],
        [input(a.clone()), input(json!({ "a": bounded })), "input.a: now integer or string, was string"],
        [input(json!({ "a": { "enum": ["x", "y"] } })), input(json!({ "a": { "enum": ["y", "z"] } })),
            "!input.a: values removed: \"x\"", "input.a: values added: \"z\""],
        [input(json!({ "cursor": string })), input(json!({})), "!: no longer pages", "!input.cursor: removed"],
        [page(0), page(1), "!: pages from 1, not from 0", "input.page: now default 1, was default 0"],
        [output(a.clone()), output(ab.clone()), "output[\"b.c\"]: added"],
        [output(ab), output(a.clone()), "!output[\"b.c\"]: removed"],
        [output(a.clone()), output(json!({ "a": { "type": "integer" } })), "!output.a: now integer, was string"],
        [output(json!({ "a": { "enum": ["x", "y"] } })), output(json!({ "a": { "enum": ["x", "y", "z"] } })),
            "output.a: values added: \"z\""],
        [output(a.clone()), {}, "!output: now any JSON, was object"],
        [{}, output(a.clone()), "output: now object, was any JSON"],
        [output(json!({})), output(a.clone()), "output.a: added"],
        [output(a), { "outputSchema": wrapped }, "!output: now arrives inside `result`"],
    ]);
    for row in rows(table) {
        assert_eq!(json!(changes(row[0].clone(), row[1].clone())), json!(row[2..]));
    }
}

#[test]
fn a_schema_that_is_only_rewritten_has_not_changed() {
    let (string, integer) = (json!({ "type": "string" }), json!({ "type": "integer" }));
    let point = json!({ "type": "object", "description": "A point.", "properties": { "a": string, "b": integer } });
    let (a, b) = (object(json!({ "a": string })), object(json!({ "a": integer })));
    let short = object(json!({ "a": { "type": "string", "maxLength": 3 } }));
    let table = json!([
        [point, { "$ref": "#/$defs/Point" }],
        [{ "type": "array", "items": point }, { "type": "array", "items": { "allOf": [{ "$ref": "#/$defs/Point" }] } }],
        [point, { "description": "A point.", "allOf": [object(json!({ "b": integer })), a] }],
        [{ "type": ["string", "null"] }, { "anyOf": [{ "type": "null" }, string] }],
        [{ "type": ["string", "null"] }, { "type": "string", "nullable": true }],
        [{ "enum": ["a", "b"] }, { "oneOf": [{ "const": "b" }, { "const": "a" }] }],
        [{ "type": "boolean" }, { "enum": [true, false] }],
        [{ "anyOf": [a, b] }, { "anyOf": [b, a, b] }],
        [{ "anyOf": [a, short] }, { "anyOf": [short, a] }],
        [{ "type": "integer", "minimum": 1 }, { "type": "integer", "exclusiveMinimum": 0.0 }],
        [string, { "type": "string", "minLength": 0, "title": "X" }],
    ]);
    for row in rows(table) {
        for key in ["inputSchema", "outputSchema"] {
            let tool =
                |x: &Value| json!({ key: { "type": "object", "properties": { "x": x }, "$defs": { "Point": point } } });
            assert_eq!(changes(tool(&row[0]), tool(&row[1])), [""; 0], "{row:?}");
            assert_eq!(changes(tool(&row[1]), tool(&row[0])), [""; 0], "{row:?}");
        }
    }
}

/// A tool whose definitions each refer twice to the next, and the last to the first.
fn ring(length: usize, leaf: &str) -> Value {
    let link = |to: usize| json!({ "$ref": format!("#/$defs/d{}", to % length) });
    let definition = |at: usize| {
        let own = if at + 1 == length { leaf } else { "string" };
        (format!("d{at}"), object(json!({ "l": link(at + 1), "r": link(at + 1), "v": { "type": own } })))
    };
    let definitions: Map<_, _> = (0..length).map(definition).collect();
    json!({ "inputSchema": { "type": "object", "properties": { "x": link(0) }, "$defs": definitions } })
}

#[test]
fn recursion_and_fan_out_are_walked_once() {
    let expected = format!("!input.x{}.v: now integer, was string", ".l".repeat(49));
    assert_eq!(changes(ring(50, "string"), ring(50, "integer")), [expected]);
    assert_eq!(changes(ring(1, "string"), ring(7, "string")), [""; 0]);
}

#[test]
fn cycles_that_pair_every_type_with_every_other_are_cut_short() {
    let wheel = |length: usize| {
        let link = |to: usize| json!({ "$ref": format!("#/$defs/d{}", to % length) });
        let definitions: Map<_, _> =
            (0..length).map(|at| (format!("d{at}"), object(json!({ "n": link(at + 1) })))).collect();
        let spokes: Map<_, _> = (0..length).map(|at| (format!("s{at}"), link(at))).collect();
        json!({ "inputSchema": { "type": "object", "properties": spokes, "$defs": definitions } })
    };
    assert!(changes(wheel(1000), wheel(1001)).contains(&"!input: changed, and is too large to compare in full".into()));
}
