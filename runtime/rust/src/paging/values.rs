//! How the names and values of paging fields are read.

use serde_json::Value;

/// Past this, a float may be an integer that was rounded.
pub(super) const MAX_EXACT_FLOAT: f64 = 9_007_199_254_740_991.0;
/// Longer strings of digits are opaque cursors, and would not fit a JSON number.
const MAX_DIGITS: usize = 19;

/// A name in lower case and without punctuation, as the conventions list it: `next_Cursor` gives `nextcursor`.
pub(super) fn plain(name: &str) -> String {
    name.chars().filter(char::is_ascii_alphanumeric).map(|c| c.to_ascii_lowercase()).collect()
}

/// Whether a value means "no next page": null, `""`, `false` or 0.
pub(super) fn is_end(next: &Value) -> bool {
    next.is_null() || next == "" || next == false || next.as_f64() == Some(0.0)
}

pub(super) fn is_scalar(value: &Value) -> bool {
    !value.is_object() && !value.is_array()
}

/// Reads an integer from a number or a string of digits. `i128` holds any 64-bit id, signed or unsigned.
pub(super) fn integer(value: &Value) -> Option<i128> {
    match value {
        Value::String(text) => integer_in(text),
        Value::Number(number) => number.as_i128().or_else(|| {
            let float = number.as_f64()?;
            (float.fract() == 0.0 && float.abs() <= MAX_EXACT_FLOAT).then_some(float as i128)
        }),
        _ => None,
    }
}

pub(super) fn integer_in(text: &str) -> Option<i128> {
    text.parse().ok().filter(|_| text.trim_start_matches(['+', '-']).len() <= MAX_DIGITS)
}

pub(super) fn number(integer: i128) -> Value {
    serde_json::Number::from_i128(integer).map_or_else(|| Value::from(integer as f64), Value::Number)
}

/// Reads a boolean, also when it is written as 0 or 1, or as a string.
pub(super) fn flag(value: &Value) -> Option<bool> {
    let is = |word: &str, digit: &str, number: f64| {
        value.as_f64() == Some(number)
            || value.as_str().is_some_and(|text| text.eq_ignore_ascii_case(word) || text == digit)
    };
    value.as_bool().or(is("true", "1", 1.0).then_some(true)).or(is("false", "0", 0.0).then_some(false))
}
