//! The host on standard input and output. Its first message says which of a server's questions its user can be shown,
//! and whether it has roots.

use std::time::Duration;

use rmcp::model::{ClientCapabilities, ClientJsonRpcMessage, ClientRequest, GetMeta, JsonRpcMessage};
use tokio_util::sync::CancellationToken;

use super::gateway::Gateway;
use super::host::abilities;
use super::roots::WithHostRoots;
use super::stdio::Stdio;
use crate::Error;
use crate::listener::serve_one;

/// A host speaks at once. Without one, as when a person tries the command by hand, the servers start after this time.
const FIRST_MESSAGE_PATIENCE: Duration = Duration::from_secs(1);

/// A host that is not yet being served, from [`Gateway::accept_stdio`].
pub struct StdioHost {
    gateway: Gateway,
    /// Serves in the gateway's place if the host's roots are passed on.
    with_roots: Option<WithHostRoots>,
    transport: Stdio,
}

impl Gateway {
    /// Waits up to a second for the first message of the host on standard input.
    ///
    /// Call it before [`start`](Self::start). An older server learns only at its start that the user can be asked, so
    /// one that was started earlier is started a second time.
    ///
    /// With [`Options::roots`](crate::Options::roots) it waits as long as it takes, since a server that is started
    /// earlier is never offered roots.
    pub async fn accept_stdio(&self, stop: CancellationToken) -> StdioHost {
        let mut transport = Stdio::open(self.backlog(), stop);
        let passes_roots = self.settings().passes_roots;
        let patience = if passes_roots { Duration::MAX } else { FIRST_MESSAGE_PATIENCE };
        let first_message = tokio::time::timeout(patience, transport.peek()).await.ok().flatten();
        let declared = first_message.and_then(declared_in).unwrap_or_default();
        self.offer_questions(abilities(&declared));
        let gateway = self.announcing_changes_until(transport.ended.clone());
        let with_roots = (passes_roots && declared.roots.is_some())
            .then(|| WithHostRoots::new(gateway.clone(), transport.roots_are_outdated.clone()));
        StdioHost { gateway, with_roots, transport }
    }
}

impl StdioHost {
    /// Serves the host, until it leaves or the token that it was accepted with is cancelled.
    pub async fn serve(self) -> Result<(), Error> {
        match self.with_roots {
            Some(gateway) => serve_one(gateway, self.transport).await,
            None => serve_one(self.gateway, self.transport).await,
        }
    }
}

fn declared_in(message: &ClientJsonRpcMessage) -> Option<ClientCapabilities> {
    let JsonRpcMessage::Request(message) = message else { return None };
    match &message.request {
        ClientRequest::InitializeRequest(request) => Some(request.params.capabilities.clone()),
        request => request.get_meta().client_capabilities(),
    }
}
