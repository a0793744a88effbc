//! The arguments of a held call, on their way to `approve` and back.
//!
//! They pass through a host that may hold every number as a double. It writes `1.0` as `1`, which is harmless. It would
//! also round an id past 2^53, and then show its user another id than the one that is sent. So we give such an integer
//! as a string of its digits, and never take a rounded one.

use serde_json::{Number, Value};

const LARGEST_SAFE_INTEGER: u128 = (1 << 53) - 1;

/// `held`, in a form that any host can send back unchanged.
pub(super) fn portable(held: &Value) -> Value {
    match held {
        Value::Number(number) if is_large_integer(number) => number.to_string().into(),
        Value::Array(items) => items.iter().map(portable).collect(),
        Value::Object(fields) => fields.iter().map(|(key, value)| (key.clone(), portable(value))).collect(),
        _ => held.clone(),
    }
}

/// Whether `given` is `held` or its portable form, whatever the order of their keys.
pub(super) fn are_same(held: &Value, given: &Value) -> bool {
    match (held, given) {
        (Value::Number(held), Value::String(given)) => is_large_integer(held) && held.to_string() == *given,
        (Value::Number(held), Value::Number(given)) if !is_large_integer(held) => held.as_f64() == given.as_f64(),
        (Value::Array(held), Value::Array(given)) => {
            held.len() == given.len() && held.iter().zip(given).all(|(held, given)| are_same(held, given))
        }
        (Value::Object(held), Value::Object(given)) => {
            held.len() == given.len()
                && held.iter().all(|(key, held)| given.get(key).is_some_and(|given| are_same(held, given)))
        }
        _ => held == given,
    }
}

fn is_large_integer(number: &Number) -> bool {
    number.as_i128().is_some_and(|integer| integer.unsigned_abs() > LARGEST_SAFE_INTEGER)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn arguments_are_compared_by_value() {
        for (held, given, is_same) in [
            (r#"{"a": 1, "b": [2, {}]}"#, r#"{"b": [2.0, {}], "a": 1e0}"#, true),
            (r#"{"a": 1}"#, r#"{"a": 1, "b": null}"#, false),
            (r#"{"a": null}"#, r#"{"b": null}"#, false),
            ("[1, 2]", "[2, 1]", false),
            ("[1]", "[1, 1]", false),
            ("1", r#""1""#, false),
            ("0.1", "0.10000000000000002", false),
            ("1.2345678901234567e19", "12345678901234567000", true),
            ("9007199254740993", "9007199254740993", true),
            ("-9007199254740993", r#""-9007199254740993""#, true),
            ("9007199254740993", "9007199254740992", false),
            ("9007199254740993", "9007199254740993.0", false),
            (r#""9007199254740993""#, "9007199254740993", false),
        ] {
            let [held, given]: [Value; 2] = [held, given].map(|json| serde_json::from_str(json).unwrap());
            assert_eq!(are_same(&held, &given), is_same, "{held} and {given}");
            assert!(are_same(&held, &portable(&held)), "{held}");
        }
    }
}
