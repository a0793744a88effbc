//! Stores a result that is past the output limit, and tells the reader how to get at it.

use serde_json::value::{RawValue, to_raw_value};

use super::values::Values;
use crate::ScriptError;
use crate::protocol::{CallError, Text};
use crate::values::{Encoding, Handle, outline};

/// How much of a stored result is shown. It is short, since a host that cuts a long reply would cut off the handle.
pub(super) const SHOWN_BYTES: usize = 2_000;

pub(super) struct StoredResult {
    handle: Handle,
    shape: String,
    bytes: usize,
    age: String,
}

/// An error says why the result was not stored.
pub(super) fn store(
    values: &Values,
    result: &Text,
    is_json: bool,
) -> impl Future<Output = Result<StoredResult, String>> + Send + use<> {
    let started = whole_value(values, result, is_json).map(|value| {
        let shape = if is_json { outline(&value) } else { lines_of(&result.start) };
        (values.put(Encoding::Json, &value), shape)
    });
    let (bytes, age) = (result.length, values.age());
    async move {
        let (handle, shape) = started?;
        Ok(StoredResult { handle: handle.await.map_err(why_not)?, shape, bytes, age })
    }
}

/// Adds what became of the result to the error of the output limit.
pub(super) fn explained(mut error: ScriptError, stored: Result<StoredResult, String>) -> ScriptError {
    match stored {
        Ok(StoredResult { handle, shape, bytes, age }) => {
            error.message += &format!(" here, but all {bytes} are stored for {age}\n  shape: {shape}");
            let load = format!("await toolbind.load(\"{handle}\")");
            error.with_help(format!("don't run it again; in a new script, filter, count or slice `{load}`"))
        }
        Err(why) => {
            error.message += &format!(", and it was {why}");
            error
        }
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
