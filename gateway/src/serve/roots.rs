//! Gets the roots of the host on standard input, for the servers that ask for them.
//!
//! Hosts over HTTP share the servers' connections, and one host's roots must not reach another's calls. So this wraps
//! the gateway for a stdio host alone.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use rmcp::model::{
    ClientNotification, ClientRequest, InputRequest, InputRequiredResult, InputResponses, ProtocolVersion,
    ServerConfig, ServerRequest, ServerResult,
};
use rmcp::service::{NotificationContext, RequestContext};
use rmcp::{ErrorData, Peer, RoleServer, Service};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::Mutex;
use toolbind_runtime::{Root, Roots};

use super::gateway::Gateway;
use super::tools::{EXECUTE, EXECUTE_READ_ONLY};
use crate::{Connector, Event};

/// Both the key of our entry in `inputRequests`, and the `requestState` that goes with it.
const ROOTS: &str = "roots";
/// A host answers without its user, so it needs little time.
const ANSWER_PATIENCE: Duration = Duration::from_secs(5);

/// The gateway, for a host that has declared roots.
pub(super) struct WithHostRoots {
    gateway: Gateway,
    roots: Arc<HostRoots>,
}

struct HostRoots {
    connector: Connector,
    shared_with_servers: Roots,
    /// Set by the transport, so that a request which follows the host's notice of a change never overtakes it.
    are_outdated: Arc<AtomicBool>,
    /// Held while an older host is asked.
    asking: Mutex<()>,
}

impl WithHostRoots {
    /// Declares roots to the servers that are connected from now on. They are empty until the host has given them.
    pub fn new(gateway: Gateway, are_outdated: Arc<AtomicBool>) -> Self {
        let connector = gateway.settings().connector.clone();
        let shared_with_servers = connector.offer_roots();
        are_outdated.store(true, Ordering::SeqCst);
        let roots = HostRoots { connector, shared_with_servers, are_outdated, asking: Mutex::default() };
        Self { gateway, roots: Arc::new(roots) }
    }
}

impl Service<RoleServer> for WithHostRoots {
    async fn handle_request(
        &self,
        mut request: ClientRequest,
        context: RequestContext<RoleServer>,
    ) -> Result<ServerResult, ErrorData> {
        if context.protocol_version().is_none_or(|version| version.has_initialize()) {
            if lists_offerings(&request) || input_of(&mut request).is_some() {
                // In a task of its own, so that the answer is not lost if the request is cancelled.
                let _ = tokio::spawn(self.roots.clone().ask_if_outdated(context.peer.clone())).await;
            }
        } else if let Some((state, responses)) = input_of(&mut request) {
            if state.as_deref() == Some(ROOTS) {
                *state = None;
                let response = responses.take().and_then(|mut responses| responses.remove(ROOTS));
                self.roots.take(response.ok_or_else(|| "it sent no answer".to_owned()));
            } else if state.is_none() && responses.is_none() && declares_roots(&context) {
                // From 2026-07-28 on, a host announces no changes, so it is asked each time.
                let requests = BTreeMap::from([(ROOTS.to_owned(), InputRequest::ListRoots(Default::default()))]);
                let result = InputRequiredResult::new(Some(requests), Some(ROOTS.to_owned()));
                return Ok(ServerResult::InputRequiredResult(result));
            }
        }
        Service::<RoleServer>::handle_request(&self.gateway, request, context).await
    }

    async fn handle_notification(
        &self,
        notification: ClientNotification,
        context: NotificationContext<RoleServer>,
    ) -> Result<(), ErrorData> {
        let is_occasion = matches!(
            notification,
            ClientNotification::InitializedNotification(_) | ClientNotification::RootsListChangedNotification(_)
        );
        if is_occasion && context.peer.peer_info().is_some_and(|host| host.protocol_version.has_initialize()) {
            tokio::spawn(self.roots.clone().ask_if_outdated(context.peer.clone()));
        }
        Service::<RoleServer>::handle_notification(&self.gateway, notification, context).await
    }

    fn get_info(&self) -> ServerConfig {
        Service::<RoleServer>::get_info(&self.gateway)
    }

    fn supported_protocol_versions(&self) -> Cow<'static, [ProtocolVersion]> {
        Service::<RoleServer>::supported_protocol_versions(&self.gateway)
    }
}

impl HostRoots {
    /// Asks a host from before 2026-07-28. It also waits for a question that is under way.
    async fn ask_if_outdated(self: Arc<Self>, peer: Peer<RoleServer>) {
        let _asking = self.asking.lock().await;
        if !self.are_outdated.swap(false, Ordering::SeqCst) {
            return;
        }
        let request = peer.send_request(ServerRequest::ListRootsRequest(Default::default()));
        self.take(match tokio::time::timeout(ANSWER_PATIENCE, request).await {
            Ok(answer) => answer.map(|result| json!(result)).map_err(|error| error.to_string()),
            Err(_) => Err(format!("it did not answer within {ANSWER_PATIENCE:?}")),
        });
    }

    /// Without a good answer there are no roots, since the host may have withdrawn the earlier ones.
    fn take(&self, answer: Result<Value, String>) {
        let read = |result: Value| {
            Vec::<Root>::deserialize(&result["roots"]).map_err(|error| format!("its answer can't be read: {error}"))
        };
        let roots = answer.and_then(read).unwrap_or_else(|why| {
            self.connector.report(Event::Warning(&format!("servers get no roots, since the host gave none: {why}")));
            Vec::new()
        });
        self.shared_with_servers.set(roots);
    }
}

fn declares_roots(context: &RequestContext<RoleServer>) -> bool {
    context.client_capabilities().is_some_and(|capabilities| capabilities.roots.is_some())
}

/// From 2026-07-28 on, such a request can't be answered with a question, so it goes by the last roots.
fn lists_offerings(request: &ClientRequest) -> bool {
    matches!(
        request,
        ClientRequest::ListPromptsRequest(_)
            | ClientRequest::ListResourcesRequest(_)
            | ClientRequest::ListResourceTemplatesRequest(_)
    )
}

/// The `requestState` and `inputResponses` of a request that makes new calls to servers.
fn input_of(request: &mut ClientRequest) -> Option<(&mut Option<String>, &mut Option<InputResponses>)> {
    match request {
        ClientRequest::CallToolRequest(call) => {
            let params = &mut call.params;
            let starts_a_script = [EXECUTE, EXECUTE_READ_ONLY].contains(&&*params.name);
            starts_a_script.then_some((&mut params.request_state, &mut params.input_responses))
        }
        ClientRequest::GetPromptRequest(get) => Some((&mut get.params.request_state, &mut get.params.input_responses)),
        ClientRequest::ReadResourceRequest(read) => {
            Some((&mut read.params.request_state, &mut read.params.input_responses))
        }
        _ => None,
    }
}
