//! The host of one request: what it can show to its user, and the way by which an elicitation gets there.

use axum::http::request::Parts;
use rmcp::model::{ClientCapabilities, CustomRequest, ProtocolVersion, ServerRequest};
use rmcp::service::{PeerRequestOptions, RequestContext};
use rmcp::{Peer, RoleServer, ServiceError};
use serde_json::{Value, json};
use tokio::sync::mpsc;

use super::sessions;
use crate::prompt::Abilities;
use crate::runs::{Action, Host, HostResponse, RunReply, RunRequest, Runs, Token};

const ELICIT: &str = "elicitation/create";
const WITHDRAWN: &str = "the run no longer waits for the answer";

/// The response to an HTTP request of a client that can elicit, on a revision before 2026-07-28. It is among the
/// request's extensions. The client's responses come as requests of their own, and go to `Gateway::deliver`.
#[derive(Clone)]
pub(super) struct EventStream {
    pub abilities: Abilities,
    /// Takes JSON-RPC messages, to be sent before the request's result.
    pub messages: mpsc::UnboundedSender<Value>,
}

pub(super) enum Channel {
    /// From 2026-07-28 on, an elicitation is the result of the request, and the host then repeats the request.
    Result,
    Stream(EventStream),
    /// A connection on which we can send requests, as over stdio.
    Peer(Peer<RoleServer>),
}

pub(super) fn abilities(capabilities: &ClientCapabilities) -> Abilities {
    let Some(elicitation) = &capabilities.elicitation else { return Abilities::default() };
    Abilities { forms: elicitation.supports_form(), links: elicitation.supports_url() }
}

/// What the host can show, also if this request has no way to ask it.
pub(super) fn abilities_of(context: &RequestContext<RoleServer>) -> Abilities {
    let of_session = context.extensions.get::<Parts>().and_then(|http| sessions::abilities(&http.headers));
    of_session.unwrap_or_else(|| Channel::of(context).1)
}

impl Channel {
    pub fn of(context: &RequestContext<RoleServer>) -> (Self, Abilities) {
        // Revisions are dates, which sort as text.
        if context.protocol_version().is_some_and(|it| it.as_str() >= ProtocolVersion::V_2026_07_28.as_str()) {
            return (Self::Result, context.client_capabilities().as_ref().map(abilities).unwrap_or_default());
        }
        if let Some(http) = context.extensions.get::<Parts>() {
            return match http.extensions.get::<EventStream>() {
                Some(stream) => (Self::Stream(stream.clone()), stream.abilities),
                // Whatever the request claims, its client's response would have no way back to the peer.
                None => (Self::Peer(context.peer.clone()), Abilities::default()),
            };
        }
        let declared = context.peer.peer_info().map(|info| abilities(&info.capabilities));
        (Self::Peer(context.peer.clone()), declared.unwrap_or_default())
    }
}

impl EventStream {
    /// The token is the request's id, so that any replica can tell which run the response is for.
    pub fn ask(&self, run: &Token, params: &Value) {
        self.send(json!({ "jsonrpc": "2.0", "id": run, "method": ELICIT, "params": params }));
    }

    pub fn withdraw(&self, run: &Token) {
        let params = json!({ "requestId": run, "reason": WITHDRAWN });
        self.send(json!({ "jsonrpc": "2.0", "method": "notifications/cancelled", "params": params }));
    }

    fn send(&self, message: Value) {
        // If the client has left, its request is cancelled anyway.
        let _ = self.messages.send(message);
    }
}

/// Asks, and gives the run the response, or else closes the dialog when the run stops waiting. It may outlast the
/// host's own request.
pub(super) async fn ask_peer(peer: Peer<RoleServer>, runs: Runs, run: Token, params: Value) {
    let tell_run = |action| runs.dispatch(RunRequest { run: run.clone(), action, host: Host::default() });
    let withdrawn = async {
        if !matches!(tell_run(Action::Follow).await, RunReply::Withdrawn) {
            std::future::pending::<()>().await;
        }
    };
    // rmcp's own type for this request would drop the parts of a server's form that it does not know.
    let request = ServerRequest::CustomRequest(CustomRequest::new(ELICIT, Some(params)));
    let response = match peer.send_cancellable_request(request, PeerRequestOptions::no_options()).await {
        Ok(mut sent) => tokio::select! {
            biased;
            response = &mut sent.rx => response.unwrap_or(Err(ServiceError::TransportClosed)),
            () = withdrawn => {
                // If the host has left, so has its dialog.
                let _ = sent.cancel(Some(WITHDRAWN.to_owned())).await;
                return;
            }
        },
        Err(error) => Err(error),
    };
    let action = match response {
        Ok(result) => Action::Deliver { response: HostResponse::Result(json!(result)) },
        Err(ServiceError::McpError(error)) => {
            let response = HostResponse::Error { code: error.code.0.into(), message: error.message.into_owned() };
            Action::Deliver { response }
        }
        // The host has left.
        Err(_) => Action::Stop,
    };
    tell_run(action).await;
}
