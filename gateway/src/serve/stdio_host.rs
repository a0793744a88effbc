//! The host on standard input and output. Its first message says which of a server's questions its user can be shown.

use std::time::Duration;

use rmcp::model::{ClientJsonRpcMessage, ClientRequest, GetMeta, JsonRpcMessage};
use tokio_util::sync::CancellationToken;

use super::gateway::Gateway;
use super::host::abilities;
use super::stdio::Stdio;
use crate::Error;
use crate::listener::serve_one;
use crate::prompt::Abilities;

/// A host speaks at once. Without one, as when a person tries the command by hand, the servers start after this time.
const FIRST_MESSAGE_PATIENCE: Duration = Duration::from_secs(1);

/// A host that is not yet being served, from [`Gateway::accept_stdio`].
pub struct StdioHost {
    gateway: Gateway,
    transport: Stdio,
}

impl Gateway {
    /// Waits up to a second for the first message of the host on standard input.
    ///
    /// Call it before [`start`](Self::start). An older server learns only at its start that the user can be asked, so
    /// one that was started earlier is started a second time.
    pub async fn accept_stdio(&self, stop: CancellationToken) -> StdioHost {
        let mut transport = Stdio::open(self.backlog(), stop);
        if let Ok(Some(message)) = tokio::time::timeout(FIRST_MESSAGE_PATIENCE, transport.peek()).await {
            self.offer_questions(declared_in(message));
        }
        StdioHost { gateway: self.clone(), transport }
    }
}

impl StdioHost {
    /// Serves the host, until it leaves or the token that it was accepted with is cancelled.
    pub async fn serve(self) -> Result<(), Error> {
        serve_one(self.gateway, self.transport).await
    }
}

fn declared_in(message: &ClientJsonRpcMessage) -> Abilities {
    let JsonRpcMessage::Request(message) = message else { return Abilities::default() };
    match &message.request {
        ClientRequest::InitializeRequest(request) => abilities(&request.params.capabilities),
        request => request.get_meta().client_capabilities().as_ref().map(abilities).unwrap_or_default(),
    }
}
