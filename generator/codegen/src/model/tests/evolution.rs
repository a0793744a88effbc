//! What the lock keeps when a server changes.

use serde_json::{Value, json};

use super::{model, model_with, object};
use crate::model::ServerModel;
use crate::model::rust::{Body, Type};

fn after(versions: &[Value]) -> ServerModel {
    let next = |last: ServerModel, tools: &Value| model_with(tools.clone(), json!({}), &last.lock);
    versions.iter().fold(model(json!([])), next)
}

/// The Rust declarations in short, but for inputs and outputs that say nothing.
fn declared(model: &ServerModel) -> Vec<String> {
    let typed = |name: &str, ty: &Type| match ty.core() {
        Type::Named { name: ty, .. } => format!("{name}:{ty}"),
        _ => name.to_owned(),
    };
    let mut lines = Vec::new();
    for declaration in &model.rust.declarations {
        let members: Vec<_> = match &declaration.body {
            Body::Struct(structure) if structure.fields.is_empty() => continue,
            Body::Struct(structure) => {
                let name = |position: &Option<usize>| position.map_or("_", |at| &structure.fields[at].name);
                let arguments = structure.arguments.iter().map(name).collect::<Vec<_>>().join(" ");
                let fields = structure.fields.iter().map(|f| typed(&f.name, &f.ty) + if f.required { "" } else { "?" });
                fields.chain(declaration.in_input.then(|| format!("new({arguments})"))).collect()
            }
            Body::Enum(variants) => variants.iter().map(|(name, value)| format!("{name}={value}")).collect(),
            Body::Union(variants) => variants.iter().map(|variant| typed(&variant.name, &variant.ty)).collect(),
            Body::Tuple(items) => items.iter().map(|item| typed("_", item)).collect(),
        };
        lines.push(format!("{} {}", declaration.name, members.join(" ")));
    }
    lines.extend(model.rust.aliases.iter().filter(|(_, ty)| **ty != Type::Value).map(|(alias, ty)| typed(alias, ty)));
    lines.sort();
    lines
}

fn tool(name: &str, properties: Value, required: &[&str]) -> Value {
    json!({"name": name, "inputSchema": object(properties, required)})
}

#[test]
fn a_retired_tool_name_is_not_given_again() {
    let model = after(&[json!([{"name": "get-user"}]), json!([]), json!([{"name": "get_user"}])]);
    assert_eq!((model.tools[0].function_name(), model.tools[0].input.name.as_str()), ("getUser2", "GetUser2Input"));
}

#[test]
fn fields_and_variants_keep_their_names() {
    let versions = [
        json!([tool("t", json!({"orderBy": {"enum": ["DATE"]}}), &[])]),
        json!([tool("t", json!({"order_by": {}, "orderBy": {"enum": ["date", "DATE"]}}), &[])]),
    ];
    assert_eq!(
        declared(&after(&versions)),
        ["OrderBy Date2=date Date=DATE", "TInput order_by_2? order_by:OrderBy? new()"]
    );
}

#[test]
fn a_position_in_new_never_changes_its_meaning() {
    let first = json!([tool("t", json!({"a": {}, "b": {}}), &["a", "b"])]);
    for (properties, required, expected) in [
        (json!({"c": {}, "b": {}, "a": {}}), &["b", "a"][..], "TInput c? b a new(a b)"),
        (json!({"a": {}, "b": {}}), &["b"], "TInput a? b new(a b)"),
        (json!({"c": {}, "b": {}}), &["c", "b"], "TInput c b new(_ b c)"),
    ] {
        assert_eq!(declared(&after(&[first.clone(), json!([tool("t", properties, required)])])), [expected]);
    }
}

#[test]
fn a_constant_that_gains_a_value_adds_no_argument() {
    let version = |values: Value| json!([tool("t", json!({"kind": {"enum": values}}), &["kind"])]);
    let model = after(&[version(json!(["a"])), version(json!(["b", "a"]))]);
    assert_eq!(declared(&model), ["TInput kind:TKind new()", "TKind B=b A=a"]);
    assert_eq!(model.rust.structure("TInput").unwrap().fields[0].preset.as_deref(), Some("a"));
}

#[test]
fn identical_types_stay_one_until_they_cannot() {
    let version = |second: Value| {
        let first = object(json!({"x": {"type": "string"}}), &["x"]);
        json!([tool("a", json!({"start": first}), &[]), tool("b", json!({"end": second}), &[])])
    };
    let same = version(object(json!({"x": {"type": "string"}}), &["x"]));
    let grown = version(object(json!({"x": {"type": "string"}, "y": {}}), &["x"]));
    let retyped = version(object(json!({"x": {"type": "integer"}}), &["x"]));
    let input = "AInput start:Start? new()";
    let shared = [input, "BInput end:End? new()", "End:Start"];
    assert_eq!(declared(&after(std::slice::from_ref(&same))), [&shared[..], &["Start x new(x)"]].concat());
    assert_eq!(declared(&after(&[same.clone(), grown])), [&shared[..], &["Start x y? new(x)"]].concat());
    assert_eq!(
        declared(&after(&[same, retyped])),
        [input, "BEnd x new(x)", "BInput end:BEnd? new()", "Start x new(x)"]
    );
}

#[test]
fn a_new_tool_does_not_take_a_type_name() {
    let detail = |name, value| tool(name, json!({"detail": {"enum": [value, "x"]}}), &[]);
    let model = after(&[json!([detail("b", "full")]), json!([detail("a", "long"), detail("b", "full")])]);
    let expected = [
        "ADetail Long=long X=x",
        "AInput detail:ADetail? new()",
        "BInput detail:Detail? new()",
        "Detail Full=full X=x",
    ];
    assert_eq!(declared(&model), expected);
}

#[test]
fn reordered_variants_keep_their_types() {
    let member = |kind: &str, key: &str| object(json!({"kind": {"const": kind}, key: {}}), &["kind", key]);
    let version = |members: [Value; 2]| json!([{"name": "pay", "inputSchema": {"oneOf": members}}]);
    let first = version([member("card", "last4"), member("bank", "iban")]);
    let second = version([member("bank", "iban"), member("card", "last4")]);
    assert_eq!(after(&[first.clone(), second]).lock, after(&[first]).lock);
}

#[test]
fn a_variant_that_gains_a_field_keeps_its_name() {
    let version = |keys: &[&str]| {
        let members = [object(json!({}), keys), json!({"type": "string"})];
        json!([{"name": "t", "outputSchema": {"anyOf": members}}])
    };
    let model = after(&[version(&["id"]), version(&["id", "age"])]);
    assert_eq!(declared(&model), ["TOutput String Id:TOutputObject", "TOutputObject id age"]);
}

#[test]
fn an_edited_lock_cannot_inject_names() {
    let lock = json!({
        "tools": {"t": {"name": "../x", "input": "TInput", "output": "TOutput"}},
        "types": {"a b": {}, "Self": {}, "Detail": {"variants": {"x": "{"}}},
        "aliases": {"}": "Detail"},
    });
    let tools = json!([tool("t", json!({"p": {"enum": ["x"]}}), &[])]);
    let model = model_with(tools.clone(), json!({}), &serde_json::from_value(lock).unwrap());
    assert_eq!(model.tools[0].file_name(), "t.ts");
    assert_eq!(declared(&model), declared(&super::model(tools)));
}
