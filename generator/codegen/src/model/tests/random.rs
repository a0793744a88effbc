//! Seeded random catalogs: nothing panics, the output parses, and a second run changes nothing.

use fastrand::Rng;
use oxc::allocator::Allocator;
use oxc::parser::Parser;
use oxc::semantic::SemanticBuilder;
use oxc::span::SourceType;
use serde_json::{Map, Value, json};

use super::{model, model_with};
use crate::emit::{EmitOptions, RuntimeSource, sdk_files};

const WORDS: [&str; 16] =
    ["a", "A", "a_b", "aB", "self", "Self", "new", "", "*/", "7", "-", "é天", "Option", "items", "unlisted", "\n\"'\\"];
const TYPES: [&str; 9] = ["object", "object", "array", "string", "number", "integer", "boolean", "null", "?"];
const REFERENCES: [&str; 6] = ["#", "#/$defs/a", "#/$defs/A", "#/properties/a", "#/anyOf/0", "#/items"];

const CHARACTERS: &str = "aAzZ09_-./\\$#@ *`'\"{}[]<>\0\r\n\té天😀\u{202e}\u{2028}\u{feff}ßİǆ";

fn word(rng: &mut Rng) -> String {
    let characters: Vec<char> = CHARACTERS.chars().collect();
    match rng.u8(..4) {
        0 => (0..rng.usize(..6)).filter_map(|_| rng.choice(&characters)).collect(),
        _ => rng.choice(WORDS).unwrap().to_owned(),
    }
}

fn schema(rng: &mut Rng, depth: usize) -> Value {
    let list = |rng: &mut Rng| (0..rng.usize(..4)).map(|_| schema(rng, depth - 1)).collect::<Vec<_>>();
    let map = |rng: &mut Rng| list(rng).into_iter().map(|inner| (word(rng), inner)).collect::<Map<_, _>>();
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

pub(super) fn tools(rng: &mut Rng) -> Value {
    let tool = |_| {
        let mut input = schema(rng, 3);
        input["type"] = json!("object");
        json!({"name": word(rng), "description": word(rng), "inputSchema": input, "outputSchema": schema(rng, 3)})
    };
    (0..6).map(tool).collect()
}

fn assert_parses(path: &str, text: &str, seed: u64) {
    let allocator = Allocator::default();
    let error = match path.rsplit_once('.') {
        Some((_, "rs")) => syn::parse_file(text).err().map(|error| error.to_string()),
        Some((_, "json")) => serde_json::from_str::<Value>(text).err().map(|error| error.to_string()),
        Some((_, "ts")) if !path.starts_with("typescript/runtime/") => {
            let parsed = Parser::new(&allocator, text, SourceType::ts()).parse();
            let checked = SemanticBuilder::new().with_check_syntax_error(true).build(&parsed.program);
            parsed.diagnostics.errors().chain(checked.diagnostics.errors()).next().map(|error| error.to_string())
        }
        _ => None,
    };
    assert_eq!(error, None, "seed {seed}, {path}:\n{text}");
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
            let files = sdk_files(&[first], &options).unwrap();
            assert_eq!(files, sdk_files(&[last.clone()], &options).unwrap(), "seed {seed}");
            files.iter().for_each(|(path, text)| assert_parses(path, text, seed));
        }
    }
}
