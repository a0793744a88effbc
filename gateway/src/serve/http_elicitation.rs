//! Carries elicitations to an HTTP client on a protocol revision before 2026-07-28, and its answers back.
//!
//! Such a client gets `elicitation/create` as an event in the response to its `tools/call`, and posts its answer as a
//! request of its own, which may reach any replica. rmcp can do that only with sessions in memory. Here the
//! elicitation's id is the token of the run that waits, so the answer itself says where it must go.

use std::time::Duration;

use axum::body::{Body, Bytes};
use axum::extract::{FromRequest, Request, State};
use axum::http::request::Parts;
use axum::http::{StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use futures::stream::{self, BoxStream};
use futures::{FutureExt, Stream, StreamExt, TryStreamExt};
use serde_json::Value;
use tokio::sync::mpsc::{UnboundedReceiver, unbounded_channel};

use super::gateway::Gateway;
use super::host::EventStream;
use super::sessions;
use crate::prompt::Abilities;

const EVENT_STREAM: &str = "text/event-stream";
const JSON: &str = "application/json";
/// Clients and proxies give up on a stream that stays silent, and a person may think for minutes.
const KEEP_ALIVE_INTERVAL: Duration = Duration::from_secs(15);
const KEEP_ALIVE_COMMENT: &[u8] = b":\n\n";
/// A message that rmcp accepts and ignores.
const EMPTY_NOTIFICATION: &str = r#"{"jsonrpc":"2.0","method":"notifications/initialized"}"#;

/// One whole event of a stream.
type Event = Result<Bytes, axum::Error>;

/// Middleware for clients that can elicit. It leaves the requests of all others alone.
pub(super) async fn carry(State(gateway): State<Gateway>, request: Request, next: Next) -> Response {
    let Some(abilities) = sessions::abilities(request.headers()) else { return next.run(request).await };
    let (parts, body) = request.into_parts();
    let body = match Bytes::from_request(Request::from_parts(parts.clone(), body), &()).await {
        Ok(body) => body,
        Err(refusal) => return refusal.into_response(),
    };
    let message: Value = serde_json::from_slice(&body).unwrap_or_default();
    let has = |field: &str| message.get(field).is_some();
    if !has("method") && has("id") && (has("result") || has("error")) {
        return take_answer(&gateway, &message, parts, next).await;
    }
    let request = Request::from_parts(parts, Body::from(body));
    if message["method"] == "tools/call" { call_tool(abilities, request, next).await } else { next.run(request).await }
}

async fn take_answer(gateway: &Gateway, answer: &Value, mut parts: Parts, next: Next) -> Response {
    // An answer must pass rmcp's checks of `Host`, `Origin` and the other headers like any request. rmcp would refuse
    // the answer itself, so it gets the same headers with a notification.
    parts.headers.remove(header::CONTENT_LENGTH);
    let verdict = next.run(Request::from_parts(parts, Body::from(EMPTY_NOTIFICATION))).await;
    if verdict.status() == StatusCode::ACCEPTED
        && let Err(why) = gateway.deliver(answer).await
    {
        return (StatusCode::SERVICE_UNAVAILABLE, format!("{why}\n")).into_response();
    }
    verdict
}

/// Answers with rmcp's response, and with whatever the tool sends to the client before that.
async fn call_tool(abilities: Abilities, mut request: Request, next: Next) -> Response {
    let (messages, mut outbox) = unbounded_channel();
    request.extensions_mut().insert(EventStream { abilities, messages });
    // The stream owns this future from here on. If the client hangs up, both are dropped, and rmcp cancels the request.
    let mut responding = next.run(request).boxed();
    let (first, reply) = tokio::select! {
        Some(message) = outbox.recv() => (Some(event_of(&message)), responding.map(events_of).flatten_stream().boxed()),
        response = &mut responding => {
            // An event stream that began with progress may still get an elicitation.
            if outbox.is_empty() && !has_type(&response, EVENT_STREAM) {
                return response;
            }
            (None, events_of(response))
        }
    };
    // The last header keeps nginx from holding the question back until the stream ends.
    let headers = [("content-type", EVENT_STREAM), ("cache-control", "no-cache"), ("x-accel-buffering", "no")];
    (headers, Body::from_stream(stream::iter(first).chain(merge(outbox, reply)))).into_response()
}

/// The events of both, until `reply` ends.
fn merge(outbox: UnboundedReceiver<Value>, reply: BoxStream<'static, Event>) -> impl Stream<Item = Event> {
    let batches = stream::unfold((outbox, reply), |(mut outbox, mut reply)| async move {
        let events: Vec<Event> = tokio::select! {
            Some(message) = outbox.recv() => vec![event_of(&message)],
            event = reply.next() => {
                // A client stops reading at the result, so all that was sent before it must come first.
                let earlier = std::iter::from_fn(|| outbox.try_recv().ok());
                earlier.map(|message| event_of(&message)).chain([event?]).collect()
            }
            () = tokio::time::sleep(KEEP_ALIVE_INTERVAL) => vec![Ok(Bytes::from_static(KEEP_ALIVE_COMMENT))],
        };
        Some((stream::iter(events), (outbox, reply)))
    });
    batches.flatten()
}

/// rmcp writes a JSON body, or each event of a stream, as one chunk.
fn events_of(response: Response) -> BoxStream<'static, Event> {
    let (is_stream, is_json) = (has_type(&response, EVENT_STREAM), has_type(&response, JSON));
    let chunks = response.into_body().into_data_stream();
    if is_stream {
        chunks.boxed()
    } else if is_json {
        chunks.map_ok(|json| frame(&json)).boxed()
    } else {
        // It is too late for an HTTP status. A broken connection tells the client that no result will come.
        stream::iter([Err(axum::Error::new("the request ended without a result"))]).boxed()
    }
}

fn event_of(message: &Value) -> Event {
    Ok(frame(message.to_string().as_bytes()))
}

/// Compact JSON has no line break, so it is one `data` line. With an `id` line, a client would try to resume the stream.
fn frame(json: &[u8]) -> Bytes {
    [b"data: ".as_slice(), json, b"\n\n".as_slice()].concat().into()
}

fn has_type(response: &Response, media_type: &str) -> bool {
    response.headers().get(header::CONTENT_TYPE).is_some_and(|value| value == media_type)
}
