//! Finds which request a reply answers, when the reply can't be parsed as JSON.

use std::collections::HashMap;

use rmcp::model::{ErrorData, JsonRpcMessage, RequestId, ServerJsonRpcMessage};

use super::message::{REPLY_FIELDS, RESULT_FIELDS};
use crate::fault::NO_CODE;

/// An error to deliver in place of the reply, so that its call fails now and does not wait for its timeout.
/// `None` if the text does not look like a reply.
pub(super) fn unreadable_reply(text: &str, cause: &serde_json::Error) -> Option<ServerJsonRpcMessage> {
    if !text.starts_with('{') {
        return None;
    }
    let fields = outer_fields(text);
    let is_reply = if fields.get("jsonrpc").is_some_and(|version| version.starts_with("\"2.0\"")) {
        fields.contains_key("result") || fields.contains_key("error")
    } else {
        // The TypeScript SDK writes `result` first, so a line that was cut short has neither `jsonrpc` nor `id`.
        // Such a line is recognised by the first field of its result.
        let first_of_result =
            fields.get("result")?.strip_prefix('{')?.trim_start().strip_prefix('"')?.split('"').next()?;
        fields.keys().all(|name| REPLY_FIELDS.contains(name)) && RESULT_FIELDS.contains(&first_of_result)
    };
    // Trust the id only if a `,` or `}` follows it: a text that ends in `"id":12` may have been cut from `"id":123`.
    let id = fields.get("id").and_then(|rest| serde_json::from_str::<RequestId>(rest.split_once([',', '}'])?.0).ok());
    let message = format!(
        "the reply can't be read ({cause}): it is cut short, is nested too deeply, or holds what JSON can't, such as NaN or 1e999"
    );
    is_reply.then(|| JsonRpcMessage::error(ErrorData::new(NO_CODE, message, None), id))
}

/// The text of each member of a batch that is not valid JSON. A log line such as `[info] sent {...}` has none.
pub(super) fn members_of_batch(text: &str) -> Vec<&str> {
    let mut members = Vec::new();
    let (mut depth, mut start, mut is_in_string) = (0, 1, false);
    let mut bytes = text.bytes().enumerate();
    while let Some((at, byte)) = bytes.next() {
        match (is_in_string, byte) {
            (true, b'\\') => _ = bytes.next(),
            (_, b'"') => is_in_string = !is_in_string,
            (false, b'{' | b'[') => depth += 1,
            (false, b'}' | b']') => depth -= 1,
            _ => {}
        }
        if depth == 0 || (depth == 1 && byte == b',' && !is_in_string) {
            members.push(text[start..at].trim());
            start = at + 1;
        }
        if depth == 0 {
            return if text[start..].trim().is_empty() { members } else { Vec::new() };
        }
    }
    members.push(text[start..].trim());
    members
}

/// Maps each field name of the outermost object to the rest of the text, starting at that field's value.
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
