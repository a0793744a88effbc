//! `serve --http`: stateless, guarded, and drained before it stops.

use std::net::SocketAddr;
use std::sync::Arc;

use axum::extract::{DefaultBodyLimit, Request, State};
use axum::http::{StatusCode, header};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use subtle::ConstantTimeEq;

use super::gateway::Gateway;
use super::{cancellations, messages};
use crate::cli::failure::Failure;
use crate::cli::listener::{self, Listener};
use crate::cli::terminal;

const HEADING: &str = "HTTP";
const TOKEN_VARIABLE: &str = "TOOLBIND_TOKEN";
const HEALTH_PATH: &str = "/health";
/// Room for a request's envelope, beside a script that JSON's escapes have doubled.
const ENVELOPE_BYTES: usize = 64_000;

#[derive(clap::Args)]
#[group(id = "http_options")]
pub(super) struct Options {
    /// Serve Streamable HTTP on HOST:PORT; a bare port means loopback, port 0 a free port, and no ADDR port 8000
    #[arg(long = "http", value_name = "ADDR", help_heading = HEADING, value_parser = listener::parse_address)]
    #[arg(num_args = 0..=1, default_missing_value = "8000")]
    pub address: Option<SocketAddr>,
    /// The variable that holds the bearer token which clients must send; needed on any address but loopback
    /// [default: TOOLBIND_TOKEN]
    #[arg(long, value_name = "VAR", help_heading = HEADING, requires = "address")]
    token_env: Option<String>,
    /// A name that clients may use in Host and Origin, such as a load balancer's
    #[arg(long, value_name = "HOST", help_heading = HEADING, requires = "address", value_delimiter = ',')]
    allow_host: Vec<String>,
}

/// A bound port, with its rules.
pub(super) struct Http {
    listener: Listener,
    token: Option<Arc<str>>,
    hosts: Vec<String>,
}

impl Options {
    /// `None` without `--http`.
    pub async fn bind(self) -> Result<Option<Http>, Failure> {
        let Some(address) = self.address else { return Ok(None) };
        let variable = self.token_env.as_deref().unwrap_or(TOKEN_VARIABLE);
        let token = std::env::var(variable)
            .ok()
            .map(|token| Arc::from(token.trim()))
            .filter(|token: &Arc<str>| !token.is_empty());
        if token.is_none() && (self.token_env.is_some() || !address.ip().is_loopback()) {
            return Err(Failure::usage(format!(
                "serving on {address} needs a bearer token, and {variable} is not set"
            ))
            .help(format!(
                "set {variable} to a long random text, and have clients send `Authorization: Bearer` with it"
            )));
        }
        Ok(Some(Http { listener: Listener::bind(address).await?, token, hosts: self.allow_host }))
    }
}

impl Http {
    pub async fn serve(
        self,
        gateway: Gateway,
        script_size: usize,
        shutdown: impl Future<Output = ()> + Send + 'static,
    ) -> Result<(), Failure> {
        let body_limit = script_size.saturating_mul(2).saturating_add(ENVELOPE_BYTES);
        let mut config = self.listener.config(&self.hosts).with_max_request_body_bytes(body_limit);
        // Its public names are unknown, and the token keeps out a page that has rebound one.
        if !self.listener.is_loopback() && self.hosts.is_empty() {
            config.allowed_hosts.clear();
        }
        let cancellations = gateway.cancellations();
        let routes =
            listener::route(config.with_legacy_session_mode(false).with_json_response(true), move || gateway.clone())
                .layer(middleware::from_fn_with_state(cancellations, cancellations::watch))
                .layer(middleware::from_fn(messages::mend))
                .layer(DefaultBodyLimit::max(body_limit))
                .layer(middleware::from_fn_with_state(self.token, require_token))
                .route(HEALTH_PATH, get("ok\n"));
        terminal::tell(format_args!("listening on {}", self.listener.url()));
        self.listener.serve_until(routes, shutdown).await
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
