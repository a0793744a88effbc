//! Seeded random catalogs: nothing panics, the Rust parses, and a second run changes nothing.

use fastrand::Rng;
use serde_json::{Map, Value, json};

use super::{model, model_with};
use crate::emit::{EmitOptions, RuntimeSource, sdk_files};

const WORDS: [&str; 16] =
    ["a", "A", "a_b", "aB", "self", "Self", "new", "", "*/", "7", "-", "é天", "Option", "items", "unlisted", "\n\"'\\"];
const TYPES: [&str; 9] = ["object", "object", "array", "string", "number", "integer", "boolean", "null", "?"];
const REFERENCES: [&str; 6] = ["#", "#/$defs/a", "#/$defs/A", "#/properties/a", "#/anyOf/0", "#/items"];

fn schema(rng: &mut Rng, depth: usize) -> Value {
    let word = |rng: &mut Rng| rng.choice(WORDS).unwrap();
    let list = |rng: &mut Rng| (0..rng.usize(..4)).map(|_| schema(rng, depth - 1)).collect::<Vec<_>>();
    let map = |rng: &mut Rng| list(rng).into_iter().map(|inner| (word(rng).to_owned(), inner)).collect::<Map<_, _>>();
    let mut keywords = Map::new();
    keywords.extend((rng.u8(..4) > 0).then(|| ("type".to_owned(), json!(rng.choice(TYPES)))));
    for _ in 0..rng.usize(..4) {
        let (keyword, value) = match rng.u8(..if depth == 0 { 6 } else { 16 }) {
            0 => ("enum", json!([word(rng), word(rng), rng.choice([json!(1), json!(null), json!(1.5), json!("z")])])),
            1 => ("const", json!(word(rng))),
            2 => ("$ref", json!(rng.choice(REFERENCES))),
            3 => ("required", json!([word(rng), word(rng)])),
            4 => ("description", json!(word(rng))),
            5 => (rng.choice(["nullable", "items", "additionalProperties"]).unwrap(), json!(rng.bool())),
            6..=9 => ("properties", map(rng).into()),
            10 => (rng.choice(["$defs", "patternProperties"]).unwrap(), map(rng).into()),
            11..=13 => (rng.choice(["anyOf", "oneOf", "allOf", "prefixItems"]).unwrap(), list(rng).into()),
            _ => (rng.choice(["items", "additionalProperties"]).unwrap(), schema(rng, depth - 1)),
        };
        keywords.insert(keyword.to_owned(), value);
    }
    keywords.into()
}

fn tools(rng: &mut Rng) -> Value {
    let tool = |name| {
        let mut input = schema(rng, 3);
        input["type"] = json!("object");
        json!({"name": name, "inputSchema": input, "outputSchema": schema(rng, 3)})
    };
    WORDS[..6].iter().map(tool).collect()
}

#[test]
fn random_catalogs_generate_and_regenerate() {
    let options = EmitOptions { rust: true, typescript: true, runtime: RuntimeSource::Path("runtime".into()) };
    for seed in 0..60 {
        let rng = &mut Rng::with_seed(seed);
        let mut last = model(json!([]));
        for tools in [tools(rng), tools(rng)] {
            let first = model_with(tools.clone(), json!({}), &last.lock);
            last = model_with(tools, json!({}), &first.lock);
            assert_eq!(first.lock, last.lock, "seed {seed}");
            assert_eq!(
                sdk_files(&[first], &options).unwrap(),
                sdk_files(&[last.clone()], &options).unwrap(),
                "seed {seed}"
            );
        }
    }
}
