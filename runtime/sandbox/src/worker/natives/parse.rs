//! `toolbind.parse`, which runs the Rust runtime's readers inside the worker.

use rquickjs::{Ctx, Result, Value};
use serde_json::value::to_raw_value;
use toolbind_runtime::{ErrorKind, Format, formats};

use crate::protocol::{CallError, Reply, to_line};
use crate::worker::heap;

/// About what one value or key takes in a parsed tree, apart from its text.
const BYTES_PER_VALUE: usize = 100;

/// The data in `text`, or else the error, in the form of a reply from the host.
pub(super) fn parse(ctx: Ctx<'_>, text: String, format: Option<String>) -> Result<Value<'_>> {
    // The tree is built outside the script's heap, so its size is estimated beforehand.
    let values = text.bytes().filter(|byte| b",:;|\t\n[{(".contains(byte)).count();
    heap::require_room(2 * text.len() + values * BYTES_PER_VALUE);
    let data = read(&text, format.as_deref()).map(|value| to_raw_value(&value).expect("a value has only string keys"));
    let line = to_line(&Reply { value: data.as_deref().ok(), error: data.as_ref().err(), ..Reply::default() });
    super::read_reply(&ctx, line)
}

fn read(text: &str, format: Option<&str>) -> std::result::Result<serde_json::Value, CallError> {
    let format = format.map(str::parse::<Format>).transpose();
    let format = format.map_err(|error| CallError::new(ErrorKind::InvalidArguments, error.to_string(), None))?;
    match formats::parse(text, format) {
        Ok(found) => Ok(found.value),
        Err(error) => Err(CallError::new(ErrorKind::Decode, error.to_string(), error.help().map(str::to_owned))),
    }
}
