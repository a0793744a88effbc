//! Tells field names from keys that are data, such as user ids. A doubtful key counts as data, because field names are
//! written to disk and data must not be.

use std::mem::discriminant;

use heck::ToSnakeCase;
use serde_json::{Map, Value};

const LONGEST_NAME: usize = 64;
const LONGEST_WORD: usize = 20;
/// Words that may appear in a field name although they have a digit. Any other, such as `room12`, is taken for an id.
const WORDS_WITH_DIGITS: [&str; 26] = [
    "address1", "address2", "base64", "e164", "ec2", "i18n", "ipv4", "ipv6", "iso8601", "k8s", "line1", "line2", "md5",
    "oauth2", "p50", "p90", "p95", "p99", "s3", "sha1", "sha256", "sha512", "utf8", "v1", "v2", "x509",
];
/// Field names that may be all capitals. Any other such key, such as `AAPL`, is taken for data.
const CAPITALS: [&str; 7] = ["ARN", "ID", "IP", "TTL", "URI", "URL", "UUID"];
/// Fields that hold a category rather than an id. So `{"user": {"type": "user"}}` is not taken for a map keyed by id.
const TAGS: [&str; 4] = ["type", "kind", "object", "role"];

/// An object with this many values, all strings, is taken for a map. Other types need fewer, since records of only
/// strings are common.
const MANY_STRINGS: usize = 16;
const MANY_OTHERS: usize = 8;
/// How many of an object's fields `are_alike` and `repeats` look at.
const COMPARED_FIELDS: usize = 32;

/// Whether a key is spelt as programmers spell fields: `next_cursor`, `pageInfo`, `content-type`, `@odata.count`.
pub(super) fn is_field_name(key: &str) -> bool {
    let name = key.strip_prefix("@odata.").or(key.strip_prefix(['@', '$'])).unwrap_or(key);
    if name.len() > LONGEST_NAME || !name.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '_' | '-')) {
        return false;
    }
    if !name.contains(|c: char| c.is_ascii_lowercase()) {
        return CAPITALS.contains(&name);
    }
    name.split(['_', '-']).all(is_words)
}

/// Whether a run of letters and digits is one word, or several in camel case.
fn is_words(run: &str) -> bool {
    let snake = run.to_snake_case();
    let words: Vec<&str> = snake.split('_').collect();
    // A random id such as `aBcXyZq` splits into many tiny words, and a hex id may happen to be all letters.
    let is_scraps = words.len() >= 4 && words.iter().filter(|word| word.len() <= 2).count() * 2 > words.len();
    let is_hex = |word: &str| word.len() >= 8 && word.chars().all(|c| c.is_ascii_hexdigit());
    let is_word = |word: &&str| {
        WORDS_WITH_DIGITS.contains(word)
            || (word.len() <= LONGEST_WORD && !is_hex(word) && word.chars().all(|c| c.is_ascii_alphabetic()))
    };
    !is_scraps && words.iter().all(is_word)
}

/// Whether all keys of an object are data, however they are spelt. `name` is the field that holds it.
pub(super) fn is_map(object: &Map<String, Value>, name: &str) -> bool {
    if object.is_empty() {
        return false;
    }
    let data_keys = object.keys().filter(|key| !is_field_name(key)).count();
    if data_keys == object.len() || is_named_as_a_map(name) || object.iter().all(|(key, value)| repeats(value, key)) {
        return true;
    }
    let values: Vec<&Value> = object.values().filter(|value| !value.is_null()).collect();
    if values.windows(2).any(|pair| discriminant(pair[0]) != discriminant(pair[1])) {
        return false;
    }
    data_keys > 0
        || match values[..] {
            [Value::String(_), ..] => values.len() >= MANY_STRINGS,
            [first @ Value::Object(_), _, ..] => values[1..].iter().all(|other| are_alike(first, other)),
            _ => values.len() >= MANY_OTHERS,
        }
}

/// Whether the first line of a table may be data rather than the names of its columns, as in CSV without a header, or
/// in a table of labels and values such as `| name | Ada |`.
pub(super) fn is_header_data(rows: &[&Map<String, Value>]) -> bool {
    let Some(header) = rows.first() else { return false };
    let words = header.keys().filter(|key| !CAPITALS.contains(&key.as_str()));
    let starts = |case: fn(char) -> bool| words.clone().any(|key| key.starts_with(case));
    let recurs = |(key, cell): (&String, &Value)| cell.as_str().is_some_and(|text| text.eq_ignore_ascii_case(key));
    (starts(char::is_uppercase) && starts(char::is_lowercase))
        || header.keys().any(|key| !is_field_name(key))
        || rows.iter().any(|row| row.iter().any(recurs))
}

/// Whether a field's name suggests a map: `byUser`, `count_per_team` and `ownerMap` do, but `created_by` does not.
fn is_named_as_a_map(name: &str) -> bool {
    let snake = name.to_snake_case();
    let words: Vec<&str> = snake.split('_').collect();
    let [before @ .., last] = &words[..] else { return false };
    before.iter().any(|word| matches!(*word, "by" | "per")) || (*last == "map" && !before.is_empty())
}

/// Whether a value repeats its own key, as in `{"ada": {"login": "ada"}}`.
fn repeats(value: &Value, key: &str) -> bool {
    let mut fields = value.as_object().into_iter().flatten().take(COMPARED_FIELDS);
    fields.any(|(name, field)| {
        field.as_str().is_some_and(|text| text.eq_ignore_ascii_case(key)) && !TAGS.contains(&name.as_str())
    })
}

/// Whether two objects have at least half of their keys in common.
fn are_alike(a: &Value, b: &Value) -> bool {
    let (Value::Object(a), Value::Object(b)) = (a, b) else { return false };
    let common = a.keys().take(COMPARED_FIELDS).filter(|key| b.contains_key(*key)).count();
    common > 0 && common * 2 >= a.len().max(b.len()).min(COMPARED_FIELDS)
}
