//! Reads JSON-RPC messages, and leaves each result as the server wrote it.

use rmcp::model::{CustomResult, ErrorCode, ErrorData, JsonRpcMessage, RequestId, ServerJsonRpcMessage, ServerResult};
use serde::{Deserialize, de::IgnoredAny};
use serde_json::Value;

/// `None` if the text is no JSON-RPC message: a banner, say, or a log line.
pub(super) fn parse_message(text: &str) -> Option<ServerJsonRpcMessage> {
    let text = text.trim_start_matches('\u{feff}');
    let mut message = match parse_json(text) {
        Ok(message) => message,
        Err(error) => return unreadable_reply(text, &error),
    };
    if message.get("method").is_some() {
        return serde_json::from_value(message).ok();
    }
    let id = message.get("id").and_then(|id| RequestId::deserialize(id).ok());
    if let Some(error) = message.get("error").filter(|error| !error.is_null()) {
        // Without an id, only the version tells a reply from a structured log line.
        return (id.is_some() || message.get("jsonrpc").is_some())
            .then(|| JsonRpcMessage::error(error_data(error), id));
    }
    let result = message.get_mut("result")?.take();
    Some(JsonRpcMessage::response(ServerResult::CustomResult(CustomResult(result)), id?))
}

fn error_data(error: &Value) -> ErrorData {
    let code =
        error["code"].as_i64().and_then(|code| code.try_into().ok()).map_or(ErrorCode::INTERNAL_ERROR, ErrorCode);
    let message = error["message"].as_str().or(error.as_str()).map_or_else(|| error.to_string(), str::to_owned);
    ErrorData::new(code, message, error.get("data").filter(|data| !data.is_null()).cloned())
}

/// Fails the call whose reply is JSON, but nested too deeply or with too large a number.
fn unreadable_reply(text: &str, cause: &serde_json::Error) -> Option<ServerJsonRpcMessage> {
    #[derive(Deserialize)]
    struct Reply {
        id: RequestId,
        #[serde(rename = "result")]
        _result: IgnoredAny,
    }
    let reply: Reply = serde_json::from_str(text).ok()?;
    Some(JsonRpcMessage::error(
        ErrorData::internal_error(format!("the reply can't be read: {cause}"), None),
        Some(reply.id),
    ))
}

/// Parses JSON. Half a surrogate pair, which a JavaScript server writes when it cuts a string inside an emoji, becomes U+FFFD.
pub(crate) fn parse_json(text: &str) -> serde_json::Result<Value> {
    serde_json::from_str(text).or_else(|_| serde_json::from_str(&without_lone_surrogates(text)))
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
            assert!(parse_message(line).is_none(), "{line}");
        }
    }

    #[test]
    fn a_reply_nested_too_deeply_fails_its_own_call() {
        let text = format!(r#"{{"result": {}{}, "id": 7}}"#, "[".repeat(500), "]".repeat(500));
        let (_, id) = parse_message(&text).unwrap().into_error().unwrap();
        assert_eq!(id, Some(RequestId::Number(7)));
    }
}
