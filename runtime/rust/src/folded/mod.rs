//! Keeps the large part of a reply as text. A tree of [`Value`]s takes 25 to 40 times the memory of its JSON, and a
//! caller that only passes the JSON on does not need the tree.
//!
//! rmcp can carry only a `Value`. So a *folded* array or object is an object with one field, which holds the compact
//! JSON as a string. The field's name is random in each process, so that a server can't forge a folded value.

mod check;
mod read;
#[cfg(test)]
mod tests;

use std::sync::LazyLock;

use serde_json::{Map, Value};

pub(crate) use self::{
    check::conform,
    read::{read_message, read_value},
};

/// JSON up to this many bytes is always read into a tree.
pub(crate) const LARGE: usize = 256 << 10;
/// A sample keeps this many fields of an object even after its size limit is reached, so that records stay whole.
const SAMPLED_FIELDS: usize = 200;

static FIELD: LazyLock<String> = LazyLock::new(|| format!("folded-{:032x}", fastrand::u128(..)));

/// The value of compact JSON, folded if it is large.
fn fold(json: String) -> Value {
    if is_large(&json) { Value::Object(Map::from_iter([(FIELD.clone(), Value::String(json))])) } else { parse(&json) }
}

fn is_large(json: &str) -> bool {
    json.len() > LARGE && json.starts_with(['{', '['])
}

fn parse(json: &str) -> Value {
    serde_json::from_str(json).expect("folded JSON has been read once already")
}

/// The JSON of a folded value.
pub(crate) fn text(value: &Value) -> Option<&str> {
    value.as_object().filter(|fields| fields.len() == 1)?.get(FIELD.as_str())?.as_str()
}

/// Makes a tree of a value, if it is folded.
pub(crate) fn unfold(value: &mut Value) {
    if let Some(json) = text(value) {
        *value = parse(json);
    }
}

/// The value of the field `name`, if `value` is a folded object with that field and no other.
pub(crate) fn only_field(value: &Value, name: &str) -> Option<Value> {
    let mut fields = members(text(value).filter(|json| json.starts_with('{'))?).map(key_and_value);
    let (key, json) = fields.next()?;
    (key == name && fields.next().is_none()).then(|| fold(json.to_owned()))
}

/// Applies `change`, which rewrites strings and keys, to a result and to each small piece of its folded part.
pub(crate) fn rewrite_result(result: &mut Value, change: &dyn Fn(&mut Value)) {
    fn changed(json: &str, change: &dyn Fn(&mut Value)) -> String {
        let mut piece = parse(json);
        change(&mut piece);
        piece.to_string()
    }
    fn write(json: &str, change: &dyn Fn(&mut Value), output: &mut String) {
        if !is_large(json) {
            return output.push_str(&changed(json, change));
        }
        for (at, member) in members(json).enumerate() {
            output.push_str(if at == 0 { &json[..1] } else { "," });
            if json.starts_with('[') {
                write(member, change, output);
                continue;
            }
            let (key, value) = split_outside(member, b':');
            let keyed = changed(&format!("{{{key}:0}}"), change);
            output.extend([split_outside(&keyed[1..], b':').0, ":"]);
            write(value, change, output);
        }
        output.push_str(&json[json.len() - 1..]);
    }
    let large = result.get_mut("structuredContent").filter(|value| text(value).is_some()).map(Value::take);
    change(result);
    if let (Some(json), Some(place)) = (large.as_ref().and_then(text), result.get_mut("structuredContent")) {
        let mut output = String::with_capacity(json.len());
        write(json, change, &mut output);
        *place = fold(output);
    }
}

/// Parses a sample of folded JSON, in which each long list is cut to its first items.
pub(crate) fn sample(json: &str) -> Value {
    fn within(json: &str, room: &mut usize) -> Value {
        if json.len() <= *room || !json.starts_with(['{', '[']) {
            *room = room.saturating_sub(json.len());
            return parse(json);
        }
        let members = members(json).enumerate();
        if json.starts_with('[') {
            return members.map_while(|(at, item)| (at == 0 || *room > 0).then(|| within(item, room))).collect();
        }
        let fields = members.map_while(|(at, field)| {
            let (key, json) = key_and_value(field);
            *room = room.saturating_sub(key.len());
            (at < SAMPLED_FIELDS || *room > 0).then(|| (key, within(json, room)))
        });
        Value::Object(fields.collect())
    }
    within(json, &mut { LARGE })
}

/// Whether a value can be written only with [`json_text`], since it or one of its fields is folded.
pub fn has_folded_part(value: &Value) -> bool {
    text(value).is_some() || value.as_object().is_some_and(|fields| fields.values().any(|field| text(field).is_some()))
}

/// The compact JSON of what a call with [`keep_text`](crate::Call::keep_text) gave: a value, or a whole result.
pub fn json_text(value: &Value) -> String {
    if let Some(json) = text(value) {
        return json.to_owned();
    }
    let Some(fields) = value.as_object().filter(|_| has_folded_part(value)) else { return value.to_string() };
    let mut json = String::new();
    for (key, field) in fields {
        json.push(if json.is_empty() { '{' } else { ',' });
        json += &format!("{}:", Value::from(key.as_str()));
        json += &json_text(field);
    }
    json + "}"
}

/// The items of a compact array, or the `"key":value` pairs of a compact object.
fn members(json: &str) -> impl Iterator<Item = &str> {
    let mut rest = &json[1..json.len() - 1];
    std::iter::from_fn(move || {
        let (member, after) = split_outside(rest, b',');
        rest = after;
        (!member.is_empty()).then_some(member)
    })
}

fn key_and_value(field: &str) -> (String, &str) {
    let (key, value) = split_outside(field, b':');
    (serde_json::from_str(key).expect("a key is a string"), value)
}

/// Splits at the first `separator` that is in no string, array or object.
fn split_outside(json: &str, separator: u8) -> (&str, &str) {
    let (bytes, mut at, mut depth, mut in_string) = (json.as_bytes(), 0, 0, false);
    while at < bytes.len() {
        match bytes[at] {
            b'\\' => at += 1,
            b'"' => in_string = !in_string,
            _ if in_string => {}
            b'{' | b'[' => depth += 1,
            b'}' | b']' => depth -= 1,
            byte if byte == separator && depth == 0 => return (&json[..at], &json[at + 1..]),
            _ => {}
        }
        at += 1;
    }
    (json, "")
}
