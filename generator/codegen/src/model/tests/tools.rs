use serde_json::{Value, json};

use super::{model, model_with, object, sketch};
use crate::model::{ServerLock, server_slug};

#[test]
fn tool_names_are_safe_distinct_and_independent_of_order() {
    let cases = [
        ("get_user", "get_user", "getUser"),
        ("get-user", "get_user_2", "getUser2"),
        ("getUser", "get_user_3", "getUser3"),
        ("ge_t", "ge_t", "geT"),
        ("get", "get_2", "get2"),
        ("class", "class", "class_"),
        ("type", "type_", "type"),
        ("new", "new_", "new_"),
        ("in_dex", "in_dex", "inDex_"),
        ("then", "then", "then_"),
        ("nul", "nul", "nul_"),
        ("../../escape", "escape", "escape"),
        ("3d.render", "n3d_render", "n3dRender"),
        ("天气", "tian_qi", "tianQi"),
        ("", "empty", "empty"),
    ];
    let tools = cases.map(|(wire, ..)| json!({"name": wire}));
    for tools in [tools.iter().collect::<Vec<_>>(), tools.iter().rev().collect()] {
        let model = model(json!(tools));
        for (wire, method, function) in cases {
            let tool = model.tools.iter().find(|tool| tool.name == wire).unwrap();
            assert_eq!((tool.method.as_str(), tool.function_name()), (method, function));
        }
    }
}

#[test]
fn server_names_are_safe_in_paths() {
    for (name, slug) in [
        ("my_docs", "my_docs"),
        ("@Acme/MCP Server", "acme-mcp-server"),
        ("../..", "server"),
        ("toolbind-runtime", "toolbind-runtime-server"),
    ] {
        assert_eq!([server_slug(name), server_slug(slug)], [slug, slug]);
    }
}

#[test]
fn a_malformed_tool_costs_only_itself() {
    let model = model(json!([7, {"name": "a", "inputSchema": {"type": "string"}}, {"name": "b"}, {"name": "b"}]));
    let inputs: Vec<_> = model.tools.iter().map(|tool| sketch(&model, tool.input.ty, &[])).collect();
    assert_eq!(inputs, ["{*: any}", "{*: any}"]);
    assert_eq!(model.diagnostics.iter().map(|found| found.tool.as_str()).collect::<Vec<_>>(), ["", "a", "b"]);
}

#[test]
fn results_are_unwrapped_and_their_enums_open() {
    let result = |schema: Value| object(json!({"result": schema}), &["result"]);
    for (schema, expected, wrapped, typed) in [
        (Value::Null, "any", false, false),
        (json!({"type": "object"}), "map(any)", false, false),
        (result(json!({"type": "string"})), "string", true, false),
        (result(json!({"enum": ["a", "b"]})), "<a b ..>", true, true),
        (object(json!({"result": {"const": "a"}}), &[]), "{result?: <a>}", false, true),
        (json!({"type": "array", "items": {"type": "integer"}}), "[integer]", true, true),
    ] {
        let model = model(json!([{"name": "t", "outputSchema": schema}]));
        let tool = &model.tools[0];
        assert_eq!(
            (sketch(&model, tool.output.ty, &[]).as_str(), tool.wrapped, tool.is_typed()),
            (expected, wrapped, typed)
        );
    }
}

#[test]
fn settings_win_in_the_manifest() {
    let input = object(json!({"cursor": {"type": "string", "x-mcp-header": "Cursor"}}), &[]);
    let page = object(json!({"hits": {"type": "array"}, "nextCursor": {"type": "string"}}), &["hits"]);
    let paging = json!({"argument": "cursor", "style": "cursor", "next": "/n", "items": ""});
    let tools = json!([
        {"name": "a", "inputSchema": input, "outputSchema": page, "annotations": {"readOnlyHint": true}},
        {"name": "b"},
        {"name": "c", "annotations": {"idempotentHint": true}},
    ]);
    let settings = json!({"timeoutMs": 5, "tools": {
        "a": {"repeatable": false, "paging": false},
        "b": {"repeatable": true, "paging": paging, "outputSchema": page},
        "c": {"paging": {"argument": "cursor", "next": "next", "items": ""}},
        "gone": {},
    }});
    let model = model_with(tools, settings, &ServerLock::default());
    let expected = json!({
        "format": 1, "name": "test", "timeoutMs": 5,
        "tools": [
            {"name": "a", "function": "a", "readOnly": true, "headerParams": true, "output": {"ref": 0}},
            {"name": "b", "function": "b", "repeatable": true, "output": {"ref": 0}, "paging": paging},
            {"name": "c", "function": "c", "repeatable": true},
        ],
        "shapes": [{"object": [["hits", {"array": "any"}, true], ["nextCursor", "string", false]]}],
    });
    let mut manifest = model.manifest();
    assert!(manifest.as_object_mut().unwrap().remove("conventions").is_some());
    assert_eq!(manifest, expected);
    assert_eq!(model.diagnostics.iter().map(|found| found.tool.as_str()).collect::<Vec<_>>(), ["c", "gone"]);
}
