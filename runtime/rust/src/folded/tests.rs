use serde_json::json;

use super::*;
use crate::shape::{self, Shape};

/// Rows that are large together, the last of which is `last`.
fn rows(last: Value) -> Value {
    let row = json!({"id": 1, "note": "a \"quote\", a \\ and ]}:".repeat(400)});
    std::iter::repeat_n(row, 40).chain([last]).collect()
}

fn folded(value: &Value) -> Value {
    let folded = read_value(&format!("{value:#}")).unwrap();
    assert!(text(&folded).is_some());
    folded
}

#[test]
fn folded_json_is_what_its_tree_would_print() {
    let odd = r#"[1.50, -0, 1E3, 18446744073709551615, 123456789012345678901234, "\u00e9\/\n", {}, [ ], {"": null}]"#;
    let json = format!("{{\"a\": {odd},\n \"rows\": {}}}", rows(json!(true)));
    let tree: Value = serde_json::from_str(&json).unwrap();
    assert_eq!(text(&read_value(&json).unwrap()), Some(tree.to_string().as_str()));

    let message = format!(r#"[{{"result": {{"structuredContent": {json}, "content": []}}, "id": 1}}]"#);
    let result = &read_message(&message).unwrap()[0]["result"];
    assert!(text(&result["structuredContent"]).is_some());
    assert_eq!(json_text(result), json!({"structuredContent": tree, "content": []}).to_string());
}

#[test]
fn what_a_tree_refuses_is_refused() {
    let deep = "[".repeat(200) + &"]".repeat(200);
    for last in ["NaN]", "1e999]", "1", "1] 2", r#""\ud83d"]"#, &format!("{deep}]")] {
        assert!(read_value(&format!("[{}, {last}", rows(json!(1)))).is_err(), "{last}");
    }
}

#[test]
fn folded_json_gets_the_verdict_of_its_tree() {
    let row = json!({"object": [["id", "integer", true], ["note", "string", false]]});
    let list = |item: Value| json!({"object": [["rows", {"array": item}, true], ["next", "string", false]]});
    let named: Vec<Shape> = serde_json::from_value(json!([row])).unwrap();
    let shapes = [
        json!("any"),
        json!("string"),
        json!({"array": "any"}),
        list(json!({"ref": 0})),
        json!({"union": ["null", list(json!("string")), list(json!({"ref": 0}))]}),
        json!({"union": [list(json!({"ref": 0})), {"object": []}]}),
        json!({"object": [["total", "integer", true]]}),
        json!({"object": [], "rest": {"array": {"ref": 0}}}),
        json!({"object": [["rows", {"tuple": ["any"]}, true]]}),
        json!({"object": [["rows", {"tuple": vec![row; 41]}, true]]}),
    ];
    let values = [
        json!({"rows": rows(json!({"id": 2}))}),
        json!({"next": null, "rows": rows(json!({"id": 2}))}),
        json!({"rows": rows(json!({"note": null, "id": 2})), "next": "b"}),
        json!({"rows": rows(json!({"id": "2"}))}),
    ];
    for (index, value) in values.iter().enumerate() {
        let large = folded(value);
        for declared in &shapes {
            let shape = serde_json::from_value(declared.clone()).unwrap();
            let verdict =
                |mut value: Value, check: fn(&mut Value, &Shape, &[Shape]) -> Result<(), shape::ShapeMismatch>| {
                    check(&mut value, &shape, &named).map(|()| json_text(&value)).map_err(|it| (it.path, it.message))
                };
            assert!(verdict(large.clone(), conform) == verdict(value.clone(), shape::conform), "{index}: {declared}");
        }
    }
}

#[test]
fn nested_unions_around_a_large_value_come_to_an_end() {
    let variant = |tag| json!({"object": [["in", {"ref": 0}, false], [tag, "null", true]]});
    let named: Vec<Shape> = serde_json::from_value(json!([{"union": [variant("a"), variant("b")]}])).unwrap();
    let value = (0..40).fold(json!({"b": null, "rows": rows(json!(1))}), |inner, _| json!({"in": inner, "b": null}));
    assert!(conform(&mut folded(&value), &named[0], &named).is_ok());
}

#[test]
fn a_sample_has_every_field_and_the_start_of_each_list() {
    let value = json!({"first": rows(json!(1)), "second": rows(json!(1)), "next": "b"});
    let sample = sample(text(&folded(&value)).unwrap());
    assert_eq!((&sample["second"], &sample["next"]), (&json!([value["second"][0]]), &value["next"]));
    assert!((2..40).contains(&sample["first"].as_array().unwrap().len()));
}
