//! Lets an HTTP client on a protocol revision before 2026-07-28 cancel a request, although the gateway keeps no
//! sessions.
//!
//! Such a client cancels by sending a second request with the id of the first. Different clients use the same request
//! ids, so each client gets a session id, whose only purpose is to tell clients apart. Any replica accepts any session
//! id.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use axum::body::{Body, Bytes};
use axum::extract::{FromRequest, Request, State};
use axum::http::{HeaderMap, HeaderValue, request::Parts};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use rmcp::RoleServer;
use rmcp::service::RequestContext;
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

const SESSION_ID: &str = "mcp-session-id";

/// A session id, and a request's id as JSON.
type Key = (HeaderValue, String);

#[derive(Default)]
pub(super) struct Cancellations(Mutex<HashMap<Key, CancellationToken>>);

/// Until it is dropped, its request can be cancelled.
pub(super) struct Registration<'a>(&'a Cancellations, Key);

impl Cancellations {
    pub fn register(&self, context: &RequestContext<RoleServer>) -> Option<Registration<'_>> {
        let key = key(&context.extensions.get::<Parts>()?.headers, &json!(context.id))?;
        self.running().insert(key.clone(), context.ct.clone());
        Some(Registration(self, key))
    }

    fn running(&self) -> MutexGuard<'_, HashMap<Key, CancellationToken>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Registration<'_> {
    fn drop(&mut self) {
        self.0.running().remove(&self.1);
    }
}

fn key(headers: &HeaderMap, id: &Value) -> Option<Key> {
    Some((headers.get(SESSION_ID)?.clone(), id.to_string()))
}

/// Middleware that gives out session ids, and acts on `notifications/cancelled`.
pub(super) async fn watch(State(cancellations): State<Arc<Cancellations>>, request: Request, next: Next) -> Response {
    let (parts, body) = request.into_parts();
    let body = match Bytes::from_request(Request::from_parts(parts.clone(), body), &()).await {
        Ok(body) => body,
        Err(refusal) => return refusal.into_response(),
    };
    let message: Value = serde_json::from_slice(&body).unwrap_or_default();
    let cancelled = key(&parts.headers, &message["params"]["requestId"]);
    let mut response = next.run(Request::from_parts(parts, Body::from(body))).await;
    match message["method"].as_str().filter(|_| response.status().is_success()) {
        Some("initialize") => {
            let id = HeaderValue::try_from(uuid::Uuid::new_v4().to_string()).expect("a UUID is ASCII");
            response.headers_mut().insert(SESSION_ID, id);
        }
        Some("notifications/cancelled") => {
            cancelled.and_then(|key| cancellations.running().remove(&key)).iter().for_each(CancellationToken::cancel);
        }
        _ => {}
    }
    response
}
