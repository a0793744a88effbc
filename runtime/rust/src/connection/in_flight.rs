//! Waits for the reply to a request that has been handed to rmcp.

use futures::FutureExt;
use rmcp::{RoleClient, ServiceError, model::ServerResult, service::RequestHandle};
use tokio::runtime::Handle;
use tokio_util::sync::CancellationToken;

/// A pending request. Dropping it before the reply comes cancels the request on the server.
///
/// If a message enters rmcp's queue just as another thread closes it, rmcp neither sends nor fails it. So every wait
/// here also ends when the connection does.
pub(super) struct InFlight<'a> {
    handle: Option<RequestHandle<RoleClient>>,
    connection_ended: &'a CancellationToken,
}

impl<'a> InFlight<'a> {
    pub fn new(handle: RequestHandle<RoleClient>, connection_ended: &'a CancellationToken) -> Self {
        Self { handle: Some(handle), connection_ended }
    }

    pub async fn reply(mut self) -> Result<ServerResult, ServiceError> {
        let handle = self.handle.as_mut().ok_or(ServiceError::TransportClosed)?;
        let reply = tokio::select! {
            reply = &mut handle.rx => reply.ok(),
            // The server may have replied just before the connection ended.
            () = self.connection_ended.cancelled() => handle.rx.try_recv().ok(),
        };
        self.handle = None;
        reply.unwrap_or(Err(ServiceError::TransportClosed))
    }
}

impl Drop for InFlight<'_> {
    fn drop(&mut self) {
        if let Some(handle) = self.handle.take() {
            // Poll once right now, to queue the cancellation before any `close` that follows.
            let mut cancel = Box::pin(handle.cancel(Some("the caller stopped waiting".to_owned())));
            if let (None, Ok(runtime)) = ((&mut cancel).now_or_never(), Handle::try_current()) {
                runtime.spawn(self.connection_ended.clone().run_until_cancelled_owned(cancel));
            }
        }
    }
}
