use fastrand::Rng;
use serde_json::{Value, json};

use super::{Check, STEPS_WORTH_KEEPING, Shape, conform};

const NAMED: usize = 3;

/// Unions whose variants all go into `next` before a later field tells them apart.
fn random_shapes(random: &mut Rng) -> Vec<Shape> {
    let mut union = || {
        let mut variants = vec![json!("integer")];
        for key in ["a", "b", "c"] {
            let next = json!({ "ref": random.usize(..NAMED) });
            let next = json!({ "union": [{ "array": next }, { "tuple": [next] }, next] });
            variants
                .push(json!({ "object": [["next", next, true], [key, "string", true], ["note", "string", false]] }));
        }
        random.shuffle(&mut variants);
        json!({ "union": variants })
    };
    (0..NAMED).map(|_| serde_json::from_value(union()).unwrap()).collect()
}

#[test]
fn random_recursive_shapes_take_steps_in_proportion_to_the_value() {
    for seed in 0..200 {
        let mut random = Rng::with_seed(seed);
        let named = random_shapes(&mut random);
        let (fits, levels) = (random.bool(), random.u64(1..=30));
        let mut value = if fits { json!(1) } else { json!(true) };
        let (mut expected, mut path) = (value.clone(), String::new());
        for _ in 0..levels {
            let (key, in_list) = (["a", "b", "c"][random.usize(..3)], random.bool());
            let wrap = |inner: Value| json!({ "next": if in_list { json!([inner]) } else { inner }, key: "x" });
            (value, expected) = (wrap(value), wrap(expected));
            path.insert_str(0, if in_list { ".next[0]" } else { ".next" });
            if random.bool() {
                value["note"] = Value::Null;
            }
        }
        let mut check = Check::new(&named);
        assert_eq!(check.value(&value, &named[0], 0).is_ok(), fits, "seed {seed}");
        assert!(check.steps <= levels * STEPS_WORTH_KEEPING * 30, "seed {seed}: {} steps", check.steps);
        drop(check);
        match conform(&mut value, &named[0], &named) {
            Ok(()) => assert_eq!(value, expected, "seed {seed}"),
            Err(misfit) => assert_eq!(misfit.path, path[1..], "seed {seed}"),
        }
    }
}
