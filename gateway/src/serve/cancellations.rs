//! Lets an HTTP client on a protocol revision before 2026-07-28 cancel a request, although the gateway keeps no
//! sessions.
//!
//! Such a client cancels by sending a second request with the id of the first. Different clients use the same request
//! ids, so a request is known by its client's session id too. Behind a load balancer, the second request may reach
//! another replica than the first, which then forwards it.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use axum::body::{Body, Bytes};
use axum::extract::{FromRequest, Request, State};
use axum::http::{HeaderMap, request::Parts};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use rmcp::RoleServer;
use rmcp::model::ClientCapabilities;
use rmcp::service::RequestContext;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use super::{host, sessions};

/// Names the request to cancel.
#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Cancellation {
    session: String,
    /// The request's id as JSON, since `1` and `"1"` are different ids.
    request: String,
}

type Forward = Box<dyn Fn(Cancellation) + Send + Sync>;

#[derive(Default)]
pub(crate) struct Cancellations {
    running: Mutex<HashMap<Cancellation, CancellationToken>>,
    forward: OnceLock<Forward>,
}

/// Until it is dropped, its request can be cancelled.
pub(super) struct Registration<'a>(&'a Cancellations, Cancellation);

impl Cancellation {
    fn of(headers: &HeaderMap, request_id: &Value) -> Option<Self> {
        Some(Self { session: sessions::id(headers)?.to_owned(), request: request_id.to_string() })
    }
}

impl Cancellations {
    pub(super) fn register(&self, context: &RequestContext<RoleServer>) -> Option<Registration<'_>> {
        let key = Cancellation::of(&context.extensions.get::<Parts>()?.headers, &json!(context.id))?;
        self.running().insert(key.clone(), context.ct.clone());
        Some(Registration(self, key))
    }

    /// Sets where a client's cancellation goes if its request is not running here. `forward` must not block. Only the
    /// first call counts.
    pub fn forward_to(&self, forward: impl Fn(Cancellation) + Send + Sync + 'static) {
        self.forward.get_or_init(|| Box::new(forward));
    }

    /// Cancels the request if it is running here, and says whether it was. It never forwards.
    pub fn cancel(&self, cancellation: &Cancellation) -> bool {
        let running = self.running().remove(cancellation);
        running.inspect(CancellationToken::cancel).is_some()
    }

    fn cancel_or_forward(&self, cancellation: Cancellation) {
        if !self.cancel(&cancellation)
            && let Some(forward) = self.forward.get()
        {
            forward(cancellation);
        }
    }

    fn running(&self) -> MutexGuard<'_, HashMap<Cancellation, CancellationToken>> {
        self.running.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Registration<'_> {
    fn drop(&mut self) {
        self.0.running().remove(&self.1);
    }
}

/// Middleware that gives out session ids, and acts on `notifications/cancelled`.
pub(super) async fn watch(State(cancellations): State<Arc<Cancellations>>, request: Request, next: Next) -> Response {
    let (parts, body) = request.into_parts();
    let body = match Bytes::from_request(Request::from_parts(parts.clone(), body), &()).await {
        Ok(body) => body,
        Err(refusal) => return refusal.into_response(),
    };
    let message: Value = serde_json::from_slice(&body).unwrap_or_default();
    let cancelled = Cancellation::of(&parts.headers, &message["params"]["requestId"]);
    let mut response = next.run(Request::from_parts(parts, Body::from(body))).await;
    match (message["method"].as_str().filter(|_| response.status().is_success()), cancelled) {
        (Some("initialize"), _) => {
            let capabilities = ClientCapabilities::deserialize(&message["params"]["capabilities"]).unwrap_or_default();
            sessions::open(response.headers_mut(), host::abilities(&capabilities));
        }
        (Some("notifications/cancelled"), Some(cancellation)) => cancellations.cancel_or_forward(cancellation),
        _ => {}
    }
    response
}
