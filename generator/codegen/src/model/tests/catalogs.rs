use serde_json::json;

use crate::catalog::Catalog;

#[test]
fn every_saved_form_gives_the_same_tools() {
    for text in [
        r#"[{"name": "a"}]"#,
        r#"{"tools": [{"name": "a"}]}"#,
        "\u{feff}{\"tools\":\r\n[{\"name\": \"a\"}]}\r\n",
        r#"{"jsonrpc": "2.0", "id": 1, "result": {"tools": [{"name": "a"}]}}"#,
    ] {
        assert_eq!(Catalog::parse(text).unwrap().tools, [json!({"name": "a"})], "{text}");
    }
}

#[test]
fn the_stored_form_reads_back() {
    let catalog = Catalog {
        server_info: json!({"name": "docs"}),
        protocol_version: Some("2025-11-25".into()),
        instructions: Some("Search first.".into()),
        tools: vec![json!({"name": "a"})],
    };
    assert_eq!(Catalog::parse(&catalog.to_json()).unwrap(), catalog);
}

#[test]
fn errors_name_the_cause() {
    for (text, cause) in [
        ("<html>", "not valid JSON"),
        ("7", "no `tools` array"),
        (r#"{"tools": {}}"#, "no `tools` array"),
        (r#"{"error": {"code": -32601}}"#, "error reply"),
        (r#"{"format": 2, "tools": []}"#, "format 2"),
        (&"[".repeat(10_000), "recursion limit"),
    ] {
        let message = Catalog::parse(text).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
}
