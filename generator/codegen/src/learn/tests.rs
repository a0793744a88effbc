use serde_json::{Map, Value, json};

use super::shape::{Kind, MAX_PLACES};
use super::*;

fn learn(samples: &[Value]) -> Shape {
    let learner = Learner::default();
    samples.iter().for_each(|sample| learner.observe("server", "tool", sample));
    learner.of("server").get("tool").unwrap().plain.clone()
}

fn stored(samples: &[Value]) -> String {
    serde_json::to_string(&learn(samples)).unwrap()
}

fn fits(value: &Value, shape: &Shape) -> bool {
    shape.has(Kind::Any)
        || match value {
            Value::Null => shape.has(Kind::Null),
            Value::Bool(_) => shape.has(Kind::Boolean),
            Value::Number(_) => shape.has(Kind::Number),
            Value::String(_) => shape.has(Kind::String),
            Value::Array(items) => shape.items.as_ref().is_some_and(|item| items.iter().all(|it| fits(it, item))),
            Value::Object(object) => {
                let known = |key: &String| shape.values.as_deref().or(shape.fields.get(key));
                shape.has(Kind::Object)
                    && shape.fields.keys().all(|key| object.contains_key(key) || shape.optional.contains(key))
                    && object.iter().all(|(key, value)| known(key).map_or(shape.open, |field| fits(value, field)))
            }
        }
}

fn random_value(random: &mut fastrand::Rng, depth: usize) -> Value {
    const KEYS: [&str; 8] = ["id", "name", "tags", "owner", "byTeam", "next", "secret@example.com", "secret-17"];
    match random.usize(..if depth == 0 { 5 } else { 10 }) {
        0 => Value::Null,
        1 => json!(random.bool()),
        2 => json!(random.i32(..)),
        3 => json!(random.f64()),
        4 => json!("secret"),
        5 => (0..random.usize(..4)).map(|_| random_value(random, depth - 1)).collect(),
        _ => (0..random.usize(..5))
            .map(|_| (KEYS[random.usize(..KEYS.len())], random_value(random, depth - 1)))
            .collect(),
    }
}

#[test]
fn every_sample_fits_in_any_order_and_leaves_no_data() {
    for seed in 0..500 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut samples: Vec<Value> = (0..random.usize(1..7)).map(|_| random_value(&mut random, 4)).collect();
        let shape = learn(&samples);
        assert!(samples.iter().all(|sample| fits(sample, &shape)), "seed {seed}");
        assert!(!stored(&samples).contains("secret"), "seed {seed}");

        random.shuffle(&mut samples);
        assert_eq!(learn(&samples), shape, "seed {seed}");
        // Over two runs, by way of the file, and with a sample seen twice.
        let cut = random.usize(..samples.len());
        let mut earlier: Shape = serde_json::from_str(&stored(&samples[..=cut])).unwrap();
        earlier.merge(learn(&samples[cut..]));
        assert_eq!(earlier, shape, "seed {seed}");
    }
}

#[test]
fn samples_merge_into_optional_fields_and_unions() {
    let shape = learn(&[
        json!({ "id": 1, "tags": [], "owner": null, "due": null, "none": [], "huge": u64::MAX }),
        json!(r#" {"id": "a", "tags": ["x"], "owner": {"age": 1}, "due": null, "none": [], "more": true}"#),
    ]);
    let expected = json!({
        "type": ["object"],
        "properties": {
            "due": {},
            "huge": {},
            "id": { "type": ["string", "number"] },
            "more": { "type": ["boolean"] },
            "none": { "type": ["array"], "items": {} },
            "owner": { "type": ["object", "null"], "properties": { "age": { "type": ["number"] } }, "required": ["age"] },
            "tags": { "type": ["array"], "items": { "type": ["string"] } },
        },
        "required": ["due", "id", "none", "owner", "tags"],
    });
    assert_eq!(shape.to_schema(), expected);
}

#[test]
fn a_key_that_is_data_is_not_kept_though_seen_once() {
    let keys = [
        "ada@example.com",
        "2024-05-01",
        "17",
        "https://example.com/a",
        "src/main.rs",
        "notes.txt",
        "Ada Lovelace",
        "550e8400-e29b-41d4-a716-446655440000",
        "U024BE7LH",
        "PROJ-12",
        "room-12",
        "user7",
        "cus_NffrFeUfNV2Hib",
        "AAPL",
        "deadbeef",
        "xKqZpWvLmN",
        "10.0.0.1",
        "東京",
        "",
    ];
    for key in keys {
        let alone = learn(&[json!({ key: { "size": 1 } })]);
        assert_eq!(alone.values.as_deref(), Some(&learn(&[json!({ "size": 1 })])), "{key}");
        let mixed = learn(&[json!({ "total": 1, key: "text" })]);
        assert_eq!(
            (Vec::from_iter(mixed.fields.keys().cloned()), mixed.open),
            (vec!["total".to_owned()], true),
            "{key}"
        );
    }
}

#[test]
fn keys_that_are_spelt_like_fields_are_told_by_their_surroundings() {
    let names = ["ada", "bob", "cy", "dee", "eve", "fay", "gus", "hal"];
    let samples = [
        json!({ "ada": { "age": 1 }, "bob": { "age": 2, "city": "x" } }),
        json!({ "ada": { "login": "Ada" } }),
        json!({ "ada": 1, "bob@example.com": 2 }),
        json!({ "countByUser": { "ada": 1 } }),
        names.iter().map(|name| (*name, 1)).collect(),
    ];
    for sample in samples {
        assert!(!stored(std::slice::from_ref(&sample)).contains("ada"), "{sample}");
    }
    assert!(!stored(&[json!({ "ada": 1 }), json!({ "17": 2 })]).contains("ada"));
}

#[test]
fn ordinary_records_keep_their_fields() {
    let samples = [
        json!({ "nextCursor": "a", "content-type": "b", "@odata.count": "c", "_id": "d", "sha256": "e", "URL": "f" }),
        json!({ "width": 1, "height": 2, "x": 3 }),
        json!({ "user": { "type": "user" } }),
        json!({ "data": { "id": 1 }, "meta": { "page": 1 } }),
        json!({ "is_on_a_team": true, "HTMLUrl": "a", "$schema": "b" }),
    ];
    for sample in samples {
        assert_eq!(learn(std::slice::from_ref(&sample)).fields.len(), sample.as_object().unwrap().len(), "{sample}");
    }
    assert!(learn(&[json!({ "created_by": { "id": 1 } })]).fields["created_by"].fields.contains_key("id"));
}

#[test]
fn shapes_stay_small_whatever_is_seen() {
    let word =
        |n: usize| format!("key_{}", String::from_iter([n / 26 % 26, n % 26].map(|at| char::from(b'a' + at as u8))));
    let record = |inner: Value| {
        let fields = (0..100).map(|n| (word(n), inner.clone())).chain([("other".to_owned(), json!([]))]);
        Value::Object(fields.collect::<Map<_, _>>())
    };
    let wide = record(record(json!(1)));
    let deep = (0..100).fold(json!(1), |inner, _| json!({ "next": inner }));
    for sample in [wide, deep] {
        let shape = learn(std::slice::from_ref(&sample));
        assert!(fits(&sample, &shape) && shape.has(Kind::Object));
        assert!(shape.places() <= MAX_PLACES.min(102));
    }
    let one_key_each: Vec<Value> = (0..300).map(|n| json!({ word(n): 1 })).collect();
    assert!(!stored(&one_key_each).contains("key_"));
    // The sample is spread over the whole array.
    let long: Value = (0..100_000).map(|n| if n < 90_000 { json!(n) } else { json!("late") }).collect();
    assert!(fits(&long, &learn(std::slice::from_ref(&long))));
}
