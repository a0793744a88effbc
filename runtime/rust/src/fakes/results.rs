//! From what a fake's closure gives to the result that a server would have sent.

use serde_json::{Value, json};

use crate::{
    Error, ErrorKind,
    layer::{Operation, Response},
};

/// The result from which a plain call gets `output`. It has the value as text too, as MCP asks of servers.
pub(super) fn success(operation: &Operation, output: Value) -> Response {
    let content = match &output {
        Value::Null => json!([]),
        Value::String(text) => text_content(text),
        other => text_content(&other.to_string()),
    };
    Response::new(match output {
        _ if operation.server.tool(operation.name()).wrapped => {
            json!({ "content": content, "structuredContent": { "result": output } })
        }
        Value::Null | Value::String(_) => json!({ "content": content }),
        _ => json!({ "content": content, "structuredContent": output }),
    })
}

/// A tool's own failure travels as a result, so that layers and `.raw()` see what they see with a server.
pub(super) fn failure(error: Error) -> Result<Response, Error> {
    // A result has no room for these, so an error that has one reaches the caller as it is.
    let says_more = error.code().is_some()
        || error.data().is_some()
        || error.status().is_some()
        || error.retry_after().is_some()
        || error.is_retryable()
        || error.help().is_some()
        || error.path().is_some()
        || error.raw().is_some()
        || !error.details().is_empty()
        || !error.links().is_empty();
    if error.kind() != ErrorKind::Tool || says_more {
        return Err(error);
    }
    Ok(Response::new(json!({ "content": text_content(error.message()), "isError": true })))
}

fn text_content(text: &str) -> Value {
    json!([{ "type": "text", "text": text }])
}
