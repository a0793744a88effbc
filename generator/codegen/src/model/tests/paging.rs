//! Which tools get paging.

use serde_json::{Value, json};

use super::{model, object};

fn paging(name: &str, properties: Value, output: Value) -> Value {
    json!(
        model(json!([{"name": name, "inputSchema": object(properties, &[]), "outputSchema": output}])).tools[0].paging
    )
}

fn text(description: &str) -> Value {
    json!({"type": ["string", "null"], "description": description})
}

fn number(description: &str) -> Value {
    json!({"type": "integer", "description": description})
}

#[test]
fn positions_are_told_by_name_type_and_description() {
    let cursor = |argument: &str| json!({"argument": argument, "style": "cursor"});
    let page = |first: i64| json!({"argument": "page", "style": "page", "first": first});
    let unknown_first = json!({"argument": "page", "style": "page"});
    for (properties, expected) in [
        (json!({"pageToken": text("")}), cursor("pageToken")),
        (json!({"cursor": {"type": "boolean"}}), Value::Null),
        (json!({"after": text("")}), cursor("after")),
        (json!({"after": text("The cursor of the last page")}), cursor("after")),
        (json!({"after": text("Only events since this day")}), Value::Null),
        (json!({"after": {"type": "string", "format": "date"}}), Value::Null),
        (json!({"start": text("")}), Value::Null),
        (json!({"start": text("A continuation token")}), cursor("start")),
        (json!({"query": object(json!({"page/token": text("")}), &[])}), cursor("/query/page~1token")),
        (json!({"cursor": text(""), "page_token": text("")}), Value::Null),
        (json!({"page": text("The title of the page")}), Value::Null),
        (json!({"page": number("")}), unknown_first.clone()),
        (json!({"page": {"type": "integer", "format": "uint32", "minimum": 0}}), unknown_first.clone()),
        (json!({"page": number("Which page. At most 10 items by default")}), unknown_first),
        (json!({"page": {"type": "number", "exclusiveMinimum": 0}}), page(1)),
        (json!({"page": {"type": "number", "default": 1, "minimum": 0}}), page(1)),
        (json!({"page": {"type": "number", "default": 0, "minimum": 1}}), page(1)),
        (json!({"page": number("Zero-based.")}), page(0)),
        (json!({"page": number("Defaults to 1.")}), page(1)),
        (json!({"page": number("Counting starts at 0")}), page(0)),
        (
            json!({"page": text("Page number (1-indexed)")}),
            json!({"argument": "page", "style": "page", "first": 1, "asText": true}),
        ),
        (json!({"skip": number("")}), json!({"argument": "skip", "style": "offset"})),
        (json!({"startIndex": number("1-based")}), json!({"argument": "startIndex", "style": "offset", "first": 1})),
        (
            json!({"skip": {"type": "integer", "minimum": 1}}),
            json!({"argument": "skip", "style": "offset", "omitFirst": true}),
        ),
        (
            json!({"offset": {"type": "integer", "minimum": 1, "default": 1}}),
            json!({"argument": "offset", "style": "offset", "first": 1}),
        ),
        (
            json!({"offset": number("Page number, from 1. Defaults to 1")}),
            json!({"argument": "offset", "style": "page", "first": 1}),
        ),
        (json!({"offset": number("Not a page number")}), json!({"argument": "offset", "style": "offset"})),
        (
            json!({"page": object(json!({"number": number("")}), &[])}),
            json!({"argument": "/page/number", "style": "page"}),
        ),
        (json!({"offset": number("In bytes")}), Value::Null),
        (json!({"offset": number(""), "length": number("")}), Value::Null),
        (
            json!({"skip": number(""), "cursor": text("")}),
            json!({"argument": "skip", "style": "offset", "orCursor": "cursor"}),
        ),
    ] {
        assert_eq!(paging("things", properties.clone(), Value::Null), expected, "{properties}");
    }
}

#[test]
fn a_tool_that_changes_something_does_not_page() {
    let pages = |name: &&str| !paging(name, json!({"page": number("")}), Value::Null).is_null();
    let names = ["create_list", "pdf.addNote", "API-post-search", "list_updates", "get_upload", "send-page"];
    assert_eq!(names.into_iter().filter(pages).collect::<Vec<_>>(), ["API-post-search", "list_updates", "get_upload"]);
}

#[test]
fn a_declared_result_settles_only_what_it_shows() {
    let (next, list) = (text(""), json!({"type": "array"}));
    for (output, expected) in [
        (json!({"a/b": list, "errors": list, "next_cursor": next}), json!(["/next_cursor", "/a~1b"])),
        (json!({"nodes": list, "info": object(json!({"endCursor": next}), &[])}), json!(["/info/endCursor", "/nodes"])),
        (json!({"users": list, "groups": list, "nextCursor": next}), json!(["/nextCursor", null])),
        (json!({"hits": list}), json!([null, "/hits"])),
    ] {
        let found = paging("things", json!({"cursor": text("")}), object(output, &[]));
        assert_eq!(json!([found["next"], found["items"]]), expected);
    }
    assert_eq!(paging("things", json!({"page": number("")}), object(json!({"text": next}), &[])), Value::Null);
}
