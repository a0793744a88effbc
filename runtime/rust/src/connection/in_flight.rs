//! A request that rmcp has taken, until its reply comes, its connection ends or its caller stops waiting.

use futures::FutureExt;
use rmcp::{RoleClient, ServiceError, model::ServerResult, service::RequestHandle};
use tokio::runtime::Handle;
use tokio_util::sync::CancellationToken;

/// If it is dropped before its reply comes, the request is cancelled on the server.
///
/// A message that enters rmcp's queue just as another thread closes it is neither sent nor failed. So every wait here
/// also ends with the connection.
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
            // The server's last act may have been to reply.
            () = self.connection_ended.cancelled() => handle.rx.try_recv().ok(),
        };
        self.handle = None;
        reply.unwrap_or(Err(ServiceError::TransportClosed))
    }
}

impl Drop for InFlight<'_> {
    fn drop(&mut self) {
        if let Some(handle) = self.handle.take() {
            // The first poll queues the notification, ahead of a `close` that may follow at once.
            let mut cancel = Box::pin(handle.cancel(Some("the caller stopped waiting".to_owned())));
            if let (None, Ok(runtime)) = ((&mut cancel).now_or_never(), Handle::try_current()) {
                runtime.spawn(self.connection_ended.clone().run_until_cancelled_owned(cancel));
            }
        }
    }
}
