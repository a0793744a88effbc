//! Stores a result that is past the output limit, and tells the reader how to get at it.

use serde_json::value::{RawValue, to_raw_value};

use super::values::Values;
use crate::protocol::{CallError, Text};
use crate::values::{Encoding, outline};

/// How much of a stored result is shown. It is short, since a host that cuts a long reply would cut off the handle.
pub(super) const SHOWN_BYTES: usize = 2_000;

/// Stores the result, and gives the part of the note that has its shape and its handle. An error says why it was not
/// stored.
pub(super) fn store(
    values: &Values,
    result: &Text,
    is_json: bool,
) -> impl Future<Output = Result<String, String>> + Send + use<> {
    let started = whole_value(values, result, is_json).map(|value| {
        let shape = if is_json { outline(&value) } else { lines_of(&result.start) };
        (values.put(Encoding::Json, &value), shape)
    });
    let (length, age) = (result.length, values.age());
    async move {
        let (stored, shape) = started?;
        let handle = stored.await.map_err(why_not)?;
        Ok(format!(
            "The script need not be run again: all {length} bytes are stored for {age}.\n  shape: {shape}\n  \
            To filter or slice it in a later script: await toolbind.load(\"{handle}\")"
        ))
    }
}

fn whole_value(values: &Values, result: &Text, is_json: bool) -> Result<Box<RawValue>, String> {
    // The worker sends only the start of a result that it knows to be too large.
    let bytes = if result.length == result.start.len() { result.length } else { usize::MAX };
    values.check_size(bytes).map_err(why_not)?;
    let value = if is_json { RawValue::from_string(result.start.clone()) } else { to_raw_value(&result.start) };
    value.map_err(|_| "not stored: the worker's result is not JSON".to_owned())
}

/// The reason, worded to follow "it was".
fn why_not(error: CallError) -> String {
    format!("not stored: {}", error.text.trim_start_matches("not stored: "))
}

fn lines_of(text: &str) -> String {
    match text.lines().count() {
        0 | 1 => "string".to_owned(),
        lines => format!("string of {lines} lines"),
    }
}
