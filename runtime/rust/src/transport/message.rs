//! Reads JSON-RPC messages, and leaves each result as the server wrote it.

use std::sync::atomic::{AtomicUsize, Ordering};

use rmcp::model::{CustomResult, ErrorCode, ErrorData, JsonRpcMessage, RequestId, ServerJsonRpcMessage, ServerResult};
use serde::Deserialize;
use serde_json::{Map, Value};

use super::unreadable::{members_of_batch, unreadable_reply};
use crate::{fault::NO_CODE, folded, integers::remember_rounded};

pub(super) const REPLY_FIELDS: [&str; 4] = ["jsonrpc", "id", "result", "error"];
/// Every MCP result that this client asks for has at least one of these fields. That tells it from a log line.
pub(super) const RESULT_FIELDS: [&str; 13] = [
    "content",
    "structuredContent",
    "isError",
    "resultType",
    "contents",
    "tools",
    "protocolVersion",
    "messages",
    "prompts",
    "resources",
    "resourceTemplates",
    "task",
    "taskId",
];

static BYTES_READ: AtomicUsize = AtomicUsize::new(0);

/// A JSON parser: either the plain one, or one that keeps a large value as text (see [folded]).
type Read = fn(&str) -> serde_json::Result<Value>;

/// How many bytes this process has read from servers. The count wraps around.
pub fn reply_bytes_read() -> usize {
    BYTES_READ.load(Ordering::Relaxed)
}

/// The messages in a text: one, a batch, or none if it is a banner or a log line.
pub(super) fn parse_messages(text: &str) -> Vec<ServerJsonRpcMessage> {
    let text = text.trim_start_matches('\u{feff}').trim_start();
    BYTES_READ.fetch_add(text.len(), Ordering::Relaxed);
    match parse_reply_json(text, folded::read_message) {
        Ok(Value::Array(batch)) => batch.into_iter().filter_map(to_message).collect(),
        Ok(single) => Vec::from_iter(to_message(single)),
        // One member that can't be read must not cost the others their replies.
        Err(_) if text.starts_with('[') => members_of_batch(text).into_iter().filter_map(parse_member).collect(),
        Err(error) => Vec::from_iter(unreadable_reply(text, &error)),
    }
}

fn parse_member(text: &str) -> Option<ServerJsonRpcMessage> {
    parse_reply_json(text, folded::read_message).map_or_else(|error| unreadable_reply(text, &error), to_message)
}

fn to_message(mut message: Value) -> Option<ServerJsonRpcMessage> {
    let has_only_reply_fields = message.as_object()?.keys().all(|name| REPLY_FIELDS.contains(&name.as_str()));
    let id = RequestId::deserialize(&message["id"]).ok();
    let error = message.get("error").filter(|error| !is_blank(error));
    // Some servers leave out `jsonrpc`. But a JSON log line may also have an `id` and an `error`, so a message without
    // `jsonrpc` counts as a reply only if everything else about it is well formed.
    let is_well_formed = || match error {
        Some(error) => error["code"].is_i64() && error["message"].is_string(),
        None => message["result"].as_object().is_some_and(is_mcp_result),
    };
    if message["jsonrpc"] != "2.0" && !(id.is_some() && has_only_reply_fields && is_well_formed()) {
        return None;
    }
    if let Some(error) = error {
        return Some(JsonRpcMessage::error(error_data(error), id));
    }
    if let Some(result) = message.get_mut("result") {
        return Some(JsonRpcMessage::response(ServerResult::CustomResult(CustomResult(result.take())), id?));
    }
    if message.get("method").is_some() {
        return serde_json::from_value(message).ok();
    }
    let empty = ErrorData::new(NO_CODE, "the reply has neither a result nor an error", None);
    (has_only_reply_fields && id.is_some()).then(|| JsonRpcMessage::error(empty, id))
}

/// Whether an `error` field means "no error". Some servers put `null`, `false`, `0` or `""` beside a result.
fn is_blank(error: &Value) -> bool {
    error.is_null() || error == false || error.as_f64() == Some(0.0) || error == ""
}

fn is_mcp_result(result: &Map<String, Value>) -> bool {
    RESULT_FIELDS.iter().any(|field| result.contains_key(*field))
}

pub(super) fn error_data(error: &Value) -> ErrorData {
    let code = error["code"].as_i64().and_then(|code| code.try_into().ok()).map_or(NO_CODE, ErrorCode);
    let message = error["message"].as_str().or(error.as_str()).map_or_else(|| error.to_string(), str::to_owned);
    ErrorData::new(code, message, error.get("data").filter(|data| !data.is_null()).cloned())
}

/// Parses JSON. Half a surrogate pair becomes U+FFFD. A JavaScript server writes one when it cuts an emoji in two.
pub(crate) fn parse_json(text: &str) -> serde_json::Result<Value> {
    parse_with(text, |text| serde_json::from_str(text))
}

pub(super) fn parse_with(text: &str, read: Read) -> serde_json::Result<Value> {
    read(text).or_else(|_| read(&without_lone_surrogates(text)))
}

/// Parses JSON that came from a server, and remembers each integer that was too large to parse exactly.
pub(crate) fn parse_reply_json(text: &str, read: Read) -> serde_json::Result<Value> {
    parse_with(text, read).inspect(|_| remember_rounded(text))
}

fn without_lone_surrogates(mut rest: &str) -> String {
    let unit = |text: &str| u16::from_str_radix(text.strip_prefix("\\u")?.get(..4)?, 16).ok();
    let mut repaired = String::with_capacity(rest.len());
    while let Some(at) = rest.find('\\') {
        repaired.push_str(&rest[..at]);
        rest = &rest[at..];
        let (replacement, length) = match (unit(rest), rest.get(6..).and_then(unit)) {
            (Some(0xD800..=0xDBFF), Some(0xDC00..=0xDFFF)) => (None, 12),
            (Some(0xD800..=0xDFFF), _) => (Some("\\ufffd"), 6),
            _ => (None, if rest.starts_with("\\\\") { 2 } else { 1 }),
        };
        repaired.push_str(replacement.unwrap_or(&rest[..length]));
        rest = &rest[length..];
    }
    repaired + rest
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn half_a_surrogate_pair_is_replaced_and_the_rest_is_kept() {
        let parsed = parse_json(r#""cut \ud83d, whole \ud83d\ude00, low \ude00, not an escape \\ud83d""#).unwrap();
        assert_eq!(parsed, "cut \u{fffd}, whole 😀, low \u{fffd}, not an escape \\ud83d");
    }

    #[test]
    fn log_lines_are_not_messages() {
        for line in ["listening", "[1, 2]", r#"{"level": "warn", "error": "no cache"}"#, r#"{"result": 1}"#] {
            assert!(parse_messages(line).is_empty(), "{line}");
        }
    }

    #[test]
    fn a_reply_nested_too_deeply_fails_its_own_call() {
        let text = format!(r#"{{"result": {{"content": {}{}}}, "id": 7}}"#, "[".repeat(500), "]".repeat(500));
        let (_, id) = parse_messages(&text).remove(0).into_error().unwrap();
        assert_eq!(id, Some(RequestId::Number(7)));
    }
}
