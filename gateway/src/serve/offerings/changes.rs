//! Tells a host that a list which it was given is out of date.

use rmcp::model::{PromptListChangedNotification, ResourceListChangedNotification, ServerNotification};
use tokio::sync::watch;

use super::kind::ListKind;

/// Clones share the signals.
#[derive(Clone, Default)]
pub(crate) struct Changes {
    prompts: watch::Sender<()>,
    /// MCP has one notification for resources and their templates.
    resources: watch::Sender<()>,
}

impl Changes {
    pub(super) fn signal(&self, kind: ListKind) {
        let signal = if kind == ListKind::Prompts { &self.prompts } else { &self.resources };
        signal.send_replace(());
    }

    /// Passes `send` a notification for each change, until the future is dropped.
    pub async fn announce<F: Future>(&self, send: impl Fn(ServerNotification) -> F) {
        let (mut prompts, mut resources) = (self.prompts.subscribe(), self.resources.subscribe());
        loop {
            let notification = tokio::select! {
                _ = prompts.changed() => PromptListChangedNotification::default().into(),
                _ = resources.changed() => ResourceListChangedNotification::default().into(),
            };
            // It fails if the host has left, or has not subscribed to this kind of change.
            let _ = send(notification).await;
        }
    }
}
