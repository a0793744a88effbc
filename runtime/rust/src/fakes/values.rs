//! Between JSON and the types that a fake's closure takes and gives.

use serde::{Serialize, de::DeserializeOwned};
use serde_json::Value;

use crate::{Error, ErrorKind, layer::Operation};

/// Builds a value of a generated type from its JSON, as in `|_| from_json(json!({"hits": []}))`.
///
/// JSON that does not fit is an [`ErrorKind::Decode`] error. So is a key that the type has no field for, since a
/// misspelt `next_cursor` would otherwise end a list in silence.
pub fn from_json<T: DeserializeOwned + Serialize>(json: Value) -> Result<T, Error> {
    let misfit = |path: String, cause: &str| {
        let place = if path.is_empty() { String::new() } else { format!(" at `{path}`") };
        Error::new(ErrorKind::Decode, format!("the fake's JSON does not fit its type{place}: {cause}"))
            .with_help("correct the JSON, or fake the tool with `.raw(...)` to send what its type does not allow")
            .with_path(path)
    };
    let value: T = serde_path_to_error::deserialize(&json).map_err(|error| {
        let path = if error.path().iter().next().is_some() { error.path().to_string() } else { String::new() };
        misfit(path, &error.inner().to_string())
    })?;
    match find_lost(&json, &to_json(&value)?) {
        Some(path) => Err(misfit(path.trim_start_matches('.').to_owned(), "the type has no field that can hold it")),
        None => Ok(value),
    }
}

/// The path of the first value in `given` that `kept` lacks. A null says nothing, so it may be left out.
fn find_lost(given: &Value, kept: &Value) -> Option<String> {
    match given {
        Value::Null => None,
        _ if kept.is_null() => Some(String::new()),
        Value::Object(fields) => {
            fields.iter().find_map(|(key, field)| Some(format!(".{key}{}", find_lost(field, &kept[key])?)))
        }
        Value::Array(items) => {
            items.iter().enumerate().find_map(|(at, item)| Some(format!("[{at}]{}", find_lost(item, &kept[at])?)))
        }
        _ => None,
    }
}

/// The arguments as the tool's input. They can fail to fit if a layer or an untyped call has made them.
pub(super) fn input<T: DeserializeOwned>(operation: &Operation) -> Result<T, Error> {
    serde_json::from_value(Value::Object(operation.arguments().clone())).map_err(|error| {
        Error::new(ErrorKind::InvalidArguments, format!("the arguments do not fit the fake's input: {error}"))
    })
}

pub(super) fn to_json(output: impl Serialize) -> Result<Value, Error> {
    serde_json::to_value(output)
        .map_err(|error| Error::new(ErrorKind::Protocol, format!("the fake's reply can't be written as JSON: {error}")))
}
