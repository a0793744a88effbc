//! Finds whose reply a text is, although it can't be read as JSON.

use std::collections::HashMap;

use rmcp::model::{ErrorData, JsonRpcMessage, RequestId, ServerJsonRpcMessage};

use super::message::{REPLY_FIELDS, RESULT_FIELDS};

/// An error in place of the reply, so that its call does not wait. `None` if the text is no reply.
pub(super) fn unreadable_reply(text: &str, cause: &serde_json::Error) -> Option<ServerJsonRpcMessage> {
    if !text.starts_with('{') {
        return None;
    }
    let fields = outer_fields(text);
    let is_reply = if fields.get("jsonrpc").is_some_and(|version| version.starts_with("\"2.0\"")) {
        fields.contains_key("result") || fields.contains_key("error")
    } else {
        // The TypeScript SDK writes the result first, so a cut line has neither the version nor the id.
        let first_of_result =
            fields.get("result")?.strip_prefix('{')?.trim_start().strip_prefix('"')?.split('"').next()?;
        fields.keys().all(|name| REPLY_FIELDS.contains(name)) && RESULT_FIELDS.contains(&first_of_result)
    };
    // An id that the text ends in may have lost digits.
    let id = fields.get("id").and_then(|rest| serde_json::from_str::<RequestId>(rest.split_once([',', '}'])?.0).ok());
    let message = format!(
        "the reply can't be read ({cause}): it is cut short, is nested too deeply, or holds what JSON can't, such as NaN or 1e999"
    );
    is_reply.then(|| JsonRpcMessage::error(ErrorData::internal_error(message, None), id))
}

/// Each field of the outermost object, with the text from its value on.
fn outer_fields(text: &str) -> HashMap<&str, &str> {
    let mut fields = HashMap::new();
    let (mut depth, mut string_start, mut last_string) = (0, None, "");
    let mut bytes = text.bytes().enumerate();
    while let Some((at, byte)) = bytes.next() {
        match (string_start, byte) {
            (Some(_), b'\\') => _ = bytes.next(),
            (Some(start), b'"') => (last_string, string_start) = (&text[start..at], None),
            (None, b'"') => string_start = Some(at + 1),
            (None, b'{' | b'[') => depth += 1,
            (None, b'}' | b']') => depth -= 1,
            (None, b':') if depth == 1 => _ = fields.insert(last_string, text[at + 1..].trim_start()),
            _ => {}
        }
    }
    fields
}
