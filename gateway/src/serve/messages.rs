//! Reads a host's messages. A lone surrogate, as in a string cut in the middle of an emoji, becomes U+FFFD. A request
//! that still can't be read gets an error reply.

use std::fmt;

use axum::body::{Body, Bytes};
use axum::extract::{FromRequest, Request};
use axum::http::header;
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use rmcp::ErrorData;
use rmcp::model::{ClientJsonRpcMessage, JsonRpcError, JsonRpcMessage, RequestId};
use serde::de::{IgnoredAny, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::Value;
use toolbind_runtime::parse_json;

/// A message, or else the reply that says why it can't be read. Notifications and replies are never answered.
pub(super) type Reading = Result<ClientJsonRpcMessage, Option<Box<JsonRpcError>>>;

pub(super) fn read(bytes: &[u8]) -> Reading {
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
    let refuse = |error| refusal(serde_json::Deserializer::from_slice(bytes), error);
    let unreadable =
        |cause: &dyn fmt::Display| refuse(ErrorData::parse_error(format!("the request can't be read: {cause}"), None));
    let invalid = |cause: &dyn fmt::Display| {
        refuse(ErrorData::invalid_request(format!("the request is not valid: {cause}"), None))
    };
    let json = parse_json(str::from_utf8(bytes).map_err(|error| unreadable(&error))?);
    let json = json.map_err(|error| unreadable(&error))?;
    let has_id = json.get("id").is_some();
    match serde_json::from_value(json) {
        Ok(JsonRpcMessage::Notification(_)) if has_id => Err(invalid(&"its id must be a string or an integer")),
        Ok(message) => Ok(message),
        Err(error) => Err(invalid(&error)),
    }
}

/// The reply to a message that can't be read, with its id if that can be found.
pub(super) fn refusal<'de>(
    mut message: serde_json::Deserializer<impl serde_json::de::Read<'de>>,
    error: ErrorData,
) -> Option<Box<JsonRpcError>> {
    let mut envelope = Envelope::default();
    let is_whole = message.deserialize_map(&mut envelope).is_ok();
    let is_notification = is_whole && envelope.has_method && envelope.id.is_none();
    let is_reply = envelope.has_outcome && !envelope.has_method;
    let id = envelope.id.and_then(|id| RequestId::deserialize(id).ok());
    (!is_notification && !is_reply).then(|| Box::new(JsonRpcError::new(id, error)))
}

/// The outer fields of a message. What was found before a syntax error is kept.
#[derive(Default)]
struct Envelope {
    id: Option<Value>,
    has_method: bool,
    has_outcome: bool,
}

impl<'de> Visitor<'de> for &mut Envelope {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a JSON-RPC message")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<(), A::Error> {
        while let Some(key) = fields.next_key::<String>()? {
            self.has_method |= key == "method";
            self.has_outcome |= key == "result" || key == "error";
            if key == "id" {
                self.id = Some(fields.next_value()?);
            } else {
                fields.next_value::<IgnoredAny>()?;
            }
        }
        Ok(())
    }
}

/// Middleware that replaces lone surrogates in a request's JSON. If the body still can't be read, rmcp answers with an
/// error.
pub(super) async fn mend(request: Request, next: Next) -> Response {
    let (mut parts, body) = request.into_parts();
    let mut body = match Bytes::from_request(Request::from_parts(parts.clone(), body), &()).await {
        Ok(body) => body,
        Err(refusal) => return refusal.into_response(),
    };
    if serde_json::from_slice::<Value>(&body).is_err()
        && let Ok(Ok(mended)) = str::from_utf8(&body).map(parse_json)
    {
        parts.headers.remove(header::CONTENT_LENGTH);
        body = mended.to_string().into();
    }
    next.run(Request::from_parts(parts, Body::from(body))).await
}
