//! The gateway over Streamable HTTP: stateless, guarded, and drained before it stops.

use std::net::SocketAddr;
use std::sync::Arc;

use axum::extract::{DefaultBodyLimit, Request, State};
use axum::http::{StatusCode, header};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use subtle::ConstantTimeEq;
use tokio_util::sync::CancellationToken;

use super::gateway::Gateway;
use super::{cancellations, http_elicitation, messages};
use crate::Error;
use crate::listener::{self, Listener};

const HEALTH_PATH: &str = "/health";
/// A request's body may be twice the script size limit, since JSON escapes can double a script, plus this much for the
/// rest.
const ENVELOPE_BYTES: usize = 64_000;

/// A bound port for [`Gateway::serve_http`], and who may use it.
pub struct HttpListener {
    listener: Listener,
    token: Option<Arc<str>>,
    hosts: Vec<String>,
}

impl HttpListener {
    /// Clients must send `token` as a bearer token. Only on a loopback address may there be none.
    ///
    /// `hosts` are further names that clients may use in `Host` and `Origin`, such as a load balancer's.
    pub async fn bind(address: SocketAddr, token: Option<String>, hosts: Vec<String>) -> Result<Self, Error> {
        // An empty token would let in a client that sends none.
        if token.as_ref().map_or(!address.ip().is_loopback(), String::is_empty) {
            return Err(Error::invalid(format!("serving on {address} needs a bearer token that is not empty")));
        }
        Ok(Self { listener: Listener::bind(address).await?, token: token.map(Arc::from), hosts })
    }

    /// The URL to give to hosts.
    pub fn url(&self) -> String {
        self.listener.url()
    }
}

impl Gateway {
    /// Serves any number of hosts. Once `stop` is cancelled, it answers the requests under way, and then returns.
    ///
    /// A script that waits for a person is ended then, since no answer could arrive.
    pub async fn serve_http(&self, http: HttpListener, stop: CancellationToken) -> Result<(), Error> {
        let (gateway, HttpListener { listener, token, hosts }) = (self.clone(), http);
        let body_limit = self.script_size().saturating_mul(2).saturating_add(ENVELOPE_BYTES);
        let mut config = listener.config(&hosts).with_max_request_body_bytes(body_limit);
        // We don't know the server's public host names, so accept any. The required token still keeps out a page that
        // uses DNS rebinding.
        if !listener.is_loopback() && hosts.is_empty() {
            config.allowed_hosts.clear();
        }
        let cancellations = gateway.cancellations();
        let routes =
            listener::route(config.with_legacy_session_mode(false).with_json_response(true), move || gateway.clone())
                .layer(middleware::from_fn_with_state(self.clone(), http_elicitation::carry))
                .layer(middleware::from_fn_with_state(cancellations, cancellations::watch))
                .layer(middleware::from_fn(messages::mend))
                .layer(DefaultBodyLimit::max(body_limit))
                .layer(middleware::from_fn_with_state(token, require_token))
                .route(HEALTH_PATH, get("ok\n"));
        let gateway = self.clone();
        let stopped = async move {
            stop.cancelled().await;
            gateway.end_waiting_runs();
        };
        listener.serve_until(routes, stopped).await?;
        // A request that came through another replica is under way too, although it has no connection here.
        if let Some(replicas) = self.replicas() {
            replicas.finish_answering().await;
        }
        Ok(())
    }
}

async fn require_token(State(token): State<Option<Arc<str>>>, request: Request, next: Next) -> Response {
    let header = request.headers().get(header::AUTHORIZATION).and_then(|value| value.to_str().ok());
    let sent =
        header.and_then(|value| value.split_once(' ')).filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"));
    let sent = sent.map_or("", |(_, token)| token.trim());
    if token.is_some_and(|token| !bool::from(token.as_bytes().ct_eq(sent.as_bytes()))) {
        return (StatusCode::UNAUTHORIZED, [(header::WWW_AUTHENTICATE, "Bearer")], "a bearer token is needed\n")
            .into_response();
    }
    next.run(request).await
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn only_loopback_is_served_without_a_token() {
        for (address, token, is_bound) in
            [("127.0.0.1:0", None, true), ("127.0.0.1:0", Some(""), false), ("0.0.0.0:0", None, false)]
        {
            let bound = HttpListener::bind(address.parse().unwrap(), token.map(str::to_owned), Vec::new()).await;
            assert_eq!(bound.is_ok(), is_bound, "{address} with {token:?}");
        }
    }
}
