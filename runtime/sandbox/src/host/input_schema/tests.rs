use fastrand::Rng;
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use super::{InputSchema, UNCHECKED};
use crate::arguments::meter::{spent, until};

const KINDS: [&str; 4] = ["a", "b", "c", "d"];

/// Two unions that hold each other. Their alternatives differ in a constant, or only in a required key.
fn random_schema(random: &mut Rng) -> InputSchema {
    let (is_tagged, keyword) = (random.bool(), if random.bool() { "anyOf" } else { "oneOf" });
    let mut union = || {
        let alternatives = KINDS.map(|kind| {
            let items = json!({ "$ref": format!("#/$defs/n{}", random.usize(..2)) });
            let tag = if is_tagged { json!({ "const": kind }) } else { json!({}) };
            let properties = json!({ "kind": tag, "content": { "items": items }, "text": { "type": "string" } });
            json!({ "type": "object", "properties": properties, "required": [kind] })
        });
        json!({ keyword: alternatives })
    };
    let definitions = json!({ "n0": union(), "n1": union() });
    InputSchema::new(json!({ "properties": { "doc": { "$ref": "#/$defs/n0" } }, "$defs": definitions }))
}

fn document(random: &mut Rng, levels: usize, text: Value) -> Value {
    let mut node = json!({ "kind": "a", "a": 1, "text": text });
    for _ in 0..levels {
        let kind = KINDS[random.usize(..KINDS.len())];
        node = json!({ "kind": kind, kind: 1, "content": [node] });
    }
    json!({ "doc": node })
}

#[test]
fn random_recursive_schemas_name_the_wrong_leaf_in_few_steps() {
    for seed in 0..24 {
        let mut random = Rng::with_seed(seed);
        let (schema, levels, before) = (random_schema(&mut random), random.usize(..30), spent());
        assert_eq!(schema.find_faults(&document(&mut random, levels, json!("x"))).as_deref(), Some(""), "seed {seed}");
        let faults = schema.find_faults(&document(&mut random, levels, json!(5))).unwrap_or_default();
        let expected = format!("at `doc{}.text`: 5 is not of type \"string\"", ".content[0]".repeat(levels));
        assert!(faults.contains(&expected), "seed {seed}: {faults}");
        assert!(spent() - before < 500_000, "seed {seed}: {} steps", spent() - before);
    }
}

/// Each of 4,000 items is held to 3,000 rules.
fn laborious() -> (InputSchema, Value) {
    let rules: Vec<_> = (0..3000).map(|bound| json!({ "minimum": -bound })).collect();
    (InputSchema::new(json!({ "items": { "allOf": rules } })), json!(vec![1; 4000]))
}

#[test]
fn a_check_past_its_steps_says_so() {
    let (schema, input) = laborious();
    assert_eq!(schema.notes(&input, false), Ok(vec![UNCHECKED.to_owned()]));
}

#[test]
fn a_check_ends_with_its_script() {
    let ((schema, input), ended, before) = (laborious(), CancellationToken::new(), spent());
    ended.cancel();
    assert_eq!(until(ended, || schema.notes(&input, false)), None);
    assert!(spent() - before < 1000);
}
